"""Sizes, alignments and field offsets, as the Itanium ABI lays out plain structs."""

from __future__ import annotations

from typing import NamedTuple

from investigator.semantics import classes, expressions, selection, types
from investigator.semantics.scopes import Scope
from investigator.semantics.state import Evaluator
from investigator.semantics.types import Class, Type
from investigator.syntax import ir

POINTER_SIZE = 8


class Measure(NamedTuple):
    size: int | None  # None if it could not be worked out
    alignment: int = 1
    offsets: dict[str, int] = {}  # noqa: RUF012  # of the fields that come before any unknown one


def measure(ev: Evaluator, of: Type) -> Measure:
    of = of.base if isinstance(of, types.Qualified) else of
    match of:
        case types.Basic():
            return Measure(of.size or None, of.size or 1)
        case types.Pointer() | types.Reference():
            return Measure(POINTER_SIZE, POINTER_SIZE)
        case types.Enum():
            return measure(ev, of.underlying)
        case types.Array():
            element = measure(ev, of.of)
            return Measure(
                None if element.size is None or of.count is None else element.size * of.count, element.alignment
            )
        case Class() if not of.is_tuple and not of.flags & types.DEPENDENT:
            return ev.remember(of.memo, "(measure)", _measure_class, of)
    return Measure(None)


def _requested(ev: Evaluator, node: ir.Node | None, scope: Scope) -> int | None:
    if node is None:
        return 1
    (argument,) = expressions.template_arguments(ev, [node], scope)
    if isinstance(argument, types.Constant):
        return int(argument.value) or 1
    size, alignment, _ = measure(ev, argument)
    return size and alignment


def _measure_class(ev: Evaluator, cls: Class) -> Measure:
    layout, chosen = classes.layout(ev, cls), selection.select(ev, cls)
    declaration = chosen.declaration
    if not layout.is_known or cls.is_polymorphic or declaration.has_anonymous_member:
        return Measure(None)
    packs = [value for line, value in ev.packing.get(declaration.site.path, ()) if line <= declaration.site.line]
    pack = packs[-1] if packs and packs[-1] else 1 << 30
    end, alignment = 0, 1
    offsets: dict[str, int] = {}

    def place(size: int, wanted: int) -> int:
        nonlocal end, alignment
        offset = 0 if declaration.keyword == "union" else -(-end // wanted) * wanted
        end, alignment = max(end, offset + size), max(alignment, wanted)
        return offset

    for base in layout.bases:
        assert isinstance(base, Class)
        inherited, held = measure(ev, base), classes.layout(ev, base).by_key
        if inherited.size is None:
            return Measure(None, alignment, offsets)
        if held:
            start = place(inherited.size, min(inherited.alignment, pack))
            offsets.update({key: start + offset for key, offset in inherited.offsets.items()})
            if not _is_plain(ev, base):  # later fields may reuse its tail padding
                end = start + max(
                    offset + (measure(ev, held[key].type).size or 0) for key, offset in inherited.offsets.items()
                )
    for field in layout.own:
        assert field.declaration is not None
        size, natural, _ = measure(ev, field.type)
        requested = _requested(ev, field.declaration.alignment, chosen.scope)
        if size is None or requested is None or field.declaration.width:
            return Measure(None, alignment, offsets)
        if not end and not {*classes.ancestors(ev, cls)[1:]}.isdisjoint(_starting_with(ev, field.type)):
            return Measure(None, alignment, offsets)  # it may not share its address with a base of its own type
        offsets[field.key] = place(size, min(max(1 if declaration.is_packed else natural, requested), pack))
    requested = _requested(ev, declaration.alignment, chosen.scope)
    if requested is None:
        return Measure(None, alignment, offsets)
    alignment = max(alignment, requested)
    return Measure(-(-max(end, 1) // alignment) * alignment, alignment, offsets)


def _starting_with(ev: Evaluator, of: Type) -> list[Type]:
    """The classes that lie at the start of an object."""
    of = types.bare(of)
    if not isinstance(of, Class):
        return _starting_with(ev, of.of) if isinstance(of, types.Array) else []
    first = [field.type for field in classes.layout(ev, of).by_key.values()][:1]
    return classes.ancestors(ev, of) + [held for part in first for held in _starting_with(ev, part)]


def _is_plain(ev: Evaluator, of: Type) -> bool:
    """Whether it is a POD for the purpose of layout."""
    of = types.bare(of)
    if isinstance(of, types.Array):
        return _is_plain(ev, of.of)
    if not isinstance(of, Class):
        return True
    layout = classes.layout(ev, of)
    fields_are_plain = all(f.declaration and f.declaration.init is None and _is_plain(ev, f.type) for f in layout.own)
    return layout.is_aggregate and not layout.bases and fields_are_plain
