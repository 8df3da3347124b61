"""Destroy objects: a variable at the end of its block, and any other at the end of its statement."""

from __future__ import annotations

from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    classes,
    expressions,
    invocation,
    memory,
    objects,
    operators,
    overloads,
    pointers,
    types,
)
from investigator.semantics.scopes import FunctionInstance, Overloads
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Class, Type
from investigator.semantics.values import NOTHING, Cell, Place, Term, enclosing, guards_until, unknown
from investigator.syntax import ir


def begin(ev: Evaluator, cell: Cell, site: Site) -> None:
    """A new object. Unless something keeps it, it ends with this statement."""
    if not (ev.constant or ev.summarizing or ev.unevaluated) and needs_destruction(ev, cell.type):
        ev.temporaries[cell] = (ev.frame.depth, site)


def keep(ev: Evaluator, cell: Cell) -> bool:
    """Whether the object was about to end."""
    return ev.temporaries.pop(cell, None) is not None


def hand_to_caller(ev: Evaluator, result: Any) -> None:
    if type(result) is Place and result.cell in ev.temporaries:
        ev.temporaries[result.cell] = (ev.frame.depth - 1, ev.temporaries[result.cell][1])


def end_statement(ev: Evaluator) -> None:
    if ev.constant or ev.summarizing or ev.unevaluated:
        return
    ended = [(cell, site) for cell, (depth, site) in ev.temporaries.items() if depth >= ev.frame.depth]
    for cell, _ in ended:
        keep(ev, cell)
    for cell, site in reversed(ended):
        place, condition = Place(cell.type, cell), _made_under(ev, cell)
        if condition is None:
            destroy(ev, place, site)
        else:
            _, writes = memory.under(ev, condition, site, False, destroy, place, site)
            memory.merge(ev, condition, writes, {})


def _made_under(ev: Evaluator, cell: Cell) -> Term | None:
    """The conditions that held when it was made, and have ended since: as in `ok && Make().Run()`."""
    found = None
    for guard in guards_until(cell.guard, set(enclosing(ev.guard))):
        own = guard.condition or unknown("at run time", types.BOOL)
        found = own if found is None else operators.logical("&&", own, found)
    return found


def delete(ev: Evaluator, value: Any, site: Site) -> Term:
    pointer = expressions.rvalue(ev, value)
    if isinstance(pointer.type, types.Pointer) and needs_destruction(ev, types.bare(pointer.type.to)):
        cell = pointers.dereference(ev, pointer, None, site).cell
        destroy(ev, Place(cell.type, cell), site)
    return NOTHING


def destroy(ev: Evaluator, place: Place, site: Site) -> None:
    of = place.type
    if not needs_destruction(ev, of):
        return
    bases: list[Type] = []
    if isinstance(of, Class):
        if (destructor := _destructor(ev, of)) is not None:
            invocation.invoke(ev, destructor, place, [], site)
        layout = classes.layout(ev, of)
        bases, parts = layout.bases, [(field.key, field.type) for field in layout.own]
    else:
        parts = memory.parts(ev, of) or [(memory.element_key(0), types.parts_of(of)[0])]
    for key, part in reversed(parts):
        if needs_destruction(ev, part):
            destroy(ev, Place(part, memory.field(ev, place.cell, key, part)), site)
    for base in reversed(bases):
        destroy(ev, Place(base, place.cell), site)


def _destructor(ev: Evaluator, cls: Class) -> FunctionInstance | None:
    found = classes.member(ev, cls, ir.DESTRUCTOR)
    if not isinstance(found, Overloads) or not found.functions or not found.functions[0].declaration.body[1].statements:
        return None
    return overloads.instantiate(ev, found.functions[0], {})


def needs_destruction(ev: Evaluator, of: Type) -> bool:
    while type(of) is types.Array:
        of = of.of
    if type(of) is not Class or of.template.is_api or of.is_tuple:
        return False
    return ev.remember(of.memo, "(destructible)", _needs_destruction, of)


def _needs_destruction(ev: Evaluator, cls: Class) -> bool:
    if not objects.is_modelled(ev, cls):
        return False
    layout = classes.layout(ev, cls)
    try:
        held = (*layout.bases, *(field.type for field in layout.own))
        return _destructor(ev, cls) is not None or any(needs_destruction(ev, of) for of in held)
    except IllFormedError:
        return False
