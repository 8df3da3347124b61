"""Functions whose meaning is built in: tuples and shapes, `declval`, `memcpy`, and a few more.

Each returns None when its arguments are not the kind that it knows, and the call is then an ordinary one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from investigator.findings import Site
from investigator.semantics import (
    calls,
    classes,
    conversions,
    expressions,
    memory,
    names,
    objects,
    operators,
    sizes,
    traits,
    types,
)
from investigator.semantics.scopes import Callee
from investigator.semantics.state import CORE, Evaluator, IllFormedError
from investigator.semantics.types import Class, Constant
from investigator.semantics.values import NOTHING, Braced, CallInfo, Place, Term, number, unknown
from investigator.vocabulary import VOCABULARY


class Use(NamedTuple):
    callee: Callee
    args: list[Any]
    site: Site
    is_target: bool


def _get(ev: Evaluator, use: Use) -> Any:
    indexes = use.callee.template_args
    if len(use.args) != 1 or not indexes or not isinstance(use.args[0], Term | Place):
        return None
    place = expressions.as_place(ev, use.args[0])
    for index in indexes:
        ancestors = (
            classes.ancestors(ev, place.type)[: 1 if place.type.template.is_api else None]
            if isinstance(place.type, Class)
            else []
        )
        held = next(
            (a for a in ancestors if isinstance(a, Class) and (a.is_tuple or a.template.qualified_name == "std::pair")),
            None,
        )
        if not isinstance(index, Constant) or (held is None and not types.is_vague(place.type)):
            return None
        key, declared = f"[{int(index.value)}]", types.UNKNOWN
        if held is not None:
            fields = classes.layout(ev, held).own
            if not 0 <= index.value < len(fields):
                raise IllFormedError(f"{types.show(held)} has no element {index.value}", use.site)
            key, declared = fields[int(index.value)].key, fields[int(index.value)].type  # type: ignore[assignment]
        of, const, space = types.split(declared)
        place = Place(of, memory.field(ev, place.cell, key, of), const or place.const, space, place.temporary)
    if not use.is_target:
        names.access(ev, place.cell, use.site)
    return place


def _make_tuple(ev: Evaluator, use: Use) -> Any:
    found = use.callee.overloads
    if not found.builtin or any(isinstance(argument, Braced) for argument in use.args):
        return None
    template = traits.standard(ev, *(("std",) if found.builtin == "std::make_tuple" else ("AscendC", "Std")), "tuple")
    of = template.instance(tuple([types.decayed(conversions.describe(argument).type) for argument in use.args]))
    cell = memory.new_cell(ev, of, NOTHING, "", use.site)
    cell.fields = {
        f"[{i}]": objects.initialize(ev, of.args[i], argument, use.site) for i, argument in enumerate(use.args)
    }
    return Place(of, cell, False, "", True)


def _identity(ev: Evaluator, use: Use) -> Any:
    """`move` and `forward`: the same object, as an rvalue unless it is forwarded as an lvalue."""
    value, given = use.args[0] if len(use.args) == 1 else None, (use.callee.template_args or (None,))[0]
    if not isinstance(value, Place) or (isinstance(given, types.Reference) and not given.rvalue):
        return value
    return Place(value.type, value.cell, value.const, value.space, True)


def _declval(ev: Evaluator, use: Use) -> Any:
    if not use.callee.template_args:
        return None
    declared = use.callee.template_args[0]
    of, const, space = types.split(declared)
    is_lvalue = isinstance(declared, types.Reference) and not declared.rvalue
    return Place(of, memory.new_cell(ev, of, unknown("declval", of)), const, space, not is_lvalue)


def _extreme(ev: Evaluator, use: Use) -> Any:
    if len(use.args) != 2 or not use.callee.overloads.builtin:
        return None
    name = use.callee.overloads.name
    a, b = (objects.to_scalar(ev, argument, use.site) for argument in use.args)
    of = types.bare(use.callee.template_args[0]) if use.callee.template_args else types.common(a.type, b.type)
    if a.const is not None and b.const is not None:
        return number((min if name == "min" else max)(a.const, b.const), of)
    return Term("call", of, (a, b), CallInfo(name, use.site))


def _memcpy(ev: Evaluator, use: Use) -> Any:
    """A copy of a whole object, unless the length is known to be less."""
    if len(use.args) not in (3, 4):
        return None
    target, source = expressions.rvalue(ev, use.args[0]), expressions.rvalue(ev, use.args[-2])
    if target.op != "address" or not isinstance(target.info.type, Class | types.Opaque):
        return None
    of = target.info.type
    length, size = expressions.rvalue(ev, use.args[-1]).const, sizes.measure(ev, of).size
    if length is not None and size is not None and length < size:
        return None
    held = operators.dereference(ev, objects.convert(ev, source, types.pointer(of), use.site), None, use.site)
    if held.cell.value.op == "load":
        held.cell.value.info = target.info.cell.name
        memory.store(ev, target.info.cell, held.cell.value, use.site)
    memory.assign(ev, target.info.cell, held.cell, use.site)
    return unknown("memcpy", types.INT)


def _core_type(ev: Evaluator, use: Use) -> Any:
    ev.notes.add(CORE)
    return number(ev.core, types.INT)


def _launch(ev: Evaluator, use: Use) -> Any:
    if len(use.args) < 2:
        return None
    return calls.launch(ev, use.args[0], use.args[2:], [expressions.rvalue(ev, use.args[1])], use.site)


_MEANINGS = {
    f.__name__[1:]: f for f in (_get, _make_tuple, _identity, _declval, _extreme, _memcpy, _core_type, _launch)
}
BY_NAME: dict[str, Callable[[Evaluator, Use], Any]] = {
    name: _MEANINGS[meaning] for meaning, spellings in VOCABULARY.intrinsics.items() for name in spellings
}
