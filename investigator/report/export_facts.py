"""Sections 4 to 6: the facts of the deep candidates, and those traced for evidence subjects."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec.structs import replace

from investigator.inquiry.records import Refs
from investigator.report import export_model as model
from investigator.report.export_fields import Header, field_facts
from investigator.report.export_rows import CandidateRows, by_first, present, strings

_Dependency = TypeVar("_Dependency", bound=model.DependencyFact)

_ROUTING_STATUS: dict[str, model.EvidenceStatus] = {
    "routed": "source_observed",
    "rejected": "unsupported",
    "unknown": "unknown",
}


@dataclass
class Facts:
    tilings: list[model.TilingFact] = field(default_factory=list)
    fields: list[model.FieldFact] = field(default_factory=list)
    apis: list[model.ApiFact] = field(default_factory=list)
    abis: list[model.AbiFact] = field(default_factory=list)
    docs: list[model.DocFact] = field(default_factory=list)
    syncs: list[model.SyncFact] = field(default_factory=list)
    tensors: list[model.TensorFact] = field(default_factory=list)
    buffers: list[model.BufferFact] = field(default_factory=list)
    observations: list[model.Observation] = field(default_factory=list)

    def add_candidate(self, evaluations: list[model.Evaluation], requirement_ids: Refs, rows: CandidateRows) -> None:
        """Section 4 is keyed by evaluation, so a candidate's later evaluations repeat it under suffixed IDs."""
        first, *later = evaluations
        header = (first.candidate_evaluation_id, first.candidate_id, first.required_requirement_ids)
        own = _candidate_facts(header, first.candidate_id, requirement_ids, first.assembly_witness.entry_symbol, rows)
        for mine, theirs in zip(self._dependencies(), own._dependencies(), strict=True):
            mine += theirs
            for other in later:
                owner, served = other.candidate_evaluation_id, other.required_requirement_ids
                mine += [_repeated(fact, other.partition_id or "", owner, served) for fact in theirs]
        self.tensors += own.tensors
        self.buffers += own.buffers
        self.observations += own.observations

    def add_subject(self, subject: model.Subject, candidate: str, lines: frozenset[str], rows: CandidateRows) -> Refs:
        """Add those facts of a candidate that cite one of the lines, and return all that they cite."""
        name, served = subject.subject_id, subject.related_requirement_ids
        own = _candidate_facts((name, candidate, served), name, served, "", rows)

        def keep(facts: list[Any], id_field: str, **changes: Any) -> list[Any]:
            kept = [fact for fact in facts if not lines.isdisjoint(fact.source_refs)]
            cited.extend(ref for fact in kept for ref in fact.source_refs)
            return [replace(fact, **{id_field: f"{getattr(fact, id_field)}@{name}"}, **changes) for fact in kept]

        cited: list[str] = []
        self.fields += keep(own.fields, "fact_id", observation_ids=())
        self.apis += keep(own.apis, "fact_id")
        self.syncs += keep(own.syncs, "fact_id")
        self.tensors += keep(own.tensors, "tensor_fact_id")
        self.buffers += keep(own.buffers, "buffer_fact_id")
        self.observations += keep(own.observations, "observation_id")
        return present(*cited)

    def _dependencies(self) -> tuple[list[Any], ...]:
        return self.tilings, self.fields, self.apis, self.abis, self.docs, self.syncs


def _repeated(fact: _Dependency, suffix: str, owner: str, requirement_ids: Refs) -> _Dependency:
    return replace(
        fact,
        fact_id=f"{fact.fact_id}@{suffix}",
        candidate_evaluation_id_or_subject_id=owner,
        related_requirement_ids=requirement_ids,
    )


def _candidate_facts(header: Header, owner: str, requirement_ids: Refs, entry: str, rows: CandidateRows) -> Facts:
    """`header` starts the records of section 4; `owner` and `requirement_ids` those of sections 5 and 6."""
    physical = (owner, header[1], requirement_ids)
    observations = list(_observations(physical, rows))
    return Facts(
        list(_tilings(header, rows)),
        list(field_facts(header, rows, observations)),
        list(_api_calls(header, rows)),
        list(_abi(header, entry, rows)),
        list(_docs(header, rows)),
        _syncs(header, rows),
        list(_tensors(physical, rows)),
        _buffers(physical, rows),
        observations,
    )


def _labelled(**parts: str) -> str:
    return "; ".join(f"{label.replace('_', ' ')}: {text}" for label, text in parts.items() if text) or "unknown"


def _tilings(header: Header, rows: CandidateRows) -> Iterator[model.TilingFact]:
    columns = "tiling_id, name, type, byte_offset, default_value, host_evidence_ids, destinations, evidence_id"
    members = by_first(rows.of(header[1], "tiling_fields", columns))
    columns = "id, type, variable, size, host_entry, evidence_id, host_evidence_id, applies_when"
    for name, struct, variable, size, host, ref, host_ref, when in rows.of(header[1], "tilings", columns):
        fields = tuple(
            model.TilingField(member, type_, offset, default, strings(assigned), strings(destinations), declared)
            for _, member, type_, offset, default, assigned, destinations, declared in members[name]
        )
        yield model.TilingFact(
            name, *header, "source_observed", when, present(ref, host_ref),
            struct, variable, size, fields, host or "not_provided", host_ref,
        )  # fmt: skip


def _api_calls(header: Header, rows: CandidateRows) -> Iterator[model.ApiFact]:
    columns = (
        "id, caller, api, operation, arguments, effect, status, routing, reason,"
        " evidence_id, overload_evidence_id, routing_evidence_id, applies_when"
    )
    for row in rows.of(header[1], "api_calls", columns):
        name, caller, api, operation, arguments, effect, status, routing, reason, call, overload, route, when = row
        yield model.ApiFact(
            name, *header, _ROUTING_STATUS[status], when, present(call, overload, route),
            caller_or_entry=caller,
            api_or_abi_element=api,
            call_ref=call,
            definition_or_specialization=routing or "unknown",
            routing_and_guards=f"{status}: {reason}" if reason else status,
            routing_ref=None if status == "unknown" else route,
            arguments_returns_and_units=arguments,
            effects_on_output_resource_or_sync=effect or "unknown",
            operation=operation,
            routing_status=status,
            definition_ref=overload,
        )  # fmt: skip


def _abi(header: Header, entry: str, rows: CandidateRows) -> Iterator[model.AbiFact]:
    columns = (
        "id, kind, name, position, type, launch_argument, device_use, direction, null_meaning,"
        " evidence_id, evidence_ids, applies_when"
    )
    for row in rows.of(header[1], "abi_elements", columns):
        name, kind, element, position, type_, argument, use, direction, null, ref, refs, when = row
        yield model.AbiFact(
            name, *header, "source_observed", when, strings(refs),
            caller_or_entry=entry,
            api_or_abi_element=element,
            call_ref=ref,
            definition_or_specialization=f"{kind} {type_} {element}" if type_ else f"{kind} {element}",
            routing_and_guards=_labelled(null_means=null),
            routing_ref=None,
            arguments_returns_and_units=_labelled(type=type_, the_launch_passes=argument),
            effects_on_output_resource_or_sync=_labelled(direction=direction, device_use=use),
            kind=kind, position=position, type=type_, launch_argument=argument, device_use=use,
            direction=direction, null_meaning=null,
        )  # fmt: skip


def _docs(header: Header, rows: CandidateRows) -> Iterator[model.DocFact]:
    columns = "id, subject, statement, evidence_id, contradicts_evidence_id, applies_when"
    for name, subject, statement, page, against, when in rows.of(header[1], "doc_notes", columns):
        status: model.EvidenceStatus = "conflict" if against else "documented"
        yield model.DocFact(name, *header, status, when, present(page, against), subject, statement, page, against)


def _syncs(header: Header, rows: CandidateRows) -> list[model.SyncFact]:
    columns = "id, applies_when, evidence_id, core, operation, pipe, flag, symbol"
    return [
        model.SyncFact(name, *header, "source_observed", when, (ref,) if ref else (), *event)
        for name, when, ref, *event in rows.of(header[1], "sync_events", columns)
    ]


def _tensors(header: Header, rows: CandidateRows) -> Iterator[model.TensorFact]:
    columns = (
        "id, role, field_path, dtype, shape, layout, storage, packing, offsets, route, direction, lifecycle,"
        " evidence_ids, applies_when"
    )
    for row in rows.of(header[1], "tensors", columns):
        name, role, path, dtype, shape, layout, storage, packing, offsets, stops, direction, lifecycle, refs, when = row
        route = strings(stops)
        yield model.TensorFact(
            *header, "source_observed", when, strings(refs), name, role, path, dtype, shape, layout, direction, route,
            logical_shape_dtype_layout=_labelled(
                shape=shape or "unknown", dtype=dtype or "unknown", layout=layout or "unknown"
            ),
            physical_shape_dtype_layout=storage or "unknown",
            packing_padding_alignment=packing or "unknown",
            index_stride_pitch_offset_and_units=offsets or "unknown",
            producer_consumer_and_location=_labelled(direction=direction, address=path, route=" -> ".join(route)),
            final_partial_and_lifecycle=lifecycle or ("not_applicable" if direction == "input" else "unknown"),
        )  # fmt: skip


def _buffers(header: Header, rows: CandidateRows) -> list[model.BufferFact]:
    columns = "id, applies_when, evidence_id, location, holds, byte_offset, size, slots, capacity"
    return [
        model.BufferFact(*header, "source_observed", when, present(ref), name, *(text or "unknown" for text in placed))
        for name, when, ref, *placed in rows.of(header[1], "buffers", columns)
    ]


def _observations(header: Header, rows: CandidateRows) -> Iterator[model.Observation]:
    owner, candidate, requirement_ids = header
    columns = "id, classification, kind, statement, predicate, shape_predicate, field_paths, evidence_id, applies_when"
    for name, classification, kind, fact, predicate, shape, paths, ref, when in rows.of(
        candidate, "observations", columns
    ):
        scope = "this example's host code only" if kind == "host_check" else "this candidate"
        scope_and_predicate = f"{scope}{f', {when}' if when else ''}: {predicate or fact}"
        yield model.Observation(
            name, owner, classification, kind, fact, scope_and_predicate, predicate, shape, strings(paths), when,
            requirement_ids, (ref,) if ref else (),
        )  # fmt: skip
