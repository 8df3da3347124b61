"""Preprocess Ascend C, parse it with tree-sitter, and lower each file to a small IR.

This layer knows nothing of Blaze or the ledger, and binds no name.
"""
