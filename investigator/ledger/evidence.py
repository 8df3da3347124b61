"""Turn cited lines into evidence rows.

An evidence ID derives from the path, the line's text, and how many equal lines precede it in the file.
It does not depend on the line's number, nor on what else was cited.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from investigator.checkout.tree import read_text
from investigator.findings import Site
from investigator.ledger.identifiers import Namer, short_hash

_EXAMPLE_FOLDERS = frozenset({"example", "examples", "samples", "test", "tests", "ut"})


class EvidenceRow(NamedTuple):
    id: str
    path: str
    line: int
    quoted_text: str
    statement: str
    source_kind: str


class _File(NamedTuple):
    lines: list[str]
    repeats: list[int]  # for each line, how many equal lines precede it
    source_kind: str


def source_kind(path: str) -> str:
    folders = path.lower().split("/")[:-1]
    if path.lower().endswith(".md"):
        return "official_doc"
    return "blaze_source" if _EXAMPLE_FOLDERS.isdisjoint(folders) else "example_or_ut"


class EvidenceBook:
    """Every line cited so far. A site that is no line of the checkout gets no ID."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.ids: dict[Site | None, str] = {}
        self.rows: dict[str, EvidenceRow] = {}
        self._files: dict[str, _File] = {}
        self._namer = Namer()

    def cite(self, site: Site | None, statement: str) -> str | None:
        """The line's ID. The first statement given for a line is the one kept."""
        if site is None:
            return None
        if known := self.ids.get(site):
            return known
        file = self._file(site.path)
        if not 1 <= site.line <= len(file.lines):
            return None
        text = file.lines[site.line - 1]
        digest = short_hash(site.path, text, str(file.repeats[site.line - 1]), digits=8)
        self.ids[site] = name = self._namer.unique(f"E-{digest}")
        self.rows[name] = EvidenceRow(name, site.path, site.line, text, statement, file.source_kind)
        return name

    def refs(self, sites: Iterable[Site | None]) -> tuple[str, ...]:
        """The IDs of lines already cited, each once."""
        return tuple(dict.fromkeys(filter(None, map(self.ids.get, sites))))

    def lines(self, path: str) -> list[str]:
        """A file's lines without surrounding space; none when it cannot be read."""
        return self._file(path).lines

    def _file(self, path: str) -> _File:
        if path not in self._files:
            try:
                text = read_text(self.checkout / path)
            except OSError:
                text = ""
            lines = [line.strip() for line in text.removesuffix("\n").split("\n")] if text else []
            counts: dict[str, int] = {}
            repeats = []
            for line in lines:
                counts[line] = count = counts.get(line, -1) + 1
                repeats.append(count)
            self._files[path] = _File(lines, repeats, source_kind(path))
        return self._files[path]
