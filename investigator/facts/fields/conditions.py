"""The condition under which a limit applies. Unlike an ordinary `when`, it leaves nothing out."""

from collections.abc import Iterator
from typing import NamedTuple

from investigator.facts.context import Context
from investigator.facts.fields import patterns
from investigator.facts.fields.wording import Renamed
from investigator.semantics.state import Frame
from investigator.semantics.values import Guard, Term
from investigator.syntax.operators import PRECEDENCE
from investigator.trace.terms import Valuation, subterms

REACHED = "this line is reached"


class Condition(NamedTuple):
    tests: tuple[Term, ...]  # those that Params settle
    is_whole: bool  # nothing else decides whether the line runs


def callers(frame: Frame | None) -> Iterator[Frame]:
    """A frame and those that called it, innermost first."""
    while frame is not None and frame.function is not None:
        yield frame
        frame = frame.caller


class Conditions:
    def __init__(self, context: Context, shape: dict[str, str]) -> None:
        self.terms, self.shape = context.terms, shape
        self._by_guard: dict[Guard, Condition] = {}

    def of(self, guard: Guard | None) -> Condition:
        if guard is None:
            return Condition((), True)
        found = self._by_guard.get(guard)
        if found is None:
            found = self.of(guard.parent)
            if guard.kind == "loop" or (guard.condition is None and guard.parent is not None):
                found = Condition(found.tests, False)
            elif guard.condition is not None and guard.condition.const is None:
                tests = list(patterns.conjuncts(guard.condition))
                settled = tuple(test for test in tests if self.is_settled(test))
                found = Condition(found.tests + settled, found.is_whole and len(settled) == len(tests))
            self._by_guard[guard] = found
        return found

    def any_of(self, visits: list[Condition]) -> Condition:
        """For a line that is visited several times: what the visits share."""
        texts = [{self.terms.text(test) for test in visit.tests} for visit in visits]
        shared = set.intersection(*texts)
        is_whole = any(visit.is_whole and own == shared for visit, own in zip(visits, texts, strict=True))
        return Condition(tuple(test for test in visits[0].tests if self.terms.text(test) in shared), is_whole)

    def is_settled(self, term: Term) -> bool:
        """Whether Params and the entry's arguments decide it. What a leaf points to is data, and does not count."""
        is_short = self.terms.is_settled_by_params(term)
        return is_short and not any(inner.op == "load" and self.terms.leaves(inner) for inner in subterms(term))

    def text(self, condition: Condition) -> str:
        texts = dict.fromkeys(self.terms.text(test, PRECEDENCE["&&"]) for test in condition.tests)
        return " && ".join([*texts, *([] if condition.is_whole else [REACHED])])

    def excludes_zero(self, condition: Condition, path: str) -> bool:
        """Whether the line cannot run while this leaf is 0."""
        known = Valuation(lambda term: term.op == "leaf", lambda leaf: 0 if leaf.info == path else None).of
        return any(path in self.terms.leaves(test) and known(test) == 0 for test in condition.tests)

    def over_shape(self, predicate: Term, condition: Condition) -> str:
        """The limit over m, n, k and batch, if it and its whole condition involve nothing else."""
        if not condition.is_whole or not all(map(self._is_of_shape, (predicate, *condition.tests))):
            return ""
        names = Renamed(lambda term: self.shape[term.info] if term.op == "leaf" else None)
        exemptions = [names.text(patterns.negation(test), PRECEDENCE["||"]) for test in condition.tests]
        return " || ".join([*exemptions, names.text(predicate, PRECEDENCE["||"] * bool(exemptions))])

    def _is_of_shape(self, term: Term) -> bool:
        return all(
            bool(self.shape.get(inner.info))
            if inner.op == "leaf"
            else inner.op in PRECEDENCE or inner.op in ("const", "cast", "carried", "!")
            for inner in subterms(term)
        )
