"""Field semantics, limits, tiling data, documentation and the launch ABI.

`dimensions` works out units, `launching` links the host's values to Params, and `twins` spares repeated work.
`words`, `patterns`, `conditions` and `wording` read terms. The other modules each state one kind of fact.
"""

from collections.abc import Iterator

from investigator.facts.context import Context
from investigator.facts.fields import abi, declared_limits, docs, launching, limits, tilings, twins, uses
from investigator.facts.fields.problem import shape_leaves
from investigator.findings import Fact


def derive(context: Context) -> Iterator[Fact]:
    twin_space = twins.shared_with_twins(context)
    shape = shape_leaves(context)
    passing = launching.Passing(context)
    carriers = tilings.carriers(context, passing)
    device_limits = limits.derive(context, shape, twin_space)
    field_uses, used_outside_params = uses.derive(context, shape, twin_space)
    yield from field_uses
    yield from declared_limits.derive(context)
    yield from device_limits
    yield from launching.derive(context, passing, shape)
    yield from tilings.derive(context, passing, carriers, used_outside_params)
    yield from abi.derive(context, passing, carriers, used_outside_params, device_limits, twin_space)
    yield from docs.derive(context)
