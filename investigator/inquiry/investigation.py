"""From a survey and a request to a finished ledger: findings, assemblies, then the inquiry."""

import sqlite3
from collections import defaultdict

import msgspec

from investigator.assembly.graph import Assembly, recover_assemblies
from investigator.findings import QuestionKind, Survey
from investigator.inquiry.brief import Brief
from investigator.inquiry.checklist import compute_audit
from investigator.inquiry.declared import ask_free_text, ask_partition, free_text_questions
from investigator.inquiry.metadata import describe_run
from investigator.inquiry.readiness import judge_readiness
from investigator.inquiry.records import BriefSection, Missing, Refs, Scope, SupplementRecord
from investigator.inquiry.request import Request
from investigator.inquiry.selection import Pairing, Selection, discovery_rows
from investigator.inquiry.sheet import Asked, Sheet, distinct, project_paths
from investigator.inquiry.standard import STANDARD_QUESTIONS, Outcome, ask_standard_questions
from investigator.inquiry.subjects import trace_subjects
from investigator.inquiry.supplied import supplied_rows
from investigator.inquiry.widening import amendments, deepen_for_supplement, expand, frontier_files
from investigator.ledger.candidate_rows import Tables
from investigator.ledger.store import create_ledger, insert_rows, to_json
from investigator.ledger.writer import Findings, write_evidence, write_findings

_SUBMODULE_SUBJECT = "S-routing-submodule"


def record_investigation(survey: Survey, request: Request) -> sqlite3.Connection:
    """The finished ledger, in memory. `serialize()` gives the bytes of its file; the caller closes it."""
    connection = create_ledger()
    with connection:
        findings = write_findings(connection, survey, request.project.checkout)
        inquiry = _Inquiry(findings, recover_assemblies(connection), request)
        scope = inquiry.ask()
        insert_rows(connection, inquiry.tables)
        write_evidence(connection, findings)
        metadata, brief = describe_run(request, findings), inquiry.brief_section()
        audit = compute_audit(connection, metadata, brief, scope)
        insert_rows(connection, {"run": [tuple(map(to_json, (metadata, brief, scope, audit)))]})
    return connection


class _Inquiry:
    def __init__(self, findings: Findings, assemblies: dict[str, Assembly], request: Request) -> None:
        self.tables: Tables = defaultdict(list)
        self._findings = findings
        self._assemblies = assemblies
        self._request = request
        self._brief = request.brief or Brief()
        self._selection = Selection(findings, request.brief)
        self._sheet = Sheet()
        self._absent_headers = [area for area in findings.survey.unread if area.kind == "submodule_header"]

    def ask(self) -> Scope:
        """Choose the deep candidates, ask every question, and fill `tables`."""
        selection, sheet, supplement = self._selection, self._sheet, self._request.supplement
        free_text = list(free_text_questions(self._brief, supplement))
        frontier = frontier_files(self._findings, supplement) if supplement else {}
        if supplement:
            deepen_for_supplement(selection, supplement, frontier)
        expansions = expand(selection, free_text)

        deep = selection.deep()
        outcomes = {name: self._outcomes(pairings[0]) for name, pairings in deep.items()}
        for partition in selection.partitions:
            ask_partition(partition, selection, sheet)
        trace_subjects(selection, sheet, self.tables)
        required_files = frozenset().union(*frontier.values())
        for_supplement: dict[str, Refs] = {}
        for question in free_text:
            is_supplement = question.kind == "supplement"
            files = required_files if is_supplement else frozenset()
            asked, places = ask_free_text(question, selection, outcomes, sheet, files)
            if is_supplement:
                for_supplement[asked.id] = (*asked.evidence_ids, *places)
        waiting = [
            p for name, pairings in deep.items() if outcomes[name]["api_routing"].needs_submodule for p in pairings
        ]
        submodule_fact = self._absent_submodule(waiting) if waiting else None
        for name, pairings in deep.items():
            self._evaluate(pairings, outcomes[name], submodule_fact)

        self.tables["discoveries"] += discovery_rows(selection)
        self.tables["unresolved_facts"] += sheet.unresolved_rows
        self.tables["questions"] += sheet.question_rows()
        self.tables["supplied_answers"] += supplied_rows(self._request.answers, sheet.questions, self._findings.book)
        if supplement is None:
            return Scope(1, expansions, "absent", ())
        defined_there = self._findings.book.refs(
            i.site for i in self._findings.survey.catalog if i.site.path in required_files
        )
        record = SupplementRecord(
            **msgspec.structs.asdict(supplement),
            question_ids=tuple(for_supplement),
            completion_evidence_ids=distinct([*for_supplement.values(), defined_there]),
            frontier_not_read=tuple(name for name, files in frontier.items() if not files),
        )
        return Scope(1, expansions, "completed", (record,))

    def brief_section(self) -> BriefSection:
        provided = self._request.brief is not None
        unforeseen = tuple(amendments(self._selection, self._brief)) if provided else ()
        return BriefSection(**msgspec.structs.asdict(self._brief), provided=provided, brief_amendments=unforeseen)

    def _outcomes(self, pairing: Pairing) -> dict[QuestionKind, Outcome]:
        name = pairing.candidate.id
        traits = self._selection.traits[name]
        return ask_standard_questions(pairing.candidate, self._assemblies[name], traits, bool(self._absent_headers))

    def _absent_submodule(self, waiting: list[Pairing]) -> str:
        """One subject and one unresolved fact stand for every call whose definition the submodule would hold."""
        partition_ids, requirement_ids = _served(waiting)
        sites = [area.site for area in self._absent_headers if area.site]
        searched = project_paths(sorted({site.path for site in sites}))
        self.tables["subjects"].append(
            (_SUBMODULE_SUBJECT, "api", "routing", "submodule", "unknown", "out_of_scope", to_json(partition_ids),
             to_json(requirement_ids), to_json(searched))
        )  # fmt: skip
        reason = (
            "a submodule that the source includes is absent, and the Tensor API calls have no definition in the "
            "checkout; run `git submodule update --init --recursive` there"
        )
        missing = [Missing(reason, source_refs=self._findings.book.refs(sites))]
        question = STANDARD_QUESTIONS["api_routing"]
        return self._sheet.leave_open(
            "routing-submodule", _SUBMODULE_SUBJECT, question, missing, searched, requirement_ids
        )

    def _evaluate(
        self, pairings: list[Pairing], outcomes: dict[QuestionKind, Outcome], submodule_fact: str | None
    ) -> None:
        candidate, sheet = pairings[0].candidate, self._sheet
        partition_ids, requirement_ids = _served(pairings)
        searched = project_paths(candidate.found.frontier or (candidate.found.entry.site.path,))
        for kind, outcome in outcomes.items():
            name, question, missing = f"{candidate.tag}-{kind}", STANDARD_QUESTIONS[kind], outcome.missing
            unresolved = submodule_fact if outcome.needs_submodule else None
            if missing:
                missing += (Missing(f"other calls wait on {unresolved}"),) if unresolved else ()
                unresolved = sheet.leave_open(
                    name, candidate.id, question, missing, searched, requirement_ids, outcome.conflict
                )
            sheet.questions.append(
                Asked(sheet.new_id(f"Q-{name}"), kind, question, candidate.id, partition_ids, requirement_ids,
                      outcome.evidence_ids, unresolved)
            )  # fmt: skip
        for pairing in pairings:
            # With no partition there is no applicability to decide.
            result = pairing.result if pairing.partition else "found"
            readiness = judge_readiness(candidate, self._assemblies[candidate.id], outcomes, result, pairing.needed)
            constraint_ids = [
                constraint.id
                for constraint in self._brief.hard_constraint_manifest
                if not constraint.requirement_ids or set(constraint.requirement_ids) & set(pairing.requirement_ids)
            ]
            self.tables["evaluations"].append(
                (f"V-{pairing.name}", candidate.id, f"DS-{pairing.name}", pairing.partition and pairing.partition.id,
                 pairing.deep_because, *readiness, to_json(pairing.requirement_ids), to_json(constraint_ids))
            )  # fmt: skip


def _served(pairings: list[Pairing]) -> tuple[Refs, Refs]:
    """The partitions and the requirements that the pairings serve."""
    partition_ids = tuple(dict.fromkeys(pairing.partition.id for pairing in pairings if pairing.partition))
    return partition_ids, distinct(pairing.requirement_ids for pairing in pairings)
