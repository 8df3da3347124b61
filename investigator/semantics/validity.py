"""Refuse the ill-formed expressions that detection traits try inside `decltype`.

A walk assumes that code compiles. Only in substitution does a refusal carry meaning, so only there is it looked for.
"""

from __future__ import annotations

from typing import Any

from investigator.findings import Site
from investigator.semantics import classes, conversions, objects, overloads, selection, types, visibility
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Class, Type
from investigator.semantics.values import Braced, Cell, Place
from investigator.syntax import ir


def is_probing(ev: Evaluator) -> bool:
    return ev.unevaluated and bool(ev.substituting)


def _is_closed(ev: Evaluator, cls: Class) -> bool:
    """Whether the checkout shows every member and operator of the class."""
    is_own = not (cls.flags or cls.is_tuple or cls.template.is_api or cls.template.is_prelude)
    return is_own and classes.layout(ev, cls).is_known


def require_operands(ev: Evaluator, op: str, site: Site, *operands: Type) -> None:
    """For a built-in operator, once no overload and no conversion has applied."""
    if not is_probing(ev) or any(of.flags for of in operands):
        return
    adds_pointers = op == "+" and all(isinstance(of, types.Pointer) for of in operands)
    closed = [of for of in operands if isinstance(of, Class) and _is_closed(ev, of)]
    if adds_pointers or not all(conversions.conversion_operators(ev, of) for of in closed):
        raise IllFormedError(f"{op} does not apply to {', '.join(map(types.show, operands))}", site)


def require_assignable(ev: Evaluator, target: Place, value: Any, site: Site) -> None:
    if not is_probing(ev) or target.type.flags:
        return
    is_known = not isinstance(target.type, Class) or _is_closed(ev, target.type)
    if is_known and (target.const or conversions.rank(ev, conversions.describe(value), target.type) is None):
        raise IllFormedError(f"{types.show(target.type)} cannot be assigned this value", site)


def require_static_cast(ev: Evaluator, to: Type, value: Any, site: Site) -> None:
    if not is_probing(ev):
        return
    had, wanted = getattr(value, "type", types.UNKNOWN), types.bare(to)
    if had.flags or wanted.flags:
        return
    require_public_base(ev, value, to, site)
    to_number = isinstance(had, types.Pointer) and isinstance(wanted, types.Basic | types.Enum)
    to_pointer = isinstance(had, types.Basic | types.Enum) and isinstance(wanted, types.Pointer)
    if (to_number or to_pointer) and conversions.rank(ev, conversions.describe(value), wanted) is None:
        raise IllFormedError(f"{types.show(had)} cannot be cast to {types.show(wanted)}", site)


def require_public_base(ev: Evaluator, value: Any, to: Type, site: Site) -> None:
    if not visibility.converts(ev, getattr(value, "type", types.UNKNOWN), to, ev.asking):
        raise IllFormedError(f"{types.show(to)} is not an accessible base", site)


def require_complete(ev: Evaluator, of: Type) -> None:
    if not ev.substituting or not isinstance(of, Class) or of.flags or of.is_tuple:
        return
    if selection.select(ev, of).is_incomplete:
        raise IllFormedError(f"{types.show(of)} is incomplete")


def _is_hidden(ev: Evaluator, cls: Class, constructor: ir.Function) -> bool:
    """Whether it is private, and neither a member nor a friend can be asking."""
    owner = selection.select(ev, cls).declaration
    is_private = owner.access.levels.get(constructor) == "private"
    return is_private and not owner.access.friends and getattr(ev.substituting, "name", "") not in owner.by_name


def require_constructible(
    ev: Evaluator, cell: Cell, cls: Class, args: list[Any], site: Site, braces: Braced | None
) -> None:
    if not _is_closed(ev, cls):
        return
    found = conversions.constructors(ev, cls)
    if braces is not None and classes.layout(ev, cls).is_aggregate:
        is_valid = objects.fill(ev, cell, cls, braces, 0) == len(braces.items)
    elif found is None or not any(function.owner is cls for function in found.functions):
        is_valid = not args or found is not None
    else:
        chosen = overloads.best(ev, found.functions, None, tuple(map(conversions.describe, args)), None)
        usable = [instance for instance in chosen if not _is_hidden(ev, cls, instance.function.declaration)]
        is_valid = any("delete" not in instance.function.marks for instance in usable)
    if not is_valid:
        raise IllFormedError(f"{types.show(cls)} cannot be built from these arguments", site)
