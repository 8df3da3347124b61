import pytest
from msgspec.structs import replace
from small_surveys import ENTRY, PAGE, at, candidate, investigate, launches, limit, traits

from investigator import findings as f
from investigator.inquiry.standard import STANDARD_QUESTIONS

WHOLE = candidate()
CALL = WHOLE.api_calls[0]
UNROUTED = replace(CALL, status="unknown", overload_site=None, routing="", routing_site=None, reason="no definition")
ABSENT = {"unread": (f.Unread("submodule_header", "tensor.h", "its submodule is absent", at(40)),)}


def open_kinds(outcome):
    return [question.question_kind for question in outcome.export.questions if question.unresolved_fact_id]


def test_with_every_fact_all_nine_close_and_it_is_ready(tmp_path):
    outcome = investigate(tmp_path, WHOLE)
    assert [question.question_kind for question in outcome.export.questions] == list(STANDARD_QUESTIONS)
    assert all(question.evidence_ids for question in outcome.export.questions)
    assert (open_kinds(outcome), outcome.evaluation.object_readiness) == ([], "ready")


def test_no_facts_answer_nothing(tmp_path):
    bare = f.Candidate(WHOLE.entry, "example", WHOLE.instantiations, WHOLE.members, (), WHOLE.frontier)
    outcome = investigate(tmp_path, bare)
    assert open_kinds(outcome) == list(STANDARD_QUESTIONS)[1:]
    assert (outcome.evaluation.assembly_status, outcome.evaluation.object_readiness) == ("complete", "partial")
    assert all(fact.why_unresolved and fact.searched_frontier for fact in outcome.export.unresolved_source_facts)


@pytest.mark.parametrize(
    ("changed", "kind", "why", "readiness"),
    [
        ({"uses": ()}, "field_semantics", "what the field drives, or its unit (baseM)", "partial"),
        ({"uses": (replace(WHOLE.uses[0], unit=None),)}, "field_semantics", "unit (baseM)", "partial"),
        ({"uses": (*WHOLE.uses, replace(WHOLE.uses[0], unit="bytes"))}, "field_semantics", "different", "partial"),
        ({"limits": (replace(limit(), paths=()),)}, "field_semantics", "legal domain is unknown", "partial"),
        ({"docs": (f.DocNote("baseM", "is a float", at(1, PAGE), at(30)),)}, "field_semantics", "disagree", "blocked"),
        ({"mappings": (replace(WHOLE.mappings[0], path="shape[2]"),)}, "tiling_flow", "to fill", "partial"),
        ({"api_calls": (CALL, UNROUTED)}, "api_routing", "Copy: no definition", "unknown"),
        ({"tensors": (replace(WHOLE.tensors[0], shape=""),)}, "physical_data", "shape (cAddr)", "partial"),
        ({"tensors": (replace(WHOLE.tensors[0], lifecycle=""),)}, "kernel_abi", "final or partial", "partial"),
        ({"abi": WHOLE.abi[:1]}, "kernel_abi", "grid size", "partial"),
        ({"traits": traits(epilogue=None)}, "extra_dataflow", "no epilogue was shown", "partial"),
        ({"traits": traits(epilogue="unknown")}, "extra_dataflow", "not every epilogue", "partial"),
        ({"unknowns": (f.Unknown("sync", "a flag is opaque", (at(39),)),)}, "sync", "a flag is opaque", "partial"),
    ],
)
def test_one_missing_thing_leaves_one_question_open(tmp_path, changed, kind, why, readiness):
    outcome = investigate(tmp_path, candidate(**changed))
    assert open_kinds(outcome) == [kind]
    assert why in outcome.unresolved(kind).why_unresolved
    assert outcome.question(kind).evidence_ids
    assert (outcome.evaluation.assembly_status, outcome.evaluation.object_readiness) == ("complete", readiness)


@pytest.mark.parametrize(
    ("rejection", "readiness"),
    [
        (limit(kind="static_assert", classification="explicit_rejection"), "blocked"),
        (limit(kind="static_assert", classification="explicit_rejection", when="IsOpaque<T>"), "unknown"),
        (limit(kind="early_return", classification="explicit_rejection"), "ready"),
    ],
)
def test_only_a_rejection_of_the_instantiation_itself_blocks(tmp_path, rejection, readiness):
    assert investigate(tmp_path, candidate(limits=(rejection,))).evaluation.object_readiness == readiness


def test_a_rejected_call_is_unsupported_and_an_undecided_one_is_not(tmp_path):
    outcome = investigate(tmp_path, candidate(api_calls=(replace(CALL, status="rejected"), UNROUTED)))
    assert [fact.evidence_status for fact in outcome.export.api_facts] == ["unsupported", "unknown"]
    assert outcome.evaluation.object_readiness == "blocked"


@pytest.mark.parametrize(
    "facts",
    [{"api_calls": (UNROUTED,)}, {"api_calls": (), "unknowns": (f.Unknown("api_routing", "the submodule is absent"),)}],
)
def test_an_absent_submodule_is_said_once(tmp_path, facts):
    both = [candidate(name, line, **facts) for line, name in enumerate("AB", 1)]
    export = investigate(tmp_path, *both, found=ABSENT).export
    (fact,) = export.unresolved_source_facts
    assert "submodule" in fact.why_unresolved
    assert [q.unresolved_fact_id for q in export.questions if q.unresolved_fact_id] == [fact.unresolved_fact_id] * 2
    assert [subject.subject_id for subject in export.evidence_subjects] == [fact.candidate_or_subject_id]
    assert {evaluation.object_readiness for evaluation in export.candidate_evaluations} == {"unknown"}


def test_a_fact_of_some_instantiations_names_them(tmp_path):
    unknown = f.Unknown("sync", "a flag is opaque", (at(39),), only=(1,))
    split = candidate(parameters=("T",), instantiations=launches(["half"], ["float"]), unknowns=(unknown,))
    assert investigate(tmp_path, split).unresolved("sync").missing[0].applies_when == "instantiations with T = float"


def test_a_checkout_with_no_candidates_still_has_a_catalog(tmp_path):
    item = f.CatalogItem("block_mmad", "Lib::Mmad", at(4), "class Mmad<P>", True, "P > 1", ("P",), (("k", "int", 5),))
    skipped = f.SkippedEntry("Add", at(1, ENTRY), "reaches no kernel class")
    outcome = investigate(tmp_path, found={"catalog": (item,), "skipped_entries": (skipped,)})
    export = outcome.export
    assert [(row.concrete_entry_seed, row.coverage) for row in export.discoveries] == [
        ("Lib::Mmad", "indexed"),
        ("Add", "out_of_scope"),
    ]
    assert (export.candidate_evaluations, export.questions) == ((), ())
    assert outcome.lines([export.catalog[0].source_ref, export.catalog[0].params[0].source_ref]) == [4, 5]
