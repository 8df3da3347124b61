"""`investigate resolve` and `investigate check`, from real source to the terminal."""

import pytest
from lookups import CROSSED, ENTRY, MMAD, answer, ask, below, cells, investigated_demo, names, own_wrapper
from projects import demo_project, run, snapshot, write
from reports import valid_sarif

BLOCK = "Blaze::Gemm::Block::BlockMmad<{}, half, ND, {}, ND, half, ND>"
TILED = "Blaze::Gemm::MatmulTiled<>"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A project that has no report."""
    monkeypatch.chdir(tmp_path)
    return demo_project(tmp_path)


@pytest.mark.parametrize("file", [ENTRY, f"ops-tensor/{ENTRY}", "matmul.cpp"])
def test_a_made_up_type_is_resolved_and_labelled(root, file):
    (tree,) = answer(root, "resolve", BLOCK.format(TILED, "half"), "--in", file)
    assert tree["kind"] == "hypothetical"
    assert [(node["path"], node["line"]) for node in below(tree, "would select")] == [(MMAD, 6)]
    assert "AType_ = half" in names(tree, "binds")
    assert below(tree, "would trip") == []


def test_a_tripped_assertion_and_a_rejected_rival_have_their_lines(root):
    (tree,) = answer(root, "resolve", BLOCK.format(TILED, "float"), "--in", ENTRY)
    assert [(node["path"], node["line"]) for node in below(tree, "would trip")] == [(MMAD, 15)]
    assert [(node["path"], node["line"]) for node in below(tree, "would select")] == [(MMAD, 6)]
    (tree,) = answer(root, "resolve", BLOCK.format("int", "half"), "--in", ENTRY)
    assert below(tree, "would select") == []
    assert [(node["path"], node["children"][0]["kind"]) for node in below(tree, "rival")] == [(MMAD, "rejected")]


def test_the_recorded_settings_are_reused(root):
    write(root / "ops-tensor/include/pick.h", "#if __NPU_ARCH__ == 2201\nusing T = PICKED;\n#endif\nstruct A {};\n")
    assert below(answer(root, "resolve", "T", "--in", "pick.h")[0], "unknown")
    run(root, "--allow-unverified", "--npu-arch", "dav-2201", "-D", "PICKED=A")
    assert answer(root, "resolve", "T", "--in", "pick.h")[0]["name"] == "A"
    assert answer(root, "resolve", "T", "--in", "pick.h", "-D", "PICKED=float")[0]["name"] == "float"
    assert below(answer(root, "resolve", "T", "--in", "pick.h", "--npu-arch", "dav-3510")[0], "unknown")


def test_an_include_root_settles_a_header_that_two_folders_have(root):
    for folder in ("one", "two"):
        write(root / "ops-tensor" / folder / "block/twin.h", "struct Twin {};\n")
    file = write(root / "mine.h", '#include "block/twin.h"\n')
    assert cells(answer(root, "check", file), "code") == ["undecided"]
    assert answer(root, "check", file, "-I", "two") == []
    write(root / "ops-tensor/two/kernel/only.h")
    write(file, '#include "block/twin.h"\n#include "kernel/only.h"\n')
    assert answer(root, "check", file) == []
    write(root / "ops-tensor/one/kernel/other.h")
    write(file, '#include "block/twin.h"\n#include "kernel/only.h"\n#include "kernel/other.h"\n')
    assert cells(answer(root, "check", file), "code") == ["undecided"]


def test_a_sound_wrapper_passes_with_its_notes(root):
    printed = ask(root, "check", own_wrapper(root)).stdout
    assert "note: mmadParams.l1Stages is read" in printed
    assert f"\n  ops-tensor/{MMAD}:32: note: " in printed
    assert printed.splitlines()[-1].startswith("0 errors, ")


def test_an_error_reads_like_a_compilers_and_exits_1(root):
    own_wrapper(root, CROSSED)
    first = ask(root, "check", "operators/mine/op_kernel", status=1).stdout.splitlines()[0]
    assert first.startswith("operators/mine/op_kernel/mine.cpp:12: error: ")
    assert first.endswith("[crossed-fields]")


def test_instantiations_that_fail_alike_give_one_message(root):
    rows = answer(root, "check", own_wrapper(root, (TILED, "int")), status=1)
    errors = cells([row for row in rows if row["severity"] == "error"], "code", "message", "line")
    assert len(errors) == len(set(errors))
    assert {code for code, _, _ in errors} == {"no-viable-specialization"}
    assert ("detail", "no-viable-specialization", f"ops-tensor/{MMAD}") in cells(rows, "severity", "code", "path")


def test_sarif_is_valid_and_from_the_project_root_wherever_it_is_run(root, monkeypatch):
    folder = own_wrapper(root, CROSSED)
    with (folder / "matmul_tiling.h").open("a") as header:
        header.write('#include "blaze/gemm/absent.h"\n')
    monkeypatch.chdir(folder)
    results = valid_sarif(ask(root, "check", "mine.cpp", "--format", "sarif", status=1).stdout)["results"]
    uris = {each["ruleId"]: each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results}
    assert uris["missing-header"] == "operators/mine/op_kernel/matmul_tiling.h"


def test_a_wrappers_text_cannot_drive_the_terminal(root):
    file = write(root / "算子 a.h", '#include "blaze/\x1b[2J.h"\n')
    assert ask(root, "check", file, status=1).stdout.startswith("算子 a.h:1: error: blaze/\\x1b[2J.h")


def test_neither_command_changes_the_project(tmp_path):
    root = investigated_demo(tmp_path)
    folder = own_wrapper(root, CROSSED)
    before = snapshot(root)
    ask(root, "check", folder, status=1)
    ask(root, "resolve", TILED, "--in", ENTRY)
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["check", "operators/mine/op_kernal/mine.cpp"], "Nearest: op_kernel"),
        (["resolve", "a<<", "--in", ENTRY], "error[bad-type]"),
        (["resolve", "int", "--in", "matmull.cpp"], "Nearest: matmul.cpp"),
        (["resolve", "int", "--in", "operators/mine/op_kernel/mine.cpp"], "use `investigate check`"),
    ],
)
def test_a_mistake_is_an_error_with_advice(root, words, said):
    own_wrapper(root)
    assert said in ask(root, *words, status=2).stderr
