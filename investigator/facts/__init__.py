"""Turn one walk's events into findings. Each module answers one standard question, from the same events."""

from collections.abc import Iterator

from investigator.facts import fields, flows, movement
from investigator.facts.context import Context
from investigator.findings import Fact

_QUESTIONS = (flows.derive, fields.derive, movement.derive)


def derive(context: Context) -> Iterator[Fact]:
    for answer in _QUESTIONS:
        yield from answer(context)
