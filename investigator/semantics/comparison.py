"""Whether two template arguments are the same: true, false, or None for undecided."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from investigator.semantics import types
from investigator.semantics.state import DOUBT, Evaluator
from investigator.semantics.types import DEPENDENT, OPAQUE, UNSURE, Class, Constant, Opaque, Type
from investigator.vocabulary import VOCABULARY


def all_of(answers: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for answer in answers:
        if answer is False:
            return False
        result = result and answer
    return result


def any_of(answers: Iterable[bool | None]) -> bool | None:
    result = all_of(None if answer is None else not answer for answer in answers)
    return None if result is None else not result


def same(ev: Evaluator, a: Type, b: Type) -> bool | None:
    if a is b:
        return None if a.flags & UNSURE else True
    flags = a.flags | b.flags
    if not flags & OPAQUE or flags & DEPENDENT:
        return isinstance(a, Constant) and isinstance(b, Constant) and a.value == b.value
    if a.is_vague or b.is_vague:
        return None
    if isinstance(a, Opaque) or isinstance(b, Opaque):
        if isinstance(a, Opaque) and isinstance(b, Opaque) and same_name(a.name, b.name):
            return _same_outside_arguments(ev, a, b)
        if isinstance(a, Constant) or isinstance(b, Constant):
            return None
        if not isinstance(a, Class) and not isinstance(b, Class):
            ev.notes.add(DOUBT)
        return False
    if isinstance(a, types.Qualified) != isinstance(b, types.Qualified) and (
        types.bare(a).is_vague or types.bare(b).is_vague
    ):
        return None
    if _shape(a) != _shape(b):
        return False
    return all_of(same(ev, x, y) for x, y in zip(types.parts_of(a), types.parts_of(b), strict=True))


def _shape(of: Type) -> tuple[object, ...]:
    details = (getattr(of, name, None) for name in ("template", "rvalue", "const", "space"))
    return (type(of), len(types.parts_of(of)), *details)


def _same_outside_arguments(ev: Evaluator, a: Opaque, b: Opaque) -> bool | None:
    """The longer list may only spell out defaults."""
    left, right = a.args or (), b.args or ()
    answer = all_of(same(ev, x, y) for x, y in zip(left, right, strict=False))
    return answer if len(left) == len(right) or answer is False else None


@cache
def same_name(a: str, b: str) -> bool:
    """Whether two spellings are one outside name: through a using-directive, or the API's old and new forms."""
    if a == b or a.endswith(f"::{b}") or b.endswith(f"::{a}"):
        return True
    letters = [_api_letters(name) for name in (a, b)]
    return letters[0] is not None and letters[0] == letters[1]


def _api_letters(name: str) -> str | None:
    for namespace in VOCABULARY.sdk.api_namespaces:
        if name.startswith(f"{namespace}::"):
            return name[len(namespace) :].replace("_", "").lower()
    return None
