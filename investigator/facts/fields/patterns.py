"""Recognize the arithmetic idioms of tiling code in a term."""

from collections.abc import Iterator
from typing import NamedTuple

from investigator.facts.fields.words import DIVIDING, meaning
from investigator.semantics import types
from investigator.semantics.values import Term
from investigator.syntax.operators import OPPOSITE
from investigator.trace.terms import plain


class Division(NamedTuple):
    dividend: Term
    divisor: Term
    is_remainder: bool


def is_same(a: Term, b: Term) -> bool:
    a, b = plain(a), plain(b)
    return a is b or (a.const is not None and a.const == b.const) or (a.op == b.op == "leaf" and a.info == b.info)


def one_more(term: Term) -> Term | None:
    """`n`, given `n - 1`."""
    term = plain(term)
    return term.args[0] if term.op == "-" and term.args[1].const == 1 else None


def division(term: Term) -> Division | None:
    """`/`, `%`, a helper that divides, `(a + n - 1) / n`, or the mask `& (n - 1)`."""
    op, args = term.op, term.args
    if op == "/":
        return Division(_before_rounding(args[0], args[1]), args[1], False)
    if op == "%":
        return Division(args[0], args[1], True)
    if op == "&":
        for value, mask in (args, args[::-1]):
            if (modulus := one_more(mask)) is not None and not is_same(value, modulus):
                return Division(value, modulus, True)
    elif op == "call" and (kind := meaning(term)) in DIVIDING:
        return Division(args[0], args[1], kind == "remainder")
    return None


def _before_rounding(dividend: Term, divisor: Term) -> Term:
    less = one_more(dividend)
    total = plain(dividend if less is None else less)
    if total.op == "+":
        for value, added in (total.args, total.args[::-1]):
            whole = one_more(added) if less is None else added
            if whole is not None and is_same(whole, divisor):
                return value
            if less is None and added.const is not None and added.const + 1 == divisor.const:
                return value
    return dividend


def rounded(term: Term) -> Term | None:
    """`a`, given `a / 16 * 16` or `a & ~15`."""
    for value, other in (term.args, term.args[::-1]):
        if other.const is None:
            continue
        if term.op == "&":
            return value if other.const < 0 or other.const >= 0xFFFF0000 else None
        found = division(plain(value))
        return found.dividend if found and not found.is_remainder and found.divisor.const == other.const else None
    return None


def scalars(term: Term) -> list[Term]:
    """The values in a shape or struct, at any depth; any other term itself."""
    inner = plain(term)
    if inner.op != "aggregate":
        return [inner] if inner.const is None else []
    return [value for part in inner.args[:-1] if part.const is None for value in scalars(part)]


def is_pointer(term: Term) -> bool:
    return type(term.type) is types.Pointer


def conjuncts(term: Term, holds: bool = True) -> Iterator[Term]:
    """What must all be true for a condition to have this value. A checking function comes apart too."""
    term = plain(term)
    if term.op == "!":
        yield from conjuncts(term.args[0], not holds)
    elif term.op == "call" and meaning(term) == "hint":
        yield from conjuncts(term.args[0], holds)
    elif term.op == ("&&" if holds else "||"):
        for side in term.args:
            yield from conjuncts(side, holds)
    elif term.op == "select" and any(
        refused := [a.const is not None and bool(a.const) != holds for a in term.args[1:]]
    ):
        yield from conjuncts(term.args[0], refused[1])
        yield from conjuncts(term.args[1 if refused[1] else 2], holds)
    elif term.const is None:
        yield term if holds else negation(term)


def negation(test: Term) -> Term:
    test = plain(test)
    if test.op in ("&&", "||"):
        return Term("&&" if test.op == "||" else "||", types.BOOL, tuple(map(negation, test.args)))
    if test.op in OPPOSITE:
        return Term(OPPOSITE[test.op], types.BOOL, test.args)
    return test.args[0] if test.op == "!" else Term("!", types.BOOL, (test,))


class Origins:
    """The leaves that a value may be, but for clamping, rounding and adding a constant."""

    def __init__(self) -> None:
        self._memo: dict[Term, tuple[str, ...]] = {}

    def of(self, term: Term) -> tuple[str, ...]:
        op = term.op
        if op == "leaf":
            return (term.info,)
        if op not in _KEEPING:
            return ()
        found = self._memo.get(term)
        if found is None:
            found = ()
            for operand in _kept_operands(term):
                if operand.const is None and (more := self.of(operand)) and more != found:
                    found = tuple(dict.fromkeys(found + more)) if found else more
            self._memo[term] = found
        return found


_KEEPING = frozenset(("cast", "carried", "changed", "select", "element", "call", "+", "-"))


def _kept_operands(term: Term) -> tuple[Term, ...]:
    op, args = term.op, term.args
    if op == "select":
        return args[1:]
    if op == "call":
        kind = meaning(term)
        return args if kind == "extreme" else args[:1] if kind in ("align", "hint") else ()
    return () if op in ("+", "-") and args[1].const is None and not is_pointer(term) else args[:1]
