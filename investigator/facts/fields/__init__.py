"""Field semantics, limits, tiling data, documentation and the launch ABI.

`dimensions` works out units, and `launching` links the host's values to Params. `words`, `patterns`,
`conditions` and `wording` read terms. The other modules each state one kind of fact from those.
"""

from collections.abc import Iterator

from investigator.facts.context import Context
from investigator.facts.fields import abi, declared_limits, docs, launching, limits, tilings, uses
from investigator.facts.fields.dimensions import Dimensions
from investigator.facts.fields.problem import shape_leaves
from investigator.findings import Fact


def derive(context: Context) -> Iterator[Fact]:
    dimensions = Dimensions(context.trace.outside, context.run)
    shape = shape_leaves(context)
    passing = launching.Passing(context)
    carriers = tilings.carriers(context, passing)
    device_limits = limits.derive(context, shape)
    yield from uses.derive(context, dimensions, shape)
    yield from declared_limits.derive(context)
    yield from device_limits
    yield from launching.derive(context, passing, shape)
    yield from tilings.derive(context, passing, carriers, dimensions)
    yield from abi.derive(context, passing, carriers, dimensions, device_limits)
    yield from docs.derive(context)
