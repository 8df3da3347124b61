"""Match a partition against a candidate's instantiations, each taken whole.

On each axis, an instantiation meets the partition, differs from it, or is undecided. It matches when it
meets every axis, and is ruled out when it differs on one. Sets of instantiations are bit masks.

Invariant: an undecided trait never rules an instantiation out, and never lets it match.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from investigator.findings import Trait
from investigator.inquiry.brief import Partition
from investigator.inquiry.records import Comparison, Missing, Result
from investigator.inquiry.shapes import compare_shapes, dimensions_in
from investigator.ledger.recorded import Recorded

FUSED_AXES = ("extra_operand", "prologue", "epilogue")


class Traits:
    """One candidate's traits by axis, each with the instantiations that it holds for."""

    def __init__(self, candidate: Recorded) -> None:
        self._rows: defaultdict[str, list[tuple[Trait, int]]] = defaultdict(list)
        for trait in candidate.found.traits:
            self._rows[trait.axis].append((trait, candidate.subsets.mask(trait.only)))

    def rows(self, axis: str, among: int) -> list[tuple[Trait, int]]:
        return [(trait, mask & among) for trait, mask in self._rows[axis] if mask & among]

    def having(self, axis: str, value: str) -> int:
        found = 0
        for trait, mask in self._rows[axis]:
            if trait.value == value:
                found |= mask
        return found

    def decided(self, axis: str) -> int:
        """The instantiations for which every value on the axis is known."""
        found = 0
        for _, mask in self._rows[axis]:
            found |= mask
        return found & ~self.having(axis, "unknown")


@dataclass
class Match:
    """`matmul_part` is the instantiations that meet all but the extra operands, prologue and epilogue."""

    candidate: Recorded
    whole: int
    matmul_part: int
    ruled_out: int = 0
    comparisons: list[Comparison] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)  # at run time, for the matching instantiations
    shape_gaps: list[Missing] = field(default_factory=list)  # likewise
    source_refs: tuple[str, ...] = ()

    @property
    def result(self) -> Result:
        if self.whole:
            return "found"
        everything = self.candidate.subsets.all
        return "not_found" if everything and self.ruled_out == everything else "unknown"


def fused_demands(partition: Partition) -> Iterator[tuple[str, str]]:
    for axis, words in zip(FUSED_AXES, (partition.extra_operands, partition.prologue, partition.epilogue), strict=True):
        yield from ((axis, word) for word in words)


def demands(partition: Partition) -> Iterator[tuple[str, str]]:
    """Each axis and value that the partition asks for, spelled as traits are."""
    yield from (("topology", value) for value in partition.topology)
    if partition.numeric:
        yield "numeric", partition.numeric
    yield from ((f"dtype.{tensor}", value) for tensor, value in partition.dtype.items())
    yield from ((f"layout.{tensor}", value) for tensor, value in partition.layout.items())
    yield from ((f"transpose.{tensor}", str(value).lower()) for tensor, value in partition.transpose.items())
    if partition.bias is not None:
        yield "bias", str(partition.bias).lower()
    yield from fused_demands(partition)


def match_partition(candidate: Recorded, traits: Traits, partition: Partition) -> Match:
    everything = candidate.subsets.all
    match = Match(candidate, everything, everything)
    for axis, wanted in demands(partition):
        met = traits.having(axis, wanted)
        differs = traits.decided(axis) & ~met
        if axis == "dtype.bias":  # An instantiation that has no bias has no dtype for it.
            differs |= traits.decided("bias") & ~traits.having("bias", "true") & ~met
        match.whole &= met
        if axis not in FUSED_AXES:
            match.matmul_part &= met
        match.ruled_out |= differs
        match.comparisons += _differences(candidate, traits, axis, wanted, differs)
        if undecided := everything & ~met & ~differs:
            refs = candidate.book.refs(site for trait, _ in traits.rows(axis, undecided) for site in trait.sites)
            scope = candidate.subsets.applies_when(undecided)
            match.comparisons.append(Comparison(axis, "undecided", wanted, "unknown", scope, refs))
    if partition.shape:
        _check_shapes(match, partition.shape)
    _cite_matching_traits(match, traits, partition)
    return match


def _differences(candidate: Recorded, traits: Traits, axis: str, wanted: str, differs: int) -> Iterator[Comparison]:
    """One comparison for each distinct set of values that the differing instantiations have instead."""
    rows = traits.rows(axis, differs)
    groups: dict[frozenset[str], int] = {frozenset(): differs} if differs else {}
    for trait, mask in rows:
        split: defaultdict[frozenset[str], int] = defaultdict(int)
        for values, group in groups.items():
            split[values | {trait.value}] |= group & mask
            split[values] |= group & ~mask
        groups = {values: group for values, group in split.items() if group}
    for values, group in groups.items():
        shown = traits.rows(axis if values else "bias", group)
        refs = candidate.book.refs(site for trait, _ in shown for site in trait.sites)
        observed = ", ".join(sorted(values)) or "none"
        yield Comparison(axis, "differs", wanted, observed, candidate.subsets.applies_when(group), refs)


def _check_shapes(match: Match, conditions: tuple[str, ...]) -> None:
    candidate, wanted = match.candidate, " && ".join(conditions)
    narrowing = []
    limited: set[str] = set()
    for limit in candidate.found.limits:
        verdict = compare_shapes(conditions, limit.shape_predicate)
        if verdict.kind == "unrelated":
            continue
        mask, refs = candidate.subsets.mask(limit.only), candidate.book.refs([limit.site])
        scope = candidate.applies_when(limit)
        if mask & match.whole:
            limited |= dimensions_in(limit.shape_predicate)
        if verdict.kind == "narrows" or (limit.when and verdict.kind != "within"):
            narrowing.append((limit, mask, verdict.example))
        elif verdict.kind != "within":
            match.whole &= ~mask
            match.matmul_part &= ~mask
            # A host check limits only its example: it says nothing of what the kernel can do.
            certain = verdict.kind == "excludes" and limit.kind != "host_check"
            match.ruled_out |= mask if certain else 0
            match.comparisons.append(
                Comparison("shape", "differs" if certain else "undecided", wanted, limit.shape_predicate, scope, refs)
            )
    for limit, mask, example in narrowing:
        if mask & match.whole:
            where = "the example's host code" if limit.kind == "host_check" else "the source"
            breach = f", which {example} breaks" if example else ", which the asked shapes may break"
            reason = f"{where} requires {limit.shape_predicate}{breach}"
            match.shape_gaps.append(
                Missing(reason, (), candidate.applies_when(limit), candidate.book.refs([limit.site]))
            )
            condition = f"{limit.shape_predicate} if {limit.when}" if limit.when else limit.shape_predicate
            match.conditions.append(_scoped(match, mask, condition))
    if match.whole and (unlimited := sorted(dimensions_in(wanted) - limited)):
        reason = f"no limit on {', '.join(unlimited)} was found, which does not show that every value works"
        match.shape_gaps.append(Missing(reason))


def _cite_matching_traits(match: Match, traits: Traits, partition: Partition) -> None:
    sites = []
    for axis, wanted in demands(partition):
        rows = [row for row in traits.rows(axis, match.whole or match.matmul_part) if row[0].value == wanted]
        sites += [site for trait, _ in rows for site in trait.sites]
        conditional = match.whole
        for trait, mask in rows:
            conditional &= -1 if trait.when else ~mask
        alternatives: defaultdict[int, list[str]] = defaultdict(list)
        for trait, mask in rows:
            if mask & conditional:
                alternatives[mask & conditional].append(trait.when)
        match.conditions += [_scoped(match, mask, " or ".join(whens)) for mask, whens in alternatives.items()]
    match.source_refs = match.candidate.book.refs(sites)


def _scoped(match: Match, mask: int, condition: str) -> str:
    if match.whole & ~mask:
        return f"{condition} ({match.candidate.subsets.applies_when(mask & match.whole)})"
    return condition
