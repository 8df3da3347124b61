"""Operators and casts."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from investigator.findings import Site
from investigator.semantics import (
    calls,
    classes,
    comparison,
    copying,
    expressions,
    lifetime,
    memory,
    names,
    objects,
    outside,
    overloaded,
    pointers,
    traits,
    types,
    validity,
    windows,
)
from investigator.semantics.scopes import Callee, Scope
from investigator.semantics.state import DOUBT, HANDLERS, Evaluator, IllFormedError
from investigator.semantics.types import Basic, Class, Constant, Expansion, Opaque, Type
from investigator.semantics.values import Braced, Place, Term, label, negated, number
from investigator.syntax import ir
from investigator.syntax.operators import COMPARISONS, calculate
from investigator.vocabulary import VOCABULARY

_OBSERVED = frozenset(("/", "%", "&"))
_SEQUENCING = frozenset(("&&", "||", ","))
_SHIFTS, _EQUALITIES = frozenset(("<<", ">>")), frozenset(("==", "!="))
_COMPARABLE = frozenset(("address", "null", "external"))  # by `_equal`
_MAY_BE_VALUES = frozenset((Constant, Opaque, types.Variable, types.Unique))
_NUMBERS = frozenset((Basic, types.Enum))
_OVERLOADABLE = frozenset((Class, types.Enum))
_ONE = number(1, types.INT)
_RESULT_TYPES: dict[tuple[str, Type, Type], tuple[Type, Type]] = {}


def _binary(ev: Evaluator, node: ir.Binary, scope: Scope) -> Any:
    op = node.op
    left = HANDLERS[type(node.left)](ev, node.left, scope)
    if op in _SEQUENCING:
        if type(getattr(left, "type", None)) is Class and overloaded.may_apply(ev, op, left):
            right = expressions.unevaluated(ev, node.right, scope)
            if overloaded.applies(ev, op, [left, right], node.site, scope):
                return overloaded.call(ev, op, [left, expressions.evaluate(ev, node.right, scope)], node.site, scope)
        if op == ",":
            return expressions.evaluate(ev, node.right, scope)
        return _logical(ev, op, objects.to_scalar(ev, left, node.site), node.right, scope, node.site)
    if type(left) is Place and type(left.type) is Basic:
        left = memory.load(ev, left.cell)
    elif type(left) is not Term or type(left.type) is not Basic:
        return _binary_of_objects(ev, node, left, scope)
    right = HANDLERS[type(node.right)](ev, node.right, scope)
    if type(right) is Place and type(right.type) is Basic:
        right = memory.load(ev, right.cell)
    elif type(right) is not Term or type(right.type) in _OVERLOADABLE:
        return binary(ev, op, left, right, node.site, scope)
    return _arithmetic(ev, op, left, right, node.site)


def _binary_of_objects(ev: Evaluator, node: ir.Binary, left: Any, scope: Scope) -> Any:
    """With anything but a number on the left."""
    if type(left) is Place and type(left.type) not in _OVERLOADABLE:
        left = expressions.rvalue(ev, left)
    elif isinstance(left, Type) and type(left) not in _MAY_BE_VALUES and node.op in "+-*&":
        return cast(ev, left, _unary(ev, ir.Unary(node.op, node.right, node.site), scope), node.site)  # `(T)-x`
    right = expressions.evaluate(ev, node.right, scope)
    if node.op == ">>" and type(right) is Place and outside.is_stream(left):
        memory.scramble(ev, right.cell, "it is read from a stream", node.site)
        return left
    return binary(ev, node.op, left, right, node.site, scope)


def _logical(ev: Evaluator, op: str, left: Term, right_node: ir.Node, scope: Scope, site: Site) -> Term:
    if ev.constant:
        is_settled = left.const is not None and bool(left.const) == (op == "||")
        if is_settled and not _names_a_pattern(_substitute_only(ev, right_node, scope)):
            return number(int(op == "||"), types.BOOL)
        right = objects.to_scalar(ev, expressions.evaluate(ev, right_node, scope), site)
        if _names_a_pattern(left) or _names_a_pattern(right):
            parts = (expressions.as_argument(ev, left), expressions.as_argument(ev, right))
            return Term("external", types.BOOL, (), ev.opaque(f"{{}} {op} {{}}", parts, types.DEPENDENT))
    else:
        condition = left if op == "&&" else negated(left)
        right, writes = memory.under(ev, condition, site, False, expressions.evaluate_scalar, right_node, scope)
        if writes:
            memory.merge(ev, condition, writes, {})
    return logical(op, left, right)


def _names_a_pattern(value: Any, depth: int = 8) -> bool:
    """Whether a constant operand still holds a specialization's own parameters."""
    inner = value.args if depth > 0 and isinstance(value, Term) and value.const is None else ()
    return calls.is_dependent(None, [value]) or any(_names_a_pattern(part, depth - len(inner)) for part in inner)


def _substitute_only(ev: Evaluator, skipped: ir.Node, scope: Scope) -> Any:
    """An operand that is not evaluated must still be well-formed, or substitution fails."""
    return expressions.unevaluated(ev, skipped, scope) if ev.frame.function is None else None


def logical(op: str, left: Term, right: Term) -> Term:
    for known, other in ((left, right), (right, left)):
        if known.const is not None:
            if bool(known.const) == (op == "||"):
                return number(int(op == "||"), types.BOOL)
            if other.const is not None:
                return number(int(bool(other.const)), types.BOOL)
            return other if other.type is types.BOOL else Term("cast", types.BOOL, (other,))
    return Term(op, types.BOOL, (left, right))


def binary(ev: Evaluator, op: str, left: Any, right: Any, site: Site, scope: Scope | None = None) -> Any:
    a = left if type(left) is Term else expressions.rvalue(ev, left)
    b = right if type(right) is Term else expressions.rvalue(ev, right)
    if type(a.type) is Class or type(b.type) is Class:
        is_static = _is_sdk_constant(a.type) and _is_sdk_constant(b.type)
        result = None if is_static else overloaded.call(ev, op, [left, right], site, scope)
        if result is not None:
            return result
        a, b = objects.to_scalar(ev, left, site), objects.to_scalar(ev, right, site)
        validity.require_operands(ev, op, site, a.type, b.type)
        term = _arithmetic(ev, op, a, b, site)
        if is_static and term.const is not None and op not in COMPARISONS:
            constant = traits.standard(ev, "AscendC", "Std", "integral_constant").instance(
                (term.type, types.constant(term.const, term.type))
            )
            return Term("zero", constant)
        return term
    if overloaded.may_apply(ev, op, a) or overloaded.may_apply(ev, op, b):
        result = overloaded.call(ev, op, [left, right], site, scope)
        if result is not None:
            return result
    if ev.unevaluated:
        validity.require_operands(ev, op, site, a.type, b.type)
    return _arithmetic(ev, op, a, b, site)


def _is_sdk_constant(of: Any) -> bool:
    return objects.is_integral_constant(of) and of.template.qualified_name != "std::integral_constant"


def _arithmetic(ev: Evaluator, op: str, a: Term, b: Term, site: Site) -> Term:
    of, shared = _RESULT_TYPES.get((op, a.type, b.type)) or _result_types(op, a.type, b.type)
    if a.const is not None and b.const is not None:
        x, y = types.wrap(a.const, shared), b.const if op in _SHIFTS else types.wrap(b.const, shared)
        value = calculate(op, a.const if x is None else x, b.const if y is None else y)
        wrapped = None if value is None else types.wrap(value, of)
        if wrapped is not None:
            return Term("const", of, (), None, wrapped)
    elif op == "*":
        if (a.const == 0 or b.const == 0) and type(of) is Basic:
            return Term("const", of, (), None, 0)
    elif op in _EQUALITIES and a.op in _COMPARABLE and (equal := _equal(ev, a, b)) is not None:
        return number(int(equal == (op == "==")), types.BOOL)
    term = Term(op, of, (a, b))
    if op in _OBSERVED:
        ev.observer.operated(term, site)
    return term


def _result_types(op: str, a: Type, b: Type) -> tuple[Type, Type]:
    """The type of an operator's result, and the one that its operands are converted to."""
    moved = [of for of in (a, b) if isinstance(of, types.Pointer)]
    shared = types.common(a, b) if not moved else moved[0] if len(moved) == 1 else types.SCALARS["long"]
    if op in _SHIFTS:
        shared = types.promoted(a) if not a.flags and not isinstance(a, Class) else types.UNKNOWN
    found = types.BOOL if op in COMPARISONS else shared, shared
    if all(type(of) is Basic or of is types.UNKNOWN for of in (a, b)):  # these outlive every unit
        _RESULT_TYPES[op, a, b] = found
    return found


def _equal(ev: Evaluator, a: Term, b: Term) -> bool | None:
    """Equality of outside constants, and of an address with null."""
    if {a.op, b.op} == {"address", "null"}:
        return False
    if (
        a.op != "external"
        or b.op != "external"
        or a.info.flags & (types.VAGUE | types.DEPENDENT)
        or b.info.flags & (types.VAGUE | types.DEPENDENT)
    ):
        return None
    if comparison.same_name(a.info.name, b.info.name):
        return comparison.same(ev, a.info, b.info)
    if all(VOCABULARY.sdk.enumerators.search(term.info.name) for term in (a, b)):
        ev.notes.add(DOUBT)
        return False
    return None


def _unary(ev: Evaluator, node: ir.Unary, scope: Scope) -> Any:
    op, site = node.op, node.site
    value = HANDLERS[type(node.operand)](ev, node.operand, scope)
    if op == "&":
        if isinstance(value, Callee):
            return value
        if overloaded.may_apply(ev, op, value) and (result := overloaded.call(ev, op, [value], site, scope)):
            return result
        place = expressions.as_place(ev, value)
        return Term("address", types.pointer(types.qualified(place.type, place.const, place.space)), (), place)
    if op == "delete":
        return lifetime.delete(ev, value, site)
    if type(getattr(value, "type", None)) is Class or overloaded.may_apply(ev, op.lstrip("p"), value):
        operands = [value, number(0, types.INT)] if op[0] == "p" else [value]
        result = overloaded.call(ev, op.lstrip("p"), operands, site, scope)
        if result is not None:
            return result
        validity.require_operands(ev, op, site, value.type)
    if op == "*":
        return pointers.pointee(ev, value, site)
    term = objects.to_scalar(ev, value, site)
    if op.endswith(("++", "--")):
        if isinstance(value, Place):
            _write(ev, value, _arithmetic(ev, op[-1], term, _ONE, site), site)
        return term if op[0] == "p" else value
    if op == "!":
        return negated(term) if term.op != "!" else Term("!", types.BOOL, (term,))
    of = types.promoted(term.type)
    calculated = None if term.const is None else calculate(op, term.const)
    wrapped = None if calculated is None else types.wrap(calculated, of)
    if wrapped is not None:
        return number(wrapped, of)
    return term if op == "+" else Term("neg" if op == "-" else op, of, (term,))


def _assign(ev: Evaluator, node: ir.Assign, scope: Scope) -> Any:
    site = node.site
    value = HANDLERS[type(node.value)](ev, node.value, scope)
    held, writes = value.cell.value if type(value) is Place else None, ev.writes
    target = expressions.evaluate(ev, node.target, scope) if node.op else names.target(ev, node.target, scope)
    if held is not None and value.cell.value is not held:
        value = expressions.as_it_was(value, held)
    if type(target) is not Place:
        return value if not isinstance(value, Braced | Callee) else expressions.rvalue(ev, value)
    if type(target.type) in _OVERLOADABLE and (node.op or not _is_copy(ev, target.type, value)):
        result = overloaded.call(ev, f"{node.op}=", [target, value], site, scope)
        if result is not None:
            return result
    if ev.unevaluated and not node.op:
        validity.require_assignable(ev, target, value, site)
    if node.op:
        may_repeat = type(node.target) is ir.Index and target.cell.window is not None and ev.writes == writes
        value = binary(ev, node.op, target, value, site, scope)
        if may_repeat:  # to write the element itself, and not through a window
            target = names.target(ev, node.target, scope)
    _write(ev, target, value, site)
    return target


def _is_copy(ev: Evaluator, of: Type, value: Any) -> bool:
    if not isinstance(of, Class) or of.template.is_api or of.is_tuple:
        return True
    if type(value) is Braced:
        found = classes.member(ev, of, copying.ASSIGNMENT)
        return not any(f.owner is of and f.declaration.lower_body for f in getattr(found, "functions", ()))
    return getattr(value, "type", None) is of and not copying.copies_itself(ev, of, copying.ASSIGNMENT)


def _write(ev: Evaluator, target: Place, value: Any, site: Site) -> None:
    cell, of = target.cell, target.type
    if type(of) is Class or type(of) is Opaque:
        source = value.cell if type(value) is Place and value.type is of else objects.initialize(ev, of, value, site)
        copying.assign(ev, cell, source, of, site)
        return
    term = objects.convert(ev, value, of, site)
    memory.store(ev, cell, objects.cut(term, target.bits) if target.bits else term, site)
    label(cell.value, cell.name)
    if cell.is_member:
        ev.observer.stored(cell, site)


def _conditional(ev: Evaluator, node: ir.Conditional, scope: Scope) -> Any:
    site = node.site
    condition = objects.to_scalar(ev, HANDLERS[type(node.condition)](ev, node.condition, scope), site)
    if condition.const is None:
        ev.observer.branched(condition, site)
    elif ev.constant:
        arms = (node.then, node.otherwise) if condition.const else (node.otherwise, node.then)
        return _constant_choice(ev, *arms, scope, site)
    (then, first), writes = memory.under(ev, condition, site, False, _arm, node.then, scope)
    (otherwise, second), other_writes = memory.under(ev, negated(condition), site, False, _arm, node.otherwise, scope)
    if writes or other_writes:
        memory.merge(ev, condition, writes, other_writes)
    if then.type is not otherwise.type and type(then.type) in _NUMBERS and type(otherwise.type) in _NUMBERS:
        shared = types.common(then.type, otherwise.type)
        then, otherwise = objects.convert(ev, then, shared, site), objects.convert(ev, otherwise, shared, site)
    value = memory.merged(ev, condition, then, otherwise, is_operator=True)
    if first is None or second is None or first.type is not second.type or type(value) is Place:
        return value
    cell = windows.either(ev, condition, first.cell, second.cell, True, memory.new_cell(ev, first.type, value))
    return Place(first.type, cell, first.const or second.const, first.space)


def _constant_choice(ev: Evaluator, taken: ir.Node, other: ir.Node, scope: Scope, site: Site) -> Any:
    """The arm that is taken, in the type that both arms share."""
    skipped = _substitute_only(ev, other, scope)
    chosen = expressions.evaluate(ev, taken, scope)
    if skipped is None and type(getattr(chosen, "type", None)) is Basic:
        with suppress(IllFormedError):
            skipped = expressions.unevaluated(ev, other, scope)
    kinds = [getattr(side, "type", None) for side in (chosen, skipped)]
    if kinds[0] is not kinds[1] and all(type(of) is Basic and of.kind != "void" for of in kinds):
        return objects.convert(ev, chosen, types.common(chosen.type, skipped.type), site)
    return chosen


def _arm(ev: Evaluator, node: ir.Node, scope: Scope) -> tuple[Any, Place | None]:
    """Its value, and the lvalue that it is, if it is one."""
    value = HANDLERS[type(node)](ev, node, scope)
    if type(value) is not Place:
        return expressions.rvalue(ev, value), None
    is_lvalue = not (value.temporary or value.cell.is_constexpr) and type(value.type) is not types.Array
    return value if type(value.type) is Class else expressions.rvalue(ev, value), value if is_lvalue else None


def _cast(ev: Evaluator, node: ir.Cast, scope: Scope) -> Any:
    to = ev.closed.get(node.type) or expressions.evaluate_static(ev, node.type, scope)
    if to is types.VOID:  # `(void)x` reads nothing
        return cast(ev, to, names.target(ev, node.value, scope), node.site)
    if isinstance(to, Type) and type(to) is not Constant:
        value = HANDLERS[type(node.value)](ev, node.value, scope)
        if node.keyword == "static_cast":
            validity.require_static_cast(ev, to, value, node.site)
        if (
            type(to) is types.Reference
            and to.split[1]
            and node.keyword in ("", "static_cast")
            and type(to.split[0]) is Basic
        ):
            return objects.bind(ev, to, value, node.site)  # to a converted copy, if the types differ
        return cast(ev, to, value, node.site)
    if isinstance(node.value, ir.Unary):  # `(a) - b`
        if node.value.op == getattr(node.value.operand, "op", "") == "&":
            raise IllFormedError("`&&` after parentheses was not read correctly", node.site, "unparsed")
        return _binary(ev, ir.Binary(node.value.op, node.type, node.value.operand, node.site), scope)
    return calls.call(ev, ir.Call(node.type, ir.comma_list(node.value), node.site, is_parenthesized=True), scope)


def cast(ev: Evaluator, to: Type, value: Any, site: Site) -> Any:
    of, const, space = to.split
    if of is types.VOID:
        return Term("uninitialized", of)
    if type(to) is types.Reference:
        place = expressions.as_place(ev, value)
        if to.rvalue:
            copying.keep_when_moved(place)
        return Place(
            place.type if of.is_vague else of, pointers.viewed(ev, place.cell, of, site), const, space, to.rvalue
        )
    if type(of) is Class:
        return Place(of, objects.construct(ev, of, [value], site), False, "", True)
    if ev.unevaluated and type(of) is Basic:
        validity.require_operands(ev, "a cast", site, getattr(value, "type", types.UNKNOWN))
    return objects.convert(ev, value, of, site)


def _short_circuit_fold(ev: Evaluator, op: str, pattern: ir.Node, scope: Scope, site: Site) -> Term:
    result = number(int(op == "&&"), types.BOOL)
    for inner, _ in expressions.each_of_pack([pattern], scope) or ():
        result = expressions.afresh(ev, _logical, op, result, pattern, inner, site)
    return result


def _fold(ev: Evaluator, node: ir.Fold, scope: Scope) -> Any:
    pattern, *initial = filter(None, (node.left, node.right))
    if node.op in ("&&", "||") and not (initial or ev.constant or ev.unevaluated):
        return _short_circuit_fold(ev, node.op, pattern, scope, node.site)
    sides = [None if side is None else expressions.expand(ev, side, scope) for side in (node.left, node.right)]
    values = []
    for side, expanded in zip((node.left, node.right), sides, strict=True):
        values += expanded if expanded is not None else [] if side is None else [expressions.evaluate(ev, side, scope)]
    if any(isinstance(value, Expansion) for value in values):
        parts = tuple(expressions.as_argument(ev, value) for value in values)
        return ev.opaque(f"fold{node.op}", parts, types.DEPENDENT)
    if not values:
        return number(int(node.op == "&&"), types.BOOL)
    from_right = sides[0] is not None and node.op != ","
    result, *rest = values[::-1] if from_right else values
    for value in rest:
        a, b = (value, result) if from_right else (result, value)
        if node.op in ("&&", "||"):
            result = logical(node.op, objects.to_scalar(ev, a, node.site), objects.to_scalar(ev, b, node.site))
        else:
            result = b if node.op == "," else binary(ev, node.op, a, b, node.site)
    return result


HANDLERS.update(
    {
        ir.Binary: _binary,
        ir.Unary: _unary,
        ir.Assign: _assign,
        ir.Conditional: _conditional,
        ir.Cast: _cast,
        ir.Fold: _fold,
    }
)
