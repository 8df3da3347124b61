"""Suggest what a mistyped name may have meant."""

from collections.abc import Iterable
from difflib import get_close_matches


def nearest(typed: str, names: Iterable[str], count: int = 1) -> list[str]:
    """The closest names, best first and whatever their letter case; empty when none is close."""
    by_folded = {name.casefold(): name for name in names}
    return [by_folded[match] for match in get_close_matches(typed.casefold()[:100], by_folded, count)]


def did_you_mean(typed: str, names: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing."""
    return "".join(f' Did you mean "{name}"?' for name in nearest(typed, names))
