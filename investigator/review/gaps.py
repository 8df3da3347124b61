"""What an honest investigation leaves open."""

from collections.abc import Iterator

import msgspec

from investigator.inquiry.records import Refs
from investigator.inquiry.sheet import distinct
from investigator.report.export_model import Export
from investigator.report.markdown.sharing import group_by
from investigator.report.results import partition_result
from investigator.review.notices import Notice


def list_gaps(export: Export) -> Iterator[Notice]:
    evidence = {row.evidence_id: row for row in export.evidence_ledger}

    def gap(code: str, name: str, message: str, served: Refs, refs: Refs) -> Notice:
        row = next(filter(None, map(evidence.get, refs)), None)
        if row is None:
            return Notice(code, name, message, served)
        return Notice(code, name, message, served, row.canonical_path, row.location.line)

    for problem in export.metadata.gate_problems:
        yield Notice("blocking", problem.code, f"{problem.message} {problem.recovery}")
    for partition in export.brief.demand_partitions:
        if partition_result(export, partition.id) == "not_found":
            yield Notice("not-found", partition.id, "no instantiation meets it whole", partition.requirement_ids)
    partial = (evaluation for evaluation in export.candidate_evaluations if evaluation.assembly_status == "partial")
    for candidate_id, evaluations in group_by(partial, lambda evaluation: evaluation.candidate_id).items():
        links, witness = evaluations[0].structural_gaps, evaluations[0].assembly_witness
        message = "; ".join(f"{link.member_role}: {link.reason}" for link in links)
        refs = distinct([*(link.source_refs for link in links), witness.source_refs])
        yield gap(
            "partial", candidate_id, message, distinct(each.required_requirement_ids for each in evaluations), refs
        )
    for fact in export.unresolved_source_facts:
        message = f"{'conflict: ' * (fact.evidence_status == 'conflict')}{fact.why_unresolved}"
        yield gap("unknown", fact.unresolved_fact_id, message, fact.related_requirement_ids, fact.source_refs)
    served = {question.question_id: question.related_requirement_ids for question in export.questions}
    for answer in export.supplied_answers:
        doubts = ["names no question"] * (answer.question_id is None) + ["quotes not verified"] * (
            not answer.quotes_verified
        )
        message = answer.statement + (f" ({', '.join(doubts)})" if doubts else "")
        refs = tuple(filter(None, (citation.source_ref for citation in answer.citations)))
        yield gap("supplied", answer.target_id, message, served.get(answer.question_id or "", ()), refs)
    notes = dict(note.partition(" is false: ")[::2] for note in export.audit.audit_notes)
    for item, holds in msgspec.structs.asdict(export.audit.audit_checklist).items():
        if not holds:
            yield Notice("checklist", item, notes.get(item) or "is false")
