"""Compare an export with the files around it: the source as it is now, and the report."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePosixPath
from urllib.parse import unquote

from investigator.checkout.project import CHECKOUT_NAME, Project
from investigator.checkout.tree import read_text
from investigator.inquiry.sheet import distinct
from investigator.report.export_model import Evidence, Export
from investigator.report.markdown import render_report
from investigator.report.markup import clipped
from investigator.review.notices import Notice

_LINK_DEFINITION = re.compile(r"^\[([\w~-]+)\]: (\S+)#L\d+$", re.MULTILINE)
_LONGEST_QUOTE = 120


def check_citations(project: Project, export: Export) -> Iterator[Notice]:
    by_file: defaultdict[str, list[Evidence]] = defaultdict(list)
    for row in export.evidence_ledger:
        by_file[row.canonical_path].append(row)
    for path, rows in by_file.items():
        if not _is_in_checkout(project, path):
            yield _about_file(rows, "outside-checkout", f"cites {path}", None)
            continue
        try:
            lines = _lines(project, path)
        except OSError as error:
            yield _about_file(
                rows, "citation-changed", f"cannot be read: {error.strerror}; lines cited: {len(rows)}", path
            )
        else:
            yield from _changed_lines(rows, lines)


def _is_in_checkout(project: Project, path: str) -> bool:
    parts = PurePosixPath(path).parts
    if parts[:1] != (CHECKOUT_NAME,) or ".." in parts or "\0" in path:
        return False
    return PurePosixPath(os.path.realpath(project.root / path)).is_relative_to(os.path.realpath(project.checkout))


def _lines(project: Project, path: str) -> list[str]:
    return [line.strip() for line in read_text(project.root / path).removesuffix("\n").split("\n")]


def _about_file(rows: list[Evidence], code: str, message: str, path: str | None, line: int | None = None) -> Notice:
    served = distinct(row.related_requirement_ids for row in rows)
    return Notice(code, rows[0].evidence_id, message, served, path, line)


def _changed_lines(rows: list[Evidence], lines: list[str]) -> Iterator[Notice]:
    """One finding for each line that changed, and one for all the lines of a file that only moved."""
    numbers: defaultdict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines, 1):
        numbers[line].append(number)
    moved = []
    for row in rows:
        at, now_at = row.location.line, numbers.get(row.quoted_text, [])
        if at in now_at and at <= row.location.end_line <= len(lines):
            continue
        if now_at and at not in now_at:
            moved.append(row)
            continue
        has_line = 1 <= at <= row.location.end_line <= len(lines)
        now = f"now has: {clipped(lines[at - 1], _LONGEST_QUOTE)}" if has_line else "the file has no such lines"
        message = f"quoted: {clipped(row.quoted_text, _LONGEST_QUOTE)} -- {now}"
        yield _about_file([row], "citation-changed", message, row.canonical_path, at if has_line else None)
    if moved:
        first = moved[0]
        nearest = min(numbers[first.quoted_text], key=lambda number: abs(number - first.location.line))
        message = (
            f"cited lines that have moved: {len(moved)}; the text of line {first.location.line} is on line {nearest}"
        )
        yield _about_file(moved, "citation-moved", message, first.canonical_path, nearest)


def check_report(project: Project, export: Export, report: str) -> Iterator[Notice]:
    """A report that was copied to another folder has the right words and the wrong links, and is told so."""
    path = project.relative(project.report) or project.report.as_posix()
    link = _checkout_link(export, report) or project.checkout_link
    if link != project.checkout_link:
        message = f"its links lead to {link}, and the checkout is at {project.checkout_link}"
        yield Notice("report-links", "report", message, (), path)
    expected = render_report(export, link)
    pairs = zip_longest(report.rstrip("\n").split("\n"), expected.rstrip("\n").split("\n"))
    for number, (found, wanted) in enumerate(pairs, 1):
        if found != wanted:
            message = (
                "one of the two was edited, or they are from different runs or releases; this is the first difference"
            )
            yield Notice("report-differs", "report", message, (), path, number if found is not None else number - 1)
            return


def _checkout_link(export: Export, report: str) -> str | None:
    """Where the report's first link takes the checkout to be."""
    first = _LINK_DEFINITION.search(report)
    for row in export.evidence_ledger if first else ():
        if first and row.evidence_id == first[1]:
            target, below = unquote(first[2]), row.canonical_path.removeprefix(CHECKOUT_NAME)
            return target.removesuffix(below) if target.endswith(below) else None
    return None
