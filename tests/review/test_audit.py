"""Each rule of the audit catches a good result that was damaged."""

import json
import shutil

import msgspec
import pytest
from msgspec.structs import replace
from projects import snapshot
from reports import MARKDOWN, full_result, headings, publish, rows_with, valid_sarif
from small_surveys import CONFIRMED, KERNEL, PAGE, candidate, investigate, write_checkout
from typer.testing import CliRunner

from investigator.checkout.gate import Problem
from investigator.checkout.project import EXPORT_NAME, REPORT_NAME
from investigator.cli.app import app
from investigator.report.export_model import Export
from investigator.report.markdown import render_report
from investigator.review.notices import GAPS, RULES


def audit(root, *arguments, status=0):
    result = CliRunner().invoke(
        app, ["audit", "--project-root", str(root), *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


def findings(root, *arguments):
    return json.loads(audit(root, "--format", "json", *arguments, status=1))["findings"]


def codes(root, *arguments):
    return {finding["code"] for finding in findings(root, *arguments)}


@pytest.fixture
def good(tmp_path):
    publish(tmp_path, full_result(tmp_path))
    return tmp_path


def setting(path, value):
    """A damage that sets one field, such as `questions.0.evidence_ids`. A callable value is given the export."""

    def damage(export):
        *parents, last = (int(step) if step.lstrip("-").isdigit() else step for step in path.split("."))
        holder = export
        for step in parents:
            holder = holder[step]
        holder[last] = value(export) if callable(value) else value

    return damage


def page_ref(export):
    return next(row["evidence_id"] for row in export["evidence_ledger"] if row["canonical_path"].endswith(PAGE))


def without(kind):
    return setting("questions", lambda export: [q for q in export["questions"] if q["question_kind"] != kind])


# Evaluations 0 and 1 are of one complete candidate, 2 and 3 of a partial one, and 4 of a ready one.
FIRST, PARTIAL, READY = (f"candidate_evaluations.{at}" for at in (0, 2, 4))
DAMAGES = [
    ("export-shape", setting(f"{FIRST}.candidate_result", "unsupported")),
    ("export-shape", lambda export: export.pop("scope")),
    ("duplicate-id", lambda export: export["questions"].append(export["questions"][0])),
    ("dangling-id", setting("field_facts.0.consumers.0.source_ref", "E-nothing")),
    ("dangling-id", setting("questions.0.unresolved_fact_id", "U-nothing")),
    ("dangling-id", setting("questions.0.related_requirement_ids", ["R9"])),
    ("dangling-id", setting("evidence_ledger", [])),
    ("outside-checkout", setting("evidence_ledger.-1.canonical_path", "operators/mine/kernel.h")),
    ("outside-checkout", setting("evidence_ledger.-1.canonical_path", f"ops-tensor/../{EXPORT_NAME}")),
    ("lead-as-fact", setting("evidence_ledger.0.evidence_basis", "source_observed")),
    ("lead-as-fact", setting(f"{PARTIAL}.assembly_members.1.source_ref", page_ref)),
    ("lead-as-fact", setting("api_facts.0.source_refs", lambda export: [page_ref(export)])),
    ("uncited-fact", setting("buffer_facts.0.source_refs", [])),
    ("uncited-fact", setting("observations.0.source_refs", [])),
    ("no-witness", setting(f"{READY}.assembly_witness.witness_kind", "none")),
    ("no-witness", setting(f"{READY}.assembly_witness.concrete_instantiation", [])),
    ("no-witness", setting(f"{FIRST}.assembly_witness.concrete_instantiation.0.source_refs", [])),
    (
        "joined-members",
        setting(f"{READY}.assembly_members.3", lambda e: e["candidate_evaluations"][0]["assembly_members"][3]),
    ),
    (
        "joined-members",
        setting(f"{READY}.assembly_members.3.source_ref", lambda e: e["evidence_ledger"][-1]["evidence_id"]),
    ),
    (
        "joined-instantiations",
        setting(f"{FIRST}.assembly_witness.concrete_instantiation.0.traits.topology", ["grouped"]),
    ),
    ("joined-instantiations", setting("discoveries.-1.candidate_result", "found")),
    ("assembly-status", setting(f"{PARTIAL}.assembly_status", "complete")),
    ("assembly-status", setting(f"{PARTIAL}.structural_gaps", [])),
    ("assembly-status", setting(f"{READY}.assembly_members.4.status", "unknown")),
    ("assembly-status", lambda export: export["candidate_evaluations"][4]["assembly_members"].pop()),
    ("readiness", setting(f"{FIRST}.object_readiness", "ready")),
    ("readiness", setting(f"{PARTIAL}.object_readiness", "partial")),
    ("unanswered-question", setting("questions.0.evidence_ids", [])),
    ("unanswered-question", setting("questions.1.unresolved_fact_id", None)),
    ("unanswered-question", setting("unresolved_source_facts.0.why_unresolved", "")),
    ("unanswered-question", setting("unresolved_source_facts.0.searched_frontier", [])),
    ("unasked-question", without("limits")),
    ("unasked-question", without("partition")),
    ("unasked-question", lambda export: export["brief"]["requirements"].append({"id": "R4", "text": "more"})),
    ("unfounded-absence", setting("api_facts.0.evidence_status", "unsupported")),
    ("unfounded-absence", setting(f"{READY}.assembly_members.6.source_ref", None)),
    ("example-as-domain", setting("field_facts.1.legal_domain_or_predicate", "any value")),
    ("example-as-domain", setting("field_facts.1.observed_value_scope", "")),
    ("verdict", setting("selected_scenario", "one")),
    ("verdict", setting(f"{FIRST}.assembly_witness.device_verified", True)),
    ("verdict", setting("discoveries.0.rank", 1)),
    ("machine-detail", setting("metadata.project_root", "/home/someone/project")),
    ("machine-detail", setting("metadata.commit", "abc")),
    ("machine-detail", setting("audit.audit_notes", ["made on 2026-05-01T10:00"])),
    ("machine-detail", setting("audit.audit_notes", ["at " + "ab12" * 10])),
    ("machine-detail", setting(f"{FIRST}.source_frontier", ["/src/kernel.h"])),
    ("budget", setting("scope.candidate_expansion_log", lambda export: export["scope"]["candidate_expansion_log"] * 2)),
    ("budget", setting("scope.supplement_history", lambda export: export["scope"]["supplement_history"] * 2)),
    ("gate-record", setting("metadata.read_only_source_region_status.project_blaze_copy", "blocking")),
    ("gate-record", setting("audit.audit_checklist.recursive_submodules_confirmed", False)),
    ("citation-changed", setting("evidence_ledger.3.quoted_text", "never written")),
    ("citation-changed", setting("evidence_ledger.3.location.end_line", 999)),
    ("citation-moved", setting("evidence_ledger.3.location", {"line": 0, "end_line": 0})),
]


@pytest.mark.parametrize(("code", "damage"), DAMAGES)
def test_a_damaged_export_is_caught_even_with_a_report_to_match(good, code, damage):
    export = json.loads((good / EXPORT_NAME).read_bytes())
    damage(export)
    (good / EXPORT_NAME).write_text(json.dumps(export, indent=2))
    if code != "export-shape":
        (good / REPORT_NAME).write_text(render_report(msgspec.convert(export, Export), "ops-tensor"), encoding="utf-8")
    found = codes(good)
    assert code in found
    assert "report-differs" not in found


def test_every_rule_has_a_damage():
    assert {code for code, _ in DAMAGES} | {"report-differs", "report-links"} == set(RULES)


@pytest.mark.parametrize("briefed", [True, False])
def test_a_good_result_passes_with_no_ledger_and_nothing_is_written(tmp_path, briefed):
    publish(tmp_path, full_result(tmp_path, briefed=briefed))
    before = snapshot(tmp_path)
    assert "Audit passed. Findings: 0." in audit(tmp_path)
    assert snapshot(tmp_path) == before


def test_a_bom_crlf_and_indentation_are_no_change(good):
    source = good / "ops-tensor" / KERNEL
    source.write_text(source.read_text().replace("  ", "\t"))
    for path in (source, good / REPORT_NAME, good / EXPORT_NAME):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    audit(good)


def test_an_edited_line_is_found_at_its_place(good):
    source = good / "ops-tensor" / KERNEL
    source.write_text(source.read_text().replace("kernel_line_31", "other"))
    (finding,) = findings(good)
    assert (finding["code"], finding["path"], finding["line"]) == ("citation-changed", f"ops-tensor/{KERNEL}", 31)
    assert finding["message"] == "quoted: kernel_line_31(); -- now has: other();"
    assert finding["requirement_ids"] == ["R1", "R2"]


def test_moved_lines_and_a_lost_file_are_one_finding_for_each_file(good):
    write_checkout(good, blank_lines=3)
    (good / "ops-tensor" / KERNEL).unlink()
    assert [finding["code"] for finding in findings(good)] == [*["citation-moved"] * 3, "citation-changed"]


def test_a_link_that_leaves_the_checkout_is_not_followed(good):
    source = good / "ops-tensor" / KERNEL
    source.symlink_to(source.rename(good / "outside.h"))
    assert codes(good) == {"outside-checkout"}


def test_an_edited_report_is_found_at_its_line(good):
    lines = (good / REPORT_NAME).read_text(encoding="utf-8").split("\n")
    lines.insert(4, "Candidate 1 is the best.")
    (good / REPORT_NAME).write_text("\n".join(lines), encoding="utf-8")
    assert [(f["code"], f["path"], f["line"]) for f in findings(good)] == [("report-differs", REPORT_NAME, 5)]


def test_a_report_copied_to_another_folder_has_only_its_links_wrong(good):
    (good / "docs").mkdir()
    for name in (REPORT_NAME, EXPORT_NAME):
        shutil.copy(good / name, good / "docs")
    assert codes(good, "--out-dir", good / "docs") == {"report-links"}


def test_a_broken_record_is_found_at_its_line_of_the_export(good):
    export = good / EXPORT_NAME
    lines = export.read_text(encoding="utf-8").split("\n")
    at = next(at for at, line in enumerate(lines) if line.startswith('{"candidate_evaluation_id"'))
    lines[at] = lines[at].replace('"object_readiness":"blocked"', '"object_readiness":"ready"')
    export.write_text("\n".join(lines), encoding="utf-8")
    assert ("readiness", EXPORT_NAME, at + 1) in [(f["code"], f["path"], f["line"]) for f in findings(good)]


@pytest.mark.parametrize("gap", [name for name in GAPS if name != "blocking"])
def test_a_gap_is_listed_and_fails_only_when_asked(good, gap):
    assert f"[{gap}]" in audit(good, "--fail-on", "blocking")
    assert f"{gap} (fails)" in audit(good, "--fail-on", f"Blocking, {gap}", status=1)


def test_a_blocking_gate_is_a_gap(tmp_path):
    gate = replace(CONFIRMED, checkout_consistency="blocking", problems=(Problem("no-git", "No git.", "Install it."),))
    publish(tmp_path, investigate(tmp_path, candidate(), gate=gate).export)
    assert "[blocking] no-git: No git. Install it." in audit(tmp_path, "--fail-on", "partial", "--fail-on", "unknown")
    audit(tmp_path, "--fail-on", "all", status=1)


def test_gaps_are_listed_by_requirement(good):
    first, second, third, other = audit(good).split("\n\n")[:4]
    assert third.startswith("Requirement R3 (no partition)")
    assert first.count("[partial]") == second.count("[partial]") == 1
    assert first.startswith("Requirement R1 (P1 found)")
    assert second.startswith("Requirement R2 (P2 not_found)")
    assert ("U-Q1" in first, "U-Q1" in second, "[not-found] P2" in second) == (True, False, True)
    assert "[checklist] request_projection_complete" in other


def test_sarif_is_valid_and_only_what_fails_is_an_error(good):
    (good / "ops-tensor" / KERNEL).write_text("")
    run = valid_sarif(audit(good, "--format", "sarif", "--fail-on", "partial", status=1))
    levels = {result["ruleId"]: result["level"] for result in run["results"]}
    assert (levels["citation-changed"], levels["partial"], levels["unknown"]) == ("error", "error", "note")
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert (good / result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]).is_file()


def test_awkward_text_stays_text_in_every_format(tmp_path):
    word = "|`<b>\n# \x1b[2J\x9b\u202e{"
    publish(tmp_path, full_result(tmp_path, word))
    outputs = {name: audit(tmp_path, "--format", name) for name in ("text", "json", "markdown", "sarif")}
    assert all(output.replace("\n", "").isprintable() for output in outputs.values())
    assert json.loads(outputs["json"])["requirements"][0]["text"] == f"{word}plain{word}"
    valid_sarif(outputs["sarif"])
    assert (len(headings(outputs["markdown"], 1)), len(headings(outputs["markdown"], 3))) == (0, 4)
    assert "<b>" not in MARKDOWN.render(outputs["markdown"])
    assert {row["Code"] for row in rows_with(outputs["markdown"], "Code")} == set(GAPS) - {"blocking"}


def test_many_gaps_are_cut_short_for_a_person_and_whole_for_a_program(tmp_path):
    publish(tmp_path, investigate(tmp_path, *(candidate(f"E{n}", n, syncs=()) for n in range(1, 14))).export)
    assert "And 3 more unknown" in audit(tmp_path)
    assert sum(gap["code"] == "unknown" for gap in json.loads(audit(tmp_path, "--format", "json"))["gaps"]) == 13


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "error[no-report]"),
        ("<<<<<<< HEAD", "is not JSON"),
        ("[]", "is not the export"),
        ('{"schema_version": 7}', "schema_version 7"),
    ],
)
def test_what_is_no_export_is_bad_input(good, content, message):
    (good / EXPORT_NAME).unlink()
    if content:
        (good / EXPORT_NAME).write_text(content)
    assert message in audit(good, status=2)


def test_a_mistyped_gap_gets_the_nearest(good):
    assert 'Did you mean "unknown"?' in audit(good, "--fail-on", "unknowns", status=2)
