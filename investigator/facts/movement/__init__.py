"""Tensor API routing, tensors, buffers, sync and traits."""

from collections.abc import Iterator

from investigator.facts.context import Context
from investigator.findings import Fact


def derive(context: Context) -> Iterator[Fact]:
    yield from ()
