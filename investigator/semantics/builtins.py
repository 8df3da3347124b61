"""Functions whose meaning is built in: tuples and shapes, `declval`, `memcpy`, and a few more.

Each returns None when its arguments are not the kind that it knows, and the call is then an ordinary one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from investigator.findings import Site
from investigator.semantics import (
    calls,
    classes,
    conversions,
    copying,
    expressions,
    memory,
    names,
    objects,
    operators,
    pointers,
    sizes,
    traits,
    types,
    windows,
)
from investigator.semantics.scopes import Callee
from investigator.semantics.state import CORE, Evaluator, IllFormedError
from investigator.semantics.types import Class, Constant
from investigator.semantics.values import NOTHING, Braced, CallInfo, Cell, Place, Term, number, unknown
from investigator.vocabulary import VOCABULARY


class Use(Struct, eq=False):
    callee: Callee
    args: list[Any]
    site: Site
    is_target: bool


def _get(ev: Evaluator, use: Use) -> Any:
    indexes = use.callee.template_args
    if len(use.args) != 1 or not indexes or type(use.args[0]) not in (Place, Term):
        return None
    place = expressions.as_place(ev, use.args[0])
    for index in indexes:
        held = _tuple_in(ev, place.type) if type(place.type) is Class else None
        if type(index) is not Constant or (held is None and not place.type.is_vague):
            return None
        key, declared = memory.element_key(index.value), types.UNKNOWN.split
        if held is not None:
            fields = classes.layout(ev, held).own
            if not 0 <= index.value < len(fields):
                raise IllFormedError(f"{types.show(held)} has no element {index.value}", use.site)
            field = fields[int(index.value)]
            key, declared = field.key, field.type.split
        of, const, space = declared
        place = Place(of, memory.field(ev, place.cell, key, of), const or place.const, space, place.temporary)
    if not use.is_target:
        names.access(ev, place.cell, use.site)
    return place


def _tuple_in(ev: Evaluator, cls: Class) -> Class | None:
    """The tuple or pair that a class is, or derives from."""
    if cls.is_tuple:
        return cls
    family = classes.ancestors(ev, cls)[: 1 if cls.template.is_api else None]
    tuples = (a for a in family if isinstance(a, Class) and (a.is_tuple or a.template.qualified_name == "std::pair"))
    return next(tuples, None)


def _make_tuple(ev: Evaluator, use: Use) -> Any:
    found = use.callee.overloads
    if not found.builtin or Braced in map(type, use.args):
        return None
    if "tuple" not in found.memo:
        home = ("std",) if found.builtin == "std::make_tuple" else ("AscendC", "Std")
        found.memo["tuple"] = traits.standard(ev, *home, "tuple")
    elements, fields = [], {}
    for index, argument in enumerate(use.args):
        of = conversions.decayed_type(argument)
        if type(of) is Class and of.template.qualified_name == "std::reference_wrapper":
            held = memory.field(ev, expressions.as_place(ev, argument).cell, "held", types.pointer(of.args[0]))
            of, cell = types.reference(of.args[0]), pointers.dereference(ev, held.value, None, use.site).cell
        else:
            cell = objects.initialize(ev, of, argument, use.site)
        elements.append(of)
        fields[memory.element_key(index)] = cell
    of = found.memo["tuple"].instance(tuple(elements))
    return Place(of, Cell(of, NOTHING, ev.guard, ev.loop, "", use.site, fields), False, "", True)


def _identity(ev: Evaluator, use: Use) -> Any:
    """`move` and `forward`: the same object, as an rvalue unless it is forwarded as an lvalue."""
    value, given = use.args[0] if len(use.args) == 1 else None, (use.callee.template_args or (None,))[0]
    if not isinstance(value, Place) or (isinstance(given, types.Reference) and not given.rvalue):
        return value
    copying.keep_when_moved(value)
    return Place(value.type, value.cell, value.const, value.space, True)


def _declval(ev: Evaluator, use: Use) -> Any:
    if not use.callee.template_args:
        return None
    declared = use.callee.template_args[0]
    of, const, space = types.split(declared)
    is_lvalue = isinstance(declared, types.Reference) and not declared.rvalue
    return Place(
        of,
        memory.new_cell(ev, of, unknown("declval", of)),
        const,
        space,
        not is_lvalue,
        None,
        types.reference(declared, True),
    )


def _extreme(ev: Evaluator, use: Use) -> Any:
    if len(use.args) != 2 or not use.callee.overloads.builtin:
        return None
    name = use.callee.overloads.name
    a, b = (objects.to_scalar(ev, argument, use.site) for argument in use.args)
    of = types.bare(use.callee.template_args[0]) if use.callee.template_args else types.common(a.type, b.type)
    if a.const is not None and b.const is not None:
        x, y = (objects.convert(ev, term, of, use.site).const for term in (a, b))
        values = (a.const if x is None else x, b.const if y is None else y)
        result = number((min if name == "min" else max)(values), of)
    else:
        result = Term("call", of, (a, b), CallInfo(name, use.site))
    if ev.constant or not any(type(given) is Place and not given.cell.is_fixed for given in use.args):
        return result
    wanted = types.reference(types.qualified(of, True))
    first, second = (objects.bind(ev, wanted, argument, use.site).cell for argument in use.args)
    takes_second = operators.binary(ev, "<" if name == "min" else ">", b, a, use.site)
    return Place(of, windows.reference_to_either(ev, takes_second, second, first, result), True)


def numeric_limit(member: types.Opaque) -> Term | None:
    """`numeric_limits<T>::max()` and its like, for an integer type."""
    owner = member.args[0] if member.args and member.name in ("{}::max", "{}::min", "{}::lowest") else None
    if not isinstance(owner, types.Opaque) or not owner.name.endswith("::numeric_limits") or not owner.args:
        return None
    of = types.bare(owner.args[0])
    if not isinstance(of, types.Basic) or not of.is_integer:
        return None
    return number(of.limit - 1 if member.name == "{}::max" else of.least, of)


def _whole_target(ev: Evaluator, use: Use) -> Place | None:
    """The object that memcpy or memset fills. One that starts at a field and may run past it spoils the others."""
    if len(use.args) not in (3, 4):
        return None
    target, length = (expressions.rvalue(ev, use.args[index]) for index in (0, -1))
    if target.op != "address":
        return None
    place: Place = target.info
    size = sizes.measure(ev, place.type).size
    if length.const is not None and size is not None and length.const < size:
        return None
    is_compound = isinstance(place.type, Class | types.Opaque)
    overruns = size is not None and (
        length.const > size if length.const is not None else type(place.type) is types.Basic
    )
    if overruns and place.holder is not None:
        memory.scramble(ev, place.holder, f"{use.callee.overloads.name} may write it", use.site)
    return place if is_compound or (size is not None and length.const == size and place.within is None) else None


def _memcpy(ev: Evaluator, use: Use) -> Any:
    """A copy of a whole object, unless the length is known to be less."""
    target = _whole_target(ev, use)
    if target is None or type(target.type) is types.Array:
        return None
    source = objects.convert(ev, use.args[-2], types.pointer(target.type), use.site)
    held = pointers.dereference(ev, source, None, use.site)
    if held.cell.value.op == "load":
        held.cell.value.info = target.cell.name
        memory.store(ev, target.cell, held.cell.value, use.site)
    memory.assign(ev, target.cell, held.cell, use.site)
    return unknown("memcpy", types.INT)


def _memset(ev: Evaluator, use: Use) -> Any:
    """Zeroing a whole object."""
    target = _whole_target(ev, use)
    if target is None:
        return None
    byte, length = (expressions.rvalue(ev, argument).const for argument in use.args[-2:])
    if byte != 0 or length is None or length != sizes.measure(ev, target.type).size:
        return None
    memory.assign(ev, target.cell, memory.new_cell(ev, target.type, memory.zero(target.type)), use.site)
    return unknown("memset", types.INT)


def _core_type(ev: Evaluator, use: Use) -> Any:
    ev.notes.add(CORE)
    return number(ev.core, types.INT)


def _launch(ev: Evaluator, use: Use) -> Any:
    if len(use.args) < 2:
        return None
    return calls.launch(ev, use.args[0], use.args[2:], [expressions.rvalue(ev, use.args[1])], use.site)


_MEANINGS = {
    f.__name__[1:]: f for f in (_get, _make_tuple, _identity, _declval, _extreme, _memcpy, _memset, _core_type, _launch)
}
BY_NAME: dict[str, Callable[[Evaluator, Use], Any]] = {
    name: _MEANINGS[meaning] for meaning, spellings in VOCABULARY.intrinsics.items() for name in spellings
}
