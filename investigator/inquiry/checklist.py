"""Section 8: the audit checklist, each item computed from the ledger and the run's records."""

import sqlite3

import msgspec

from investigator.inquiry.declared import unprojected_requirements
from investigator.inquiry.records import Audit, BriefSection, Checklist, Metadata, Scope

VERDICT_FIELDS = frozenset({"implementation_route", "selected_scenario", "unsupported_points", "device_verified"})

_WITHOUT_WITNESS = """
    SELECT DISTINCT c.id FROM evaluations AS v JOIN candidates AS c ON c.id = v.candidate_id
    JOIN entries AS n ON n.id = c.entry_id WHERE c.witness_kind = 'none' OR n.evidence_id IS NULL ORDER BY 1"""
_WITHOUT_FACTS = """
    SELECT candidate_id FROM evaluations EXCEPT SELECT * FROM (
        SELECT candidate_id FROM params_fields INTERSECT SELECT candidate_id FROM tensors
        INTERSECT SELECT candidate_id FROM abi_elements) ORDER BY 1"""
_UNCITED_LIMITS = "SELECT id FROM observations WHERE evidence_id IS NULL"
_UNENDED_QUESTIONS = "SELECT id FROM questions WHERE evidence_ids = '[]' AND unresolved_fact_id IS NULL"
_COLUMNS = "SELECT c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"
_DOUBTFUL_ANSWERS = "SELECT target_id FROM supplied_answers WHERE question_id IS NULL OR NOT quotes_verified"


def compute_audit(connection: sqlite3.Connection, metadata: Metadata, brief: BriefSection, scope: Scope) -> Audit:
    def listed(problem: str, names: list[str]) -> str:
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        return f"{problem}: {', '.join(names[:5])}{more}" if names else ""

    def select(query: str) -> list[str]:
        return [name for (name,) in connection.execute(query)]

    status, refs = metadata.read_only_source_region_status, metadata.read_only_source_region_evidence_refs
    deep = select("SELECT id FROM evaluations")
    keys = {*select(_COLUMNS), *msgspec.structs.asdict(brief), *msgspec.structs.asdict(metadata)}
    problems = {
        "source_root_and_sibling_layout_confirmed": (
            ""
            if metadata.checkout_consistency == "confirmed"
            else "the checkout is not confirmed as the upstream source"
        ),
        "recursive_submodules_confirmed": (
            "" if metadata.submodule_status == "confirmed" else f"the submodules' status is {metadata.submodule_status}"
        ),
        "normalized_chip_inputs_recorded": ""
        if metadata.npu_arch.startswith("dav-")
        else "no architecture is recorded",
        "project_copy_status_and_evidence_recorded": listed(
            "a copy was compared without evidence",
            [
                name
                for name in ("project_blaze_copy", "project_tensor_api_copy")
                if name not in status or (status[name] != "missing_for_exact_materialization" and not refs[name])
            ],
        ),
        "request_projection_complete": listed("no partition or question serves", unprojected_requirements(brief)),
        "candidate_identity_and_witnesses_recorded": (
            listed("no witness for", select(_WITHOUT_WITNESS)) if deep else "no candidate was evaluated"
        ),
        "dependency_and_physical_facts_recorded": (
            listed("no Params, tensor or ABI facts for", select(_WITHOUT_FACTS))
            if deep
            else "no candidate was evaluated"
        ),
        "observed_limits_separated_from_unknowns": listed(
            "neither evidence nor an unresolved fact for", select(_UNCITED_LIMITS) + select(_UNENDED_QUESTIONS)
        ),
        "read_boundaries_recorded": "" if metadata.actual_source_frontiers else "no source file was read",
        "supplement_limit_respected": (
            ""
            if max(len(scope.supplement_history), len(scope.candidate_expansion_log)) <= 1
            else "a budget was exceeded"
        ),
        "no_route_or_scene_fields": listed("verdict fields", sorted(keys & VERDICT_FIELDS)),
    }
    notes = [f"{item} is false: {problem}" for item, problem in problems.items() if problem]
    if metadata.settings.npu_arch_assumed:
        notes.append(f"no chip or architecture was given, so {metadata.npu_arch} is assumed")
    notes.append(listed("supplied answers with an unknown ID or an unverified quote", select(_DOUBTFUL_ANSWERS)))
    return Audit(tuple(filter(None, notes)), Checklist(**{item: not problem for item, problem in problems.items()}))
