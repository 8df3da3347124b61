"""A warm run gives a cold run's bytes, whatever happened to the checkout or to the cache."""

import os
import shutil

import pytest
from projects import demo_project, write

from investigator import investigate
from investigator.checkout import cache
from investigator.survey import workers

MATMUL = "examples/acl/matmul/matmul.cpp"
TILING = "examples/acl/common/matmul_tiling.h"
SCHEDULER = "include/blaze/gemm/block/block_scheduler_rows.h"
KERNEL = "blaze/gemm/kernel/kernel_cube_only.h"
OTHER = "examples/acl/other/other.cpp"
PAGE = f"# Rows\n[source](../{SCHEDULER})\n## Params\n```\nstruct Params {{\n  float baseM;\n}};\n```\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return demo_project(tmp_path / "project")


@pytest.fixture
def jobs(monkeypatch):
    """The paths of the jobs that were not answered from the cache."""
    done, run = [], workers.Workers.run
    monkeypatch.setattr(workers.Workers, "run", lambda self, jobs: done.extend(j.path for j in jobs) or run(self, jobs))
    return done


def outputs(root, **flags):
    project = investigate(root, **flags).project
    return project.export.read_bytes(), project.report.read_bytes()


def entries(root):
    return list((root.parent / "cache/blaze-investigator").iterdir())


def replace(path, old, new):
    """An edit that keeps the file's time."""
    before, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "example": lambda tree: replace(tree / MATMUL, "{tiling.baseM, tiling.baseN,", "{tiling.baseN, tiling.baseM,"),
    "library": lambda tree: replace(tree / SCHEDULER, "baseM_ = params.baseM", "baseM_ = params.baseK"),
    "host code": lambda tree: replace(tree / TILING, "tiling.baseM = 128", "tiling.baseM = 256"),
    "deletion": lambda tree: (tree / SCHEDULER).unlink(),
    "rename": lambda tree: (tree / MATMUL).rename(tree / "examples/acl/matmul/other.cpp"),
    "shadow": lambda tree: write(tree / "examples/acl/matmul" / KERNEL, "\n" + (tree / "include" / KERNEL).read_text()),
    "new unit": lambda tree: write(tree / OTHER, (tree / MATMUL).read_text()),
    "page": lambda tree: write(tree / "docs/rows.md", PAGE),
    "unreadable": lambda tree: write(tree / SCHEDULER, "struct A {};".encode("utf-16")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_warm_run_equals_a_cold_one(root, change, monkeypatch):
    before = outputs(root)
    CHANGES[change](root / "ops-tensor")
    warm = outputs(root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(root.parent / "empty"))
    assert warm == outputs(root) != before


def test_a_setting_is_part_of_the_key(root):
    write(root / "ops-tensor" / MATMUL, f"#ifndef OFF\n{(root / 'ops-tensor' / MATMUL).read_text()}\n#endif\n")
    counts = [len(investigate(root, defines=defines).export.candidate_evaluations) for defines in ([], ["OFF"])]
    assert counts == [3, 2]


def test_only_the_edited_example_is_read_again(root, jobs):
    outputs(root)
    jobs.clear()
    outputs(root)
    assert jobs == []
    CHANGES["example"](root / "ops-tensor")
    outputs(root)
    assert set(jobs) == {MATMUL}


@pytest.mark.parametrize("change", CHANGES)
def test_undoing_a_change_gives_the_first_answer(root, change):
    before = outputs(root)
    saved = shutil.copytree(root / "ops-tensor", root.parent / "saved")
    CHANGES[change](root / "ops-tensor")
    outputs(root)
    shutil.rmtree(root / "ops-tensor")
    saved.rename(root / "ops-tensor")
    assert outputs(root, fresh=True) == before


def test_a_pull_that_adds_files_reads_only_what_they_touch(root, jobs):
    outputs(root)
    jobs.clear()
    CHANGES["new unit"](root / "ops-tensor")
    write(root / "ops-tensor/docs/news.md", "# News\n")
    write(root / "ops-tensor/include/blaze/unused.h", "struct Unused {};\n")
    outputs(root)
    assert set(jobs) == {OTHER}


@pytest.mark.parametrize(
    "asking", ['#if __has_include("extra.h")\n#error\n#endif', '#ifdef MORE\n#include "extra.h"\n#endif']
)
def test_a_header_that_was_only_asked_about_counts_once_it_exists(root, asking, monkeypatch):
    example = root / "ops-tensor" / MATMUL
    write(example, f"{example.read_text()}\n{asking}\n")
    before = outputs(root)
    write(example.parent / "extra.h", "template <> struct Block<int> {};\n")
    warm = outputs(root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(root.parent / "empty"))
    assert warm == outputs(root) != before


def test_a_deleted_output_is_written_again(root):
    before = outputs(root)
    (root / "blaze-investigation.db").unlink()
    assert outputs(root) == before
    assert (root / "blaze-investigation.db").exists()


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + data[100:]])
def test_a_damaged_cache_costs_time_only(root, jobs, damage):
    before = outputs(root)
    jobs.clear()
    for entry in entries(root):
        entry.write_bytes(damage(entry.read_bytes()))
    assert outputs(root) == before
    assert MATMUL in jobs


def test_a_cache_that_cannot_be_written_is_no_error(root):
    write(root.parent / "cache", "a file in the folder's place")
    assert len(investigate(root).export.candidate_evaluations) == 3


def test_the_least_recently_used_entries_go_first(root, monkeypatch):
    outputs(root)
    first = entries(root)
    for entry in first:
        os.utime(entry, (0, 0))
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", sum(entry.stat().st_size for entry in first) * 3 // 2)
    outputs(root, defines=["OTHER"])
    assert sum(entry.stat().st_size for entry in entries(root)) <= cache.MAX_CACHE_BYTES
    assert len(set(entries(root)) - set(first)) == len(first)
