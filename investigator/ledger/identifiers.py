"""IDs: short, readable, and made of names and text only, so that they survive edits that move lines."""

import hashlib
import re

_NOT_WORD = re.compile(r"[^\w.]+")


def short_hash(*parts: str, digits: int) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=8).hexdigest()[:digits]


def slug(text: str) -> str:
    """Text that needs no quoting in a shell: `problemShape[2]` gives `problemShape.2`."""
    return _NOT_WORD.sub("_", text.replace("[", ".").replace("]", "")).strip("_")


def last_name(symbol: str) -> str:
    """`Blaze::Gemm::BlockMmad` gives `BlockMmad`."""
    return slug(symbol.partition("<")[0].rpartition("::")[2])


class Namer:
    """Hands out each ID once: a repeat gets `-2`, `-3` and so on, in order of asking."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def unique(self, wanted: str) -> str:
        count = self._counts[wanted] = self._counts.get(wanted, 0) + 1
        return wanted if count == 1 else f"{wanted}-{count}"
