"""Compare two exports: assemblies, specializations, Params fields and their order, mappings, routes and limits.

Invariant: lines that only moved are no change, and neither is a candidate that a brief left shallow.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from investigator.report.export_model import Export
from investigator.report.markup import clipped, one_line
from investigator.review.comparable import Facts, Item, Topic, items_of, settings_of
from investigator.review.exports import record_ids

_MOST_IN_SUMMARY = 6
_LONGEST_SUMMARY_LINE = 160
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


class Change(Struct, frozen=True):
    """One change, with every candidate or catalog item that has it. `old` and `new` hold only what differs."""

    topic: Topic
    change: Literal["added", "removed", "changed"]
    name: str
    old: tuple[str, ...]
    new: tuple[str, ...]
    object_ids: tuple[str, ...]
    path: str | None  # from the project root; a removal's place is in the old source
    line: int | None

    @property
    def sign(self) -> str:
        return _SIGNS[self.change]


class Diff(Struct, frozen=True):
    changes: tuple[Change, ...]
    vanished_ids: tuple[str, ...]  # candidates and questions first, evidence last


class _Side:
    def __init__(self, export: Export) -> None:
        self.items = items_of(export)
        self._places = {row.evidence_id: (row.canonical_path, row.location.line) for row in export.evidence_ledger}

    def place(self, ref: str | None) -> tuple[str | None, int | None]:
        return self._places.get(ref or "", (None, None))


def diff_exports(old: Export, new: Export) -> Diff:
    if old == new:
        return Diff((), ())
    before, after = _Side(old), _Side(new)
    changes = list(_fact_changes(settings_of(old), settings_of(new), (), before, after))
    for was, now in _pairs(before.items, after.items):
        if was and now:
            if was.facts and now.facts:
                changes += _fact_changes(was.facts, now.facts, (now.id,), before, after)
        elif was:
            changes.append(Change(was.topic, "removed", was.description, (), (), (was.id,), *before.place(was.ref)))
        elif now:
            changes.append(Change(now.topic, "added", now.description, (), (), (now.id,), *after.place(now.ref)))
    remaining = set(record_ids(new))
    return Diff(_merged(changes), tuple(name for name in record_ids(old) if name not in remaining))


def _pairs(old: dict[str, Item], new: dict[str, Item]) -> Iterator[tuple[Item | None, Item | None]]:
    """By ID; then an item whose ID changed with its definition, when it is the only one of its family."""
    families: defaultdict[tuple[str, ...], tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for name, item in old.items():
        if name in new:
            yield item, new[name]
        else:
            families[item.family][0].append(item)
    for name, item in new.items():
        if name not in old:
            families[item.family][1].append(item)
    for gone, come in families.values():
        if len(gone) == len(come) == 1 and gone[0].facts and come[0].facts:
            yield gone[0], come[0]
        else:
            yield from ((item, None) for item in gone)
            yield from ((None, item) for item in come)


def _fact_changes(old: Facts, new: Facts, ids: tuple[str, ...], before: _Side, after: _Side) -> Iterator[Change]:
    for key in {**old.said, **new.said}:
        was, now = old.said.get(key, set()), new.said.get(key, set())
        if was != now:
            change: Literal["added", "removed", "changed"] = "changed" if was and now else "added" if now else "removed"
            place = after.place(new.refs[key]) if now else before.place(old.refs[key])
            yield Change(key.topic, change, key.name, tuple(sorted(was - now)), tuple(sorted(now - was)), ids, *place)
    for struct, order in new.orders.items():
        earlier = old.orders.get(struct, [])
        kept = set(order) & set(earlier)
        # Params are filled by position, so a field that others now precede has moved too.
        if any(name in kept and order[at : at + 1] != [name] for at, name in enumerate(earlier)):
            start, end = _differing_span(earlier, order)
            spans = (", ".join(names[start : len(names) - end]) for names in (earlier, order))
            place = after.place(next((ref for key, ref in new.refs.items() if key.name == order[start]), None))
            yield Change("params_order", "changed", struct, (next(spans),), (next(spans),), ids, *place)


def _differing_span(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many names to leave out at the start and at the end. One name stays in each list."""
    shortest = min(len(old), len(new))
    start = next((at for at in range(shortest) if old[at] != new[at]), shortest - 1)
    end = next((at for at in range(shortest - start - 1) if old[-1 - at] != new[-1 - at]), shortest - start - 1)
    return start, end


def _merged(changes: list[Change]) -> tuple[Change, ...]:
    """A change to one line of the library shows in many candidates, and is listed once."""
    holders: defaultdict[Change, list[str]] = defaultdict(list)
    for change in changes:
        holders[replace(change, object_ids=())] += change.object_ids
    merged = (replace(change, object_ids=tuple(ids)) for change, ids in holders.items())
    return tuple(sorted(merged, key=lambda change: get_args(Topic).index(change.topic)))


def counts(diff: Diff) -> str:
    """As in `specialization +2 -1, limit ~3`."""
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for change in diff.changes:
        tallies[change.topic][change.sign] += 1
    return ", ".join(
        " ".join([topic, *(f"{sign}{tally[sign]}" for sign in _SIGNS.values() if tally[sign])])
        for topic, tally in tallies.items()
    )


def some(names: tuple[str, ...], most: int, separator: str = ", ") -> str:
    more = [f"and {len(names) - most} more"] if len(names) > most else []
    return separator.join([*names[:most], *more])


def described(change: Change) -> str:
    """On one line, without its topic or its holders."""
    old, new = (some(values, 3, "; ") for values in (change.old, change.new))
    if change.change == "changed":
        detail = f"{old} -> {new}" if old and new else f"also {new}" if new else f"no longer {old}"
    else:
        detail = old or new
    return one_line(f"{change.name}: {detail}" if detail else change.name)


def summary_lines(diff: Diff) -> Iterator[str]:
    """What a rerun prints about the report that it replaces."""
    yield f"Since the last report: {counts(diff) or 'no changes'}."
    for change in diff.changes[:_MOST_IN_SUMMARY]:
        yield clipped(f"  {change.sign} {change.topic} {described(change)}", _LONGEST_SUMMARY_LINE)
    if len(diff.changes) > _MOST_IN_SUMMARY:
        yield "  For the rest, run `investigate diff` on the old export and the new."
    if diff.vanished_ids:
        yield one_line(f"IDs that vanished: {some(diff.vanished_ids, _MOST_IN_SUMMARY)}.")
