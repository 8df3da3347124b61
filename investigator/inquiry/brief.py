"""The brief as understood: canonical spellings, every ID filled in, every reference checked.

An empty tuple or None means "not asked". `brief_file.load_brief` reads one.
"""

from typing import Literal

from msgspec import Struct

Topology = Literal["basic", "batch", "grouped"]
Numeric = Literal["plain", "quantized", "mx"]
Layout = Literal["nd", "nz"]


class Requirement(Struct, frozen=True):
    id: str
    text: str


class Statement(Struct, frozen=True):
    """A hard constraint or a source question, in free text."""

    id: str
    text: str
    requirement_ids: tuple[str, ...] = ()


class Partition(Struct, frozen=True, kw_only=True):
    """What one instantiation must meet as a whole."""

    id: str
    requirement_ids: tuple[str, ...] = ()
    topology: tuple[Topology, ...] = ()  # all of them at once
    numeric: Numeric | None = None
    dtype: dict[str, str] = {}  # a, b, c or bias -> a canonical scalar name
    layout: dict[str, Layout] = {}  # a, b or c
    transpose: dict[str, bool] = {}  # a or b
    bias: bool | None = None
    shape: tuple[str, ...] = ()  # C++ conditions over lower-case m, n, k and batch
    extra_operands: tuple[str, ...] = ()  # lower-case words joined by `_`; `none` alone asks for absence
    prologue: tuple[str, ...] = ()  # likewise
    epilogue: tuple[str, ...] = ()  # likewise


class Supplement(Struct, frozen=True, kw_only=True):
    """The design step's one request for more facts."""

    requested_by: str | None = None
    attempt: Literal[1] = 1
    affected_requirement_ids: tuple[str, ...] = ()
    semantic_questions: tuple[str, ...] = ()
    required_blaze_source_frontier: tuple[str, ...] = ()
    why_decision_is_blocked: str | None = None


class Brief(Struct, frozen=True, kw_only=True):
    """Free-form keys hold lines of text; a mapping typed there becomes `key: value` lines."""

    request_summary: str | None = None
    project_contract_id: str | None = None
    target_chip: str | None = None
    npu_arch: str | None = None
    cann_version: str | None = None
    math_contract: tuple[str, ...] = ()
    tensor_roles_and_extra_io: tuple[str, ...] = ()
    runtime_compile_time_axes: tuple[str, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    demand_partitions: tuple[Partition, ...] = ()
    hard_constraint_manifest: tuple[Statement, ...] = ()
    required_source_questions: tuple[Statement, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    supplement_scope: Supplement | None = None
