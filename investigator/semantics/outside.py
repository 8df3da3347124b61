"""Calls of functions that the checkout does not define, and what they may write."""

from __future__ import annotations

from functools import cache
from typing import Any

from investigator.findings import Site
from investigator.semantics import calls, expressions, memory, overloads, types, windows
from investigator.semantics.scopes import Callee, FunctionInstance
from investigator.semantics.state import EFFECT, Evaluator
from investigator.semantics.types import Class, Constant, Opaque, Type, Unique
from investigator.semantics.values import Braced, CallInfo, Place, Term, unknown
from investigator.vocabulary import VOCABULARY

_VALUE_KINDS = frozenset((Term, Place, Braced, Callee, Constant, Opaque, Unique))
_INDIRECT = frozenset(("address", "function"))


def call(
    ev: Evaluator,
    name: str,
    template_args: tuple[Type, ...] | None,
    args: list[Any],
    site: Site,
    rivals: list[FunctionInstance] | None = None,
) -> Term:
    """A call that is not walked. Its result depends on its arguments, and it may write through them."""
    of, is_invoker = _sdk_meaning(name)
    is_pure = of is not None
    if not _VALUE_KINDS.issuperset(map(type, args)):
        args = list(filter(_is_value, args))
    invoked = getattr(template_args[0], "payload", None) if is_invoker and template_args else None
    if type(invoked) is Callee and calls.resolve(ev, invoked, args):
        return expressions.rvalue(ev, calls.call_overloads(ev, invoked, args, site))
    if rivals:
        of = _shared_result(ev, rivals)
    info = CallInfo(name, site, template_args or ())
    term = Term("call", of or types.UNKNOWN, expressions.rvalues(ev, args), info)
    if ev.constant or ev.unevaluated:
        return term
    if not is_pure:
        ev.notes.add(EFFECT)
    ev.observer.called(term, args)
    if not rivals:
        _may_write(ev, term, args)
    return term


@cache
def _sdk_meaning(name: str) -> tuple[Type | None, bool]:
    """An outside function's result type, if it is known to only compute one; and whether it runs another function."""
    short = name.rpartition("::")[2]
    return types.SCALARS.get(VOCABULARY.sdk.results.get(short, "")), short in VOCABULARY.sdk.invokers


def _is_value(value: Any) -> bool:
    return type(value) in _VALUE_KINDS


def _shared_result(ev: Evaluator, rivals: list[FunctionInstance]) -> Type | None:
    result, *others = {overloads.declared_result(ev, rival) for rival in rivals}
    return None if others or result is None else types.bare(result)


def _may_write(ev: Evaluator, made: Term, args: list[Any]) -> None:
    info = made.info
    for position, operand in enumerate(made.args):
        place = args[position]
        if operand.op in _INDIRECT:
            _may_reach(ev, operand, made, args[0] if info.name[0] == "." else None)
            if operand.op == "address":
                continue
        if type(place) is not Place:
            continue
        if place.cell.fields:
            _may_keep_reference(ev, place, info.name)
            memory.scramble_referents(ev, place.cell, f"{info.name.lstrip('.')} may write it", info.site)
        if place.const or place.temporary:
            continue
        is_unset = place.cell.value.op == "uninitialized"
        if position == 0 and info.name[0] == "." and type(place.type) is Opaque:
            if info.name[1:] in VOCABULARY.sdk.setters or (len(args) > 1 and is_unset):
                memory.store(ev, place.cell, Term("call", place.type, made.args, info), info.site)
            elif is_container(place) and info.name[1:] not in VOCABULARY.sdk.container_readers:
                memory.scramble(ev, place.cell, f"{info.name[1:]} may write it", info.site, made.args[1:])
        elif (is_unset or type(place.type) is Class) and _looks_like_an_output(place):
            memory.scramble(ev, place.cell, f"{info.name.lstrip('.')} may write it", info.site)


def _may_keep_reference(ev: Evaluator, given: Place, name: str) -> None:
    """`std::ref` is for code that writes later."""
    if type(given.type) is Class and given.type.template.qualified_name == "std::reference_wrapper":
        for part in (given.cell.fields or {}).values():
            if part.value.op == "address" and not part.value.info.const:
                windows.lose(ev, part.value.info.reach, f"{name} may keep its address")


def _may_reach(ev: Evaluator, operand: Term, made: Term, receiver: Any) -> None:
    """Outside code may run a closure that it is given, and write through an address. A container keeps the address."""
    name, site = made.info.name.lstrip("."), made.info.site
    if type(operand.info) is calls.Closure:
        _may_run(ev, operand, site)
    elif operand.op == "address" and not (operand.info.const or operand.info.temporary):
        memory.scramble_referents(ev, operand.info.reach, f"{name} may write it", site)
        memory.scramble(ev, operand.info.reach, f"{name} may write it", site)
        if is_container(receiver):
            windows.lose(ev, operand.info.reach, f"{name} may keep its address")


def keeps(ev: Evaluator, made: Term) -> None:
    """An outside object that is built from closures may run them."""
    held = list(made.args)
    for term in held:
        held += term.args if term.op == "aggregate" else ()
        if type(term.info) is calls.Closure:
            _may_run(ev, term, made.info.site)


def _may_run(ev: Evaluator, closure: Term, site: Site) -> None:
    parameters = closure.info.overloads.functions[0].declaration.parameters
    guard = memory.enter(ev, None, site)
    try:
        calls.call_value(ev, closure, [unknown(p.name) for p in parameters], site)
    finally:
        writes = memory.leave(ev, guard)
    for cell, (value, _, _) in writes.items():
        memory.scramble(ev, cell, "outside code may run a lambda that writes it", site, (value,))


def is_container(value: Any) -> bool:
    """Whether it is a variable of one of the standard library's types, which hold values and hand out references."""
    return type(value) is Place and type(value.type) is Opaque and value.type.name.startswith("std::")


def held_by(ev: Evaluator, holder: Any, value: Term, site: Site) -> Term | Place:
    """What a subscript or method of an outside object gives: for a container, something that may be written."""
    if not is_container(holder) or holder.const or holder.temporary or is_stream(holder):
        return value
    return Place(value.type, windows.part_of(ev, holder.cell, value, site))


def _looks_like_an_output(place: Place) -> bool:
    """An outside function may take it by reference: a variable with no value yet, or a plain struct."""
    of = place.type
    if isinstance(of, Class):
        return not (of.template.is_api or of.is_tuple or place.cell.is_member)
    return place.cell.value.op == "uninitialized" and not place.cell.fields and not of.flags


def is_stream(value: Any) -> bool:
    of = getattr(value, "type", value)
    is_made = of is types.UNKNOWN and type(value) is Term and value.op == "call"
    name = value.info.name if is_made else of.name if type(of) is Opaque else ""
    return bool(VOCABULARY.sdk.streams.search(name))


def forget_outputs(ev: Evaluator, made: Term, args: list[Any], is_result_used: bool) -> None:
    """What an outside function may write by reference.

    A getter whose result is dropped must write something. A third party's function may fill a variable that has only
    its initial constant.
    """
    name, writes_last, is_getter = _output_habits(made.info.name)
    if writes_last:
        outputs = args[-1:]
    elif is_getter and not is_result_used:
        outputs = [place for place in args if _is_number(place)]
    elif _is_third_party(made):
        outputs = [place for place in args if _is_number(place) and place.cell.value.const is not None]
    else:
        return
    for place in outputs:
        if type(place) is Place and not (place.const or place.temporary):
            memory.scramble(ev, place.cell, f"{name} may write it", made.info.site)


@cache
def _output_habits(qualified_name: str) -> tuple[str, bool, bool]:
    """A function's own name, whether it writes its last argument, and whether it is a getter."""
    name = qualified_name.rpartition("::")[2].lstrip(".")
    return name, name in VOCABULARY.sdk.last_is_output, bool(VOCABULARY.sdk.getters.search(name))


def _is_number(value: Any) -> bool:
    return type(value) is Place and type(value.type) in (types.Basic, types.Enum)


def _is_third_party(made: Term) -> bool:
    owner = made.args[0].type if made.info.name[0] == "." else None
    name = made.info.name if owner is None else owner.name if type(owner) is Opaque and "{}" not in owner.name else ""
    return _is_foreign(name)


@cache
def _is_foreign(name: str) -> bool:
    """A global function is taken to be C's, which has no references."""
    first, joint, _ = name.partition("::")
    return bool(joint) and first not in (*VOCABULARY.sdk.namespaces, *VOCABULARY.library_namespaces)
