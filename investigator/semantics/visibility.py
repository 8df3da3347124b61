"""Access control. It matters only where a refusal is no error: in substitution, and in traits."""

from __future__ import annotations

from investigator.semantics import classes, expressions, patterns, selection, types
from investigator.semantics.scopes import Declared, Scope
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Class, Type
from investigator.syntax import ir


def require(ev: Evaluator, outer: Type, node: ir.Name, scope: Scope) -> None:
    """Fail unless code in this scope may name the member through `outer`."""
    if not isinstance(outer, Class) or outer.flags & types.DEPENDENT:
        return
    for holder in classes.ancestors(ev, outer):
        declaration = selection.select(ev, holder).declaration if isinstance(holder, Class) else None
        if isinstance(holder, Class) and declaration and node.name in declaration.by_name:
            levels = {declaration.access.levels.get(member, "public") for member in declaration.by_name[node.name]}
            is_allowed = any(
                _admits(ev, holder, level, scope) or (level == "protected" and _admits(ev, outer, level, scope))
                for level in levels
            )
            if not is_allowed or not reaches(ev, outer, holder, scope):
                raise IllFormedError(f"{node.name} is not public in {types.show(outer)}", node.site)
            return


def reaches(ev: Evaluator, derived: Type, ancestor: Type, scope: Scope | None = None) -> bool:
    """Whether an ancestor is accessible from this scope, or else from outside every class."""
    if derived is ancestor or not isinstance(derived, Class) or not classes.bases(ev, derived):
        return derived is ancestor
    return any(
        reaches(ev, base.type, ancestor, scope) and _admits(ev, derived, base.access, scope)
        for base in classes.base_list(ev, derived)
    )


def converts(ev: Evaluator, source: Type, target: Type, scope: Scope | None = None) -> bool:
    """False only where an object, or a pointer to one, would become a base that is not accessible."""
    had, wanted = types.bare(source), types.bare(target)
    if isinstance(had, types.Pointer) and isinstance(wanted, types.Pointer):
        had, wanted = types.bare(had.to), types.bare(wanted.to)
    return not (isinstance(had, Class) and wanted in classes.ancestors(ev, had)) or reaches(ev, had, wanted, scope)


def _admits(ev: Evaluator, cls: Class, level: str, scope: Scope | None) -> bool:
    if level == "public" or scope is None:
        return level == "public"
    owners = []
    outer: Scope | None = scope
    while outer is not None:
        owners += [outer.owner] if outer.owner else []
        outer = outer.parent
    if cls in owners or (level == "protected" and any(cls in classes.ancestors(ev, owner) for owner in owners)):
        return True
    declaration = selection.select(ev, cls).declaration
    friends = declaration.access.friends if declaration.members else []
    return any(_is_friend(ev, cls, friend, owners, scope) for friend in friends)


def _is_friend(ev: Evaluator, cls: Class, friend: ir.Node | str, owners: list[Class], scope: Scope) -> bool:
    own = selection.select(ev, cls).scope
    asking = filter(None, (ev.substituting, ev.frame.function and ev.frame.function.declaration))
    if isinstance(friend, str):
        return any(friend == each.name for each in (*asking, *(owner.template for owner in owners)))
    if isinstance(friend, ir.Function):
        namesakes = [each for each in asking if isinstance(each, ir.Function) and each.name == friend.name]
        return any(patterns.same_signature(ev, Declared(friend, own), Declared(each, scope)) for each in namesakes)
    return bool(owners) and expressions.evaluate_type(ev, friend, own) in owners
