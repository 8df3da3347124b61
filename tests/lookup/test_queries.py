"""The named queries, on the demo's real source and on ledgers built to tempt a wrong join."""

import sqlite3
from contextlib import closing

import pytest
from lookups import ENTRY, MMAD, answer, ask, built_by_hand, cells
from small_surveys import KERNEL, at, candidate, launches, trait

from investigator import findings as f
from investigator.checkout.project import LEDGER_NAME
from investigator.errors import InvestigatorError
from investigator.lookup import Ledger, named_queries, run_query

QUERIES = named_queries()
VALUES = {"field": "baseM", "class": "block_mmad", "header": "kernel.h", "text": "baseM"}


def entries(rows):
    return [name.rpartition("-")[0] for name in cells(rows, "candidate_id")]


def test_with_no_name_they_are_listed_even_before_a_run(tmp_path):
    listed = cells(answer(tmp_path, "query"), "query")
    assert "field_readers FIELD [CANDIDATE]" in listed
    assert len(listed) == len(QUERIES) >= 12


@pytest.mark.parametrize("query", QUERIES, ids=lambda query: query.name)
def test_each_has_its_shape_and_runs_as_shown_in_plain_sqlite(query, tmp_path):
    assert query.question.endswith("?")
    assert query.when_empty.startswith("No rows: ")
    assert "ORDER BY" in query.sql.splitlines()[-1]
    root = built_by_hand(tmp_path, candidate())
    rows = answer(root, "query", query.name, *(VALUES[name] for name in query.required))
    with closing(sqlite3.connect(root / LEDGER_NAME)) as plain:
        shown = ask(root, "query", query.name, "--show-sql").stdout
        assert [tuple(row.values()) for row in rows] == plain.execute(shown, VALUES | {"candidate": ""}).fetchall()


@pytest.mark.parametrize(
    ("words", "columns", "expected"),
    [
        (["buffers"], ("location", "size", "line"), [("L1", "baseM * 2", 37)]),
        (["call_chain"], ("caller", "callee"), [("Entry", "Wrap"), ("Wrap", "Lib::Kernel::Run")]),
        (["field_limits", "baseM"], ("predicate", "line"), [("baseM > 0", 33)]),
        (["field_sources", "shape"], ("field_path", "origin", "value"), [("shape[2]", "(passed)", "1")]),
        (["launch_abi"], ("kind", "name"), [("parameter", "cGM"), ("grid", "cores")]),
        (["routes"], ("effect", "line", "routing_line"), [("GM -> L1", 34, 41)]),
        (["sync"], ("core", "pipe"), [("AIC", "M_FIX")]),
        (["tiling_layout"], ("name", "byte_offset", "destinations"), [("baseM", 0, "baseM")]),
    ],
)
def test_a_listing_gives_the_findings(tmp_path, words, columns, expected):
    assert cells(answer(built_by_hand(tmp_path, candidate()), "query", *words), *columns) == expected


def test_what_is_open_unread_or_unwitnessed(tmp_path):
    unused = f.CatalogItem("block_mmad", "Lib::block_mmad", at(44), "block_mmad<Other>", True, "", (), ())
    used = f.CatalogItem("block_mmad", "Lib::block_mmad", at(4), "block_mmad<Used>", True, "", (), ())
    primary = f.CatalogItem("block_mmad", "Lib::block_mmad", at(45), "block_mmad<T>", False, "", (), ())
    found = {"catalog": (used, unused, primary), "hidden": (f.HiddenCode("X", "entry", at(9), "-D X"),)}
    root = built_by_hand(tmp_path, candidate(unknowns=(f.Unknown("sync", "no pair", (at(38),)),)), found=found)
    assert cells(answer(root, "query", "unwitnessed"), "head") == ["block_mmad<Other>"]
    assert cells(answer(root, "query", "unread"), "kind", "reason") == [("hidden_entry", "-D X would show it")]
    assert ("sync", "no pair", 38) in cells(answer(root, "query", "open_questions"), "kind", "reason", "line")
    assert answer(root, "query", "selected_by", f"{KERNEL}:44") == []
    assert entries(answer(root, "query", "selected_by", f"{KERNEL}:4")) == ["Entry"]


def test_readers_follow_the_value_and_not_the_name(demo):
    rows = answer(demo, "query", "field_readers", "tiling.baseK", "matmul_kernel")
    assert set(cells(rows, "field_path")) == {"mmadParams.kL0"}
    assert cells(rows, "direct", "path", "line")[0] == (1, MMAD, 31)
    renamed = answer(demo, "query", "renamed-fields", "matmul_kernel")
    assert cells(renamed, "source", "field_path") == [
        ("tiling.baseK", "mmadParams.kL0"),
        ("tiling.baseM", "mmadParams.mL0"),
    ]


def test_the_demo_has_a_field_never_read_and_one_never_filled(demo):
    assert cells(answer(demo, "query", "filled_never_read", "matmul_kernel"), "field_path") == ["schParams.baseK"]
    rows = answer(demo, "query", "read_never_filled")
    assert entries(rows) == ["matmul_gelu_kernel", "matmul_kernel"]
    assert set(cells(rows, "field_path", "value", "line")) == {("mmadParams.l1Stages", "2", 32)}


def test_params_are_in_the_order_of_the_braces(demo):
    rows = answer(demo, "query", "params", "matmul_kernel")
    assert cells(rows, "filled_from")[:6] == ["tiling.m", "tiling.n", "tiling.k", "aGM", "bGM", "cGM"]


def test_a_default_and_a_read_must_meet_in_one_instantiation(tmp_path):
    def split(name, line, read_in):
        return candidate(
            name,
            line,
            instantiations=launches(*([str(number)] for number in range(12))),
            mappings=(f.Mapping("baseM", "tiling.baseM", "tiling.baseM", (at(34),), only=(10,)),),
            constants=(f.Constant("baseM", "0", "zeroed", at(34), only=(0,)),),
            reads=(f.Read("baseM", "Run", at(31), True, only=(read_in,)),),
        )

    root = built_by_hand(tmp_path, split("Meets", 1, 0), split("Apart", 2, 10))
    assert entries(answer(root, "query", "read_never_filled")) == ["Meets"]


def test_a_copy_that_nothing_reads_is_no_read_and_an_open_flow_is_marked(tmp_path):
    reads = (f.Read("baseM", "Init", at(31), True, "baseM_"),)
    unknowns = (f.Unknown("tiling_flow", "passed to an opaque call", path="shape[2]"),)
    rows = answer(built_by_hand(tmp_path, candidate(reads=reads, unknowns=unknowns)), "query", "filled_never_read")
    assert cells(rows, "field_path", "only_copied_to", "flow_is_open") == [
        ("baseM", "baseM_", 0),
        ("shape[2]", None, 1),
    ]


def test_combinations_never_mix_instantiations(tmp_path):
    traits = (
        trait("dtype.a", "half", only=(0, 2)),
        trait("dtype.a", "float", only=(1,)),
        trait("layout.b", "nz", only=(0, 2)),
        trait("layout.b", "nd", only=(1,)),
        trait("transpose.a", "true", when="flag"),
        trait("transpose.a", "false", when="!flag"),
    )
    root = built_by_hand(tmp_path, candidate(instantiations=launches("a", "b", "c"), traits=traits))
    assert cells(answer(root, "query", "combinations"), "a", "b", "layout_b", "transpose_a", "instantiations") == [
        ("float", None, "nd", "false or true", 1),
        ("half", None, "nz", "false or true", 2),
    ]


def test_a_header_affects_only_those_that_reach_it(demo):
    rows = answer(demo, "query", "header_impact", "blaze/gemm/kernel/kernel_cube_only.h")
    assert entries(rows) == ["matmul_kernel"]
    assert "kernel_specialization" in rows[0]["tie"]
    assert cells(answer(demo, "query", "header_impact", "tensor_api/tensor.h"), "tie") == ["only included"] * 3


def test_a_candidate_goes_by_its_id_tag_entry_or_file(demo):
    (name,) = cells(answer(demo, "query", "candidates", "matmul_kernel"), "candidate_id")
    for typed in (name, name.rpartition("-")[2], ENTRY, f"ops-tensor/{ENTRY}", "matmul.cpp", "acl/matmul/"):
        assert cells(answer(demo, "query", "candidates", typed), "candidate_id") == [name]
    assert len(answer(demo, "query", "instantiations", name)) == 4


def test_search_takes_any_text_as_words(demo):
    assert (MMAD, 33) in cells(answer(demo, "query", "search", 'params.mL0 * "'), "path", "line")


def test_no_rows_says_what_that_means(demo):
    result = ask(demo, "query", "field_readers", "schParams.baseK", "matmul_kernel")
    assert result.stdout == ""
    assert "does not prove the field unused" in result.stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["feild_readers"], "Nearest: field_readers"),
        (["../schema"], "no-such-query"),
        (["field_readers"], "Usage: investigate query field_readers FIELD [CANDIDATE]"),
        (["unread", "surplus"], "Usage: investigate query unread"),
        (["field_readers", "basem"], "Nearest: baseM"),
        (["field_readers", "base_"], "no-such-field"),
        (["field_readers", "' OR 1 --"], "no-such-field"),
        (["field_readers", "xGM", "matmul_kernel"], "No field of matmul_kernel"),
        (["field_readers", "usedCoreNum"], "lands in no Params"),
        (["params", "matmul_kernal"], "Nearest: matmul_kernel"),
        (["selected_by", "BlockMad"], "Nearest: BlockMmad"),
        (["header_impact", "kernel_cubeonly.h"], "Nearest: kernel_cube_only.h"),
    ],
)
def test_a_mistake_is_an_error_with_advice(demo, words, said):
    assert said in ask(demo, "query", *words, status=2).stderr


def test_the_api_takes_values_by_name(demo):
    with Ledger.open(demo) as ledger:
        by_name = run_query(ledger, "field_readers", candidate="matmul_kernel", field="baseM")
        assert by_name == run_query(ledger, "field_readers", "baseM", "matmul_kernel")
        with pytest.raises(InvestigatorError, match="bad-arguments"):
            run_query(ledger, "field_readers", "baseM", entry="matmul_kernel")
