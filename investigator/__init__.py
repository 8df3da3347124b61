"""Report what the ops-tensor source shows, with a citation for each statement."""
