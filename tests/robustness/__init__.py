"""Damaged, oversized and oddly saved source."""
