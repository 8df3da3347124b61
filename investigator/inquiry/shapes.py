"""Compare the shapes that a brief asks for with a limit in the source.

Both are C++ conditions over the positive integers m, n, k and batch. The comparison tries values, so an
example that it finds is real. It claims that none exists only where the values tried provably cover
every case: each comparison tests one dimension, or a remainder of it, against a constant.
"""

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal, NamedTuple

DIMENSIONS = ("m", "n", "k", "batch")

_MOST_SHAPES = 20_000
_LONGEST_PERIOD = 8192
_MOST_TOKENS = 200
_TOKEN = re.compile(r"0[xX][0-9a-fA-F]+[uUlL]*|\d[\d']*[uUlL]*|\w+|&&|\|\||[<>=!]=|<<|>>|\S")
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_WORDS = {"and": "&&", "or": "||", "not": "!", "true": "1", "false": "0"}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _shift(a: int, b: int) -> int:
    if not 0 <= b < 64:
        raise ArithmeticError
    return a << b


_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_, "^": operator.xor, "&": operator.and_, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "<<": _shift, ">>": lambda a, b: a // _shift(1, b), "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": _quotient, "%": lambda a, b: a - b * _quotient(a, b),
}  # fmt: skip


class _Binary(NamedTuple):
    symbol: str
    left: "_Expression"
    right: "_Expression"


_Expression = int | str | _Binary
_Shape = dict[str, int]


class ShapeVerdict(NamedTuple):
    """`unrelated`: the limit is on other dimensions. `within`: no asked shape was found that breaks it.
    `narrows`: some do, such as `example`. `excludes`: all do."""

    kind: Literal["unrelated", "within", "narrows", "excludes", "undecided"]
    example: str = ""


def dimensions_in(condition: str) -> set[str]:
    return set(_TOKEN.findall(condition)).intersection(DIMENSIONS)


@cache
def compare_shapes(conditions: tuple[str, ...], limit: str) -> ShapeVerdict:
    """How a limit bears on the shapes that meet all the conditions."""
    asked = dimensions_in(" ".join(conditions))
    if not asked & dimensions_in(limit):
        return ShapeVerdict("unrelated")
    try:
        wanted = [part for condition in conditions for part in _conjuncts(_parse(condition))]
        allowed = _parse(limit)
    except ValueError:
        return ShapeVerdict("undecided")
    # A part of the limit that is on other dimensions narrows nothing that the brief asked for.
    related = [part for part in _conjuncts(allowed) if _dimensions(part) & asked]
    values, exhaustive = _values_to_try(wanted, related)
    exhaustive &= math.prod(map(len, values.values())) <= _MOST_SHAPES
    meets, breaks = False, ""
    for combination in itertools.islice(itertools.product(*values.values()), _MOST_SHAPES):
        shape = dict(zip(values, combination, strict=True))
        if not all(_holds(part, shape) for part in wanted):
            continue
        if all(_holds(part, shape) for part in related):
            meets = True
        else:
            breaks = breaks or ", ".join(f"{name} = {value}" for name, value in shape.items())
        if meets and breaks:
            return ShapeVerdict("narrows", breaks)
    if meets:
        return ShapeVerdict("within" if exhaustive else "narrows")
    return ShapeVerdict("excludes", breaks) if breaks and exhaustive else ShapeVerdict("undecided")


def _parse(text: str) -> _Expression:
    tokens = [_WORDS.get(token, token) for token in reversed(_TOKEN.findall(text))]

    def operand() -> _Expression:
        token = tokens.pop() if tokens else ""
        if token == "(":
            inner = expression(0)
            if not tokens or tokens.pop() != ")":
                raise ValueError(text)
            return inner
        if token in ("!", "-"):
            return _fold("==" if token == "!" else "-", 0, operand())
        if token in DIMENSIONS:
            return token
        digits = token.rstrip("uUlL").replace("'", "")
        return int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)

    def expression(level: int) -> _Expression:
        left = operand()
        while tokens and _PRECEDENCE.get(tokens[-1], -1) >= level:
            symbol = tokens.pop()
            left = _fold(symbol, left, expression(_PRECEDENCE[symbol] + 1))
        return left

    if len(tokens) > _MOST_TOKENS:
        raise ValueError(text)
    try:
        parsed = expression(0)
    except ArithmeticError as error:
        raise ValueError(text) from error
    if tokens:
        raise ValueError(text)
    return parsed


def _fold(symbol: str, left: _Expression, right: _Expression) -> _Expression:
    node = _Binary(symbol, left, right)
    return int(_value(node, {})) if isinstance(left, int) and isinstance(right, int) else node


def _value(node: _Expression, shape: _Shape) -> int:
    if isinstance(node, int):
        return node
    if isinstance(node, str):
        return shape[node]
    left = _value(node.left, shape)
    if node.symbol == "&&":
        return bool(left and _value(node.right, shape))
    if node.symbol == "||":
        return bool(left or _value(node.right, shape))
    return _OPERATORS[node.symbol](left, _value(node.right, shape))


def _holds(node: _Expression, shape: _Shape) -> bool:
    try:
        return bool(_value(node, shape))
    except ArithmeticError:
        return False


def _nodes(node: _Expression) -> Iterator[_Expression]:
    yield node
    if isinstance(node, _Binary):
        yield from _nodes(node.left)
        yield from _nodes(node.right)


def _dimensions(node: _Expression) -> set[str]:
    return {part for part in _nodes(node) if isinstance(part, str)}


def _conjuncts(node: _Expression) -> list[_Expression]:
    if isinstance(node, _Binary) and node.symbol == "&&":
        return _conjuncts(node.left) + _conjuncts(node.right)
    return [node]


def _tests(node: _Expression) -> list[_Expression]:
    """The tests that `&&`, `||` and `!` combine."""
    if isinstance(node, _Binary):
        if node.symbol in ("&&", "||"):
            return _tests(node.left) + _tests(node.right)
        if node.symbol == "==" and node.left == 0:
            return _tests(node.right)
    return [node]


def _period(test: _Expression) -> int | None:
    """With what period a test of one dimension repeats between its constants; None when that is not known."""
    if isinstance(test, _Binary) and test.symbol in _COMPARISONS:
        if not isinstance(test.left, int) and not isinstance(test.right, int):
            return None
        test = test.right if isinstance(test.left, int) else test.left
    if not isinstance(test, _Binary):
        return 1
    if isinstance(test.left, str) and isinstance(test.right, int) and test.right > 0:
        return {"%": test.right, "&": 1 << test.right.bit_length()}.get(test.symbol)
    return None


def _pinned(parts: list[_Expression]) -> _Shape:
    """The dimensions that the conditions fix, as in `k == 128`."""
    pins = {}
    for part in parts:
        if isinstance(part, _Binary) and part.symbol == "==":
            for name, value in ((part.left, part.right), (part.right, part.left)):
                if isinstance(name, str) and isinstance(value, int):
                    pins[name] = value
    return pins


def _values_to_try(wanted: list[_Expression], allowed: list[_Expression]) -> tuple[dict[str, list[int]], bool]:
    """Values for each dimension, and whether their combinations stand for every shape."""
    tests = [test for part in wanted + allowed for test in _tests(part)]
    pins = _pinned(wanted)
    values, exhaustive = {}, True
    for name in DIMENSIONS:
        own = [test for test in tests if name in _dimensions(test)]
        if name in pins:
            values[name] = [pins[name]]
        elif own:
            periods = [_period(test) for test in own]
            period = math.lcm(*filter(None, periods))
            simple = None not in periods and period <= _LONGEST_PERIOD
            exhaustive &= simple
            constants = {1} | {node for test in own for node in _nodes(test) if isinstance(node, int)}
            if simple:
                # Above each constant, one period shows every outcome; keep one value for each.
                nearby = {value for c in constants for value in range(max(c, 1), c + period + 1)}
                outcomes = {tuple(_holds(t, {name: v}) for t in own): v for v in sorted(nearby, reverse=True)}
                values[name] = sorted(outcomes.values())
            else:
                spread = {c * times + step for c in constants for times in (1, 2) for step in (-1, 0, 1)}
                values[name] = sorted(value for value in spread | {1 << bits for bits in range(0, 33, 2)} if value > 0)
    return values, exhaustive
