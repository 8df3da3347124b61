"""Operators, casts, subscripts and pointers."""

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
    memory,
    names,
    objects,
    outside,
    traits,
    types,
    validity,
    windows,
)
from investigator.semantics.scopes import Callee, Scope
from investigator.semantics.state import DOUBT, HANDLERS, Evaluator, IllFormedError
from investigator.semantics.types import Basic, Class, Constant, Expansion, Opaque, Type
from investigator.semantics.values import Braced, Cell, Place, Term, alternatives, label, negated, number, unknown
from investigator.syntax import ir
from investigator.syntax.operators import COMPARISONS, calculate
from investigator.vocabulary import VOCABULARY

_OBSERVED = frozenset(("/", "%", "&"))
_SEQUENCING = frozenset(("&&", "||", ","))
_SHIFTS, _EQUALITIES = frozenset(("<<", ">>")), frozenset(("==", "!="))
_COMPARABLE = frozenset(("address", "null", "external"))  # by `_equal`
_MAY_BE_VALUES = frozenset((Constant, Opaque, types.Variable, types.Unique))
_NUMBERS = frozenset((Basic, types.Enum))
_ONE = number(1, types.INT)
_RESULT_TYPES: dict[tuple[str, Type, Type], tuple[Type, Type]] = {}


def _binary(ev: Evaluator, node: ir.Binary, scope: Scope) -> Any:
    op = node.op
    left = HANDLERS[type(node.left)](ev, node.left, scope)
    if op in _SEQUENCING:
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
    elif type(right) is not Term or type(right.type) is Class:
        return binary(ev, op, left, right, node.site)
    return _arithmetic(ev, op, left, right, node.site)


def _binary_of_objects(ev: Evaluator, node: ir.Binary, left: Any, scope: Scope) -> Any:
    """With anything but a number on the left."""
    if type(left) is Place and type(left.type) is not Class:
        left = expressions.rvalue(ev, left)
    elif isinstance(left, Type) and type(left) not in _MAY_BE_VALUES and node.op in "+-*&":
        return cast(ev, left, _unary(ev, ir.Unary(node.op, node.right, node.site), scope), node.site)  # `(T)-x`
    right = expressions.evaluate(ev, node.right, scope)
    if node.op == ">>" and type(right) is Place and outside.is_stream(left):
        memory.scramble(ev, right.cell, "it is read from a stream", node.site)
        return left
    return binary(ev, node.op, left, right, node.site)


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


def binary(ev: Evaluator, op: str, left: Any, right: Any, site: Site) -> Any:
    a = left if type(left) is Term else expressions.rvalue(ev, left)
    b = right if type(right) is Term else expressions.rvalue(ev, right)
    if type(a.type) is Class or type(b.type) is Class:
        is_static = objects.is_integral_constant(a.type) and objects.is_integral_constant(b.type)
        result = None if is_static else calls.call_operator(ev, op, [left, right], site)
        if result is not None:
            return result
        a, b = objects.to_scalar(ev, left, site), objects.to_scalar(ev, right, site)
        validity.require_operands(ev, op, site, a.type, b.type)
        term = _arithmetic(ev, op, a, b, site)
        if is_static and term.const is not None and op not in COMPARISONS:
            constant = traits.standard(ev, "std", "integral_constant").instance(
                (term.type, types.constant(term.const, term.type))
            )
            return Term("zero", constant)
        return term
    if ev.unevaluated:
        validity.require_operands(ev, op, site, a.type, b.type)
    return _arithmetic(ev, op, a, b, site)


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
    pointers = [of for of in (a, b) if isinstance(of, types.Pointer)]
    shared = types.common(a, b) if not pointers else pointers[0] if len(pointers) == 1 else types.SCALARS["long"]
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
        place = expressions.as_place(ev, value)
        return Term("address", types.pointer(types.qualified(place.type, place.const, place.space)), (), place)
    if type(getattr(value, "type", None)) is Class:
        result = calls.call_operator(
            ev, op.lstrip("p"), [value, *([number(0, types.INT)] if op[0] == "p" else [])], site
        )
        if result is not None:
            return result
        validity.require_operands(ev, op, site, value.type)
    if op == "*":
        return dereference(ev, expressions.rvalue(ev, value), None, site)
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
    target = expressions.evaluate(ev, node.target, scope) if node.op else names.target(ev, node.target, scope)
    if type(target) is not Place:
        return value if not isinstance(value, Braced | Callee) else expressions.rvalue(ev, value)
    if type(target.type) is Class and (node.op or not _is_copy(ev, target.type, value)):
        result = calls.call_operator(ev, f"{node.op}=", [target, value], site)
        if result is not None:
            return result
    if ev.unevaluated and not node.op:
        validity.require_assignable(ev, target, value, site)
    if node.op:
        value = binary(ev, node.op, target, value, site)
        if type(node.target) is ir.Index:
            target = names.target(ev, node.target, scope)
    _write(ev, target, value, site)
    return target


def _is_copy(ev: Evaluator, cls: Any, value: Any) -> bool:
    is_alike = not copying.copies_itself(ev, cls, "operator=") and getattr(value, "type", None) is cls
    return type(value) is Braced or is_alike or cls.template.is_api or cls.is_tuple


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
    return Place(first.type, cell, False, first.space)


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
    """Its value, and the lvalue that it is, if it is one that can be written."""
    value = HANDLERS[type(node)](ev, node, scope)
    if type(value) is not Place:
        return expressions.rvalue(ev, value), None
    is_writable = not value.const and not value.temporary and type(value.type) is not types.Array
    return value if type(value.type) is Class else expressions.rvalue(ev, value), value if is_writable else None


def _cast(ev: Evaluator, node: ir.Cast, scope: Scope) -> Any:
    to = ev.closed.get(node.type) or expressions.evaluate_static(ev, node.type, scope)
    if to is types.VOID:  # `(void)x` reads nothing
        return cast(ev, to, names.target(ev, node.value, scope), node.site)
    if isinstance(to, Type) and type(to) is not Constant:
        value = HANDLERS[type(node.value)](ev, node.value, scope)
        if ev.unevaluated and node.is_static:
            validity.require_static_cast(ev, to, value, node.site)
        return cast(ev, to, value, node.site)
    if isinstance(node.value, ir.Unary):  # `(a) - b`
        if node.value.op == getattr(node.value.operand, "op", "") == "&":
            raise IllFormedError("`&&` after parentheses was not read correctly", node.site, "unparsed")
        return _binary(ev, ir.Binary(node.value.op, node.type, node.value.operand, node.site), scope)
    return calls.call(ev, ir.Call(node.type, ir.comma_list(node.value), node.site, None, True), scope)


def cast(ev: Evaluator, to: Type, value: Any, site: Site) -> Any:
    of, const, space = to.split
    if of is types.VOID:
        return Term("uninitialized", of)
    if type(to) is types.Reference:
        place = expressions.as_place(ev, value)
        return Place(place.type if of.is_vague else of, _viewed(ev, place.cell, of), const, space, to.rvalue)
    if type(of) is Class:
        return Place(of, objects.construct(ev, of, [value], site), False, "", True)
    if ev.unevaluated and type(of) is Basic:
        validity.require_operands(ev, "a cast", site, getattr(value, "type", types.UNKNOWN))
    return objects.convert(ev, value, of, site)


def _new(ev: Evaluator, node: ir.New, scope: Scope) -> Term:
    of = expressions.evaluate_type(ev, node.type, scope)
    if node.initializer is None:
        made = Place(types.bare(of), objects.construct(ev, types.bare(of), None, node.site), False, "", True)
    else:
        made = expressions.as_place(ev, expressions.evaluate(ev, node.initializer, scope))
    place = Place(types.bare(of), made.cell)
    if node.place is not None:
        pointer = objects.convert(ev, expressions.evaluate(ev, node.place, scope), types.pointer(of), node.site)
        place = expressions.as_place(ev, dereference(ev, pointer, None, node.site, True))
        memory.assign(ev, place.cell, made.cell, node.site)
    return Term("address", types.pointer(of), (), place)


def _viewed(ev: Evaluator, cell: Cell, of: Type) -> Cell:
    """The object that a pointer or reference of another type sees in a cell."""
    held = cell.type
    if held is of or of.is_vague or held.is_vague or not isinstance(of, Class | Opaque):
        return cell
    if isinstance(held, Class) and isinstance(of, Class):
        if of in classes.ancestors(ev, held) or held in classes.ancestors(ev, of):
            return cell
        first = next(iter(classes.layout(ev, held).by_key.values()), None)
        if first is not None and types.bare(first.type) is of:
            return memory.field(ev, cell, first.key, of)
    if cell.value.op == "load":  # bytes that came from outside, read as another type
        return memory.new_cell(ev, of, Term("load", of, cell.value.args, cell.value.info), cell.name, cell.site)
    return memory.new_cell(
        ev, of, unknown(f"{cell.name} reinterpreted", of, (memory.load(ev, cell),)), cell.name, cell.site
    )


def dereference(ev: Evaluator, pointer: Term, offset: Term | None, site: Site, is_target: bool = False) -> Any:
    of, const, space = _pointee_type(pointer).split
    if pointer.op == "function":
        return pointer
    if isinstance(pointer.type, Basic | types.Enum | Class):
        raise IllFormedError(f"{types.show(pointer.type)} cannot be dereferenced", site)
    options = [term for term in alternatives(pointer) if term.op not in ("null", "uninitialized")]
    places = _pointed_into(pointer)
    if not places:
        value = Term(
            "load",
            of,
            (pointer,) if offset is None else (pointer, offset),
            getattr(pointer, "info", None) if pointer.op == "cast" else None,
        )
        cell = memory.new_cell(ev, of, value, "", site)
        if isinstance(of, Class) and offset is None and len(options) == 1 and options[0].op == "argument":
            cell.guard = None  # it was there before the walk, and stays one object however it is reached
            cell = ev.pointees.setdefault((options[0], of), cell)
        return Place(of, cell, const, space)
    is_plain = all(term.op == "address" for term in options)
    seen = [_pointee(ev, place, pointer, offset, site, is_target and len(places) == 1) for place in places if is_plain]
    found = [place for place in seen if place is not None]
    if len(found) < len(places):
        if not is_target and any(_holds_leaves(place.cell) for place in places):
            ev.trouble("Params are read through a pointer that was not followed", site)
        return Place(of, windows.somewhere_in(ev, places, of, offset or pointer, site), const, space)
    result = found[0]
    for other in found[1:]:
        result = expressions.as_place(ev, memory.merged(ev, unknown("which pointer", types.BOOL), result, other))
    return result


def _pointee_type(pointer: Term) -> Type:
    return pointer.type.to if type(pointer.type) is types.Pointer else types.UNKNOWN


def _holds_leaves(cell: Cell) -> bool:
    return bool(cell.leaves) or any(map(_holds_leaves, (cell.fields or {}).values()))


def _pointee(ev: Evaluator, place: Place, pointer: Term, offset: Term | None, site: Site, is_target: bool) -> Any:
    """What a pointer that was taken of `place` points to; None if that is not followed."""
    of, const, space = _pointee_type(pointer).split
    if _is_punned(place.type, of):
        return None
    may_move = pointer.op == "carried"  # later in the loop
    held = types.bare(place.type.of) if isinstance(place.type, types.Array) else None
    if held is of or (held is not None and not isinstance(of, Class | types.Array)):
        if may_move and (offset is None or offset.const is not None):
            offset = unknown("a pointer's position", types.INT, (pointer,))
        return _element(ev, place, offset or number(0, types.INT), site, is_target)
    if (offset is not None and offset.const != 0) or (may_move and place.within is not None):
        return None
    return Place(place.type if of.is_vague else of, _viewed(ev, place.cell, of), const, space)


def _is_punned(held: Type, seen: Type) -> bool:
    """Whether a number is read or written where it takes up only part of a value, or more than one."""
    if not isinstance(seen, Basic) or seen is types.VOID:
        return False
    while isinstance(held, types.Array):
        held = types.bare(held.of)
    return isinstance(held, Class) or (isinstance(held, Basic) and held.size != seen.size)


def _pointed_into(pointer: Term) -> list[Place]:
    """The objects of the walk that a pointer was taken of, whatever was added to it."""
    found: dict[Cell, Place] = {}
    pending = [pointer]
    seen = {pointer}
    for term in pending:
        for option in alternatives(term):
            if option.op == "address":
                found.setdefault(option.info.cell, option.info)
            elif option.op in ("+", "-"):
                more = [side for side in option.args if type(side.type) is types.Pointer and side not in seen]
                pending += more
                seen.update(more)
    return list(found.values())


def arrow(ev: Evaluator, value: Any, site: Site) -> Any:
    if isinstance(getattr(value, "type", None), Class):
        value = calls.call_operator(ev, "->", [value], site) or unknown("operator->")
    return dereference(ev, expressions.rvalue(ev, value), None, site)


def _element(ev: Evaluator, array: Place, position: Term, site: Site, is_target: bool) -> Place:
    of, const, space = array.type.of.split  # type: ignore[attr-defined]
    if position.const is None:
        ev.observer.indexed(array, position, site)
    cell = windows.element(ev, array.cell, position, of, is_target)
    if not is_target:
        names.access(ev, cell, site)
    return Place(of, cell, const or array.const, space, False, array.reach)


def index(ev: Evaluator, node: ir.Index, scope: Scope, is_target: bool = False) -> Any:
    base = HANDLERS[type(node.base)](ev, node.base, scope)
    is_type = type(base) is not Place and isinstance(base, Type) and type(base) is not Constant
    if is_type and (ev.constant or type(base) is not Opaque):
        length = None if node.index is None else expressions.template_arguments(ev, [node.index], scope)[0]
        return types.array(base, types.constant(length.value, types.SIZE) if isinstance(length, Constant) else length)
    if node.index is None:
        raise IllFormedError("a subscript is empty", node.site)
    subscript = HANDLERS[type(node.index)](ev, node.index, scope)
    of = getattr(base, "type", types.UNKNOWN)
    if type(of) is Class and (result := calls.call_operator(ev, "[]", [base, subscript], node.site)) is not None:
        return result
    position = objects.to_scalar(ev, subscript, node.site)
    if type(of) is types.Array and type(base) is Place:
        return _element(ev, base, position, node.site, is_target)
    if isinstance(of, Opaque | Class) and of is not types.UNKNOWN:
        validity.require_operands(ev, "[]", node.site, of)
        return Term("load", of if types.is_view(of) else types.UNKNOWN, (expressions.rvalue(ev, base), position))
    return dereference(ev, expressions.rvalue(ev, base), position, node.site, is_target)


def _fold(ev: Evaluator, node: ir.Fold, scope: Scope) -> Any:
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
        ir.New: _new,
        ir.Index: index,
        ir.Fold: _fold,
    }
)
