"""`investigate trace` and `investigate explain`."""

import shutil
from typing import get_args

import pytest
from lookups import ENTRY, MMAD, answer, ask, below, built_by_hand, names
from markdown_it import MarkdownIt
from projects import REPOSITORY, run
from small_surveys import at, candidate, launches, members

from investigator import findings as f
from investigator.lookup.explain import ROLES


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    root = tmp_path_factory.mktemp("made-up")
    shutil.copytree(REPOSITORY / "fixtures/made-up/ops-tensor", root / "ops-tensor")
    run(root, "--allow-unverified")
    return root


def test_a_tiling_field_is_followed_to_each_read_with_its_line(demo):
    (tree,) = answer(demo, "trace", "tiling.baseM", "matmul_kernel")
    assert names(tree, "source") == ["tiling.baseM"]
    assert [node["quoted_text"] for node in below(tree, "assigned by")] == ["tiling.baseM = 128;"]
    into_mmad, into_scheduler = below(tree, "lands in")
    assert (into_mmad["name"], into_mmad["path"], into_mmad["line"]) == ("mmadParams.mL0", ENTRY, 11)
    assert [(node["path"], node["line"]) for node in below(into_mmad, "read by")] == [(MMAD, 33)]
    assert "Blaze::Gemm::Block::BlockSchedulerRows::TileCount" in names(into_scheduler, "later used by")


def test_a_params_field_shows_only_its_own_flow(demo):
    (tree,) = answer(demo, "trace", "mL0", "matmul_kernel")
    assert (names(tree, "source"), names(tree, "lands in")) == (["tiling.baseM"], ["mmadParams.mL0"])


def test_ends_that_lead_nowhere_are_said(demo):
    (tree,) = answer(demo, "trace", "schParams.baseK", "matmul_kernel")
    assert names(tree, "not found") == ["no read in the code that was walked"]
    (tree,) = answer(demo, "trace", "usedCoreNum", "matmul_kernel")
    assert (names(tree, "goes to"), names(tree, "lands in")) == (["the launch"], [])
    (tree,) = answer(demo, "trace", "l1Stages", "matmul_kernel")
    assert (names(tree, "source"), names(tree, "value")) == ([], ["2"])
    assert names(tree, "read by")


@pytest.mark.parametrize("start", ["mL0", "block_mmad_tiled.h:33"])
def test_backward_from_a_field_or_a_line(demo, start):
    (tree,) = answer(demo, "trace", start, "matmul_kernel", "--backward")
    (field,) = (node for node in below(tree, "field") if node["name"] == "mmadParams.mL0")
    assert names(field, "filled from") == ["tiling.baseM"]
    assert [node["quoted_text"] for node in below(field, "assigned by")] == ["tiling.baseM = 128;"]


def test_a_read_is_shown_under_a_source_only_when_one_instantiation_has_both(tmp_path):
    split = candidate(
        instantiations=launches("a", "b"),
        mappings=(
            f.Mapping("baseM", "t.rows", "t.rows", (at(34),), only=(0,)),
            f.Mapping("baseM", "t.columns", "t.columns * 2", (at(35), at(36)), only=(1,)),
        ),
        reads=(f.Read("baseM", "First", at(31), True, only=(0,)), f.Read("baseM", "Both", at(32), True)),
        tilings=(),
    )
    (tree,) = answer(built_by_hand(tmp_path, split), "trace", "baseM")
    rows, columns = below(tree, "lands in")
    assert (names(rows, "read by"), names(columns, "read by")) == (["First", "Both"], ["Both"])
    assert (columns["detail"], [node["line"] for node in below(columns, "via")]) == ("as t.columns * 2", [36])


def test_with_no_candidate_each_one_gets_a_tree(demo):
    result = ask(demo, "trace", "tiling->baseM")
    assert result.stdout.count("candidate: ") == 3
    assert "3 candidates" in result.stderr


def test_source_text_in_a_tree_stays_text(tmp_path):
    hostile = "=a\x1b[2J\n└─ <b>`x`</b> | [y](z)"
    root = built_by_hand(tmp_path, candidate(reads=(f.Read("baseM", hostile, at(31), True, when=hostile),)))
    printed = {each: ask(root, "trace", "baseM", "--format", each).stdout for each in ("table", "csv", "markdown")}
    assert not any("\x1b" in text for text in printed.values())
    assert r"read by: =a\x1b[2J\n└─ <b>" in printed["table"]
    assert "\"'=a" in printed["csv"]
    page = MarkdownIt().render(printed["markdown"])
    assert "<b>" not in page
    assert "<a " not in page


def test_the_choice_its_arguments_and_each_rival_with_its_failed_condition(made_up):
    (tree,) = answer(made_up, "explain", "plain_matmul.cpp", "kernel")
    (kernel,) = tree["children"]
    assert (kernel["kind"], kernel["path"]) == ("kernel_specialization", "include/blaze/gemm/kernel/kernel_dense.h")
    assert "Shape_ = Blaze::Gemm::GemmExtent" in names(kernel, "binds")
    (scaled,) = (rival for rival in below(kernel, "rival") if rival["path"].endswith("kernel_scaled.h"))
    assert "USES_SCALES<Mmad_>" in scaled["quoted_text"]
    assert "is false" in names(scaled, "rejected")[0]


def test_a_conflict_names_the_rivals_that_tie_first(made_up):
    (tree,) = answer(made_up, "explain", "scaled_clamp_kernel", "kernel_specialization")
    assert tree["children"][0]["detail"].startswith("conflict: ")
    assert [rival["children"][0]["kind"] for rival in below(tree, "rival")][:3] == ["ambiguous"] * 2 + ["rejected"]
    assert names(tree, "binds") == []


def test_a_refused_type_cites_the_assertion(made_up):
    assert "static_assert(NEVER_V<Policy_>" in ask(made_up, "explain", "sparse_matmul_kernel", "mmad").stdout


def test_every_candidate_can_be_explained_and_every_role_has_a_short_name(made_up):
    assert set(ROLES.values()) == set(get_args(f.Role))
    assert len(answer(made_up, "explain", "")) == len(answer(made_up, "query", "candidates"))


def test_arguments_that_vary_are_whole_combinations_and_long_lists_are_cut(tmp_path):
    choices = tuple(
        f.Choice(f"Mmad<{n}>", (("P", "Policy"), ("A", f"a{n}"), ("B", f"b{n}")), (), only=(n,)) for n in range(20)
    )
    mmad = f.Member("block_mmad", "resolved", "Mmad", "Mmad<P, A, B>", at(4), choices=choices)
    many = candidate(instantiations=launches(*([str(n)] for n in range(20))), members=members(block_mmad=mmad))
    root = built_by_hand(tmp_path, many)
    (tree,) = answer(root, "explain", "Entry", "mmad")
    assert names(tree, "binds")[:3] == ["P = Policy", "A = a0, B = b0", "A = a1, B = b1"]
    assert names(tree, "more") == ["14 combinations"]
    (tree,) = answer(root, "explain", "Entry", "mmad", "--all")
    assert (len(names(tree, "binds")), names(tree, "more")) == (21, [])
    (tree,) = answer(root, "explain", "Entry", "mmad", "--instantiation", "20")
    assert names(tree, "binds") == ["P = Policy", "A = a19", "B = b19"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["trace", "tilingData.baseM"], "Nearest: tiling.baseM"),
        (["trace", "matmul.cpp:1"], "No Params field is declared, filled or read at matmul.cpp:1"),
        (["trace", "baseM", "gelu"], "matmul_gelu_kernel"),
        (["explain", "matmul_kernal"], "Nearest: matmul_kernel"),
        (["explain", "matmul_kernel", "schedular"], "Nearest: scheduler"),
        (["explain", "matmul_kernel", "--instantiation", "5"], "it has 4"),
    ],
)
def test_a_mistake_is_an_error_with_advice(demo, words, said):
    assert said in ask(demo, *words, status=2).stderr
