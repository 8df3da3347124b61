"""What reading the source found, as plain data: the seam between the C++ side and the ledger.

Everything is immutable and already in a stable order. Paths are relative to the checkout, with
forward slashes. No record holds an ID: the ledger assigns those.
"""

from typing import Literal

from msgspec import Struct

Role = Literal[
    "kernel_entry",
    "kernel_specialization",
    "policy_and_specialization",
    "block_mmad",
    "block_scheduler",
    "optional_epilogue",
    "optional_prologue",
    "tilingdata_params_and_tiling_entry",
]
MemberStatus = Literal["resolved", "not_applicable", "unknown", "conflict"]
WitnessKind = Literal["example", "unit_test", "wrapper", "entry", "none"]
QuestionKind = Literal[
    "assembly",
    "tiling_flow",
    "field_semantics",
    "api_routing",
    "physical_data",
    "kernel_abi",
    "extra_dataflow",
    "limits",
    "sync",
]
Unit = Literal["elements", "bytes", "tiles", "count", "flag", "address"]
Drive = Literal[
    "extent", "tile", "tail", "core_split", "offset", "workspace", "loop_bound", "branch", "address", "argument"
]


class Record(Struct, frozen=True, gc=False, cache_hash=True):
    """Base of every finding."""


class Build(Record, frozen=True):
    """The settings that change what the source means."""

    npu_arch: int = 3510
    include_dirs: tuple[str, ...] = ()  # relative to the checkout
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE


class Site(Record, frozen=True, order=True):
    """A line of a file as saved, from 1."""

    path: str
    line: int


class Fact(Record, frozen=True, kw_only=True):
    """A statement about a candidate."""

    when: str = ""  # the run-time or undecided condition under which it holds
    only: tuple[int, ...] = ()  # indexes of the instantiations it holds for; empty for all


# Assemblies


class Rival(Record, frozen=True):
    """A definition of the same template that was not chosen."""

    site: Site
    pattern: str
    verdict: Literal["rejected", "less_specialized", "matches", "ambiguous", "undecided"]
    reason: str
    reason_site: Site


class Choice(Fact, frozen=True):
    """Why a member's definition was selected."""

    concrete_type: str
    bindings: tuple[tuple[str, str], ...]  # template parameter, argument
    rivals: tuple[Rival, ...]


class Member(Record, frozen=True):
    role: Role
    status: MemberStatus
    symbol: str  # qualified, without template arguments; empty for an absent slot
    specialization: str  # the definition's head as written
    site: Site | None  # the definition; for `not_applicable`, the slot or kernel that shows absence
    reason: str = ""  # why it is not `resolved`
    used_at: Site | None = None  # where its owner builds or names it
    schedule_type: str = ""
    choices: tuple[Choice, ...] = ()


class Gap(Record, frozen=True):
    """A missing structural link. Each `unknown` or `conflict` member has one."""

    role: Role
    reason: str
    sites: tuple[Site, ...]


class Call(Fact, frozen=True):
    """An edge of the chain from the entry, through wrappers and the kernel, to a member's method."""

    caller: str
    callee: str
    site: Site
    callee_site: Site
    callee_role: Role | None  # None for a wrapper


class Instantiation(Record, frozen=True):
    template_arguments: tuple[str, ...]
    launch_sites: tuple[Site, ...]  # the calls that lead there; empty for a plain entry never launched
    kernel_type: str = ""
    refused_at: Site | None = None  # its own host code returns before this launch


class Entry(Record, frozen=True):
    symbol: str
    site: Site
    signature: str  # ready to copy
    template_parameters: tuple[str, ...] = ()


# Fields


class Field(Fact, frozen=True):
    """A leaf of the kernel's Params. A path repeats when its type differs between instantiations."""

    path: str
    type: str
    site: Site | None  # its declaration
    position: int  # order among the leaves


class Mapping(Fact, frozen=True):
    """An entry argument or tiling field that lands in a leaf."""

    path: str
    source: str
    expression: str
    sites: tuple[Site, ...]


class Constant(Fact, frozen=True):
    """A value seen in a leaf: an observation, never a legal domain."""

    path: str
    value: str
    origin: Literal["passed", "member_default", "zeroed", "uninitialized", "launch", "computed"]
    site: Site | None


class Read(Fact, frozen=True):
    path: str
    symbol: str  # the function that reads
    site: Site
    direct: bool
    dead_member: str = ""  # the member it is copied to, when nothing reads that member


class Use(Fact, frozen=True):
    """What a leaf drives, and the unit that this use settles."""

    path: str
    drives: Drive
    expression: str
    site: Site
    unit: Unit | None = None


class Limit(Fact, frozen=True):
    classification: Literal["observed_limit", "explicit_rejection"]
    kind: Literal[
        "static_assert", "assert", "early_return", "division", "mask", "array_bound", "capacity",
        "architecture", "host_check", "routing",
    ]  # fmt: skip
    statement: str
    predicate: str  # what must hold, as C++ over Params paths
    site: Site
    paths: tuple[str, ...] = ()  # the leaves it constrains; several make a cross-field constraint
    shape_predicate: str = ""  # the same over m, n, k and batch, when it involves nothing else


class TilingField(Record, frozen=True):
    name: str  # dotted, within the struct
    type: str
    offset: int | None
    default: str | None
    site: Site
    host_assignments: tuple[Site, ...]
    destinations: tuple[str, ...]  # Params paths, "launch" or "entry"; empty for nowhere


class Tiling(Fact, frozen=True):
    type: str
    variable: str  # the entry's own name for it
    site: Site
    size: int | None
    fields: tuple[TilingField, ...]
    host_entry: str | None  # signature
    host_entry_site: Site | None


class DocNote(Fact, frozen=True):
    """A page under docs/ that describes, or contradicts, something in use."""

    subject: str  # a Params path, or a member's symbol
    statement: str
    site: Site
    contradicts: Site | None = None


# Data movement


class ApiCall(Fact, frozen=True):
    caller: str
    api: str
    operation: str  # the atom's operation, as the source names it
    site: Site
    arguments: str
    effect: str  # such as "GM -> L1"
    status: Literal["routed", "rejected", "unknown"]
    overload_site: Site | None = None
    routing: str = ""  # the routing specialization's head and the routine it names
    routing_site: Site | None = None
    reason: str = ""


class Tensor(Fact, frozen=True):
    """A tensor in global memory. Empty text means not settled by the source."""

    role: str  # a, b, c, bias, scale_a, scale_b, scale, group_list, workspace, input, output
    path: str  # the Params leaf that holds its address
    dtype: str
    shape: str
    layout: str
    storage: str  # physical dtype and on-chip layouts
    packing: str  # packing, padding and alignment
    offsets: str  # with their units
    route: tuple[str, ...]  # memories in order, such as GM, L1, L0A
    direction: Literal["input", "output", "input_output", "unknown"]
    lifecycle: str  # for an output: final or partial, and why
    sites: tuple[Site, ...]


class Buffer(Fact, frozen=True):
    location: str
    holds: str
    offset: str  # bytes
    size: str
    slots: str
    capacity: str
    site: Site


class AbiElement(Fact, frozen=True):
    kind: Literal["parameter", "grid", "task_type", "tiling", "workspace"]
    name: str
    site: Site
    position: int | None = None
    type: str = ""
    launch_argument: str = ""
    device_use: str = ""
    direction: str = ""
    null_meaning: str = ""
    other_sites: tuple[Site, ...] = ()


class Sync(Fact, frozen=True):
    core: Literal["AIC", "AIV"]
    operation: str
    pipe: str
    flag: str
    symbol: str
    site: Site


class Trait(Fact, frozen=True):
    """What an instantiation's code does. An axis with no row is undecided.

    Axes and values: `topology` (basic, batch, grouped), `numeric` (plain, quantized, mx),
    `dtype.a|b|c|bias` (a canonical scalar name), `layout.a|b|c` (nd, nz), `transpose.a|b` and `bias`
    (true, false), `extra_operand`, `prologue` and `epilogue` (a word, or `none` when shown absent).
    An axis has several rows when several values are met; a run-time choice gives its condition in
    `when`. The value `unknown` on a list axis says that there is more than could be named.
    """

    axis: str
    value: str
    sites: tuple[Site, ...]


class Unknown(Fact, frozen=True):
    """Something the walk could not decide, and the standard question that it leaves open."""

    question: QuestionKind
    reason: str
    sites: tuple[Site, ...] = ()
    path: str = ""  # the leaf it concerns, if one


class Candidate(Record, frozen=True):
    """One entry with one set of selected member definitions."""

    entry: Entry
    witness_kind: WitnessKind
    instantiations: tuple[Instantiation, ...]
    members: tuple[Member, ...]
    gaps: tuple[Gap, ...]
    frontier: tuple[str, ...]  # files that the walk entered
    calls: tuple[Call, ...] = ()
    fields: tuple[Field, ...] = ()
    mappings: tuple[Mapping, ...] = ()
    constants: tuple[Constant, ...] = ()
    reads: tuple[Read, ...] = ()
    uses: tuple[Use, ...] = ()
    limits: tuple[Limit, ...] = ()
    tilings: tuple[Tiling, ...] = ()
    docs: tuple[DocNote, ...] = ()
    api_calls: tuple[ApiCall, ...] = ()
    tensors: tuple[Tensor, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    abi: tuple[AbiElement, ...] = ()
    syncs: tuple[Sync, ...] = ()
    traits: tuple[Trait, ...] = ()
    unknowns: tuple[Unknown, ...] = ()


# The checkout as a whole


class CatalogItem(Record, frozen=True):
    """A library class whose declaration was read, whether or not anything instantiates it."""

    role: Role
    symbol: str
    site: Site
    head: str  # as written, with its argument pattern
    is_specialization: bool
    condition: str  # its `enable_if` condition, if any
    template_parameters: tuple[str, ...]
    params: tuple[tuple[str, str, int], ...]  # its Params: name, type as written, line


class SkippedEntry(Record, frozen=True):
    """An `out_of_scope` entry."""

    symbol: str
    site: Site
    reason: str


class HiddenCode(Record, frozen=True):
    """An entry, launch or specialization behind a macro that nothing defines."""

    macro: str
    hides: Literal["entry", "launch", "specialization"]
    site: Site
    flag: str  # the -D that would show it


class Unread(Record, frozen=True):
    """Source that is missing or could not be read."""

    kind: Literal[
        "sdk_header", "submodule_header", "missing_header", "ambiguous_header", "unreadable_file",
        "unparsed_region", "limit", "skipped_folder",
    ]  # fmt: skip
    name: str  # include text, or path
    reason: str
    site: Site | None = None  # the first include of it, or the start of the region


class SourceFile(Record, frozen=True):
    path: str
    digest: str  # for the ledger alone, to notice later edits
    includes: tuple[str, ...] = ()
    parsed_cleanly: bool | None = None  # None when it was only preprocessed


class Survey(Record, frozen=True):
    candidates: tuple[Candidate, ...]
    skipped_entries: tuple[SkippedEntry, ...]
    catalog: tuple[CatalogItem, ...]
    files: tuple[SourceFile, ...]
    include_roots: tuple[str, ...]
    hidden: tuple[HiddenCode, ...]
    unread: tuple[Unread, ...]
    external_names: tuple[str, ...]
    unreached_files: tuple[SourceFile, ...] = ()


# Questions about code that is not evidence


class Resolution(Record, frozen=True):
    """What a made-up type would select. Hypothetical: never a witness."""

    status: MemberStatus
    concrete_type: str
    specialization: str
    site: Site | None
    reason: str
    choice: Choice | None
    tripped_asserts: tuple[Limit, ...]


class Diagnostic(Record, frozen=True):
    """A message about the user's own wrapper. Sites in the user's files carry the path as given."""

    severity: Literal["error", "note"]
    code: str
    message: str
    site: Site
    details: tuple[tuple[Site, str], ...] = ()
