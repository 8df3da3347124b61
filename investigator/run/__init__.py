"""One run as a whole: what earlier runs recorded, the inputs that follow, and which old files are kept."""
