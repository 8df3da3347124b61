"""Recover each assembly from the ledger's relationships, and judge whether it is complete."""
