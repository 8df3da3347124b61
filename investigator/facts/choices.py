"""Say why a class got its definition: the bound arguments, and what ruled out each rival."""

from investigator.findings import Choice, Rival, Site
from investigator.semantics import expressions, names, selection, types
from investigator.semantics.scopes import Scope, Template
from investigator.semantics.selection import Match
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Class, Type
from investigator.syntax import ir
from investigator.syntax.spelling import spell, spell_head


def head_of(declaration: ir.Class) -> str:
    if head_of not in declaration.memo:
        declaration.memo[head_of] = spell_head(declaration)
    return str(declaration.memo[head_of])


def choice_of(ev: Evaluator, cls: Class) -> Choice:
    chosen = selection.select(ev, cls)
    bindings = tuple((name, types.show_argument(of)) for name, of in chosen.bound.items() if not name.startswith("#"))
    rivals = tuple(
        _rival(ev, cls, chosen, m) for m in chosen.matches if m.declared.declaration is not chosen.declaration
    )
    return Choice(types.show(cls), bindings, tuple(sorted(rivals, key=lambda rival: rival.site)))


def _rival(ev: Evaluator, cls: Class, chosen: selection.Selection, match: Match) -> Rival:
    declaration = match.declared.declaration
    site, head = declaration.site, head_of(declaration)
    if match.fits is not False and not any(match is best for best in chosen.best):
        return Rival(site, head, "less_specialized", "it may match too, but a more specialized definition does", site)
    if match.fits and sum(bool(best.fits) for best in chosen.best) == 1:
        return Rival(site, head, "matches", "it matches, but the choice is not settled", site)
    if match.fits:
        return Rival(site, head, "ambiguous", "it matches, and no other match is more specialized", site)
    written = declaration.pattern[match.argument] if match.argument < len(declaration.pattern) else None
    where = getattr(written, "site", site)
    if match.fits is None:
        cause = (
            match.cause
            if isinstance(match.cause, Type) and match.cause.flags & types.VAGUE
            else cls.args[match.argument]
        )
        return Rival(site, head, "undecided", types.why_undecided(cause), where)
    if isinstance(match.cause, IllFormedError):
        if match.cause.code == "enable-if" and written is not None:
            reason, where = _false_condition(ev, written, Scope(match.bound, match.declared.scope), where)
            return Rival(site, head, "rejected", reason, where)
        return Rival(site, head, "rejected", match.cause.reason, where)
    actual = types.show_argument(cls.args[match.argument]) if match.argument < len(cls.args) else "missing"
    wanted = (
        spell(written) if written is not None else "its default" if match.cause is None else types.show(match.cause)
    )
    return Rival(site, head, "rejected", f"argument {match.argument + 1} is {actual}, not {wanted}", where)


def condition_of(node: ir.Node) -> ir.Node | None:
    """The condition of the first `enable_if` written in a pattern."""
    if isinstance(node, ir.Name) and node.name in ("enable_if", "enable_if_t") and node.args:
        return node.args[0]
    return next(filter(None, map(condition_of, ir.children(node))), None)


def _false_condition(ev: Evaluator, written: ir.Node, scope: Scope, where: Site) -> tuple[str, Site]:
    """The smallest conjunct of an `enable_if` that is false, following an alias to it."""
    condition = condition_of(written)
    if condition is None and isinstance(written, ir.Name) and written.args is not None:
        alias = names.entity_named(ev, written, scope)
        inner = (
            condition_of(alias.primary.declaration.type)
            if isinstance(alias, Template) and isinstance(alias.primary.declaration, ir.Alias)
            else None
        )
        if inner is not None:
            return f"{spell(inner)} is false, in {spell(written)}", expressions.site_of(inner, where)
    if condition is None:
        return f"an enable_if in {spell(written)} is false", where
    while isinstance(condition, ir.Binary) and condition.op == "&&":
        is_left_false = expressions.evaluate_constant(ev, condition.left, scope).const == 0
        condition = condition.left if is_left_false else condition.right
    key = (condition, "false")
    if key not in ev.root.memo:
        ev.root.memo[key] = f"{spell(condition)} is false"
    return ev.root.memo[key], expressions.site_of(condition, where)
