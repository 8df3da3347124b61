import subprocess
import sys
from pathlib import Path

import pytest
from small_surveys import at, candidate, investigate, members

from investigator import findings as f
from investigator.assembly.graph import recover_assemblies


def undecided(role, status="unknown"):
    return f.Member(role, status, "", "", None, "depends on an opaque name")


def test_a_witness_that_reaches_every_member_is_complete(tmp_path):
    evaluation = investigate(tmp_path, candidate()).evaluation
    assert (evaluation.assembly_status, evaluation.structural_gaps) == ("complete", ())
    assert all(member.relationship_ids for member in evaluation.assembly_members)


@pytest.mark.parametrize(
    ("changed", "role", "readiness"),
    [
        ({"instantiations": ()}, "kernel_entry", "unknown"),
        ({"gaps": (f.Gap("kernel_entry", "an architecture guard is undecided", (at(9),)),)}, "kernel_entry", "unknown"),
        ({"members": members(block_mmad=undecided("block_mmad"))}, "block_mmad", "unknown"),
        ({"members": members(block_mmad=undecided("block_mmad", "conflict"))}, "block_mmad", "blocked"),
        ({"members": members(block_scheduler=None)}, "block_scheduler", "partial"),
        ({"members": members(kernel_specialization=None)}, "kernel_specialization", "partial"),
        (
            {"members": members(kernel_specialization=undecided("kernel_specialization", "not_applicable"))},
            "kernel_specialization",
            "partial",
        ),
    ],
)
def test_a_partial_assembly_names_its_one_missing_link(tmp_path, changed, role, readiness):
    outcome = investigate(tmp_path, candidate(**changed))
    (gap,) = outcome.evaluation.structural_gaps
    assert (outcome.evaluation.assembly_status, gap.member_role) == ("partial", role)
    assert gap.source_refs
    assert outcome.evaluation.object_readiness == readiness
    assert role in outcome.unresolved("assembly").why_unresolved


def test_roles_that_are_missing_for_one_reason_are_named_together(tmp_path):
    both = members(block_mmad=undecided("block_mmad"), block_scheduler=undecided("block_scheduler"))
    why = investigate(tmp_path, candidate(members=both)).unresolved("assembly").why_unresolved
    assert why == "block_mmad, block_scheduler: depends on an opaque name"


def test_an_entry_that_nothing_instantiates_has_no_witness(tmp_path):
    witness = investigate(tmp_path, candidate(instantiations=())).evaluation.assembly_witness
    assert (witness.witness_kind, witness.concrete_instantiation) == ("none", ())


def test_the_status_follows_the_ledgers_relationships(tmp_path):
    ledger = investigate(tmp_path, candidate()).ledger
    ledger.execute("DELETE FROM relationships WHERE right_id LIKE '%block_scheduler'")
    (assembly,) = recover_assemblies(ledger).values()
    assert [gap.role for gap in assembly.gaps] == ["block_scheduler"]


def test_the_call_chain_runs_through_wrappers(tmp_path):
    evaluation = investigate(tmp_path, candidate()).evaluation
    ids = {member.member_role: member.member_id for member in evaluation.assembly_members}
    first, second = evaluation.call_chain
    assert (first.caller_id, first.callee_id) == (ids["kernel_entry"], second.caller_id)
    assert second.callee_id == ids["kernel_specialization"]


def test_a_members_own_helper_is_no_wrapper(tmp_path):
    call = f.Call("Lib::kernel_specialization::Helper", "Lib::block_mmad::Init", at(23), at(24), "block_mmad")
    (edge,) = investigate(tmp_path, candidate(calls=(call,))).evaluation.call_chain
    assert (edge.caller_id.split("-")[2], edge.callee_id.split("-")[2]) == ("kernel_specialization", "block_mmad")


def test_no_candidates_need_no_networkx(tmp_path):
    program = (
        "import pathlib, sys; sys.path[:0] = sys.argv[2:]; import small_surveys;"
        "small_surveys.investigate(pathlib.Path(sys.argv[1])); print('networkx' in sys.modules)"
    )
    folders = Path(__file__).parents[1:3]
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path, *folders], text=True) == "False\n"
