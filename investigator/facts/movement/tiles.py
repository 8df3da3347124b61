"""An on-chip extent over Params alone: its value for a tile that is no tail."""

from collections.abc import Iterator
from functools import cached_property

from investigator.facts.movement.names import meaning_of
from investigator.facts.movement.operands import Operands
from investigator.facts.movement.slots import stored
from investigator.semantics import types
from investigator.semantics.values import Term
from investigator.trace.terms import apply_helper, plain

_ARITHMETIC = frozenset(("+", "-", "*", "/", ">>", "<<"))
_AXES = {"rows": -2, "columns": -1}
_CHOSEN = frozenset(("select", "carried", "changed"))


class FullTiles:
    def __init__(self, operands: Operands) -> None:
        self.operands, self.terms = operands, operands.flow.terms
        self._found: dict[Term, Term | None] = {}

    def extent(self, given: Term) -> Term | None:
        if given not in self._found:
            self._found[given] = None
            self._found[given] = self._extent(stored(self.terms, given))
        return self._found[given]

    def _extent(self, term: Term) -> Term | None:
        if term.const is not None or term.op in ("leaf", "external"):
            return term
        if term.op in _CHOSEN:
            return self._choose(term)
        if term.op == "call" and term.args and meaning_of(term.info.name) in _AXES:
            return self._axis(plain(term.args[0]), _AXES[meaning_of(term.info.name)])
        if not (term.op in _ARITHMETIC or (term.op == "call" and term.args and _is_helper(term))):
            return None
        given = tuple(filter(None, map(self.extent, term.args)))
        if _is_least(term) and len(given) == 1:
            return given[0]  # the other is what remains
        if len(given) < len(term.args):
            return None
        is_same = all(new is plain(old) for new, old in zip(given, term.args, strict=True))
        return term if is_same else Term(term.op, term.type, given, term.info)

    def _axis(self, layout: Term, axis: int) -> Term | None:
        """The rows or the columns of a GM tile's `layout()`."""
        is_own = layout.op == "call" and meaning_of(layout.info.name) == "layout"
        views = self.operands.flow.viewer.views(layout.args[0]) if is_own else ()
        return self.extent(views[0].tile[axis]) if len(views) == 1 and len(views[0].tile) > 1 else None

    def _choose(self, term: Term) -> Term | None:
        """Of the values that it may have, the only whole tile; or of several, the only one that work is split by."""
        whole = {self.terms.text(value): value for value in self._wholes(term)}
        if len(whole) > 1:
            whole = {text: value for text, value in whole.items() if text in self._divisors}
        return next(iter(whole.values())) if len(whole) == 1 else None

    def _wholes(self, extent: Term) -> Iterator[Term]:
        pending, seen = [extent], set()
        while pending:
            term = stored(self.terms, pending.pop())
            if term not in seen:
                seen.add(term)
                if term.const is None and _is_product(term):
                    yield term
                elif term.op in _CHOSEN or _is_least(term):
                    pending += term.args[term.op == "select" :]

    @cached_property
    def _divisors(self) -> set[str]:
        """The leaves that the code divides by, itself or through a helper such as a rounding division."""
        run = self.operands.flow.context.run
        divisions = [event.subject for event in run.operations if event.subject.op == "/"]
        divisions += [event.subject for event in run.calls if _divides(event.subject)]
        return {path for division in divisions for path in self.terms.held(division.args[1])}


def _is_helper(call: Term) -> bool:
    return call.info.summary is not None or meaning_of(call.info.name) in ("least", "divide")


def _is_least(term: Term) -> bool:
    if term.op != "call" or len(term.args) != 2:
        return False
    if term.info.summary is None:
        return meaning_of(term.info.name) == "least"
    return apply_helper(term, {0: 5, 1: 7}) == apply_helper(term, {0: 7, 1: 5}) == 5


def _divides(call: Term) -> bool:
    if len(call.args) != 2 or call.args[1].const is not None:
        return False
    if call.info.summary is None:
        return meaning_of(call.info.name) == "divide"
    return isinstance(call.type, types.Basic) and apply_helper(call, {0: 91, 1: 7}) == 13


def _is_product(term: Term) -> bool:
    """A tail is what a subtraction or a division leaves; a whole tile is a leaf, or a multiple of one."""
    term = plain(term)
    return term.op == "leaf" or term.const is not None or (term.op in ("*", "<<") and all(map(_is_product, term.args)))
