"""Tensor API routing, tensors, buffers, sync and traits.

`views` reads tensor terms, `flow` links the steps that move them, and `operands` names what is in GM. The
other modules each state one kind of fact from those.
"""

from collections.abc import Iterator

from investigator.facts.context import Context
from investigator.facts.movement import buffers, routes, syncs, tensors, traits
from investigator.facts.movement.operands import operands_of
from investigator.findings import Fact


def derive(context: Context) -> Iterator[Fact]:
    operands = operands_of(context)
    yield from routes.derive(operands.flow)
    yield from traits.derive(operands)
    yield from buffers.derive(operands)
    yield from tensors.derive(operands)
    yield from syncs.derive(operands.flow)
