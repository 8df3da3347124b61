"""Initialization and construction."""

from __future__ import annotations

from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    calls,
    classes,
    conversions,
    copying,
    expressions,
    invocation,
    lifetime,
    memory,
    outside,
    overloads,
    selection,
    types,
    validity,
)
from investigator.semantics.scopes import Callee, Declared, FieldInfo, Scope
from investigator.semantics.state import Evaluator, Frame
from investigator.semantics.types import Basic, Class, Opaque, Reference, Type
from investigator.semantics.values import Braced, CallInfo, Cell, Place, Term, alternatives, unknown
from investigator.syntax import ir
from investigator.syntax.dialect import PADDING

MAX_CONSTRUCTED_ELEMENTS = 4
_COMPOUND = frozenset((Class, Opaque, types.Array))
_RETYPED = frozenset(("address", "function", "null", "external", "string"))  # a conversion changes only their type


def convert(ev: Evaluator, value: Any, to: Type, site: Site) -> Term:
    """A value as a scalar, pointer or outside type."""
    if type(value) is Term:
        term = value
    elif type(value) is Place and type(value.type) is Basic:
        term = memory.load(ev, value.cell)
    elif type(value) is Braced:
        return memory.load(ev, initialize(ev, to, value, site))
    else:
        term = expressions.rvalue(ev, value)
    if term.type is to:
        return term
    if type(term.type) is Class and type(to) is not Opaque:
        term = to_scalar(ev, value, site, to)
    if term.op in _RETYPED:
        return Term(term.op, to, term.args, term.info, term.const)
    if term.const is not None:
        if type(to) is types.Pointer and not term.const:
            return Term("null", to, (), None, 0)
        wrapped = types.wrap(term.const, to)
        if wrapped is not None:
            return Term("const", to, (), term.info, wrapped)
    return term if term.type is to else Term("cast", to, (term,))


def cut(term: Term, bits: int) -> Term:
    """A value as a bit-field holds it. One that is not constant keeps its origin."""
    of = getattr(term.type, "underlying", term.type)
    least = -(1 << bits - 1) if bits > 0 and getattr(of, "kind", "") == "signed" else 0
    if term.const is not None and bits > 0:
        return Term("const", term.type, (), term.info, (int(term.const) - least) % (1 << bits) + least)
    fits = (option.const is None or 0 <= option.const - least < 1 << max(bits, 0) for option in alternatives(term))
    return term if all(fits) else unknown("it is cut to fit a bit-field", term.type, (term,))


def to_scalar(ev: Evaluator, value: Any, site: Site, wanted: Type | None = None) -> Term:
    """A value as an operand: an object of class type goes through its conversion operator."""
    term = value if type(value) is Term else expressions.rvalue(ev, value)
    of = term.type
    if type(of) is Class:
        if is_integral_constant(of):
            return expressions.rvalue(ev, of.args[1])
        operators = conversions.conversion_operators(ev, of)
        if len(operators) > 1:
            operators = [each for each in operators if overloads.declared_result(ev, each) is wanted]
        if len(operators) == 1:
            this = expressions.as_place(ev, value)
            return expressions.rvalue(ev, invocation.invoke(ev, operators[0], this, [], site))
        if not of.template.is_api and ir.CONVERSION in getattr(selection.select(ev, of).declaration, "by_name", ()):
            return unknown("its conversion operator is undecided", wanted or types.UNKNOWN, (term,))
    return term


def is_integral_constant(of: Type) -> bool:
    return isinstance(of, Class) and of.template.is_prelude and of.template.name == "integral_constant"


def bind(ev: Evaluator, declared: Type, value: Any, site: Site, name: str = "") -> Place:
    """A new variable or parameter: a reference names the same cell, anything else a new one."""
    of, const, space = declared.split
    if type(declared) is not Reference:
        is_ready = type(value) is Term and value.type is of
        if is_ready or type(of) is Basic:
            term = value if is_ready else convert(ev, value, of, site)
            return Place(of, Cell(of, term, ev.guard, ev.loop, name, site, None, (), const), const, space)
    elif type(value) is Place:
        source = value.type
        if declared.rvalue and not value.cell.name:
            value.cell.name = name  # so that moving from it copies
        if source is of:
            return Place(of, value.cell, const, space or value.space, False, None, declared)
        is_related = type(source) is Class and type(of) is Class and of in classes.ancestors(ev, source)
        if is_related or type(of) is types.Array or ((of.flags | source.flags) & types.OPAQUE and not _is_scalar(of)):
            return Place(source if of.is_vague else of, value.cell, const, space or value.space, False, None, declared)
    cell = initialize(ev, of, value, site)
    lifetime.begin(ev, cell, site)
    cell.name = name
    cell.is_fixed = const and cell.fields is None
    reference = declared if type(declared) is Reference else None
    return Place(cell.type if type(of) is types.Array else of, cell, const, space, False, None, reference)


def _is_scalar(of: Type) -> bool:
    return isinstance(of, types.Basic | types.Pointer | types.Enum)


def initialize(ev: Evaluator, of: Type, value: Any, site: Site) -> Cell:
    """Copy-initialization from one value."""
    if type(value) is Braced:
        return construct(ev, of, value.items, value.site, value)
    if type(of) in _COMPOUND:
        return copying.copied(ev, of, value, site, False) or _constructed(ev, of, [value], site, None, True)
    return Cell(of, convert(ev, value, of, site), ev.guard, ev.loop, "", site)


def construct(ev: Evaluator, of: Type, args: list[Any] | None, site: Site, braces: Braced | None = None) -> Cell:
    """A new object. With `args` None it is default-initialized, with none value-initialized."""
    if type(of) in _COMPOUND:
        copied = copying.copied(ev, of, args[0], site, braces is not None) if args and len(args) == 1 else None
        return copied or _constructed(ev, of, args, site, braces)
    if not args:
        return memory.new_cell(ev, of, Term("uninitialized", of) if args is None else memory.zero(of), "", site)
    if len(args) > 1:
        ev.trouble(f"too many initializers for {types.show(of)}", site, "too-many-initializers")
    return initialize(ev, of, args[0], site)


def _constructed(
    ev: Evaluator, of: Any, args: list[Any] | None, site: Site, braces: Braced | None, is_implicit: bool = False
) -> Cell:
    """A new array, object or outside object that is no copy."""
    cell = Cell(of, Term("uninitialized" if args is None else "zero", of), ev.guard, ev.loop, "", site)
    if type(of) is types.Array:
        _fill_array(ev, cell, of, args, site, braces)
        return cell
    if type(of) is Opaque:
        ev.observer.named(of, site)
    else:
        if not ev.constant:
            classes.ancestors(ev, of)
            ev.observer.built(of, site)
        if (ev.constant or not of.template.is_api) and is_modelled(ev, of):
            if of.template.is_api or not (ev.unevaluated or (ev.summarizing and not of.is_tuple)):
                construct_in(ev, cell, of, args, site, braces, is_implicit)
                return cell
            if args is not None and validity.is_probing(ev):
                validity.require_constructible(ev, cell, of, args, site, braces)
            if args:
                cell.value = _made(ev, of, args, site)
            return cell
    if args is not None:
        cell.value = _made(ev, of, args, site)
        if args:
            ev.observer.called(cell.value, args)
            if type(of) is Opaque and not (ev.constant or ev.unevaluated):
                outside.keeps(ev, cell.value)
    return cell


def _made(ev: Evaluator, of: Type, args: list[Any], site: Site) -> Term:
    """A construction that is not walked."""
    return Term("call", of, expressions.rvalues(ev, args), CallInfo("{}", site, (of,)))


def is_modelled(ev: Evaluator, cls: Class) -> bool:
    return not cls.flags & types.DEPENDENT and selection.select(ev, cls).declaration is not None


def construct_in(
    ev: Evaluator,
    cell: Cell,
    cls: Class,
    args: list[Any] | None,
    site: Site,
    braces: Braced | None = None,
    is_implicit: bool = False,
) -> None:
    """Initialize the part of `cell` that is a `cls`: all of it, or a base."""
    ev.step()
    layout = classes.layout(ev, cls)
    classes.assertions(ev, cls)
    if cls.is_tuple or (layout.is_aggregate and braces is not None):
        items = braces or Braced(args or [], [site] * len(args or ()), None, site)
        if items.items and not (layout.is_known and (items.designators or _fills_in_order(ev, cls))):
            cell.value = Term(
                "unknown", cls, tuple(expressions.rvalue(ev, i) for i in items.items), "fields that could not be read"
            )
            return
        used = fill(ev, cell, cls, items, 0) if args is not None else 0
        if used < len(items.items):
            ev.trouble(f"too many initializers for {cls.template.qualified_name}", items.site, "too-many-initializers")
        return
    found = conversions.constructors(ev, cls)
    if found is None or (not args and all(f.owner is not cls for f in found.functions)):
        if args:
            ev.trouble(f"{cls.template.qualified_name} has no constructor for these arguments", site, "no-overload")
            cell.value = Term("unknown", cls, tuple(expressions.rvalue(ev, a) for a in args), "no constructor")
        else:
            initialize_members(ev, Place(cls, cell), cls, [], None, site)
        return
    if not args and any(f.declaration.lower_body and not f.declaration.parameters for f in found.functions):
        cell.value = Term("uninitialized", cls)
    if is_implicit:
        found = found.implicit
    if braces is not None and args and found.of_lists.functions:
        found, args = found.of_lists, [braces]
    callee = Callee(found, None, Place(cls, cell))
    calls.call_overloads(ev, callee, args or [], site)
    if found.functions and found.functions[-1].owner is not cls:
        for inherited in calls.resolve(ev, callee, args or [])[:1]:
            _finish_inherited(ev, Place(cls, cell), cls, inherited.function.owner, site)


def _finish_inherited(ev: Evaluator, this: Place, cls: Class, built: Class | None, site: Site) -> None:
    """A constructor of the base `built` has run. All else gets its default."""
    if cls is built:
        return
    layout = classes.layout(ev, cls)
    for base in layout.bases:
        if isinstance(base, Class) and built in classes.ancestors(ev, base):
            _finish_inherited(ev, this, base, built, site)
        elif isinstance(base, Class):
            construct_in(ev, this.cell, base, None, site)
    for field in layout.own:
        _default_field(ev, Place(cls, this.cell), field, site, is_zeroed=False)


def _fills_in_order(ev: Evaluator, cls: Class) -> bool:
    """An anonymous struct or union takes one initializer for all its fields, which is not followed."""
    declaration = None if cls.is_tuple else selection.select(ev, cls).declaration
    return declaration is None or not declaration.has_anonymous_member


def fill(ev: Evaluator, cell: Cell, of: Type, braces: Braced, start: int) -> int:
    """Aggregate initialization from `braces.items[start:]`, with brace elision. Returns the next item's index."""
    slots: list[FieldInfo | Type] = []
    if isinstance(of, Class):
        layout = classes.layout(ev, of)
        slots += [*layout.bases, *(layout.own[:1] if of.is_union and not braces.designators else layout.own)]
        slots = [slot for slot in slots if getattr(slot, "key", "").rpartition("::")[2] != PADDING]
    elif isinstance(of, types.Array):
        count = len(braces.items) - start if of.count is None else min(of.count, max(len(braces.items) - start, 0))
        slots += [FieldInfo(f"[{i}]", of.of, None, None, None) for i in range(count)]  # type: ignore[arg-type]
    at = start
    for slot in slots:
        wanted = braces.designators[at] if braces.designators and at < len(braces.items) else None
        is_given = at < len(braces.items) and (wanted is None or (isinstance(slot, FieldInfo) and slot.key == wanted))
        if not isinstance(slot, FieldInfo):
            if is_given and _elides(ev, slot, braces.items[at]):
                at = fill(ev, cell, slot, braces, at)
                continue
            value = braces.items[at] if is_given else Braced([], [], None, braces.site)
            adopt(ev, cell, initialize(ev, slot, value, braces.site))
        elif not is_given:
            _default_field(ev, Place(of, cell), slot, braces.site, is_zeroed=True)
        elif _elides(ev, types.bare(slot.type), braces.items[at]):
            inner = memory.field(ev, cell, slot.key, slot.type)
            at = fill(ev, inner, inner.type, braces, at)
            continue
        else:
            set_field(ev, cell, slot, bind(ev, slot.type, braces.items[at], braces.sites[at]).cell)
        at += is_given
    return at


def _elides(ev: Evaluator, of: Type, value: Any) -> bool:
    """Whether a value starts an inner aggregate's own items, its braces left out."""
    is_aggregate = isinstance(of, types.Array) or (
        isinstance(of, Class) and not of.template.is_api and classes.layout(ev, of).is_aggregate
    )
    if not is_aggregate or type(value) is Braced:
        return False
    if expressions.is_string(value) and isinstance(of, types.Array):
        return not isinstance(types.bare(of.of), types.Basic)  # a string fills an array of characters whole
    return conversions.rank(ev, conversions.describe(value), of) is None


def adopt(ev: Evaluator, cell: Cell, base: Cell) -> None:
    lifetime.keep(ev, base)
    cell.fields = {**(cell.fields or {}), **(base.fields or {})}


def set_field(ev: Evaluator, cell: Cell, field: FieldInfo, part: Cell) -> None:
    if cell.fields is None:
        cell.fields = {}
    cell.fields[field.key] = part
    if field.bits:
        part.value = cut(part.value, field.bits)
    if not isinstance(field.type, types.Reference):
        part.name, part.is_fixed = field.key, False
        if ev.temporaries:
            lifetime.keep(ev, part)
        if cell.is_member:
            memory.mark_members(part)
            ev.observer.stored(part, part.site or cell.site)  # type: ignore[arg-type]


def _fill_array(
    ev: Evaluator, cell: Cell, of: types.Array, args: list[Any] | None, site: Site, braces: Braced | None
) -> None:
    if braces is not None and braces.items:
        if fill(ev, cell, of, braces, 0) < len(braces.items):
            ev.trouble(f"too many initializers for {types.show(of)}", site, "too-many-initializers")
        if of.length is None:
            cell.type = types.array(of.of, types.constant(len(cell.fields or ()), types.SIZE))
    elif args:
        cell.value = expressions.rvalue(ev, args[0])
    element = types.bare(of.of)
    if isinstance(element, Class) and not element.template.is_api:
        _construct_rest(ev, cell, of.count or 0, element, None if args is None else [], site)


def _construct_rest(ev: Evaluator, array: Cell, count: int, of: Class, args: list[Any] | None, site: Site) -> None:
    """Build the elements that no initializer was given for. In a long array, one stands for all."""
    listed = range(min(count, memory.MAX_LISTED_ELEMENTS + 1))
    keys = [key for key in map(memory.element_key, listed) if key not in (array.fields or ())]
    model = construct(ev, of, args, site) if keys and count > MAX_CONSTRUCTED_ELEMENTS else None
    if model is not None and _holds_no_values(model):
        return
    if count > memory.MAX_LISTED_ELEMENTS:
        array.value = Term("unknown", array.type, (), "the default values of a long array")
        return
    for key in keys:
        part = construct(ev, of, args, site) if model is None else memory.copy(ev, model, of)
        set_field(ev, array, FieldInfo(key, of, None, None, of), part)


def _holds_no_values(cell: Cell) -> bool:
    if cell.fields:
        return all(map(_holds_no_values, cell.fields.values()))
    return cell.value.op in ("zero", "uninitialized") or cell.value.const == 0


def _default_field(ev: Evaluator, this: Place, field: FieldInfo, site: Site, is_zeroed: bool) -> None:
    declaration, of = field.declaration, types.bare(field.type)
    is_object = isinstance(of, Class | Opaque) or (isinstance(of, types.Array) and isinstance(of.of, Class))
    if not is_object and (declaration is None or declaration.init is None):
        return
    frame = ev.frame
    if frame.this is None or frame.this.cell is not this.cell or frame.known is not None:
        ev.frame = Frame(frame.function, this, frame.site, frame.caller, frame.depth)
    try:
        if declaration is not None and declaration.init is not None and field.scope is not None:
            value = expressions.evaluate(ev, declaration.init, field.scope)
            part = bind(ev, field.type, value, declaration.site).cell
        else:
            where = site if is_zeroed or declaration is None else declaration.site
            braces = Braced([], [], None, where) if is_zeroed or this.cell.value.op == "zero" else None
            part = construct(ev, of, None if braces is None else [], where, braces)
    finally:
        ev.frame = frame
    set_field(ev, this.cell, field, part)


def _given(ev: Evaluator, cls: Class, initializers: list[tuple[ir.Name, ir.Node]], scope: Scope) -> dict[Any, Declared]:
    """The initializer of each field or base that has one."""
    own = {field.declaration.name: field for field in classes.layout(ev, cls).own if field.declaration}
    given: dict[Any, Declared] = {}
    for name, node in initializers:
        if name.name in own and name.scope is None:
            given[own[name.name]] = Declared(node, scope)
        elif type(node) is not ir.Expand:
            given[types.bare(expressions.evaluate_type(ev, name, scope))] = Declared(node, scope)
        else:
            for inner, _ in expressions.each_of_pack([name, node.pattern], scope) or ():
                base = expressions.afresh(ev, expressions.evaluate, name, inner)
                given[types.bare(base)] = Declared(node.pattern, inner)
    return given


def _written(ev: Evaluator, initializer: ir.Braces | ir.Call, scope: Scope) -> tuple[list[Any], Braced | None]:
    if isinstance(initializer, ir.Call):
        return expressions.arguments(ev, initializer.args, scope), None
    braces = expressions.braced(ev, initializer, scope)
    return braces.items, braces


def initialize_members(
    ev: Evaluator, this: Place, cls: Class, initializers: list[tuple[ir.Name, ir.Node]], scope: Scope | None, site: Site
) -> None:
    """What a constructor does before its body."""
    layout = classes.layout(ev, cls)
    given = _given(ev, cls, initializers, scope) if initializers and scope else {}
    for part in [cls] if cls in given else [*layout.bases, *layout.own]:
        args, braces, where = None, None, site
        if part in given:
            written, inner = given[part]
            is_own, where = inner is scope, written.site
            args, braces = _written(ev, written, inner) if is_own else expressions.afresh(ev, _written, written, inner)
        if isinstance(part, Class):
            source = copying.copied(ev, part, args[0], where, False) if args and len(args) == 1 else None
            if source is not None or (part.template.is_api and not ev.constant) or not is_modelled(ev, part):
                adopt(ev, this.cell, source or construct(ev, part, args, where, braces))
            else:
                construct_in(ev, this.cell, part, args, where, braces)
        elif isinstance(part, FieldInfo):
            if args is None:
                _default_field(ev, this, part, site, is_zeroed=False)
            elif isinstance(part.type, types.Reference) and args:
                set_field(ev, this.cell, part, bind(ev, part.type, args[0], where).cell)
            else:
                set_field(ev, this.cell, part, construct(ev, types.bare(part.type), args, where, braces))
