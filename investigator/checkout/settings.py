"""The settings of a run, which its export records and a rerun reuses."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from investigator.checkout import chips
from investigator.checkout.project import CHECKOUT_NAME, Project
from investigator.errors import InvestigatorError
from investigator.findings import Build

Language = Literal["en", "zh"]

_DEFINE = re.compile(r"([A-Za-z_]\w*)(\([\w ,.]*\))?(=.*)?", re.ASCII)


class Settings(Struct, frozen=True, kw_only=True):
    """Recorded whole as the export's `metadata.settings`, so that it survives without the ledger."""

    target_chip: str | None = None
    npu_arch: str = "dav-3510"
    npu_arch_assumed: bool = True  # neither a chip nor an architecture was given
    cann_version: str | None = None
    include_dirs: tuple[str, ...] = ()  # relative to the checkout
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    lang: Language = "en"
    brief_path: str | None = None  # from the project root; None with no brief, or one outside the project

    @property
    def build(self) -> Build:
        return Build(int(self.npu_arch.removeprefix("dav-")), self.include_dirs, self.defines)

    @property
    def target(self) -> "Target":
        return Target(self.target_chip, None if self.npu_arch_assumed else self.npu_arch)


class Target(NamedTuple):
    """A chip and an architecture as one source gives them: the flags, the brief or the record."""

    chip: str | None = None
    arch: str | None = None

    def normalized(self) -> "Target":
        return Target(
            chips.normalize_chip(self.chip) if self.chip else None,
            chips.normalize_arch(self.arch) if self.arch else None,
        )


def choose_target(sources: Sequence[Target]) -> Target:
    """The first source that gives either value wins; a later one fills in what is missing, if it agrees.

    So `--npu-arch` alone drops a recorded chip of another architecture instead of contradicting it.
    """
    chip = arch = None
    for source in (source.normalized() for source in sources):
        if chip is None and arch is None:
            chip, arch = source
        elif chip is None and source.chip and (chips.arch_of(source.chip) or source.arch or arch) == arch:
            chip = source.chip
        elif arch is None and chip and source.chip == chip and chips.arch_of(chip) is None:
            arch = source.arch
    return Target(chip, chips.settle_arch(chip, arch))


def include_dirs_in(project: Project, typed: Sequence[str | Path]) -> tuple[str, ...]:
    """Each `-I` as a path from the checkout. It may be typed from here, the project root or the checkout."""
    return tuple(dict.fromkeys(_include_dir(project, Path(folder)) for folder in typed))


def _include_dir(project: Project, typed: Path) -> str:
    places = [Path(os.path.abspath(base / typed)) for base in (Path(), project.root, project.checkout)]
    existing = [place for place in places if os.path.isdir(place)]
    checkout = project.checkout.resolve()
    for place in existing:
        if place.resolve().is_relative_to(checkout):
            return place.resolve().relative_to(checkout).as_posix()
    if existing:
        raise InvestigatorError(
            "include-outside-checkout",
            f"-I {typed} lies outside {CHECKOUT_NAME}/, the only source of facts. SDK headers are not needed.\n"
            f"Name a folder inside the checkout, such as -I {CHECKOUT_NAME}/include, or drop the flag.",
        )
    raise InvestigatorError(
        "no-include-dir",
        f"-I {typed} is not a folder. Name one inside the checkout, such as -I {CHECKOUT_NAME}/include.",
    )


def checked_defines(typed: Sequence[str]) -> tuple[str, ...]:
    """Each `-D`, sorted by name. The last one of a name wins, as with a compiler."""
    by_name = {}
    for define in (define.strip() for define in typed):
        match = _DEFINE.fullmatch(define)
        if not match or not define.replace("\t", " ").isprintable():
            raise InvestigatorError("bad-define", f'-D "{define}" is not NAME or NAME=VALUE on one line.')
        if match[1] == "__NPU_ARCH__":
            raise InvestigatorError(
                "bad-define", "__NPU_ARCH__ follows the chip. Instead of -D, use --target-chip or --npu-arch."
            )
        by_name[match[1]] = define
    return tuple(by_name[name] for name in sorted(by_name))
