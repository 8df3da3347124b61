"""Run a resolved function: enter it, or stand a summary in for it.

A function is entered with its real arguments unless it is the Tensor API's, plain arithmetic, or wanted
only for its type. Those are walked once with symbolic parameters, and each call becomes one term.
"""

from __future__ import annotations

from functools import reduce
from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    classes,
    expressions,
    memory,
    objects,
    overloads,
    statements,
    statics,
    templates,
    types,
    validity,
    windows,
)
from investigator.semantics.scopes import FunctionInstance, Scope
from investigator.semantics.state import EFFECT, MAX_CALL_DEPTH, Evaluator, Frame, IllFormedError, LimitError
from investigator.semantics.types import Class, Constant, Pack, Type
from investigator.semantics.values import NOTHING, CallInfo, Guard, Place, Summary, Term, guards_until, unknown
from investigator.syntax import ir

MAX_SUMMARY_TERMS = 500


def invoke(ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site) -> Any:
    function, declaration = instance.function, instance.declaration
    marks = function.marks
    if "static" in marks:
        this = None
    if "delete" in marks:
        raise IllFormedError(f"{instance.name} is deleted", site)
    if "__global__" in marks and ev.frame.function is not None:
        ev.notes.add(EFFECT)
        ev.observer.launched(instance, args, [], site)
        return NOTHING
    if declaration.name == ir.CONSTRUCTOR:
        return enter(ev, instance, this, args, site)
    if declaration.lower_body is None:
        return _not_entered(ev, instance, this, args, site)
    if instance.is_vague and declaration in ev.vague_calls:  # with undecided arguments, it might recurse for ever
        _forget_writes(ev, instance, this, args, site)
        return unknown(f"a recursive call of {instance.name}")
    if ev.unevaluated:
        return _not_entered(ev, instance, this, args, site)
    if "constexpr" in marks and declaration.name != "(lambda)":
        key = _constant_key(ev, this, args)
        if key is not None:
            result = ev.remember(instance.memo, key, _evaluate_constant, instance, this, args, site)
            if type(result) is Term and (result.const is not None or ev.constant):
                return result
    if ev.constant:
        return (enter if "constexpr" in marks else _not_entered)(ev, instance, this, args, site)
    if function.is_api or (ev.summarizing and declaration.name != "(lambda)"):
        return _not_entered(ev, instance, this, args, site)
    may_be_one_term = this is None and instance.is_arithmetic and not ev.is_computing(instance.memo, "summary")
    if may_be_one_term and ev.remember(instance.memo, "stands in", _summary_stands_in, instance):
        return _not_entered(ev, instance, this, args, site)
    if not ev.observer.should_enter(instance, this, args, site):
        return _not_entered(ev, instance, this, args, site, may_write=True)
    return enter(ev, instance, this, args, site)


def _constant_key(ev: Evaluator, this: Place | None, args: list[Any]) -> tuple[Any, ...] | None:
    """What identifies a call whose arguments are all constants or stateless; None for any other."""
    key: list[Any] = ["constant"]
    for value in args if this is None else (this, *args):
        if type(value) is Constant:
            key.append(value)
        elif type(value) is not Term and type(value) is not Place:
            return None
        elif type(value.type) is Class:
            layout = classes.layout(ev, value.type)
            if layout.by_key or not layout.is_known:
                return None
            key.append(value.type)
        else:
            term = expressions.rvalue(ev, value)
            if term.const is None or (type(value) is Place and not value.const):
                return None
            key.append((term.const, term.type))
    return tuple(key)


def _evaluate_constant(
    ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site
) -> Any:
    result = statics.unwritten(ev, enter, instance, this, args, site)
    is_scalar = isinstance(result, Place) and not isinstance(result.type, Class | types.Array)
    return expressions.rvalue(ev, result) if is_scalar else result


def _summary_stands_in(ev: Evaluator, instance: FunctionInstance) -> bool:
    """Whether a call can be one term: it gives a number, does nothing else, and needs all its arguments."""
    result, notes = _summary(ev, instance)
    ev.notes.discard(EFFECT)
    parts = [result]
    for part in parts:
        parts += part.args if len(parts) < MAX_SUMMARY_TERMS else ()
    count = len(instance.wanted)
    chooses = count > 2 and any(part.op == "select" for part in parts)
    is_number = isinstance(result.type, types.Basic) or result.type is types.UNKNOWN
    needs_all = len({part.info for part in parts if part.op == "parameter"}) == count
    return is_number and needs_all and not chooses and EFFECT not in notes


def _summary(ev: Evaluator, instance: FunctionInstance) -> Summary:
    return ev.remember(instance.memo, "summary", _summarize, instance)


def _summarize(ev: Evaluator, instance: FunctionInstance) -> Summary:
    ev.summarizing, ev.constant = True, False
    owner, this = instance.function.owner, None
    if owner is not None and "static" not in instance.function.marks:
        this = Place(owner, memory.new_cell(ev, owner, unknown("this", owner)), "const" in instance.function.marks)
    frame = Frame(instance, this, None, None, 1, None, [])
    result = statics.unwritten(ev, _run, instance, frame, expressions.symbolic_parameters(ev, instance))
    term = expressions.rvalue(ev, result)
    if isinstance(result, Place) and term.type is not result.type:
        term = Term("cast", result.type, (term,))
    return Summary(term, frozenset(ev.notes))


def _not_entered(
    ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site, may_write: bool = False
) -> Any:
    if ev.unevaluated:
        for value, wanted in zip(args, instance.wanted, strict=False) if ev.substituting else ():
            validity.require_public_base(ev, value, wanted, site)
    elif not instance.function.is_api:
        args = [*args, *defaults(ev, instance, len(args))]
    declared = overloads.declared_result(ev, instance)
    summary = None
    is_pure = this is None and instance.is_arithmetic
    is_wanted = declared is None or (not ev.unevaluated and not may_write and (declared is types.VOID or is_pure))
    if is_wanted and instance.declaration.lower_body is not None and not ev.is_computing(instance.memo, "summary"):
        summary = _summary(ev, instance)
    of = declared or (summary.result.type if summary else types.UNKNOWN)
    values = args if this is None else [this, *args]
    name = instance.name if this is None else "." + instance.declaration.name
    base, const, space = of.split
    term = Term("call", base, expressions.rvalues(ev, values), CallInfo(name, site, instance.args, instance, summary))
    ev.observer.called(term, values)
    if not is_pure and not ev.unevaluated:
        ev.notes.add(EFFECT)
        if not ev.summarizing:
            _forget_writes(ev, instance, this, args, site)
    if type(of) is types.Reference:
        return Place(base, memory.new_cell(ev, base, term), const, space, of.rvalue, None, of)
    return term


def _forget_writes(ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site) -> None:
    """Forget what a function that is not entered may write."""
    function = instance.function
    if not function.is_api:
        if instance.declaration.lower_body is None and "default" not in function.marks:
            ev.trouble(f"{instance.name} is declared, but not defined in this file's includes", site, "undefined")
        statics.forget(ev, f"{instance.name} may write it", site)
        for value in (this, *args):
            if type(value) is Term and value.op == "address" and this is not None and not value.info.const:
                windows.lose(ev, value.info.reach, f"{instance.name} may keep its address")
            elif type(value) is Place:
                memory.scramble_referents(ev, value.cell, f"{instance.name} may write it", site)
        if this is not None and not this.const and not instance.is_const:
            memory.scramble(ev, this.cell, f"{instance.name} may write it", site)
    for value, wanted in zip(args, instance.wanted, strict=False):
        place = value.info if type(value) is Term and value.op == "address" else value
        if type(place) is not Place or (function.is_api and type(place.type) in (Class, types.Opaque)):
            continue
        held = wanted.to if type(wanted) is types.Pointer and place is not value else wanted
        if (held is not wanted or (type(wanted) is types.Reference and not wanted.rvalue)) and not held.split[1]:
            memory.scramble(ev, place.cell if place is value else place.reach, f"{instance.name} may write it", site)


def enter(ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site) -> Any:
    """Walk a function's body with these arguments."""
    caller = ev.frame
    # Recursion adds nothing new, and only constant recursion is sure to end.
    if instance.walks and (not ev.constant or ev.guard.kind != "root") and _is_within(caller, instance):
        declared = overloads.declared_result(ev, instance)
        if not ev.guard.dead:
            _forget_writes(ev, instance, this, args, site)
        return unknown(f"a recursive call of {instance.name}", declared or types.UNKNOWN)
    if caller.depth >= MAX_CALL_DEPTH:
        raise LimitError(f"past the call depth limit of {MAX_CALL_DEPTH}")
    names: dict[str, Any] = {}
    places: list[Place] = []
    given = len(args)
    for position, index, name, wanted in instance.inputs:
        value = args[position] if position < given else _default(ev, instance, index)
        place = names[name] = objects.bind(ev, wanted, value, site, name)
        places.append(place)
    for name, span in instance.packs:
        names[name] = Pack(tuple(places[span]))
    owner = instance.function.owner
    if this is not None and (this.type is not owner or this.temporary or this.const != instance.is_const) and owner:
        this = Place(owner, this.cell, instance.is_const)
    frame = Frame(instance, this, site, caller, caller.depth + 1, None, [], instance.known[ev.core])
    observer = ev.observer
    is_left_out = observer.entered(frame, places)
    try:
        return NOTHING if is_left_out else _run(ev, instance, frame, Scope(names, instance.scope))
    finally:
        observer.left(frame)


def _is_within(frame: Frame | None, instance: FunctionInstance) -> bool:
    while frame is not None and frame.function is not instance:
        frame = frame.caller
    return frame is not None


def defaults(ev: Evaluator, instance: FunctionInstance, given: int) -> list[Any]:
    return [_default(ev, instance, index) for _, index, _, _ in instance.inputs[given:]]


def _default(ev: Evaluator, instance: FunctionInstance, index: int) -> Any:
    declared = overloads.default_argument(instance.function, index)
    if declared is None:
        return unknown("a missing argument")
    names = templates.positional(declared.declaration.template or [], instance.args)
    default = declared.declaration.parameters[index].default
    return expressions.afresh(ev, expressions.evaluate, default, Scope(names, declared.scope))


def _run(ev: Evaluator, instance: FunctionInstance, frame: Frame, scope: Scope) -> Any:
    declaration, guard = instance.declaration, ev.guard
    frame.result_type = overloads.declared_result(ev, instance) or declaration.result
    initializers, body = declaration.body
    caller, ev.frame = ev.frame, frame
    instance.walks += 1
    if instance.is_vague:
        ev.vague_calls.append(declaration)
    try:
        if declaration.name == ir.CONSTRUCTOR and frame.this is not None:
            assert instance.function.owner is not None
            objects.initialize_members(ev, frame.this, instance.function.owner, initializers, scope, declaration.site)
        statements.run_block(ev, body.statements, scope)
    finally:
        ev.frame = caller
        instance.walks -= 1
        if instance.is_vague:
            ev.vague_calls.pop()
        if ev.guard is not guard:
            memory.settle(ev, guard)
    if len(frame.returns) == 1 and frame.returns[0][0] is guard:
        return frame.returns[0][1]
    return _result(ev, frame, guard)


def _result(ev: Evaluator, frame: Frame, entered_under: Guard) -> Any:
    taken = [(guard, value) for guard, value in frame.returns if entered_under.dead or not guard.dead]
    known: dict[Guard, tuple[Term, ...]] = {entered_under: ()}
    result = None
    for guard, value in reversed(taken):
        result = value if result is None else memory.merged(ev, _condition(guard, known), value, result)
    declared = frame.result_type
    if result is None and declared is not types.VOID and isinstance(declared, Type):
        return unknown("no return", types.bare(declared))
    return result or NOTHING


def _condition(guard: Guard, known: dict[Guard, tuple[Term, ...]]) -> Term:
    """When a return is taken, given that the earlier ones were not. `known` keeps the tests that lead to each guard."""
    fresh = list(guards_until(guard, known))
    tests = known.get(fresh[-1].parent if fresh else guard, ())  # type: ignore[arg-type]
    for each in reversed(fresh):
        if each.parent is not None and (each.kind != "rest" or each.jump in ("", "break", "continue")):
            tests = (each.condition or unknown("at run time", types.BOOL), *tests)
        known[each] = tests
    if not tests:
        return unknown("at run time", types.BOOL)
    return reduce(lambda inner, outer: Term("&&", types.BOOL, (outer, inner)), tests)


def returned(ev: Evaluator, value: Any, site: Site, scope: Scope) -> Any:
    """A returned value, as the function's result type makes it."""
    declared = ev.frame.result_type
    if declared is types.VOID:
        return NOTHING
    if not isinstance(declared, Type):
        if type(declared) is ir.Auto and declared.is_decltype and type(value) is Place and not value.temporary:
            return value
        declared = statements.deduce_placeholder(ev, declared, value, scope)
    if type(declared) is types.Reference:
        return objects.bind(ev, declared, value, site)
    of = declared.split[0]
    if (type(of) is not Class and type(of) is not types.Opaque) or (type(value) is Term and value.type is of):
        return objects.convert(ev, value, of, site)
    return Place(of, objects.initialize(ev, of, value, site), False, "", True)
