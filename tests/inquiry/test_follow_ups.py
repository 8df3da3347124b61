"""Declared questions, supplied answers, the expansion, amendments, the supplement and the checklist."""

import pytest
from msgspec.structs import asdict, replace
from small_surveys import CONFIRMED, ENTRY, EPILOGUE, KERNEL, at, candidate, investigate, launches, members, traits

from investigator import findings as f
from investigator.checkout.gate import Problem
from investigator.errors import InvestigatorError
from investigator.inquiry.answers import Answer, Answers, Citation
from investigator.inquiry.brief import Brief, Partition, Requirement, Statement, Supplement
from investigator.report.export import earlier_run

BRIEF = Brief(
    requirements=(Requirement("R1", "a plain matmul"),),
    demand_partitions=(Partition(id="P1", requirement_ids=("R1",), numeric="plain"),),
)
SUPPLEMENT = Supplement(affected_requirement_ids=("R1",), semantic_questions=("Who reads baseM?",))


def declaring(*texts):
    questions = tuple(Statement(f"Q{n}", text, ("R1",)) for n, text in enumerate(texts, 1))
    return replace(BRIEF, required_source_questions=questions)


def other(name="Entry", line=1, **changed):
    """An MX candidate, which the brief does not need."""
    block = f.Member("block_mmad", "resolved", "Lib::Mx", "class Mx", at(9, EPILOGUE))
    return candidate(name, line, members=members(line, block_mmad=block), traits=traits(numeric="mx"), **changed)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Who reads `baseM`?", [31]),
        ("where is tiling.baseM used", [31]),
        ("What is the unit of baseM?", [32]),
        ("sync", [38]),
    ],
)
def test_a_question_that_the_analysis_answers_closes(tmp_path, text, lines):
    outcome = investigate(tmp_path, candidate(), brief=declaring(text))
    question = outcome.question("declared")
    assert (outcome.lines(question.evidence_ids), question.unresolved_fact_id) == (lines, None)
    assert (question.partition_ids, question.related_requirement_ids) == (("P1",), ("R1",))


@pytest.mark.parametrize("text", ["Who reads baseM before the SetFlag?", "Who reads M?", "是否支持溢出？"])
def test_other_free_text_stays_open_with_places_to_read(tmp_path, text):
    outcome = investigate(tmp_path, candidate(), brief=declaring(text))
    assert outcome.question("declared").evidence_ids == ()
    assert outcome.unresolved("declared").source_refs


def test_the_places_to_read_start_with_the_rarest_word(tmp_path):
    outcome = investigate(tmp_path, candidate(), brief=declaring("Does SetFlag depend on baseM?"))
    assert outcome.lines(outcome.unresolved("declared").source_refs)[0] == 38


def test_a_hard_constraint_is_bound_to_the_evaluations_of_its_requirements(tmp_path):
    constraints = (Statement("C1", "no workspace", ("R1",)), Statement("C2", "other", ("R2",)))
    outcome = investigate(tmp_path, candidate(), brief=replace(BRIEF, hard_constraint_manifest=constraints))
    assert outcome.evaluation.required_constraint_ids == ("C1",)
    assert "no workspace" in outcome.unresolved("constraint").question


@pytest.mark.parametrize(
    ("citation", "problem"),
    [
        (Citation(KERNEL, 55, "line_55()"), ""),
        (Citation(KERNEL, 55, "line_55();\n      kernel_line_56"), ""),
        (Citation(KERNEL, 54, "line_55()"), "the quote is on line 55, not on this one"),
        (Citation(KERNEL, 999, "invented"), "the quote is not in this file"),
        (Citation(KERNEL, 55, " "), "the quote is empty"),
        (Citation("include/gone.h", 1, "x"), "the checkout has no such file"),
        (Citation("../notes.txt", 1, "mine"), "the checkout has no such file"),
    ],
)
def test_a_supplied_answer_is_checked_and_changes_nothing(tmp_path, citation, problem):
    (tmp_path / "notes.txt").write_text("mine")
    brief = declaring("Does it saturate?")
    plain = investigate(tmp_path, candidate(), brief=brief).export
    answered = investigate(
        tmp_path,
        candidate(),
        brief=brief,
        answers=Answers((Answer(question_id="Q1", statement="Yes.", citations=(citation,)),)),
    )
    (answer,) = answered.export.supplied_answers
    assert (answer.question_id, answer.quotes_verified, answer.citations[0].problem) == ("Q-Q1", not problem, problem)
    assert answered.lines(filter(None, [answer.citations[0].source_ref])) == ([] if problem else [55])
    assert (answered.export.questions, answered.export.candidate_evaluations) == (
        plain.questions,
        plain.candidate_evaluations,
    )


def test_an_answer_to_a_vanished_question_is_noted(tmp_path):
    answers = Answers((Answer(question_id="Q-gone", statement="Yes.", citations=(Citation(KERNEL, 1, "kernel"),)),))
    export = investigate(tmp_path, candidate(), answers=answers).export
    assert export.supplied_answers[0].question_id is None
    assert "Q-gone" in export.audit.audit_notes[-1]


def test_unanswered_questions_widen_the_search_once_to_the_same_entry(tmp_path):
    brief = declaring("Does it saturate?", "Does it round?")
    export = investigate(tmp_path, candidate(), other(), other("Dispatched", 2), brief=brief).export
    (expansion,) = export.scope.candidate_expansion_log
    added = export.candidate_evaluations[1]
    assert (expansion.widened_to, expansion.question_ids) == ("same_entry", ("Q-Q1", "Q-Q2"))
    assert expansion.added_candidate_ids == (added.candidate_id,)
    assert (added.seed_or_expansion_source, added.candidate_result) == ("expansion", "not_found")


def test_the_expansion_then_follows_the_dispatch_and_no_further(tmp_path):
    unrelated = other("Unrelated", 3, instantiations=(f.Instantiation((), (at(40, ENTRY),)),))
    outcome = investigate(tmp_path, candidate(), other("Dispatched", 2), unrelated, brief=declaring("Does it round?"))
    assert outcome.deep == {"Entry": "partition", "Dispatched": "expansion"}


def test_an_answered_question_widens_nothing(tmp_path):
    export = investigate(tmp_path, candidate(), other(), brief=declaring("Who reads baseM?")).export
    assert (export.scope.candidate_expansion_log, len(export.candidate_evaluations)) == ((), 1)


def test_an_unforeseen_axis_is_an_amendment(tmp_path):
    varied = candidate(parameters=("Trans", "Stages", "T"), instantiations=launches("01x", "12x"))
    brief = replace(BRIEF, runtime_compile_time_axes=("trans: compile time",))
    export = investigate(tmp_path, varied, brief=brief).export
    assert [(row.axis, row.observed_values) for row in export.brief.brief_amendments] == [("Stages", ("1", "2"))]
    assert export.discoveries[0].matching_instantiations == (1, 2)
    assert export.brief.as_brief() == brief


def test_the_one_supplement(tmp_path):
    def rerun(before, supplement, found=None):
        brief = replace(BRIEF, supplement_scope=supplement)
        return investigate(tmp_path, found or candidate(), brief=brief, earlier=earlier_run(before)).export

    first = investigate(tmp_path, candidate(), brief=BRIEF).export
    assert (first.scope.supplement_scope, first.metadata.source_version_status) == ("absent", "consistent")
    second = rerun(first, SUPPLEMENT)
    assert second.scope.supplement_scope == "completed"
    assert second.scope.supplement_history[0].completion_evidence_ids
    assert second.metadata.source_version_status == "same_investigation_source"
    assert rerun(second, SUPPLEMENT) == second
    assert rerun(second, None).scope == second.scope
    with pytest.raises(InvestigatorError, match="second-supplement"):
        rerun(second, replace(SUPPLEMENT, semantic_questions=("Another?",)))

    changed = rerun(first, SUPPLEMENT, candidate(syncs=()))
    assert changed.metadata.source_version_status == "consistent"
    assert rerun(changed, SUPPLEMENT, candidate(syncs=())) == changed


def test_a_supplement_reaches_the_source_that_it_requires(tmp_path):
    supplement = replace(SUPPLEMENT, required_blaze_source_frontier=(f"ops-tensor/{EPILOGUE}", "include/absent/"))
    outcome = investigate(tmp_path, candidate(), other("Mx", 2), brief=replace(BRIEF, supplement_scope=supplement))
    assert outcome.deep == {"Entry": "partition", "Mx": "supplement"}
    assert outcome.export.scope.supplement_history[0].frontier_not_read == ("include/absent/",)


@pytest.mark.parametrize(
    ("changed", "gate", "false_items"),
    [
        ({}, {}, set()),
        ({"instantiations": ()}, {}, {"candidate_identity_and_witnesses_recorded"}),
        ({"tensors": ()}, {}, {"dependency_and_physical_facts_recorded"}),
        ({"limits": (replace(candidate().limits[0], site=at(999)),)}, {}, {"observed_limits_separated_from_unknowns"}),
        ({}, {"submodule_status": "unknown"}, {"recursive_submodules_confirmed"}),
        (
            {},
            {"checkout_consistency": "blocking", "problems": (Problem("dirty", "edited", "restore it"),)},
            {"source_root_and_sibling_layout_confirmed"},
        ),
    ],
)
def test_the_checklist_is_computed(tmp_path, changed, gate, false_items):
    audit = investigate(tmp_path, candidate(**changed), gate=replace(CONFIRMED, **gate)).export.audit
    assert {item for item, holds in asdict(audit.audit_checklist).items() if not holds} == false_items
    assert {note.split()[0] for note in audit.audit_notes if " is false" in note} == false_items
