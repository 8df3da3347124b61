"""Resolve a call expression to what it calls: a function, a constructor, a built-in, or something outside."""

from __future__ import annotations

from typing import Any, NamedTuple

from investigator.findings import Site
from investigator.semantics import (
    builtins,
    classes,
    conversions,
    entities,
    expressions,
    invocation,
    lookup,
    memory,
    names,
    objects,
    operators,
    overloads,
    statements,
    templates,
    types,
)
from investigator.semantics.scopes import Callee, Declared, Function, FunctionInstance, Overloads, Scope, Template
from investigator.semantics.state import EFFECT, HANDLERS, MAX_OPEN_OVERLOADS, Evaluator, IllFormedError
from investigator.semantics.types import Class, Constant, Opaque, Type, Unique
from investigator.semantics.values import Braced, CallInfo, Place, Term, alternatives, unknown
from investigator.syntax import ir
from investigator.vocabulary import VOCABULARY

_VALUE_KINDS = frozenset((Term, Place, Braced, Callee, Constant, Opaque, Unique))
_SDK_RESULTS = {name: types.SCALARS[result] for name, result in VOCABULARY.sdk.results.items()}


class OutsideMember(NamedTuple):
    """A member of an object whose type the checkout does not define."""

    this: Place
    name: str
    template_args: tuple[Type, ...] | None
    site: Site


class Closure(NamedTuple):
    overloads: Overloads
    this: Place | None


def call(ev: Evaluator, node: ir.Call, scope: Scope, is_target: bool = False) -> Any:
    named = node.callee
    try:
        if named.__class__ is ir.Field:
            callee = names.member_access(ev, named, scope)
        else:
            callee = HANDLERS[named.__class__](ev, named, scope)
    except IllFormedError as error:
        if error.code != "not-a-template" or not isinstance(named, ir.Name):
            raise
        operands = [ir.Name(named.name, named.site, None, named.scope), *(named.args or ()), *node.args]
        return expressions.evaluate(ev, ir.Unmodelled("comparison", operands, node.site), scope)  # `a < b && c > (d)`
    args = expressions.arguments(ev, node.args, scope)
    if node.launch is not None:
        config = [expressions.rvalue(ev, value) for value in expressions.arguments(ev, node.launch, scope)]
        return launch(ev, callee, args, config, node.site)
    if callee.__class__ is Opaque and isinstance(named, ir.Name) and named.scope is None and callee.name == named.name:
        found = lookup.associated(
            ev, named.name, tuple([a.type for a in args if a.__class__ is Place or a.__class__ is Term])
        )
        if found:
            callee = Callee(entities.join(named.name, found), callee.args)
    if callee.__class__ is Callee:
        return call_overloads(ev, callee, args, node.site, expressions.site_of(named, node.site), is_target)
    if (
        callee.__class__ is Class
        and ev.constant
        and args
        and all(isinstance(a, Type) and not isinstance(a, Constant | Opaque | Unique) for a in args)
    ):
        return types.FUNCTION  # `R(A, B)` is a type
    return call_value(ev, callee, args, node.site)


def call_value(ev: Evaluator, callee: Any, args: list[Any], site: Site) -> Any:
    if isinstance(callee, Callee):
        return call_overloads(ev, callee, args, site)
    if isinstance(callee, OutsideMember):
        return outside(ev, f".{callee.name}", callee.template_args, [callee.this, *args], site)
    if isinstance(callee, Opaque | types.Variable):
        if callee.flags & types.DEPENDENT:
            return Term("external", types.UNKNOWN, (), ev.opaque("{}()", (callee,), types.DEPENDENT))
        ev.observer.named(callee, site)
        if isinstance(callee, Opaque) and "{}" not in callee.name:
            return outside(ev, callee.name, callee.args, args, site)
        return outside(ev, types.show(callee), (callee,) if ev.constant else None, args, site)
    if isinstance(callee, Type):
        return make(ev, callee, args, site)
    if isinstance(getattr(callee, "type", None), Class):
        result = call_operator(ev, "()", [callee, *args], site)
        if result is not None:
            return result
        if classes.layout(ev, callee.type).is_known:
            raise IllFormedError(
                f"{types.show(callee.type)} has no operator() for these arguments", site, "no-overload"
            )
    targets = [term.info for term in alternatives(expressions.rvalue(ev, callee)) if term.op == "function"]
    if not targets:
        return outside(ev, ".operator()", None, [callee, *args], site)
    callees = [Callee(t.overloads, None, t.this) if isinstance(t, Closure) else t for t in targets]
    return _either(ev, [lambda c=c: call_overloads(ev, c, args, site) for c in callees], site, is_undecided=False)


def make(ev: Evaluator, of: Any, args: list[Any], site: Site, braces: Braced | None = None) -> Any:
    """`T(args)` or `T{args}`."""
    if isinstance(of, Template):
        of = deduced_class(ev, of, args, site)
    if not isinstance(of, Type) or isinstance(of, Constant):
        raise IllFormedError("a value is used as a type", site)
    if of.flags & types.DEPENDENT:
        return Term("external", types.UNKNOWN, (), ev.opaque("{}()", (of,), types.DEPENDENT))
    if len(args) == 1 and braces is None and not isinstance(types.bare(of), Class):
        return operators.cast(ev, of, args[0], site)
    of = types.bare(of)
    cell = objects.construct(ev, of, args, site, braces)
    return Place(of, cell, False, "", True) if isinstance(of, Class | Opaque | types.Array) else cell.value


def deduced_class(ev: Evaluator, template: Template, args: list[Any], site: Site) -> Type:
    """A class template named without arguments: a copy, all defaults, or else unknown."""
    held = conversions.describe(args[0]).type if len(args) == 1 else None
    if isinstance(held, Class) and held.template is template:
        return held
    if template.is_tuple:
        return template.instance(tuple(conversions.describe(argument).type for argument in args))
    if not args and all(p.default is not None or p.is_pack for p in template.parameters or ()):
        return templates.apply(ev, template, (), site)  # type: ignore[no-any-return]
    return ev.undecided(
        template.qualified_name, f"the arguments of {template.name} are deduced from a constructor", site
    )


def resolve(ev: Evaluator, callee: Callee, args: list[Any]) -> list[FunctionInstance]:
    this = callee.this
    is_const = None if this is None or callee.overloads.name in (ir.CONSTRUCTOR, "(lambda)") else this.const
    described = tuple(map(conversions.describe, args))
    key = (callee.template_args, described, is_const, callee.is_unqualified)
    return ev.remember(callee.overloads.memo, key, _resolve, callee, described, is_const)


def _resolve(ev: Evaluator, callee: Callee, described: Any, is_const: bool | None) -> list[FunctionInstance]:
    found = callee.overloads
    if callee.is_unqualified:
        found = entities.join(found.name, [found, *lookup.associated(ev, found.name, tuple(a.type for a in described))])
    return overloads.best(ev, found.functions, callee.template_args, described, is_const)


def call_overloads(
    ev: Evaluator, callee: Callee, args: list[Any], site: Site, name_site: Site | None = None, is_target: bool = False
) -> Any:
    found = callee.overloads
    explicit = callee.template_args
    if (ev.constant or ev.unevaluated) and is_dependent(explicit, args):
        parts = (
            ev.opaque(found.name, explicit),
            *(expressions.as_argument(ev, a) for a in args if not isinstance(a, Braced)),
        )
        return Term("external", types.UNKNOWN, (), ev.opaque("call", parts, types.DEPENDENT))
    if found.name in builtins.BY_NAME and callee.this is None:
        own = [function for function in found.functions if not function.is_api]
        if not own or (found.builtin and not resolve(ev, callee, args)):
            result = builtins.BY_NAME[found.name](ev, builtins.Use(callee, args, name_site or site, is_target))
            if result is not None:
                return result
    chosen = resolve(ev, callee, args)
    if found.unread:
        ev.trouble(f"an overload of {found.name} does not parse", site)
    elif len(chosen) == 1:
        return invocation.invoke(ev, chosen[0], callee.this, args, site)
    elif chosen:
        if all(instance.function.is_api or invocation.is_arithmetic(instance) for instance in chosen):
            return outside(
                ev,
                chosen[0].name if callee.this is None else f".{found.name}",
                explicit,
                [*filter(None, [callee.this]), *args],
                site,
                chosen,
            )
        if ev.open_overloads < MAX_OPEN_OVERLOADS:
            ev.open_overloads += 1
            try:
                options = [lambda i=i: invocation.invoke(ev, i, callee.this, args, site) for i in chosen]
                return _either(ev, options, site, is_undecided=True)
            finally:
                ev.open_overloads -= 1
        ev.trouble(f"past the limit of {MAX_OPEN_OVERLOADS} nested calls whose overload is undecided", site)
        return unknown("the overload is undecided")
    elif not found.builtin:
        name = found.functions[0].qualified_name if found.functions else found.name
        reason = f"no overload of {name} takes these arguments"
        if ev.unevaluated or ev.constant:
            raise IllFormedError(reason, site, "no-overload")
        if not callee.is_unqualified or any(isinstance(conversions.describe(a).type, Class) for a in args):
            ev.trouble(reason, site, "no-overload")
    return outside(ev, found.builtin or found.name, explicit, [*filter(None, [callee.this]), *args], site)


def is_dependent(explicit: tuple[Type, ...] | None, args: list[Any]) -> bool:
    flags = types.flags_of(explicit or ())
    for value in args:
        flags |= value.flags if isinstance(value, Type) else getattr(value, "type", types.VOID).flags
        if isinstance(value, Term) and value.op == "external":
            flags |= value.info.flags
    return bool(flags & types.DEPENDENT)


def _either(ev: Evaluator, options: list[Any], site: Site, is_undecided: bool) -> Any:
    """Walk each of several calls, of which one is made."""
    if len(options) == 1:
        return options[0]()
    condition = unknown("the overload is undecided" if is_undecided else "the function chosen at run time", types.BOOL)
    results, writes = [], []
    for run in (options[0], lambda: _either(ev, options[1:], site, is_undecided)):
        guard = memory.enter(ev, condition, site, undecided=is_undecided)
        try:
            results.append(run())
        finally:
            writes.append(memory.leave(ev, guard))
    memory.merge(ev, condition, *writes)
    return memory.merged(ev, condition, *results)


def call_operator(ev: Evaluator, op: str, operands: list[Any], site: Site) -> Any:
    """An overloaded operator's result, or None if no overload applies."""
    name = f"operator{op}"
    of = getattr(operands[0], "type", None)
    if isinstance(of, Class):
        found = classes.member(ev, of, name)
        if isinstance(found, Overloads):
            callee = Callee(found, None, expressions.as_place(ev, operands[0]))
            if found.unread or resolve(ev, callee, operands[1:]):
                return call_overloads(ev, callee, operands[1:], site)
        elif isinstance(found, Opaque) and op in ("()", "[]"):
            return outside(ev, f".{name}", None, operands, site)
    if op in ("()", "[]", "=", "->"):
        return None
    sets = lookup.associated(ev, name, tuple(conversions.describe(operand).type for operand in operands))
    for candidate in sets:
        if resolve(ev, Callee(candidate), operands):
            return call_overloads(ev, Callee(candidate), operands, site)
    return None


def outside(
    ev: Evaluator,
    name: str,
    template_args: tuple[Type, ...] | None,
    args: list[Any],
    site: Site,
    rivals: list[FunctionInstance] | None = None,
) -> Term:
    """A call that is not walked. Its result depends on its arguments, and it may write through them."""
    short = name.rpartition("::")[2]
    args = [a for a in args if a.__class__ in _VALUE_KINDS]
    first = template_args[0] if template_args else None
    invoked = first.payload if short in VOCABULARY.sdk.invokers and isinstance(first, Unique) else None
    if isinstance(invoked, Callee) and resolve(ev, invoked, args):
        return expressions.rvalue(ev, call_overloads(ev, invoked, args, site))
    of: Type | None = _SDK_RESULTS.get(short)
    if rivals:
        results = {overloads.declared_result(ev, rival) for rival in rivals}
        of = results.pop() if len(results) == 1 else None
    operands = tuple([expressions.rvalue(ev, argument) for argument in args])
    term = Term("call", types.bare(of) if of else types.UNKNOWN, operands, CallInfo(name, site, template_args or ()))
    if ev.constant or ev.unevaluated:
        return term
    if short not in _SDK_RESULTS:
        ev.notes.add(EFFECT)
    ev.observer.called(term, args)
    if not rivals:
        _may_write(ev, term, args)
    return term


def _may_write(ev: Evaluator, call: Term, args: list[Any]) -> None:
    info = call.info
    for position, (value, operand) in enumerate(zip(args, call.args, strict=True)):
        if operand.op == "function" and isinstance(operand.info, Closure):  # it may be run
            parameters = operand.info.overloads.functions[0].declaration.parameters
            guard = memory.enter(ev, None, info.site)
            try:
                call_value(ev, operand, [unknown(p.name) for p in parameters], info.site)
            finally:
                memory.leave(ev, guard)
            continue
        place = operand.info if operand.op == "address" else value
        if place.__class__ is not Place or place.const or place.temporary:
            continue
        reason = f"{info.name.lstrip('.')} may write it"
        if position == 0 and info.name[0] == "." and place.type.__class__ is Opaque:
            if info.name[1:] in VOCABULARY.sdk.setters or (len(args) > 1 and place.cell.value.op == "uninitialized"):
                memory.store(ev, place.cell, Term("call", place.type, call.args, info), info.site)
        elif operand.op == "address" or _looks_like_an_output(place):
            memory.scramble(ev, place.cell, reason, info.site)


def _looks_like_an_output(place: Place) -> bool:
    """An outside function may take it by reference: a variable with no value yet, or a plain struct."""
    of = place.type
    if isinstance(of, Class):
        return not (of.template.is_api or of.is_tuple or place.cell.is_member)
    return place.cell.value.op == "uninitialized" and not place.cell.fields and not of.flags


def launch(ev: Evaluator, callee: Any, args: list[Any], config: list[Term], site: Site) -> Term:
    """`entry<<<config>>>(args)`, or a test runner's equivalent."""
    is_value = isinstance(callee, Term | Place | Callee)
    targets = [t.info for t in alternatives(expressions.rvalue(ev, callee)) if t.op == "function"] if is_value else []
    for target in targets:
        if isinstance(target, Closure):
            call_overloads(ev, Callee(target.overloads, None, target.this), args, site)
            continue
        chosen = resolve(ev, target, args)
        if not chosen:  # a launch converts its arguments more freely than a call does
            chosen = resolve(ev, target, [unknown("argument")] * len(args))
        for instance in chosen if len(chosen) == 1 else ():
            if "__global__" in instance.function.marks:
                ev.observer.launched(instance, args, config, site)
            else:
                invocation.invoke(ev, instance, None, args, site)
        if len(chosen) != 1:
            ev.trouble(f"the launch of {target.overloads.name} could not be resolved", site, "launch")
    return Term("uninitialized", types.VOID)


def _lambda(ev: Evaluator, node: ir.Lambda, scope: Scope) -> Term:
    inner = Scope({}, scope)
    if node.by_value:
        mentioned = set(node.function.words)
        outer: Scope | None = scope
        while outer is not None and outer.owner is None:
            for name in mentioned & outer.names.keys():
                value = outer.names[name]
                if isinstance(value, Place) and not value.cell.is_fixed and name not in inner.names:
                    inner.names[name] = Place(value.type, memory.copy(ev, value.cell, value.type), value.const)
            outer = outer.parent
    for capture in node.captures:
        inner.names[capture.name] = statements.variable(ev, capture, scope)
    found = Overloads("(lambda)", [Function(Declared(node.function, inner), None)])
    ev.observer.closure_made(found.functions[0])
    return Term("function", Unique("(lambda)"), (), Closure(found, ev.frame.this))


HANDLERS.update({ir.Call: call, ir.Lambda: _lambda})
