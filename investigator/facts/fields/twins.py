"""Let instantiations that run the same code share one analysis.

Of an example's hundreds of instantiations most differ only in types and constants, and so meet the same
events in the same order. The first is analysed. For its twins only the *places* of the findings are reused:
each text is written afresh from the twin's own terms, so its own constants appear.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from investigator.facts.context import Context
from investigator.semantics import selection
from investigator.semantics.values import Term
from investigator.trace.events import Event, Run
from investigator.trace.terms import operands

MIN_INSTANTIATIONS = 32  # in a unit; with fewer, keeping each first run alive costs more than its twins save
_LISTS = ("calls", "operations", "branches", "loops", "stores", "reads", "returns", "indexes", "troubles")


class Spot(NamedTuple):
    """An event of a run."""

    events: str
    position: int

    def event(self, run: Run) -> Event:
        event: Event = getattr(run, self.events)[self.position]
        return event


class Route(NamedTuple):
    """A term of a run: an event, and which operand to take at each step down from its subject."""

    start: Spot
    steps: tuple[int, ...]
    op: str

    def term(self, run: Run) -> Term | None:
        term = _subject(self.start.events, self.start.event(run))
        for step in self.steps:
            inner = operands(term) if term else ()
            term = inner[step] if step < len(inner) else None
        return term if term is not None and term.op == self.op else None


def shared_with_twins(context: Context) -> dict[str, Any]:
    """Scratch space common to the runs of one entry with the same members, Params and events."""
    run, ev = context.run, context.ev
    if len(context.shared["launches"].by_instance) < MIN_INSTANTIATIONS:
        return {}
    key = (
        "twins",
        context.trace.entry.declaration,
        tuple([selection.select(ev, cls).declaration for _, cls in context.classes]),
        tuple([(leaf.path, leaf.type, leaf.value.op) for leaf in run.leaves]),
        *(
            tuple([0 if event.guard.dead else event.site.line for event in getattr(events, name)])
            for events in (context.trace.outside, run)
            for name in _LISTS
        ),
    )
    space: dict[str, Any] = context.shared.setdefault(key, {})
    return space


def spots(run: Run, events: Iterable[Event]) -> dict[int, Spot]:
    """By the `id` of each event, where it is."""
    wanted = set(map(id, events))
    return {
        id(event): Spot(name, position)
        for name in _LISTS
        for position, event in enumerate(getattr(run, name))
        if id(event) in wanted
    }


def routes(run: Run, terms: Iterable[Term]) -> dict[Term, Route]:
    """The shortest way to each term; one that no event leads to is left out."""
    wanted, found = set(terms), {}
    level: dict[Term, tuple[Spot, tuple[int, ...]]] = {}
    for name in _LISTS[:5]:
        for position, event in enumerate(getattr(run, name)):
            if (subject := _subject(name, event)) is not None and subject.args:
                level.setdefault(subject, (Spot(name, position), ()))
    seen = set(level)
    while level:
        found.update({term: Route(*level[term], term.op) for term in wanted if term in level})
        if len(found) == len(wanted):
            break
        above, level = level, {}
        for term, (start, steps) in above.items():
            for step, operand in enumerate(operands(term) if term.op != "leaf" else ()):
                if operand.args and operand not in seen:
                    seen.add(operand)
                    level[operand] = start, (*steps, step)
    return found


def _subject(events: str, event: Event) -> Term | None:
    subject = event.subject
    term: Term | None = subject.condition if events == "loops" else subject[1] if events == "stores" else subject
    return term
