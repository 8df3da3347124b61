"""The Markdown report and the JSON export, drawn from the ledger alone."""
