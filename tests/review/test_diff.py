"""What `investigate diff` calls a change, and what it does not."""

import json

import pytest
from msgspec import Struct
from msgspec.structs import astuple, replace
from reports import full_result, headings, rows_with, valid_sarif
from small_surveys import ENTRY, at, candidate, investigate, launches, limit, members, traits, write_checkout
from typer.testing import CliRunner

from investigator import findings as f
from investigator.checkout.project import EXPORT_NAME
from investigator.cli.app import app
from investigator.inquiry.brief import Brief, Partition
from investigator.report.export import encode_export
from investigator.review.diff import Diff, described, diff_exports, summary_lines

BASE = candidate()
MMAD = f.CatalogItem("block_mmad", "Mmad", at(4), "Mmad<Plain>", True, "", (), (("a", "int", 5), ("b", "int", 6)))


def compare(root, old, new, old_catalog=(), new_catalog=()):
    sides = ((old, old_catalog), (new, new_catalog))
    return diff_exports(*(investigate(root, *each, found={"catalog": items}).export for each, items in sides))


def lines(diff):
    return [f"{change.sign} {change.topic} {described(change)}" for change in diff.changes]


def shifted(value, by):
    if isinstance(value, f.Site):
        return f.Site(value.path, value.line + by)
    if isinstance(value, Struct):
        return type(value)(**dict(zip(value.__struct_fields__, shifted(astuple(value), by), strict=True)))
    return tuple(shifted(item, by) for item in value) if isinstance(value, tuple) else value


def test_moved_lines_are_no_change_and_no_id_vanishes(tmp_path):
    write_checkout(tmp_path / "new", blank_lines=3)
    old, new = investigate(tmp_path / "old", BASE).export, investigate(tmp_path / "new", shifted(BASE, 3)).export
    assert old != new
    assert diff_exports(old, new) == Diff((), ())
    assert list(summary_lines(diff_exports(old, new))) == ["Since the last report: no changes."]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"instantiations": launches((), ("half",))}, ["~ assembly instantiations: also <half>"]),
        ({"traits": traits(numeric="mx")}, ["~ assembly numeric: plain -> mx"]),
        ({"gaps": (f.Gap("kernel_entry", "lost", ()),)}, ["~ assembly status: complete -> partial"]),
        ({"fields": (*BASE.fields, f.Field("extra", "int", at(28), 2))}, ["+ params_field extra: int"]),
        ({"fields": (replace(BASE.fields[0], type="int"), BASE.fields[1])}, ["~ params_field baseM: uint32_t -> int"]),
        (
            {"fields": (replace(BASE.fields[1], position=0), replace(BASE.fields[0], position=1))},
            ["~ params_order Params: baseM, shape[2] -> shape[2], baseM"],
        ),
        (
            {"mappings": (f.Mapping("baseM", "tiling.baseN", "tiling.baseN", (at(34, ENTRY),)),)},
            ["~ mapping baseM: tiling.baseM -> tiling.baseN"],
        ),
        ({"reads": ()}, ["- reader baseM: Lib::Kernel::Run"]),
        (
            {"api_calls": (replace(BASE.api_calls[0], routing="Route<L2>"),)},
            ["~ route Copy GM2L1 in Run: Route<GM> -> Route<L2>"],
        ),
        ({"limits": (limit(), limit("k > 0"))}, ["+ limit k > 0: observed_limit, assert"]),
        (
            {"tilings": (replace(BASE.tilings[0], fields=(replace(BASE.tilings[0].fields[0], offset=4),)),)},
            ["~ tiling_field tiling.baseM: uint32_t at byte 0 -> uint32_t at byte 4"],
        ),
    ],
)
def test_each_kind_of_change_is_named_and_nothing_else(tmp_path, changed, expected):
    assert lines(compare(tmp_path, [BASE], [candidate(**changed)])) == expected


def test_another_member_is_a_change_to_the_same_entry_and_its_ids_vanish(tmp_path):
    other = f.Member("block_mmad", "resolved", "Lib::Deep", "class Deep", at(9))
    diff = compare(tmp_path, [BASE], [candidate(members=members(block_mmad=other))])
    (line,) = lines(diff)
    assert line.startswith("~ assembly block_mmad: class block_mmad in ops-tensor/include/kernel.h -> class Deep in")
    old_id = investigate(tmp_path, BASE).evaluation.candidate_id
    assert list(summary_lines(diff))[-1].startswith(f"IDs that vanished: {old_id}, ")


def test_entries_come_and_go(tmp_path):
    assert lines(compare(tmp_path, [BASE], [candidate("New", 2)])) == ["- assembly Entry", "+ assembly New"]


def test_a_change_that_candidates_share_is_listed_once(tmp_path):
    old, new = ([candidate(f"E{n}", n, **changed) for n in (1, 2, 3)] for changed in ({}, {"limits": ()}))
    (change,) = compare(tmp_path, old, new).changes
    assert (change.change, len(change.object_ids), change.line) == ("removed", 3, 33)


@pytest.mark.parametrize(
    ("catalog", "expected"),
    [
        ((MMAD, replace(MMAD, head="Mmad<StreamK>", site=at(9))), ["+ specialization Mmad<StreamK>"]),
        ((), ["- specialization Mmad<Plain>"]),
        ((replace(MMAD, condition="N > 1"),), ["~ specialization condition: none -> N > 1"]),
        ((replace(MMAD, params=MMAD.params[::-1]),), ["~ params_order Params: a, b -> b, a"]),
        (
            (replace(MMAD, params=(("z", "int", 7), *MMAD.params)),),
            ["+ params_field z: int", "~ params_order Params: a -> z, a"],
        ),
        ((replace(MMAD, params=MMAD.params[:1]),), ["- params_field b: int"]),
    ],
)
def test_the_catalog_counts_with_no_candidate(tmp_path, catalog, expected):
    assert lines(compare(tmp_path, [], [], (MMAD,), catalog)) == expected


def test_a_candidate_that_a_brief_leaves_shallow_was_not_removed(tmp_path):
    brief = Brief(demand_partitions=(Partition(id="P1", numeric="mx"),))
    diff = diff_exports(investigate(tmp_path, BASE).export, investigate(tmp_path, BASE, brief=brief).export)
    assert lines(diff) == ["~ setting partitions: none -> P1"]
    assert diff.vanished_ids


def run_diff(*arguments, status=0):
    result = CliRunner().invoke(app, ["diff", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_the_command_writes_each_format_and_needs_no_checkout(tmp_path):
    old, new = tmp_path / "old.json", tmp_path / EXPORT_NAME
    old.write_bytes(encode_export(investigate(tmp_path / "source", BASE).export))
    new.write_bytes(encode_export(full_result(tmp_path / "source", "|`<b>\n# \x1b")))
    assert run_diff(old, old) == "No changes.\n"
    outputs = {name: run_diff(old, new, "--format", name) for name in ("text", "json", "markdown", "sarif")}
    assert all(output.replace("\n", "").isprintable() for output in outputs.values())
    assert run_diff(old, "--project-root", tmp_path) == outputs["text"]
    changes = json.loads(outputs["json"])["changes"]
    assert "  + Fused\n" in outputs["text"]
    assert headings(outputs["markdown"], 3) == ["Settings", "Assemblies", "Specializations"]
    assert (
        len(rows_with(outputs["markdown"], "Change")) == len(valid_sarif(outputs["sarif"])["results"]) == len(changes)
    )


def test_a_missing_or_damaged_export_is_bad_input(tmp_path):
    (tmp_path / "cut.json").write_text('{"schema_version": 1}')
    assert "error[no-report]" in run_diff(tmp_path / "lost.json", tmp_path / "cut.json", status=2)
    assert "is damaged" in run_diff(tmp_path / "cut.json", tmp_path / "cut.json", status=2)
