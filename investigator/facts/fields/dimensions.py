"""Dimension analysis: which values of one run have the same unit, and which unit that is.

Values that are added, compared, aligned or chosen between form a group. A group gets its unit from where
its values end up (a layout, a byte offset, the core index), and passes it on through products and quotients.

Invariant: scaling by a constant ends a group, for `n * 2` may be bytes, or elements of another tensor.
A group with contradictory evidence has no unit, and passes none on.
"""

from investigator.facts.fields import patterns
from investigator.facts.fields.words import DIVIDING, meaning
from investigator.findings import Unit
from investigator.semantics import types
from investigator.semantics.values import Term
from investigator.syntax.operators import COMPARISONS
from investigator.trace.events import Events
from investigator.trace.terms import changes, plain, source_name

# What a group measures; with more than one of these it is contradictory.
ELEMENTS, NUMBER, BYTES = 1, 2, 4
_DIMENSION = ELEMENTS | NUMBER | BYTES
# What else is known of it.
CORE, TILES, COUNTER, BYTE_OFFSET, ELEMENT_OFFSET, PARTS = 8, 16, 32, 64, 128, 256

_LARGEST_SWITCH = 1  # `x > 1` switches something on; `x > 1024` measures x


class Group:
    __slots__ = ("marks", "parent")

    def __init__(self, marks: int = 0) -> None:
        self.marks = marks
        self.parent: Group | None = None

    def root(self) -> "Group":
        top = self
        while top.parent is not None:
            top = top.parent
        if top is not self:
            self.parent = top
        return top


def _join(a: Group | None, b: Group | None) -> Group | None:
    if a is None or b is None:
        return a or b
    a, b = a.root(), b.root()
    if a is not b:
        b.parent = a
        a.marks |= b.marks
    return a


def _mark(group: Group | None, marks: int) -> None:
    if group is not None:
        group.root().marks |= marks


Triple = tuple[Group, Group, Group]  # a result and its two operands


class Dimensions:
    def __init__(self, *walked: Events) -> None:
        self.leaves: dict[str, Group] = {}  # those that are computed with
        self.tested: dict[str, bool] = {}  # those compared with constants, and whether always as a switch
        self.computed: set[str] = set()  # those that are an operand of arithmetic
        self.sources: set[str] = set()  # arguments and tiling fields that the last of `walked` use outside Params
        self._groups: dict[Term, Group | None] = {}
        self._products: list[Triple] = []
        self._quotients: list[Triple] = []
        self._remainders: list[Triple] = []
        for events in walked:
            self.sources.clear()
            self._read(events)
        self._solve()

    def marks(self, term: Term) -> int:
        group = self._groups.get(term) or self._groups.get(plain(term))
        return 0 if group is None else group.root().marks

    def dimension(self, term: Term) -> int:
        return self.marks(term) & _DIMENSION

    def is_contradictory(self, path: str) -> bool:
        return path in self.leaves and (self.leaves[path].root().marks & _DIMENSION).bit_count() > 1

    def unit(self, path: str) -> Unit | None:
        marks = self.leaves[path].root().marks if path in self.leaves else 0
        dimension = marks & _DIMENSION
        if dimension == NUMBER:
            return "tiles" if marks & TILES and not marks & (CORE | PARTS) else "count"
        return "elements" if dimension == ELEMENTS else "bytes" if dimension == BYTES else None

    # Grouping

    def _read(self, events: Events) -> None:
        group = self._group
        for event in events.calls:
            if not event.guard.dead:
                self._read_call(event.subject)
        for event in (*events.branches, *events.operations):
            if not event.guard.dead:
                group(event.subject) if event.subject.op in ("/", "%", "&") else self._test(event.subject)
        for event in events.loops:
            if not event.subject.dead and event.subject.condition is not None:
                self._test(event.subject.condition)
        for event in events.indexes:
            if not event.guard.dead:
                group(event.subject[1])
        for event in events.stores:
            if event.subject[1].op in ("+", "-", "*") and not event.guard.dead:
                group(event.subject[1])

    def _read_call(self, call: Term) -> None:
        self._group(call)
        kind = meaning(call)
        for argument in call.args:
            if argument.const is not None:
                continue
            for value in patterns.scalars(argument):
                group = self._group(value)
                if group is None or (type(value.type) is not types.Basic and value.op == "call"):
                    continue
                if kind in ("layout", "slice", "shape"):
                    _mark(group, ELEMENTS)
                elif kind == "byte_offset" and type(value.type) is types.Basic:
                    _mark(group, BYTE_OFFSET)

    def _test(self, term: Term, is_switch: bool = True) -> None:
        """A value that is only compared with a constant, or taken as true or false."""
        term = plain(term)
        if term.op == "leaf":
            self.tested[term.info] = is_switch and self.tested.get(term.info, True)
        else:
            self._group(term)

    def _group(self, term: Term) -> Group | None:
        """None for what has no unit of its own: constants, truth values and pointers."""
        if term.const is not None:
            return None
        groups = self._groups
        if term in groups:
            return groups[term]
        op, args = term.op, term.args
        group: Group | None
        if op == "cast":
            group = self._test(args[0]) if term.type is types.BOOL else self._group(args[0])  # type: ignore[func-returns-value]
        elif op == "carried":
            later = changes(term)
            group = self._variable(term, later) if later else self._group(args[0])
        elif op == "leaf":
            group = self.leaves.get(term.info) or self.leaves.setdefault(term.info, Group())
        elif op in COMPARISONS:
            group = self._compare(term)  # type: ignore[func-returns-value]
        elif op in ("!", "&&", "||") or (op == "select" and term.type is types.BOOL):
            groups[term] = group = None
            for operand in args:
                self._test(operand)
        else:
            group = self._computed(term)
        groups[term] = group
        return group

    def _variable(self, term: Term, later: tuple[Term, ...]) -> Group | None:
        """A variable that a loop changes."""
        group = self._groups[term] = Group()
        for value in (term.args[0], *later):
            _join(group, self._group(value))
        return group

    def _compare(self, term: Term) -> None:
        left, right = term.args
        for value, other in ((left, right), (right, left)):
            if other.const is not None or other.op == "external":
                return self._test(value, term.op in ("==", "!=") or (other.const or 0) <= _LARGEST_SWITCH)
        _join(self._operand(left, term), self._operand(right, term))
        return None

    def _operand(self, term: Term, parent: Term) -> Group | None:
        if term.const is not None:
            return None
        inner = plain(term)
        if inner.op == "leaf" and parent.op not in COMPARISONS:
            self.computed.add(inner.info)
        return self._group(term)

    def _computed(self, term: Term) -> Group | None:
        op, args = term.op, term.args
        if op == "+" or op == "-":
            left, right = self._operand(args[0], term), self._operand(args[1], term)
            if patterns.is_pointer(term):
                _mark(right if patterns.is_pointer(args[0]) else left, _offset_mark(term.type))
                return None
            if args[1].const == 1 and op == "+" and (args[0].op == "carried" and _is_stepped(args[0], term)):
                _mark(left, COUNTER)
            return _join(left, right)
        if op == "select":
            return _join(self._operand(args[1], term), self._operand(args[2], term))
        if op == "element":
            return self._group(args[0])
        if op == "changed":
            return _join(self._group(args[0]), self._group(args[1]))
        kind = meaning(term) if op == "call" else ""
        if kind in ("align", "extreme"):
            return _join(self._operand(args[0], term), self._operand(args[-1], term))
        if op == "call" and kind not in DIVIDING:
            return Group(NUMBER | CORE if kind == "core" else COUNTER if kind == "sub_core" else 0)
        if op in ("*", "&") and (value := patterns.rounded(term)) is not None:
            return self._operand(value, term)
        result = self._groups[term] = Group()
        found = patterns.division(term)
        if found or op == "*":
            a, b = found[:2] if found else args
            left, right = self._operand(a, term), self._operand(b, term)
            if left is not None and right is not None:
                kept = self._products if not found else self._remainders if found.is_remainder else self._quotients
                kept.append((result, left, right))
            inner = patterns.division(plain(b)) if found and not found.is_remainder else None
            if inner and not inner.is_remainder and patterns.is_same(inner.dividend, a):  # `a / (a / n)` is about `n`
                _mark(_join(result, self._group(inner.divisor)), PARTS)
        elif op in ("argument", "field", "load") and (name := source_name(term)) is not None:
            self.sources.add(name)
        else:
            for operand in args if op != "aggregate" else ():
                self._operand(operand, term)
        return result

    # Solving

    def _solve(self) -> None:
        """Firm evidence first: a counter may step through elements, and one-byte elements may serve as bytes."""
        for triples in (self._products, self._quotients, self._remainders):
            triples[:] = dict.fromkeys((r.root(), a.root(), b.root()) for r, a, b in triples)
        groups = [g for triples in (self._products, self._quotients, self._remainders) for t in triples for g in t]
        groups += [group.root() for group in self.leaves.values()]
        self._spread()
        for hint, dimension in ((COUNTER, NUMBER), (ELEMENT_OFFSET, ELEMENTS), (BYTE_OFFSET, BYTES)):
            hinted = [group for group in groups if group.marks & hint and not group.marks & _DIMENSION]
            for group in hinted:
                group.marks |= dimension | (BYTES if group.marks & BYTE_OFFSET else 0)
            if hinted:
                self._spread()

    def _spread(self) -> None:
        """Apply the rules until nothing changes. They only fill in groups that have no dimension yet."""
        changed = True
        while changed:
            changed = False
            for rule, triples in (
                (_quotient, self._quotients),
                (_remainder, self._remainders),
                (_product, self._products),
            ):
                for result, a, b in triples:
                    known = result.marks & _DIMENSION, a.marks & _DIMENSION, b.marks & _DIMENSION
                    if rule is _quotient and known[1:] == (ELEMENTS, ELEMENTS):
                        result.marks |= TILES
                    if 0 in known:
                        for group, dimension in rule(result, a, b, *known):
                            if not group.marks & _DIMENSION:
                                group.marks |= dimension
                                changed = True


Inferred = tuple[tuple[Group, int], ...]


def _quotient(result: Group, a: Group, b: Group, of_result: int, of_a: int, of_b: int) -> Inferred:
    if of_a == NUMBER:
        return ((b, NUMBER), (result, NUMBER)) if of_b in (0, NUMBER) else ()
    if of_a not in (ELEMENTS, BYTES):
        return ((a, ELEMENTS),) if (of_result, of_b) == (NUMBER, ELEMENTS) else ()
    if result is a:  # a share of the same extent; a quotient that sizes another tensor says nothing
        return ((b, NUMBER),)
    if of_result == NUMBER:
        return ((b, of_a),)
    return ((result, NUMBER),) if of_b == of_a else ((result, of_a),) if of_b == NUMBER else ()


def _remainder(result: Group, a: Group, b: Group, of_result: int, of_a: int, of_b: int) -> Inferred:
    if of_a == NUMBER and of_b in (0, NUMBER):
        return (b, NUMBER), (result, NUMBER)
    return ((result, of_b),) if of_b in (ELEMENTS, NUMBER) and of_a in (0, of_b) else ()


def _product(result: Group, a: Group, b: Group, of_result: int, of_a: int, of_b: int) -> Inferred:
    if of_result == NUMBER:
        return (a, NUMBER), (b, NUMBER)
    if of_result in (ELEMENTS, BYTES):
        if NUMBER in (of_a, of_b):
            return (a, of_result), (b, of_result)
        return ((b, NUMBER),) if result is a else ((a, NUMBER),) if result is b else ()
    if of_a == of_b == NUMBER:
        return ((result, NUMBER),)
    return ((result, ELEMENTS),) if {of_a, of_b} == {NUMBER, ELEMENTS} else ()


def _is_stepped(variable: Term, step: Term) -> bool:
    """Whether `variable + 1` is written back to the variable."""
    return bool(changes(variable)) and (step.label == variable.info.cell.name or step.type is not variable.type)


def _offset_mark(pointer: types.Type) -> int:
    """What a number added to this pointer measures. A one-byte number type may be packed, so it says nothing."""
    to = types.bare(pointer.to) if isinstance(pointer, types.Pointer) else None
    if not isinstance(to, types.Basic):
        return 0
    return BYTE_OFFSET if to.name in ("uint8_t", "char") else ELEMENT_OFFSET if to.size > 1 else 0
