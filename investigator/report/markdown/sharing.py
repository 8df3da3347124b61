"""Print each candidate's facts of one kind, and what several candidates share only once.

Candidates whose tables read the same get one heading. Otherwise, a run of rows that an earlier table
has shrinks to one row, which names them and links to that table.

Invariant: a row is shared only when all that it says is the same. Its lines may differ, as between two
copies of a kernel, and then they are cited anew.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeVar

from investigator.report import export_model as model
from investigator.report.markdown.page import Blocks, Page, anchor, number_ranges
from investigator.report.markup import bullets, code, joined, words

Row = tuple[str, ...]

_SHORTEST_SHARED_RUN = 200  # characters; less is quicker to read again than to look up
_CITATION = re.compile(r"\[[^\[\]]*\]\[[\w~-]+\](?:, \+?\d+)*")
_FIELD_PATH = re.compile(r"([\w.]+)\.(\w+)")

_Fact = TypeVar("_Fact", bound=model.DependencyFact | model.PhysicalFact | model.Observation)
_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


class Owner(NamedTuple):
    """A deep candidate, or one in which only a subject was traced."""

    number: int  # 0 for the latter
    name: str


class Line(NamedTuple):
    """A row, its name for another table to refer to, and what its column of citations stands for."""

    name: str
    cells: Row
    refs: tuple[str | None, ...] = ()


class Listing(NamedTuple):
    lines: tuple[Line, ...]
    before: tuple[str, ...] = ()
    diagram: str = ""


class Topic(NamedTuple):
    """`key` names the words `<key>_title`, `_note` and `_header`, and the anchors `<key>-<number>`."""

    key: str
    name_column: int
    citation_column: int


class _Unit(NamedTuple):
    """The lines of one name, which are shared all together or not at all."""

    lines: list[Line]
    content: tuple[Row, ...]  # without the citations


def group_by(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: defaultdict[_Key, list[_Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def by_owner(page: Page, facts: Iterable[_Fact]) -> dict[Owner, list[_Fact]]:
    """Leaves out the export's repeats: a deep candidate's facts under its later evaluations, or under a subject."""
    owners = {}
    for candidate in page.candidates.values():
        owners[candidate.id] = owners[candidate.first.candidate_evaluation_id] = Owner(candidate.number, candidate.id)
    subjects = {subject.subject_id for subject in page.export.evidence_subjects}
    owned: defaultdict[Owner, list[_Fact]] = defaultdict(list)
    for fact in facts:
        holder, candidate_id = _holder(fact)
        if holder in owners:
            owned[owners[holder]].append(fact)
        elif holder in subjects and candidate_id not in page.candidates:
            where = code(holder) + (f" ({code(candidate_id)})" if candidate_id else "")
            owned[Owner(0, page.say("subject_owner", subject=where))].append(fact)
    return owned


def _holder(fact: model.DependencyFact | model.PhysicalFact | model.Observation) -> tuple[str, str]:
    if isinstance(fact, model.DependencyFact):
        return fact.candidate_evaluation_id_or_subject_id, fact.candidate_id
    if isinstance(fact, model.PhysicalFact):
        return fact.related_candidate_or_subject, fact.candidate_id
    return fact.candidate_or_subject_id, ""


def subsection(
    page: Page, topic: Topic, facts: Iterable[_Fact], listing: Callable[[Page, list[_Fact]], Listing]
) -> Blocks:
    owned, key = by_owner(page, facts), topic.key
    if not owned and not page.candidates:
        return
    yield f"### {page.say(f'{key}_title')}"
    if owned:
        yield page.say(f"{key}_note")
    lacking = [c for c in page.candidates.values() if Owner(c.number, c.id) not in owned]
    if lacking:
        anchors = "".join(anchor(f"{key}-{candidate.number}") for candidate in lacking)
        yield words(page.say("none_recorded", candidates=page.candidate_list(c.id for c in lacking)), anchors)
    tables = _Tables(page, topic)
    for found, owners in group_by(owned, lambda owner: listing(page, owned[owner])).items():
        yield f"#### {_heading(page, key, owners)}"
        yield from found.before
        yield from tables.blocks(found, owners[0].number)


class _Tables:
    """One topic's tables, and what has been printed in them so far."""

    def __init__(self, page: Page, topic: Topic) -> None:
        self._page = page
        self._topic = topic
        self._printed: dict[tuple[Row, ...], tuple[int, list[Line]]] = {}
        self._diagrams: set[str] = set()

    def blocks(self, listing: Listing, number: int) -> Blocks:
        units = [self._unit(lines) for lines in group_by(dict.fromkeys(listing.lines), lambda line: line.name).values()]
        rows: list[Row] = []
        references: list[str] = []
        in_full: list[_Unit] = []
        for earlier, same in groupby(units, lambda unit: self._printed.get(unit.content, (0,))[0]):
            run = list(same)
            cells = [line.cells for unit in run for line in unit.lines]
            if not earlier or sum(len(cell) for row in cells for cell in row) < _SHORTEST_SHARED_RUN:
                rows += cells
                in_full += run
                continue
            names, reference = self._reference(run, earlier)
            blank = [""] * len(cells[0])
            blank[self._topic.name_column], blank[self._topic.citation_column] = names, reference
            rows.append(tuple(blank))
            references.append(f"{names}: {reference}")
        yield self._page.table(f"{self._topic.key}_header", rows) if in_full else bullets(references)
        if in_full or listing.diagram not in self._diagrams:
            yield listing.diagram
        self._diagrams.add(listing.diagram)
        for unit in in_full if number else ():
            self._printed.setdefault(unit.content, (number, unit.lines))

    def _unit(self, lines: list[Line]) -> _Unit:
        at = self._topic.citation_column
        return _Unit(lines, tuple((*c[:at], _CITATION.sub("", c[at]), *c[at + 1 :]) for _, c, _ in lines))

    def _reference(self, run: list[_Unit], earlier: int) -> tuple[str, str]:
        link = f"[{earlier}](#{self._topic.key}-{earlier})"
        names = ", ".join(_names(unit.lines[0].name for unit in run))
        if all(unit.lines == self._printed[unit.content][1] for unit in run):
            return names, self._page.say("as_in", link=link)
        sites = self._page.cite_all(ref for unit in run for line in unit.lines for ref in line.refs)
        return names, self._page.say("as_in_elsewhere", link=link, sites=sites)


def _names(names: Iterable[str]) -> Iterator[str]:
    """`a.x` and `a.y` give `a.{x, y}`."""
    split = ((path[1], path[2]) if (path := _FIELD_PATH.fullmatch(name)) else ("", name) for name in names)
    for struct, pairs in groupby(split, lambda pair: pair[0]):
        leaves = [leaf for _, leaf in pairs]
        if not struct:
            yield from map(code, leaves)
        else:
            yield code(f"{struct}.{leaves[0]}" if len(leaves) == 1 else f"{struct}.{{{', '.join(leaves)}}}")


def _heading(page: Page, topic: str, owners: list[Owner]) -> str:
    numbers = [owner.number for owner in owners if owner.number]
    title = ""
    if len(numbers) == 1:
        title = page.say("candidate_title", number=numbers[0], id=code(owners[0].name))
    elif numbers:
        title = page.say("candidates_title", numbers=number_ranges(numbers))
    anchors = "".join(anchor(f"{topic}-{number}") for number in numbers)
    return words(joined([title, *(owner.name for owner in owners if not owner.number)], "; "), anchors)
