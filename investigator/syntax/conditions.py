"""Evaluate the condition of an `#if`."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from investigator.syntax import ir
from investigator.syntax.macros import WORD, Expander, Macro
from investigator.syntax.operators import COMPARISONS, calculate, split_at
from investigator.syntax.parser import parse_expression

_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|\s(\w+))")
_HAS_INCLUDE = re.compile(r"\b__has_include\s*\(\s*([<\"][^>\"]*[>\"])\s*\)")


class Outcome(NamedTuple):
    value: bool | None  # None when the condition cannot be read
    names: frozenset[str]  # every macro name that it consulted
    problem: str = ""  # the limit that kept it from being read


def evaluate(keyword: str, text: str, macros: Mapping[str, Macro], has_include: Callable[[str], bool]) -> Outcome:
    if keyword.endswith("def"):
        name = text.split()[0] if text else ""
        return Outcome((name in macros) != keyword.endswith("ndef"), frozenset((name,)))
    names = set(WORD.findall(text)) - {"defined", "true", "false"}
    text = _HAS_INCLUDE.sub(lambda found: str(int(has_include(found[1]))), text)
    text = _DEFINED.sub(lambda found: str(int((found[1] or found[2]) in macros)), text)
    expander = Expander(macros)
    text = expander.expand(text)
    names.update(first or second for first, second in _DEFINED.findall(text))
    text = _DEFINED.sub(lambda found: str(int((found[1] or found[2]) in macros)), text)
    value = _value_of(text)
    return Outcome(
        None if value is None else bool(value),
        frozenset(names | expander.consulted.keys()),
        "".join(why for _, why in expander.refused[:1]),
    )


@lru_cache(maxsize=4096)
def _value_of(text: str) -> float | None:
    node = parse_expression(text)
    return _settled_early(text.strip()) if node is None else _fold(node)


def _settled_early(text: str) -> float | None:
    """A condition that an empty macro has left ill-formed, where a real build has the SDK's value: `0 && X ==`."""
    op = next((op for op in ("?", "||", "&&") if len(split_at(op, text)) > 1), "")
    if op in ("", "?"):
        return _value_of(text[1:-1]) if not op and text[:1] + text[-1:] == "()" else None
    values = list(map(_value_of, split_at(op, text)))
    if any(value is not None and bool(value) == (op == "||") for value in values):
        return int(op == "||")
    return None if None in values else int(op == "&&")


def _is_unsigned(node: ir.Node) -> bool:
    return (
        node.type.startswith("unsigned") if isinstance(node, ir.Literal) else any(map(_is_unsigned, ir.children(node)))
    )


def _fold(node: ir.Node | None) -> float | None:
    match node:
        case ir.Literal(value=int(value)):
            return value
        case ir.Name() | ir.Call():  # a macro that nothing defines
            return 0
        case ir.Unary():
            operand = _fold(node.operand)
            return None if operand is None else calculate(node.op, operand)
        case ir.Conditional():
            condition = _fold(node.condition)
            return None if condition is None else _fold(node.then if condition else node.otherwise)
        case ir.Binary():
            left = _fold(node.left)
            if left is not None and node.op == ("||" if left else "&&"):
                return int(bool(left))
            right = _fold(node.right)
            if left is None or right is None:
                return None
            if node.op in COMPARISONS and any(_is_unsigned(side) for side in (node.left, node.right)):
                left, right = left % (1 << 64), right % (1 << 64)
            return calculate(node.op, left, right)
    return None
