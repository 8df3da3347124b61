"""Run a resolved function: enter it, or stand a summary in for it.

A function is entered with its real arguments unless it is the Tensor API's, plain arithmetic, or wanted
only for its type. Those are walked once with symbolic parameters, and each call becomes one term.
"""

from __future__ import annotations

from typing import Any

from investigator.findings import Site
from investigator.semantics import classes, expressions, memory, objects, overloads, statements, templates, types
from investigator.semantics.scopes import FunctionInstance, Scope
from investigator.semantics.state import EFFECT, MAX_CALL_DEPTH, Evaluator, Frame, IllFormedError, LimitError
from investigator.semantics.types import Class, Constant, Pack, Type
from investigator.semantics.values import NOTHING, CallInfo, Guard, Place, Summary, Term, unknown
from investigator.syntax import ir

MAX_SUMMARY_TERMS = 500


def invoke(ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site) -> Any:
    function, declaration = instance.function, instance.declaration
    if "static" in function.marks:
        this = None
    if "delete" in function.marks:
        raise IllFormedError(f"{instance.name} is deleted", site)
    if "__global__" in function.marks and ev.frame.function is not None:
        ev.observer.launched(instance, args, [], site)
        return NOTHING
    if declaration.name == ir.CONSTRUCTOR:
        return enter(ev, instance, this, args, site)
    if declaration.lower_body is None:
        return _not_entered(ev, instance, this, args, site)
    if instance.is_vague and declaration in ev.vague_calls:  # with undecided arguments, it might recurse for ever
        return unknown(f"a recursive call of {instance.name}")
    if ev.unevaluated:
        return _not_entered(ev, instance, this, args, site)
    if "constexpr" in function.marks and declaration.name != "(lambda)":
        key = _constant_key(ev, this, args)
        if key is not None:
            result = ev.remember(instance.memo, key, _evaluate_constant, instance, this, args, site)
            if result.__class__ is Term and (result.const is not None or ev.constant):
                return result
    if ev.constant:
        return (
            enter(ev, instance, this, args, site)
            if "constexpr" in function.marks
            else _not_entered(ev, instance, this, args, site)
        )
    if function.is_api or (ev.summarizing and declaration.name != "(lambda)"):
        return _not_entered(ev, instance, this, args, site)
    may_be_one_term = this is None and is_arithmetic(instance) and not ev.is_computing(instance.memo, "summary")
    if may_be_one_term and ev.remember(instance.memo, "stands in", _summary_stands_in, instance):
        return _not_entered(ev, instance, this, args, site)
    if not ev.observer.should_enter(instance, this, args, site):
        return _not_entered(ev, instance, this, args, site, may_write=True)
    return enter(ev, instance, this, args, site)


def _constant_key(ev: Evaluator, this: Place | None, args: list[Any]) -> tuple[Any, ...] | None:
    """What identifies a call whose arguments are all constants or stateless; None for any other."""
    key: list[Any] = ["constant"]
    for value in args if this is None else (this, *args):
        if value.__class__ is Constant:
            key.append(value)
        elif value.__class__ is not Term and value.__class__ is not Place:
            return None
        elif value.type.__class__ is Class:
            layout = classes.layout(ev, value.type)
            if layout.by_key or not layout.is_known:
                return None
            key.append(value.type)
        else:
            term = expressions.rvalue(ev, value)
            if term.const is None or (value.__class__ is Place and not value.const):
                return None
            key.append((term.const, term.type))
    return tuple(key)


def _evaluate_constant(
    ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site
) -> Any:
    ev.constant = True
    result = enter(ev, instance, this, args, site)
    is_scalar = isinstance(result, Place) and not isinstance(result.type, Class | types.Array)
    return expressions.rvalue(ev, result) if is_scalar else result


def is_arithmetic(instance: FunctionInstance) -> bool:
    """Whether it takes only numbers, cannot write them, and belongs to no object."""
    found: bool | None = instance.memo.get("arithmetic")
    if found is None:
        wanted = [of for group in instance.parameters for of in group]
        function = instance.function
        found = instance.memo["arithmetic"] = (
            bool(wanted)
            and instance.declaration.name != "(lambda)"
            and (function.owner is None or "static" in function.marks)
            and not (isinstance(instance.declaration.result, ir.Builtin) and instance.declaration.result.name == "void")
            and all(isinstance(types.bare(of), types.Basic) or types.bare(of) is types.UNKNOWN for of in wanted)
            and all(not isinstance(of, types.Reference) or types.split(of)[1] for of in wanted)
        )
    return found


def _summary_stands_in(ev: Evaluator, instance: FunctionInstance) -> bool:
    """Whether a call can be one term: it gives a number, does nothing else, and needs all its arguments."""
    result, notes = _summary(ev, instance)
    ev.notes.discard(EFFECT)
    parts = [result]
    for part in parts:
        parts += part.args if len(parts) < MAX_SUMMARY_TERMS else ()
    count = sum(map(len, instance.parameters))
    chooses = count > 2 and any(part.op == "select" for part in parts)
    is_number = isinstance(result.type, types.Basic) or result.type is types.UNKNOWN
    needs_all = len({part.info for part in parts if part.op == "parameter"}) == count
    return is_number and needs_all and not chooses and EFFECT not in notes


def _summary(ev: Evaluator, instance: FunctionInstance) -> Summary:
    return ev.remember(instance.memo, "summary", _summarize, instance)


def _summarize(ev: Evaluator, instance: FunctionInstance) -> Summary:
    ev.summarizing = True
    owner, this = instance.function.owner, None
    if owner is not None and "static" not in instance.function.marks:
        this = Place(owner, memory.new_cell(ev, owner, unknown("this", owner)), "const" in instance.function.marks)
    frame = Frame(instance, this, None, None, ev.guard, 1, None, [])
    result = _run(ev, frame, expressions.symbolic_parameters(ev, instance))
    term = expressions.rvalue(ev, result)
    if isinstance(result, Place) and term.type is not result.type:
        term = Term("cast", result.type, (term,))
    return Summary(term, frozenset(ev.notes))


def _not_entered(
    ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site, may_write: bool = False
) -> Any:
    declared = overloads.declared_result(ev, instance)
    function, summary = instance.function, None
    has_body = instance.declaration.lower_body is not None
    is_pure = this is None and is_arithmetic(instance)
    is_wanted = declared is None or (not ev.unevaluated and not may_write and (declared is types.VOID or is_pure))
    if has_body and is_wanted and not ev.is_computing(instance.memo, "summary"):
        summary = _summary(ev, instance)
    of = declared or (summary.result.type if summary else types.UNKNOWN)
    values = args if this is None else [this, *args]
    operands = tuple([expressions.rvalue(ev, value) for value in values])
    name = instance.name if this is None else f".{instance.declaration.name}"
    term = Term("call", types.bare(of), operands, CallInfo(name, site, instance.args, instance, summary))
    if not is_pure:
        ev.notes.add(EFFECT)
    ev.observer.called(term, values)
    if not ev.unevaluated and not ev.summarizing and not is_pure:
        if not has_body and not function.is_api and "default" not in function.marks:
            ev.trouble(f"{instance.name} is declared, but not defined in this file's includes", site, "undefined")
        if this is not None and not this.const and "const" not in function.marks and not function.is_api:
            memory.scramble(ev, this.cell, f"{instance.name} may write it", site)
        for value, wanted in zip(args, (of for group in instance.parameters for of in group), strict=False):
            place = value.info if value.__class__ is Term and value.op == "address" else value
            held = wanted.to if isinstance(wanted, types.Pointer) and place is not value else wanted
            is_writable = (
                held is not wanted or (isinstance(wanted, types.Reference) and not wanted.rvalue)
            ) and not types.split(held)[1]
            if (
                place.__class__ is Place
                and is_writable
                and not (function.is_api and isinstance(place.type, Class | types.Opaque))
            ):
                memory.scramble(ev, place.cell, f"{instance.name} may write it", site)
    if isinstance(of, types.Reference):
        base, const, space = types.split(of)
        return Place(base, memory.new_cell(ev, base, term), const, space, of.rvalue)
    return term


def enter(ev: Evaluator, instance: FunctionInstance, this: Place | None, args: list[Any], site: Site) -> Any:
    """Walk a function's body with these arguments."""
    caller = ev.frame
    if not ev.constant or ev.guard.kind != "root":  # only constant recursion is sure to end
        outer: Frame | None = caller
        while outer is not None:
            if outer.function is instance:  # recursion adds nothing new
                return unknown(
                    f"a recursive call of {instance.name}", overloads.declared_result(ev, instance) or types.UNKNOWN
                )
            outer = outer.caller
    if caller.depth >= MAX_CALL_DEPTH:
        raise LimitError(f"past the call depth limit of {MAX_CALL_DEPTH}")
    names: dict[str, Any] = {}
    places: list[Place] = []
    for index, (parameter, group) in enumerate(zip(instance.declaration.parameters, instance.parameters, strict=True)):
        first = len(places)
        for declared in group:
            value = args[len(places)] if len(places) < len(args) else _default(ev, instance, index)
            places.append(objects.bind(ev, declared, value, site, parameter.name))
        names[parameter.name] = Pack(tuple(places[first:])) if parameter.is_pack else places[first]
    owner = instance.function.owner
    if this is not None and owner is not None:
        this = (
            Place(owner, this.cell, "const" in instance.function.marks)
            if this.type is not owner or this.temporary or this.const != ("const" in instance.function.marks)
            else this
        )
    frame = Frame(instance, this, site, caller, ev.guard, caller.depth + 1, None, [], instance.known[ev.core])
    observer = ev.observer
    observer.entered(frame, places)
    try:
        return _run(ev, frame, Scope(names, instance.scope))
    finally:
        observer.left(frame)


def _default(ev: Evaluator, instance: FunctionInstance, index: int) -> Any:
    declared = overloads.default_argument(instance.function, index)
    if declared is None:
        return unknown("a missing argument")
    names = templates.positional(declared.declaration.template or [], instance.args)
    frame, ev.frame = ev.frame, ev.frame.forgetful()
    try:
        return expressions.evaluate(ev, declared.declaration.parameters[index].default, Scope(names, declared.scope))
    finally:
        ev.frame = frame


def _run(ev: Evaluator, frame: Frame, scope: Scope) -> Any:
    instance = frame.function
    assert instance is not None and frame.guard is not None
    frame.result_type = overloads.declared_result(ev, instance) or instance.declaration.result
    initializers, body = instance.declaration.body
    caller, ev.frame = ev.frame, frame
    if instance.is_vague:
        ev.vague_calls.append(instance.declaration)
    try:
        if instance.declaration.name == ir.CONSTRUCTOR and frame.this is not None:
            assert instance.function.owner is not None
            objects.initialize_members(
                ev, frame.this, instance.function.owner, initializers, scope, instance.declaration.site
            )
        statements.run_block(ev, body.statements, scope)
    finally:
        ev.frame = caller
        if instance.is_vague:
            ev.vague_calls.pop()
        memory.settle(ev, frame.guard)
    return _result(ev, frame)


def _result(ev: Evaluator, frame: Frame) -> Any:
    assert frame.guard is not None
    returns = [(guard, value) for guard, value in frame.returns if frame.guard.dead or not guard.dead]
    if not returns:
        declared = frame.result_type
        return (
            NOTHING
            if declared is types.VOID or not isinstance(declared, Type)
            else unknown("no return", types.bare(declared))
        )
    result = returns[-1][1]
    for guard, value in returns[-2::-1]:
        result = memory.merged(ev, _condition(guard, frame.guard), value, result)
    return result


def _condition(guard: Guard, until: Guard) -> Term:
    """When a return is taken, given that the earlier ones were not."""
    condition: Term | None = None
    while guard is not until and guard.parent is not None:
        if guard.kind != "rest" or guard.pending is None:
            own = guard.condition or unknown("at run time", types.BOOL)
            condition = own if condition is None else Term("&&", types.BOOL, (own, condition))
        guard = guard.parent
    return condition or unknown("at run time", types.BOOL)


def returned(ev: Evaluator, value: Any, site: Site, scope: Scope) -> Any:
    """A returned value, as the function's result type makes it."""
    declared = ev.frame.result_type
    if declared is types.VOID:
        return NOTHING
    if not isinstance(declared, Type):
        is_lvalue = isinstance(value, Place) and not value.temporary
        if isinstance(declared, ir.Auto) and declared.is_decltype and is_lvalue:
            return value
        declared = statements.deduce_placeholder(ev, declared, value, scope)
    if isinstance(declared, types.Reference):
        return objects.bind(ev, declared, value, site)
    of = types.bare(declared)
    if not isinstance(of, Class | types.Opaque) or (value.__class__ is Term and value.type is of):
        return objects.convert(ev, value, of, site)
    return Place(of, objects.initialize(ev, of, value, site), False, "", True)
