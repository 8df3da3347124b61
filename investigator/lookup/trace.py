"""Follow a field from the tiling data through Params to each use, or back from a use to what fills it.

Invariant: a name only picks where to start. Every edge below that is a row of the ledger, and a read is
shown under a source only when one instantiation has both.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from investigator.errors import InvestigatorError
from investigator.lookup.citing import Citer, decoded
from investigator.lookup.parameters import matching_candidates, names_field, no_field, with_matches
from investigator.lookup.reader import Ledger
from investigator.lookup.results import Node

_Leaf = tuple[str, str]  # candidate ID, field path

_PLACE = re.compile(r".+:\d+")
_AT_PLACE = """
    SELECT DISTINCT candidate_id, field_path
    FROM (
        SELECT candidate_id, field_path, evidence_id FROM consumers
        UNION ALL SELECT candidate_id, field_path, evidence_id FROM field_uses
        UNION ALL SELECT candidate_id, field_path, evidence_id FROM mappings
        UNION ALL SELECT candidate_id, field_path, evidence_id FROM params_fields
    )
    WHERE evidence_id IN (
        SELECT id FROM evidence WHERE instr('/ops-tensor/' || path || ':' || line || '$', '/' || :place || '$')
    )"""
_ORIGINS = {
    "passed": "passed by the entry",
    "member_default": "left to its default",
    "zeroed": "left out of the braces, so zeroed",
    "uninitialized": "never initialized",
    "launch": "seen at a launch",
    "computed": "computed",
}
_OTHER_DESTINATIONS = {"launch": "the launch", "entry": "the entry's own code"}


class _Mapping(NamedTuple):
    source: str
    expression: str
    evidence_ids: str
    when: str
    subset: int | None


class _TilingField(NamedTuple):
    struct: str
    type: str
    destinations: str
    evidence_id: str | None
    host_evidence_ids: str


def trace_field(ledger: Ledger, field: str, candidate: str = "", *, backward: bool = False) -> list[Node]:
    """A tree for each candidate that has the field.

    `field` is a tiling field, an entry argument or a Params leaf, whole or by some of its parts (`baseM`,
    `schParams`). It may also be the FILE:LINE of a use.
    """
    field = field.replace("->", ".")
    candidates = matching_candidates(ledger, candidate)
    if _PLACE.fullmatch(field):
        leaves = ledger.rows(_AT_PLACE, place=field)
        if not leaves:
            raise InvestigatorError("no-such-field", f"No Params field is declared, filled or read at {field}.")
    else:
        leaves = ledger.rows(with_matches(("field",), "SELECT * FROM the_field"), field=field)
    flows = _Flows(ledger, field, set(candidates), leaves)
    if trees := [tree for each in candidates if (tree := flows.tree(each, backward))]:
        return trees
    raise no_field(ledger, field, candidate)


class _Flows:
    """The ledger's rows about some leaves, each table read once."""

    def __init__(self, ledger: Ledger, typed: str, candidates: set[str], leaves: list[Any]) -> None:
        self._ledger = ledger
        self._typed = typed
        self._citer = Citer(ledger)
        self._node = self._citer.node
        self._wanted = msgspec.json.encode([leaf for leaf in leaves if leaf[0] in candidates]).decode()
        self._declarations = self._by_leaf("params_fields", "type, evidence_id")
        self._mappings = self._by_leaf("mappings", "source, expression, evidence_ids, applies_when, subset_id")
        self._values = self._by_leaf("observed_values", "value, origin, evidence_id, applies_when")
        self._reads = self._by_leaf("consumers", "symbol, direct, dead_member, evidence_id, applies_when, subset_id")
        self._uses = self._by_leaf("field_uses", "drives, expression, unit, evidence_id, applies_when, subset_id")
        self._unknowns = self._by_leaf(
            "unknowns", "reason, json_extract(evidence_ids, '$[0]'), applies_when, subset_id"
        )
        self._limits = self._by_leaf(
            "(SELECT o.*, leaf.value AS field_path FROM observations AS o, json_each(o.field_paths) AS leaf)",
            "predicate, statement, evidence_id, applies_when, subset_id",
        )
        self._paths: defaultdict[str, list[str]] = defaultdict(list)
        for candidate, path in dict.fromkeys([*self._declarations, *self._mappings]):
            self._paths[candidate].append(path)
        self._tiling: defaultdict[str, dict[str, list[_TilingField]]] = defaultdict(dict)
        for candidate, source, *rest in ledger.rows(
            """SELECT f.candidate_id, t.variable || '.' || f.name, t.type, f.type, f.destinations, f.evidence_id,
                f.host_evidence_ids
            FROM tiling_fields AS f JOIN tilings AS t ON t.id = f.tiling_id ORDER BY f.rowid"""
        ):
            self._tiling[candidate].setdefault(source, []).append(_TilingField(*rest))

    def _by_leaf(self, table: str, columns: str) -> defaultdict[_Leaf, list[tuple[Any, ...]]]:
        grouped: defaultdict[_Leaf, list[tuple[Any, ...]]] = defaultdict(list)
        for row in self._ledger.rows(
            f"""SELECT candidate_id, field_path, {columns} FROM {table}
            WHERE (candidate_id, field_path) IN (
                SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(:wanted)
            )""",
            wanted=self._wanted,
        ):
            grouped[row[0], row[1]].append(row[2:])
        return grouped

    def tree(self, candidate: str, backward: bool) -> Node | None:
        branches = list(self._backward(candidate) if backward else self._forward(candidate))
        return self._citer.candidate(candidate, branches) if branches else None

    def _named_tiling_fields(self, candidate: str) -> list[str]:
        return [source for source in self._tiling[candidate] if names_field(self._typed, source)]

    def _forward(self, candidate: str) -> Iterator[Node]:
        landings: dict[str, list[Node]] = {source: [] for source in self._named_tiling_fields(candidate)}
        unmapped = []
        for path in self._paths[candidate]:
            leaf = candidate, path
            whole_leaf = names_field(self._typed, path) or _PLACE.fullmatch(self._typed)
            for mapping in map(_Mapping._make, self._mappings[leaf]):
                if whole_leaf or names_field(self._typed, mapping.source):
                    landing = self._step("lands in", path, mapping, *self._consumers(leaf, mapping.subset))
                    landings.setdefault(mapping.source, []).append(landing)
            if whole_leaf and not self._mappings[leaf]:
                unmapped.append(self._leaf(leaf, *self._origins(leaf), *self._consumers(leaf, None)))
            elif whole_leaf and self._values[leaf]:
                # In some instantiations or on some paths the leaf holds something else.
                unmapped.append(self._leaf(leaf, *self._seen(leaf)))
        for source, nodes in landings.items():
            yield self._source(candidate, source, *nodes, *self._elsewhere(candidate, source, bool(nodes)))
        yield from unmapped

    def _backward(self, candidate: str) -> Iterator[Node]:
        paths = self._paths[candidate]
        for path in [path for path in paths if names_field(self._typed, path)] or paths:
            yield self._leaf((candidate, path), *self._origins((candidate, path)))
        if not paths:
            for source in self._named_tiling_fields(candidate):
                yield self._source(candidate, source)

    def _leaf(self, leaf: _Leaf, *children: Node) -> Node:
        declared = self._declarations[leaf]
        types = " or ".join(dict.fromkeys(type_ for type_, _ in declared))
        return self._node("field", leaf[1], declared[0][1] if declared else None, detail=types, children=children)

    def _source(self, candidate: str, source: str, *children: Node) -> Node:
        fields = self._tiling[candidate].get(source)
        if not fields:
            return self._node("source", source, children=children)
        assignments = [
            self._node("assigned by", "the host", ref) for field in fields for ref in decoded(field.host_evidence_ids)
        ]
        detail = " or ".join(dict.fromkeys(f"{field.type} in {field.struct}" for field in fields))
        return self._node("source", source, fields[0].evidence_id, detail=detail, children=[*assignments, *children])

    def _elsewhere(self, candidate: str, source: str, lands: bool) -> Iterator[Node]:
        """Where a tiling field goes besides Params."""
        destinations = [
            each for field in self._tiling[candidate].get(source, ()) for each in decoded(field.destinations)
        ]
        yield from (self._node("goes to", words) for each, words in _OTHER_DESTINATIONS.items() if each in destinations)
        if not lands and not destinations:
            yield self._node("not found", "no destination in the code that was walked")

    def _step(self, kind: str, name: str, mapping: _Mapping, *children: Node) -> Node:
        """A mapping, cited at its first line, with its other lines as the first children."""
        first, *others = decoded(mapping.evidence_ids) or [None]
        detail = "" if mapping.expression == mapping.source else f"as {mapping.expression}"
        steps = [self._node("via", "", ref) for ref in others]
        return self._node(kind, name, first, detail=detail, when=mapping.when, children=[*steps, *children])

    def _origins(self, leaf: _Leaf) -> Iterator[Node]:
        for mapping in map(_Mapping._make, self._mappings[leaf]):
            known = mapping.source in self._tiling[leaf[0]]
            sources = [self._source(leaf[0], mapping.source)] if known else []
            yield self._step("filled from", mapping.source, mapping, *sources)
        yield from self._seen(leaf)
        if not self._mappings[leaf] and not self._values[leaf]:
            yield self._node("not found", "no source or value in the code that was walked")
            yield from self._open(leaf, None)

    def _seen(self, leaf: _Leaf) -> Iterator[Node]:
        for value, origin, ref, when in self._values[leaf]:
            yield self._node("value", value, ref, detail=_ORIGINS[origin], when=when)

    def _consumers(self, leaf: _Leaf, subset: int | None) -> Iterator[Node]:
        meet = self._citer.meet
        drives: defaultdict[tuple[str | None, str], dict[str, str]] = defaultdict(dict)
        for what, expression, unit, ref, when, only in self._uses[leaf]:
            if meet(subset, only):
                drives[ref, when][f"{what} ({unit})" if unit not in (None, what) else what] = expression
        reads = sorted((read for read in self._reads[leaf] if meet(subset, read[-1])), key=lambda read: not read[1])
        for symbol, direct, dead_member, ref, when, _ in reads:
            notes = [f"drives {', '.join(uses)}"] if (uses := drives.pop((ref, when), None)) else []
            notes += [f"copied to {dead_member}, which nothing reads"] if dead_member else []
            yield self._node("read by" if direct else "later used by", symbol, ref, detail="; ".join(notes), when=when)
        for (ref, when), uses in drives.items():
            expressions = "; ".join(dict.fromkeys(uses.values()))
            yield self._node("drives", ", ".join(uses), ref, detail=expressions, when=when)
        if not reads:
            yield self._node("not found", "no read in the code that was walked")
        for predicate, statement, ref, when, only in self._limits[leaf]:
            if meet(subset, only):
                yield self._node("limit", predicate, ref, detail=statement, when=when)
        yield from self._open(leaf, subset)

    def _open(self, leaf: _Leaf, subset: int | None) -> Iterator[Node]:
        for reason, ref, when, only in self._unknowns[leaf]:
            if self._citer.meet(subset, only):
                yield self._node("unknown", reason, ref, when=when)
