"""Judge the outputs that a run replaces, keep those that matter, and put the new set in place.

The report and the export hold no hash, so the ledger vouches for them. It is replaced first, and
names both the new files and the unedited ones that they replace: whenever a run is killed, the next one
can tell a leftover from an edit. With no ledger, the two files vouch for each other.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from investigator.checkout.project import Project
from investigator.checkout.publish import replace_files, versions
from investigator.checkout.tree import file_digest
from investigator.errors import InvestigatorError
from investigator.ledger.store import APPLICATION_ID, insert_rows, open_ledger
from investigator.report.export import build_export, encode_export
from investigator.report.export_model import Export
from investigator.run.previous import Previous, decode_export, ledger_rows, previous_in_ledger, saved_text

EDITED = "edited by hand, or written by something else"
CONFIRMED = "its source gate was confirmed, and the new one is blocking"
BRIEFED = "it answers a brief, and the new one is a survey"


@dataclass(frozen=True)
class Kept:
    """An old output that was kept beside the new one."""

    path: Path
    reason: str


def report_bytes(project: Project, export: Export) -> bytes:
    from investigator.report.markdown import render_report  # an unchanged rerun renders nothing

    return render_report(export, project.checkout_link).encode()


class Outputs:
    """The three files as they are on disk now."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._versions = versions((project.ledger, project.export, project.report))
        self._stamps = {
            project.out_dir / name: (digest, replaced)
            for name, digest, replaced in ledger_rows(project, "SELECT name, digest, replaced_digest FROM outputs")
        }
        self._texts = {path: saved_text(path) for path in (project.export, project.report) if self._versions[path]}
        self._digests = {path: file_digest(text or b"") for path, text in self._texts.items()}
        self._saved_export = decode_export(project, Export)
        self.export = self._saved_export or self._export_in_ledger()
        self.previous = (
            Previous(self._saved_export.metadata, self._saved_export.brief)
            if self._saved_export
            else decode_export(project, Previous) or previous_in_ledger(project)
        )

    def has_changed(self) -> bool:
        """Whether something has written to the files since they were read."""
        return versions(self._versions) != self._versions

    @property
    def interrupted(self) -> bool:
        """Whether the ledger is newer than the report or the export."""
        return any(
            digest != replaced and path in self._digests and self._digests[path] == replaced
            for path, (digest, replaced) in self._stamps.items()
        )

    def replace(self, ledger: sqlite3.Connection, export: Export, report: bytes, brief_file: str | None) -> list[Kept]:
        """Call inside `holding`."""
        project = self._project
        texts = {project.export: encode_export(export), project.report: report}
        different = [path for path, old in self._texts.items() if old != texts[path]]
        edited = self._edited(different)
        reasons = dict.fromkeys(different, reason) if (reason := self._downgrade(export)) else {}
        reasons |= dict.fromkeys(edited, EDITED)
        if self._versions[project.ledger] and not _is_untouched_ledger(project.ledger):
            reasons[project.ledger] = EDITED
        stamps = [
            (path.name, file_digest(text), None if path in edited else self._digests.get(path))
            for path, text in texts.items()
        ]
        with ledger:
            insert_rows(ledger, {"outputs": stamps, "brief_file": [(brief_file,)] if brief_file else []})
        kept = replace_files({project.ledger: ledger.serialize(), **texts}, reasons, self._versions)
        return [Kept(place, reasons.get(path, EDITED)) for path, place in kept.items()]

    def _downgrade(self, new: Export) -> str | None:
        if self.previous is None:
            return None
        if new.metadata.gate_problems and not self.previous.metadata.gate_problems:
            return CONFIRMED
        return BRIEFED if self.previous.brief.provided and not new.brief.provided else None

    def _edited(self, different: list[Path]) -> list[Path]:
        """Which of the files that differ from their replacements may hold someone's work."""
        project, old = self._project, self._saved_export
        vouched = {path for path, digest in self._digests.items() if digest in self._stamps.get(path, ())}
        doubtful = [path for path in different if path not in vouched]
        if project.report not in doubtful or old is None or not self._renders_to_report(old):
            return doubtful
        # The report says only what its export says, so it is unedited. The export is too, as far as can be
        # told, when it is laid out as we write it; but not when it differs while its report does not.
        doubtful.remove(project.report)
        return [] if encode_export(old) == self._texts[project.export] else doubtful

    def _renders_to_report(self, old: Export) -> bool:
        try:
            return report_bytes(self._project, old) == self._texts[self._project.report]
        except (LookupError, ValueError):  # an edit broke a reference
            return False

    def _export_in_ledger(self) -> Export | None:
        try:
            with closing(open_ledger(self._project.ledger)) as connection:
                return build_export(connection)
        except (InvestigatorError, sqlite3.Error, LookupError, ValueError):
            return None


def _is_untouched_ledger(path: Path) -> bool:
    """A ledger is built in memory, where SQLite leaves the header's change counter at 0. Any write raises it."""
    try:
        with path.open("rb") as file:
            header = file.read(72)
    except OSError:
        return False
    return header[24:28] == bytes(4) and header[68:72] == APPLICATION_ID.to_bytes(4, "big")
