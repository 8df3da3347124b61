"""What the last run recorded. The export comes first: it is the file that a team commits and pulls."""

import codecs
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from investigator.checkout.project import Project
from investigator.checkout.settings import Settings
from investigator.errors import InvestigatorError
from investigator.inquiry.records import BriefSection, Metadata
from investigator.ledger.store import open_ledger

T = TypeVar("T")


class Previous(Struct, frozen=True):
    """The sections of an export that a rerun's inputs come from."""

    metadata: Metadata
    brief: BriefSection


def read_previous(project: Project) -> Previous | None:
    """None when neither the export nor the ledger is one of ours."""
    return decode_export(project, Previous) or previous_in_ledger(project)


def recorded_settings(project: Project) -> Settings:
    """The last run's settings, or the defaults before any run."""
    previous = read_previous(project)
    return previous.metadata.settings if previous else Settings()


def decode_export(project: Project, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(saved_text(project.export) or b"", type=shape)
    except (ValueError, RecursionError):
        return None


def saved_text(path: Path) -> bytes | None:
    """A file's bytes without the BOM and CRLF that git or an editor may have added; None when unreadable."""
    try:
        return path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n") if path.is_file() else None
    except OSError:
        return None


def previous_in_ledger(project: Project) -> Previous | None:
    for metadata, brief in ledger_rows(project, "SELECT metadata, brief FROM run"):
        try:
            return msgspec.json.decode(f'{{"metadata":{metadata},"brief":{brief}}}', type=Previous)
        except ValueError:
            break
    return None


def ledger_rows(project: Project, query: str) -> list[tuple[str, ...]]:
    """No rows when the ledger is absent, damaged or of another format: a run replaces it anyway."""
    try:
        with closing(open_ledger(project.ledger)) as connection:
            return connection.execute(query).fetchall()
    except (InvestigatorError, sqlite3.Error):
        return []
