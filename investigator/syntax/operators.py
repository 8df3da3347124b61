"""C++ operators: precedence, and their value on plain numbers."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

_LEVELS = [",", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS) for op in ops.split()}
TIGHTEST = len(_LEVELS)
COMPARISONS = frozenset(("==", "!=", "<", ">", "<=", ">="))
OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}


def _divide(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - _divide(a, b) * b,
    "<<": lambda a, b: a << b if b < 64 else None,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
    ",": lambda _, b: b,
}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}


@lru_cache(maxsize=4096)
def split_at(op: str, text: str) -> tuple[str, ...]:
    """An expression's text, cut at each `op` that stands outside all parentheses."""
    parts: list[str] = []
    for piece in text.split(op):
        if parts and parts[-1].count("(") != parts[-1].count(")"):
            parts[-1] += op + piece
        else:
            parts.append(piece)
    return tuple(parts)


def calculate(op: str, *operands: float) -> int | float | None:
    """The operator's value, or None where C++ leaves it undefined."""
    try:
        value: int | float | None = _BINARY[op](*operands) if len(operands) == 2 else _UNARY[op](*operands)
    except (ArithmeticError, ValueError, TypeError, KeyError):
        return None
    return int(value) if isinstance(value, bool) else value
