"""Compare every candidate with every partition, and choose those that go deep.

In a survey, all go deep. With partitions, those that meet one do. Where none does, those that meet its
matmul part go deep instead, unranked; failing that, those that might meet it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from investigator.inquiry.brief import Brief, Partition
from investigator.inquiry.matching import Match, Traits, match_partition
from investigator.inquiry.records import Coverage, Refs, Result
from investigator.inquiry.sheet import distinct
from investigator.ledger.recorded import Recorded
from investigator.ledger.store import Row, to_json
from investigator.ledger.subsets import numbers_of
from investigator.ledger.writer import Findings

Reason = Literal["survey", "partition", "matmul_part", "undecided", "expansion", "supplement"]


@dataclass(eq=False)
class Pairing:
    """A candidate against one partition, or against none."""

    match: Match
    partition: Partition | None
    result: Result
    deep_because: Reason | None = None

    @property
    def candidate(self) -> Recorded:
        return self.match.candidate

    @property
    def name(self) -> str:
        return f"{self.candidate.tag}-{self.partition.id}" if self.partition else self.candidate.tag

    @property
    def needed(self) -> int:
        """The instantiations that it goes deep for."""
        return self.match.whole or self.match.matmul_part or self.candidate.subsets.all

    @property
    def requirement_ids(self) -> Refs:
        return self.partition.requirement_ids if self.partition else ()

    @property
    def coverage(self) -> Coverage:
        return "deep" if self.deep_because and self.candidate.found.instantiations else "indexed"


class Selection:
    def __init__(self, findings: Findings, brief: Brief | None) -> None:
        self.findings = findings
        self.briefed = brief is not None
        self.partitions = brief.demand_partitions if brief else ()
        self.traits = {candidate.id: Traits(candidate) for candidate in findings.candidates}
        self.by_partition = {partition.id: self._compare(partition) for partition in self.partitions}
        self.pairings = [pairing for pairings in self.by_partition.values() for pairing in pairings]
        if not self.partitions:
            for candidate in findings.candidates:
                everything = 0 if self.briefed else candidate.subsets.all
                match = Match(candidate, everything, everything)
                self.pairings.append(Pairing(match, None, "found" if everything else "unknown", "survey"))

    def deep(self) -> dict[str, list[Pairing]]:
        """For each candidate that goes deep, in the survey's order, the pairings that it goes deep for."""
        deep: dict[str, list[Pairing]] = {candidate.id: [] for candidate in self.findings.candidates}
        for pairing in self.pairings:
            if pairing.deep_because:
                deep[pairing.candidate.id].append(pairing)
        return {name: pairings for name, pairings in deep.items() if pairings}

    def serving(self, requirement_ids: Refs) -> list[Pairing]:
        """The pairings whose partition serves one of the requirements; all of them when none does."""
        wanted = set(requirement_ids)
        return [pairing for pairing in self.pairings if wanted.intersection(pairing.requirement_ids)] or self.pairings

    def _compare(self, partition: Partition) -> list[Pairing]:
        matches = [match_partition(c, self.traits[c.id], partition) for c in self.findings.candidates]
        pairings = [Pairing(match, partition, match.result) for match in matches]
        tiers: dict[Reason, list[Pairing]] = {
            "partition": [pairing for pairing in pairings if pairing.match.whole],
            "matmul_part": [pairing for pairing in pairings if pairing.match.matmul_part],
            "undecided": [p for p in pairings if p.result == "unknown" and p.candidate.found.instantiations],
        }
        reason = next((reason for reason, tier in tiers.items() if tier), None)
        for pairing in tiers[reason] if reason else ():
            pairing.deep_because = reason
        return pairings


def discovery_rows(selection: Selection) -> Iterator[Row]:
    findings, refs = selection.findings, selection.findings.book.refs
    for pairing in selection.pairings:
        candidate, match = pairing.candidate, pairing.match
        evidence = distinct(
            [refs([candidate.found.entry.site]), match.source_refs, *(c.source_refs for c in match.comparisons)]
        )
        scope = ""
        if match.whole:
            scope = candidate.subsets.applies_when(match.whole, "; ".join(dict.fromkeys(match.conditions)))
        yield (
            f"DS-{pairing.name}", "candidate", candidate.id, pairing.partition.id if pairing.partition else None,
            pairing.result, candidate.found.entry.symbol, pairing.coverage, to_json(list(_observations(pairing))),
            to_json(match.comparisons), to_json(numbers_of(match.whole)), scope, to_json(evidence),
        )  # fmt: skip
    for partition in () if findings.candidates else selection.partitions:
        note = to_json(["no entry of the checkout runs a kernel, so there is no instantiation to compare"])
        yield f"DS-none-{partition.id}", "none", None, partition.id, "not_found", "", "indexed", note, *_PLAIN, "[]"
    result = "unknown" if selection.briefed else "found"
    for name, item in zip(findings.catalog_ids, findings.survey.catalog, strict=True):
        notes = [f"declares a {item.role}; a declaration is no witness"]
        notes += [f"enabled if {item.condition}"] if item.condition else []
        where = to_json(refs([item.site]))
        yield f"DS-{name}", "catalog", name, None, result, item.symbol, "indexed", to_json(notes), *_PLAIN, where
    for name, entry in zip(findings.skipped_ids, findings.survey.skipped_entries, strict=True):
        note, where = to_json([entry.reason]), to_json(refs([entry.site]))
        yield f"DS-{name}", "skipped_entry", name, None, "not_found", entry.symbol, "out_of_scope", note, *_PLAIN, where


_PLAIN = ("[]", "[]", "")  # no comparisons, no matching instantiations, no condition


def _observations(pairing: Pairing) -> Iterator[str]:
    match, instantiations = pairing.match, pairing.candidate.found.instantiations
    if not instantiations:
        yield "nothing instantiates this entry"
    elif pairing.partition is None:
        yield f"instantiations walked: {len(instantiations)}"
    elif match.whole:
        yield f"instantiations that meet the whole partition: {match.whole.bit_count()} of {len(instantiations)}"
    elif match.matmul_part:
        yield f"instantiations that meet only its matmul part: {match.matmul_part.bit_count()} of {len(instantiations)}"
    for row in () if match.whole else match.comparisons:
        state = f"is {row.observed}, not" if row.verdict == "differs" else "is undecided against"
        yield f"{row.axis} {state} {row.wanted}" + (f" ({row.applies_when})" if row.applies_when else "")
    yield from (gap.reason for gap in match.shape_gaps)
    refused = sum(1 << index for index, row in enumerate(instantiations) if row.refused_at) & match.whole
    if refused:
        yield f"its own host code refuses {pairing.candidate.subsets.applies_when(refused) or 'every launch'}"
