"""The conditions on Params under which a step runs, less those that the entry's constants settle."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from investigator.semantics import types
from investigator.semantics.values import Guard, Term
from investigator.syntax.operators import PRECEDENCE
from investigator.trace.terms import Terms, changes, plain


class Test(NamedTuple):
    text: str
    term: Term
    is_exit: bool  # what an earlier `return`, `break` or `continue` leaves


class Conditions:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._tests: dict[Guard, tuple[Test, ...]] = {}
        self._varies: dict[Term, bool] = {}
        self._when: dict[Guard, str] = {}

    def is_settled(self, term: Term) -> bool:
        """`Terms.is_settled_by_params`, spared the many terms that a loop changes."""
        return not self._is_varying(term) and self.terms.is_settled_by_params(term)

    def _is_varying(self, term: Term) -> bool:
        if term.const is not None or term.op == "leaf":
            return False
        if term not in self._varies:
            is_open = term.op in ("unknown", "changed", "element") or (term.op == "carried" and bool(changes(term)))
            self._varies[term] = is_open or any(map(self._is_varying, term.args))
        return self._varies[term]

    def tests(self, guard: Guard | None) -> tuple[Test, ...]:
        """Each conjunct on the way to a guard that Params, or an undecided constant, decides."""
        if guard is None or guard.parent is None:
            return ()
        if guard not in self._tests:
            found = self.tests(guard.parent)
            if guard.condition is not None and guard.kind != "loop":
                is_open = guard.undecided and not guard.parent.undecided
                for term in conjuncts(guard.condition):
                    if (is_open or self.is_settled(term)) and self.terms.known(term) is None:
                        text = self.terms.text(term, PRECEDENCE["&&"])
                        found += (Test(text, term, guard.kind == "rest" and not is_open),)
            self._tests[guard] = found
        return self._tests[guard]

    def when(self, guard: Guard) -> str:
        if guard not in self._when:
            self._when[guard] = joined(test for test in self.tests(guard) if not test.is_exit)
        return self._when[guard]

    def shared(self, guards: Iterable[Guard]) -> list[Test]:
        """The tests that are on the way to all of these."""
        first, *others = [self.tests(guard) for guard in guards] or [()]
        texts = [{test.text for test in tests} for tests in others]
        return [test for test in first if all(test.text in own for own in texts)]

    def holds(self, condition: Term, guard: Guard) -> bool:
        met = {test.text for test in self.tests(guard)}
        return all(self.terms.text(term, PRECEDENCE["&&"]) in met for term in conjuncts(condition))

    def opposite(self, tests: list[Test]) -> str:
        return " || ".join(
            dict.fromkeys(self.terms.text(Term("!", types.BOOL, (test.term,)), PRECEDENCE["&&"]) for test in tests)
        )


def joined(tests: Iterable[Test]) -> str:
    return " && ".join(dict.fromkeys(test.text for test in tests))


def simplified(condition: Term) -> Term:
    """`c` for `(c ? 3 : 2) == 3`."""
    term = plain(condition)
    if term.op == "==" and term.args[1].const is not None and (choice := plain(term.args[0])).op == "select":
        then, otherwise = (plain(arm).const for arm in choice.args[1:])
        if then == term.args[1].const and otherwise not in (then, None):
            return plain(choice.args[0])
    return term


def conjuncts(condition: Term) -> Iterator[Term]:
    term = simplified(condition)
    inner = plain(term.args[0]) if term.op == "!" else term
    if term.op == "&&":
        for side in term.args:
            yield from conjuncts(side)
    elif term.op == "select" and term.type is types.BOOL and plain(term.args[2]).const == 0:
        yield from conjuncts(term.args[0])
        yield from conjuncts(term.args[1]) if plain(term.args[1]).const is None else ()
    elif term.op == "!" and inner.op == "select" and [plain(arm).const for arm in inner.args[1:]] == [1, 0]:
        yield from conjuncts(Term("!", types.BOOL, inner.args[:1]))
    elif term.op == "!" and inner.op == "||":
        for side in inner.args:
            yield from conjuncts(Term("!", types.BOOL, (side,)))
    else:
        yield term
