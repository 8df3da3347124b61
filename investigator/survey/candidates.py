"""Group instantiations into candidates, and merge their facts.

A candidate is one entry with one set of selected member definitions. A fact that holds for only some of
its instantiations names them. Drafts are plain data, so that processes and the cache can exchange them.
"""

import posixpath
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import structs

from investigator import findings
from investigator.findings import Candidate, Choice, Entry, Fact, Gap, Instantiation, Member, Site, WitnessKind
from investigator.syntax.operators import OPPOSITE, split_at

_LISTS: dict[type[Fact], str] = {
    findings.Call: "calls",
    findings.Field: "fields",
    findings.Mapping: "mappings",
    findings.Constant: "constants",
    findings.Read: "reads",
    findings.Use: "uses",
    findings.Limit: "limits",
    findings.Tiling: "tilings",
    findings.DocNote: "docs",
    findings.ApiCall: "api_calls",
    findings.Tensor: "tensors",
    findings.Buffer: "buffers",
    findings.AbiElement: "abi",
    findings.Sync: "syncs",
    findings.Trait: "traits",
    findings.Unknown: "unknowns",
}
_WITNESS_ORDER: tuple[WitnessKind, ...] = ("example", "unit_test", "wrapper", "entry", "none")
MAX_ALTERNATIVE_CONDITIONS = 3


@dataclass
class Draft:
    """A candidate as one translation unit sees it. Bit i of a mask stands for `instantiations[i]`."""

    entry: Entry
    witness_kind: WitnessKind
    members: tuple[Member, ...]  # without their choices
    instantiations: list[Instantiation] = field(default_factory=list)
    gaps: dict[Gap, None] = field(default_factory=dict)
    frontier: set[str] = field(default_factory=set)
    facts: dict[Fact, int] = field(default_factory=dict)
    choices: dict[tuple[int, Choice], int] = field(default_factory=dict)  # by the member's index

    @property
    def key(self) -> tuple[Any, ...]:
        members = tuple((m.role, m.status, m.symbol, m.site, m.schedule_type) for m in self.members)
        return self.entry.site, self.entry.symbol, members, bool(self.gaps)

    @property
    def kernel_type(self) -> str:
        return self.instantiations[0].kernel_type if self.instantiations else ""

    def absorb(self, other: "Draft") -> None:
        """Take in another draft with the same key."""
        rows = {(row.template_arguments, row.kernel_type): i for i, row in enumerate(self.instantiations)}
        bits = []
        for row in other.instantiations:
            index = rows.setdefault((row.template_arguments, row.kernel_type), len(self.instantiations))
            if index == len(self.instantiations):
                self.instantiations.append(row)
            else:
                known = self.instantiations[index]
                sites = tuple(dict.fromkeys(known.launch_sites + row.launch_sites))
                self.instantiations[index] = structs.replace(
                    known, launch_sites=sites, refused_at=row.refused_at and known.refused_at
                )
            bits.append(1 << index)
        moved: dict[int, int] = {}
        tables: list[tuple[dict[Any, int], dict[Any, int]]] = [(self.facts, other.facts), (self.choices, other.choices)]
        for own, theirs in tables:
            for item, mask in theirs.items():
                if mask not in moved:
                    moved[mask] = sum({bit for i, bit in enumerate(bits) if mask >> i & 1})
                own[item] = own.get(item, 0) | moved[mask]
        self.gaps.update(other.gaps)
        self.frontier |= other.frontier
        self.witness_kind = min(self.witness_kind, other.witness_kind, key=_WITNESS_ORDER.index)


class ForeignLaunch(NamedTuple):
    """A launch of an entry that its unit only declares."""

    symbol: str
    template_arguments: tuple[str, ...]
    witness_kind: WitnessKind
    sites: tuple[Site, ...]


def link(drafts: list[Draft], launch: ForeignLaunch) -> None:
    """Credit a launch to the entry's definition, if one definition lies nearer to it than every other."""
    defined = [draft for draft in drafts if draft.entry.symbol == launch.symbol]
    shared = {d.entry.site: posixpath.commonpath([d.entry.site.path, launch.sites[0].path]).split("/") for d in defined}
    depths = {site: len(list(filter(None, folders))) for site, folders in shared.items()}
    nearest = [site for site, depth in depths.items() if depth == max(depths.values())]
    for draft in defined if len(nearest) == 1 else ():
        for index, row in enumerate(draft.instantiations):
            if draft.entry.site == nearest[0] and row.template_arguments == launch.template_arguments:
                draft.instantiations[index] = structs.replace(
                    row, launch_sites=tuple(dict.fromkeys(row.launch_sites + launch.sites))
                )
                draft.witness_kind = min(draft.witness_kind, launch.witness_kind, key=_WITNESS_ORDER.index)


def merge_into(drafts: dict[Any, Draft], draft: Draft) -> None:
    known = drafts.setdefault(draft.key, draft)
    if known is not draft:
        known.absorb(draft)


def join_cores(first: list[Draft], second: list[Draft]) -> list[Draft]:
    """One instantiation as two preprocessings see it, one per core type: a member that either builds is a member."""
    joined = {draft.kernel_type: draft for draft in first}
    for draft in second:
        other = joined.setdefault(draft.kernel_type, draft)
        if other is draft:
            continue
        pair = [d for d in (other, draft) if not any("no call of it" in gap.reason for gap in d.gaps)] or [other]
        every = [member for d in pair for member in d.members]
        built = {m.role for m in every if m.status != "not_applicable"}
        kept = {(m.role, m.symbol, m.site): m for m in every if m.status != "not_applicable" or m.role not in built}
        order = list(dict.fromkeys(member.role for member in every))
        keys = sorted(kept, key=lambda key: order.index(key[0]))
        whole = Draft(other.entry, other.witness_kind, tuple(kept[key] for key in keys))
        for d in pair:
            moved = [keys.index(key) if (key := (m.role, m.symbol, m.site)) in kept else 0 for m in d.members]
            d.choices = {(moved[index], choice): mask for (index, choice), mask in d.choices.items()}
            whole.absorb(d)
        joined[draft.kernel_type] = whole
    return list(joined.values())


def without_redundant_conditions(facts: list[Fact]) -> list[Fact]:
    """One row per statement, whatever the number of paths that reach it. Its condition is a necessary one.

    A value or a limit that would then seem to hold more widely than it does says that conditions were left out.
    """
    conditions: dict[Fact, dict[str, None]] = {}
    for fact in facts:
        conditions.setdefault(structs.replace(fact, when="") if fact.when else fact, {})[fact.when] = None
    merged = []
    for fact, whens in conditions.items():
        live = [when for when in whens if "never: " not in when] or list(whens)[:1]
        if "" not in whens and len(live) > 1:
            live += _across_opposites(live)
            sets = {when: set(split_at(" && ", when)) - {""} for when in live}
            live = [when for when in live if not any(other < sets[when] for other in sets.values())]
            if len(live) > MAX_ALTERNATIVE_CONDITIONS:
                shared = [part for part in split_at(" && ", live[0]) if all(part in own for own in sets.values())]
                is_value = isinstance(fact, findings.Mapping | findings.Constant | findings.Limit)
                live = [" && ".join(shared + [f"one of {len(live)} further conditions"] * is_value)]
        merged.append(fact if "" in whens else structs.replace(fact, when=" || ".join(live)))
    return merged


def _across_opposites(whens: list[str]) -> list[str]:
    """What two conditions share, if they end in a comparison and its opposite."""
    found = []
    for when in whens:
        *outer, last = split_at(" && ", when)
        words = last.split(" ")
        is_plain = len(words) == 3 and words[1] in OPPOSITE and "(" not in last
        if is_plain and " && ".join([*outer, f"{words[0]} {OPPOSITE[words[1]]} {words[2]}"]) in whens:
            found.append(" && ".join(outer))
    return [outer for outer in dict.fromkeys(found) if outer not in whens]


def finish(draft: Draft) -> Candidate:
    order = sorted(
        range(len(draft.instantiations)),
        key=lambda i: (draft.instantiations[i].template_arguments, draft.instantiations[i].kernel_type),
    )
    subsets: dict[int, tuple[int, ...]] = {(1 << len(order)) - 1: (), 0: ()}

    def scoped(fact: Any, mask: int) -> Any:
        if mask not in subsets:
            subsets[mask] = tuple(new for new, old in enumerate(order) if mask >> old & 1)
        return structs.replace(fact, only=subsets[mask]) if subsets[mask] else fact

    lists: dict[str, list[Any]] = {name: [] for name in _LISTS.values()}
    for fact, mask in draft.facts.items():
        lists[_LISTS[type(fact)]].append(scoped(fact, mask))
    lists["fields"].sort(key=lambda leaf: leaf.position)
    lists["reads"].sort(key=lambda read: (not read.direct, read.site))
    choices: list[list[Choice]] = [[] for _ in draft.members]
    for (index, choice), mask in draft.choices.items():
        choices[index].append(scoped(choice, mask))
    members = tuple(
        structs.replace(m, choices=tuple(sorted(own, key=lambda c: c.only)))
        for m, own in zip(draft.members, choices, strict=True)
    )
    rows = tuple(draft.instantiations[index] for index in order)
    facts: dict[str, Any] = {name: tuple(items) for name, items in lists.items()}
    return Candidate(
        draft.entry, draft.witness_kind, rows, members, tuple(draft.gaps), tuple(sorted(draft.frontier)), **facts
    )


def candidate_order(candidate: Candidate) -> tuple[Any, ...]:
    members = [(m.role, m.site or Site("", 0), m.symbol, m.schedule_type) for m in candidate.members]
    return candidate.entry.site, bool(candidate.gaps), members
