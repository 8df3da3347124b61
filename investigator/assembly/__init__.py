"""Witnesses, members and status, recovered from the ledger's relationships."""
