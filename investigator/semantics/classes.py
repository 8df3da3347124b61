"""A class's members, bases, fields and assertions, from the definition that its arguments select."""

from __future__ import annotations

from typing import Any, NamedTuple

from investigator.semantics import (
    entities,
    expressions,
    lookup,
    patterns,
    selection,
    statements,
    templates,
    traits,
    types,
)
from investigator.semantics.scopes import Declared, FieldInfo, Overloads, Scope
from investigator.semantics.state import DECISIVE, Assertion, Evaluator, IllFormedError, Notes
from investigator.semantics.types import DEPENDENT, VAGUE, Class, Opaque, Type
from investigator.syntax import ir


class Layout(NamedTuple):
    """What an object of the class holds."""

    bases: list[Type]
    own: list[FieldInfo]
    by_key: dict[str, FieldInfo]  # the bases' fields too, in order
    is_known: bool  # false if a field may be missing from these
    is_aggregate: bool


class Base(NamedTuple):
    type: Type
    is_dependent: bool
    access: str


def member(ev: Evaluator, cls: Class, name: str, is_qualified: bool = True) -> Any:
    """The member, or None if the class has none. Unqualified lookup skips dependent bases."""
    if not is_qualified:
        if ev.is_computing(cls.memo, name):
            return None  # `using T = T` looks outward
        if name not in selection.select(ev, cls).declaration.by_name:
            return ev.remember(cls.memo, (name,), _visible_in_bases, cls, name)
    return ev.remember(cls.memo, name, _member, cls, name)


def _member(ev: Evaluator, cls: Class, name: str) -> Any:
    if cls.flags & DEPENDENT:
        alias = traits.TRAITS.get(f"{cls.template.name}_t") if cls.template.is_prelude and name == "type" else None
        if alias is not None:  # `enable_if<B>::type` is the pattern that `enable_if_t<B>` is
            return templates.apply(ev, alias, cls.args, cls.template.primary.declaration.site)
        return lookup.opaque_member(ev, cls, name)
    chosen = selection.select(ev, cls)
    if chosen.declaration is None:
        if chosen.is_incomplete:
            raise IllFormedError(f"{types.show(cls)} is incomplete", cls.template.primary.declaration.site)
        return ev.opaque("{}::" + name, (cls,), VAGUE, chosen.reason, cls.template.primary.declaration.site)
    if cls.template.is_routing:
        ev.notes.add(cls)
    declared = []
    for declaration in chosen.declaration.by_name.get(name, ()):
        if type(declaration) is not ir.Function or "friend" not in declaration.marks:
            declared.append(Declared(declaration, chosen.scope))
    if not declared:
        return cls if name == cls.template.name else _inherited(ev, bases(ev, cls), name)
    first = declared[0].declaration
    if type(first) is ir.Variable and not first.is_static:
        found: Any = {field.declaration: field for field in layout(ev, cls).own}[first]
    else:
        if name in ev.outside_definitions:
            declared += _outside_definitions(ev, cls, chosen, name)
        found = entities.build(ev, name, declared, cls, cls.memo)
    if not ev.notes or (type(found) is Overloads and _are_slight(ev.notes, cls)):
        cls.plain_members[name] = found
    return found


def _are_slight(notes: Notes, cls: Class) -> bool:
    """Whether a field or method can be used without leaving these notes again."""
    return not notes or (DECISIVE.isdisjoint(notes) and not cls.template.is_api)


def _visible_in_bases(ev: Evaluator, cls: Class, name: str) -> Any:
    declaration = selection.select(ev, cls).declaration
    if name == cls.template.name:
        return cls
    if not declaration.bases or ev.is_computing(cls.memo, "(bases)"):
        return None
    plain = [base.type for base in base_list(ev, cls) if not base.is_dependent and isinstance(base.type, Class)]
    found = _inherited(ev, list(plain), name)
    return None if isinstance(found, Opaque) and found.name == "{}::" + name else found


def _inherited(ev: Evaluator, from_bases: list[Type], name: str) -> Any:
    if name in (ir.CONSTRUCTOR, ir.DESTRUCTOR):
        return None
    results = [member(ev, b, name) if isinstance(b, Class) else None for b in from_bases]
    found = list(dict.fromkeys(result for result in results if result is not None))
    if len(found) > 1:
        raise IllFormedError(f"{name} is found in several base classes")
    outside = [base for base in from_bases if not isinstance(base, Class)]
    return found[0] if found else ev.opaque("{}::" + name, (outside[0],), VAGUE) if outside else None


def friends(ev: Evaluator, cls: Class, name: str) -> Overloads | None:
    """The friend functions that the class defines."""
    chosen = selection.select(ev, cls)
    found = chosen.declaration and [
        d for d in chosen.declaration.by_name.get(name, ()) if "friend" in getattr(d, "marks", ())
    ]
    if not found:
        return None
    declared = [Declared(declaration, chosen.scope) for declaration in found]
    overloads: Overloads = ev.remember(cls.memo, ("friend", name), entities.build, name, declared, None, cls.memo)
    return overloads


def _outside_definitions(ev: Evaluator, cls: Class, chosen: selection.Selection, name: str) -> list[Declared]:
    """The definitions of a member that stand outside the class's selected definition."""
    found: list[Declared] = []
    explicit: list[Declared] = []
    for entry in ev.outside_definitions.get(name, ()):
        declaration, scope = entry
        if isinstance(declaration, ir.Unparsed):
            found += [entry] if cls.template.name in declaration.text else []
            continue
        qualifier = declaration.qualifier
        if not isinstance(qualifier, ir.Name):
            continue
        heads = declaration.owner_templates
        if qualifier.name != cls.template.name and (heads or qualifier.args is not None):
            continue
        parameters = [parameter for head in heads for parameter in head]
        bound = patterns.bind_outside(ev, qualifier, parameters, scope, cls, chosen)
        if bound is not None:
            inner = Declared(declaration, Scope({}, Scope(bound, scope), cls))
            (explicit if heads and not parameters else found).append(inner)
    return found + explicit


def base_list(ev: Evaluator, cls: Class) -> list[Base]:
    return ev.remember(cls.memo, "(bases)", _evaluate_bases, cls)


def _evaluate_bases(ev: Evaluator, cls: Class) -> list[Base]:
    chosen = selection.select(ev, cls)
    if chosen.declaration is None or not chosen.declaration.bases:
        return []
    outer = Scope(chosen.scope.names, chosen.scope.parent)
    parameters: set[str] = set()
    scope: Scope | None = chosen.scope
    while scope is not None:
        parameters.update(scope.names)
        if scope.owner is not None and scope.owner is not cls and (around := selection.select(ev, scope.owner)).bound:
            parameters.update(around.declaration.by_name)
        scope = scope.parent
    found = []
    for node in chosen.declaration.bases:
        is_dependent = not parameters.isdisjoint(ir.unqualified_names(node))
        try:
            evaluated = expressions.template_arguments(ev, [node], outer)
        except IllFormedError as error:
            evaluated = (
                ev.undecided("base", f"a base of {cls.template.name} is ill-formed: {error.reason}", error.site),
            )
        level = chosen.declaration.access.levels.get(node, "public")
        found += [Base(base, is_dependent, level) for base in map(types.bare, evaluated) if not _leads_to(base, cls)]
    cls.known_bases = [base.type for base in found]
    return found


def _leads_to(base: Type, cls: Class) -> bool:
    """Whether deriving from `base` would make the class its own ancestor."""
    return base is cls or (isinstance(base, Class) and any(_leads_to(further, cls) for further in base.known_bases))


def bases(ev: Evaluator, cls: Class) -> list[Type]:
    if cls.flags & DEPENDENT or ev.is_computing(cls.memo, "(bases)") or ev.is_computing(cls.memo, selection.KEY):
        return []
    return [base.type for base in base_list(ev, cls)]


def ancestors(ev: Evaluator, cls: Class) -> list[Type]:
    """The class and all its bases, nearest first."""
    if cls.ancestry is None:
        found, notes = ev.noting(_ancestors, cls)
        is_settled = all(type(each.memo.get("(bases)")) is tuple for each in found if type(each) is Class)
        cls.ancestry = (found, notes) if is_settled else None
    else:
        found, notes = cls.ancestry
        if notes:
            ev.replay(notes)
    return found  # type: ignore[no-any-return]


def _ancestors(ev: Evaluator, cls: Class) -> list[Type]:
    found: list[Type] = [cls]
    for ancestor in found:
        if isinstance(ancestor, Class):
            found += [base for base in bases(ev, ancestor) if base not in found]
    return found


def layout(ev: Evaluator, cls: Class) -> Layout:
    return ev.remember(cls.memo, "(layout)", _layout, cls)


def _layout(ev: Evaluator, cls: Class) -> Layout:
    if cls.is_tuple:
        own = [FieldInfo(f"[{i}]", argument, None, None, cls) for i, argument in enumerate(cls.args)]
        return Layout([], own, {field.key: field for field in own}, True, False)
    chosen = selection.select(ev, cls)
    if chosen.declaration is None:
        return Layout([], [], {}, False, False)
    by_key: dict[str, FieldInfo] = {}
    is_known = is_aggregate = True
    for base in bases(ev, cls):
        inherited = layout(ev, base) if isinstance(base, Class) else None
        is_known = is_known and inherited is not None and inherited.is_known
        if inherited:
            cls.clashing_fields = cls.clashing_fields.union(base.clashing_fields, by_key.keys() & inherited.by_key)
            is_known = is_known and (cls.template.is_api or not cls.clashing_fields)
        by_key.update(inherited.by_key if inherited else {})
        cls.is_polymorphic |= base.is_polymorphic
    if chosen.declaration.access.has_virtual_base:  # whichever class is built last initializes it
        cls.clashing_fields, is_known = frozenset(by_key), False
    cls.is_polymorphic |= any(map(ir.is_virtual, chosen.declaration.members))
    own = []
    is_plain = _are_slight(ev.notes, cls)
    for declaration in chosen.declaration.members:
        if isinstance(declaration, ir.Variable) and not declaration.is_static:
            key = declaration.name if declaration.name not in by_key else f"{cls.template.name}::{declaration.name}"
            if cls.template.is_api and cls.args and type(cls.args[0]) is types.Constant:
                key += f"<{types.show_argument(cls.args[0])}>"  # a tuple derives from one such class for each index
            of, notes = ev.noting(_field_type, declaration, chosen.scope)
            bits = _bits(ev, declaration.width, chosen.scope) if declaration.width else 0
            own.append(FieldInfo(key, of, declaration, chosen.scope, cls, bits, declaration.is_mutable))
            if is_plain and _are_slight(notes, cls) and chosen.declaration.by_name[declaration.name][0] is declaration:
                cls.plain_members[declaration.name] = own[-1]
            by_key[key] = own[-1]
        elif isinstance(declaration, ir.Unparsed):
            is_known = is_known and "(" in declaration.text.partition("{")[0] and "{" in declaration.text
        elif isinstance(declaration, ir.Function) and declaration.name == ir.CONSTRUCTOR:
            is_aggregate = is_aggregate and not {"default", "delete"}.isdisjoint(declaration.marks)
        elif declaration.name == ir.CONSTRUCTOR or "virtual" in getattr(declaration, "marks", ()):
            is_aggregate = False
    in_unions = [(f, cls if cls.is_union else f.declaration.union) for f in own if f.declaration]
    for field, union in (pair for pair in in_unions if pair[1]):
        field.overlaps = tuple(other for other, shared in in_unions if shared is union and other is not field)
    return Layout(bases(ev, cls), own, by_key, is_known, is_aggregate)


def _bits(ev: Evaluator, width: ir.Node, scope: Scope) -> int:
    try:
        bits = int(expressions.evaluate_constant(ev, width, scope).const or -1)
    except IllFormedError:
        return -1
    return min(bits, 64)


def _field_type(ev: Evaluator, declaration: ir.Variable, scope: Scope) -> Type:
    try:
        return expressions.evaluate_type(ev, declaration.type, scope)
    except IllFormedError as error:
        return ev.undecided(
            declaration.name, f"the type of {declaration.name} is ill-formed: {error.reason}", declaration.site
        )


def assertions(ev: Evaluator, cls: Class) -> list[Assertion]:
    """The class's own static_asserts. Asking also notes them, for the walk in progress."""
    return ev.remember(cls.memo, "(assertions)", _assertions, cls)


def _assertions(ev: Evaluator, cls: Class) -> list[Assertion]:
    chosen = selection.select(ev, cls)
    members = chosen.declaration.members if chosen.declaration else []
    return [statements.static_assert(ev, m, chosen.scope) for m in members if isinstance(m, ir.StaticAssert)]
