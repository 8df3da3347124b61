"""The three ways in which an inquiry goes beyond its brief: the expansion, the supplement and amendments."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from investigator.checkout.project import CHECKOUT_NAME
from investigator.findings import Site
from investigator.inquiry.brief import Brief, Supplement
from investigator.inquiry.declared import FreeText, field_answer, standard_kind
from investigator.inquiry.records import Amendment, Expansion
from investigator.inquiry.selection import Pairing, Selection
from investigator.inquiry.sheet import distinct
from investigator.ledger.identifiers import slug
from investigator.ledger.recorded import Recorded
from investigator.ledger.writer import Findings


def _entry(candidate: Recorded) -> set[Site]:
    return {candidate.found.entry.site}


def _dispatch(candidate: Recorded) -> set[Site]:
    return {site for row in candidate.found.instantiations for site in row.launch_sites}


_STEPS: dict[Literal["same_entry", "explicit_dispatch"], Callable[[Recorded], set[Site]]] = {
    "same_entry": _entry,
    "explicit_dispatch": _dispatch,
}


def expand(selection: Selection, questions: Sequence[FreeText]) -> tuple[Expansion, ...]:
    """Widen once for the declared questions that have no answer: to the other specializations of the deep
    candidates' entries, or where there are none, to the candidates that their dispatch also launches."""
    unanswered, seeds = [], []
    for question in questions:
        if question.kind in ("declared", "supplement") and not standard_kind(question.text):
            deep = [pairing for pairing in selection.serving(question.requirement_ids) if pairing.deep_because]
            if deep and not field_answer(question.text, [pairing.candidate for pairing in deep]):
                unanswered.append(f"Q-{question.name}")
                seeds += deep
    already_deep = selection.deep()
    for step, sites_of in _STEPS.items():
        reach: defaultdict[str | None, set[Site]] = defaultdict(set)
        for seed in seeds:
            reach[_partition_id(seed)] |= sites_of(seed.candidate)
        added: dict[str, set[Site]] = {}
        for pairing in selection.pairings if seeds else ():
            shared = sites_of(pairing.candidate) & reach[_partition_id(pairing)]
            if shared and pairing.candidate.id not in already_deep:
                pairing.deep_because = "expansion"
                added[pairing.candidate.id] = shared
        if added:
            links: set[Site] = set().union(*added.values())
            origins = tuple(dict.fromkeys(seed.candidate.id for seed in seeds if sites_of(seed.candidate) & links))
            return (
                Expansion(tuple(unanswered), step, origins, tuple(added), selection.findings.book.refs(sorted(links))),
            )
    return ()


def _partition_id(pairing: Pairing) -> str | None:
    return pairing.partition.id if pairing.partition else None


def frontier_files(findings: Findings, supplement: Supplement) -> dict[str, frozenset[str]]:
    """For each file, folder or file name in the supplement's frontier, the files read that it stands for."""
    files = {}
    for wanted in supplement.required_blaze_source_frontier:
        part = wanted.replace("\\", "/").removeprefix("./").removeprefix(f"{CHECKOUT_NAME}/").strip("/")
        files[wanted] = frozenset(file.path for file in findings.survey.files if f"/{part}/" in f"/{file.path}/")
    return files


def deepen_for_supplement(selection: Selection, supplement: Supplement, frontier: dict[str, frozenset[str]]) -> None:
    """Where no deep candidate enters a required part of the source, those with a member defined there go deep."""
    pairings = selection.serving(supplement.affected_requirement_ids)
    for files in frontier.values():
        if any(pairing.deep_because and not files.isdisjoint(pairing.candidate.found.frontier) for pairing in pairings):
            continue
        for pairing in pairings:
            members = pairing.candidate.found.members
            if any(member.status == "resolved" and member.site and member.site.path in files for member in members):
                pairing.deep_because = pairing.deep_because or "supplement"


def amendments(selection: Selection, brief: Brief) -> Iterator[Amendment]:
    """The entries' template parameters that vary among the instantiations needed, and that the brief does not name."""
    foreseen = set(re.findall(r"\w+", " ".join(brief.runtime_compile_time_axes).lower()))
    axes: defaultdict[str, list[tuple[Pairing, list[str]]]] = defaultdict(list)
    for pairing in selection.pairings:
        if pairing.deep_because in ("partition", "matmul_part", "survey"):
            for name, values in pairing.candidate.subsets.parameters.items():
                seen = [value for value, holders in values.items() if holders & pairing.needed]
                if len(seen) > 1 and name.lower() not in foreseen:
                    axes[name].append((pairing, seen))
    for name, uses in axes.items():
        pairings = [pairing for pairing, _ in uses]
        yield Amendment(
            f"AM-{slug(name)}",
            name,
            distinct(seen for _, seen in uses),
            tuple(dict.fromkeys(pairing.candidate.id for pairing in pairings)),
            tuple(dict.fromkeys(pairing.partition.id for pairing in pairings if pairing.partition)),
            selection.findings.book.refs(pairing.candidate.found.entry.site for pairing in pairings),
        )
