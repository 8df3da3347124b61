"""The standard type traits, under their `_v` and `_t` names. The prelude builds the class forms on these."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from investigator.semantics import classes, comparison, conversions, lookup, selection, types, visibility
from investigator.semantics.scopes import Trait
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import VAGUE, Basic, Class, Constant, Opaque, Type, is_view

MAX_SEQUENCE = 4096
TRAITS: dict[str, Trait] = {}


def _undecided(ev: Evaluator, name: str, args: tuple[Type, ...]) -> Type:
    return ev.opaque(f"std::{name}", args, VAGUE)


def _predicate(name: str, test: Callable[..., bool | None]) -> None:
    def compute(ev: Evaluator, *args: Type) -> Type:
        answer = test(ev, *args)
        return _undecided(ev, f"{name}_v", args) if answer is None else types.TRUE if answer else types.FALSE

    TRAITS[f"{name}_v"] = Trait(f"{name}_v", compute, test)


def _category(name: str, test: Callable[[Any], bool]) -> None:
    """A question about one type's kind, which an outside name leaves open."""

    def ask(_: Evaluator, of: Type) -> bool | None:
        base = of.base if isinstance(of, types.Qualified) else of
        is_settled = name in ("is_void", "is_reference", "is_const", "is_tuple") and not base.is_vague
        return None if isinstance(base, Opaque) and not is_settled else test(of if name == "is_const" else base)

    _predicate(name, ask)


def _transform(name: str, change: Callable[[Any], Type]) -> None:
    def compute(_: Evaluator, of: Type) -> Type:
        return change(of)

    TRAITS[f"{name}_t"] = Trait(f"{name}_t", compute, compute)


def _trait(compute: Callable[..., Type]) -> None:
    name = compute.__name__.lstrip("_")
    TRAITS[name] = Trait(name, compute, compute)


def _is_same(ev: Evaluator, a: Type, b: Type) -> bool | None:
    """Function types are not told apart."""
    is_function = a is b and types.FUNCTION in (a, getattr(a, "to", None))
    return None if is_function else comparison.same(ev, a, b)


def _is_base_of(ev: Evaluator, base: Type, derived: Type) -> bool | None:
    if types.Reference in (type(base), type(derived)):
        return False
    base, derived = types.bare(base), types.bare(derived)
    if not isinstance(derived, Class):
        return (comparison.same(ev, base, derived) or None) if isinstance(derived, Opaque) else False
    answers = []
    for ancestor in classes.ancestors(ev, derived):
        answers.append(comparison.same(ev, base, ancestor))
        is_open = isinstance(ancestor, Opaque) and (ancestor.is_vague or isinstance(base, Opaque))
        if is_open or (isinstance(ancestor, Class) and selection.select(ev, ancestor).declaration is None):
            answers.append(None)
    return comparison.any_of(answers)


def _is_empty(ev: Evaluator, of: Type) -> bool | None:
    of = of if type(of) is types.Reference else types.bare(of)
    if not isinstance(of, Class):
        return None if isinstance(of, Opaque) and not is_view(of) else False
    layout = classes.layout(ev, of)
    if of.is_polymorphic or of.is_union:
        return False
    return False if layout.by_key and not of.is_tuple else True if layout.is_known and not of.is_tuple else None


def _is_convertible(ev: Evaluator, source: Type, target: Type) -> bool | None:
    base, const, space = types.split(source)
    is_lvalue = isinstance(source, types.Reference) and not source.rvalue
    if not visibility.converts(ev, source, target):
        return False
    rank = conversions.rank(ev, conversions.Argument(base, const, space, is_lvalue), target)
    return False if rank is None else None if rank.is_uncertain else True


def _is_kind(*kinds: str) -> Callable[[Type], bool]:
    return lambda of: isinstance(of, Basic) and of.kind in kinds


def _without_const(of: Type, keeps: str = "") -> Type:
    if not isinstance(of, types.Qualified):
        return of
    return types.qualified(of.base, False, of.space if of.space != "volatile" or keeps else "")


def _underlying(of: Type) -> Type:
    """An enum with no stated type and no negative value is unsigned, though it is promoted to int."""
    if not isinstance(of, types.Enum):
        return types.UNKNOWN
    is_stated = of.declaration.base is not None or of.declaration.is_scoped or of.underlying is not types.INT
    is_signed = is_stated or any((term.const or 0) < 0 for term in of.enumerators.values())
    return of.underlying if is_signed else types.SCALARS["uint32_t"]


def _without_reference(of: Type) -> Type:
    return of.to if isinstance(of, types.Reference) else of


_predicate("is_same", _is_same)
_predicate("is_one_of", lambda ev, of, *others: comparison.any_of(comparison.same(ev, of, other) for other in others))
_predicate("is_base_of", _is_base_of)
_predicate("is_empty", _is_empty)
_predicate("is_convertible", _is_convertible)
_category("is_void", lambda of: of is types.VOID)
_category("is_integral", _is_kind("signed", "unsigned", "bool"))
_category("is_floating_point", _is_kind("floating"))
_category("is_arithmetic", _is_kind("signed", "unsigned", "bool", "floating"))
_category("is_signed", _is_kind("signed", "floating"))
_category("is_unsigned", _is_kind("unsigned", "bool"))
_category("is_pointer", lambda of: isinstance(of, types.Pointer))
_category("is_reference", lambda of: isinstance(of, types.Reference))
_category("is_array", lambda of: isinstance(of, types.Array))
_category("is_enum", lambda of: isinstance(of, types.Enum))
_category("is_class", lambda of: isinstance(of, Class) and not of.is_union)
_category("is_tuple", lambda of: isinstance(of, Class) and of.is_tuple)
_category("is_const", lambda of: isinstance(of, types.Qualified) and of.const)
_transform("remove_cv", _without_const)
_transform("remove_const", lambda of: _without_const(of, "volatile"))
_transform("remove_reference", _without_reference)
_transform("remove_cvref", lambda of: _without_const(_without_reference(of)))
_transform(
    "remove_pointer", lambda of: getattr(types.bare(of), "to", of) if not isinstance(of, types.Reference) else of
)
_transform("decay", types.decayed)
_transform("underlying_type", _underlying)
_transform("add_pointer", lambda of: types.pointer(_without_reference(of)))
_transform("add_const", lambda of: types.qualified(of, True))


@_trait
def _enable_if_t(ev: Evaluator, condition: Type, of: Type = types.VOID) -> Type:
    if not isinstance(condition, Constant):
        return _undecided(ev, "enable_if_t", (condition, of))
    if not condition.value:
        raise IllFormedError("an enable_if condition is false", code="enable-if")
    return of


@_trait
def _conditional_t(ev: Evaluator, condition: Type, then: Type, otherwise: Type) -> Type:
    if isinstance(condition, Constant):
        return then if condition.value else otherwise
    return then if then is otherwise else _undecided(ev, "conditional_t", (condition, then, otherwise))


def _tuple(of: Type) -> Class | None:
    base = types.bare(of)
    if isinstance(base, Opaque):
        return None
    if not (isinstance(base, Class) and (base.is_tuple or base.template.qualified_name == "std::pair")):
        raise IllFormedError(f"{types.show(of)} is not a tuple")
    return base


@_trait
def _tuple_size_v(ev: Evaluator, of: Type) -> Type:
    found = _tuple(of)
    return _undecided(ev, "tuple_size_v", (of,)) if found is None else types.constant(len(found.args), types.SIZE)


@_trait
def _tuple_element_t(ev: Evaluator, index: Type, of: Type) -> Type:
    found = _tuple(of)
    if found is None or not isinstance(index, Constant):
        return _undecided(ev, "tuple_element_t", (index, of))
    if not 0 <= index.value < len(found.args):
        raise IllFormedError(f"{types.show(of)} has no element {index.value}")
    return types.qualified(found.args[int(index.value)], types.split(of)[1])


@_trait
def _make_integer_sequence(ev: Evaluator, of: Type, length: Type) -> Type:
    if isinstance(length, Constant) and length.value > MAX_SEQUENCE:
        return ev.undecided("std::make_integer_sequence", f"a sequence is past the limit of {MAX_SEQUENCE:,} elements")
    if not isinstance(length, Constant):
        return _undecided(ev, "make_integer_sequence", (of, length))
    items = (types.constant(i, of) for i in range(int(length.value)))
    sequence: Type = standard(ev, "std", "integer_sequence").instance((of, *items))
    return sequence


def standard(ev: Evaluator, *path: str) -> Any:
    """An entity of the prelude."""
    found: Any = ev.root
    for name in path:
        found = lookup.qualified(ev, found, name, lookup.EVERYWHERE)
    return found
