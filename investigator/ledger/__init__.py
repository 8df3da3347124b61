"""The SQLite ledger: writing findings, and reading them back."""
