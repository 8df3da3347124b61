"""Tensor API routing, tensors, buffers, sync and traits.

`views` reads tensor terms, `flow` links the steps that move them, and `operands` names what is in GM. The
other modules each state one kind of fact from those.
"""

from investigator.facts.context import Context
from investigator.facts.movement import buffers, routes, syncs, tensors, traits
from investigator.facts.movement.operands import operands_of
from investigator.findings import Fact


def derive(context: Context) -> list[Fact]:
    operands = operands_of(context)
    return [
        *routes.derive(operands.flow),
        *traits.derive(operands),
        *buffers.derive(operands),
        *tensors.derive(operands),
        *syncs.derive(operands.flow),
    ]
