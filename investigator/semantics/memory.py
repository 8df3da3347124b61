"""Cells under branches and loops.

An arm's writes are logged and undone when it ends, then merged with the other arm's into `select` terms.
A loop's body is walked once: a variable from outside it reads as `carried`, which stands for its earlier
value only if the loop turns out not to change it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from investigator.findings import Site
from investigator.semantics import classes, expressions, objects, types, windows
from investigator.semantics.state import Evaluator
from investigator.semantics.types import Class, Type
from investigator.semantics.values import (
    Carried,
    Cell,
    Guard,
    Place,
    Term,
    label,
    negated,
    number,
    select,
    unknown,
)

T = TypeVar("T")
MAX_LISTED_ELEMENTS = 32
Writes = dict[Cell, tuple[Term, Site | None, tuple[str, ...]]]


def new_cell(ev: Evaluator, of: Type, value: Term, name: str = "", site: Site | None = None) -> Cell:
    return Cell(of, value, ev.guard, ev.loop, name, site)


@lru_cache(maxsize=256)
def element_key(index: float) -> str:
    """The key of an array's or a tuple's element among a cell's fields."""
    return f"[{int(index)}]"


def temporary(ev: Evaluator, value: Term) -> Place:
    return Place(value.type, Cell(value.type, value, ev.guard, ev.loop), False, "", True)


def load(ev: Evaluator, cell: Cell) -> Term:
    if cell.fields:
        values = []
        for part in cell.fields.values():
            values.append(load(ev, part))
        return Term("aggregate", cell.type, (*values, cell.value), tuple(cell.fields))
    if cell.window is not None and cell.window.opened_at != ev.writes:
        return cell.window.read()
    value, loop = cell.value, ev.loop
    if cell.loop is loop or loop is None or cell.is_fixed:
        return value
    return Term("carried", value.type, (value,), Carried(cell, loop, cell.loop))


def store(ev: Evaluator, cell: Cell, value: Term, site: Site | None, leaves: tuple[str, ...] | None = None) -> None:
    """Write a scalar. `leaves` replaces the cell's; by default only a Params leaf itself keeps them."""
    ev.writes += 1
    if cell.window is not None:
        cell.window.write(value, site)
        return
    guard = ev.guard
    if cell.guard is not guard and guard.parent is not None and cell not in guard.log:
        guard.log[cell] = (cell.value, cell.site, cell.leaves, cell.loop)
    cell.value, cell.site, cell.loop = value, site, ev.loop
    if leaves is not None:
        cell.leaves = leaves
    elif not cell.is_leaf:
        cell.leaves = ()


def field(ev: Evaluator, cell: Cell, key: str, of: Type) -> Cell:
    """A field's cell, made on first use from the value of the whole."""
    fields = cell.fields
    if fields is None:
        fields = cell.fields = {}
    elif key in fields:
        return fields[key]
    of = of.split[0]
    is_shared = fields and type(cell.type) is Class and cell.type.is_union
    value = unknown("it shares a union's storage", of, (load(ev, cell),)) if is_shared else _part(cell.value, key, of)
    name = cell.name + key if key[0] == "[" else key
    found = fields[key] = Cell(
        of, value, cell.guard, cell.loop, name, cell.site, None, cell.leaves, cell.is_fixed, False, cell.is_member
    )
    if cell.window is not None:
        cell.window.put_on_part(key, found)
    return found


def _part(whole: Term, key: str, of: Type, seen: dict[Term, Term] | None = None) -> Term:
    if whole.op == "aggregate":
        return whole.args[whole.info.index(key)] if key in whole.info else _part(whole.args[-1], key, of)
    if whole.op == "zero":
        return zero(of)
    if whole.op == "uninitialized":
        return Term("uninitialized", of)
    if whole.op == "select":
        seen = {} if seen is None else seen
        if whole not in seen:
            then, otherwise = (_part(arm, key, of, seen) for arm in whole.args[1:])
            seen[whole] = select(whole.args[0], then, otherwise, whole.info)
        return seen[whole]
    return Term("field", of, (whole,), key)


def zero(of: Type) -> Term:
    if isinstance(of, types.Pointer):
        return Term("null", of, (), "zeroed", 0)
    return number(0, of, "zeroed") if isinstance(of, types.Basic | types.Enum) else Term("zero", of)


def parts(ev: Evaluator, of: Type) -> list[tuple[str, Type]] | None:
    """The fields or elements of an object that is followed part by part; None for a single value."""
    ev.step()
    if isinstance(of, Class):
        if of.template.is_api:
            return None
        layout = classes.layout(ev, of)
        return [(key, info.type) for key, info in layout.by_key.items()] if layout.is_known or layout.by_key else None
    if isinstance(of, types.Array) and of.count is not None and _element_count(of) <= MAX_LISTED_ELEMENTS:
        return [(element_key(index), of.of) for index in range(of.count)]
    return None


def _element_count(of: Type) -> int:
    return (of.count or 1) * _element_count(of.of) if isinstance(of, types.Array) else 1


def copy(ev: Evaluator, source: Cell, of: Type, is_whole: bool = False, name: str = "") -> Cell:
    """A new object with the same value. Fields stay copies of Params leaves; a lone scalar does not."""
    if ev.loop is not None and source.loop is not ev.loop and type(source.type) is Class and not source.is_fixed:
        _open_up(ev, source)
    if not source.fields:
        value = load(ev, source)
        if value.const is not None and value.type is not of and type(of) is types.Basic:  # between unlike tuples
            value = objects.convert(ev, value, of, source.site or expressions.NOWHERE)
        return Cell(of, value, ev.guard, ev.loop, name, source.site, None, source.leaves if is_whole else ())
    by_key = classes.layout(ev, of).by_key if type(of) is Class else {}
    fields = {}
    for key, part in source.fields.items():
        declared = by_key[key].type if key in by_key else None
        if type(declared) is types.Reference:
            fields[key] = part
        else:
            fields[key] = copy(ev, part, part.type if declared is None else declared.split[0], True, key)
    return Cell(of, source.value, ev.guard, ev.loop, name, source.site, fields, source.leaves)


def _open_up(ev: Evaluator, cell: Cell) -> None:
    """Give each field a cell, so that a copy sees what later rounds of a loop write to it."""
    for key, of in parts(ev, cell.type) or ():
        field(ev, cell, key, of)


def assign(ev: Evaluator, target: Cell, source: Cell, site: Site, is_whole: bool = False) -> None:
    """Assign a whole object, part by part."""
    listed = parts(ev, target.type)
    keys = dict(listed or ())
    if listed is None:
        keys = {key: part.type for fields in (target.fields, source.fields) for key, part in (fields or {}).items()}
    elif source.fields and windows.ANY_INDEX in source.fields:
        keys[windows.ANY_INDEX] = source.fields[windows.ANY_INDEX].type
    for key, of in keys.items():
        assign(ev, field(ev, target, key, of), field(ev, source, key, of), site, True)
    if listed is None:
        value = source.value if source.fields else load(ev, source)
        keeps_own = target.is_leaf or not is_whole
        store(
            ev, target, value, source.site if is_whole and source.site else site, None if keeps_own else source.leaves
        )
        if target.is_member:
            ev.observer.stored(target, site)


def mark_members(cell: Cell) -> None:
    cell.is_member = True
    for key, part in (cell.fields or {}).items():
        if not part.is_member:
            part.name = cell.name + key if part.name == key and key[0] == "[" else part.name
            mark_members(part)


def scramble(ev: Evaluator, cell: Cell, reason: str, site: Site, causes: tuple[Term, ...] = ()) -> None:
    """Forget what a cell holds, because code that was not walked may write it."""
    if cell.is_fixed:
        return
    listed = parts(ev, cell.type)
    for key, of in listed or ():
        if type(of) is not types.Reference:
            scramble(ev, field(ev, cell, key, of), reason, site, causes)
    for key, part in list(cell.fields.items()) if cell.fields else ():
        if listed is None or key == windows.ANY_INDEX:
            scramble(ev, part, reason, site, causes)
    if listed is None or not cell.fields:
        store(ev, cell, Term("unknown", cell.type, (cell.value, *causes), (cell.name, reason)), site, cell.leaves)


def scramble_referents(ev: Evaluator, cell: Cell, reason: str, site: Site) -> None:
    """Forget what an object's references and pointers lead to."""
    declared = classes.layout(ev, cell.type).by_key if cell.fields and type(cell.type) is Class else {}
    for key, part in list(cell.fields.items()) if cell.fields else ():
        of = declared[key].type if key in declared else None
        if type(of) is types.Reference:
            if not of.split[1]:
                scramble(ev, part, reason, site)
        elif part.fields or part.value.op == "address":
            scramble_referents(ev, part, reason, site)
    if cell.value.op == "address" and not getattr(cell.value.type, "to", cell.type).split[1]:
        scramble(ev, cell.value.info.reach, reason, site)


def merged(ev: Evaluator, condition: Term, then: Any, otherwise: Any, is_operator: bool = False) -> Any:
    """The value that is `then` under the condition, else `otherwise`; each a Term or a Place."""
    if condition.const is not None:
        return then if condition.const else otherwise
    if isinstance(then, Place) and isinstance(otherwise, Place):
        if then.cell is otherwise.cell:
            return then
        if then.type is otherwise.type and not (then.temporary or otherwise.temporary):
            cell = windows.either(ev, condition, then.cell, otherwise.cell, is_operator)
            return Place(then.type, cell, then.const or otherwise.const, then.space)
        if then.cell.fields or otherwise.cell.fields:
            of = then.type if then.type is otherwise.type else types.UNKNOWN
            return Place(of, merged_cell(ev, condition, then.cell, otherwise.cell, is_operator), True, "", True)
    a, b = (load(ev, side.cell) if isinstance(side, Place) else side for side in (then, otherwise))
    return select(condition, a, b, is_operator)


def merged_cell(ev: Evaluator, condition: Term, a: Cell, b: Cell, is_operator: bool) -> Cell:
    keys = {key: part.type for cell in (a, b) for key, part in (cell.fields or {}).items()}
    values = (a.value, b.value) if keys else (load(ev, a), load(ev, b))
    cell = new_cell(ev, a.type, select(condition, *values, is_operator), a.name, a.site)
    cell.leaves = tuple(dict.fromkeys(a.leaves + b.leaves))
    cell.fields = {
        k: merged_cell(ev, condition, field(ev, a, k, t), field(ev, b, k, t), is_operator) for k, t in keys.items()
    } or None
    return cell


def enter(ev: Evaluator, condition: Term | None, site: Site, kind: str = "branch", undecided: bool = False) -> Guard:
    outer = ev.guard
    dead = outer.dead or (condition is not None and condition.const == 0)
    guard = ev.guard = Guard(outer, condition, site, kind, dead, undecided or outer.undecided, {})
    if kind == "loop":
        guard.outer_loop, guard.arrays, ev.loop = ev.loop, {}, guard
    return guard


def leave(ev: Evaluator, guard: Guard) -> Writes:
    """End an arm: undo its writes, and hand them back for merging."""
    if ev.guard is not guard:
        settle(ev, guard)
    writes: Writes = {}
    if guard.log:
        for cell, before in guard.log.items():
            writes[cell] = (cell.value, cell.site, cell.leaves)
            cell.value, cell.site, cell.leaves, cell.loop = before
        guard.log = {}
    assert guard.parent is not None
    ev.guard = guard.parent
    if guard.kind == "loop":
        ev.loop = guard.outer_loop
    return writes


def under(
    ev: Evaluator,
    test: Term,
    site: Site,
    undecided: bool,
    run: Callable[[Evaluator, Any, Any], T],
    arm: Any,
    scope: Any,
) -> tuple[T, Writes]:
    """`run(ev, arm, scope)` under a condition: its result, and its writes, undone."""
    guard = enter(ev, test, site, "branch", undecided)
    try:
        result = run(ev, arm, scope)
    finally:
        writes = leave(ev, guard)
    return result, writes


def settle(ev: Evaluator, until: Guard) -> None:
    """End the guards that conditional jumps left open."""
    while ev.guard is not until:
        guard = ev.guard
        writes = leave(ev, guard)
        if guard.kind == "rest" and guard.condition is not None:
            merge(ev, negated(guard.condition), guard.pending or {}, writes)


def merge(ev: Evaluator, condition: Term, then: Writes, otherwise: Writes) -> None:
    apply(ev, chosen(ev, condition, then, otherwise))


def apply(ev: Evaluator, writes: Writes) -> None:
    for cell, (value, site, leaves) in writes.items():
        store(ev, cell, value, site, leaves)


def chosen(ev: Evaluator, condition: Term, then: Writes, otherwise: Writes) -> Writes:
    """The writes that are `then` under the condition, else `otherwise`."""
    if condition.const is not None:
        return then if condition.const else otherwise
    writes: Writes = {}
    for cell in {**then, **otherwise}:
        a, b = then.get(cell), otherwise.get(cell)
        site = (a or otherwise[cell])[1]
        if a is None or b is None:
            before = (cell.value if cell.fields else load(ev, cell), cell.site, cell.leaves)
            a, b = a or before, b or before
        value = select(condition, a[0], b[0])
        label(value, cell.name)
        writes[cell] = (value, site, a[2] if a[2] == b[2] else tuple(dict.fromkeys(a[2] + b[2])))
    return writes


def leave_loop(ev: Evaluator, loop: Guard) -> None:
    writes = leave(ev, loop)
    loop.pending = {cell: value for cell, (value, _, _) in writes.items()}
    if loop.dead:
        return
    if ev.loop is not None:
        ev.loop.arrays.update(loop.arrays)
    for array in loop.arrays:
        windows.note_aliases(loop.pending, array)
    for cell, (value, site, leaves) in writes.items():
        before = cell.value if cell.fields else load(ev, cell)
        is_fill = cell.name.endswith(windows.ANY_INDEX) and before.op == "uninitialized"
        after = value if is_fill else Term("changed", cell.type, (before, value), cell.name)
        store(ev, cell, after, site, tuple(dict.fromkeys(leaves + cell.leaves)))
