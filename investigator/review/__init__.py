"""Checks on finished investigations: the audit and the diff."""
