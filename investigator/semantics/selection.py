"""Choose the definition of a class or variable template for concrete arguments.

Given `Block<Policy<2>>`, match each specialization, drop those whose `enable_if` is false, and keep the
most specialized survivor.

Invariant: an undecidable candidate is never treated as rejected. If it could win, the answer is unknown
and names the missing fact; we do not fall back to the primary template.
"""

from __future__ import annotations

import contextlib
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from investigator.semantics import comparison, expressions, names, patterns, templates, types
from investigator.semantics.scopes import Declared, Scope, Template
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Class, Pack, Type, Variable
from investigator.syntax import ir

KEY = "(selection)"


class Match(Struct, eq=False):
    """How one specialization meets the arguments."""

    declared: Declared
    fits: bool | None
    bound: dict[str, Any]
    argument: int = -1  # the argument that decided against it, or left it undecided
    cause: Type | IllFormedError | None = None  # what the pattern has there, or why it has nothing


class Selection(Struct, eq=False):
    declaration: Any  # None unless one definition is chosen
    scope: Scope
    status: Literal["resolved", "unknown", "conflict"]
    reason: str = ""
    matches: list[Match] = []
    best: list[Match] = []  # the survivors that no other beats
    is_incomplete: bool = False
    bound: dict[str, Any] = {}  # the chosen definition's template parameters


class _Pattern(NamedTuple):
    variables: list[Variable]
    args: tuple[Type, ...]
    unchecked: list[int]  # the written arguments that deduction alone does not settle


def select(ev: Evaluator, cls: Class) -> Selection:
    return ev.remember(cls.memo, KEY, choose, cls.template, cls.args, cls)


def choose(ev: Evaluator, template: Template, args: tuple[Type, ...], cls: Class | None) -> Selection:
    outer = template.primary.scope
    if template.unread:
        where = template.unread[0].site.path
        return Selection(None, outer, "unknown", f"a definition of {template.name} in {where} does not parse")
    matches = [match(ev, template, declared, args) for declared in _distinct(ev, template)]
    alive = [m for m in matches if m.fits is not False]
    certain = [m for m in alive if m.fits]
    best = [m for m in alive if not any(c is not m and _beats(ev, template, c.declared, m.declared) for c in certain)]
    undecided = next((m for m in best if m.fits is None), None)
    if undecided is not None:
        given = args[undecided.argument] if undecided.argument < len(args) else types.UNKNOWN
        cause = given if given.flags & types.VAGUE else undecided.cause
        why = types.why_undecided(cause if isinstance(cause, Type) and cause.flags & types.OPAQUE else given)
        return Selection(None, outer, "unknown", f"the choice of {template.name} is undecided: {why}", matches, best)
    if len(best) > 1:
        reason = f"{len(best)} specializations of {template.name} match, and none is more specialized"
        return Selection(None, outer, "conflict", reason, matches, best)
    declaration, scope = best[0].declared if best else template.primary
    bound = best[0].bound if best else templates.positional(template.parameters or [], args)
    if isinstance(declaration, ir.Class) and declaration.lower_members is None:
        reason = f"{template.name} is declared but not defined for these arguments"
        return Selection(
            None, outer, "unknown", reason, matches, best, template.is_prelude or not ev.lacks_library_headers
        )
    inner = Scope({}, Scope(bound, scope), cls) if _may_hide(declaration, bound) else Scope(bound, scope, cls)
    return Selection(declaration, inner, "resolved", "", matches, best, False, bound)


def _may_hide(declaration: ir.Declaration, parameters: dict[str, Any]) -> bool:
    """A member of a base that does not depend on the template's parameters hides the parameter of its name."""
    bases = declaration.bases if parameters and isinstance(declaration, ir.Class) else ()
    return any(parameters.keys().isdisjoint(ir.unqualified_names(base)) for base in bases)


def _distinct(ev: Evaluator, template: Template) -> list[Declared]:
    """The specializations, without those that only announce a later definition."""
    found: list[Declared] | None = template.derived.get("distinct")
    if found is None:
        every = template.specializations
        defined = [d for d in every if getattr(d.declaration, "lower_members", True) is not None]
        found = template.derived["distinct"] = [
            d for d in every
            if d in defined or not any(_covers(ev, template, d, o) and _covers(ev, template, o, d) for o in defined)
        ]  # fmt: skip
    return found


def full_pattern(ev: Evaluator, template: Template, declaration: Any, scope: Scope) -> tuple[Type, ...]:
    """A specialization's arguments, with the primary's defaults."""
    written = expressions.template_arguments(ev, declaration.pattern, scope)
    bound = templates.bind(ev, template, written, declaration.site)
    return written if bound is None else templates.flatten(bound)


def _pattern(ev: Evaluator, template: Template, declared: Declared) -> _Pattern:
    return ev.remember(template.memo, declared.declaration, _evaluate_pattern, template, declared)


def _evaluate_pattern(ev: Evaluator, template: Template, declared: Declared) -> _Pattern:
    declaration, scope = declared
    parameters = declaration.template or []
    variables = patterns.stand_ins(parameters)
    args = full_pattern(ev, template, declaration, patterns.standing_scope(parameters, variables, scope))
    own = {variable.name for variable in variables}
    unchecked = [
        index for index, node in enumerate(declaration.pattern)
        if not (isinstance(node, ir.Name) and node.scope is None and node.args is None)
        and not own.isdisjoint(ir.unqualified_names(node))
    ]  # fmt: skip
    if len(args) > len(declaration.pattern) and types.flags_of(args[len(declaration.pattern) :]) & types.DEPENDENT:
        unchecked.append(len(declaration.pattern))
    return _Pattern(variables, args, unchecked)


def match(ev: Evaluator, template: Template, declared: Declared, args: tuple[Type, ...]) -> Match:
    declaration = declared.declaration
    try:
        variables, wanted, unchecked = _pattern(ev, template, declared)
    except IllFormedError as error:
        if error.code == "cycle":
            raise
        index = _other_template(ev, declared, args)
        if index is not None:
            return Match(declared, False, {}, index)
        return Match(
            declared, None, {}, 0, ev.undecided("pattern", f"a specialization's pattern is ill-formed: {error.reason}")
        )
    deduced: patterns.Deduced = {}
    fits = patterns.unify_all(ev, wanted, args, deduced)
    index = -1 if fits else _first_misfit(ev, wanted, args, fits)
    cause: Any = wanted[index] if 0 <= index < len(wanted) else None
    if fits is False:
        return Match(declared, False, {}, index, cause)
    bound = {}
    for variable, parameter in zip(variables, declaration.template or (), strict=True):
        value = deduced.get(variable, Pack(()) if parameter.is_pack else None)
        if value is None:
            return Match(declared, None, {}, 0, ev.undecided(variable.name, f"{variable.name} cannot be deduced"))
        bound[variable.name] = Pack((value,)) if parameter.is_pack and not isinstance(value, Pack) else value
    scope = Scope(bound, declared.scope)
    if (position := _mistyped_value(ev, template, declaration, scope)) is not None:
        return Match(declared, False, bound, position, wanted[position])
    for position in unchecked if fits is not None or not any(isinstance(w, types.Expansion) for w in wanted) else ():
        try:
            answer, substituted = _check(ev, template, declaration, position, scope, args)
        except IllFormedError as error:
            if error.code == "cycle":
                raise
            return Match(declared, False, bound, position, IllFormedError(error.reason, error.site, error.code))
        if answer is False:
            return Match(declared, False, bound, position, substituted)
        if answer is None and fits:
            fits, index, cause = None, min(position, len(args) - 1), substituted
    return Match(declared, fits, bound, index, cause)


def _mistyped_value(ev: Evaluator, template: Template, declaration: Any, scope: Scope) -> int | None:
    """Where the primary takes `auto V` and the specialization `int V`, only an int fits."""
    for position, (parameter, node) in enumerate(zip(template.parameters or (), declaration.pattern, strict=False)):
        if type(parameter.type) is ir.Auto and type(node) is ir.Name:
            own = next((p.type for p in declaration.template or () if p.name == node.name), None)
            given: Any = scope.names.get(node.name)
            is_typed = own is not None and type(own) is not ir.Auto and type(given) is types.Constant
            if own and is_typed and types.bare(expressions.evaluate_type(ev, own, scope)) is not given.type:
                return position
    return None


def _other_template(ev: Evaluator, declared: Declared, args: tuple[Type, ...]) -> int | None:
    """An argument that an ill-formed pattern could not match however it were mended: it names another class."""
    for index, (node, actual) in enumerate(zip(declared.declaration.pattern, args, strict=False)):
        if isinstance(node, ir.Name) and node.args is not None and isinstance(actual, Class):
            with contextlib.suppress(IllFormedError):
                named = names.entity_named(ev, node, declared.scope)
                if (
                    isinstance(named, Template)
                    and isinstance(named.primary.declaration, ir.Class)
                    and named is not actual.template
                ):
                    return index
    return None


def _check(
    ev: Evaluator, template: Template, declaration: Any, position: int, scope: Scope, args: tuple[Type, ...]
) -> tuple[bool | None, Type | None]:
    """Substitute into one written argument, or into the defaults after the last, and compare."""
    outer, ev.substituting = ev.substituting, declaration
    try:
        if position < len(declaration.pattern):
            substituted = expressions.template_arguments(ev, [declaration.pattern[position]], scope)
        else:
            substituted = full_pattern(ev, template, declaration, scope)[position:]
    finally:
        ev.substituting = outer
    actual = args[position : position + len(substituted)]
    if len(actual) < len(substituted):
        return False, None
    answers = (True if a is b else comparison.same(ev, a, b) for a, b in zip(substituted, actual, strict=True))
    return comparison.all_of(answers), substituted[0] if substituted else None


def _first_misfit(ev: Evaluator, wanted: tuple[Type, ...], args: tuple[Type, ...], verdict: bool | None) -> int:
    deduced: patterns.Deduced = {}
    for index, (pattern, argument) in enumerate(zip(wanted, args, strict=False)):
        if isinstance(pattern, types.Expansion) or patterns.unify_all(ev, (pattern,), (argument,), deduced) is verdict:
            return index
    return max(min(len(wanted), len(args)) - 1, 0)


def _covers(ev: Evaluator, template: Template, general: Declared, special: Declared) -> bool:
    key = (general.declaration, special.declaration)
    return ev.remember(template.memo, key, _accepts_pattern, template, general, special)


def _accepts_pattern(ev: Evaluator, template: Template, general: Declared, special: Declared) -> bool:
    try:
        return match(ev, template, general, _pattern(ev, template, special).args).fits is True
    except IllFormedError:
        return False


def _beats(ev: Evaluator, template: Template, a: Declared, b: Declared) -> bool:
    """Partial ordering: `a` is more specialized. An explicit specialization beats every partial one."""
    if not a.declaration.template or not b.declaration.template:
        return bool(b.declaration.template)
    return _covers(ev, template, b, a) and not _covers(ev, template, a, b)
