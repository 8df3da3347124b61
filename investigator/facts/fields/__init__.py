"""Field semantics, limits, tiling data, documentation and the launch ABI."""

from collections.abc import Iterator

from investigator.facts.context import Context
from investigator.findings import Fact


def derive(context: Context) -> Iterator[Fact]:
    yield from ()
