"""Find what a name denotes, by C++'s rules and within one translation unit.

Invariant: a name that is not found is never bound to a namesake. It becomes an opaque name if the SDK
could declare it, and an undecided one otherwise.
"""

from __future__ import annotations

from typing import Any

from investigator.findings import Site
from investigator.semantics import classes, entities
from investigator.semantics.scopes import PRELUDE_PATH, TYPE_OR_NAMESPACE, Function, Namespace, Overloads, Scope
from investigator.semantics.state import Evaluator
from investigator.semantics.types import ALIKE, DEPENDENT, VAGUE, Class, Opaque, Type, Variable, bare, is_view, parts_of
from investigator.syntax import ir
from investigator.vocabulary import VOCABULARY

EVERYWHERE = 1 << 60  # a position that sees every declaration


def in_enclosing_scopes(ev: Evaluator, node: ir.Name, scope: Scope, types_only: bool) -> Any:
    """Unqualified lookup as far as the innermost namespace: blocks, template parameters and classes."""
    while scope.parent is not None:
        found = scope.names.get(node.name)
        if found is None and scope.owner is not None:
            found = classes.member(ev, scope.owner, node.name, False)
        if found is not None and (not types_only or isinstance(found, TYPE_OR_NAMESPACE)):
            return found
        scope = scope.parent
    return None


def in_namespaces(ev: Evaluator, node: ir.Name, scope: Scope, types_only: bool) -> Any:
    """The rest of unqualified lookup. Its answer is the same for every instantiation."""
    name = node.name
    homes = ev.homes.get(name)
    if homes is None:
        return None
    directives: list[Namespace] = []
    while scope.parent is not None:
        directives += scope.directives or ()
        scope = scope.parent
    assert scope.namespace is not None
    home, position = scope.namespace, scope.position
    if len(homes) == 1 and homes[0] in home.chain:  # no rival, so directives do not matter
        found = _own(ev, homes[0], name, position)
        return found if not types_only or isinstance(found, TYPE_OR_NAMESPACE) else None
    nominated: list[tuple[Namespace, Namespace]] = []  # each with the level at which its names appear
    for level in home.chain:
        for target in _nominated(level, position, directives if level is home else []):
            nominated.append((target, next(outer for outer in level.chain if outer in target.chain)))
        candidates = [level, *(target for target, at in nominated if at is level)]
        found = _merge(ev, name, candidates, position)
        if found is not None and (not types_only or isinstance(found, TYPE_OR_NAMESPACE)):
            return found
    return None


def _nominated(namespace: Namespace, position: int, extra: list[Namespace]) -> list[Namespace]:
    """The namespaces that using-directives reach from here, transitively."""
    if not namespace.directives and not extra:
        return extra
    found = [*extra, *(target for at, target in namespace.directives if at <= position)]
    for target in found:
        found += [inner for at, inner in target.directives if at <= position and inner not in found]
    return found


def qualified(ev: Evaluator, namespace: Namespace, name: str, position: int) -> Any:
    homes = ev.homes.get(name)
    if homes is None or homes == [namespace]:
        return homes and _own(ev, namespace, name, position)
    own = [
        namespace,
        *(target for _, target in namespace.directives if target.parent is namespace and target.name.startswith("(")),
    ]
    return _merge(ev, name, own, position) or _merge(ev, name, _nominated(namespace, position, []), position)


def _own(ev: Evaluator, namespace: Namespace, name: str, position: int) -> Any:
    builtin = namespace.builtins.get(name)
    if builtin is not None:
        if builtin in ALIKE:
            ev.notes.add(builtin)
        return builtin
    child = namespace.children.get(name)
    if child is not None:
        return child if child.position <= position else None
    declared = namespace.table.get(name)
    if not declared or declared[0].scope.position > position or ev.is_computing(namespace.memo, name):
        return None
    found = ev.remember(namespace.memo, name, entities.build, name, declared, None, namespace.memo)
    if isinstance(found, Overloads) and declared[-1].scope.position > position:
        visible = [f for f in found.functions if _first_position(f) <= position]
        if len(visible) < len(found.functions):
            return Overloads(name, visible, found.builtin, found.unread)
    return found


def _first_position(function: Function) -> int:
    scope = function.declarations[0].scope
    return scope.position


def _merge(ev: Evaluator, name: str, namespaces: list[Namespace], position: int) -> Any:
    found: dict[Any, Namespace] = {}
    for namespace in namespaces:
        if name in namespace.table or name in namespace.children or name in namespace.builtins:
            entity = _own(ev, namespace, name, position)
            if entity is not None:
                found.setdefault(entity, namespace)
    if len(found) <= 1:
        return next(iter(found), None)
    if all(isinstance(entity, Overloads) for entity in found):
        return entities.join(name, list(found))
    real = [entity for entity, home in found.items() if not _is_prelude(home, name)]
    if len(real) <= 1:
        return next(iter(real or found))
    homes = " and ".join(sorted(found[entity].qualified_name or "the global namespace" for entity in real))
    return ev.undecided(name, f"the name {name} is ambiguous: it is declared in {homes}")


def _is_prelude(namespace: Namespace, name: str) -> bool:
    if name in namespace.children:
        return False
    return name in namespace.builtins or namespace.table[name][-1].declaration.site.path == PRELUDE_PATH


def not_found(ev: Evaluator, node: ir.Name, namespace: Namespace | None) -> Opaque:
    """What stands for a name that lookup did not find in `namespace`, or anywhere."""
    text = f"{namespace.qualified_name}::{node.name}".lstrip(":") if namespace else node.name
    is_global = namespace is None or namespace.parent is None
    if namespace is None or namespace.is_open:
        if is_global and node.name in VOCABULARY.library_namespaces:
            return _undeclared(ev, text, node.site)
        is_sdk = VOCABULARY.sdk.globals.search(text)
        if is_global and ev.lacks_own_headers and not is_sdk and _may_be_anything(ev, node.site):
            return ev.opaque(
                text, None, VAGUE, f"{text} is not declared, and a header of the checkout is missing", node.site
            )
        return ev.opaque(text)
    return _undeclared(ev, text, node.site)


def _undeclared(ev: Evaluator, text: str, site: Site | None) -> Opaque:
    if site is not None:
        ev.undeclared.setdefault(text, site)
    reason = f"{text} is not declared in any header that the file includes"
    return ev.opaque(text, None, VAGUE if _may_be_anything(ev, site) else 0, reason, site)


def _may_be_anything(ev: Evaluator, site: Site | None) -> bool:
    """A library header that lacks none of its own includes cannot be naming an alias that was lost."""
    return ev.lacks_library_headers or site is None or not VOCABULARY.paths.library.search(site.path)


def opaque_member(ev: Evaluator, outer: Type, name: str, site: Site | None = None) -> Type:
    if isinstance(outer, Opaque) and outer.args is None and outer.name in ev.undeclared:
        return _undeclared(ev, f"{outer.name}::{name}", site or outer.site)
    if isinstance(outer, Opaque) and outer.args is None and not outer.is_vague:
        return ev.opaque(f"{outer.name}::{name}")
    if name == VOCABULARY.sdk.view_element and is_view(outer) and parts_of(outer) and not outer.flags & DEPENDENT:
        return parts_of(outer)[0]
    is_pattern = isinstance(outer, Variable) or outer.flags & DEPENDENT
    return ev.opaque("{}::" + name, (outer,), DEPENDENT if is_pattern else VAGUE)


def associated(ev: Evaluator, name: str, argument_types: tuple[Type, ...]) -> list[Overloads]:
    """Argument-dependent lookup."""
    homes: dict[Any, None] = {}
    for argument in argument_types:
        homes.update(_homes(ev, argument))
    found = []
    for home in homes:
        if isinstance(home, Namespace):
            entity = _own(ev, home, name, EVERYWHERE) if name in home.table else None
        else:
            entity = classes.friends(ev, home, name)
        if isinstance(entity, Overloads):
            found.append(entity)
    return found


def _homes(ev: Evaluator, of: Type) -> dict[Any, None]:
    """The namespaces and classes associated with a type."""
    of = bare(of)
    homes: dict[Any, None] | None = of.derived.get("homes")
    if homes is None:
        homes = of.derived["homes"] = {}
        scope = getattr(of, "scope", None)
        if isinstance(of, Class):
            scope = of.template.primary.scope
            homes[of] = None
            for base in classes.bases(ev, of):
                homes.update(_homes(ev, base))
        if scope is not None:
            while scope.namespace is None:
                scope = scope.parent
            homes[scope.namespace] = None
        for part in parts_of(of):
            homes.update((home, None) for home in _homes(ev, part) if isinstance(home, Namespace))
    return homes
