"""The main command on a small checkout: outputs, exit statuses, errors and reruns."""

import os
import shutil
import subprocess

import pytest
from projects import COMMAND, commit, demo_project, export_of, run, snapshot, write

import investigator
from investigator.checkout.project import ANSWERS_NAME, EXPORT_NAME, LEDGER_NAME, REPORT_NAME

OUTPUTS = {EXPORT_NAME, LEDGER_NAME, REPORT_NAME}
BRIEF = "requirements: [{id: R1, text: FP16}]\ndemand_partitions: [{id: P1, dtype: {a: FP16}}]\n"


@pytest.fixture
def root(tmp_path):
    return demo_project(tmp_path / "project", clone=True)


def texts(folder):
    return [(folder / name).read_bytes() for name in (REPORT_NAME, EXPORT_NAME)]


def settings(root):
    return export_of(root)["metadata"]["settings"]


def test_a_confirmed_run_writes_three_files_and_nothing_else(root):
    before = snapshot(root)
    output = run(root)
    after = snapshot(root)
    assert after.keys() - before.keys() == OUTPUTS
    assert before.items() <= after.items()
    assert "3 candidates on dav-3510 (assumed): 3 complete, 0 partial." in output
    assert all(name in output for name in OUTPUTS)
    assert export_of(root)["metadata"]["source_version_status"] == "consistent"


def test_a_blocking_gate_exits_3_and_the_flag_changes_only_that(root):
    commit(root / "ops-tensor")
    assert "return this branch to its upstream" in run(root, status=3)
    blocking = texts(root)
    assert b"blocking" in blocking[0][:1000].lower()
    run(root, "--allow-unverified")
    assert texts(root) == blocking
    run(root, status=3)


def test_a_new_operators_folder_is_created(root):
    (root / "operators/quant_matmul").mkdir(parents=True)
    assert "Similar ones: quant_matmul" in run(root, "--operator", "quant_matmull")
    assert set(os.listdir(root / "operators/quant_matmull/docs/blaze")) == OUTPUTS
    assert "--operator quant_matmull  (has a report)" in run(root, status=2)


def test_two_folders_and_hash_seeds_give_the_same_bytes(tmp_path):
    results = []
    for seed, name in enumerate(["a", "别的 folder/deeper"]):
        root = demo_project(tmp_path / name, clone=True)
        arguments = ["--project-root", root, "--brief", write(root / "brief.yaml", BRIEF)]
        arguments += ["--operator", "mm", "-I", root / "ops-tensor/include"]
        environment = os.environ | {"PYTHONHASHSEED": str(seed), "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
        subprocess.run([*COMMAND, *arguments], check=True, capture_output=True, env=environment)
        results.append(texts(root / "operators/mm/docs/blaze"))
    assert results[0] == results[1]
    assert not any(str(tmp_path).encode() in text for text in results[0])


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--target-chip Ascend950 --npu-arch dav-2201", "contradictory-chip"),
        ("--target-chip Future1", "unknown-chip"),
        ("-I operators", "no-include-dir"),
        ("-D 1A", "bad-define"),
        ("--cann-version \udcff", "bad-flag"),
        ("--lang fr", "bad-language"),
        ("--brief absent.yaml", "bad-brief"),
        ("--out-dir ops-tensor/docs", "read-only-region"),
        ("brief", "misplaced-option"),
    ],
)
def test_bad_input_is_one_message_and_writes_nothing(root, monkeypatch, arguments, code):
    monkeypatch.chdir(root)
    before = snapshot(root)
    output = run(root, "--operator", "new", *arguments.split(), status=2)
    assert output.startswith(f"error[{code}]: ")
    assert snapshot(root) == before


def test_user_text_cannot_drive_the_terminal(root):
    output = run(root, "--target-chip", "\x1b[2Jchip\u202e", status=2)
    assert "\\x1b[2Jchip\\u202e" in output


@pytest.mark.parametrize("lost", [None, LEDGER_NAME, EXPORT_NAME])
def test_a_rerun_reuses_the_settings_from_either_file(root, lost):
    flags = "--target-chip Ascend950 --npu-arch dav-3510 --cann-version 9.0 -I include -D A=1 --lang zh"
    run(root, *flags.split(), "--brief", write(root / "brief.yaml", BRIEF))
    first = texts(root)
    if lost:
        (root / lost).unlink()
    output = run(root)
    assert f"Reusing the recorded settings: {flags}" in output
    assert "Reusing the brief brief.yaml" in output
    assert texts(root) == first
    assert not list(root.glob("*.kept-*"))


def test_flags_override_the_record_and_fresh_drops_it(root):
    run(root)
    plain = texts(root)
    run(root, "--target-chip", "Ascend950", "-D", "A", "-I", "include")
    run(root, "--npu-arch", "9201", "-D", "B")
    chosen = settings(root)
    assert [chosen[key] for key in ("target_chip", "npu_arch", "defines", "include_dirs")] == [
        None, "dav-9201", ["B"], ["include"]
    ]  # fmt: skip
    assert "Reusing" not in run(root, "--fresh")
    assert texts(root) == plain


@pytest.mark.parametrize("place", ["project/brief.yaml", "outside.yaml"])
def test_a_rerun_reads_the_brief_as_it_is_now_else_the_recorded_copy(root, place):
    brief = write(root.parent / place, BRIEF)
    run(root, "--brief", brief)
    write(brief, BRIEF.replace("a: FP16", "a: BF16"))
    run(root)
    assert export_of(root)["brief"]["demand_partitions"][0]["dtype"] == {"a": "bfloat16_t"}
    edited = texts(root)
    brief.unlink()
    assert "the recorded copy of the brief" in run(root)
    assert texts(root) == edited


def test_the_briefs_chip_yields_to_a_flag_until_the_brief_changes_it(root):
    def chip_after(*arguments):
        run(root, *arguments)
        return settings(root)["target_chip"]

    brief = write(root / "brief.yaml", "target_chip: ascend950")
    assert chip_after("--brief", brief) == "Ascend950"
    assert chip_after("--target-chip", "ascend960") == "Ascend960"
    assert chip_after() == "Ascend960"
    write(brief, "target_chip: ascend910b")
    assert chip_after() == "Ascend910B"
    write(brief, "target_chip:")
    assert chip_after() is None


def test_a_recorded_include_dir_that_is_gone(root):
    (root / "ops-tensor/empty").mkdir()
    run(root, "-I", "empty")
    shutil.rmtree(root / "ops-tensor/empty")
    assert "--fresh" in run(root, status=2)


def test_a_supplement_may_be_repeated_but_not_replaced(root):
    supplement = BRIEF + "supplement_scope: {semantic_questions: Who reads baseM?}"
    run(root, "--brief", write(root / "brief.yaml", supplement))
    run(root)
    write(root / "brief.yaml", supplement.replace("baseM", "baseN"))
    before = snapshot(root)
    assert "error[second-supplement]" in run(root, status=2)
    assert snapshot(root) == before


def test_the_answers_file_is_read_and_left_alone(root):
    run(root)
    question = export_of(root)["questions"][0]["question_id"]
    citation = "{path: include/blaze/gemm/block/block_mmad.h, line: 1, quoted_text: '#pragma once'}"
    text = f"- {{question_id: {question}, statement: Yes., citations: [{citation}]}}"
    write(root / ANSWERS_NAME, text)
    run(root)
    assert export_of(root)["supplied_answers"][0]["quotes_verified"]
    assert (root / ANSWERS_NAME).read_text() == text


def test_a_rerun_prints_what_changed(root):
    run(root, "--allow-unverified")
    shutil.rmtree(root / "ops-tensor/examples/acl/grouped_matmul")
    assert "grouped_matmul_kernel" in run(root, "--allow-unverified")


def test_the_api_reports_its_phases(root):
    heard = []
    result = investigator.investigate(root, progress=lambda phase, done, total: heard.append(phase))
    assert list(result.seconds) == ["inputs", "gate", "listing", "survey", "ledger", "export", "report", "publish"]
    assert list(dict.fromkeys(heard)) == list(result.seconds)
    assert len(result.export.candidate_evaluations) == 3
    assert set(investigator.__all__) == set(investigator.api.__all__)


def test_help_loads_no_heavy_library():
    done = subprocess.run([COMMAND[0], "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--project-root" in done.stdout
    assert not loaded & {"networkx", "tree_sitter", "yaml", "rich", "msgspec", "sqlite3"}
