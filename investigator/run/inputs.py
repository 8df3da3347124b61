"""Settle a run's settings and brief from the flags, the brief and what the last run recorded."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from investigator.checkout import chips
from investigator.checkout.project import Project
from investigator.checkout.settings import Language, Settings, Target, checked_defines, choose_target, include_dirs_in
from investigator.errors import InvestigatorError
from investigator.inquiry.brief import Brief
from investigator.run.previous import Previous, ledger_rows, previous_in_ledger


@dataclass(frozen=True)
class Flags:
    """What the caller gave. None or empty leaves the choice to the brief, then to the record."""

    brief: str | Path | None = None
    target_chip: str | None = None
    npu_arch: str | None = None
    cann_version: str | None = None
    include_dirs: Sequence[str | Path] = ()
    defines: Sequence[str] = ()
    lang: Language | None = None


@dataclass(frozen=True)
class Inputs:
    settings: Settings
    brief: Brief | None
    brief_file: str | None  # from the project root, even when it lies outside
    notes: tuple[str, ...]  # for the terminal only


def settle_inputs(project: Project, flags: Flags, previous: Previous | None) -> Inputs:
    recorded = previous.metadata.settings if previous else Settings()
    recorded_brief = previous.brief.as_brief() if previous else None
    brief, brief_file, notes = _brief(project, flags, previous, recorded_brief)

    # A value in the brief beats the record only when it is news; else it would undo an earlier flag.
    new, old = brief or Brief(), recorded_brief or Brief()
    in_brief = Target(new.target_chip, new.npu_arch)
    standing = [recorded.target, in_brief]
    if in_brief != Target(old.target_chip, old.npu_arch):
        was_flagged = recorded.target != _target_of(old)
        standing = [in_brief, recorded.target] if was_flagged else [in_brief]
    target = choose_target([Target(flags.target_chip, flags.npu_arch), *standing])
    cann_version = recorded.cann_version
    if new.cann_version != old.cann_version and (new.cann_version or cann_version == old.cann_version):
        cann_version = new.cann_version

    for flag, text in (("--target-chip", target.chip), ("--cann-version", flags.cann_version)):
        if text and not text.strip().isprintable():
            raise InvestigatorError("bad-flag", f'{flag} "{text}" holds a character that is not text. Type it again.')
    if flags.lang not in (None, "en", "zh"):
        raise InvestigatorError("bad-language", f'There is no language "{flags.lang}". Use --lang en or --lang zh.')
    settings = Settings(
        target_chip=target.chip,
        npu_arch=target.arch or chips.assumed_arch(),
        npu_arch_assumed=target.arch is None,
        cann_version=(flags.cann_version or "").strip() or cann_version,
        include_dirs=include_dirs_in(project, flags.include_dirs) or _recorded_include_dirs(project, recorded),
        defines=checked_defines(flags.defines or recorded.defines),
        lang=flags.lang or recorded.lang,
        brief_path=None if brief_file is None or brief_file.startswith("../") else brief_file,
    )
    if reused := _reused(flags, recorded, settings):
        notes.append(f"Reusing the recorded settings: {reused} (--fresh drops them).")
    return Inputs(settings, brief, brief_file, tuple(notes))


def _target_of(brief: Brief) -> Target:
    """What this brief alone would have had recorded."""
    return Target(brief.target_chip, brief.npu_arch or chips.arch_of(brief.target_chip or ""))


def _brief(
    project: Project, flags: Flags, previous: Previous | None, recorded: Brief | None
) -> tuple[Brief | None, str | None, list[str]]:
    if flags.brief is not None:
        path = Path(flags.brief).expanduser()
        brief = _load(path)
        # The folder is resolved like the project root; the name is not, so a link is followed anew each time.
        place = path.parent.resolve() / path.name
        if place in (project.report, project.export, project.ledger):
            raise InvestigatorError("bad-brief", f"{path} has the name of an output. Rename the brief.")
        is_stream = not path.is_file() or place.is_relative_to("/dev") or place.is_relative_to("/proc")
        return brief, None if is_stream else _from_root(project, place), []
    if previous is None or recorded is None:
        return None, None, []
    name = previous.metadata.settings.brief_path or _outside_brief(project, previous)
    if name and os.path.isfile(project.root / name):
        return _load(project.root / name), name, [f"Reusing the brief {name} (--fresh drops it)."]
    gone = f", since {name} is gone" if name else ""
    return recorded, name, [f"Reusing the recorded copy of the brief{gone} (--fresh drops it)."]


def _load(path: Path) -> Brief:
    from investigator.inquiry.brief_file import load_brief  # a survey needs no YAML parser

    return load_brief(path)


def _from_root(project: Project, path: Path) -> str | None:
    name = Path(os.path.relpath(path, project.root)).as_posix()
    return name if os.fsencode(name).decode(errors="replace") == name else None  # JSON holds only UTF-8


def _outside_brief(project: Project, previous: Previous) -> str | None:
    """Only the ledger may hold a path that leaves the project, and only a ledger of the same brief is asked."""
    in_ledger = previous_in_ledger(project)
    if in_ledger is None or in_ledger.brief != previous.brief:
        return None
    return next((path for (path,) in ledger_rows(project, "SELECT path FROM brief_file")), None)


def _recorded_include_dirs(project: Project, recorded: Settings) -> tuple[str, ...]:
    try:
        return include_dirs_in(project, [project.checkout / folder for folder in recorded.include_dirs])
    except InvestigatorError as error:
        raise InvestigatorError(
            error.code,
            f"The recorded -I ({', '.join(recorded.include_dirs)}) no longer names folders of the checkout.\n"
            "Pass -I again, or drop the recorded settings with --fresh.",
        ) from error


def _reused(flags: Flags, recorded: Settings, settings: Settings) -> str:
    words: list[str] = []
    if not flags.target_chip and settings.target_chip and settings.target_chip == recorded.target_chip:
        words += ["--target-chip", settings.target_chip]
    if not (flags.npu_arch or flags.target_chip or recorded.npu_arch_assumed) and settings.target == recorded.target:
        words += ["--npu-arch", settings.npu_arch]
    if not flags.cann_version and settings.cann_version and settings.cann_version == recorded.cann_version:
        words += ["--cann-version", settings.cann_version]
    if not flags.include_dirs:
        words += [word for folder in settings.include_dirs for word in ("-I", folder)]
    if not flags.defines:
        words += [word for define in settings.defines for word in ("-D", define)]
    if not flags.lang and settings.lang != Settings().lang:
        words += ["--lang", settings.lang]
    return shlex.join(words)
