"""The `investigate` command, thin over the public API."""
