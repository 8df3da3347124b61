"""The vocabulary of this package, and what a call that was not entered means."""

import re
from collections.abc import Callable
from functools import cache

import msgspec

from investigator import vocabulary
from investigator.semantics.types import Class, Opaque
from investigator.semantics.values import CallInfo, Term
from investigator.trace.terms import apply_helper

Pattern = re.Pattern


class ApiTables(msgspec.Struct):
    path: Pattern  # type: ignore[type-arg]
    condition: Pattern  # type: ignore[type-arg]


class Words(msgspec.Struct):
    problem_shape: Pattern  # type: ignore[type-arg]
    problem_shape_first: list[str]
    other_problems: Pattern  # type: ignore[type-arg]
    layout_makers: Pattern  # type: ignore[type-arg]
    architecture_macros: Pattern  # type: ignore[type-arg]
    device_marks: Pattern  # type: ignore[type-arg]
    calls: dict[str, Pattern]  # type: ignore[type-arg]
    api_tables: ApiTables
    task_marks: dict[str, str]
    axis_hints: dict[str, Pattern]  # type: ignore[type-arg]


WORDS: Words = vocabulary.load("fields.toml", Words)
QUOTIENTS = ("quotient", "ceil_quotient")
DIVIDING = (*QUOTIENTS, "remainder")
ARITHMETIC = frozenset((*DIVIDING, "align", "extreme"))

_PAIRS = ((7, 2), (100, 16), (96, 32), (5, 48), (1001, 10), (33, 3))
_MODELS: tuple[tuple[str, Callable[[int, int], int]], ...] = (
    ("quotient", lambda a, b: a // b),
    ("ceil_quotient", lambda a, b: -(-a // b)),
    ("remainder", lambda a, b: a % b),
    ("align", lambda a, b: -(-a // b) * b),
    ("align", lambda a, b: a // b * b),
    ("extreme", min),
    ("extreme", max),
)
_BEHAVIOURS: dict[tuple[float | None, ...], str] = {
    tuple(model(*pair) for pair in _PAIRS): name for name, model in _MODELS
}
_SINGLES = (1, 17, 100, 1001, 4097)


def meaning(call: Term) -> str:
    """A key of the vocabulary's `calls`, an arithmetic behaviour, or nothing."""
    info: CallInfo = call.info
    if info.meaning is None:
        info.meaning = _meaning(call)
    return info.meaning


def _meaning(call: Term) -> str:
    info = call.info
    function = info.function
    if function is None or function.function.is_api:
        if info.name == ".operator()":
            return _functor_meaning(call)
        found = _meaning_of_name(info.name)
        return "" if found in ARITHMETIC and len(call.args) != 2 else found
    if info.summary is None:
        return ""
    key = ("behaviour", len(call.args))
    if key not in function.memo:
        function.memo[key] = _behaviour(call)
    return str(function.memo[key])


def short_name(name: str) -> str:
    return name.partition("<")[0].rpartition("::")[2]


@cache
def _meaning_of_name(name: str) -> str:
    short = short_name(name)
    return next((key for key, pattern in WORDS.calls.items() if pattern.search(short)), "")


def _functor_meaning(call: Term) -> str:
    of = call.args[0].type
    name = of.template.name if isinstance(of, Class) else of.name if isinstance(of, Opaque) else ""
    return "layout" if WORDS.layout_makers.search(name) else ""


def _behaviour(call: Term) -> str:
    """What a helper of the checkout computes, from its results alone."""
    if len(call.args) == 2:
        return _BEHAVIOURS.get(tuple(apply_helper(call, {0: a, 1: b}) for a, b in _PAIRS), "")
    step = apply_helper(call, {0: 1}) if len(call.args) == 1 else None
    is_align = step and step > 1 and all(apply_helper(call, {0: a}) == -(-a // step) * step for a in _SINGLES)
    return "align" if is_align else ""


def fails_on_zero(call: Term) -> bool:
    """Whether a dividing helper of the checkout has no answer for a divisor of 0."""
    if call.info.summary is None:
        return False
    memo = call.info.function.memo
    if "fails on zero" not in memo:
        memo["fails on zero"] = apply_helper(call, {0: 7, 1: 0}) is None
    return bool(memo["fails on zero"])
