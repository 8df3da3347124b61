"""Print each candidate's facts of one kind, and what several candidates share only once.

Candidates whose tables read the same get one heading. Otherwise, the rows that an earlier table has
shrink to a reference to it. A table refers to few others, and no row is more than two steps away.

Invariant: a row is shared only when its facts are the same, even those that its cells cut short. Its
lines may differ, as between two copies of a kernel, and then they are cited anew.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeVar

from investigator.report import export_model as model
from investigator.report.markdown.page import Blocks, Page, anchor, number_ranges
from investigator.report.markup import code, joined, words

Row = tuple[str, ...]

# Characters that a table must save by its first reference, and by each further one; less is quicker to read again.
_LEAST_SAVINGS = (200, 600, 600, 600)
_MOST_HOLDERS = 8  # of one row, to choose among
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
    name: str  # for another table to refer to it
    cells: Row
    refs: tuple[str | None, ...]  # what its column of citations stands for
    whole: Hashable  # in full, whatever the cells may cut short


class Listing(NamedTuple):
    lines: tuple[Line, ...]
    before: tuple[str, ...] = ()
    diagram: str = ""


class Topic(NamedTuple):
    """`key` names the words `<key>_title`, `_note` and `_header`, and the anchors `<key>-<number>`."""

    key: str
    name_column: int
    citation_column: int
    ordered: bool = False  # whether the order of its rows is a fact


class _Unit(NamedTuple):
    """The lines of one name, which are shared all together or not at all."""

    name: str
    lines: list[Line]
    content: int  # equal for units that differ at most in their citations
    size: int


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
        self._contents: dict[Hashable, int] = {}
        self._tables: dict[int, dict[int, _Unit]] = {}  # by candidate, then by content
        self._in_full: set[tuple[int, int]] = set()
        self._holders: defaultdict[int, list[int]] = defaultdict(list)
        self._diagrams: set[str] = set()

    def blocks(self, listing: Listing, number: int) -> Blocks:
        named = group_by(dict.fromkeys(listing.lines), lambda line: line.name)
        units = [self._unit(name, lines) for name, lines in named.items()]
        sources = self._sources(units)
        earlier = set(sources.values())
        if len(sources) == len(units) and len(earlier) == 1 and self._is_whole(units, *earlier):
            yield self._page.say("all_rows", reference=self._reference(units, *earlier))
        else:
            yield self._page.table(f"{self._topic.key}_header", self._rows(units, sources))
        if len(sources) < len(units) or listing.diagram not in self._diagrams:
            yield listing.diagram
        self._diagrams.add(listing.diagram)
        if number:
            self._remember(number, units, sources)

    def _unit(self, name: str, lines: list[Line]) -> _Unit:
        at = self._topic.citation_column
        said = tuple((whole, *c[:at], _CITATION.sub("", c[at]), *c[at + 1 :]) for _, c, _, whole in lines)
        content = self._contents.setdefault((name, said), len(self._contents))
        return _Unit(name, lines, content, sum(len(cell) for line in lines for cell in line.cells))

    def _sources(self, units: list[_Unit]) -> dict[int, int]:
        """For each content that is not printed again, the candidate to refer to: first the one that has most."""
        sources: dict[int, int] = {}
        for least in _LEAST_SAVINGS:
            savings: Counter[int] = Counter()
            for unit in units:
                for holder in () if unit.content in sources else self._holders[unit.content]:
                    savings[holder] += unit.size
            best = min(savings, key=lambda holder: (-savings[holder], holder), default=0)
            if savings[best] < least:
                break
            sources = {unit.content: best for unit in units if best in self._holders[unit.content]} | sources
        return sources

    def _remember(self, number: int, units: list[_Unit], sources: dict[int, int]) -> None:
        self._tables[number] = {unit.content: unit for unit in units}
        for unit in units:
            source, holders = sources.get(unit.content), self._holders[unit.content]
            if source is None:
                self._in_full.add((number, unit.content))
            if (source is None or (source, unit.content) in self._in_full) and len(holders) < _MOST_HOLDERS:
                holders.append(number)

    def _is_whole(self, units: list[_Unit], earlier: int) -> bool:
        own, theirs = [unit.content for unit in units], list(self._tables[earlier])
        return own == theirs if self._topic.ordered else set(own) == set(theirs)

    def _rows(self, units: list[_Unit], sources: dict[int, int]) -> Iterator[Row]:
        def source(unit: _Unit) -> int:
            return sources.get(unit.content, 0)

        for earlier, same in groupby(units if self._topic.ordered else sorted(units, key=source), source):
            run = list(same)
            if not earlier:
                yield from (line.cells for unit in run for line in unit.lines)
                continue
            cells = [""] * len(run[0].lines[0].cells)
            cells[self._topic.name_column] = ", ".join(_names(unit.name for unit in run))
            cells[self._topic.citation_column] = self._reference(run, earlier)
            yield tuple(cells)

    def _reference(self, run: list[_Unit], earlier: int) -> str:
        link, theirs = f"[{earlier}](#{self._topic.key}-{earlier})", self._tables[earlier]
        moved = [unit for unit in run if unit.lines != theirs[unit.content].lines]
        sites = self._page.cite_all(ref for unit in moved for line in unit.lines for ref in line.refs)
        return (
            self._page.say("as_in_elsewhere", link=link, sites=sites) if sites else self._page.say("as_in", link=link)
        )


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
