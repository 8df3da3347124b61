"""Evaluate names and member accesses, as values and as the targets of assignments."""

from __future__ import annotations

from functools import partial
from operator import attrgetter
from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    calls,
    classes,
    expressions,
    lookup,
    memory,
    overloaded,
    pointers,
    templates,
    types,
    visibility,
)
from investigator.semantics.scopes import TYPE_OR_NAMESPACE, Callee, FieldInfo, Namespace, Overloads, Scope
from investigator.semantics.state import CORE, HANDLERS, Evaluator, IllFormedError
from investigator.semantics.types import (
    DEPENDENT,
    Class,
    Opaque,
    Type,
    Unique,
    Variable,
)
from investigator.semantics.values import Cell, Place, holds_leaves, unknown
from investigator.syntax import ir
from investigator.syntax.spelling import spell


def entity_named(ev: Evaluator, node: ir.Name, scope: Scope, is_qualifier: bool = False) -> Any:
    """What a name denotes, before its template arguments are applied."""
    entry = ev.entities.get(node)
    if entry is not None:
        if entry[1]:
            ev.replay(entry[1])
        return entry[0]
    if node.scope is None:
        found = lookup.in_enclosing_scopes(ev, node, scope, is_qualifier)
        if found is not None:
            return found
        home, is_closed = None, True
    else:
        home = ev.closed.get(node.scope) or _qualifier(ev, node.scope, scope)
        if type(home) is Class:
            return _member_of_type(ev, home, node, scope)
        is_closed = type(node.scope) is ir.GlobalScope or node.scope in ev.closed
    found, own = ev.noting(_find, node, scope, home, is_qualifier)
    if type(found) is Opaque and not is_qualifier and not found.is_vague:
        ev.external_names.add(found.name)
    if is_closed and CORE not in own:
        ev.entities[node] = found, own
        if not own and node.args is None and isinstance(found, TYPE_OR_NAMESPACE):
            ev.closed[node] = found
    return found


def _find(ev: Evaluator, node: ir.Name, scope: Scope, home: Any, is_qualifier: bool) -> Any:
    if home is None:
        return lookup.in_namespaces(ev, node, scope, is_qualifier) or lookup.not_found(ev, node, None)
    if type(home) is not Namespace:
        return _member_of_type(ev, types.bare(home), node, scope)
    while scope.parent is not None:
        scope = scope.parent
    return lookup.qualified(ev, home, node.name, scope.position) or lookup.not_found(ev, node, home)


def _is_declared(ev: Evaluator, node: ir.Name, scope: Scope) -> bool:
    found = lookup.in_enclosing_scopes(ev, node, scope, False) or lookup.in_namespaces(ev, node, scope, False)
    return found is not None and not isinstance(found, Type)


def _qualifier(ev: Evaluator, node: ir.Node, scope: Scope) -> Any:
    if type(node) is not ir.Name:
        return ev.root if type(node) is ir.GlobalScope else expressions.evaluate_type(ev, node, scope)
    found = entity_named(ev, node, scope, True)
    if node.args is not None:
        if type(found) is Opaque and node.scope is None and _is_declared(ev, node, scope):
            raise IllFormedError(f"the comparison with {node.name} was not read correctly", node.site, "unparsed")
        found = templates.apply(ev, found, templates.arguments_for(ev, found, node.args, scope), node.site)
    if not isinstance(found, TYPE_OR_NAMESPACE):
        raise IllFormedError(f"{spell(node)} is not a class or namespace", node.site)
    return found


def _member_of_type(ev: Evaluator, outer: Type, node: ir.Name, scope: Scope) -> Any:
    if ev.substituting:
        visibility.require(ev, outer, node, scope)
    if isinstance(outer, Class):
        found = classes.member(ev, outer, node.name)
        if type(found) is Class:
            found.named_through[outer] = None
    elif isinstance(outer, types.Enum):
        found = outer.enumerators.get(node.name)
    elif isinstance(outer, Opaque | Variable):
        return lookup.opaque_member(ev, outer, node.name, node.site)
    else:
        found = None
    if found is None:
        raise IllFormedError(f"{types.show(outer)} has no member {node.name}", node.site, "no-member")
    return found


def name(ev: Evaluator, node: ir.Name, scope: Scope, is_target: bool = False) -> Any:
    if node.scope is not None:
        return ev.closed.get(node) or _looked_up(ev, node, scope, is_target)
    found = scope.names.get(node.name)
    if type(found) is Place and node.args is None:
        return found
    if found is None:
        if node in ev.closed:
            return ev.closed[node]
        inner = scope
        while inner.owner is None and inner.parent is not None:
            inner = inner.parent
            if node.name in inner.names:
                found = inner.names[node.name]
                break
        else:
            found = inner.owner and inner.owner.plain_members.get(node.name)
            if type(found) is FieldInfo:
                return _field(ev, ev.frame.this, found, node.site, is_target)
            if found is None:
                return _looked_up(ev, node, scope, is_target)
    if node.args is None and type(found) is not Overloads and type(found) is not Unique:
        return found
    return _denoted(ev, found, node, scope, ev.frame.this, True)


def _looked_up(ev: Evaluator, node: ir.Name, scope: Scope, is_target: bool) -> Any:
    """A name that is neither a local nor a member met before. If it is closed, its meaning is kept."""
    found = entity_named(ev, node, scope)
    if type(found) is FieldInfo:
        return _field(ev, ev.frame.this, found, node.site, is_target)
    if node not in ev.entities or ev.entities[node][1] or node in ev.open:
        return _denoted(ev, found, node, scope, ev.frame.this, node.scope is None)
    if node in ev.closed:
        return found
    value, own = ev.noting(_denoted, found, node, scope, ev.frame.this, node.scope is None)
    is_member = type(found) is Overloads and any(map(attrgetter("owner"), found.functions))
    if own or is_member or not all(map(partial(expressions.is_closed, ev), node.args or ())):
        ev.open.add(node)
    else:
        ev.closed[node] = value
    return value


def _denoted(ev: Evaluator, found: Any, node: ir.Name, scope: Scope, this: Place | None, is_unqualified: bool) -> Any:
    """The value or type that an entity gives where a name uses it."""
    args = None if node.args is None else templates.arguments_for(ev, found, node.args, scope)
    if type(found) is Overloads:
        if not found.functions or found.functions[0].owner is None:
            return Callee(found, args, None, is_unqualified)
        return Callee(found, args, this, False, node.scope is None)
    if args is not None:
        return templates.apply(ev, found, args, node.site)
    return found.payload if type(found) is Unique and found.payload is not None else found


def _field(ev: Evaluator, this: Place | None, info: FieldInfo, site: Site, is_target: bool) -> Place:
    of, const, space = info.type.split
    if this is None:  # in `sizeof` or `decltype`
        return Place(of, memory.new_cell(ev, of, unknown(info.key, of)), const, space, False, None, info.type)
    if info.key in this.cell.type.clashing_fields:
        return Place(
            of,
            memory.new_cell(ev, of, unknown(f"{info.key}, which is in two bases or a virtual one", of)),
            const,
            space,
        )
    fields = this.cell.fields
    cell = fields[info.key] if fields and info.key in fields else memory.field(ev, this.cell, info.key, of)
    if not is_target:
        access(ev, cell, site)
    if info.overlaps:
        _share_storage(ev, this, info, site, is_target)
    if type(info.type) is types.Reference:
        return Place(of, cell, const, space, False, None, info.type)
    const = const or (this.const and not info.is_mutable)
    return Place(of, cell, const, space, this.temporary, None, info.type, this.cell, info.bits)


def _share_storage(ev: Evaluator, this: Place, info: FieldInfo, site: Site, is_target: bool) -> None:
    """Whoever names one member of a union may write it, and so the others."""
    for other in info.overlaps:
        cell = memory.field(ev, this.cell, other.key, other.type)
        if not is_target and holds_leaves(cell) and not holds_leaves(memory.field(ev, this.cell, info.key, info.type)):
            ev.trouble("Params are read through another member of a union", site)
        if not this.const:
            memory.scramble(ev, cell, "it shares a union's storage", site)


def access(ev: Evaluator, cell: Cell, site: Site) -> None:
    """Note that a field or element is named for its value."""
    cell.is_read = True
    if cell.leaves or cell.is_member:
        ev.observer.accessed(cell, site)


def member_access(ev: Evaluator, node: ir.Field, scope: Scope, is_target: bool = False) -> Any:
    base, member = node.base, node.member
    if node.arrow and type(base) is ir.This and (this := ev.frame.this) is not None:
        if this.temporary or this.space:
            this = Place(this.type, this.cell, this.const)
    else:
        value = target(ev, base, scope) if is_target and not node.arrow else HANDLERS[type(base)](ev, base, scope)
        if node.arrow:
            value = pointers.arrow(ev, value, member.site)
        this = value if type(value) is Place else expressions.as_place(ev, value)
    of = this.type
    if type(member.scope) is ir.GlobalScope:
        raise IllFormedError(f"::{member.name} is no member", member.site, "no-member")
    if member.scope is not None:
        of = types.bare(expressions.evaluate_type(ev, member.scope, scope))
    if ev.substituting:
        visibility.require(ev, of, member, scope)
    if type(of) is Class:
        found = of.plain_members.get(member.name) or classes.member(ev, of, member.name)
        if type(found) is FieldInfo:
            return _field(ev, this, found, member.site, is_target)
        if found is None:
            raise IllFormedError(f"{types.show(of)} has no member {member.name}", member.site, "no-member")
        if type(found) is not Opaque:
            return _denoted(ev, found, member, scope, this, False)
    elif type(of) is not Opaque and type(of) is not Variable:
        raise IllFormedError(f"{types.show(of)} has no member {member.name}", member.site, "no-member")
    args = None if member.args is None else expressions.template_arguments(ev, member.args, scope)
    return calls.OutsideMember(this, member.name, args, member.site)


def _member(ev: Evaluator, node: ir.Field, scope: Scope, is_target: bool = False) -> Any:
    found = member_access(ev, node, scope, is_target)
    if type(found) is not calls.OutsideMember:
        return found
    if found.this.type.flags & DEPENDENT:
        return lookup.opaque_member(ev, found.this.type, found.name)
    cell = memory.field(ev, found.this.cell, found.name, types.UNKNOWN)
    if not is_target:
        access(ev, cell, found.site)
    return Place(cell.type, cell, found.this.const)


def target(ev: Evaluator, node: ir.Node, scope: Scope) -> Any:
    """Evaluate the left of a plain assignment, which is not a read."""
    if type(node) is ir.Name:
        return name(ev, node, scope, True)
    if type(node) is ir.Field:
        return _member(ev, node, scope, True)
    if type(node) is ir.Index:
        return pointers.index(ev, node, scope, True)
    if type(node) is ir.Call:
        return calls.call(ev, node, scope, True)
    if type(node) is ir.Unary and node.op == "*":
        pointer = expressions.evaluate(ev, node.operand, scope)
        is_object = isinstance(getattr(pointer, "type", None), Class)
        result = overloaded.call(ev, "*", [pointer], node.site, scope) if is_object else None
        return result or pointers.pointee(ev, pointer, node.site)
    return expressions.evaluate(ev, node, scope)


HANDLERS.update({ir.Name: name, ir.Field: _member})
