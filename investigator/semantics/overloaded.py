"""Choose among the checkout's overloads of an operator: members, and functions that lookup finds."""

from __future__ import annotations

from typing import Any

from investigator.findings import Site
from investigator.semantics import calls, classes, conversions, entities, expressions, lookup, outside, types
from investigator.semantics.scopes import Callee, Overloads, Scope
from investigator.semantics.state import Evaluator
from investigator.semantics.types import Class, Opaque
from investigator.syntax import ir

_MEMBERS_ONLY = ("()", "[]", "=", "->")


def call(ev: Evaluator, op: str, operands: list[Any], site: Site, scope: Scope | None = None) -> Any:
    """The result, or None if no overload applies."""
    name = f"operator{op}"
    of = getattr(operands[0], "type", None)
    found = classes.member(ev, of, name) if isinstance(of, Class) else None
    if isinstance(found, Opaque) and op in ("()", "[]"):
        return outside.call(ev, f".{name}", None, operands, site)
    free = None if op in _MEMBERS_ONLY else _free(ev, name, operands, site, scope)
    if isinstance(found, Overloads):
        member = Callee(found, None, expressions.as_place(ev, operands[0]), False, True)
        is_viable = found.unread or calls.resolve(ev, member, operands[1:])
        if is_viable and not (free and not found.unread and _free_is_better(ev, free, member, operands)):
            return calls.call_overloads(ev, member, operands[1:], site)
    return free and calls.call_overloads(ev, free, operands, site)


def may_apply(ev: Evaluator, op: str, operand: Any) -> bool:
    """For the operators and operands that are seldom overloaded: enums, `&&`, `||`, `,` and `&x`."""
    of = getattr(operand, "type", None)
    if type(of) is not Class:
        return type(of) is types.Enum and f"operator{op}" in ev.homes
    name = f"operator{op}"
    is_own = not (of.template.is_api or of.template.is_prelude or of.flags)
    return is_own and (name in ev.homes or isinstance(classes.member(ev, of, name), Overloads))


def applies(ev: Evaluator, op: str, operands: list[Any], site: Site, scope: Scope) -> bool:
    """Whether `call` would call anything. Nothing runs."""
    return expressions.unevaluated(ev, operands, scope, lambda *_: call(ev, op, operands, site, scope)) is not None


def _free(ev: Evaluator, name: str, operands: list[Any], site: Site, scope: Scope | None) -> Callee | None:
    """The overloads that are no members, if any of them takes the operands."""
    given = tuple(conversions.describe(operand).type for operand in operands)
    sets = lookup.associated(ev, name, given)
    if scope is not None and name in ev.homes:
        visible = lookup.in_namespaces(ev, ir.Name(name, site), scope, False)
        sets += [visible] if isinstance(visible, Overloads) and visible not in sets else []
    sets = [each for each in sets if calls.resolve(ev, Callee(each), operands)]
    if not sets:
        return None
    callee = Callee(entities.join(name, sets))
    takes_an_enum = (
        type(of) is types.Enum and types.bare(wanted) is of
        for instance in calls.resolve(ev, callee, operands)
        for of, wanted in zip(given, instance.wanted, strict=False)
    )
    return callee if Class in map(type, given) or any(takes_an_enum) else None


def _free_is_better(ev: Evaluator, free: Callee, member: Callee, operands: list[Any]) -> bool:
    theirs, own = calls.resolve(ev, free, operands)[0], calls.resolve(ev, member, operands[1:])[0]
    assert own.function.owner is not None
    taken = [types.reference(types.qualified(own.function.owner, own.is_const)), *own.wanted]
    order = 0
    for argument, *rivals in zip(map(conversions.describe, operands), theirs.wanted, taken, strict=False):
        first, second = (conversions.rank(ev, argument, wanted) for wanted in rivals)
        order = order or (conversions.compare(first, second) if first and second else 0)
    return order < 0 or (order == 0 and bool(own.declaration.template) and not theirs.declaration.template)
