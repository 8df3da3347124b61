"""What was asked, and what the ledger says to it: brief, partitions, questions and readiness."""
