"""Hold an export's records to the rules of evidence.

Invariant: every check judges the export afresh, and none trusts a status that it could derive. None
may fail on a reference that leads nowhere, since `references` reports those.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import get_args

from investigator.findings import Role
from investigator.inquiry.matching import demands
from investigator.inquiry.records import Readiness, Refs
from investigator.inquiry.standard import STANDARD_QUESTIONS
from investigator.report import export_model as model
from investigator.review.notices import Notice

_Fact = model.DependencyFact | model.PhysicalFact
_SETTLED = ("resolved", "not_applicable")
_NOT_CODE = (".md", ".rst", ".txt", ".cmake", ".sh", ".py", ".json", ".yaml", ".yml", ".toml")


def check_rules(export: model.Export) -> Iterator[Notice]:
    for check in _CHECKS:
        yield from check(export)


def _about(evaluation: model.Evaluation, code: str, message: str) -> Notice:
    return Notice(code, evaluation.candidate_evaluation_id, message, evaluation.required_requirement_ids)


def _facts(export: model.Export) -> Iterator[tuple[str, _Fact]]:
    for facts in (export.tiling_facts, export.field_facts, export.api_facts, export.abi_facts, export.sync_facts):
        yield from ((fact.fact_id, fact) for fact in facts)
    yield from ((fact.fact_id, fact) for fact in export.doc_facts)
    yield from ((fact.tensor_fact_id, fact) for fact in export.tensor_facts)
    yield from ((fact.buffer_fact_id, fact) for fact in export.buffer_facts)


def _leads(export: model.Export) -> Iterator[Notice]:
    leads = set()
    for row in export.evidence_ledger:
        is_page = row.canonical_path.lower().endswith(".md")
        if (row.source_kind == "official_doc", row.evidence_basis == "documented") != (is_page, is_page):
            message = f"{row.canonical_path} is cited as {row.source_kind}, {row.evidence_basis}"
            yield Notice("lead-as-fact", row.evidence_id, message, row.related_requirement_ids)
        if row.canonical_path.lower().endswith(_NOT_CODE):
            leads.add(row.evidence_id)
    for evaluation in export.candidate_evaluations if leads else ():
        cited = {evaluation.assembly_witness.entry_ref, *(member.source_ref for member in evaluation.assembly_members)}
        if not leads.isdisjoint(cited):
            yield _about(evaluation, "lead-as-fact", "its entry or a member is cited from a file that is not code")
    for name, fact in _facts(export) if leads else ():
        if fact.evidence_status == "source_observed" and fact.source_refs and leads.issuperset(fact.source_refs):
            yield Notice("lead-as-fact", name, "is source_observed, and cites no code", fact.related_requirement_ids)


def _citations(export: model.Export) -> Iterator[Notice]:
    for name, fact in _facts(export):
        status, served = fact.evidence_status, fact.related_requirement_ids
        is_refusal = isinstance(fact, model.ApiFact) and fact.routing_status == "rejected"
        if status == "unsupported" and not is_refusal:
            yield Notice("unfounded-absence", name, "is unsupported, but no source refuses it", served)
        elif status != "unknown" and not fact.source_refs:
            code = "unfounded-absence" if status in ("unsupported", "not_applicable") else "uncited-fact"
            yield Notice(code, name, f"is {status}, and cites no line", served)
        elif isinstance(fact, model.ApiFact) and fact.routing_status == "unknown" and fact.routing_ref:
            yield Notice("uncited-fact", name, "its routing is undecided, yet it has a routing_ref", served)
    for limit in export.observations:
        if not limit.source_refs:
            code = "unfounded-absence" if limit.classification == "explicit_rejection" else "uncited-fact"
            message = f"is an {limit.classification}, and cites no line"
            yield Notice(code, limit.observation_id, message, limit.related_requirement_ids)
    for subject in export.evidence_subjects:
        if subject.subject_result == "found" and not subject.source_refs:
            yield Notice(
                "uncited-fact", subject.subject_id, "is found, and cites no line", subject.related_requirement_ids
            )
    for evaluation in export.candidate_evaluations:
        for member in evaluation.assembly_members:
            if member.status in _SETTLED and not (member.source_ref or member.used_at_ref):
                code = "uncited-fact" if member.status == "resolved" else "unfounded-absence"
                yield _about(evaluation, code, f"its {member.member_role} is {member.status}, and cites no line")


def _witnesses(export: model.Export) -> Iterator[Notice]:
    quotes = {row.evidence_id: row.quoted_text for row in export.evidence_ledger}
    for evaluation in export.candidate_evaluations:
        witness = evaluation.assembly_witness
        if evaluation.assembly_status != "complete":
            continue
        if witness.witness_kind == "none" or not witness.concrete_instantiation or not witness.entry_ref:
            yield _about(evaluation, "no-witness", "is complete, with no witness, entry or instantiation")
        elif quotes.get(witness.entry_ref, "").startswith("//"):
            yield _about(evaluation, "no-witness", "its entry is cited from a comment")
        elif any(row.template_arguments and not row.source_refs for row in witness.concrete_instantiation):
            yield _about(evaluation, "no-witness", "has template arguments that no cited call gives")


def _members(export: model.Export) -> Iterator[Notice]:
    """Each member of a complete assembly is reached from its witness, by edges that cite its definition."""
    edges = {edge.relationship_id: edge for edge in export.source_relationships}
    first_seen: dict[str, model.Evaluation] = {}
    for evaluation in export.candidate_evaluations:
        first = first_seen.setdefault(evaluation.candidate_id, evaluation)
        if (first.assembly_members, first.assembly_witness) != (
            evaluation.assembly_members,
            evaluation.assembly_witness,
        ):
            yield _about(
                evaluation, "joined-members", f"differs from {first.candidate_evaluation_id}, of the same candidate"
            )
        if evaluation.assembly_status != "complete":
            continue
        leaving: defaultdict[str, list[model.Relationship]] = defaultdict(list)
        for edge in filter(None, map(edges.get, evaluation.source_relationship_ids)):
            if edge.relationship_kind in ("same_entry", "type_reference"):
                leaving[edge.left_object_id].append(edge)
        reached: dict[str, Refs] = {}
        pending = [evaluation.assembly_witness.witness_id]
        while pending:
            for edge in leaving.pop(pending.pop(), ()):
                reached[edge.right_object_id] = (*reached.get(edge.right_object_id, ()), *edge.source_refs)
                pending.append(edge.right_object_id)
        for member in evaluation.assembly_members:
            shown = reached.get(member.member_id)
            is_other = (
                member.member_role != "kernel_entry" and member.source_ref and member.source_ref not in (shown or ())
            )
            if member.status == "resolved" and (shown is None or is_other):
                message = f"its witness does not lead to its {member.member_role} {member.concrete_symbol}"
                yield _about(evaluation, "joined-members", message)


def _partitions(export: model.Export) -> Iterator[Notice]:
    partitions = {partition.id: partition for partition in export.brief.demand_partitions}
    evaluations = {evaluation.discovery_id: evaluation for evaluation in export.candidate_evaluations}
    for found in export.discoveries:
        evaluation, partition = evaluations.get(found.discovery_id), partitions.get(found.partition_id or "")
        problem = ""
        if evaluation and evaluation.candidate_result != found.candidate_result:
            problem = f"is {found.candidate_result}, and its evaluation is {evaluation.candidate_result}"
        elif found.candidate_result != "found" or not export.brief.provided:
            continue
        elif partition is None:
            problem = "is found, with a brief but no partition"
        elif evaluation is None:
            problem = "is found, with no evaluation to show it"
        else:
            wanted = list(demands(partition))
            rows = evaluation.assembly_witness.concrete_instantiation
            meeting = {row.number for row in rows if all(value in row.traits.get(axis, ()) for axis, value in wanted)}
            if not meeting or not meeting.issuperset(found.matching_instantiations):
                problem = f"is found by an instantiation that does not meet the whole of {partition.id}"
        if problem:
            yield Notice(
                "joined-instantiations", found.discovery_id, problem, partition.requirement_ids if partition else ()
            )


def _statuses(export: model.Export) -> Iterator[Notice]:
    statuses = {evaluation.candidate_id: evaluation.assembly_status for evaluation in export.candidate_evaluations}
    for evaluation in export.candidate_evaluations:
        members = evaluation.assembly_members
        unsettled = [
            f"its {member.member_role} is {member.status}" for member in members if member.status not in _SETTLED
        ]
        unsettled += [f"it has no {role}" for role in get_args(Role) if all(m.member_role != role for m in members)]
        if not any(m.member_role == "kernel_specialization" and m.status == "resolved" for m in members):
            unsettled.append("it runs no kernel class")
        unsettled += [f"it has a gap at its {gap.member_role}" for gap in evaluation.structural_gaps]
        if evaluation.assembly_status == "complete" and unsettled:
            yield _about(evaluation, "assembly-status", f"is complete, but {unsettled[0]}")
        elif evaluation.assembly_status == "partial" and not evaluation.structural_gaps:
            yield _about(evaluation, "assembly-status", "is partial, with no structural gap")
    for question in export.questions:
        if question.assembly_status != statuses.get(question.candidate_id or "", question.assembly_status):
            message = f"gives its candidate's status as {question.assembly_status}"
            yield Notice("assembly-status", question.question_id, message, question.related_requirement_ids)


def _readiness(export: model.Export) -> Iterator[Notice]:
    with_open_questions = {question.candidate_id for question in export.questions if question.unresolved_fact_id}
    order = get_args(Readiness)  # from blocked to ready
    for evaluation in export.candidate_evaluations:
        statuses = {member.status for member in evaluation.assembly_members}
        ceilings = (
            ("conflict" in statuses, "blocked", "a member is in conflict"),
            ("unknown" in statuses, "unknown", "a member is unknown"),
            (
                bool(evaluation.partition_id) and evaluation.candidate_result == "unknown",
                "unknown",
                "its result is unknown",
            ),
            (evaluation.assembly_status == "partial", "partial", "its assembly is partial"),
            (evaluation.candidate_id in with_open_questions, "partial", "a question is open"),
        )
        for holds, ceiling, reason in ceilings:
            if holds and order.index(evaluation.object_readiness) > order.index(ceiling):
                yield _about(evaluation, "readiness", f"is {evaluation.object_readiness}, but {reason}")
                break


def _questions(export: model.Export) -> Iterator[Notice]:
    for question in export.questions:
        if not question.evidence_ids and not question.unresolved_fact_id:
            message = "has neither evidence nor an unresolved fact"
            yield Notice("unanswered-question", question.question_id, message, question.related_requirement_ids)
    left_open = {question.unresolved_fact_id for question in export.questions}
    subjects = {subject.subject_id for subject in export.evidence_subjects}
    for fact in export.unresolved_source_facts:
        problem = ""
        if not fact.why_unresolved.strip():
            problem = "does not say what is missing"
        elif export.candidate_evaluations and not fact.searched_frontier:
            problem = "does not say what was searched"
        elif fact.unresolved_fact_id not in left_open and fact.candidate_or_subject_id not in subjects:
            problem = "is unresolved, yet its question is shown as closed"
        if problem:
            yield Notice("unanswered-question", fact.unresolved_fact_id, problem, fact.related_requirement_ids)


def _coverage(export: model.Export) -> Iterator[Notice]:
    asked = {(question.candidate_id, question.question_kind) for question in export.questions}
    for evaluation in export.candidate_evaluations:
        if unasked := [kind for kind in STANDARD_QUESTIONS if (evaluation.candidate_id, kind) not in asked]:
            yield _about(evaluation, "unasked-question", f"was not asked: {', '.join(unasked)}")
    compared = {name for q in export.questions if q.question_kind == "partition" for name in q.partition_ids}
    for partition in export.brief.demand_partitions:
        if partition.id not in compared:
            yield Notice(
                "unasked-question", partition.id, "no question asks for this partition", partition.requirement_ids
            )
    served = {name for question in export.questions for name in question.related_requirement_ids}
    for requirement in export.brief.requirements:
        if requirement.id not in served:
            yield Notice("unasked-question", requirement.id, "no question serves this requirement", (requirement.id,))


def _examples(export: model.Export) -> Iterator[Notice]:
    subjects = {subject.subject_id for subject in export.evidence_subjects}
    for fact in export.field_facts:
        # A subject carries only some of its candidate's limits, so its fields name none.
        has_limit = fact.observation_ids or fact.candidate_evaluation_id_or_subject_id in subjects
        problem = ""
        if fact.legal_domain_or_predicate != "unknown" and not has_limit:
            problem = f"has the legal domain {fact.legal_domain_or_predicate!r}, and no observed limit"
        elif fact.observed_default_or_example and not fact.observed_value_scope:
            problem = "has an example's value, and no observed_value_scope"
        if problem:
            yield Notice("example-as-domain", fact.fact_id, problem, fact.related_requirement_ids)


def _run_records(export: model.Export) -> Iterator[Notice]:
    scope, metadata, checklist = export.scope, export.metadata, export.audit.audit_checklist
    if len(scope.candidate_expansion_log) > scope.candidate_expansion_budget:
        yield Notice("budget", "scope", f"logs {len(scope.candidate_expansion_log)} expansions")
    if len(scope.supplement_history) != (scope.supplement_scope == "completed"):
        yield Notice(
            "budget", "scope", f"is {scope.supplement_scope}, with {len(scope.supplement_history)} supplements"
        )
    states = (
        metadata.checkout_consistency,
        metadata.submodule_status,
        *metadata.read_only_source_region_status.values(),
    )
    if ("blocking" in states) != bool(metadata.gate_problems):
        yield Notice(
            "gate-record", "metadata", "its statuses and its gate_problems disagree on whether the gate blocks"
        )
    elif metadata.gate_problems and metadata.source_version_status == "consistent":
        yield Notice("gate-record", "metadata", "its source_version_status is consistent, but the gate blocks")
    claimed = (checklist.source_root_and_sibling_layout_confirmed, checklist.recursive_submodules_confirmed)
    if claimed != tuple(state == "confirmed" for state in states[:2]):
        yield Notice("gate-record", "audit", "its checklist disagrees with the recorded gate")


_CHECKS: tuple[Callable[[model.Export], Iterator[Notice]], ...] = (
    _leads,
    _citations,
    _witnesses,
    _members,
    _partitions,
    _statuses,
    _readiness,
    _questions,
    _coverage,
    _examples,
    _run_records,
)
