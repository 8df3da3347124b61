"""The checkout's files: which exist, and their text."""

from pathlib import Path


def read_text(path: Path) -> str:
    """Decode as the compiler does: UTF-8, BOM dropped, bad bytes replaced, newlines unified."""
    return path.read_text(encoding="utf-8-sig", errors="replace")
