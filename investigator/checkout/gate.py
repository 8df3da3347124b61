"""The source gate: is the checkout the upstream source, and are the operator's copies equal to it?"""

from typing import Literal

from msgspec import Struct

RegionName = Literal["blaze_source_root", "project_blaze_copy", "project_tensor_api_copy"]
RegionStatus = Literal["confirmed", "missing_for_exact_materialization", "blocking"]


class Problem(Struct, frozen=True):
    """One reason why the gate blocks. Its text holds no commit ID, URL of the user's or absolute path."""

    code: str
    message: str
    recovery: str


class Region(Struct, frozen=True):
    """A folder that must only be read."""

    name: RegionName
    path: str | None  # from the project root; None for a copy when there is no operator
    status: RegionStatus
    evidence_refs: tuple[str, ...] = ()  # project paths: the folders compared, or the files that differ


class Gate(Struct, frozen=True):
    checkout_consistency: Literal["confirmed", "blocking"]
    submodule_status: Literal["confirmed", "blocking", "unknown"]  # `unknown` when git cannot tell
    regions: tuple[Region, ...]  # always the three, in the order of `RegionName`
    problems: tuple[Problem, ...] = ()

    @property
    def blocking(self) -> bool:
        """True when the checkout or one of the operator's copies blocks."""
        return bool(self.problems)
