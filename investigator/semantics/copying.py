"""Copy and assign whole objects, through the copy constructors and assignments that their parts have."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    calls,
    classes,
    conversions,
    expressions,
    invocation,
    memory,
    objects,
    overloaded,
    overloads,
    selection,
    types,
)
from investigator.semantics.scopes import Callee
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Class, Opaque, Type
from investigator.semantics.values import Cell, Place, Term
from investigator.syntax import ir

ASSIGNMENT = "operator="


def copied(ev: Evaluator, of: Type, value: Any, site: Site, is_braced: bool) -> Cell | None:
    """The copy, if `value` is an object of this type or could be."""
    if type(value) is Opaque and not is_braced:
        return memory.new_cell(ev, of, Term("external", of, (), value), "", site)
    if type(of) is Opaque and of.name == "std::function" and _is_callable(value):
        return memory.new_cell(ev, of, objects.convert(ev, value, of, site), "", site)
    if type(value) is not Place and type(value) is not Term:
        return None
    source = value.type
    if source is not of:
        if isinstance(of, Class) and isinstance(source, Class):
            if of.is_tuple and len(of.args) == 2 and source.template.qualified_name == "std::pair":
                pair = expressions.as_place(ev, value).cell
                parts = [memory.field(ev, pair, key, part) for key, part in memory.parts(ev, source) or ()]
                return objects.construct(ev, of, [Place(part.type, part) for part in parts], site)
            is_like = of.is_tuple and source.is_tuple and len(of.args) == len(source.args) > 1
            converters = [] if is_like or source.template.is_api else conversions.conversion_operators(ev, source)
            for converter in converters:
                if types.bare(overloads.declared_result(ev, converter) or types.VOID) is of:
                    converted = invocation.invoke(ev, converter, expressions.as_place(ev, value), [], site)
                    return objects.initialize(ev, of, converted, site)
            may_be_same = of.flags & types.VAGUE and of.template is source.template
            if not (is_like or of in classes.ancestors(ev, source) or may_be_same):
                return None
        elif is_braced or not (source.is_vague or of.is_vague):
            return None
    if isinstance(value, Term):
        return memory.new_cell(ev, of, value, "", site)
    is_named = not value.temporary or bool(value.cell.name)
    if is_named and type(of) is Class and _runs_code(ev, of, ir.CONSTRUCTOR):
        return None if copies_itself(ev, of, ir.CONSTRUCTOR) else _copy_parts(ev, of, value.cell, site)
    if is_named and source is of and not value.const and type(of) is Class and _template_takes(ev, of, value):
        return None
    if not is_named and source is of and not value.const:
        moved: Cell = value.cell
        return moved
    return memory.copy(ev, value.cell, of)


def keep_when_moved(place: Place) -> None:
    """Only an object with no name is taken over by what it initializes."""
    if not (place.temporary or place.cell.name):
        place.cell.name = "(object)"


def _is_callable(value: Any) -> bool:
    held = value.cell.value if type(value) is Place else value
    return type(held) is Callee or (type(held) is Term and held.op == "function")


def _copy_parts(ev: Evaluator, cls: Class, source: Cell, site: Site) -> Cell:
    cell, layout = memory.copy(ev, source, cls), classes.layout(ev, cls)
    for base in layout.bases:
        if isinstance(base, Class) and _runs_code(ev, base, ir.CONSTRUCTOR):
            made = objects.construct(ev, base, [Place(base, source, True)], site)
            for field in classes.layout(ev, base).by_key.values():
                objects.set_field(ev, cell, field, memory.field(ev, made, field.key, field.type))
    for field in (field for field in layout.own if _runs_code(ev, field.type, ir.CONSTRUCTOR)):
        of = types.bare(field.type)
        if isinstance(of, Class):
            part = Place(of, memory.field(ev, source, field.key, of), True)
            objects.set_field(ev, cell, field, objects.construct(ev, of, [part], site))
        else:
            memory.scramble(ev, memory.field(ev, cell, field.key, of), "its elements copy themselves", site)
    return cell


def _template_takes(ev: Evaluator, cls: Class, value: Place) -> bool:
    """Whether a constructor template fits an lvalue of the class itself better than the copy constructor does."""
    found = None if cls.template.is_api or cls.is_tuple else conversions.constructors(ev, cls)
    if found is None or not found.has_forwarder or value.temporary:
        return False
    chosen = calls.resolve(ev, Callee(found), [value])
    return [instance.wanted[:1] for instance in chosen] == [[types.reference(cls)]]


def assign(ev: Evaluator, target: Cell, source: Cell, of: Type, site: Site) -> None:
    """The implicit assignment of the part of `target` that is an `of`: all of it, or a base."""
    if isinstance(of, Class) and (of is not target.type or _runs_code(ev, of, ASSIGNMENT)) and memory.parts(ev, of):
        layout = classes.layout(ev, of)
        for base in layout.bases:
            _assign_part(ev, target, source, base, site)
        for field in layout.own:
            own, given = (memory.field(ev, cell, field.key, field.type) for cell in (target, source))
            _assign_part(ev, own, given, own.type, site)
    elif of is target.type or not isinstance(of, Class):
        memory.assign(ev, target, source, site)


def _assign_part(ev: Evaluator, target: Cell, source: Cell, of: Type, site: Site) -> None:
    if of is target.type and not _runs_code(ev, of, ASSIGNMENT):
        memory.assign(ev, target, source, site, True)
    elif isinstance(of, types.Array):
        memory.scramble(ev, target, "its elements assign themselves", site)
    elif isinstance(of, Class) and copies_itself(ev, of, ASSIGNMENT):
        overloaded.call(ev, "=", [Place(of, target), Place(of, source, True)], site)
    elif isinstance(of, Class):
        assign(ev, target, source, of, site)


def copies_itself(ev: Evaluator, cls: Class, name: str) -> bool:
    """Whether the class has a copy or move constructor, or such an assignment, with a body of its own."""
    return _runs_code(ev, cls, name) and _declares_copying(ev, cls, name)


def _declares_copying(ev: Evaluator, cls: Class, name: str) -> bool:
    chosen = selection.select(ev, cls)
    for function in chosen.declaration.by_name.get(name, ()) if chosen.declaration else ():
        if type(function) is ir.Function and function.parameters and not function.template:
            first, *others = function.parameters
            is_own = {"default", "delete"}.isdisjoint(function.marks) and all(other.default for other in others)
            may_be_cls = type(first.type) is ir.Reference or name == ASSIGNMENT
            with suppress(IllFormedError):
                if is_own and may_be_cls and types.bare(expressions.evaluate_type(ev, first.type, chosen.scope)) is cls:
                    return True
    return False


def _runs_code(ev: Evaluator, of: Type, name: str) -> bool:
    """Whether the type, or any part of it, copies itself."""
    while type(of) is types.Array or type(of) is types.Qualified:
        (of, *_) = types.parts_of(of)
    if type(of) is not Class or of.template.is_api:
        return False
    return ev.remember(of.memo, ("(copies)", name), _class_runs_code, of, name)


def _class_runs_code(ev: Evaluator, cls: Class, name: str) -> bool:
    if _declares_copying(ev, cls, name):
        return True
    layout = classes.layout(ev, cls)
    return any(_runs_code(ev, part, name) for part in (*layout.bases, *(field.type for field in layout.own)))
