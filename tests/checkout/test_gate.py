"""The source gate, on real git repositories."""

import os
import shutil

import msgspec
import pytest
from projects import as_clone, commit, git, snapshot, write

from investigator.checkout.locate import locate
from investigator.checkout.verify import check_gate


@pytest.fixture
def checkout(tmp_path):
    checkout = tmp_path / "project" / "ops-tensor"
    write(checkout / "include/blaze/a.h", "struct A {};\n")
    write(checkout / ".gitignore", "build/\n")
    as_clone(checkout)
    return checkout


@pytest.fixture
def submodule(checkout, tmp_path):
    """include/tensor_api, which has a submodule of its own."""
    inner = commit(write(tmp_path / "inner/inner.h", "int inner;\n").parent)
    outer = commit(write(tmp_path / "outer/tensor.h", "int tensor;\n").parent)
    git(outer, "submodule", "add", inner, "inner")
    commit(outer)
    git(checkout, "submodule", "add", outer, "include/tensor_api")
    git(checkout, "submodule", "update", "--init", "--recursive")
    as_clone(checkout)
    return checkout / "include/tensor_api"


def gate_of(checkout):
    return check_gate(locate(checkout.parent))


def codes(checkout):
    return [problem.code for problem in gate_of(checkout).problems]


def test_a_clean_clone_is_confirmed(checkout):
    write(checkout / "build/ignored.o")
    gate = gate_of(checkout)
    assert (gate.checkout_consistency, gate.submodule_status, gate.blocking) == ("confirmed", "confirmed", False)
    assert [region.status for region in gate.regions] == ["confirmed", *["missing_for_exact_materialization"] * 2]


@pytest.mark.parametrize(
    ("url", "accepted"),
    [
        ("https://gitcode.com/cann/ops-tensor", True),
        ("https://name@GitCode.com/cann/ops-tensor.git/", True),
        ("git@gitcode.com:cann/ops-tensor.git", True),
        ("ssh://git@gitcode.com:22/cann/ops-tensor.git", True),
        ("http://gitcode.com/cann/ops-tensor.git", False),
        ("https://gitcode.com/someone/ops-tensor.git", False),
        ("https://gitcode.com/cann/ops-tensor-fork.git", False),
        ("https://gitcode.com.example.invalid/cann/ops-tensor.git", False),
        ("https://example.invalid/gitcode.com/cann/ops-tensor.git", False),
        ("/mirrors/gitcode.com/cann/ops-tensor", False),
    ],
)
def test_only_the_upstream_remote_is_accepted(checkout, url, accepted):
    git(checkout, "config", "remote.origin.url", url)
    assert codes(checkout) == ([] if accepted else ["other-remote"])


def test_a_remote_may_have_any_name_and_an_abbreviated_url(checkout):
    git(checkout, "remote", "rename", "origin", "Huawei")
    git(checkout, "config", "remote.Huawei.url", "gc:cann/ops-tensor")
    git(checkout, "config", "url.https://gitcode.com/.insteadOf", "gc:")
    assert codes(checkout) == []


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("switch -q --detach", "detached-head"),
        ("switch -q -c mine", "no-upstream"),
        ("update-ref -d refs/remotes/origin/master", "no-upstream"),
        ("commit -q --allow-empty -m Mine", "ahead-of-upstream"),
        ("rm -q include/blaze/a.h", "local-changes"),
        ("update-index --assume-unchanged include/blaze/a.h", "unwatched-files"),
        ("update-index --skip-worktree include/blaze/a.h", "unwatched-files"),
    ],
)
def test_what_blocks(checkout, command, code):
    git(checkout, *command.split())
    assert codes(checkout) == [code]


def test_being_behind_upstream_does_not_block(checkout):
    as_clone(checkout)
    git(checkout, "reset", "-q", "--hard", "HEAD~")
    assert codes(checkout) == []


def test_changed_and_untracked_files_are_named_whatever_the_configuration(checkout):
    git(checkout, "config", "status.showUntrackedFiles", "no")
    write(checkout / "include/blaze/a.h", "struct B {};\n")
    write(checkout / "新 文件.h")
    (problem,) = gate_of(checkout).problems
    assert problem.message == "ops-tensor/ has local changes: include/blaze/a.h, 新 文件.h."


def test_a_folder_of_the_projects_own_repository_is_no_work_tree(checkout):
    shutil.rmtree(checkout / ".git")
    as_clone(checkout.parent)
    assert codes(checkout) == ["not-a-work-tree"]
    (checkout / ".git").mkdir()
    assert codes(checkout) == ["not-a-work-tree"]
    assert gate_of(checkout).submodule_status == "unknown"


def test_a_link_to_a_clone_is_confirmed(checkout, tmp_path):
    (tmp_path / "ops-tensor").symlink_to(checkout)
    assert codes(tmp_path / "ops-tensor") == []


def test_no_git_on_the_machine(checkout, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    assert codes(checkout) == ["no-git"]


def test_a_damaged_repository_blocks_and_its_path_stays_out_of_the_gate(checkout, tmp_path):
    write(checkout / ".git/index", "not an index")
    assert codes(checkout) == ["git-failed"]
    assert str(tmp_path).encode() not in msgspec.json.encode(gate_of(checkout))


def test_the_variables_of_a_calling_hook_are_ignored(checkout, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other.git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "other-index"))
    assert codes(checkout) == []


def test_submodules_at_their_commits_are_confirmed(checkout, submodule):
    assert codes(checkout) == []


@pytest.mark.parametrize("name", [".", "inner"])
@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda folder: (shutil.rmtree(folder), folder.mkdir()), "submodule-absent"),
        (shutil.rmtree, "submodule-absent"),
        (commit, "submodule-moved"),
        (lambda folder: write(folder / "extra.h"), "local-changes"),
    ],
)
def test_a_submodule_at_any_depth_can_block(checkout, submodule, name, damage, code):
    git(checkout, "config", "submodule.include/tensor_api.ignore", "all")
    damage(submodule / name)
    assert codes(checkout) == [code]
    assert gate_of(checkout).submodule_status == "blocking"


def test_git_writes_nothing_and_runs_no_configured_program(checkout, submodule, tmp_path):
    ran = tmp_path / "ran"
    program = write(tmp_path / "hooks/post-index-change", f"#!/bin/sh\ntouch '{ran}'\ncat\n")
    program.chmod(0o755)
    for number, tree in enumerate((checkout, submodule, submodule / "inner")):
        write(tree / git(tree, "rev-parse", "--git-path", "info/attributes").strip(), f"*.h filter=My.{number}\n")
        git(tree, "config", "core.hooksPath", program.parent)
        git(tree, "config", f"filter.My.{number}.required", "true")
        for key in (f"filter.My.{number}.clean", f"filter.My.{number}.process", "core.fsmonitor"):
            git(tree, "config", key, program)
    for header in checkout.rglob("*.h"):
        os.utime(header, (1, 1))  # git must now read each file, and would refresh its index
    before = snapshot(checkout)
    assert codes(checkout) == []
    assert not ran.exists()
    assert snapshot(checkout) == before


@pytest.fixture
def copy(checkout):
    copy = checkout.parent / "operators/mm/op_kernel/include/blaze"
    shutil.copytree(checkout / "include/blaze", copy)
    return copy


def test_an_equal_copy_is_confirmed(checkout, copy):
    write(copy / ".git", "gitdir: elsewhere")
    region = gate_of(checkout).regions[1]
    assert region.status == "confirmed"
    assert region.evidence_refs == ("ops-tensor/include/blaze", "operators/mm/op_kernel/include/blaze")


@pytest.mark.parametrize(
    ("damage", "file"),
    [
        (lambda copy: write(copy / "a.h", "struct B {};\n"), "a.h"),
        (lambda copy: write(copy / "sub/extra.h"), "sub/extra.h"),
        (lambda copy: (copy / "a.h").rename(copy / "b.h"), "a.h"),
        (lambda copy: (copy / "loop").symlink_to(copy), "loop"),
    ],
)
def test_a_different_copy_blocks(checkout, copy, damage, file):
    damage(copy)
    gate = gate_of(checkout)
    assert (gate.blocking, gate.checkout_consistency, gate.regions[1].status) == (True, "confirmed", "blocking")
    assert gate.regions[1].evidence_refs[0] == f"operators/mm/op_kernel/include/blaze/{file}"
