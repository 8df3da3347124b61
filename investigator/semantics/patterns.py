"""Deduce template parameters by matching a pattern against arguments.

A pattern is an ordinary type, evaluated with each parameter standing for itself, so aliases and defaults
are already resolved in it. What cannot be deduced from (`typename T::x`, `enable_if_t<...>`) is an opaque
part that matches anything; callers check it afterwards, by substitution.
"""

from __future__ import annotations

from typing import Any

from investigator.semantics import classes, comparison, expressions, selection, templates, types
from investigator.semantics.scopes import Declared, Scope
from investigator.semantics.state import DOUBT, Evaluator, IllFormedError
from investigator.semantics.types import DEPENDENT, Class, Constant, Expansion, Opaque, Pack, Type, Variable
from investigator.syntax import ir

Deduced = dict[Variable, Any]


def stand_ins(parameters: ir.Template) -> list[Variable]:
    return [Variable(templates.key_of(parameter, index)) for index, parameter in enumerate(parameters)]


def standing_scope(parameters: ir.Template, variables: list[Variable], scope: Scope) -> Scope:
    names: dict[str, Any] = {
        templates.key_of(parameter, index): Pack((types.expansion(variable),)) if parameter.is_pack else variable
        for index, (parameter, variable) in enumerate(zip(parameters, variables, strict=True))
    }
    return Scope(names, scope)


def variables_in(pattern: Type) -> list[Variable]:
    if type(pattern) is Variable:
        return [pattern]
    return [found for part in types.parts_of(pattern) if part.flags & DEPENDENT for found in variables_in(part)]


def _differ_in_type(a: Constant, b: Constant) -> bool:
    """`1` and `1u` are different arguments for an `auto` parameter. Any other parameter has converted both."""
    return a.type is not b.type and type(a.type) is types.Basic and type(b.type) is types.Basic


def unify(ev: Evaluator, pattern: Any, argument: Any, deduced: Deduced) -> bool | None:
    """Extend `deduced` so that the pattern equals the argument. None: an undecided part may or may not match."""
    kind, given = type(pattern), type(argument)
    if kind is Variable:
        known = deduced.get(pattern)
        if known is None or (known is types.UNKNOWN and given is not Pack):
            deduced[pattern] = argument
            return True
        return True if known is argument else comparison.same(ev, known, argument)
    if not pattern.flags & DEPENDENT:
        if kind is Constant and given is Constant and _differ_in_type(pattern, argument):
            return False
        return comparison.same(ev, pattern, argument)
    if kind is Class and given is Class:
        return pattern.template is argument.template and unify_all(ev, pattern.args, argument.args, deduced)
    if kind is Opaque and pattern.is_vague:
        return True
    if given is Opaque and argument.is_vague and not argument.flags & DEPENDENT:
        for variable in variables_in(pattern):
            deduced.setdefault(variable, types.UNKNOWN)
        return None
    if kind is types.Qualified:
        base, const, space = argument.split
        if given is types.Reference or (pattern.const and not const) or pattern.space not in ("", space):
            return False
        rest = types.qualified(base, const and not pattern.const, "" if pattern.space else space)
        return unify(ev, pattern.base, rest, deduced)
    if kind is Opaque:
        return _unify_outside(ev, pattern, argument, deduced)
    if kind is not given or (kind is types.Reference and pattern.rvalue != argument.rvalue):
        return False
    return unify_all(ev, types.parts_of(pattern), types.parts_of(argument), deduced)


def _unify_outside(ev: Evaluator, pattern: Opaque, argument: Type, deduced: Deduced) -> bool | None:
    if type(argument) is Opaque and argument.args is not None and comparison.same_name(pattern.name, argument.name):
        wanted = pattern.args or ()
        answer = unify_all(ev, wanted, argument.args, deduced)
        return None if answer is False and len(wanted) != len(argument.args) else answer
    if type(argument) is not Class:
        ev.notes.add(DOUBT)
    return False


def unify_template_parameter(ev: Evaluator, pattern: Opaque, argument: Type, deduced: Deduced) -> bool | None:
    """`Outer<Ts...>`, where `Outer` is itself a parameter."""
    assert pattern.args is not None
    if not isinstance(argument, Class) or argument.template.parameters is None:
        return None if argument.flags & types.OPAQUE and not argument.flags & DEPENDENT else False
    return unify_all(ev, pattern.args, (argument.template, *argument.args), deduced)


def unify_all(ev: Evaluator, patterns: tuple[Type, ...], arguments: tuple[Type, ...], deduced: Deduced) -> bool | None:
    result: bool | None = True
    count = len(arguments)
    for index, pattern in enumerate(patterns):
        if type(pattern) is Expansion:
            if index + 1 < len(patterns):
                return result  # a pack that is not last is not deduced
            answer = unify_pack(ev, pattern.pattern, list(arguments[index:]), deduced, unify)
            return answer and result if answer is not None else None
        if index >= count or type(argument := arguments[index]) is Expansion:
            return False
        if type(pattern) is Opaque and pattern.name[:3] == "{}<" and pattern.args and type(pattern.args[0]) is Variable:
            answer = unify_template_parameter(ev, pattern, argument, deduced)
        else:
            answer = unify(ev, pattern, argument, deduced)
        if answer is False:
            return False
        result = result and answer
    return result if len(patterns) == count else False


def unify_pack(ev: Evaluator, pattern: Type, arguments: list[Any], deduced: Deduced, match: Any) -> bool | None:
    """Match each argument against an expansion's pattern, and collect what its packs get."""
    if match is unify and _is_fresh_pack(pattern, deduced) and Expansion not in map(type, arguments):
        deduced[pattern] = Pack(tuple(arguments))  # type: ignore[index]
        return True
    variables = [] if isinstance(pattern, Opaque) and pattern.is_vague else list(dict.fromkeys(variables_in(pattern)))
    packs = [v for v in variables if v.derived.get("...") is not None]
    columns: dict[Variable, list[Type]] = {variable: [] for variable in packs}
    result: bool | None = True
    for argument in arguments:
        inner = {v: value for v, value in deduced.items() if v not in columns}
        is_expansion = isinstance(argument, Expansion)
        answer = match(ev, pattern, argument.pattern if is_expansion else argument, inner)
        if answer is False or any(variable not in inner for variable in packs):
            return False
        result = result and answer
        for variable, value in inner.items():
            if variable in columns:
                columns[variable].append(types.expansion(value) if is_expansion else value)
            else:
                deduced[variable] = value
    for variable, column in columns.items():
        known = deduced.get(variable)
        if isinstance(known, Pack):
            answer = len(known.items) == len(column) and comparison.all_of(
                comparison.same(ev, a, b) for a, b in zip(known.items, column, strict=True)
            )
            result = answer and result if answer is not None else None
        else:
            deduced[variable] = Pack(tuple(column))
    return result


def _is_fresh_pack(pattern: Type, deduced: Deduced) -> bool:
    """A plain `Ts...` that nothing has deduced yet, which takes any arguments."""
    return type(pattern) is Variable and pattern not in deduced and "..." in pattern.derived


def unify_or_base(ev: Evaluator, pattern: Type, argument: Type, deduced: Deduced) -> bool | None:
    """A function parameter `Base<T>` also accepts a class derived from it."""
    if not (isinstance(pattern, Class) and isinstance(argument, Class) and pattern.flags & DEPENDENT):
        return unify_all(ev, (pattern,), (argument,), deduced)
    for ancestor in classes.ancestors(ev, argument):
        attempt = dict(deduced)
        answer = unify(ev, pattern, ancestor, attempt)
        if answer is not False:
            deduced.update(attempt)
            return answer
    return False


def same_signature(ev: Evaluator, first: Declared, second: Declared) -> bool:
    """Whether two declarations declare one function."""
    variables = stand_ins(first.declaration.template or [])
    if len(variables) != len(second.declaration.template or ()):
        return False
    signatures = []
    for declaration, scope in (first, second):
        inner = standing_scope(declaration.template or [], variables, scope)
        nodes = [ir.Expand(p.type) if p.is_pack else p.type for p in declaration.parameters]
        nodes += [p.type for p in declaration.template or () if p.type and not isinstance(p.type, ir.Auto)]
        try:
            found = expressions.template_arguments(ev, nodes, inner)
        except IllFormedError:
            return False
        signatures.append([t if isinstance(t, types.Reference) else types.decayed(t) for t in found])
    return signatures[0] == signatures[1]


def bind_outside(
    ev: Evaluator, qualifier: ir.Name, parameters: ir.Template, scope: Scope, cls: Class, chosen: selection.Selection
) -> dict[str, Any] | None:
    """The bindings for a member defined outside its class, if `qualifier` names the definition that `cls` has."""
    try:
        if qualifier.args is None and parameters and qualifier.scope is not None:  # a member of a nested class
            outer = cls.template.primary.scope.owner
            is_nested = (
                outer is not None
                and isinstance(qualifier.scope, ir.Name)
                and qualifier.scope.name == outer.template.name
            )
            if outer is None or not is_nested:
                return None
            assert isinstance(qualifier.scope, ir.Name)
            return bind_outside(ev, qualifier.scope, parameters, scope, outer, selection.select(ev, outer))
        if not parameters:
            return {} if expressions.evaluate_static(ev, qualifier, scope) is cls else None
        own = chosen.declaration.template or []
        if [(p.kind == "value", p.is_pack) for p in own] != [(p.kind == "value", p.is_pack) for p in parameters]:
            return None
        key = (qualifier, chosen.declaration)
        if not ev.remember(cls.template.memo, key, _names_definition, qualifier, parameters, scope, cls, chosen):
            return None
    except IllFormedError:
        return None
    pairs = enumerate(zip(parameters, own, strict=True))
    return {templates.key_of(written, i): chosen.bound[templates.key_of(p, i)] for i, (written, p) in pairs}


def _names_definition(
    ev: Evaluator, qualifier: ir.Name, parameters: ir.Template, scope: Scope, cls: Class, chosen: selection.Selection
) -> bool:
    variables = stand_ins(parameters)
    named = expressions.evaluate_static(ev, qualifier, standing_scope(parameters, variables, scope))
    if not isinstance(named, Class) or named.template is not cls.template:
        return False
    assert chosen.scope.parent is not None
    inner = standing_scope(chosen.declaration.template, variables, chosen.scope.parent)
    if chosen.declaration.pattern is None:
        return named.args == templates.flatten(inner.names)
    return named.args == selection.full_pattern(ev, cls.template, chosen.declaration, inner)
