"""Read terms after a walk: what they depend on, their value if the entry's constants settle it, their text."""

from collections.abc import Callable, Iterator, Mapping

from investigator.semantics import types
from investigator.semantics.values import Carried, Guard, Term
from investigator.syntax.operators import OPPOSITE, PRECEDENCE, TIGHTEST, calculate, split_at

LONG = 60  # a longer operand goes by the name of the variable that held it
LONGEST_TEST = 600
MAY_HOLD_LEAVES = frozenset(("leaf", "cast", "select", "carried", "changed"))  # see `Terms.held`
_WRAPPERS, _INDIRECT = frozenset(("cast", "carried")), frozenset(("carried", "address"))
_MAY_BE_SOURCES = _WRAPPERS | {"argument", "field", "load"}
_CALCULABLE = frozenset((*PRECEDENCE, "cast", "!", "~", "neg"))
_NOTHING: frozenset[str] = frozenset()
Key = tuple[object, ...]


def changes(term: Term) -> tuple[Term, ...]:
    """What the loops around a `carried` read write to its variable; nothing if it stays as it was."""
    carried: Carried = term.info
    found: tuple[Term, ...] = ()
    loop = None if carried.is_steady else carried.loop
    while loop is not None and loop is not carried.since:
        if loop.pending and carried.cell in loop.pending:
            found += (loop.pending[carried.cell],)
        loop = loop.outer_loop
    carried.is_steady = not found
    return found


def plain(term: Term) -> Term:
    """Without casts, and without the wrapping of a variable that no loop changes."""
    while term.op in _WRAPPERS and (term.op == "cast" or term.info.is_steady or not changes(term)):
        term = term.args[0]
    return term


def operands(term: Term) -> tuple[Term, ...]:
    if term.op == "carried":
        return term.args + changes(term)
    return (term.info.cell.value,) if term.op == "address" else term.args


def subterms(term: Term, stop: Callable[[Term], bool] | None = None) -> Iterator[Term]:
    """The term and everything in it, once each, without looking inside leaves, or those that `stop` accepts."""
    pending, seen = [term], {term}
    while pending:
        term = pending.pop()
        yield term
        if not (stop(term) if stop else term.op == "leaf"):
            for operand in reversed(operands(term) if term.op in _INDIRECT else term.args):
                if operand not in seen:
                    seen.add(operand)
                    pending.append(operand)


def source_name(term: Term) -> str | None:
    """The entry argument or tiling field that a term is, under the entry's own names."""
    if term.op not in _MAY_BE_SOURCES:
        return None
    term = plain(term)
    if term.op == "argument":
        return str(term.info)
    if term.op == "field":
        whole = source_name(term.args[0])
        return whole and whole + ("" if term.info[0] == "[" else ".") + str(term.info)
    if term.op != "load":
        return None
    if type(plain(term.args[0]).type) is types.Array:
        whole = source_name(term.args[0])
        return whole and f"{whole}[{'*' if term.args[1].const is None else int(term.args[1].const)}]"
    return _pointee_name(term) if type(term.type) in (types.Class, types.Opaque, types.Array) else None


def _pointee_name(load: Term) -> str | None:
    """What the kernel loads through Params is data, not an argument."""
    pointer, name = load.args[0], load.info
    has_argument = False
    for inner in subterms(pointer):
        if inner.op == "leaf":
            return None
        has_argument = has_argument or inner.op == "argument"
    root = next(filter(None, map(source_name, subterms(pointer))), None) if has_argument else None
    while name is None and pointer.op in _WRAPPERS:
        pointer, name = pointer.args[0], pointer.info if pointer.op == "cast" else None
    return root and (name or root)


def key_of(term: Term) -> Key:
    """Equal for two reads of the same unchanged value."""
    term = plain(term)
    return (*key_of(term.args[0]), term.info) if term.op == "field" else (source_name(term) or term,)


class Terms:
    """Memoized readings of the terms of one walk."""

    def __init__(self) -> None:
        self._leaves: dict[Term, frozenset[str]] = {}
        self._texts: dict[Term, tuple[str, int]] = {}
        self._known: dict[Term, float | None] = {}
        self._held: dict[Term, list[str]] = {}
        self._when: dict[Guard, str] = {}
        self._dead: dict[Guard, bool] = {}

    def leaves(self, term: Term) -> frozenset[str]:
        """The Params leaves that a value depends on, through data or through a branch that chose it."""
        found = self._leaves.get(term)
        if found is None:
            self._leaves[term] = found = frozenset((term.info,)) if term.op == "leaf" else _NOTHING
            for operand in operands(term) if term.op != "leaf" else ():
                inner = self.leaves(operand)
                found = inner if found <= inner else found if inner <= found else found | inner
            self._leaves[term] = found
        return found

    def held(self, term: Term) -> list[str]:
        """The leaves whose own value a term may be, unchanged but for casts."""
        term = plain(term)
        if term.op == "leaf":
            return [term.info]
        if term.op == "select":
            if term not in self._held:
                self._held[term] = list(dict.fromkeys(self.held(term.args[1]) + self.held(term.args[2])))
            return self._held[term]
        return self.held(term.args[0]) if term.op in ("carried", "changed") else []

    def known(self, term: Term) -> float | None:
        """The value, if constants settle it, counting those that the entry passes in Params."""
        if term.const is not None:
            return term.const
        if term not in self._known:
            self._known[term] = value_of(term, self.known)
        return self._known[term]

    def is_dead(self, guard: Guard | None) -> bool:
        """Whether constants, counting those that the entry passes, show that this code never runs."""
        if guard is None:
            return False
        if guard not in self._dead:
            is_false = guard.condition is not None and guard.kind != "loop" and self.known(guard.condition) == 0
            self._dead[guard] = guard.dead or is_false or self.is_dead(guard.parent)
        return self._dead[guard]

    def when(self, guard: Guard | None) -> str:
        """The enclosing conditions that Params or undecided constants decide. Others are left out."""
        if guard is None or guard.parent is None:
            return ""
        if guard not in self._when:
            outer, condition = self.when(guard.parent), guard.condition
            is_stated = condition is not None and (guard.kind == "branch" or (guard.kind == "rest" and guard.undecided))
            own = ""
            if condition is not None and is_stated:
                if condition.const == 0:
                    own = "never: a constant condition is false"
                elif condition.const is None and (
                    (guard.undecided and not guard.parent.undecided) or self.is_settled_by_params(condition)
                ):
                    own = self.text(condition, PRECEDENCE["&&"])
            self._when[guard] = (
                outer if not own or own in split_at(" && ", outer) else f"{outer} && {own}" if outer else own
            )
        return self._when[guard]

    def is_settled_by_params(self, term: Term) -> bool:
        """Whether a term is a short expression of leaves, entry arguments and constants alone."""
        count = 0
        for inner in subterms(term, lambda t: t.op == "leaf" or source_name(t) is not None):
            count += inner.op not in ("cast", "carried")
            is_open = inner.op in ("unknown", "changed", "element", "parameter", "uninitialized") or (
                inner.op == "carried" and changes(inner)
            )
            is_outside = inner.op == "call" and inner.info.summary is None and inner.info.name not in ("min", "max")
            if count > 24 or is_open or is_outside or (inner.op in ("load", "field") and source_name(inner) is None):
                return False
        return True

    def text(self, term: Term, context: int = 0) -> str:
        """The term as C++ over Params paths, parenthesized if it binds less tightly than `context`."""
        if term not in self._texts:
            self._texts[term] = self._render(term)
        text, level = self._texts[term]
        return f"({text})" if level < context else text

    def _operand(self, term: Term, context: int = 1) -> str:
        text = self.text(term, context)
        if len(text) <= LONG:
            return text
        is_test = plain(term).type is types.BOOL  # leaving part of a condition out would hide what it tests
        return label_of(term) or (text if len(text) <= (LONGEST_TEST if is_test else 4 * LONG) else "(...)")

    def _converted(self, term: Term, op: str, context: int) -> str:
        """An operand, with its cast if the operator would give another result without it."""
        if op not in ("&&", "||", "!") and _hides_truth(term):
            return f"bool({self._operand(plain(term))})"
        if term.op == "cast" and _changes_value(term.args[0].type, term.type, op):
            return f"{types.show(term.type)}({self._operand(term.args[0])})"
        return self._operand(term, context)

    def _render(self, term: Term) -> tuple[str, int]:
        op, args = term.op, term.args
        if op in PRECEDENCE and len(args) == 2:
            level = PRECEDENCE[op]
            for kept, other in ((0, 1), (1, 0)):
                is_neutral = args[other].const == (1 if op in "*/" else 0) and (
                    op in ("+", "*") or (other == 1 and op in ("-", "/", "<<", ">>"))
                )
                if is_neutral:
                    self.text(args[kept])
                    return self._texts[args[kept]]
            is_bitwise = op in ("&", "|", "^", "<<", ">>")
            left, right = (
                self._converted(args[0], op, TIGHTEST if is_bitwise else level),
                self._converted(args[1], op, TIGHTEST if is_bitwise else level + 1),
            )
            return f"{left} {op} {right}", level
        if term.type is not types.BOOL and _hides_truth(term):
            return self._converted(term, "", TIGHTEST), TIGHTEST
        if plain(term) is not term:
            self.text(plain(term))
            return self._texts[plain(term)]
        if op == "select":
            condition, then, otherwise = args
            if {then.const, otherwise.const} == {0, 1} and term.type is types.BOOL:
                return self._render(condition if then.const else Term("!", types.BOOL, (condition,)))
            if self._operand(then) == self._operand(otherwise):
                return self._operand(then, TIGHTEST), TIGHTEST
            return f"{self._operand(condition, 2)} ? {self._operand(then, 2)} : {self._operand(otherwise)}", 1
        if op == "!":
            inner = plain(args[0])
            if inner.op in OPPOSITE:
                return self._render(Term(OPPOSITE[inner.op], types.BOOL, inner.args))
            if inner.op == "!" and plain(inner.args[0]).type in (types.BOOL, types.UNKNOWN):
                return self._render(inner.args[0])
        return self._atom(term), TIGHTEST

    def _atom(self, term: Term) -> str:
        args = term.args
        match term.op:
            case "const":
                return types.show_number(term.const or 0, term.type)
            case "null":
                return "nullptr"
            case "string":
                return f'"{term.info}"'
            case "leaf" | "argument" | "changed":
                return str(term.info)
            case "carried":
                return str(term.info.cell.name) or "(a loop variable)"
            case "external":
                return types.show(term.info)
            case "!" | "~" | "neg":
                operand = self._converted(args[0], term.op, TIGHTEST)
                return term.op.replace("neg", "-") + (f"({operand})" if operand[:1] == "-" else operand)
            case "field":
                return (
                    source_name(term)
                    or self._operand(args[0], TIGHTEST) + ("" if term.info[0] == "[" else ".") + term.info
                )
            case "load":
                return (
                    source_name(term)
                    or f"{self._operand(args[0], TIGHTEST)}[{self._operand(args[1]) if len(args) > 1 else 0}]"
                )
            case "element":
                return str(term.info).replace("[]", f"[{self._operand(args[1])}]", 1)
            case "address":
                return f"&{term.info.cell.name}"
            case "aggregate":
                return "(" + ", ".join(self._operand(part) for part in args[:-1]) + ")"
            case "call":
                name = types.show(term.info.template_args[0]) if term.info.name == "{}" else term.info.name
                if name[0] == "." and args[0].op == "uninitialized" and types.is_view(term.type):
                    name, args = types.show(term.type), args[1:]  # a tensor that is given its address
                if name[0] == ".":
                    method = "" if name == ".operator()" else name
                    return f"{self._operand(args[0], TIGHTEST)}{method}({', '.join(map(self._operand, args[1:]))})"
                outer, bracket, rest = name.partition("<")
                member = bracket + rest if term.info.name != "{}" and ">::" in rest else ""  # `Limits<T>::max`
                return f"{outer.rpartition('::')[2]}{member}({', '.join(map(self._operand, args))})"
            case "function":
                return str(term.info.overloads.name)
            case "zero":
                return "{}"
        return label_of(term) or (term.info[0] if isinstance(term.info, tuple) else "") or f"({term.op})"


def _changes_value(had: types.Type, to: types.Type, op: str) -> bool:
    """Casts between sizes of integer are taken to keep the value."""
    if not (isinstance(had, types.Basic) and isinstance(to, types.Basic)):
        return False
    return to is not types.BOOL and had.is_integer != to.is_integer and (to.is_integer or op == "/")


def _hides_truth(term: Term) -> bool:
    """Whether leaving out its casts would show a number where there is only 0 or 1."""
    core, is_tested = plain(term), False
    while term is not core:
        is_tested, term = is_tested or term.type is types.BOOL, term.args[0]
    return is_tested and isinstance(core.type, types.Basic) and core.type is not types.BOOL


def label_of(term: Term) -> str:
    """The name of the first variable that held the value."""
    while not term.label and term.op in ("cast", "carried"):
        term = term.args[0]
    return term.label


def value_of(term: Term, known: Callable[[Term], float | None]) -> float | None:
    """A term's value, given a way to get its operands'. A summarized helper is evaluated too."""
    if term.const is not None:
        return term.const
    op, args = term.op, term.args
    if op == "leaf" or op == "carried":
        return None if op == "carried" and changes(term) else known(args[0])
    if op == "select":
        condition = known(args[0])
        if condition is not None:
            return known(args[1] if condition else args[2])
        then = known(args[1])
        return then if then is None or then == known(args[2]) else None
    if op == "&&" or op == "||":
        for value in map(known, args):
            if value is not None and bool(value) == (op == "||"):
                return int(op == "||")
    elif op not in _CALCULABLE and not (op == "call" and (term.info.summary or term.info.name in ("min", "max"))):
        return None
    values = []
    for argument in args:
        value = known(argument)
        if value is None:
            return None
        values.append(value)
    if op == "call":
        return apply_helper(term, dict(enumerate(values)))
    result = values[0] if op == "cast" else calculate(op.replace("neg", "-"), *values)
    wrapped = None if result is None else types.wrap(result, term.type)
    return result if wrapped is None else wrapped


class Valuation:
    """The values of terms, when `value` gives those of the terms that `is_given` accepts."""

    def __init__(self, is_given: Callable[[Term], bool], value: Callable[[Term], float | None]) -> None:
        self._is_given, self._value = is_given, value
        self._memo: dict[Term, float | None] = {}

    def of(self, term: Term) -> float | None:
        if term not in self._memo:
            self._memo[term] = self._value(term) if self._is_given(term) else value_of(term, self.of)
        return self._memo[term]


def apply_helper(call: Term, values: Mapping[int, float]) -> float | None:
    """The result of a summarized arithmetic helper, or of `min` or `max`, for these arguments."""
    if call.info.summary is None:
        return (min if call.info.name == "min" else max)(values.values())
    valuation = Valuation(lambda term: term.op == "parameter", lambda term: values.get(term.info))
    return valuation.of(call.info.summary.result)
