"""Each kind of breakage is named, and costs only the facts that depend on it."""

import io
import os

import pytest

from investigator.findings import Build
from investigator.survey import survey
from robustness.harness import MADE_UP, answers, capped_survey, files_of, write_files

RIVAL = "include/blaze/gemm/kernel/kernel_scaled.h"
EXAMPLE = "examples/acl/plain_matmul/plain_matmul.cpp"
KEPT = ("include/", "examples/common/", "examples/acl/deep_matmul/", EXAMPLE)
FILES = {path: text for path, text in files_of(MADE_UP).items() if path.startswith(KEPT)}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return survey(write_files(tmp_path_factory.mktemp("original"), FILES), Build())


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "ops-tensor", FILES)


def edit(path, change):
    path.write_text(change(path.read_text()))


def named(found):
    return {item.name for item in found.unread}


def refuse_reading(path, monkeypatch):
    """Mode 000 would not stop the superuser."""
    opened = io.open

    def guarded(file, *arguments, **options):
        if str(file) == str(path):
            raise PermissionError(13, "Permission denied")
        return opened(file, *arguments, **options)

    monkeypatch.setattr("io.open", guarded)
    monkeypatch.setattr("builtins.open", guarded)


def link_to(path, target):
    path.unlink()
    path.symlink_to(target)


BREAKAGES = {
    "deleted": lambda path, _: path.unlink(),
    "merge_markers": lambda path, _: edit(path, lambda text: f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n"),
    "truncated": lambda path, _: edit(path, lambda text: text[: len(text) // 2]),
    "truncated_in_a_comment": lambda path, _: edit(path, lambda text: text.partition("namespace")[0] + "/* The"),
    "truncated_in_a_guard": lambda path, _: path.write_text("#ifndef SCALED_H\n#define SCALED_H\n"),
    "utf16": lambda path, _: path.write_bytes(path.read_text().encode("utf-16")),
    "unreadable": refuse_reading,
    "dangling_link": lambda path, _: link_to(path, "nowhere.h"),
    "link_to_itself": lambda path, _: link_to(path, path.name),
    "named_pipe": lambda path, _: (path.unlink(), os.mkfifo(path)),
    "folder": lambda path, _: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_lost_rival_leaves_the_choice_unknown(root, breakage, monkeypatch):
    BREAKAGES[breakage](root / RIVAL, monkeypatch)
    found = capped_survey(root)
    assert any(RIVAL.endswith(name) for name in named(found))
    (plain,) = (candidate for candidate in found.candidates if candidate.entry.site.path == EXAMPLE)
    assert [m.status for m in plain.members if m.role == "kernel_specialization"] == ["unknown"]
    assert plain.gaps


@pytest.mark.parametrize("breakage", ["merge_markers", "truncated", "utf16", "unreadable", "dangling_link"])
def test_a_broken_example_costs_only_itself(original, root, breakage, monkeypatch):
    BREAKAGES[breakage](root / EXAMPLE, monkeypatch)
    found = capped_survey(root)
    assert EXAMPLE in named(found)
    assert not [c for c in found.candidates if c.entry.site.path == EXAMPLE and not c.gaps]
    others = [{answer for answer in answers(each) if answer[0].path != EXAMPLE} for each in (found, original)]
    assert others[0] == others[1]


def test_guarded_include_cycle(original, root):
    edit(root / "include/blaze/gemm/utils/gemm_types.h", lambda text: text + '#include "gemm_types.h"\n')
    found = capped_survey(root)
    assert (answers(found), found.unread) == (answers(original), original.unread)


def test_unguarded_include_cycle(original, root):
    write_files(root, {"examples/common/a.h": '#include "b.h"\n' * 2, "examples/common/b.h": '#include "a.h"\n' * 2})
    edit(root / EXAMPLE, lambda text: text + '#include "a.h"\n')
    found = capped_survey(root)
    assert any("cycle" in item.reason for item in found.unread)
    assert answers(found) == answers(original)


def test_sources_that_include_each_other(original, root):
    write_files(root, {"examples/acl/plain_matmul/other.cpp": '#pragma once\n#include "plain_matmul.cpp"\n'})
    edit(root / EXAMPLE, lambda text: f'#pragma once\n#include "other.cpp"\n{text}')
    assert len(capped_survey(root).candidates) == len(original.candidates)


def test_linked_folders_and_loops_add_nothing(original, root):
    (root / "examples/again").symlink_to("acl")
    (root / "include/blaze/up").symlink_to("../..")
    (root / "ping").symlink_to("pong")
    (root / "pong").symlink_to("ping")
    found = capped_survey(root)
    assert answers(found) == answers(original)
    assert {"ping", "pong"} <= named(found)


def test_library_reached_through_a_linked_folder(original, root):
    (root / "include/blaze").rename(root / "include/blaze_v2")
    (root / "include/blaze").symlink_to("blaze_v2")
    assert sorted(bool(c.gaps) for c in capped_survey(root).candidates) == sorted(
        bool(c.gaps) for c in original.candidates
    )


def test_a_link_out_of_the_checkout_proves_nothing(root, tmp_path):
    (root / RIVAL).rename(tmp_path / "outside.h")
    (root / RIVAL).symlink_to(tmp_path / "outside.h")
    found = capped_survey(root)
    assert RIVAL in named(found)
    assert RIVAL not in {member.site.path for c in found.candidates for member in c.members if member.site}


def test_build_output_is_left_out(original, root):
    write_files(root / "build", FILES | {"CMakeCache.txt": ""})
    found = capped_survey(root)
    assert "build" in named(found)
    assert answers(found) == answers(original)


def test_a_build_made_in_a_source_folder_hides_no_source(original, root):
    write_files(root / "examples", {"CMakeCache.txt": "", "CMakeLists.txt": "", "CMakeFiles/id.cpp": "int main() {}"})
    assert answers(capped_survey(root)) == answers(original)


def test_a_file_name_that_is_not_utf8(original, root):
    (root / os.fsdecode("examples/示例.cpp".encode("gbk"))).write_text("int main() {}\n")
    assert answers(capped_survey(root)) == answers(original)


def test_an_empty_checkout(tmp_path):
    found = capped_survey(tmp_path)
    assert (found.candidates, found.catalog, found.files) == ((), (), ())
