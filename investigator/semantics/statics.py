"""Variables with static storage.

A constant one has its value. Any other is unknown until the walk in progress writes it, and again after a call that is
not entered or a pointer that is not followed. Its cell outlives the walk, so what one walk or one memoized result did
to it must never reach another.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from investigator.findings import Site
from investigator.semantics import classes, expressions, lookup, memory, statements, types
from investigator.semantics.scopes import Declared, FieldInfo, FunctionInstance, Scope
from investigator.semantics.state import EFFECT, Evaluator
from investigator.semantics.values import Cell, Place, Snapshot, Term, unknown
from investigator.syntax import ir

T = TypeVar("T")


def variable(ev: Evaluator, declaration: ir.Variable, scope: Scope) -> Place:
    ev.constant = True
    place = unwritten(ev, statements.variable, declaration, scope)
    may_run_code = not declaration.is_constexpr and (place.cell.value.const is None or EFFECT in ev.notes)
    if may_run_code and scope.parent is not None:  # a template's is initialized only if it is used
        ev.notes.add(Declared(declaration, scope))
    if type(place.declared) is types.Reference and declaration.init is not None and EFFECT in ev.notes:
        return place  # another name for one that may change
    if not (place.const or place.cell.value.op == "function") or _has_mutable_part(ev, place.type):
        return _changing(ev, place, unknown(declaration.name, place.type), declaration.name)
    if declaration.init is None and declaration.arguments is None and not isinstance(place.type, types.Class):
        place.cell.value = unknown(declaration.name, place.type)
    place.cell.is_fixed = True
    if not place.const:  # it names a function, and may be given another
        ev.lend(place.cell)
    return place


def local(ev: Evaluator, declaration: ir.Variable, initial: Place, scope: Scope, function: FunctionInstance) -> Place:
    """A function's `static` variable, given what its initializer makes on this call."""
    is_same = initial.cell.is_constexpr or (
        (type(initial.type) is not types.Basic or initial.cell.value.const is not None)
        and not any(_differs_between_calls(ev, name, scope) for name in ir.unqualified_names(declaration))
    )
    if initial.const and is_same and not _has_mutable_part(ev, initial.type):
        return initial
    if declaration not in function.memo:
        kept = Term("unknown", initial.type, (), (declaration.name, "it keeps its value between calls"))
        function.memo[declaration] = _changing(ev, initial, kept, declaration.name)
    ev.notes.add(EFFECT)
    return function.memo[declaration]  # type: ignore[no-any-return]


def _differs_between_calls(ev: Evaluator, name: str, scope: Scope) -> bool:
    found = lookup.in_enclosing_scopes(ev, ir.Name(name, expressions.NOWHERE), scope, False)
    return type(found) is FieldInfo or (type(found) is Place and not found.cell.is_constexpr)


def _changing(ev: Evaluator, initial: Place, value: Term, name: str) -> Place:
    cell = Cell(initial.type, value, name=name)
    ev.statics[cell] = Snapshot(cell)
    ev.notes.add(EFFECT)
    return Place(initial.type, cell, initial.const)


def _has_mutable_part(ev: Evaluator, of: types.Type) -> bool:
    if type(of) is not types.Class or of.template.is_api:
        return type(of) is types.Array and _has_mutable_part(ev, of.of)
    return any(f.is_mutable or _has_mutable_part(ev, f.type) for f in classes.layout(ev, of).by_key.values())


def unwritten(ev: Evaluator, compute: Callable[..., T], *arguments: Any) -> T:
    """`compute(ev, *arguments)`, which neither sees the walk's writes to these variables nor keeps its own."""
    current = ev.reset_statics()
    try:
        return compute(ev, *arguments)
    finally:
        ev.reset_statics()
        for snapshot in current:
            snapshot.restore()


def forget(ev: Evaluator, reason: str, site: Site) -> None:
    for cell in [cell for cell in ev.statics if cell.fields or cell.value.op != "unknown"]:
        memory.scramble(ev, cell, reason, site)
