"""Variables outside any function.

A constant one has its value. Any other is unknown until the walk in progress writes it, and again after a call that is
not entered. Its cell outlives the walk, so what one walk or one memoized result did to it must never reach another.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from investigator.findings import Site
from investigator.semantics import memory, statements, types
from investigator.semantics.scopes import Declared, Scope
from investigator.semantics.state import EFFECT, Evaluator
from investigator.semantics.values import Place, Snapshot, unknown
from investigator.syntax import ir

T = TypeVar("T")


def variable(ev: Evaluator, declaration: ir.Variable, scope: Scope) -> Place:
    ev.constant = True
    if not declaration.is_constexpr:
        ev.initialized.append(Declared(declaration, scope))
    place = unwritten(ev, statements.variable, declaration, scope)
    if type(place.declared) is types.Reference and declaration.init is not None and EFFECT in ev.notes:
        return place  # another name for one that may change
    if not place.const and place.cell.value.op != "function":
        cell = memory.new_cell(ev, place.type, unknown(declaration.name, place.type), declaration.name)
        ev.statics[cell] = Snapshot(cell)
        ev.notes.add(EFFECT)
        return Place(place.type, cell)
    if declaration.init is None and declaration.arguments is None and not isinstance(place.type, types.Class):
        place.cell.value = unknown(declaration.name, place.type)
    place.cell.is_fixed = True
    if not place.const:  # it names a function, and may be given another
        ev.lend(place.cell)
    return place


def unwritten(ev: Evaluator, compute: Callable[..., T], *arguments: Any) -> T:
    """`compute(ev, *arguments)`, which neither sees the walk's writes to these variables nor keeps its own."""
    current = [Snapshot(cell) for cell in ev.statics]
    ev.reset_statics()
    try:
        return compute(ev, *arguments)
    finally:
        ev.reset_statics()
        for snapshot in current:
            snapshot.restore()


def forget(ev: Evaluator, reason: str, site: Site) -> None:
    for cell in [cell for cell in ev.statics if cell.fields or cell.value.op != "unknown"]:
        memory.scramble(ev, cell, reason, site)
