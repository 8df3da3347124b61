"""Resolve a call expression to what it calls: a function, a constructor, a built-in, or something outside."""

from __future__ import annotations

from typing import Any, NamedTuple

from msgspec import Struct, structs

from investigator.findings import Site
from investigator.semantics import (
    abandoned,
    builtins,
    classes,
    conversions,
    entities,
    expressions,
    invocation,
    lifetime,
    lookup,
    memory,
    names,
    objects,
    operators,
    outside,
    overloaded,
    overloads,
    statements,
    templates,
    types,
    virtuals,
)
from investigator.semantics.scopes import Callee, Declared, Function, FunctionInstance, Overloads, Scope, Template
from investigator.semantics.state import EFFECT, HANDLERS, MAX_OPEN_OVERLOADS, Evaluator, IllFormedError
from investigator.semantics.types import Class, Constant, Opaque, Type, Unique
from investigator.semantics.values import Braced, Cell, Place, Term, alternatives, unknown
from investigator.syntax import ir

_OBJECTLESS = frozenset((ir.CONSTRUCTOR, "(lambda)"))  # whether their object is const does not matter


class OutsideMember(Struct, eq=False):
    """A member of an object whose type the checkout does not define."""

    this: Place
    name: str
    template_args: tuple[Type, ...] | None
    site: Site


class Closure(NamedTuple):
    overloads: Overloads
    this: Place | None
    state: list[Cell]  # the copies that a mutable lambda may change; a copy of the lambda has its own


def call(ev: Evaluator, node: ir.Call, scope: Scope, is_target: bool = False) -> Any:
    named = node.callee
    callee = ev.closed.get(named)
    if callee is None:
        try:
            if type(named) is ir.Field:
                callee = names.member_access(ev, named, scope)
            else:
                callee = HANDLERS[type(named)](ev, named, scope)
        except IllFormedError as error:
            if error.code != "not-a-template" or not isinstance(named, ir.Name) or len(named.args or ()) > 1:
                raise
            operands = [ir.Name(named.name, named.site, None, named.scope), *(named.args or ()), *node.args]
            return expressions.evaluate(ev, ir.Unmodelled("comparison", operands, node.site), scope)  # `a<b && c>(d)`
    args = expressions.arguments(ev, node.args, scope) if node.args else []
    if node.launch is not None:
        config = expressions.rvalues(ev, expressions.arguments(ev, node.launch, scope))
        return launch(ev, callee, args, list(config), node.site)
    if node.is_parenthesized:
        callee = structs.replace(callee, is_unqualified=False) if type(callee) is Callee else callee
    elif type(callee) is Opaque and type(named) is ir.Name and named.scope is None and callee.name == named.name:
        callee = _by_arguments(ev, callee, args)
    if type(callee) is Callee:
        return call_overloads(ev, callee, args, node.site, named, is_target)
    if ev.constant and _is_surely_a_type(callee) and any(map(_is_surely_a_type, args)):
        return types.FUNCTION  # `R(A, B)` is a type
    if callee is types.FUNCTION and type(named) is ir.Call and len(named.args) == len(args) == 1:  # `(A)(B)(x)`
        inner = ir.Cast(named.args[0], node.args[0], node.site)
        return expressions.evaluate(ev, ir.Cast(named.callee, inner, node.site), scope)
    result = call_value(ev, callee, args, node.site)
    if args and type(result) is Term and result.op == "call" and type(callee) in (Opaque, OutsideMember):
        outside.forget_outputs(ev, result, args, not node.is_statement)
    if type(callee) is OutsideMember and type(result) is Term:
        return outside.held_by(ev, callee.this, result, node.site)
    return result


def _by_arguments(ev: Evaluator, callee: Opaque, args: list[Any]) -> Opaque | Callee:
    """A name that ordinary lookup did not find may be found through its arguments."""
    found = lookup.associated(ev, callee.name, tuple([a.type for a in args if type(a) is Place or type(a) is Term]))
    return Callee(entities.join(callee.name, found), callee.args) if found else callee


def _is_surely_a_type(value: Any) -> bool:
    return isinstance(value, Type) and not isinstance(value, Constant | Opaque | Unique)


def call_value(ev: Evaluator, callee: Any, args: list[Any], site: Site) -> Any:
    if type(callee) is Opaque or type(callee) is types.Variable:
        if callee.flags & types.DEPENDENT:
            return Term("external", types.UNKNOWN, (), ev.opaque("{}()", (callee,), types.DEPENDENT))
        if type(callee) is Opaque and not args and (limit := builtins.numeric_limit(callee)):
            return limit
        ev.observer.named(callee, site)
        if type(callee) is Opaque and "{}" not in callee.name:
            return outside.call(ev, callee.name, callee.args, args, site)
        return outside.call(ev, types.show(callee), (callee,) if ev.constant else None, args, site)
    if type(callee) is OutsideMember:
        return outside.call(ev, "." + callee.name, callee.template_args, [callee.this, *args], site)
    if type(callee) is Callee:
        return call_overloads(ev, callee, args, site)
    if isinstance(callee, Type):
        return make(ev, callee, args, site)
    if type(getattr(callee, "type", None)) is Class:
        result = overloaded.call(ev, "()", [callee, *args], site)
        if result is not None:
            return result
        if classes.layout(ev, callee.type).is_known:
            reason = f"{types.show(callee.type)} has no operator() for these arguments"
            raise IllFormedError(reason, site, "no-overload")
    return _call_pointer(ev, callee, args, site)


def _call_pointer(ev: Evaluator, callee: Any, args: list[Any], site: Site) -> Any:
    """Call a closure, or each function that a pointer may hold."""
    targets = [term.info for term in alternatives(expressions.rvalue(ev, callee)) if term.op == "function"]
    if not targets:
        if getattr(getattr(callee, "type", None), "kind", "") in ("signed", "unsigned", "bool"):
            raise IllFormedError("a number is called: the expression was not read correctly", site, "unparsed")
        return outside.call(ev, ".operator()", None, [callee, *args], site)
    callees = [
        Callee(t.overloads, None, t.this) if isinstance(t, Closure) else structs.replace(t, is_pointer=True)
        for t in targets
    ]
    result = _either(ev, [lambda c=c: call_overloads(ev, c, args, site) for c in callees], site, is_undecided=False)
    for cell in (cell for target in targets if isinstance(target, Closure) for cell in target.state):
        result = expressions.rvalue(ev, result) if type(result) is Place and result.cell is cell else result
        memory.scramble(ev, cell, "a mutable lambda keeps it between calls", site)
    return result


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
    lifetime.begin(ev, cell, site)
    return Place(of, cell, False, "", True) if isinstance(of, Class | Opaque | types.Array) else cell.value


def deduced_class(ev: Evaluator, template: Template, args: list[Any], site: Site) -> Type:
    """A class template named without arguments: a copy, all defaults, or else unknown."""
    held = conversions.describe(args[0]).type if len(args) == 1 else None
    if isinstance(held, Class) and held.template is template:
        return held
    if template.is_tuple:
        return template.instance(tuple(map(conversions.decayed_type, args)))
    if not args and all(p.default is not None or p.is_pack for p in template.parameters or ()):
        return templates.apply(ev, template, (), site)  # type: ignore[no-any-return]
    return ev.undecided(
        template.qualified_name, f"the arguments of {template.name} are deduced from a constructor", site
    )


def resolve(ev: Evaluator, callee: Callee, args: list[Any]) -> list[FunctionInstance]:
    found, this = callee.overloads, callee.this
    is_const = None if this is None or found.name in _OBJECTLESS else this.const
    key = [
        callee.template_args,
        is_const,
        callee.is_unqualified,
        callee.is_pointer,
        this and this.temporary and found.has_ref_qualifier,
    ]
    for value in args:
        key += conversions.traits_of(value)
    return ev.remember(found.memo, tuple(key), _resolve, callee, args, is_const)


def _resolve(ev: Evaluator, callee: Callee, args: list[Any], is_const: bool | None) -> list[FunctionInstance]:
    found, described = callee.overloads, tuple(map(conversions.describe, args))
    if callee.this is not None and found.has_ref_qualifier:
        found = found.for_object(callee.this.temporary)
    if callee.is_pointer:
        return [
            each.instance for each in overloads.viable(ev, found.functions, callee.template_args, described, is_const)
        ]
    if callee.is_unqualified:
        found = entities.join(found.name, [found, *lookup.associated(ev, found.name, tuple(a.type for a in described))])
    return overloads.best(ev, found.functions, callee.template_args, described, is_const)


def call_overloads(
    ev: Evaluator, callee: Callee, args: list[Any], site: Site, named: ir.Node | None = None, is_target: bool = False
) -> Any:
    found = callee.overloads
    if (ev.constant or ev.unevaluated) and is_dependent(callee.template_args, args):
        return _dependent_call(ev, callee, args)
    if (
        callee.this is None
        and found.name in builtins.BY_NAME
        and (found.is_api or (found.builtin and not resolve(ev, callee, args)))
    ):
        use = builtins.Use(callee, args, expressions.site_of(named, site) if named else site, is_target)
        if (result := builtins.BY_NAME[found.name](ev, use)) is not None:
            return result
    chosen = resolve(ev, callee, args)
    if len(chosen) == 1 and not found.unread:
        instance, this = chosen[0], callee.this
        if callee.may_be_virtual and this is not None and this.cell.type.is_polymorphic:
            args = [*args, *invocation.defaults(ev, instance, len(args))]
            instance = virtuals.overrider(ev, instance, this)
        return invocation.invoke(ev, instance, this, args, site)
    return _call_unresolved(ev, callee, chosen, args, site)


def _dependent_call(ev: Evaluator, callee: Callee, args: list[Any]) -> Term:
    parts = (
        ev.opaque(callee.overloads.name, callee.template_args),
        *(expressions.as_argument(ev, a) for a in args if not isinstance(a, Braced)),
    )
    return Term("external", types.UNKNOWN, (), ev.opaque("call", parts, types.DEPENDENT))


def _call_unresolved(ev: Evaluator, callee: Callee, chosen: list[FunctionInstance], args: list[Any], site: Site) -> Any:
    """A call that may reach several functions, or none."""
    found, explicit = callee.overloads, callee.template_args
    values = args if callee.this is None else [callee.this, *args]
    if found.unread:
        ev.trouble(f"an overload of {found.name} does not parse", site)
    elif chosen:
        if all(instance.function.is_api or instance.is_arithmetic for instance in chosen):
            name = chosen[0].name if callee.this is None else f".{found.name}"
            return outside.call(ev, name, explicit, values, site, chosen)
        if ev.open_overloads < MAX_OPEN_OVERLOADS:
            ev.open_overloads += 1
            try:
                options = [lambda i=i: invocation.invoke(ev, i, callee.this, args, site) for i in chosen]
                result = _either(ev, options, site, is_undecided=True)
                if found.name == ir.CONSTRUCTOR and callee.this is not None:  # each has made the fields anew
                    memory.scramble(ev, callee.this.cell, "its constructor is undecided", site)
                return result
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
            abandoned.forget_arguments(ev, args, reason, site)
    return outside.call(ev, found.builtin or found.name, explicit, values, site)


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


def launch(ev: Evaluator, callee: Any, args: list[Any], config: list[Term], site: Site) -> Term:
    """`entry<<<config>>>(args)`, or a test runner's equivalent."""
    ev.notes.add(EFFECT)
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
    inner, copies = Scope({}, scope), []
    for capture in node.captures:
        inner.names[capture.name] = place = statements.variable(ev, capture, scope)
        lifetime.keep(ev, place.cell)
        copies += [place.cell] if type(capture.type) is ir.Auto else []
    copied = node.function.words - inner.names.keys() if node.by_value else set(node.copied)
    outer: Scope | None = scope
    while copied and outer is not None and outer.owner is None:
        for name in sorted(copied & outer.names.keys()):
            value = outer.names[name]
            if isinstance(value, Place) and not value.cell.is_fixed and name not in inner.names:
                copies.append(memory.copy(ev, value.cell, value.type, name=name))
                inner.names[name] = Place(value.type, copies[-1], value.const or not node.is_mutable)
        outer = outer.parent
    found = Overloads("(lambda)", [Function(Declared(node.function, inner), None)])
    ev.observer.closure_made(found.functions[0])
    made = {} if ev.frame.function is None else ev.frame.function.memo  # it is one type on every call
    return Term(
        "function",
        made.setdefault(node, Unique("(lambda)")),
        (),
        Closure(found, ev.frame.this, copies if node.is_mutable else []),
    )


HANDLERS.update({ir.Call: call, ir.Lambda: _lambda})
