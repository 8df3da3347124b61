"""Pointers, subscripts, and objects seen as another type."""

from __future__ import annotations

from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    classes,
    expressions,
    lifetime,
    memory,
    names,
    objects,
    outside,
    overloaded,
    statics,
    types,
    validity,
    windows,
)
from investigator.semantics.scopes import Scope
from investigator.semantics.state import HANDLERS, Evaluator, IllFormedError
from investigator.semantics.types import Basic, Class, Constant, Opaque, Type
from investigator.semantics.values import Cell, Place, Term, alternatives, holds_leaves, number, unknown
from investigator.syntax import ir


def _new(ev: Evaluator, node: ir.New, scope: Scope) -> Term:
    of = expressions.evaluate_type(ev, node.type, scope)
    if node.initializer is None:
        made = Place(types.bare(of), objects.construct(ev, types.bare(of), None, node.site), False, "", True)
    else:
        made = expressions.as_place(ev, expressions.evaluate(ev, node.initializer, scope))
    place = Place(types.bare(of), made.cell)
    lifetime.keep(ev, made.cell)
    if node.place is not None:
        pointer = objects.convert(ev, expressions.evaluate(ev, node.place, scope), types.pointer(of), node.site)
        place = dereference(ev, pointer, None, node.site, True)
        memory.assign(ev, place.cell, made.cell, node.site)
    return Term("address", types.pointer(of), (), place)


def viewed(ev: Evaluator, cell: Cell, of: Type, site: Site) -> Cell:
    """The object that a pointer or reference of another type sees in a cell."""
    held = cell.type
    if held is not of and type(held) is type(of) is Basic and of is not types.VOID:
        return windows.punned(ev, cell, of, site)
    if held is of or of.is_vague or held.is_vague or not isinstance(of, Class | Opaque):
        return cell
    if isinstance(held, Class) and isinstance(of, Class):
        if of in classes.ancestors(ev, held) or held in classes.ancestors(ev, of):
            return cell
        first = next(iter(classes.layout(ev, held).by_key.values()), None)
        if first is not None and types.bare(first.type) is of:
            return memory.field(ev, cell, first.key, of)
    if cell.value.op == "load":  # bytes that came from outside, read as another type
        return memory.new_cell(ev, of, Term("load", of, cell.value.args, cell.value.info), cell.name, cell.site)
    seen = windows.part_of(ev, cell, unknown(f"{cell.name} reinterpreted", of, (memory.load(ev, cell),)), site)
    seen.name, seen.site = cell.name, cell.site
    return seen


def dereference(ev: Evaluator, pointer: Term, offset: Term | None, site: Site, is_target: bool = False) -> Place:
    of, const, space = _pointee_type(pointer).split
    if isinstance(pointer.type, Basic | types.Enum | Class):
        raise IllFormedError(f"{types.show(pointer.type)} cannot be dereferenced", site)
    options = [term for term in alternatives(pointer) if term.op not in ("null", "uninitialized")]
    places = _pointed_into(pointer)
    if not places:
        statics.forget(ev, "a pointer that was not followed may lead to it", site)
        value = Term(
            "load",
            of,
            (pointer,) if offset is None else (pointer, offset),
            getattr(pointer, "info", None) if pointer.op == "cast" else None,
        )
        cell = memory.new_cell(ev, of, value, "", site)
        if isinstance(of, Class) and offset is None and len(options) == 1 and options[0].op == "argument":
            cell.guard = None  # it was there before the walk, and stays one object however it is reached
            cell = ev.pointees.setdefault((options[0], of), cell)
        return Place(of, cell, const, space)
    is_plain = all(term.op == "address" for term in options)
    seen = [_pointee(ev, place, pointer, offset, site, is_target and len(places) == 1) for place in places if is_plain]
    found = [place for place in seen if place is not None]
    if len(found) < len(places):
        if not is_target and any(holds_leaves(place.holder or place.cell) for place in places):
            ev.trouble("Params are read through a pointer that was not followed", site)
        return Place(of, windows.somewhere_in(ev, places, of, offset or pointer, site), const, space)
    result: Place = found[0]
    for other in found[1:]:
        result = expressions.as_place(ev, memory.merged(ev, unknown("which pointer", types.BOOL), result, other))
    return result


def _pointee_type(pointer: Term) -> Type:
    return pointer.type.to if type(pointer.type) is types.Pointer else types.UNKNOWN


def _pointee(ev: Evaluator, place: Place, pointer: Term, offset: Term | None, site: Site, is_target: bool) -> Any:
    """What a pointer that was taken of `place` points to; None if that is not followed."""
    of, const, space = _pointee_type(pointer).split
    if _is_punned(place.type, of):
        return None
    may_move = pointer.op == "carried"  # later in the loop
    held = types.bare(place.type.of) if isinstance(place.type, types.Array) else None
    if held is of or (held is not None and not isinstance(of, Class | types.Array)):
        if may_move and (offset is None or offset.const is not None):
            offset = unknown("a pointer's position", types.INT, (pointer,))
        found = _element(ev, place, offset or number(0, types.INT), site, is_target)
        is_retyped = of is not held and type(of) is type(held) is Basic and of is not types.VOID
        return Place(of, viewed(ev, found.cell, of, site), const, space, False, found.within) if is_retyped else found
    if (offset is not None and offset.const != 0) or (may_move and place.within is not None):
        return None
    return Place(place.type if of.is_vague else of, viewed(ev, place.cell, of, site), const, space)


def _is_punned(held: Type, seen: Type) -> bool:
    """Whether a number is read or written where it takes up only part of a value, or more than one."""
    if not isinstance(seen, Basic) or seen is types.VOID:
        return False
    while isinstance(held, types.Array):
        held = types.bare(held.of)
    return isinstance(held, Class) or (isinstance(held, Basic) and held.size != seen.size)


def _pointed_into(pointer: Term) -> list[Place]:
    """The objects of the walk that a pointer was taken of, whatever was added to it."""
    found: dict[Cell, Place] = {}
    pending = [pointer]
    seen = {pointer}
    for term in pending:
        for option in alternatives(term):
            if option.op == "address":
                found.setdefault(option.info.cell, option.info)
            elif option.op in ("+", "-"):
                more = [side for side in option.args if _may_point(side) and side not in seen]
                pending += more
                seen.update(more)
    return list(found.values())


def _may_point(term: Term) -> bool:
    return type(term.type) is types.Pointer or term.op == "address"


def arrow(ev: Evaluator, value: Any, site: Site) -> Any:
    if isinstance(getattr(value, "type", None), Class):
        value = overloaded.call(ev, "->", [value], site) or unknown("operator->")
    return pointee(ev, value, site)


def pointee(ev: Evaluator, value: Any, site: Site) -> Any:
    """`*value`, where no overload of the checkout applies."""
    pointer = expressions.rvalue(ev, value)
    if pointer.op == "function":
        return pointer
    found = dereference(ev, pointer, None, site)
    return outside.held_by(ev, value, found.cell.value, site) if outside.is_container(value) else found


def _element(ev: Evaluator, array: Place, position: Term, site: Site, is_target: bool) -> Place:
    of, const, space = array.type.of.split  # type: ignore[attr-defined]
    if position.const is None:
        ev.observer.indexed(array, position, site)
    cell = windows.element(ev, array.cell, position, of, is_target)
    if not is_target:
        names.access(ev, cell, site)
    return Place(of, cell, const or array.const, space, False, array.reach)


def index(ev: Evaluator, node: ir.Index, scope: Scope, is_target: bool = False) -> Any:
    base = HANDLERS[type(node.base)](ev, node.base, scope)
    is_type = type(base) is not Place and isinstance(base, Type) and type(base) is not Constant
    if is_type and (ev.constant or type(base) is not Opaque):
        length = None if node.index is None else expressions.template_arguments(ev, [node.index], scope)[0]
        return types.array(base, types.constant(length.value, types.SIZE) if isinstance(length, Constant) else length)
    if node.index is None:
        raise IllFormedError("a subscript is empty", node.site)
    subscript = HANDLERS[type(node.index)](ev, node.index, scope)
    of = getattr(base, "type", types.UNKNOWN)
    if type(of) is Class and (result := overloaded.call(ev, "[]", [base, subscript], node.site)) is not None:
        return result
    position = objects.to_scalar(ev, subscript, node.site)
    if type(of) is types.Array and type(base) is Place:
        return _element(ev, base, position, node.site, is_target)
    if isinstance(of, Opaque | Class) and of is not types.UNKNOWN:
        validity.require_operands(ev, "[]", node.site, of)
        value = Term("load", of if types.is_view(of) else types.UNKNOWN, (expressions.rvalue(ev, base), position))
        return outside.held_by(ev, base, value, node.site)
    return dereference(ev, expressions.rvalue(ev, base), position, node.site, is_target)


HANDLERS.update({ir.Index: index, ir.New: _new})
