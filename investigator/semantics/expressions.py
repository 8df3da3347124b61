"""Evaluate types and expressions. They share one entry point, because only lookup tells them apart.

A result is a Term or a Place (a value), a Type (which includes constants and templates), a Namespace, a
Callee, or a Braced list.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec import structs

from investigator.findings import Site
from investigator.semantics import calls, memory, objects, overloads, sizes, types, validity
from investigator.semantics.scopes import Callee, Declared, FunctionInstance, Scope
from investigator.semantics.state import HANDLERS, SILENT, Evaluator, IllFormedError
from investigator.semantics.types import (
    DEPENDENT,
    VAGUE,
    Array,
    Class,
    Constant,
    Expansion,
    Opaque,
    Pack,
    Type,
    Unique,
    Variable,
)
from investigator.semantics.values import NOTHING, Braced, Cell, Place, Term, number, unknown
from investigator.syntax import ir
from investigator.syntax.spelling import spell

MAX_ARGUMENT_DEPTH = 20  # of an undecided argument that is kept as an expression; terms share their parts
_CHAR = types.SCALARS["char"]
STRING = types.pointer(types.qualified(_CHAR, True))
_ESCAPED = "a string with escapes is not measured"


def evaluate(ev: Evaluator, node: ir.Node, scope: Scope) -> Any:
    return HANDLERS[type(node)](ev, node, scope)


def evaluate_static(
    ev: Evaluator, node: Any, scope: Scope, how: Callable[[Evaluator, Any, Scope], Any] | None = None
) -> Any:
    """Evaluate where C++ requires a type or a constant. Nothing in it runs, so nothing is observed.

    The answer is the same on every call of one function instance, so the instance keeps it.
    """
    if ev.constant and ev.observer is SILENT:
        return (how or HANDLERS[type(node)])(ev, node, scope)
    known = ev.frame.known
    entry = None if known is None else known.get(id(node))
    if entry is None:
        value, notes = ev.apart(how or HANDLERS[type(node)], (node, scope), ev.frame)
        entry = (value, notes, node)
        if how is None and not notes and isinstance(value, Type) and is_closed(ev, node):
            ev.closed[node] = value
        elif known is not None and _is_static(value):
            known[id(node)] = entry
    if entry[1]:
        ev.replay(entry[1])
    return entry[0]


def is_closed(ev: Evaluator, node: ir.Node) -> bool:
    """Whether a node that has been evaluated means the same in every instantiation."""
    if type(node) is ir.Name:
        return node in ev.closed
    if type(node) is ir.Qualified or type(node) is ir.Pointer or type(node) is ir.Reference:
        return is_closed(ev, node.inner)
    return type(node) is ir.Builtin or type(node) is ir.Literal


def _is_static(value: Any) -> bool:
    if type(value) is Place:
        return bool(value.cell.is_fixed and value.cell.value.op in ("const", "external") and value.cell.is_constexpr)
    return value.const is not None if type(value) is Term else isinstance(value, Type | tuple)


def evaluate_type(ev: Evaluator, node: ir.Node, scope: Scope) -> Type:
    found: Type = ev.closed.get(node) or evaluate_static(ev, node, scope)
    if type(found) not in _TYPE_KINDS:
        raise IllFormedError(f"{spell(node)} is not a type", getattr(node, "site", None), "not-a-type")
    return found


def evaluate_constant(ev: Evaluator, node: ir.Node, scope: Scope) -> Term:
    return evaluate_static(ev, node, scope, evaluate_scalar)  # type: ignore[no-any-return]


def evaluate_scalar(ev: Evaluator, node: ir.Node, scope: Scope) -> Term:
    value = HANDLERS[type(node)](ev, node, scope)
    if type(value) is Term and type(value.type) is not Class:
        return value
    return objects.to_scalar(ev, value, site_of(node, NOWHERE))


_ARGUMENT_KINDS = frozenset(Type.__subclasses__())
_TYPE_KINDS = _ARGUMENT_KINDS - {Constant, Pack}
_DECORATED = frozenset((ir.Qualified, ir.Reference, ir.Pointer))
NOWHERE = Site("", 0)


def has_placeholder(node: ir.Node) -> bool:
    while type(node) in _DECORATED:
        node = node.inner  # type: ignore[attr-defined]
    return type(node) is ir.Auto


def rvalue(ev: Evaluator, value: Any) -> Term:
    if type(value) is Place:
        if type(value.type) is Array:
            if is_string(value):
                return value.cell.value
            return Term("address", types.decayed(types.qualified(value.type, value.const, value.space)), (), value)
        return memory.load(ev, value.cell)
    if type(value) is Term:
        return value
    kind = type(value)
    if kind is Constant:
        return Term("const", value.type, (), None, value.value)
    if kind is Opaque or kind is Variable:
        return Term("external", types.UNKNOWN, (), value)
    if kind is Callee:
        ev.observer.mentioned(value)
        return Term("function", types.FUNCTION, (), value)
    if kind is Braced:
        return _listed(ev, value)
    if kind is Unique and value.payload is not None:
        return rvalue(ev, value.payload)
    raise IllFormedError(
        f"{types.show(value) if isinstance(value, Type) else 'a namespace'} is not a value", code="not-a-value"
    )


def is_string(value: Any) -> bool:
    """Whether it is a string literal, or a constant array that holds one."""
    return (
        type(value) is Place and value.cell.value.op == "string" and value.cell.is_fixed and type(value.type) is Array
    )


def _listed(ev: Evaluator, braces: Braced) -> Term:
    items = rvalues(ev, braces.items)
    return Term("aggregate", types.UNKNOWN, (*items, NOTHING), tuple(map(memory.element_key, range(len(items)))))


def rvalues(ev: Evaluator, values: list[Any]) -> tuple[Term, ...]:
    terms = []
    for value in values:
        if type(value) is Place and type(value.type) is not Array:
            terms.append(memory.load(ev, value.cell))
        else:
            terms.append(value if type(value) is Term else rvalue(ev, value))
    return tuple(terms)


def as_place(ev: Evaluator, value: Any) -> Place:
    if type(value) is Unique and value.payload is not None:
        value = value.payload
    return value if type(value) is Place else memory.temporary(ev, rvalue(ev, value))


# Lists, and the packs in them


def _add_packs(packs: dict[str, tuple[Any, ...]], pattern: ir.Node, scope: Scope) -> None:
    for name in ir.unqualified_names(pattern, False):
        inner: Scope | None = scope
        while inner is not None and name not in inner.names:
            inner = inner.parent
        if inner is not None and type(named := inner.names[name]) is Pack:
            packs[name] = named.items


def each_of_pack(patterns: list[ir.Node], scope: Scope) -> list[tuple[Scope, bool]] | None:
    """A scope for each element of the packs that the patterns name, and whether it is itself an expansion.

    None if they name no pack.
    """
    packs: dict[str, tuple[Any, ...]] = {}
    for pattern in patterns:
        _add_packs(packs, pattern, scope)
    if len(packs) > 1 and len(set(map(len, packs.values()))) > 1:
        raise IllFormedError("packs of different lengths are expanded together")
    found = []
    for row in zip(*packs.values(), strict=True):
        is_open = Expansion in map(type, row)
        items = [item.pattern if type(item) is Expansion else item for item in row] if is_open else row
        found.append((Scope(dict(zip(packs, items, strict=True)), scope), is_open))
    return found if packs else None


def expand(ev: Evaluator, pattern: ir.Node, scope: Scope) -> list[Any] | None:
    """`pattern...`, or None if it names no pack."""
    rows = each_of_pack([pattern], scope)
    if rows is None:
        return None
    results = []
    for inner, is_open in rows:
        result = afresh(ev, HANDLERS[type(pattern)], pattern, inner)
        results.append(types.expansion(as_argument(ev, result)) if is_open else result)
    return results


def afresh(ev: Evaluator, compute: Callable[..., Any], *arguments: Any) -> Any:
    """`compute(ev, *arguments)`, for nodes that mean different things from one evaluation in this frame to the next."""
    frame = ev.frame
    if frame.known is None:
        return compute(ev, *arguments)
    ev.frame = structs.replace(frame, known=None)
    try:
        return compute(ev, *arguments)
    finally:
        ev.frame = frame


def arguments(ev: Evaluator, nodes: list[ir.Node], scope: Scope) -> list[Any]:
    values: list[Any] = []
    for node in nodes:
        if type(node) is ir.Expand:
            expanded = expand(ev, node.pattern, scope)
            values += [unknown("an unknown pack")] if expanded is None else expanded
        else:
            values.append(HANDLERS[type(node)](ev, node, scope))
    return values


def template_arguments(ev: Evaluator, nodes: list[ir.Node], scope: Scope) -> tuple[Type, ...]:
    return evaluate_static(ev, nodes, scope, _template_arguments)  # type: ignore[no-any-return]


def _template_arguments(ev: Evaluator, nodes: list[ir.Node], scope: Scope) -> tuple[Type, ...]:
    values = arguments(ev, nodes, scope)
    if _ARGUMENT_KINDS.issuperset(map(type, values)):
        return tuple(values)
    return tuple([as_argument(ev, value) for value in values])


def as_argument(ev: Evaluator, value: Any, depth: int = 0) -> Type:
    """A value as a template argument."""
    if isinstance(value, Type):
        return value
    if isinstance(value, Place) and isinstance(value.type, Class | Opaque) and value.cell.value.op != "external":
        if objects.is_integral_constant(value.type):
            return value.type.args[1]  # type: ignore[index]
        return object_argument(value)
    if isinstance(value, Callee):
        types.require_values(value.template_args or ())
        made = Unique(value.overloads.name, structs.replace(value, this=None, is_pointer=True))
        return value.overloads.memo.setdefault(("identity", value.template_args), made)  # type: ignore[no-any-return]
    term = rvalue(ev, value)
    if term.const is not None:
        return types.constant(term.const, term.type)
    if term.op == "external":
        return term.info  # type: ignore[no-any-return]
    if term.op == "cast":
        return as_argument(ev, term.args[0], depth)
    if term.op == "function" and isinstance(term.info, Callee):
        return as_argument(ev, term.info)
    if objects.is_integral_constant(term.type):
        return term.type.args[1]  # type: ignore[attr-defined, no-any-return]
    is_too_deep = depth > MAX_ARGUMENT_DEPTH
    parts = [] if is_too_deep else [as_argument(ev, part, depth + len(term.args)) for part in term.args]
    if term.op == "call" and not is_too_deep:
        named = ev.opaque(term.info.name.replace("{}", "construct"), term.info.template_args or None, VAGUE)
        receivers = int(term.info.name[0] == ".")
        text = "{}" * receivers + "{}(" + ", ".join(["{}"] * (len(parts) - receivers)) + ")"
        parts.insert(receivers, named)
    elif term.op == "unknown" or not parts:
        return ev.opaque(
            "?",
            None,
            VAGUE | types.UNSURE,
            f"a value is not a known constant: {term.info if isinstance(term.info, str) else term.op}",
        )
    else:
        text = {1: f"{term.op}({{}})", 2: f"({{}} {term.op} {{}})"}.get(
            len(parts), f"{term.op}({', '.join(['{}'] * len(parts))})"
        )
    return ev.opaque(text, tuple(parts), DEPENDENT if types.flags_of(parts) & DEPENDENT else VAGUE)


def object_argument(place: Place) -> Type:
    if place.cell.identity is None:
        place.cell.identity = Unique(place.cell.name or types.show(place.type), place)
    return place.cell.identity


def constant_of_object(ev: Evaluator, argument: Unique, to: Type, site: Site) -> Type:
    """A named object, given for a parameter of arithmetic type."""
    if not isinstance(argument.payload, Place):
        return argument
    term = objects.convert(ev, argument.payload, to, site)
    return (
        as_argument(ev, term)
        if term.const is not None
        else ev.undecided(argument.name, f"the value of {argument.name} is not known")
    )


def symbolic_parameters(ev: Evaluator, instance: FunctionInstance) -> Scope:
    """A function's scope with nothing known of its parameters but their types."""
    names: dict[str, Any] = {}
    count = 0
    for parameter, group in zip(instance.declaration.parameters, instance.parameters, strict=True):
        places = []
        for declared in group:
            of, const, space = types.split(declared)
            places.append(
                Place(
                    of,
                    memory.new_cell(ev, of, Term("parameter", of, (), count), parameter.name),
                    const,
                    space,
                    declared=declared,
                )
            )
            count += 1
        names[parameter.name] = Pack(tuple(places)) if parameter.is_pack else places[0]
    return Scope(names, instance.scope)


# The other forms


def _literal(ev: Evaluator, node: ir.Literal, scope: Scope) -> Term | Place:
    value = node.value
    if value is None:
        return Term("null", types.NULLPTR, (), None, 0)
    if isinstance(value, str):
        return _string(ev, value)
    of = types.SCALARS[node.type]
    return Term("const", of, (), None, types.wrap(value, of) if node.type == "float" else value)


def _string(ev: Evaluator, text: str) -> Place:
    """A constant array, whose value is its text. Escapes are not decoded, so they leave its length undecided."""
    is_plain = "\\" not in text
    length = (
        types.constant(len(text.encode()) + 1, types.SIZE) if is_plain else ev.undecided(f'sizeof("{text}")', _ESCAPED)
    )
    of = types.array(_CHAR, length)
    return Place(of, Cell(of, Term("string", STRING, (), text), ev.guard, ev.loop, is_fixed=True), True)


def _builtin(ev: Evaluator, node: ir.Builtin, scope: Scope) -> Type:
    found = types.FUNCTION if node.name == "(function)" else types.SCALARS.get(node.name) or ev.opaque(node.name)
    ev.closed[node] = found
    return found


def _auto(ev: Evaluator, node: ir.Auto, scope: Scope) -> Type:
    return types.UNKNOWN


def _qualified(ev: Evaluator, node: ir.Qualified, scope: Scope) -> Type:
    return types.qualified(evaluate_type(ev, node.inner, scope), node.const, node.space)


def _pointer(ev: Evaluator, node: ir.Pointer, scope: Scope) -> Type:
    to = evaluate_type(ev, node.inner, scope)
    if isinstance(to, types.Reference):
        raise IllFormedError("a pointer to a reference")
    return types.pointer(to)


def _reference(ev: Evaluator, node: ir.Reference, scope: Scope) -> Type:
    to = evaluate_type(ev, node.inner, scope)
    if types.bare(to) is types.VOID:
        raise IllFormedError("a reference to void")
    return types.reference(to, node.rvalue)


def unevaluated(ev: Evaluator, node: Any, scope: Scope, how: Callable[[Evaluator, Any, Scope], Any] = evaluate) -> Any:
    saved, notes = (ev.unevaluated, ev.constant, ev.observer, ev.asking), ev.notes
    ev.unevaluated, ev.constant, ev.observer, ev.asking, ev.notes = True, False, SILENT, scope, set()
    guard = memory.enter(ev, None, NOWHERE)
    try:
        return how(ev, node, scope)
    finally:
        memory.leave(ev, guard)
        if ev.notes:
            notes.update([note for note in ev.notes if type(note) is not Declared])  # naming a variable is no use
        (ev.unevaluated, ev.constant, ev.observer, ev.asking), ev.notes = saved, notes


def _decltype(ev: Evaluator, node: ir.Decltype, scope: Scope) -> Type:
    value = unevaluated(ev, node.operand, scope)
    if ev.substituting and type(value) is Callee and len(value.overloads.functions) > 1 and not value.template_args:
        raise IllFormedError(f"{value.overloads.name} is overloaded")
    held = value.cell.value if isinstance(value, Place) else value
    if (
        isinstance(held, Term)
        and held.type is types.UNKNOWN
        and held.args
        and isinstance(held.args[0].type, Opaque | Class)
    ):
        is_outside = held.op == "field" or (
            held.op == "call" and held.info.function is None and held.info.name[0] == "."
        )
        if is_outside and not held.args[0].type.flags & (DEPENDENT | types.UNSURE):  # the member may not even exist
            return ev.opaque("{}::(member)", (held.args[0].type,), VAGUE | types.UNSURE)
    if isinstance(value, Place):
        is_xvalue = value.temporary and type(node.operand) is ir.Call and type(value.declared) is types.Reference
        if value.declared and (is_xvalue or type(node.operand) in (ir.Name, ir.Field)) and not value.declared.flags:
            return value.declared
        of = types.qualified(value.type, value.const, value.space)
        if isinstance(node.operand, ir.Field):
            return types.qualified(value.type, False, value.space)
        if value.temporary and value.cell.name and isinstance(node.operand, ir.Call):  # a moved variable
            return types.reference(of, True)
        return of if value.temporary or isinstance(node.operand, ir.Name) else types.reference(of)
    term = rvalue(ev, value)
    if term.op == "call" and term.info.function and type(node.operand) is ir.Call and type(term.type) is Class:
        return overloads.declared_result(ev, term.info.function) or term.type  # a class stays const
    if (term.type is types.UNKNOWN or term.type.flags & DEPENDENT) and _mentions_pattern(ev, node.operand, scope):
        return ev.opaque("decltype({})", (as_argument(ev, term),), DEPENDENT)
    return term.type


def _mentions_pattern(ev: Evaluator, node: ir.Node, scope: Scope) -> bool:
    names = set(ir.unqualified_names(node))
    inner: Scope | None = scope
    while inner is not None:
        for found in (inner.names[n] for n in names & inner.names.keys()):
            items = found.items if isinstance(found, Pack) else (getattr(found, "type", found),)
            if any(isinstance(item, Type) and item.flags & DEPENDENT for item in items):
                return True
        inner = inner.parent
    return False


def braced(ev: Evaluator, node: ir.Braces, scope: Scope) -> Braced:
    items: list[Any] = []
    sites: list[Site] = []
    held: list[tuple[int, Term]] = []
    for item in node.items:
        values = arguments(ev, [item], scope)
        if values and type(values[0]) is Place:
            held.append((len(items), values[0].cell.value))
        items += values
        sites += [site_of(item, node.site)] * len(values)
    for index, value in held:
        if items[index].cell.value is not value:
            items[index] = as_it_was(items[index], value)
    return Braced(items, sites, node.designators, node.site)


def as_it_was(place: Place, value: Term) -> Place | Term:
    """An operand that was read before a later operand wrote to it."""
    return place if place.cell.fields or value.op == "uninitialized" else value


def site_of(node: ir.Node, default: Site) -> Site:
    return node.member.site if type(node) is ir.Field else getattr(node, "site", default)


def _braces(ev: Evaluator, node: ir.Braces, scope: Scope) -> Any:
    items = braced(ev, node, scope)
    if node.type is None:
        return items
    return calls.make(ev, evaluate_static(ev, node.type, scope), items.items, node.site, items)


def _this(ev: Evaluator, node: ir.This, scope: Scope) -> Term:
    this = ev.frame.this
    if this is None:
        return unknown("this")
    return Term("address", types.pointer(types.qualified(this.type, this.const)), (), this)


def _sizeof(ev: Evaluator, node: ir.Sizeof, scope: Scope) -> Any:
    if node.kind == "sizeof...":
        packs: dict[str, tuple[Any, ...]] = {}
        _add_packs(packs, node.operand, scope)
        pack = next(iter(packs.values()), None)
        if pack is not None and Expansion not in map(type, pack):
            return number(len(pack), types.SIZE)
        return ev.opaque("sizeof...({})", pack[:1] if pack else (types.UNKNOWN,), DEPENDENT if pack else VAGUE)
    value = unevaluated(ev, node.operand, scope)
    if not isinstance(value, Type | Term | Place):
        raise IllFormedError(f"{node.kind} needs a type or an object")
    of = types.bare(value if isinstance(value, Type) and not isinstance(value, Constant) else value.type)
    if of is types.VOID:
        raise IllFormedError("sizeof(void)")
    validity.require_complete(ev, of)
    size, alignment, _ = sizes.measure(ev, of)
    if size is None:
        return Term(
            "external",
            types.SIZE,
            (),
            ev.opaque(node.kind + "({})", (of,), DEPENDENT if of.flags & DEPENDENT else VAGUE),
        )
    return number(size if node.kind == "sizeof" else alignment, types.SIZE, f"{node.kind}({types.show(of)})")


def _unmodelled(ev: Evaluator, node: ir.Unmodelled, scope: Scope) -> Term:
    values = [value for value in arguments(ev, node.operands, scope) if isinstance(value, Term | Place)]
    return unknown(node.what, types.UNKNOWN, tuple(rvalue(ev, value) for value in values))


def _unexpanded(ev: Evaluator, node: ir.Expand, scope: Scope) -> Any:
    raise IllFormedError("a pack expansion outside a list")


HANDLERS.update(
    {
        ir.Literal: _literal,
        ir.Builtin: _builtin,
        ir.Auto: _auto,
        ir.Qualified: _qualified,
        ir.Pointer: _pointer,
        ir.Reference: _reference,
        ir.Decltype: _decltype,
        ir.Braces: _braces,
        ir.This: _this,
        ir.Sizeof: _sizeof,
        ir.Unmodelled: _unmodelled,
        ir.Expand: _unexpanded,
    }
)
