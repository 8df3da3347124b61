"""Settle the architecture from a chip's name, an explicit architecture, or neither."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from investigator.errors import InvestigatorError


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("chips.toml").read_text(encoding="utf-8"))


def assumed_arch() -> str:
    return f"dav-{_table()['assumed']}"


def normalize_arch(text: str) -> str:
    """`3510`, `DAV_3510` and `dav-3510` are all `dav-3510`."""
    match = re.fullmatch(r"(?:dav[-_ ]?)?([1-9][0-9]{3})", text.strip(), re.IGNORECASE)
    if not match:
        raise InvestigatorError("bad-arch", f'"{text}" is not an architecture. Write it like --npu-arch dav-3510.')
    return f"dav-{match[1]}"


def normalize_chip(text: str) -> str:
    """Spell a chip as CANN does, so that letter case changes no output: `ascend 910b3` is `Ascend910B3`."""
    match = re.fullmatch(r"(?:ascend[-_ ]?)?([0-9]\w*)", text.strip(), re.IGNORECASE | re.ASCII)
    return f"Ascend{match[1].upper()}" if match else text.strip()


def arch_of(chip: str) -> str | None:
    """The architecture of a normalized chip name, or None for an unknown chip."""
    chips = _table()["chips"]
    return next((f"dav-{arch}" for prefix, arch in chips.items() if chip.lower().startswith(prefix)), None)


def settle_arch(chip: str | None, arch: str | None) -> str | None:
    """The one architecture that normalized values agree on, or None when neither is given."""
    if chip is None:
        return arch
    implied = arch_of(chip)
    if implied is None and arch is None:
        known = ", ".join(f"{normalize_chip(prefix)}* (dav-{number})" for prefix, number in _table()["chips"].items())
        raise InvestigatorError(
            "unknown-chip",
            f'The architecture of chip "{chip}" is not known. Known chips: {known}.\n'
            "Correct the name, or add its architecture, for example --npu-arch dav-3510.",
        )
    if implied and arch and implied != arch:
        raise InvestigatorError(
            "contradictory-chip",
            f"Chip {chip} is {implied}, which contradicts the architecture {arch}.\n"
            "Give only --target-chip, or only --npu-arch.",
        )
    return implied or arch
