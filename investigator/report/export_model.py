"""The JSON export, as typed records. docs/export.schema.json is generated from them.

A `*_ref` is an `evidence_id` or null, and a `*_refs` a list of them. `applies_when` is empty for a
fact that always holds. Other empty text means "not settled by the source". Instantiations are numbered
from 1 within their candidate. The records of sections 0, 1, 2 and 8 are in `inquiry.records`.

Read one with `msgspec.json.decode(data, type=Export)`.
"""

from typing import Final, Literal

from msgspec import Struct

from investigator.findings import Drive, MemberStatus, Role, Unit, WitnessKind
from investigator.inquiry.records import (
    Audit,
    BriefSection,
    CheckedCitation,
    Comparison,
    Coverage,
    Metadata,
    Missing,
    Readiness,
    Refs,
    Result,
    Scope,
)

SCHEMA_VERSION: Final = 1

AssemblyStatus = Literal["complete", "partial"]
EvidenceBasis = Literal["source_observed", "documented", "example_assembled"]
EvidenceStatus = Literal[
    "source_observed", "documented", "example_assembled", "not_applicable", "conflict", "unknown", "unsupported"
]
RelationshipKind = Literal[
    "same_entry",
    "caller_callee",
    "type_reference",
    "shared_params",
    "shared_tiling_field",
    "explicit_dispatch",
    "explicit_prohibition",
]


class Row(Struct, frozen=True, gc=False):
    pass


# Section 1


class Question(Row, frozen=True):
    """`question_kind` is a standard kind, or `partition`, `subject`, `requirement`, `constraint`, `declared`
    or `supplement` for one that derives from the brief; those have no candidate."""

    question_id: str
    question_kind: str
    question: str
    candidate_id: str | None
    assembly_status: AssemblyStatus | None
    partition_ids: Refs
    related_requirement_ids: Refs
    evidence_ids: Refs
    unresolved_fact_id: str | None


class SuppliedAnswer(Row, frozen=True):
    """A statement from the answers file. It changes no status or readiness."""

    target_id: str
    question_id: str | None  # null when the report has no such ID
    status: Literal["supplied"]
    statement: str
    supplied_by: str | None
    quotes_verified: bool
    citations: tuple[CheckedCitation, ...]


# Section 3


class Discovery(Row, frozen=True):
    """A candidate against a partition, a catalog item, a skipped entry, or (`none`) a search that met nothing."""

    discovery_id: str
    discovery_kind: Literal["candidate", "catalog", "skipped_entry", "none"]
    candidate_id: str | None  # for a catalog item, its `catalog_id`; for a skipped entry, the entry's ID
    partition_id: str | None
    candidate_result: Result
    concrete_entry_seed: str
    coverage: Coverage
    applicability_observations: tuple[str, ...]
    comparisons: tuple[Comparison, ...]
    matching_instantiations: tuple[int, ...]
    applies_when: str
    source_refs: Refs


class CatalogParam(Row, frozen=True):
    name: str
    type: str
    source_ref: str | None


class CatalogItem(Row, frozen=True):
    """A library class whose declaration was read. It is no witness."""

    catalog_id: str
    role: Role
    symbol: str
    head: str
    is_specialization: bool
    condition: str
    template_parameters: tuple[str, ...]
    params: tuple[CatalogParam, ...]
    selected_by: Refs  # candidate IDs
    source_ref: str | None


class Sighting(Row, frozen=True):
    candidate_id: str
    applies_when: str
    source_refs: Refs


class Subject(Row, frozen=True):
    """An extra operand, prologue or epilogue that a partition asks for, or the absent Tensor API."""

    subject_id: str
    subject_kind: Literal["dataflow", "physical_mapping", "api", "abi", "sync", "constraint"]
    axis: str
    value: str
    partition_ids: Refs
    related_requirement_ids: Refs
    source_frontier: tuple[str, ...]
    subject_result: Result
    coverage: Coverage
    sightings: tuple[Sighting, ...]
    source_refs: Refs


class Instantiation(Row, frozen=True):
    """`traits` is one whole combination: for each decided axis, the values that it meets."""

    number: int
    template_arguments: tuple[str, ...]
    kernel_type: str
    traits: dict[str, tuple[str, ...]]
    refused_by_host_ref: str | None
    source_refs: Refs


class Witness(Row, frozen=True):
    witness_id: str
    witness_kind: WitnessKind
    entry_symbol: str
    entry_signature: str
    template_parameters: tuple[str, ...]
    entry_ref: str | None
    source_refs: Refs
    concrete_instantiation: tuple[Instantiation, ...]


class Choice(Row, frozen=True):
    """A concrete type that selects the member's definition, and its bound template parameters."""

    concrete_type: str
    bindings: tuple[tuple[str, str], ...]
    applies_when: str


class Rival(Row, frozen=True):
    """A definition of the same template that was not chosen."""

    pattern: str
    verdict: Literal["rejected", "less_specialized", "matches", "ambiguous", "undecided"]
    reason: str
    source_ref: str | None
    reason_ref: str | None
    applies_when: str


class Member(Row, frozen=True):
    member_id: str
    member_role: Role
    concrete_symbol: str
    specialization: str
    schedule_type: str
    status: MemberStatus
    reason: str
    source_ref: str | None
    used_at_ref: str | None
    relationship_ids: Refs
    choices: tuple[Choice, ...]
    rivals: tuple[Rival, ...]


class StructuralGap(Row, frozen=True):
    member_role: Role
    reason: str
    source_refs: Refs


class Trait(Row, frozen=True):
    """What the code does on one axis, such as `topology`, `dtype.a` or `epilogue`."""

    axis: str
    value: str
    applies_when: str
    source_refs: Refs


class Call(Row, frozen=True):
    """An edge of the call chain. Each end's ID is a member's, or names a wrapper."""

    caller: str
    callee: str
    callee_role: Role | None
    caller_id: str
    callee_id: str
    call_ref: str | None
    callee_ref: str | None
    applies_when: str


class Evaluation(Row, frozen=True):
    candidate_evaluation_id: str
    candidate_id: str
    discovery_id: str
    partition_id: str | None
    candidate_result: Result
    seed_or_expansion_source: str  # survey, partition, matmul_part, undecided, expansion or supplement
    required_requirement_ids: Refs
    required_constraint_ids: Refs
    coverage: Coverage
    assembly_status: AssemblyStatus
    object_readiness: Readiness
    readiness_reason: str
    assembly_witness: Witness
    assembly_members: tuple[Member, ...]
    structural_gaps: tuple[StructuralGap, ...]
    applicability_facts: tuple[Trait, ...]
    call_chain: tuple[Call, ...]
    source_frontier: tuple[str, ...]
    source_relationship_ids: Refs
    source_refs: Refs


# Section 4


class DependencyFact(Row, frozen=True):
    """A candidate that has several evaluations repeats its facts for each; `candidate_id` tells them apart."""

    fact_id: str
    candidate_evaluation_id_or_subject_id: str
    candidate_id: str
    related_requirement_ids: Refs
    evidence_status: EvidenceStatus
    applies_when: str
    source_refs: Refs


class TilingField(Row, frozen=True):
    name: str
    type: str
    offset: int | None
    default: str | None
    host_assignment: Refs
    destinations: tuple[str, ...]  # Params paths, "launch" or "entry"; empty for nowhere
    source_ref: str | None


class TilingFact(DependencyFact, frozen=True):
    tilingdata_type: str
    variable: str
    size: int | None
    fields: tuple[TilingField, ...]
    host_tiling_entry: str  # its signature, or `not_provided`
    host_tiling_entry_ref: str | None


class FieldType(Row, frozen=True):
    type: str
    source_ref: str | None
    applies_when: str


class Mapping(Row, frozen=True):
    source: str
    expression: str
    source_refs: Refs
    applies_when: str


class Consumer(Row, frozen=True):
    symbol: str
    source_ref: str | None
    direct: bool
    dead_member: str  # the member that it is copied to, when nothing reads that member
    applies_when: str


class Use(Row, frozen=True):
    drives: Drive
    expression: str
    unit: Unit | None
    source_ref: str | None
    applies_when: str


class ObservedValue(Row, frozen=True):
    """A value seen in an example: never a default or a legal domain."""

    value: str
    origin: Literal["passed", "member_default", "zeroed", "uninitialized", "launch", "computed"]
    source_ref: str | None
    applies_when: str


class FieldFact(DependencyFact, frozen=True):
    """A leaf of the kernel's Params. No `consumers` means that no read was found."""

    field_path: str
    field_type_and_unit: str
    types: tuple[FieldType, ...]
    unit: Unit | Literal["unknown"]
    consumer_and_semantics: str
    consumers: tuple[Consumer, ...]
    uses: tuple[Use, ...]
    tilingdata_mapping: tuple[Mapping, ...]
    observed_default_or_example: tuple[ObservedValue, ...]
    observed_value_scope: str
    legal_domain_or_predicate: str  # `unknown` when no limit was found
    cross_field_constraints: tuple[str, ...]
    shape_and_core_dependencies: tuple[str, ...]
    observation_ids: Refs


class InterfaceFact(DependencyFact, frozen=True):
    caller_or_entry: str
    api_or_abi_element: str
    call_ref: str | None
    definition_or_specialization: str
    routing_and_guards: str
    routing_ref: str | None
    arguments_returns_and_units: str
    effects_on_output_resource_or_sync: str


class ApiFact(InterfaceFact, frozen=True):
    operation: str
    routing_status: Literal["routed", "rejected", "unknown"]
    definition_ref: str | None


class AbiFact(InterfaceFact, frozen=True):
    kind: Literal["parameter", "grid", "task_type", "tiling", "workspace"]
    position: int | None
    type: str
    launch_argument: str
    device_use: str
    direction: str
    null_meaning: str


class DocFact(DependencyFact, frozen=True):
    """A page under docs/: `documented`, or `conflict` when the source says otherwise."""

    subject: str
    statement: str
    doc_ref: str | None
    contradicts_ref: str | None


class SyncFact(DependencyFact, frozen=True):
    core: Literal["AIC", "AIV"]
    operation: str
    pipe: str
    flag: str
    symbol: str


# Section 5


class PhysicalFact(Row, frozen=True):
    related_candidate_or_subject: str
    candidate_id: str
    related_requirement_ids: Refs
    evidence_status: EvidenceStatus
    applies_when: str
    source_refs: Refs


class TensorFact(PhysicalFact, frozen=True):
    tensor_fact_id: str
    role: str
    field_path: str
    dtype: str
    shape: str
    layout: str
    direction: Literal["input", "output", "input_output", "unknown"]
    route: tuple[str, ...]
    logical_shape_dtype_layout: str
    physical_shape_dtype_layout: str
    packing_padding_alignment: str
    index_stride_pitch_offset_and_units: str
    producer_consumer_and_location: str
    final_partial_and_lifecycle: str


class BufferFact(PhysicalFact, frozen=True):
    buffer_fact_id: str
    location: str
    holds: str
    offset: str
    size: str
    slots: str
    capacity: str


# Section 6


class Observation(Row, frozen=True):
    observation_id: str
    candidate_or_subject_id: str
    classification: Literal["observed_limit", "explicit_rejection"]
    kind: str
    fact: str
    scope_and_predicate: str
    predicate: str
    shape_predicate: str
    field_paths: tuple[str, ...]
    applies_when: str
    related_requirement_ids: Refs
    source_refs: Refs


class UnresolvedFact(Row, frozen=True):
    """`why_unresolved` sums up `missing`, which has the whole list."""

    unresolved_fact_id: str
    candidate_or_subject_id: str  # for a question of the brief's, its partition, requirement or own ID
    question: str
    searched_frontier: tuple[str, ...]
    why_unresolved: str
    missing: tuple[Missing, ...]
    evidence_status: Literal["unknown", "conflict"]
    related_requirement_ids: Refs
    source_refs: Refs


# Section 7


class Relationship(Row, frozen=True):
    relationship_id: str
    relationship_kind: RelationshipKind
    left_object_id: str
    right_object_id: str
    observed_constraint: str
    source_refs: Refs


class Location(Row, frozen=True):
    line: int
    end_line: int


class Evidence(Row, frozen=True):
    """A line of the checkout. `quoted_text` is the whole line, without surrounding space."""

    evidence_id: str
    source_kind: Literal["blaze_source", "official_doc", "example_or_ut"]
    canonical_path: str
    location: Location
    quoted_text: str
    statement_or_observation: str
    evidence_basis: EvidenceBasis
    related_object_ids: Refs
    related_requirement_ids: Refs


class Export(Struct, frozen=True, kw_only=True):
    """What the ops-tensor source shows. Every path starts at the project root."""

    schema_version: Literal[1]
    metadata: Metadata
    brief: BriefSection
    questions: tuple[Question, ...]
    supplied_answers: tuple[SuppliedAnswer, ...]
    scope: Scope
    discoveries: tuple[Discovery, ...]
    catalog: tuple[CatalogItem, ...]
    evidence_subjects: tuple[Subject, ...]
    candidate_evaluations: tuple[Evaluation, ...]
    tiling_facts: tuple[TilingFact, ...]
    field_facts: tuple[FieldFact, ...]
    api_facts: tuple[ApiFact, ...]
    abi_facts: tuple[AbiFact, ...]
    doc_facts: tuple[DocFact, ...]
    sync_facts: tuple[SyncFact, ...]
    tensor_facts: tuple[TensorFact, ...]
    buffer_facts: tuple[BufferFact, ...]
    observations: tuple[Observation, ...]
    unresolved_source_facts: tuple[UnresolvedFact, ...]
    source_relationships: tuple[Relationship, ...]
    evidence_ledger: tuple[Evidence, ...]
    audit: Audit
