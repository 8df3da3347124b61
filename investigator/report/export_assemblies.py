"""Section 3's evaluations: each deep candidate's witness, members, gaps and traits."""

import sqlite3
from collections import defaultdict

import msgspec

from investigator.inquiry.sheet import distinct, project_paths
from investigator.report import export_model as model
from investigator.report.export_rows import CandidateRows, by_first, present, strings

_bindings = msgspec.json.Decoder(tuple[tuple[str, str], ...]).decode

_EVALUATIONS = """
    SELECT v.*, d.result, d.coverage, c.assembly_status, c.frontier, c.witness_id, c.witness_kind,
        n.symbol, n.signature, n.template_parameters, n.evidence_id AS entry_ref
    FROM evaluations AS v
    JOIN discoveries AS d ON d.id = v.discovery_id
    JOIN candidates AS c ON c.id = v.candidate_id
    JOIN entries AS n ON n.id = c.entry_id
    ORDER BY v.rowid"""


def evaluations(connection: sqlite3.Connection, rows: CandidateRows) -> tuple[model.Evaluation, ...]:
    cursor = connection.execute(_EVALUATIONS)
    cursor.row_factory = sqlite3.Row
    return tuple(_evaluation(row, rows) for row in cursor)


def relationships(candidate: str, rows: CandidateRows) -> list[model.Relationship]:
    columns = "id, kind, left_id, right_id, observed_constraint, evidence_ids"
    return [
        model.Relationship(name, kind, left, right, statement, strings(refs))
        for name, kind, left, right, statement, refs in rows.of(candidate, "relationships", columns)
    ]


def _evaluation(row: sqlite3.Row, rows: CandidateRows) -> model.Evaluation:
    candidate = row["candidate_id"]
    edges = relationships(candidate, rows)
    members = _members(candidate, rows, edges)
    instantiations = _instantiations(candidate, rows)
    witness = model.Witness(
        witness_id=row["witness_id"],
        witness_kind=row["witness_kind"],
        entry_symbol=row["symbol"],
        entry_signature=row["signature"],
        template_parameters=strings(row["template_parameters"]),
        entry_ref=row["entry_ref"],
        source_refs=distinct([present(row["entry_ref"]), *(launch.source_refs for launch in instantiations)]),
        concrete_instantiation=instantiations,
    )
    gaps = rows.of(candidate, "structural_gaps", "role, reason, evidence_ids")
    traits = rows.of(candidate, "traits", "axis, value, applies_when, evidence_ids, subset_id")
    calls = rows.of(
        candidate,
        "calls",
        "caller, callee, callee_role, caller_id, callee_id, evidence_id, callee_evidence_id, applies_when",
    )
    return model.Evaluation(
        candidate_evaluation_id=row["id"],
        candidate_id=candidate,
        discovery_id=row["discovery_id"],
        partition_id=row["partition_id"],
        candidate_result=row["result"],
        seed_or_expansion_source=row["source"],
        required_requirement_ids=strings(row["requirement_ids"]),
        required_constraint_ids=strings(row["constraint_ids"]),
        coverage=row["coverage"],
        assembly_status=row["assembly_status"],
        object_readiness=row["object_readiness"],
        readiness_reason=row["readiness_reason"],
        assembly_witness=witness,
        assembly_members=members,
        structural_gaps=tuple(model.StructuralGap(role, reason, strings(refs)) for role, reason, refs in gaps),
        applicability_facts=tuple(
            model.Trait(axis, value, when, strings(refs)) for axis, value, when, refs, _ in traits
        ),
        call_chain=tuple(model.Call(*call) for call in calls),
        source_frontier=project_paths(strings(row["frontier"])),
        source_relationship_ids=tuple(edge.relationship_id for edge in edges),
        source_refs=present(row["entry_ref"], *(member.source_ref for member in members)),
    )


def _members(candidate: str, rows: CandidateRows, edges: list[model.Relationship]) -> tuple[model.Member, ...]:
    touching: defaultdict[str, list[str]] = defaultdict(list)
    for edge in edges:
        touching[edge.left_object_id].append(edge.relationship_id)
        touching[edge.right_object_id].append(edge.relationship_id)
    choices = by_first(rows.of(candidate, "choices", "member_id, concrete_type, bindings, applies_when"))
    rivals = by_first(
        rows.of(
            candidate, "rivals", "member_id, pattern, verdict, reason, evidence_id, reason_evidence_id, applies_when"
        )
    )
    columns = "id, role, symbol, specialization, schedule_type, status, reason, evidence_id, used_evidence_id"
    return tuple(
        model.Member(
            name, role, symbol, head, schedule, status, reason, defined, used,
            relationship_ids=tuple(touching[name]),
            choices=tuple(model.Choice(type_, _bindings(bound), when) for _, type_, bound, when in choices[name]),
            rivals=tuple(model.Rival(*rival[1:]) for rival in rivals[name]),
        )
        for name, role, symbol, head, schedule, status, reason, defined, used in rows.of(
            candidate, "assembly_members", columns
        )
    )  # fmt: skip


def _instantiations(candidate: str, rows: CandidateRows) -> tuple[model.Instantiation, ...]:
    columns = "number, template_arguments, kernel_type, refused_evidence_id, evidence_ids"
    launched = rows.of(candidate, "instantiations", columns)
    subsets = {subset: msgspec.json.decode(numbers) for subset, numbers in rows.of(candidate, "subsets", "id, numbers")}
    traits: dict[int, dict[str, tuple[str, ...]]] = {row[0]: {} for row in launched}
    for axis, value, _, _, subset in rows.of(candidate, "traits", "axis, value, applies_when, evidence_ids, subset_id"):
        for number in subsets.get(subset, traits):
            if value not in (values := traits[number].get(axis, ())):
                traits[number][axis] = (*values, value)
    return tuple(
        model.Instantiation(number, strings(arguments), kernel, traits[number], refused, strings(refs))
        for number, arguments, kernel, refused, refs in launched
    )
