"""Print each candidate's facts of one kind, and what several candidates share only once.

Candidates whose facts read the same get one heading. Otherwise a candidate's table is cut into named
groups of rows, and a group that was printed before becomes a link to it. Rows are compared as
rendered, citations included, so only the same lines of the same file are ever shared.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from investigator.report import export_model as model
from investigator.report.markdown.page import Blocks, Page, anchor, number_ranges
from investigator.report.markup import code, joined, words

Row = tuple[str, ...]
Group = tuple[str, tuple[Row, ...]]  # its name in Markdown, and its rows

_Fact = TypeVar("_Fact", bound=model.DependencyFact | model.PhysicalFact | model.Observation)
_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


class Owner(NamedTuple):
    """A deep candidate, or one in which only a subject was traced."""

    number: int  # 0 for the latter
    name: str


class Listing(NamedTuple):
    groups: tuple[Group, ...]
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


def group_by(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: defaultdict[_Key, list[_Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def grouped(named_rows: Iterable[tuple[str, Row]]) -> tuple[Group, ...]:
    groups = group_by(dict.fromkeys(named_rows), lambda pair: pair[0])
    return tuple((name, tuple([row for _, row in pairs])) for name, pairs in groups.items())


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
    page: Page, topic: str, facts: Iterable[_Fact], listing: Callable[[Page, list[_Fact]], Listing]
) -> Blocks:
    """`topic` names the words `<topic>_title`, `_note` and `_header`, and the anchors `<topic>-<number>`."""
    owned = by_owner(page, facts)
    if not owned and not page.candidates:
        return
    yield f"### {page.say(f'{topic}_title')}"
    if owned:
        yield page.say(f"{topic}_note")
    lacking = [c for c in page.candidates.values() if Owner(c.number, c.id) not in owned]
    if lacking:
        anchors = "".join(anchor(f"{topic}-{candidate.number}") for candidate in lacking)
        yield words(page.say("none_recorded", candidates=page.candidate_list(c.id for c in lacking)), anchors)
    printed: dict[Group, int] = {}
    for (groups, before, after), owners in group_by(owned, lambda owner: listing(page, owned[owner])).items():
        yield f"#### {_heading(page, topic, owners)}"
        yield from before
        yield page.table(f"{topic}_header", (row for group in groups if group not in printed for row in group[1]))
        repeated = group_by((group for group in groups if group in printed), printed.__getitem__)
        for number, same in repeated.items():
            names = joined((name for name, _ in same), ", ")
            yield page.say("as_in", names=names, link=f"[{number}](#{topic}-{number})")
        yield from after
        for group in groups if owners[0].number else ():
            printed.setdefault(group, owners[0].number)


def _heading(page: Page, topic: str, owners: list[Owner]) -> str:
    numbers = [owner.number for owner in owners if owner.number]
    title = ""
    if len(numbers) == 1:
        title = page.say("candidate_title", number=numbers[0], id=code(owners[0].name))
    elif numbers:
        title = page.say("candidates_title", numbers=number_ranges(numbers))
    anchors = "".join(anchor(f"{topic}-{number}") for number in numbers)
    return words(joined([title, *(owner.name for owner in owners if not owner.number)], "; "), anchors)
