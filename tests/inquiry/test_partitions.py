import pytest
from small_surveys import EPILOGUE, at, candidate, investigate, launches, limit, members, trait, traits

from investigator import findings as f
from investigator.inquiry.brief import Brief, Partition, Requirement


def asking(**axes):
    partition = Partition(id="P1", requirement_ids=("R1",), **axes)
    return Brief(requirements=(Requirement("R1", "a matmul"),), demand_partitions=(partition,))


def two_kinds(**changed):
    """Grouped plain, and basic MX."""
    rows = [trait("topology", "grouped", only=(0,)), trait("numeric", "plain", only=(0,))]
    rows += [trait("topology", "basic", only=(1,)), trait("numeric", "mx", only=(1,))]
    both = {"instantiations": launches(["G"], ["X"]), "traits": traits(*rows, topology=None, numeric=None)}
    return candidate(parameters=("Mode",), **both, **changed)


def with_gelu(name, line):
    epilogue = f.Member("optional_epilogue", "resolved", "Lib::Gelu", "class Gelu", at(1, EPILOGUE))
    return candidate(
        name,
        line,
        members=members(line, optional_epilogue=epilogue),
        traits=traits(trait("epilogue", "gelu", at(2, EPILOGUE)), epilogue=None),
        reads=(f.Read("baseM", "Run", at(31), True), f.Read("shape[2]", "Gelu::Run", at(3, EPILOGUE), True)),
    )


@pytest.mark.parametrize(
    ("axes", "own", "result"),
    [
        ({"topology": ("basic",), "dtype": {"a": "half"}, "bias": False}, traits(), "found"),
        ({"dtype": {"a": "float"}}, traits(), "not_found"),
        ({"dtype": {"a": "float"}}, traits(dtype_a=None), "unknown"),
        ({"dtype": {"a": "float"}, "numeric": "mx"}, traits(dtype_a=None), "not_found"),
        ({"dtype": {"bias": "float"}}, traits(), "not_found"),
        ({"dtype": {"bias": "float"}}, traits(bias="true"), "unknown"),
        ({"topology": ("basic", "batch")}, traits(), "not_found"),
        ({"topology": ("basic", "batch")}, traits(trait("topology", "batch")), "found"),
        (
            {"layout": {"b": "nz"}, "transpose": {"a": True}},
            traits(**{"layout.b": "nz", "transpose.a": "true"}),
            "found",
        ),
        ({"epilogue": ("none",)}, traits(), "found"),
        ({"epilogue": ("none",)}, traits(epilogue="relu"), "not_found"),
        ({"epilogue": ("gelu",)}, traits(epilogue="relu"), "not_found"),
        ({"epilogue": ("gelu",)}, traits(trait("epilogue", "unknown"), epilogue="relu"), "unknown"),
        ({"epilogue": ("relu",)}, traits(trait("epilogue", "unknown"), epilogue="relu"), "found"),
    ],
)
def test_traits_against_a_partition(tmp_path, axes, own, result):
    assert investigate(tmp_path, candidate(traits=own), brief=asking(**axes)).results == {"Entry": result}


def test_two_instantiations_are_never_joined(tmp_path):
    outcome = investigate(tmp_path, two_kinds(), brief=asking(topology=("grouped",), numeric="mx"))
    (discovery,) = outcome.export.discoveries
    assert discovery.candidate_result == "not_found"
    assert [(row.axis, row.observed, row.applies_when) for row in discovery.comparisons] == [
        ("topology", "basic", "instantiations with Mode = X"),
        ("numeric", "plain", "instantiations with Mode = G"),
    ]
    assert (outcome.deep, outcome.export.field_facts) == ({}, ())
    assert outcome.unresolved("partition").related_requirement_ids == ("R1",)


def test_a_match_names_its_instantiations_and_ignores_rejections_of_others(tmp_path):
    rejected = limit(kind="static_assert", classification="explicit_rejection", only=(0,))
    outcome = investigate(tmp_path, two_kinds(limits=(rejected,)), brief=asking(numeric="mx"))
    (discovery,) = outcome.export.discoveries
    assert (discovery.matching_instantiations, discovery.applies_when) == ((2,), "instantiations with Mode = X")
    assert outcome.evaluation.object_readiness == "ready"
    rows = outcome.evaluation.assembly_witness.concrete_instantiation
    assert [(row.traits["topology"], row.traits["numeric"]) for row in rows] == [
        (("grouped",), ("plain",)),
        (("basic",), ("mx",)),
    ]


@pytest.mark.parametrize(("bias", "condition"), [(True, "hasBias"), (False, "!hasBias")])
def test_a_run_time_trait_meets_either_value(tmp_path, bias, condition):
    either = traits(trait("bias", "true", when="hasBias"), trait("bias", "false", when="!hasBias"), bias=None)
    (discovery,) = investigate(tmp_path, candidate(traits=either), brief=asking(bias=bias)).export.discoveries
    assert (discovery.candidate_result, discovery.applies_when) == ("found", condition)


def test_an_entry_with_no_instantiation_is_never_found(tmp_path):
    assert investigate(tmp_path, candidate(instantiations=()), brief=asking()).results == {"Entry": "unknown"}


@pytest.mark.parametrize(
    ("observed", "result", "applies_when", "why"),
    [
        (limit("k % 16 == 0"), "found", "", None),
        (limit("k % 64 == 0"), "found", "k % 64 == 0", "k = 32 breaks"),
        (limit("n > 1"), "found", "", "no limit on k"),
        (limit("k < 8"), "not_found", "", "no instantiation meets"),
        (limit("k < 8", when="splitK"), "found", "k < 8 if splitK", "requires k < 8"),
        (limit("k < 8", kind="host_check"), "unknown", "", "undecided"),
    ],
)
def test_shape_conditions_against_limits(tmp_path, observed, result, applies_when, why):
    outcome = investigate(tmp_path, candidate(limits=(observed,)), brief=asking(shape=("k % 32 == 0",)))
    (discovery,) = outcome.export.discoveries
    assert (discovery.candidate_result, discovery.applies_when) == (result, applies_when)
    left_open = outcome.unresolved("partition")
    assert why in left_open.why_unresolved if why else left_open is None


def test_only_the_needed_candidates_go_deep(tmp_path):
    others = [candidate("Mx", 2, traits=traits(numeric="mx")), candidate("Open", 3, traits=traits(numeric=None))]
    item = f.CatalogItem("block_mmad", "Lib::Mmad", at(4), "class Mmad", False, "", (), ())
    outcome = investigate(tmp_path, candidate(), *others, brief=asking(numeric="mx"), found={"catalog": (item,)})
    assert outcome.results == {"Entry": "not_found", "Mx": "found", "Open": "unknown"}
    assert outcome.deep == {"Mx": "partition"}
    assert {fact.candidate_id for fact in outcome.export.field_facts} == {outcome.evaluation.candidate_id}
    assert {question.related_requirement_ids for question in outcome.export.questions} == {("R1",)}
    assert outcome.export.discoveries[-1].candidate_result == "unknown"
    assert outcome.sql("SELECT count(DISTINCT candidate_id) FROM consumers") == [(3,)]


def test_a_brief_with_no_partition_finds_nothing_but_surveys(tmp_path):
    outcome = investigate(tmp_path, candidate(), brief=Brief(requirements=(Requirement("R1", "fast"),)))
    assert (outcome.results, outcome.deep) == ({"Entry": "unknown"}, {"Entry": "survey"})
    assert outcome.unresolved("requirement").related_requirement_ids == ("R1",)
    assert not outcome.export.audit.audit_checklist.request_projection_complete


def test_a_partition_with_no_candidates_at_all_is_not_found(tmp_path):
    (discovery,) = investigate(tmp_path, brief=asking(numeric="mx")).export.discoveries
    assert (discovery.partition_id, discovery.candidate_result) == ("P1", "not_found")


def test_each_partition_gets_its_own_evaluation_and_facts(tmp_path):
    brief = Brief(demand_partitions=(Partition(id="P1", numeric="mx"), Partition(id="P2", numeric="plain")))
    export = investigate(tmp_path, two_kinds(), brief=brief).export
    owners = [evaluation.candidate_evaluation_id for evaluation in export.candidate_evaluations]
    assert [fact.candidate_evaluation_id_or_subject_id for fact in export.api_facts] == owners
    assert len({fact.fact_id for fact in export.api_facts}) == 2
    assert len(export.tensor_facts) == 1


def test_a_fused_operator_gets_its_parts_and_no_assembly(tmp_path):
    grouped = candidate("Grouped", 1, traits=traits(topology="grouped"))
    brief = asking(topology=("grouped",), epilogue=("gelu",), extra_operands=("residual",))
    outcome = investigate(tmp_path, grouped, with_gelu("Gelu", 2), with_gelu("Again", 3), brief=brief)
    assert set(outcome.results.values()) == {"not_found"}
    assert outcome.deep == {"Grouped": "matmul_part"}
    assert outcome.evaluation.candidate_result == "not_found"
    assert outcome.export.buffer_facts

    residual, gelu = outcome.export.evidence_subjects
    assert (residual.subject_result, gelu.subject_result, len(gelu.sightings)) == ("not_found", "found", 2)
    assert gelu.source_frontier == (f"ops-tensor/{EPILOGUE}",)
    traced = [f for f in outcome.export.field_facts if f.candidate_evaluation_id_or_subject_id == gelu.subject_id]
    assert [fact.field_path for fact in traced] == ["shape[2]"]


def test_a_subject_is_unknown_while_some_candidate_is_undecided(tmp_path):
    outcome = investigate(tmp_path, candidate(traits=traits(epilogue=None)), brief=asking(epilogue=("gelu",)))
    assert [subject.subject_result for subject in outcome.export.evidence_subjects] == ["unknown"]
    assert outcome.evaluation.object_readiness == "unknown"
