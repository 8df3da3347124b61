"""What a reader of the report sees, through a real Markdown parser."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from msgspec.structs import replace
from reports import fences, full_result, headings, links, part, render, rows_with, tables, with_192_instantiations
from small_surveys import (
    CONFIRMED,
    ENTRY,
    EPILOGUE,
    KERNEL,
    at,
    candidate,
    investigate,
    launches,
    limit,
    members,
    trait,
    traits,
    write_checkout,
)

from investigator import findings as f
from investigator.checkout.gate import Problem
from investigator.inquiry.brief import Brief, Partition
from investigator.report.export import encode_export
from investigator.report.short_forms import short_head


def report(root, *candidates, **options):
    return render(investigate(root, *candidates, **options).export)


@pytest.mark.parametrize("candidates", [(), (candidate(),)])
def test_the_summary_comes_first_then_sections_0_to_8(tmp_path, candidates):
    titles = headings(report(tmp_path, *candidates), 2)
    assert [title.split(".")[0] for title in titles] == ["Summary", *"012345678"]


def test_a_blocking_gate_is_on_the_first_line_with_its_recovery(tmp_path):
    problem = Problem("detached-head", "It is on no branch.", "Run: git switch master")
    gate = replace(CONFIRMED, checkout_consistency="blocking", problems=(problem,))
    blocked = report(tmp_path, candidate(), gate=gate)
    assert "`blocking`" in blocked.split("\n")[0]
    assert "It is on no branch. Run: `git switch master`" in blocked.partition("## Summary")[0]
    assert "blocking" not in report(tmp_path, candidate())


def test_the_summary_has_one_row_for_each_candidate_however_many_partitions(tmp_path):
    text = render(full_result(tmp_path))
    rows = rows_with(text, "Readiness")
    assert [(row["No."], row["Status"]) for row in rows] == [("1", "complete"), ("2", "partial"), ("3", "complete")]
    assert rows[0]["Result"] == "P1: found\nP2: not_found"
    assert "scheduler: unknown" in rows[1]["Members"]
    results = rows_with(text, "Met whole by candidates")
    assert [(row["Result"], row["Only its matmul part met by"]) for row in results] == [
        ("found", ""),
        ("not_found", "1-2"),
    ]


def test_open_questions_are_in_the_summary_and_their_ids_in_section_6(tmp_path):
    export = investigate(tmp_path, candidate(), candidate("Other", 2, syncs=())).export
    (row,) = rows_with(part(render(export), "Open questions"), "Question")
    assert row == {
        "Question": "sync",
        "Candidates": "2",
        "Most often missing": "no sync event was found in the code walked",
    }
    for export in (full_result(tmp_path), full_result(tmp_path, briefed=False)):
        section = part(render(export), "6. Limits")
        assert export.unresolved_source_facts
        assert all(fact.unresolved_fact_id in section for fact in export.unresolved_source_facts)


def test_the_chain_runs_through_wrappers_and_dots_an_undecided_member(tmp_path):
    lost = f.Member("block_scheduler", "unknown", "Guess", "", None, "two could match")
    (chain,) = fences(
        part(report(tmp_path, candidate(members=members(block_scheduler=lost))), "Candidate 1"), "mermaid"
    )
    assert chain.split("\n")[1:3] == [
        'n0["entry<br>Entry"] --> n1["Wrap"]',
        'n1 --> n2["kernel<br>kernel_specialization"]',
    ]
    assert re.search(r'n2 -\.-> n\d\["scheduler<br>unknown"\]', chain)
    assert "Guess" not in chain
    assert "epilogue" not in chain


def test_a_choice_is_explained_once_with_its_rivals_counted(tmp_path):
    rivals = tuple(f.Rival(at(line), f"Mmad<{line}>", "rejected", "no match", at(line)) for line in (8, 9))
    mmad = f.Member(
        "block_mmad", "resolved", "Mmad", "Mmad<Deep>", at(4), choices=(f.Choice("Mmad<Deep>", (), rivals),)
    )
    both = [candidate(name, line, members=members(line, block_mmad=mmad)) for line, name in enumerate("AB", 1)]
    reasons = [row["Why this one"] for row in rows_with(report(tmp_path, *both), "Member") if row["Role"] == "mmad"]
    assert reasons == ["matches Mmad<Deep>\nrivals: 2 rejected", "as in candidate 1"]


def test_a_field_row_goes_from_source_to_domain(tmp_path):
    used, unread = rows_with(report(tmp_path, candidate()), "Leaf")
    assert list(used.values()) == [
        "tiling.baseM", "baseM\nuint32_t", "Kernel Run L31", "tile\nm / baseM", "elements", "baseM > 0",
    ]  # fmt: skip
    assert (unread["Source"], unread["Readers"], unread["Legal domain"]) == ("seen: 1", "unread", "")


def test_a_read_field_with_nothing_settled_says_unknown_and_a_dead_copy_says_so(tmp_path):
    reads = (f.Read("baseM", "Init", at(31), True), f.Read("shape[2]", "Init", at(32), True, dead_member="k_"))
    used, dead = rows_with(report(tmp_path, candidate(reads=reads, uses=(), limits=())), "Leaf")
    assert (used["Role"], used["Unit"], used["Legal domain"]) == ("?", "?", "?")
    assert "copied to k_, which nothing reads" in dead["Readers"]


def test_every_kind_of_fact_has_its_table(tmp_path):
    text = report(tmp_path, candidate())
    assert rows_with(text, "Goes to") == [{"Offset": "0", "Field": "baseM", "Type": "uint32_t", "Goes to": "baseM"}]
    assert rows_with(text, "Routing")[0]["Routing"] == "Route<GM> kernel.h:41"
    assert rows_with(text, "The launch passes")[0]["The launch passes"] == "cDevice"
    assert fences(text, "cpp") == ["void Entry()\n"]
    assert rows_with(text, "Pipe")[0]["Pipe"] == "M_FIX"
    assert rows_with(text, "Lifecycle")[0]["Lifecycle"] == "final"
    assert fences(part(text, "5. Tensors"), "mermaid") == ['flowchart LR\nn0["L0C"] -->|"c"| n1["GM"]\n']
    assert rows_with(text, "Slots")[0]["Size"] == "baseM * 2"
    assert rows_with(text, "Must hold")[0]["Must hold"] == "baseM > 0"
    assert rows_with(text, "Page")[0]["Page"] == "page.md:1"


def test_hidden_macros_unread_areas_and_the_catalog_are_listed(tmp_path):
    text = render(full_result(tmp_path, "", briefed=False))
    assert rows_with(text, "Macro") == [{"Macro": "MACRO", "Hides": "entry", "Flag": "-D", "Where": "entry.cpp:5"}]
    assert rows_with(text, "What")[0] == {"Kind": "missing_header", "Why": "reason", "What": "lost.h entry.cpp:6"}
    (item,) = rows_with(text, "Enabled if")
    assert list(item.values()) == ["head", "kernel.h:4", "if", "n", "all 3"]


def test_every_broken_place_is_named_however_many(tmp_path):
    unread = tuple(f.Unread("unreadable_file", f"lost_{n}.h", "no permission") for n in range(40))
    (row,) = rows_with(report(tmp_path, found={"unread": unread}), "Why")
    assert all(area.name in row["What"] for area in unread)


def test_shared_facts_are_printed_once(tmp_path):
    text = report(tmp_path, *(candidate(f"Entry{line}", line) for line in (1, 2, 3)))
    assert len(rows_with(text, "Leaf")) == 2
    assert "Candidates 1-3" in headings(part(text, "4. Fields"), 4)


def scheduler(name, line, path=KERNEL, last_unit="elements"):
    """A candidate with eight fields, read in the given file."""
    paths = [f"sch.field{n}" for n in range(8)]
    return candidate(
        name, line, mappings=(), constants=(), limits=(),
        fields=tuple(f.Field(leaf, "uint32_t", at(30), n) for n, leaf in enumerate(paths)),
        reads=tuple(f.Read(leaf, "Scheduler::Init", at(40 + n, path), True) for n, leaf in enumerate(paths)),
        uses=tuple(f.Use(leaf, "tile", "m / x", at(32), last_unit if "7" in leaf else "elements") for leaf in paths),
    )  # fmt: skip


def test_rows_printed_before_shrink_to_one_and_a_row_that_differs_stays(tmp_path):
    text = report(tmp_path, scheduler("A", 1), scheduler("B", 2, last_unit="bytes"))
    shared, own = rows_with(part(part(text, "4. Fields"), "Candidate 2"), "Leaf")
    assert shared["Leaf"] == "sch.{field0, field1, field2, field3, field4, field5, field6}"
    assert shared["Readers"] == "as in candidate 1"
    assert (own["Leaf"], own["Unit"]) == ("sch.field7\nuint32_t", "bytes")


def test_the_same_rows_from_another_file_are_cited_anew(tmp_path):
    text = report(tmp_path, scheduler("A", 1), scheduler("Copy", 2, EPILOGUE))
    copy = part(part(text, "4. Fields"), "Candidate 2")
    assert tables(copy) == []
    assert [label for label, _ in links(copy + text[text.index("\n\n[E-") :])] == ["1", "epilogue.h:40"]


def test_a_tensor_is_one_row_and_what_varies_has_its_condition(tmp_path):
    (tensor,) = candidate().tensors
    forms = (replace(tensor, only=(0,)), replace(tensor, layout="nz", only=(1,)))
    both = candidate(parameters=("bool Nz",), instantiations=launches(("false",), ("true",)), tensors=forms)
    (row,) = rows_with(report(tmp_path, both), "Lifecycle")
    assert (row["Tensor"], row["Shape, dtype, layout"]) == (
        "c output\ncAddr",
        "m x n\nhalf\nnd if Nz = false\nnz if Nz = true",
    )


def test_a_row_does_not_name_the_file_of_the_row_above_again(tmp_path):
    sites = (at(33), at(34), at(35, EPILOGUE))
    limits = tuple(f.Limit("observed_limit", "assert", "", f"x > {site.line}", site) for site in sites)
    rows = rows_with(report(tmp_path, candidate(limits=limits)), "Must hold")
    assert [row["Where"] for row in rows] == ["kernel.h:33", "L34", "epilogue.h:35"]


def test_a_long_condition_is_spelled_out_once(tmp_path):
    condition = "params.mode == Mode::SomethingRatherLong && params.other != nullptr"
    limits = tuple(f.Limit("observed_limit", "assert", "", f"x{n} > 0", at(n), when=condition) for n in (33, 34))
    text = report(tmp_path, candidate(limits=limits))
    assert [row["Must hold"] for row in rows_with(text, "Must hold")] == ["x33 > 0 if W1", "x34 > 0 if W1"]
    assert text.count(condition) == 1


def test_192_instantiations_are_a_product_on_two_screens(tmp_path):
    text = report(tmp_path, with_192_instantiations())
    own = part(text, "Candidate 1")
    assert "the product 4 × 3 × 2 × 2 × 2 × 2" in own
    assert len(own.split("\n")) + own.count("<br>") < 80
    assert rows_with(own, "Count")[1] == {
        "Count": "3",
        "Arguments and traits": "C = dtype.c",
        "Values": "{bfloat16_t, float, half}",
    }
    assert "fp4x2_e2m1_t × fp4x2_e2m1_t → {bfloat16_t, float, half}" in part(text, "Summary")


def test_dtypes_and_layouts_that_go_together_stay_together(tmp_path):
    rows = [("half", "nd"), ("int8_t", "nz")]
    varying = [
        trait(axis, value, only=(n,))
        for n, row in enumerate(rows)
        for axis, value in zip(("dtype.a", "layout.b"), row, strict=True)
    ]
    text = report(tmp_path, candidate(instantiations=launches(*rows), traits=traits(*varying, dtype_a=None)))
    (row,) = rows_with(text, "Readiness")
    assert row["Dtypes and layouts (a × b → c)"] == "half × ? → ?; ? × nd → ?\nint8_t × ? → ?; ? × nz → ?"


def test_with_a_brief_other_candidates_get_one_row_and_a_subject_its_facts(tmp_path):
    epilogue = f.Member("optional_epilogue", "resolved", "Gelu", "class Gelu", at(1, EPILOGUE))
    fused = candidate(
        "Fused", 2, members=members(2, optional_epilogue=epilogue),
        syncs=(f.Sync("AIV", "WaitFlag", "V_MTE3", "1", "Gelu", at(5, EPILOGUE)),),
        traits=traits(trait("epilogue", "gelu", at(2, EPILOGUE)), topology="grouped", epilogue=None),
    )  # fmt: skip
    brief = Brief(demand_partitions=(Partition(id="P1", topology=("basic",), epilogue=("gelu",)),))
    text = report(tmp_path, candidate(), fused, brief=brief)
    assert len(rows_with(text, "Readiness")) == 1
    assert [row["Has instead"] for row in rows_with(text, "Has instead")] == ["topology grouped"]
    assert [row["Pipe"] for row in rows_with(part(text, "Subject `S-epilogue-gelu`"), "Pipe")] == ["V_MTE3"]


def test_links_lead_to_the_quoted_line_through_spaces_and_chinese(tmp_path):
    root = tmp_path / "项目 (一)"
    odd = "include/矩阵 乘 (v2)/100%#[a].h"
    write_checkout(root)
    (root / "ops-tensor" / odd).parent.mkdir()
    (root / "ops-tensor" / odd).write_text("\nint 核;\n", encoding="utf-8")
    export = investigate(root, candidate(reads=(f.Read("baseM", "Run", at(2, odd), True),))).export
    out = tmp_path / "else where" / "docs"
    text = render(export, os.path.relpath(root / "ops-tensor", out))
    quotes = {(root / row.canonical_path, row.location.line) for row in export.evidence_ledger}
    reached = set()
    for label, target in links(text):
        url = urlsplit(target)
        if url.path:
            assert label.endswith(url.fragment[1:])
            reached.add((Path(os.path.normpath(out / unquote(url.path))), int(url.fragment[1:])))
    assert {(root / "ops-tensor" / odd, 2), (root / "ops-tensor" / ENTRY, 1)} <= reached <= quotes


@pytest.mark.parametrize("briefed", [True, False])
def test_every_link_within_the_report_has_one_anchor(tmp_path, briefed):
    text = render(full_result(tmp_path, briefed=briefed))
    anchors = re.findall(r'<a id="([^"]+)">', text)
    assert len(anchors) == len(set(anchors))
    assert {target[1:] for _, target in links(text) if target.startswith("#")} <= set(anchors)
    assert not any("][" in cell for table in tables(text) for row in table for cell in row.values())


def test_the_bytes_depend_on_the_export_alone(tmp_path):
    export = full_result(tmp_path)
    program = (
        "import sys, msgspec; from investigator.report.export_model import Export;"
        "from investigator.report.markdown import render_report;"
        "export = msgspec.json.decode(sys.stdin.read(), type=Export);"
        "sys.stdout.buffer.write(render_report(export, 'ops-tensor').encode())"
    )
    for seed in "12":
        again = subprocess.run(
            [sys.executable, "-c", program], input=encode_export(export), capture_output=True, check=True,
            env=os.environ | {"PYTHONHASHSEED": seed}, cwd=Path(__file__).parents[2],
        )  # fmt: skip
        assert again.stdout == render(export).encode()


def test_readers_are_grouped_by_role_and_a_condition_shows_only_when_every_read_has_one(tmp_path):
    reads = (
        f.Read("baseM", "Lib::block_mmad::block_mmad", at(31), True),
        f.Read("baseM", "Lib::block_mmad::Run", at(32), True, when="k > 0"),
        f.Read("baseM", "Lib::block_scheduler::Next", at(33), True, when="n > 0"),
        f.Read("baseM", "Lib::block_scheduler::Later", at(34), False),
    )
    row = rows_with(report(tmp_path, candidate(reads=reads)), "Leaf")[0]
    assert row["Readers"] == "mmad constructor, Run L31, 32\nscheduler Next L33 if n > 0"


def test_unread_is_qualified_when_some_code_was_not_followed(tmp_path):
    unfollowed = candidate(unknowns=(f.Unknown("tiling_flow", "a statement could not be followed"),))
    assert rows_with(report(tmp_path, unfollowed), "Leaf")[1]["Readers"] == "unread in the code that could be followed"


def test_a_head_loses_only_the_parameters_that_it_passes_through():
    head = "Mmad<Deep<N>, A_, B_, C_, half, D_, AscendC::Std::enable_if_t<Fits<A_, B_>>>"
    assert short_head(head, ["N", "A_", "B_", "C_", "D_"]) == "Mmad<Deep<N>, …, half, …, enable_if_t<Fits<A_, B_>>>"


def test_rows_that_differ_only_where_they_are_cut_short_are_not_shared(tmp_path):
    predicates = [f"{'m + ' * 100}{middle}{' + m' * 100} <= L1" for middle in "kn"]
    limits = [(f.Limit("observed_limit", "assert", "", predicate, at(33)),) for predicate in predicates]
    text = report(tmp_path, candidate("A", 1, limits=limits[0]), candidate("B", 2, limits=limits[1]))
    assert [(row["Must hold"][-5:], row["Where"]) for row in rows_with(text, "Must hold")] == [
        ("<= L1", "kernel.h:33")
    ] * 2


def test_a_limit_on_several_fields_is_printed_once_and_a_host_check_is_marked(tmp_path):
    joint = f.Limit("observed_limit", "capacity", "", "baseM * shape[2] <= L1", at(35), ("baseM", "shape[2]"))
    text = report(tmp_path, candidate(limits=(joint, limit(kind="host_check"))))
    assert rows_with(text, "Leaf")[0]["Legal domain"] == "baseM > 0 (this example only)\nwith other fields: see limits"
    assert text.count(joint.predicate) == 1


def test_rules_that_one_line_checks_share_a_row(tmp_path):
    limits = tuple(f.Limit("observed_limit", "host_check", f"only if {x} > 0", f"{x} > 0", at(33)) for x in "mn")
    (row,) = rows_with(report(tmp_path, candidate(limits=limits)), "Must hold")
    assert row == {"Kind": "host_check\nthis example only", "Must hold": "m > 0; n > 0", "Where": "kernel.h:33"}


def test_a_long_signature_is_wrapped_and_keeps_its_tokens(tmp_path):
    signature = f"void Entry({', '.join(f'GM_ADDR operand{n}' for n in range(20))})"
    (block,) = fences(report(tmp_path, candidate(entry=f.Entry("Entry", at(1, ENTRY), signature))), "cpp")
    assert block.split() == signature.split()
    assert max(map(len, block.split("\n"))) < 120
