"""Review finished investigations from their files alone: the audit, the diff, and SARIF for CI."""
