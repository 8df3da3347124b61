"""Walk statements. Both arms of a run-time branch are walked, and a loop's body once.

Each walk returns how control leaves: None, or `return`, `break`, `continue` or `throw`. A statement that
C++ would reject, or that the evaluator cannot follow, is reported and skipped; the walk goes on.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    abandoned,
    calls,
    conversions,
    entities,
    expressions,
    invocation,
    jumps,
    lifetime,
    memory,
    names,
    objects,
    operators,
    statics,
    types,
    windows,
)
from investigator.semantics.jumps import OF_LOOPS, Flow
from investigator.semantics.scopes import Declared, Namespace, Scope, Template
from investigator.semantics.state import (
    DOUBT,
    HANDLERS,
    MAX_CONSTANT_ITERATIONS,
    Assertion,
    Evaluator,
    IllFormedError,
)
from investigator.semantics.types import Class, Type
from investigator.semantics.values import (
    Braced,
    Guard,
    Place,
    Term,
    holds_leaves,
    label,
    label_elements,
    number,
    unknown,
)
from investigator.syntax import ir
from investigator.syntax.macros import WORD

MAX_UNROLLED = 9
_PLAIN = frozenset((types.Basic, types.Opaque, types.Pointer, Class))  # no reference, nor a template to deduce
_NEVER = number(0, types.BOOL)


def run_block(ev: Evaluator, statements: list[ir.Node], scope: Scope) -> Flow:
    flow: Any = None
    owned: tuple[tuple[Place, Site, Guard], ...] = ()
    ev.step(len(statements))
    for statement in statements:
        guard = ev.guard
        try:
            kind = type(statement)
            if kind not in _STATEMENTS:
                HANDLERS[kind](ev, statement, scope)
            else:
                flow = _STATEMENTS[kind](ev, statement, scope)
            if ev.temporaries:
                lifetime.end_statement(ev)
            if flow is None:
                continue
        except IllFormedError as error:
            memory.settle(ev, guard)
            if error.code == "cycle" and ev.depth:
                raise
            flow = _failed(ev, statement, scope, error)
        if type(flow) is Place:
            owned, flow = ((flow, statement.site, ev.guard), *owned), None  # type: ignore[attr-defined]
        elif flow is not None:
            if statement is not statements[-1] and ev.observer.walks_unreachable_code:
                unreachable = memory.enter(ev, _NEVER, getattr(statement, "site", expressions.NOWHERE), "rest")
                run_block(ev, statements[statements.index(statement) + 1 :], scope)
                memory.leave(ev, unreachable)
            break
    for place, site, guard in owned:
        jumps.on_every_path(ev, guard, site, partial(lifetime.destroy, ev, place, site))
    return flow  # type: ignore[no-any-return]


def _failed(ev: Evaluator, statement: ir.Node, scope: Scope, error: IllFormedError) -> Flow:
    site = error.site or expressions.site_of(statement, ev.frame.site or expressions.NOWHERE)
    ev.trouble(error.reason, site, error.code)
    ev.observer.abandoned(statement, error.reason, site)
    abandoned.forget_writes(ev, statement, scope, error.reason, site)
    if isinstance(statement, ir.Variable):
        for name in statement.bindings or [statement.name]:
            scope.names[name] = memory.temporary(ev, unknown(error.reason))
    elif isinstance(statement, ir.Declaration):
        scope.names[statement.name] = ev.undecided(
            statement.name, f"{statement.name} is ill-formed: {error.reason}", site
        )
    elif isinstance(statement, ir.Jump):
        if statement.kind == "return":
            ev.frame.returns.append((ev.guard, unknown(error.reason)))
        return statement.kind
    return None


def _run(ev: Evaluator, node: Any, scope: Scope) -> Flow:
    """A block, if there is one."""
    return None if node is None else run_block(ev, node.statements, scope.block() if node.declares else scope)


# Declarations


def deduce_placeholder(ev: Evaluator, node: ir.Node, value: Any, scope: Scope) -> Type:
    """The type that `auto`, `const auto&` and the like get from a value."""
    if type(node) is ir.Auto and type(value) is Term:
        return value.type
    given = conversions.describe(value.items[0] if isinstance(value, Braced) and len(value.items) == 1 else value)
    of = types.UNKNOWN if given.items is not None else given.type
    if isinstance(node, ir.Reference):
        const = given.const or (isinstance(node.inner, ir.Qualified) and node.inner.const)
        return types.reference(types.qualified(of, const, given.space), node.rvalue and not given.is_lvalue)
    if isinstance(of, types.Array):
        of = types.decayed(types.qualified(of, given.const, given.space))
    is_const = type(node) is ir.Qualified and node.const
    pointer = node.inner if type(node) is ir.Qualified else node
    if type(pointer) is ir.Pointer and type(pointer.inner) is ir.Qualified and type(of) is types.Pointer:
        of = types.pointer(types.qualified(of.to, pointer.inner.const))
    return types.qualified(of, is_const)


def variable(ev: Evaluator, node: ir.Variable, scope: Scope) -> Place:
    """Create and initialize the object that a declaration defines."""
    if node.is_constexpr and not ev.constant:
        return expressions.evaluate_static(ev, node, scope)  # type: ignore[no-any-return]
    init = node.init
    value = None if init is None else HANDLERS[type(init)](ev, init, scope)
    declared = value.type if type(node.type) is ir.Auto and type(value) is Term else ev.closed.get(node.type)
    if type(declared) in _PLAIN and value is not None and not node.is_constexpr:
        place = objects.bind(ev, declared, value, node.site, node.name)  # type: ignore[arg-type]
    else:
        place = _define(ev, node, scope, value)
    if ev.frame.depth == 1:
        _name_pointee(place.cell.value, node.name)
    label(place.cell.value, node.name)
    if place.cell.fields and type(place.type) is Class:
        label_elements(place.cell, node.name)
    if node.is_static and ev.frame.function is not None:
        lifetime.keep(ev, place.cell)
        return statics.local(ev, node, place, scope, ev.frame.function)
    return place


def _define(ev: Evaluator, node: ir.Variable, scope: Scope, value: Any) -> Place:
    """A variable whose type takes some working out, or that has no `= value`."""
    args = None if node.arguments is None else expressions.arguments(ev, node.arguments, scope)
    declared, value = _declared_type(ev, node, scope, value, args)
    if node.is_constexpr:
        declared = types.qualified(declared, True)
    if value is not None:
        place = objects.bind(ev, declared, value, node.site, node.name)
    else:
        of, const, space = declared.split
        place = Place(of, objects.construct(ev, of, args, node.site), const, space)
        place.cell.name = node.name
        lifetime.begin(ev, place.cell, node.site)
    cell = place.cell
    if node.is_constexpr and cell.value.op == "const":
        cell.value = number(cell.value.const or 0, cell.value.type, node.name)
    cell.is_constexpr = node.is_constexpr
    return place


def _declared_type(ev: Evaluator, node: ir.Variable, scope: Scope, value: Any, args: list[Any] | None) -> Any:
    """A variable's type, and the one value that initializes it, if there is one."""
    if expressions.has_placeholder(node.type):
        value = value or (args[0] if args else unknown(node.name))
        value = value.items[0] if type(value) is Braced and len(value.items) == 1 else value
        is_named = (
            isinstance(node.init, ir.Name | ir.Field) and type(getattr(value, "declared", None)) is not types.Reference
        )
        keeps_reference = getattr(node.type, "is_decltype", False) and not is_named
        is_lvalue = type(value) is Place and not value.temporary
        written = ir.Reference(node.type, False) if keeps_reference and is_lvalue else node.type
        declared = deduce_placeholder(ev, written, value, scope)
    else:
        declared = expressions.evaluate_type(ev, node.type, scope)
        if type(named := declared.split[0]) is Template:
            given = args or (value.items if isinstance(value, Braced) else [value] if value else [])
            declared = calls.deduced_class(ev, named, given, node.site)
    if type(declared) is types.Reference and value is None and args:
        value = args[0]
    return declared, value


def _name_pointee(value: Term, name: str) -> None:
    """What an entry reads through a pointer goes by the first variable that the entry gives it."""
    if (
        value.op in ("load", "cast")
        and value.info is None
        and isinstance(value.type, Class | types.Pointer | types.Opaque)
    ):
        value.info = name


def _declare_variable(ev: Evaluator, node: ir.Variable, scope: Scope) -> Any:
    """The variable, if it must be destroyed at the end of its block."""
    if node.arguments is not None and (expression := _misread_conjunction(ev, node, scope)):
        expressions.evaluate(ev, expression, scope)
        return None
    place = variable(ev, node, scope)
    if node.bindings is None:
        scope.names[node.name] = place
    else:
        _bind_parts(ev, node, node.bindings, place, scope)
    return place if ev.temporaries and lifetime.keep(ev, place.cell) else None


def _misread_conjunction(ev: Evaluator, node: ir.Variable, scope: Scope) -> ir.Node | None:
    """`ok && Run(x);` parses as the declaration of a reference. It is one only if `ok` is a type."""
    if type(node.type) is not ir.Reference or not node.type.rvalue or type(first := node.type.inner) is not ir.Name:
        return None
    if node.pattern is None and node.qualifier is None and isinstance(expressions.evaluate(ev, first, scope), Type):
        return None
    callee = ir.Name(node.name, node.site, node.pattern, node.qualifier)
    return ir.Binary("&&", first, ir.Call(callee, node.arguments or [], node.site), node.site)


def _bind_parts(ev: Evaluator, node: ir.Variable, bindings: list[str], place: Place, scope: Scope) -> None:
    parts = memory.parts(ev, place.type) or [(f"[{i}]", types.UNKNOWN) for i in range(len(bindings))]
    for name, (key, of) in zip(bindings, parts, strict=False):
        cell = memory.field(ev, place.cell, key, of)
        names.access(ev, cell, node.site)
        scope.names[name] = Place(types.bare(of), cell, place.const)


def _declare(ev: Evaluator, node: ir.Declaration, scope: Scope) -> None:
    scope.has_types = True
    if isinstance(node, ir.Using) and node.is_directive:
        target = names.entity_named(ev, node.target, scope, True)
        if isinstance(target, Namespace):
            scope.directives = [*(scope.directives or ()), target]
    elif isinstance(node, ir.Alias) and node.template is None:
        named = scope.names[node.name] = expressions.evaluate_static(ev, node.type, scope)
        if isinstance(named, Type):
            ev.observer.named(named, node.site)
    else:
        known = {} if ev.frame.known is None else ev.frame.known  # a local class is one type on every call
        if id(node) not in known:
            memo: dict[Any, Any] = {}
            declared = [Declared(node, scope)]
            known[id(node)] = {name: entities.build(ev, name, declared, None, memo) for name in ir.declared_names(node)}
        scope.names.update(known[id(node)])


def static_assert(ev: Evaluator, node: ir.StaticAssert, scope: Scope) -> Assertion:
    """A failure that rests on opaque names differing, or in code that may be discarded, is undecided."""
    outer, ev.notes = ev.notes, set()
    try:
        value = expressions.evaluate_constant(ev, node.condition, scope).const
    except IllFormedError as error:
        value = 0 if error.code == "arity" else None
    finally:
        is_doubtful = DOUBT in ev.notes or ev.guard.undecided
        outer |= ev.notes
        ev.notes = outer
    assertion = Assertion(node, None if value is None or (not value and is_doubtful) else bool(value))
    outer.add(assertion)
    return assertion


def _static_assert(ev: Evaluator, node: ir.StaticAssert, scope: Scope) -> None:
    ev.observer.asserted(static_assert(ev, node, scope))


def _unparsed(ev: Evaluator, node: ir.Unparsed, scope: Scope) -> None:
    ev.trouble("a statement does not parse", node.site, "unparsed")
    words = set(WORD.findall(node.text))
    outer: Scope | None = scope
    while outer is not None:
        for name in sorted(words & outer.names.keys()):
            value = outer.names[name]
            if isinstance(value, Place) and not value.const:
                memory.scramble(ev, value.cell, "a statement that does not parse may write it", node.site)
        outer = outer.parent
    if node.name:
        scope.names[node.name] = entities.build(ev, node.name, [Declared(node, scope)], None, {})


# Control flow


def _tested(ev: Evaluator, condition: ir.Node, scope: Scope, site: Site) -> Term:
    value = objects.to_scalar(ev, HANDLERS[type(condition)](ev, condition, scope), site)
    if ev.temporaries:
        lifetime.end_statement(ev)
    return value


def _if(ev: Evaluator, node: ir.If, scope: Scope) -> Flow:
    try:
        if node.is_constexpr:
            condition = expressions.evaluate_constant(ev, node.condition, scope)
        else:
            condition = _tested(ev, node.condition, scope, node.site)
    except IllFormedError as error:
        if error.code == "cycle" and ev.depth:
            raise
        ev.trouble(error.reason, error.site or node.site, error.code)
        condition = unknown(error.reason, types.BOOL)
    if condition.const is not None and (node.is_constexpr or ev.constant):
        return _run(ev, node.then if condition.const else node.otherwise, scope)
    return jumps.branch(ev, condition, _run, node.then, node.otherwise, scope, node.site, node.is_constexpr)


def _loop(ev: Evaluator, node: ir.Loop, scope: Scope) -> Flow:
    def test() -> Term:
        if node.condition is None:
            return number(1, types.BOOL)
        return _tested(ev, node.condition, scope, node.site)

    if not node.tests_first and isinstance(node.condition, ir.Literal) and not node.condition.value:
        return jumps.land(ev, ev.guard, OF_LOOPS, _run(ev, node.body, scope), node.site)
    start = ev.guard
    for count in range(MAX_CONSTANT_ITERATIONS if ev.constant else MAX_UNROLLED if _is_elementwise(node) else 0):
        running = 1 if count == 0 and not node.tests_first else test().const
        if running is None:
            break
        flow = jumps.land(ev, ev.guard, ("continue",), _run(ev, node.body, scope) if running else "break", node.site)
        if flow is not None:
            return jumps.land(ev, start, OF_LOOPS, flow, node.site)
        if node.step is not None:
            expressions.evaluate(ev, node.step, scope)
    loop = memory.enter(ev, None, node.site, "loop")
    try:
        loop.condition = test() if node.tests_first else None
        may_return = jumps.may_return(ev, loop, _run(ev, node.body, scope))
        memory.settle(ev, loop)
        if node.step is not None:
            expressions.evaluate(ev, node.step, scope)
        loop.condition = loop.condition or test()
    finally:
        memory.leave_loop(ev, loop)
    ev.observer.looped(loop)
    if may_return:
        jumps.after_returning_loop(ev, node.site)
    return jumps.land(ev, start, OF_LOOPS, None, node.site)


def _is_elementwise(loop: ir.Loop) -> bool:
    """A counted loop that only assigns elements is worth unrolling: each then keeps its own origin."""
    body = loop.body.statements if isinstance(loop.body, ir.Block) else []
    return (
        loop.step is not None
        and len(body) == 1
        and isinstance(body[0], ir.Assign)
        and isinstance(body[0].target, ir.Index)
    )


def _range_loop(ev: Evaluator, node: ir.RangeLoop, scope: Scope) -> Flow:
    assert isinstance(node.variable, ir.Variable)
    held = expressions.evaluate(ev, node.range, scope)
    if isinstance(held, Place) and isinstance(held.type, Class) and held.type.template.qualified_name == "std::array":
        for key, of in memory.parts(ev, held.type) or ():
            held = Place(types.bare(of), memory.field(ev, held.cell, key, of), held.const)
    if isinstance(held, Braced):
        items = held.items
    elif isinstance(held, Place) and isinstance(held.type, types.Array):
        of, listed = types.bare(held.type.of), range(len(memory.parts(ev, held.type) or ()))
        indexes = [number(index, types.INT) for index in listed] or [unknown("each", types.INT)]
        items = [Place(of, windows.element(ev, held.cell, index, of, False)) for index in indexes]
    else:
        item = Term("load", types.UNKNOWN, (expressions.rvalue(ev, held), unknown("each", types.INT)))
        is_writable = isinstance(held, Place) and not held.const
        items = [Place(item.type, windows.part_of(ev, held.cell, item, node.site)) if is_writable else item]
    may_return = False
    for item in items:
        if isinstance(item, Place):
            names.access(ev, item.cell, node.site)
        each = ir.Variable(
            node.variable.name,
            node.site,
            node.variable.type,
            ir.Name("(item)", node.site),
            bindings=node.variable.bindings,
        )
        loop = memory.enter(ev, None, node.site, "loop")
        try:
            flow = run_block(ev, [each, node.body], Scope({"(item)": item}, scope))
            may_return = jumps.may_return(ev, loop, flow) or may_return
        finally:
            memory.leave_loop(ev, loop)
    if may_return:
        jumps.after_returning_loop(ev, node.site)
    return None


def _switch(ev: Evaluator, node: ir.Switch, scope: Scope) -> Flow:
    labelled = [index for index, (label, _) in enumerate(node.cases) if label is not None]
    return _choose_case(ev, node, _tested(ev, node.subject, scope, node.site), labelled, scope)


def _choose_case(ev: Evaluator, node: ir.Switch, subject: Term, labelled: list[int], scope: Scope) -> Flow:
    if not labelled:
        return next((_run_from(ev, node, i, scope) for i, (label, _) in enumerate(node.cases) if label is None), None)
    label = expressions.evaluate_constant(ev, node.cases[labelled[0]][0], scope)  # type: ignore[arg-type]
    condition = expressions.rvalue(ev, operators.binary(ev, "==", subject, label, node.site))
    taken = partial(_run_from, ev, node, labelled[0], scope)
    passed = partial(_choose_case, ev, node, subject, labelled[1:], scope)
    if condition.const is not None and ev.constant:
        return taken() if condition.const else passed()
    return jumps.branch(ev, condition, lambda _ev, arm, _scope: arm(), taken, passed, scope, node.site, False)


def _run_from(ev: Evaluator, node: ir.Switch, start: int, scope: Scope) -> Flow:
    following = [statement for _, statements in node.cases[start:] for statement in statements]
    end = next((i + 1 for i, s in enumerate(following) if isinstance(s, ir.Jump)), len(following))
    return jumps.land(ev, ev.guard, ("break",), run_block(ev, following[:end], scope.block()), node.site)


def _jump(ev: Evaluator, node: ir.Jump, scope: Scope) -> Flow:
    value = None if node.value is None else HANDLERS[type(node.value)](ev, node.value, scope)
    if node.kind == "return":
        if value is not None:
            value = invocation.returned(ev, value, node.site, scope)
            ev.frame.returns.append((ev.guard, value))
            if ev.temporaries:
                lifetime.hand_to_caller(ev, value)
        ev.observer.returned(node.site, value)
    elif type(value) is Place and type(value.type) is Class and holds_leaves(value.cell):
        ev.trouble("Params are thrown", node.site)
    return node.kind


def _try(ev: Evaluator, node: ir.Try, scope: Scope) -> Flow:
    """If a handler lets control go on, the body may have stopped at any write."""
    thrown = unknown("an exception", types.BOOL)
    handled = [memory.under(ev, thrown, node.site, False, _run, handler, scope) for handler in node.handlers]
    if all(flow is not None for flow, _ in handled):
        return _run(ev, node.body, scope)
    _, written = memory.under(ev, number(1, types.BOOL), node.site, False, _run, node.body, scope)
    for writes in (written, *(writes for flow, writes in handled if flow is None)):
        for cell, (value, _, _) in writes.items():
            memory.scramble(ev, cell, "an exception may have been caught", node.site, (value,))
    return None


_STATEMENTS: dict[type, Callable[[Evaluator, Any, Scope], Any]] = {
    ir.Block: _run,
    ir.Variable: _declare_variable,
    ir.If: _if,
    ir.Loop: _loop,
    ir.RangeLoop: _range_loop,
    ir.Switch: _switch,
    ir.Jump: _jump,
    ir.Try: _try,
    ir.StaticAssert: _static_assert,
    ir.Unparsed: _unparsed,
    **dict.fromkeys((ir.Alias, ir.Using, ir.Enum, ir.Class, ir.Function), _declare),
}
HANDLERS[ir.Variable] = variable
