"""Whether an instantiation's own host code refuses to launch it.

The conditions on the way to a launch say things such as `dtype == "fp4"`. If, under those, an earlier
check is sure to return, the launch is never reached.
"""

from investigator.findings import Site
from investigator.semantics.values import Term, enclosing
from investigator.trace.launches import Launch
from investigator.trace.terms import Key, key_of, plain, value_of


def _literal(term: Term) -> object:
    term = plain(term)
    return term.info if term.op == "string" else term.const


class _Assumptions:
    def __init__(self) -> None:
        self.equal: dict[Key, object] = {}
        self.unequal: set[tuple[Key, object]] = set()
        self.memo: dict[Term, float | None] = {}

    def assume(self, term: Term, holds: bool) -> None:
        term = plain(term)
        if term.op == "!":
            self.assume(term.args[0], not holds)
        elif term.op == ("&&" if holds else "||"):
            for side in term.args:
                self.assume(side, holds)
        elif term.op in ("==", "!=") and _literal(term.args[1]) is not None:
            if holds == (term.op == "=="):
                self.equal[key_of(term.args[0])] = _literal(term.args[1])
            else:
                self.unequal.add((key_of(term.args[0]), _literal(term.args[1])))

    def value(self, term: Term) -> float | None:
        if term not in self.memo:
            self.memo[term] = self._value(term)
        return self.memo[term]

    def _value(self, term: Term) -> float | None:
        if term.op in ("==", "!=") and _literal(term.args[1]) is not None:
            key, literal = key_of(term.args[0]), _literal(term.args[1])
            if key in self.equal or (key, literal) in self.unequal:
                return int((self.equal.get(key) == literal) == (term.op == "=="))
        return value_of(term, self.value)


def refused_at(launch: Launch) -> Site | None:
    """The check that keeps this launch from ever being reached, if there is one."""
    assumptions = _Assumptions()
    # Innermost first: the dispatch says which case this is, and the checks came before it.
    for step in enclosing(launch.guard):
        if step.condition is None or step.kind == "loop":
            continue
        assumptions.memo.clear()
        if assumptions.value(step.condition) == 0:
            return step.site
        assumptions.assume(step.condition, True)
    return None
