"""Limits that device code puts on Params at run time: asserts, silent returns, division, masks and array bounds.

Invariant: a limit's `when` is sufficient. Where more than Params decides that its line runs, it says so.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from investigator.facts.context import Context, acting_role, in_checkout, symbol_of
from investigator.facts.fields import patterns
from investigator.facts.fields.conditions import Condition, Conditions, callers
from investigator.facts.fields.words import DIVIDING, fails_on_zero, meaning
from investigator.findings import Limit, Site
from investigator.semantics import types
from investigator.semantics.state import Frame
from investigator.semantics.values import Guard, Term, enclosing, number
from investigator.syntax import ir
from investigator.trace import roles
from investigator.trace.events import Event, Events
from investigator.trace.terms import changes, plain, subterms
from investigator.trace.walk import acting_class

Kind = Literal["assert", "early_return", "division", "mask", "array_bound"]
_ZERO = number(0, types.INT)


class _Place(NamedTuple):
    statement: str
    predicate: Term
    conditions: list[Condition]  # of each visit


def derive(context: Context, shape: dict[str, str]) -> list[Limit]:
    finder = _Finder(context, shape)
    for events in (context.trace.outside, context.run):
        for name, event in _candidates(events):
            finder.read(name, event)
    return finder.limits()


def _candidates(events: Events) -> Iterator[tuple[str, Event]]:
    for name in ("calls", "operations", "returns", "indexes"):
        yield from ((name, event) for event in getattr(events, name) if not event.guard.dead)


def _compared(op: str, left: Term, right: Term) -> Term:
    return Term(op, types.BOOL, (left, right))


class _Finder:
    def __init__(self, context: Context, shape: dict[str, str]) -> None:
        self.context, self.terms = context, context.terms
        self._outcomes: dict[Any, str] = {}
        self.conditions = Conditions(context, shape)
        self._found: dict[tuple[Kind, str], dict[Site, _Place]] = {}

    def read(self, events: str, event: Event) -> None:
        subject = event.subject
        if events == "returns":
            self._return(event)
        elif events == "indexes":
            self._index(event)
        elif subject.op == "&":
            self._mask(event)
        elif events == "operations" or (meaning(subject) in DIVIDING and fails_on_zero(subject)):
            self._divisor(event)
        elif meaning(subject) == "assertion" and subject.args:
            self._assertion(event)

    def limits(self) -> list[Limit]:
        return [self._limit(kind, text, places) for (kind, text), places in self._found.items()]

    def _add(self, kind: Kind, statement: str, predicate: Term, event: Event, condition: Condition) -> None:
        if in_checkout(event.site):
            places = self._found.setdefault((kind, self.terms.text(predicate)), {})
            place = places.setdefault(event.site, _Place(statement, predicate, []))
            place.conditions.append(condition)

    def _limit(self, kind: Kind, text: str, places: dict[Site, _Place]) -> Limit:
        """Of the places that give one limit, that with the weakest condition."""
        conditions = {site: self.conditions.any_of(place.conditions) for site, place in places.items()}
        site = min(conditions, key=lambda site: (len(conditions[site].tests), not conditions[site].is_whole))
        statement, predicate, _ = places[site]
        paths = tuple(sorted(self.terms.leaves(predicate)))
        over_shape, when = (
            self.conditions.over_shape(predicate, conditions[site]),
            self.conditions.text(conditions[site]),
        )
        return Limit("observed_limit", kind, statement, text, site, paths, over_shape, when=when)

    def _assertion(self, event: Event) -> None:
        asserted = event.subject.args[0]
        if asserted.const == 0 and event.guard.kind == "branch":  # `if (bad) assert(false)`
            self._refusal("assert", event, "fails an assert")
        for test in patterns.conjuncts(asserted):
            if self.conditions.is_settled(test):
                statement = f"{symbol_of(event.frame)} asserts that {self.terms.text(test)}"
                self._add("assert", statement, test, event, self.conditions.of(event.guard))

    def _refusal(self, kind: Kind, event: Event, outcome: str) -> None:
        """The innermost condition around the event must be false."""
        guard = event.guard
        for test in patterns.conjuncts(guard.condition, False) if guard.condition else ():
            if self.conditions.is_settled(test):
                statement = f"{symbol_of(event.frame)} {outcome} unless {self.terms.text(test)}"
                self._add(kind, statement, test, event, self._apart_from_checks(guard.parent, kind))

    def _apart_from_checks(self, guard: Guard | None, kind: Kind) -> Condition:
        """An earlier silent return is no condition of a later one: either way nothing is computed."""
        condition = self.conditions.of(guard)
        tests = tuple(t for t in condition.tests if (kind, self.terms.text(t)) not in self._found)
        return Condition(tests, condition.is_whole)

    # Silent returns

    def _return(self, event: Event) -> None:
        guard = event.guard
        if guard.kind != "branch" or guard.condition is None or guard.condition.const is not None:
            return
        if guard.undecided and guard.parent is not None and not guard.parent.undecided:
            return  # `if constexpr` chooses among variants; it checks no value
        if acting_role(event.frame, self.context) not in (None, roles.KERNEL):
            return
        is_settled = any(map(self.conditions.is_settled, patterns.conjuncts(guard.condition, False)))
        key = (event.site, event.core, *(frame.site for frame in callers(event.frame)))
        if is_settled and key not in self._outcomes:
            self._outcomes[key] = self._outcome(event)
        if is_settled and self._outcomes[key]:
            self._refusal("early_return", event, self._outcomes[key])

    def _outcome(self, event: Event) -> str:
        if not self._skips_all_work(event):
            return ""
        if all(work.core == event.core for work in self._work):
            return "returns with nothing computed"
        return "returns before any product is computed" if event.core == "AIC" else ""  # AIV's work may be optional

    @cached_property
    def _work(self) -> list[Event]:
        """The copies and multiplications, and the calls of a block."""
        run = self.context.run
        workers = [cls for role, cls in self.context.classes if role in (roles.MMAD, roles.EPILOGUE, roles.PROLOGUE)]
        calls = [event for event in run.calls if meaning(event.subject) == "work"]
        blocks = [
            replace(event, frame=event.subject.caller)
            for event in run.edges
            if event.subject.function.declaration.name == "operator()" and acting_class(event.subject) in workers
        ]
        return [event for event in (*calls, *blocks) if not event.guard.dead]

    def _skips_all_work(self, event: Event) -> bool:
        """Whether all the work of this core comes later in the function that returns, or in another arm."""
        around = {(guard.parent, guard.site): guard for guard in enclosing(event.guard.parent) if guard.kind != "loop"}
        skipped = False
        for work in {(w.guard, w.frame): w for w in reversed(self._work) if w.core == event.core}.values():
            guards = list(enclosing(work.guard))
            if any(around.get((guard.parent, guard.site), guard) is not guard for guard in guards):
                continue
            if event.guard in guards or _line_in(event.frame, work) <= event.site.line:
                return False
            skipped = True
        return skipped and not any(guard.kind == "loop" for guard in enclosing(event.guard))

    # Arithmetic

    def _divisor(self, event: Event) -> None:
        divisor = event.subject.args[1]
        if divisor.const is not None or not getattr(event.subject.type, "is_integer", True):
            return
        for factor, is_derived in _factors(divisor):
            condition = self.conditions.of(event.guard)
            if is_derived and not condition.is_whole:
                continue  # with no tiles, such a line is hardly ever reached
            if not self.conditions.is_settled(factor) or self._is_tested(divisor, event.guard):
                continue
            is_guarded = factor.op == "leaf" and self.conditions.excludes_zero(condition, factor.info)
            if not is_guarded and not _bounds_a_loop(factor, event.guard):
                statement = f"{self.terms.text(divisor)} is a divisor, and is not checked for 0 here"
                self._add("division", statement, _compared("!=", factor, _ZERO), event, condition)

    @staticmethod
    def _is_tested(value: Term, guard: Guard) -> bool:
        """Whether the nearest condition compares this very value with a constant."""
        tests = patterns.conjuncts(guard.condition) if guard.condition and guard.kind != "loop" else ()
        return any(
            test.op in (">", ">=", "!=") and test.args[1].const is not None and patterns.is_same(test.args[0], value)
            for test in tests
        )

    def _mask(self, event: Event) -> None:
        for value, mask in (event.subject.args, event.subject.args[::-1]):
            mask = plain(mask)
            size = patterns.one_more(mask.args[0] if mask.op == "~" else mask)
            if size is None or size.const is not None or patterns.is_same(value, size):
                continue
            if self.conditions.is_settled(size) and self.terms.leaves(size):
                less = Term("-", size.type, (size, number(1, types.INT)))
                predicate = _compared("==", Term("&", size.type, (size, less)), _ZERO)
                name, effect = self.terms.text(size), "rounds to" if mask.op == "~" else "wraps at"
                statement = f"the mask {self.terms.text(mask)} {effect} {name} only if that is a power of two"
                self._add("mask", statement, predicate, event, self.conditions.of(event.guard))

    def _index(self, event: Event) -> None:
        array, index = event.subject
        count = array.type.count
        if count is None:
            return
        index, condition = plain(index), self.conditions.of(event.guard)
        wrap = patterns.division(index)
        if self.conditions.is_settled(index):
            bound, op, how = index, "<", "by"
        elif wrap is not None and wrap.is_remainder:
            bound, op, how = wrap.divisor, "<=", "modulo"
            condition = Condition(condition.tests, False)
        elif (loop := _counting_loop(index, event.guard)) is not None and loop.condition is not None:
            bound, op, how = loop.condition.args[1], "<=", "up to"
            condition = self.conditions.of(loop.parent)
        else:
            return
        if bound.const is None and self.conditions.is_settled(bound) and _is_open_ended(bound):
            statement = f"{array.cell.name} has {count} elements, and is indexed {how} {self.terms.text(bound)}"
            self._add("array_bound", statement, _compared(op, bound, number(count, types.INT)), event, condition)


def _line_in(frame: Frame, event: Event) -> int:
    """The line of a function from which an event was reached; 0 if it was not."""
    line = event.site.line
    for inner in callers(event.frame):
        if inner is frame:
            return line
        is_destructor = inner.function is not None and inner.function.declaration.name == ir.DESTRUCTOR
        line = inner.site.line if inner.site and not is_destructor else 0
    return 0


def _factors(term: Term, is_derived: bool = False) -> Iterator[tuple[Term, bool]]:
    """The integers of which any one, being 0, makes this term 0; and whether the term only counts its tiles."""
    term = plain(term)
    if not isinstance(term.type, types.Basic) or not term.type.is_integer:
        return
    if term.op == "leaf":
        yield term, is_derived
    elif term.op == "*":
        for operand in term.args:
            yield from _factors(operand, is_derived)
    elif (found := patterns.division(term)) and not found.is_remainder:
        if term.op == "/" and found.dividend is term.args[0] and plain(found.dividend).op == "leaf":
            yield term, is_derived
        else:
            yield from _factors(found.dividend, True)


def _bounds_a_loop(value: Term, guard: Guard) -> bool:
    """Whether a loop around this guard runs only while something is below the value."""
    tests = (loop.condition for loop in enclosing(guard) if loop.kind == "loop" and loop.condition is not None)
    return any(test.op == "<" and patterns.is_same(test.args[1], value) for test in tests)


def _counting_loop(index: Term, guard: Guard) -> Guard | None:
    """The loop `for (...; index < bound; ++index)` whose body, with no condition between, holds this guard."""
    if index.op != "carried" or guard.kind != "loop" or guard.condition is None or guard.condition.op != "<":
        return None
    counter, steps = plain(guard.condition.args[0]), [plain(step) for step in changes(index)]
    is_counter = counter.op == "carried" and counter.info.cell is index.info.cell
    return guard if is_counter and all(step.op == "+" and step.args[1].const == 1 for step in steps) else None


def _is_open_ended(bound: Term) -> bool:
    """Whether Params can make it large: a truth value, a choice or a remainder may be small whatever they hold."""
    inner = list(subterms(bound))
    is_plain = all(term.op in ("leaf", "const", "cast", "carried", "+", "-", "*", "/") for term in inner)
    return is_plain and any(term.op == "leaf" and term.type is not types.BOOL for term in inner)
