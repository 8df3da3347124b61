"""Overload resolution, with template argument deduction.

Invariant: when an argument's type is unknown, a rival that it might prefer is kept. The result is then
several functions, and the caller must not pick among them.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from msgspec import Struct

from investigator.semantics import classes, comparison, conversions, expressions, patterns, templates, types
from investigator.semantics.scopes import Declared, Function, FunctionInstance, Scope
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import DEPENDENT, Expansion, Pack, Type, Variable
from investigator.syntax import ir

Arguments = tuple["conversions.Argument", ...]


class Viable(Struct, eq=False):
    instance: FunctionInstance
    ranks: list[conversions.Rank]
    is_uncertain: bool


def best(
    ev: Evaluator,
    functions: list[Function],
    explicit: tuple[Type, ...] | None,
    arguments: Arguments,
    object_is_const: bool | None,
) -> list[FunctionInstance]:
    """The functions that could be chosen: none, the one, or several that the known types cannot tell apart."""
    found = viable(ev, functions, explicit, arguments, object_is_const)
    if len(found) > 1:
        found = [v for v in found if not any(o is not v and _is_better(ev, o, v, arguments) for o in found)]
    return [v.instance for v in found]


def viable(
    ev: Evaluator,
    functions: list[Function],
    explicit: tuple[Type, ...] | None,
    arguments: Arguments,
    object_is_const: bool | None,
    allows_user: bool = True,
) -> list[Viable]:
    found, count = [], len(arguments)
    for function in functions:
        is_method = object_is_const is not None and function.owner is not None and "static" not in function.marks
        if not _takes(function, count) or (is_method and object_is_const and "const" not in function.marks):
            continue
        outer, ev.substituting = ev.substituting, function.declaration if function.declaration.template else None
        try:
            instance, is_sure = deduce(ev, function, explicit, arguments)
        except IllFormedError as error:
            if error.code == "cycle":
                raise
            continue
        finally:
            ev.substituting = outer
        wanted = instance.wanted
        if instance.packs and count < instance.packs[-1][1].stop and not types.flags_of(wanted) & DEPENDENT:
            continue  # the class's own pack gives more parameters
        if count > len(wanted) and not function.declaration.is_variadic:
            continue
        ranks, is_uncertain = [], not is_sure
        for index, argument in enumerate(arguments):
            rank = (
                conversions.rank(ev, argument, wanted[index], allows_user)
                if index < len(wanted)
                else conversions.BY_ELLIPSIS
            )
            if rank is None:
                break
            ranks.append(rank)
            is_uncertain |= rank.is_uncertain
        else:
            ranks.append(conversions.Rank(conversions.EXACT, 0, int("const" in function.marks) if is_method else None))
            found.append(Viable(instance, ranks, is_uncertain))
    return found


def _takes(function: Function, count: int) -> bool:
    parameters = function.declaration.parameters
    if count == len(parameters):
        return True
    if count > len(parameters):
        return function.declaration.is_variadic or any(p.is_pack for p in parameters)
    return all(parameters[i].is_pack or default_argument(function, i) for i in range(count, len(parameters)))


def default_argument(function: Function, index: int) -> Declared | None:
    return next((d for d in function.declarations if d.declaration.parameters[index].default is not None), None)


class _Signature(NamedTuple):
    variables: list[Variable]
    parameters: list[Type]  # patterns; a pack's is an Expansion


def _signature(ev: Evaluator, function: Function) -> _Signature:
    head = function.declaration.template or []
    variables = patterns.stand_ins(head)
    scope = patterns.standing_scope(head, variables, function.scope)
    found = []
    for parameter in function.declaration.parameters:
        if not parameter.is_pack:
            found.append(expressions.evaluate_type(ev, parameter.type, scope))
            continue
        expanded = expressions.template_arguments(ev, [ir.Expand(parameter.type)], scope)
        found += expanded
    return _Signature(variables, found)


def deduce(
    ev: Evaluator, function: Function, explicit: tuple[Type, ...] | None, arguments: Arguments | None
) -> tuple[FunctionInstance, bool]:
    """The instance that these arguments call, and whether deduction surely succeeds."""
    head = function.declaration.template
    if not head:
        if explicit is not None:
            raise IllFormedError("not a template")
        return instantiate(ev, function, {}), True
    variables, wanted = ev.remember(function.memo, "signature", _signature, function)
    given: patterns.Deduced = {}
    deduced: patterns.Deduced = {}
    for index, argument in enumerate(explicit or ()):
        if index == len(head):
            raise IllFormedError("too many template arguments")
        if head[index].is_pack:
            given[variables[index]] = Pack((explicit or ())[index:])
            break
        given[variables[index]] = deduced[variables[index]] = argument
    is_deduced = arguments is None or _deduce_from(ev, wanted, arguments, given, deduced)
    bound, is_bound = _complete(ev, function, variables, given, deduced)
    instance = instantiate(ev, function, bound)
    result = declared_result(ev, instance)
    is_open = type(result) is types.Opaque and result.name == "std::enable_if_t"
    return instance, is_deduced and is_bound and not is_open


def _deduce_from(
    ev: Evaluator, wanted: list[Type], arguments: Arguments, given: patterns.Deduced, deduced: patterns.Deduced
) -> bool:
    """Extend `deduced`. False if an undecided part may not match."""
    is_sure = True
    for index, pattern in enumerate(wanted):
        if not pattern.flags & DEPENDENT:
            continue
        if given and all(map(given.__contains__, patterns.variables_in(pattern))):
            packs = (pack for pack in given.values() if type(pack) is Pack)
            if type(pattern) is not Expansion or all(len(pack.items) >= len(arguments) - index for pack in packs):
                continue  # the arguments do not extend an explicit pack
        if type(pattern) is Expansion:
            answer = patterns.unify_pack(ev, pattern.pattern, list(arguments[index:]), deduced, _deduce_one)
        else:
            answer = index >= len(arguments) or _deduce_one(ev, pattern, arguments[index], deduced)
        if answer is False:
            raise IllFormedError("deduction fails")
        is_sure = is_sure and answer is not None
    return is_sure


def _complete(
    ev: Evaluator, function: Function, variables: list[Variable], given: patterns.Deduced, deduced: patterns.Deduced
) -> tuple[dict[str, Any], bool]:
    """Each template parameter's argument, with the defaults; and whether the unnamed ones are surely well-formed."""
    bound: dict[str, Any] = {}
    scope, site, is_sure = Scope(bound, function.scope), function.declaration.site, True
    for variable, parameter in zip(variables, function.declaration.template or (), strict=True):
        value = given.get(variable) or deduced.get(variable)
        if parameter.is_pack:
            items = value.items if type(value) is Pack else () if value is None else (value,)
            items += getattr(deduced.get(variable), "items", ())[len(items) :]  # deduction extends an explicit pack
            bound[variable.name] = Pack(tuple([templates.fit(ev, parameter, item, scope, site) for item in items]))
            continue
        if value is None:
            value = templates.default(ev, function.declarations, len(bound), list(bound.values()))
            if value is None:
                raise IllFormedError(f"{parameter.name} cannot be deduced")
            is_sure = is_sure and not (value.is_vague and not parameter.name)
        if parameter.type is not None and not parameter.name:
            is_sure = not expressions.evaluate_type(ev, parameter.type, scope).is_vague and is_sure
        bound[variable.name] = templates.fit(ev, parameter, value, scope, site)
    return bound, is_sure


def _deduce_one(ev: Evaluator, pattern: Type, argument: Any, deduced: patterns.Deduced) -> bool | None:
    if argument.items is not None or not pattern.flags & DEPENDENT:
        return True
    if isinstance(pattern, types.Reference):
        actual = types.qualified(argument.type, argument.const, argument.space)
        if pattern.rvalue and isinstance(pattern.to, Variable):
            return _deduce_type(ev, pattern.to, types.reference(actual) if argument.is_lvalue else actual, deduced)
        return _deduce_pointee(ev, pattern.to, actual, deduced)
    pattern, actual = (
        types.decayed(pattern),
        types.decayed(types.qualified(argument.type, argument.const, argument.space)),
    )
    if isinstance(pattern, types.Pointer) and isinstance(actual, types.Pointer):
        return _deduce_pointee(ev, pattern.to, actual.to, deduced)
    return _deduce_type(ev, pattern, actual, deduced)


def _deduce_pointee(ev: Evaluator, pattern: Type, actual: Type, deduced: patterns.Deduced) -> bool | None:
    """The parameter may be more qualified than the argument."""
    (wanted, adds_const, own_space), (base, const, space) = types.split(pattern), types.split(actual)
    if isinstance(wanted, Variable):
        base = types.qualified(base, const and not adds_const, "" if own_space else space)
    return _deduce_type(ev, wanted, base, deduced)


def _deduce_type(ev: Evaluator, pattern: Type, actual: Type, deduced: patterns.Deduced) -> bool | None:
    if isinstance(pattern, Variable) and pattern in deduced and actual.is_vague:
        return None
    return patterns.unify_or_base(ev, pattern, actual, deduced)


def instantiate(ev: Evaluator, function: Function, bound: dict[str, Any]) -> FunctionInstance:
    key = tuple(bound.values())
    if Pack in map(type, key):
        key = tuple([value.items if type(value) is Pack else value for value in key])
    return ev.remember(function.memo, key, _instantiate, function, bound)


def _instantiate(ev: Evaluator, function: Function, bound: dict[str, Any]) -> FunctionInstance:
    args = templates.flatten(bound)
    declared = Declared(function.declaration, Scope(bound, function.scope) if bound else function.scope)
    parameters = _parameter_types(ev, declared)
    for special in function.specializations:
        if special.declaration.lower_body is not None and _specializes(ev, special, args, parameters):
            declared = special
    return FunctionInstance(function, args, declared, parameters)


def _parameter_types(ev: Evaluator, declared: Declared) -> list[list[Type]]:
    found = []
    for parameter in declared.declaration.parameters:
        if parameter.is_pack:
            group = expressions.template_arguments(ev, [ir.Expand(parameter.type)], declared.scope)
            found.append(list(map(_adjusted, group)))
        else:
            found.append([_adjusted(expressions.evaluate_type(ev, parameter.type, declared.scope))])
    return found


def _adjusted(parameter: Type) -> Type:
    return types.decayed(parameter) if type(parameter) is types.Array else parameter


def specialized_by(ev: Evaluator, functions: list[Function], special: Declared) -> list[Function]:
    """The templates that an explicit specialization may belong to. With no arguments given, the most specialized."""
    count = len(special.declaration.parameters)
    found = [f for f in functions if f.declaration.template and len(f.declaration.parameters) == count]
    if len(found) < 2 or special.declaration.pattern:
        return found
    written = tuple(of for group in _parameter_types(ev, special) for of in group)
    signatures = (ev.remember(f.memo, "signature", _signature, f).parameters for f in found)
    fitting = [f for f, own in zip(found, signatures, strict=True) if patterns.unify_all(ev, tuple(own), written, {})]
    return [f for f in found if not any(_covers(ev, f, o, count) and not _covers(ev, o, f, count) for o in fitting)]


def _specializes(ev: Evaluator, special: Declared, args: tuple[Type, ...], parameters: list[list[Type]]) -> bool:
    written = expressions.template_arguments(ev, special.declaration.pattern or [], special.scope)
    pairs = list(zip(written, args, strict=False))
    for own, theirs in zip(_parameter_types(ev, special), parameters, strict=True):
        pairs += [(types.bare(a), types.bare(b)) for a, b in zip(own, theirs, strict=False)]
    return all(a is b or comparison.same(ev, a, b) for a, b in pairs)


def declared_result(ev: Evaluator, instance: FunctionInstance) -> Type | None:
    """The return type as declared, or None if it must be deduced from the body."""
    node = instance.declaration.result
    if node is None:
        return types.VOID
    if type(node) is ir.Auto:
        return None
    found = ev.closed.get(node)
    return (
        found if type(found) is types.Basic else ev.remember(instance.memo, "result", _declared_result, instance, node)
    )


def _declared_result(ev: Evaluator, instance: FunctionInstance, node: ir.Node) -> Type | None:
    if expressions.has_placeholder(node):
        return None
    scope = instance.scope
    if isinstance(node, ir.Decltype) or not {p.name for p in instance.declaration.parameters}.isdisjoint(
        ir.unqualified_names(node)
    ):
        scope = expressions.symbolic_parameters(ev, instance)
    return expressions.evaluate_type(ev, node, scope)


def _is_better(ev: Evaluator, a: Viable, b: Viable, arguments: Arguments) -> bool:
    order = []
    for index, (x, y) in enumerate(zip(a.ranks, b.ranks, strict=True)):
        if x.is_uncertain or y.is_uncertain or (index < len(arguments) and arguments[index].type is types.UNKNOWN):
            if _parameter(a, index) is not _parameter(b, index):
                return False
        else:
            order.append(conversions.compare(x, y))
    if any(difference > 0 for difference in order):
        return False
    if a.is_uncertain and not all(x.is_uncertain == y.is_uncertain for x, y in zip(a.ranks, b.ranks, strict=True)):
        return False
    if a.is_uncertain and not any(rank.is_uncertain for rank in a.ranks):
        return False  # its own condition is undecided
    if any(order):
        return True
    first, second = a.instance.function, b.instance.function
    if bool(first.declaration.template) != bool(second.declaration.template):
        return not first.declaration.template
    if first.owner is not second.owner and first.declaration.name == ir.CONSTRUCTOR and first.owner and second.owner:
        return second.owner in classes.ancestors(ev, first.owner)
    count = len(arguments)
    return (
        bool(first.declaration.template) and _covers(ev, second, first, count) and not _covers(ev, first, second, count)
    )


def _parameter(candidate: Viable, index: int) -> Type | None:
    wanted = candidate.instance.wanted
    return types.bare(wanted[index]) if index < len(wanted) else None


def _covers(ev: Evaluator, general: Function, special: Function, count: int) -> bool:
    """Partial ordering: every call that `special` accepts, `general` accepts."""
    lists = []
    for function in (general, special):
        wanted = ev.remember(function.memo, "signature", _signature, function).parameters
        lists.append([p for i, p in enumerate(wanted) if i < count or isinstance(p, Expansion)])
    plain = [
        tuple(types.expansion(types.bare(p.pattern)) if isinstance(p, Expansion) else types.bare(p) for p in each)
        for each in lists
    ]
    if not patterns.unify_all(ev, plain[0], plain[1], {}):
        return False
    if not patterns.unify_all(ev, plain[1], plain[0], {}):
        return True
    for loose, tight in zip(*lists, strict=False):  # alike but for references: `T&&` < `T&` < `const T&`
        if (
            isinstance(loose, types.Reference)
            and isinstance(tight, types.Reference)
            and _strictness(loose) > _strictness(tight)
        ):
            return False
    return True


def _strictness(of: types.Reference) -> tuple[bool, bool]:
    return not of.rvalue, of.split[1]
