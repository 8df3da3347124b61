"""The SQLite ledger: IDs and evidence for findings, bulk writing, and read-only opening."""
