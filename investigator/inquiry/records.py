"""The inquiry's nested results: the ledger stores them as JSON, and the export carries them unchanged."""

from typing import Literal

from msgspec import Struct

from investigator.checkout.gate import Problem, RegionName, RegionStatus
from investigator.checkout.settings import Settings
from investigator.inquiry.brief import Brief, Supplement

Refs = tuple[str, ...]
Result = Literal["found", "not_found", "unknown"]
Coverage = Literal["out_of_scope", "indexed", "deep"]
Readiness = Literal["blocked", "unknown", "partial", "ready"]


class UnreadArea(Struct, frozen=True):
    """Source that is missing or could not be read."""

    kind: str
    name: str
    reason: str
    source_ref: str | None


class HiddenMacro(Struct, frozen=True):
    """A macro that nothing defines, and the -D that would show what it hides."""

    macro: str
    hides: Literal["entry", "launch", "specialization"]
    flag: str
    source_refs: Refs


class Metadata(Struct, frozen=True, kw_only=True):
    """Section 0. Paths are from the project root."""

    report_kind: Literal["blaze_source_investigation"]
    project_root: str
    operator_name: str | None
    operator_root: str | None
    project_contract_id: str | None
    investigation_id: str
    report_path: str
    blaze_source_root: str
    target_chip: str | None
    npu_arch: str
    cann_version: str | None
    source_version_status: Literal["current_checkout", "same_investigation_source", "consistent"]
    checkout_consistency: Literal["confirmed", "blocking"]
    submodule_status: Literal["confirmed", "blocking", "unknown"]
    read_only_source_regions: dict[RegionName, str | None]
    read_only_source_region_status: dict[RegionName, RegionStatus]
    read_only_source_region_evidence_refs: dict[RegionName, tuple[str, ...]]
    gate_problems: tuple[Problem, ...]  # the gate is blocking exactly when there is one
    settings: Settings
    source_read_roots: tuple[str, ...]
    actual_source_frontiers: tuple[str, ...]
    unread_or_missing_areas: tuple[UnreadArea, ...]
    hidden_macros: tuple[HiddenMacro, ...]
    external_names: tuple[str, ...]


class Amendment(Struct, frozen=True):
    """A compile-time axis that the brief did not foresee. It never narrows the request."""

    amendment_id: str
    axis: str
    observed_values: tuple[str, ...]
    candidate_ids: Refs
    partition_ids: Refs
    source_refs: Refs


class BriefSection(Brief, frozen=True, kw_only=True):
    """The brief as understood. In a survey, `provided` is false and the rest is empty."""

    provided: bool
    brief_amendments: tuple[Amendment, ...]

    def as_brief(self) -> Brief | None:
        """The recorded copy, for a rerun."""
        return Brief(**{name: getattr(self, name) for name in Brief.__struct_fields__}) if self.provided else None


class Expansion(Struct, frozen=True):
    """The one widening of the search."""

    question_ids: Refs
    widened_to: Literal["same_entry", "explicit_dispatch"]
    from_candidate_ids: Refs
    added_candidate_ids: Refs
    source_refs: Refs


class SupplementRecord(Supplement, frozen=True, kw_only=True):
    """The supplement that was sent, and what it led to."""

    question_ids: Refs
    completion_evidence_ids: Refs
    frontier_not_read: tuple[str, ...]

    def as_supplement(self) -> Supplement:
        return Supplement(**{name: getattr(self, name) for name in Supplement.__struct_fields__})


class Scope(Struct, frozen=True):
    """Section 2."""

    candidate_expansion_budget: Literal[1]
    candidate_expansion_log: tuple[Expansion, ...]
    supplement_scope: Literal["absent", "completed"]
    supplement_history: tuple[SupplementRecord, ...]


class Comparison(Struct, frozen=True):
    """An axis on which some instantiations differ from a partition, or are undecided."""

    axis: str
    verdict: Literal["differs", "undecided"]
    wanted: str
    observed: str
    applies_when: str
    source_refs: Refs


class Missing(Struct, frozen=True):
    """One thing that leaves a question open."""

    reason: str
    field_paths: tuple[str, ...] = ()
    applies_when: str = ""
    source_refs: Refs = ()


class CheckedCitation(Struct, frozen=True):
    """A supplied citation. Only a verified one has an evidence ID."""

    canonical_path: str
    line: int
    quoted_text: str
    source_ref: str | None
    problem: str  # empty when the quote is on that line


class Checklist(Struct, frozen=True, kw_only=True):
    """Each item is computed from the ledger."""

    source_root_and_sibling_layout_confirmed: bool
    recursive_submodules_confirmed: bool
    normalized_chip_inputs_recorded: bool
    project_copy_status_and_evidence_recorded: bool
    request_projection_complete: bool
    candidate_identity_and_witnesses_recorded: bool
    dependency_and_physical_facts_recorded: bool
    observed_limits_separated_from_unknowns: bool
    read_boundaries_recorded: bool
    supplement_limit_respected: bool
    no_route_or_scene_fields: bool


class Audit(Struct, frozen=True):
    """Section 8. A note explains each false item."""

    audit_notes: tuple[str, ...]
    audit_checklist: Checklist
