"""Rank the implicit conversion of an argument to a parameter's type."""

from __future__ import annotations

from typing import Any, NamedTuple

from msgspec import Struct

from investigator.semantics import classes, comparison, expressions, overloads, selection, types
from investigator.semantics.scopes import Callee, Overloads
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Basic, Class, Opaque, Pointer, Type
from investigator.semantics.values import Braced, Place, Term
from investigator.syntax import ir

EXACT, PROMOTION, CONVERSION, USER, ELLIPSIS = range(5)


class Argument(NamedTuple):
    """What overload resolution needs to know of an argument."""

    type: Type
    const: bool = False
    space: str = ""
    is_lvalue: bool = False
    is_zero: bool = False
    items: tuple[Argument, ...] | None = None  # of a braced list


class Rank(Struct, frozen=True, gc=False):
    level: int
    distance: float = 0  # to a base class, or for added qualifiers
    binding: int | None = None  # among references, lower binds better
    is_uncertain: bool = False


_UNCERTAIN = Rank(CONVERSION, is_uncertain=True)
BY_ELLIPSIS = Rank(ELLIPSIS)


def describe(value: Any) -> Argument:
    return tuple.__new__(Argument, traits_of(value))  # several times faster than calling a NamedTuple


def traits_of(value: Any) -> tuple[Any, ...]:
    """The fields of a value's `Argument`."""
    if type(value) is Place:
        return value.type, value.const, value.space, not value.temporary, False, None
    if type(value) is Term:
        return value.type, False, "", False, value.const == 0 and value.info is None and value.type is types.INT, None
    if type(value) is Braced:
        return Argument(types.VOID, items=tuple(map(describe, value.items)))
    of = value.type if type(value) is types.Constant else types.FUNCTION if type(value) is Callee else types.UNKNOWN
    return of, False, "", False, False, None


def decayed_type(value: Any) -> Type:
    """The type of a copy."""
    of, const, space, *_ = traits_of(value)
    return types.decayed(types.qualified(of, const, space)) if type(of) is types.Array else of


def rank(ev: Evaluator, argument: Argument, parameter: Type, allows_user: bool = True) -> Rank | None:
    """None if there is no conversion."""
    target, const, _ = parameter.split
    found = _by_value(ev, argument, target, allows_user)
    if found is None or not isinstance(parameter, types.Reference) or found.is_uncertain:
        return found
    binds_directly = argument.items is None and (
        argument.type is target or (isinstance(target, Class | Opaque | types.Array) and found.level < USER)
    )
    if binds_directly and argument.const and not const:
        return None
    is_lvalue = argument.is_lvalue and binds_directly
    if parameter.rvalue:
        return None if is_lvalue else Rank(found.level, found.distance, int(const))
    if not const and not is_lvalue:
        return None
    return Rank(found.level, found.distance, 2 + const)


def _by_value(ev: Evaluator, argument: Argument, target: Type, allows_user: bool) -> Rank | None:
    source = argument.type
    if argument.items is not None:
        return _from_braces(ev, argument.items, target)
    if source is target:
        return Rank(EXACT)
    if isinstance(source, Opaque) or isinstance(target, Opaque):
        if not source.is_vague and not target.is_vague and comparison.same(ev, source, target):
            return Rank(EXACT)
        if any(type(a) is Basic and types.is_view(b) for a, b in ((source, target), (target, source))):
            return None
        both_templates = all(isinstance(t, Opaque) and t.args and not t.is_vague for t in (source, target))
        return None if both_templates and comparison.same(ev, source, target) is False else _UNCERTAIN
    if isinstance(target, Class):
        return _to_class(ev, argument, target, allows_user)
    if isinstance(source, Class):
        return _from_class(ev, source, target) if allows_user else None
    if isinstance(source, types.Array):
        if isinstance(target, types.Array):
            return _by_value(ev, Argument(source.of), target.of, False)
        source = types.pointer(types.qualified(source.of, argument.const, argument.space))
    if isinstance(target, Pointer):
        if source is types.NULLPTR or argument.is_zero:
            return Rank(CONVERSION)
        return _pointer(ev, source, target) if isinstance(source, Pointer) else None
    if target is types.FUNCTION:
        return Rank(CONVERSION) if isinstance(source, types.Unique | Pointer) or source is types.NULLPTR else None
    if not isinstance(target, Basic) or target.kind in ("void", "null"):
        return None
    if isinstance(source, Pointer):
        return Rank(CONVERSION, 1000) if target is types.BOOL else None
    if isinstance(source, types.Enum):
        if source.declaration.is_scoped:
            return None
        if source.declaration.base is not None and target is source.underlying:
            return Rank(PROMOTION, -1)
    elif not isinstance(source, Basic) or source.kind in ("void", "null"):
        return None
    is_promotion = types.promoted(source) is target or (types.show(source), target.name) == ("float", "double")
    return Rank(PROMOTION if is_promotion else CONVERSION)


def _pointer(ev: Evaluator, source: Pointer, target: Pointer) -> Rank | None:
    (had, was_const, old_space), (wanted, is_const, new_space) = types.split(source.to), types.split(target.to)
    if (was_const and not is_const) or (old_space and new_space and old_space != new_space):
        return None
    added = (is_const and not was_const) / 4 + (old_space != new_space) / 2
    answer = comparison.same(ev, had, wanted)
    if answer is not False or had is wanted:
        return Rank(EXACT, added) if answer or had is wanted else _UNCERTAIN
    if wanted is types.VOID:
        return Rank(CONVERSION, 100 + added)
    if isinstance(had, Class) and wanted in (ancestors := classes.ancestors(ev, had)):
        return Rank(CONVERSION, _depth(ev, ancestors, wanted) + added)
    return _UNCERTAIN if (had.flags | wanted.flags) & types.OPAQUE else None


def _depth(ev: Evaluator, ancestors: list[Type], base: Type) -> int:
    """How many classes derive from `base` on the way; unrelated bases tie."""
    return sum(isinstance(a, Class) and base in classes.ancestors(ev, a) for a in ancestors)


def _to_class(ev: Evaluator, argument: Argument, target: Class, allows_user: bool) -> Rank | None:
    source = argument.type
    if isinstance(source, Class):
        ancestors = classes.ancestors(ev, source)
        if target in ancestors:
            return Rank(CONVERSION, _depth(ev, ancestors, target))
        answers = [comparison.same(ev, ancestor, target) for ancestor in ancestors]
        if comparison.any_of(answers) is not False:
            return Rank(EXACT) if answers[0] else _UNCERTAIN
    if not allows_user:
        return None
    if target.is_tuple:
        if isinstance(source, Class) and source.is_tuple:
            return _from_braces(ev, tuple(Argument(types.bare(a)) for a in source.args), target)
        return _from_braces(ev, (argument,), target)
    return _by_constructor(ev, (argument,), target, False) or (
        _from_class(ev, source, target) if isinstance(source, Class) else None
    )


def _by_constructor(ev: Evaluator, arguments: tuple[Argument, ...], target: Class, allows_user: bool) -> Rank | None:
    found = constructors(ev, target)
    if found is None:
        return None if classes.layout(ev, target).is_known else _UNCERTAIN
    viable = overloads.viable(ev, found.functions, None, arguments, None, allows_user)
    viable = [v for v in viable if "explicit" not in v.instance.function.marks or allows_user]
    return Rank(USER, is_uncertain=all(v.is_uncertain for v in viable)) if viable else None


def constructors(ev: Evaluator, cls: Class) -> Overloads | None:
    """The class's own constructors and those that it inherits."""
    return ev.remember(cls.memo, "(constructors)", _constructors, cls)


def _constructors(ev: Evaluator, cls: Class) -> Overloads | None:
    chosen = selection.select(ev, cls)
    declarations = chosen.declaration.by_name.get(ir.CONSTRUCTOR, []) if chosen.declaration else []
    has_own = any(isinstance(declaration, ir.Function) for declaration in declarations)
    functions = list(classes.member(ev, cls, ir.CONSTRUCTOR).functions) if has_own else []
    for declaration in declarations:
        if isinstance(declaration, ir.Using) and declaration.target.scope is not None:
            base = expressions.evaluate_static(ev, declaration.target.scope, chosen.scope)
            inherited = constructors(ev, base) if isinstance(base, Class) else None
            functions += [f for f in inherited.functions if f.declaration.parameters] if inherited else []
    return Overloads(ir.CONSTRUCTOR, functions) if functions else None


def conversion_operators(ev: Evaluator, source: Class) -> list[Any]:
    try:
        found = classes.member(ev, source, ir.CONVERSION)
    except IllFormedError:
        return []
    return (
        [v.instance for v in overloads.viable(ev, found.functions, None, (), None)]
        if isinstance(found, Overloads)
        else []
    )


def _from_class(ev: Evaluator, source: Class, target: Type) -> Rank | None:
    for instance in conversion_operators(ev, source):
        result = overloads.declared_result(ev, instance)
        after = _by_value(ev, Argument(types.bare(result)), target, False) if result else _UNCERTAIN
        if after is not None and "explicit" not in instance.function.marks:
            return Rank(USER, after.level, None, after.is_uncertain)
    return None if classes.layout(ev, source).is_known else _UNCERTAIN


def _from_braces(ev: Evaluator, items: tuple[Argument, ...], target: Type) -> Rank | None:
    if not isinstance(target, Class):
        if isinstance(target, Opaque | types.Array):
            return _UNCERTAIN
        return Rank(EXACT) if not items else _by_value(ev, items[0], target, True) if len(items) == 1 else None
    if len(items) == 1 and items[0].type is target:
        return Rank(EXACT)
    layout = classes.layout(ev, target)
    if not (target.is_tuple or layout.is_aggregate):
        return _by_constructor(ev, items, target, True) if items or constructors(ev, target) else Rank(USER)
    wanted = [*layout.bases, *(field.type for field in layout.own)]
    ranks = [rank(ev, item, of) for item, of in zip(items, wanted, strict=False)]
    if target.is_tuple and items and len(items) != len(wanted):
        return None
    if len(items) > len(wanted) or None in ranks:
        may_elide = not target.is_tuple and any(isinstance(types.bare(of), Class | types.Array) for of in wanted)
        return _UNCERTAIN if may_elide else None
    return Rank(USER, is_uncertain=any(r and r.is_uncertain for r in ranks))


def compare(a: Rank, b: Rank) -> int:
    """Negative if `a` is the better conversion, 0 if neither is."""
    if a.level != b.level:
        return a.level - b.level
    if a.distance != b.distance:
        return -1 if a.distance < b.distance else 1
    return 0 if a.binding is None or b.binding is None else a.binding - b.binding
