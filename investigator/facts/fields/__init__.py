"""Field semantics, limits, tiling data, documentation and the launch ABI.

`dimensions` works out units, and `launching` links the host's values to Params.
`words`, `patterns`, `conditions` and `wording` read terms. The other modules each state one kind of fact.
"""

from collections.abc import Iterator

from investigator.facts.context import Context
from investigator.facts.fields import abi, declared_limits, docs, launching, limits, tilings, uses
from investigator.facts.fields.problem import shape_leaves
from investigator.findings import Fact
from investigator.trace.launches import Launch


def derive(context: Context, launches: list[Launch]) -> Iterator[Fact]:
    device = context.once(_Device)
    passing = launching.Passing(context, launches)
    carriers = tilings.carriers(context, passing)
    yield from device.facts
    yield from launching.derive(context, passing, device.shape)
    yield from tilings.derive(context, passing, carriers, device.used_outside_params)
    yield from abi.derive(context, passing, carriers, device.used_outside_params, device.limits, device.null_tests)
    yield from device.doc_notes


class _Device:
    """What the walk shows, whichever launch leads to it."""

    def __init__(self, context: Context) -> None:
        self.null_tests = abi.find_null_tests(context)
        self.shape = shape_leaves(context)
        self.limits = limits.derive(context, self.shape)
        field_uses, self.used_outside_params = uses.derive(context, self.shape)
        self.facts = [*field_uses, *declared_limits.derive(context), *self.limits]
        self.doc_notes = list(docs.derive(context))
