"""No run loses the user's work: edits, foreign files, interruptions, a full disk, runs at once."""

import errno
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from projects import COMMAND, commit, demo_project, export_of, run, snapshot, write

from investigator.checkout import publish
from investigator.checkout.project import EXPORT_NAME, LEDGER_NAME, REPORT_NAME
from investigator.ledger.store import open_ledger

CHANGE = ("--target-chip", "Ascend950")  # makes the next run's report and export differ


@pytest.fixture
def root(tmp_path):
    """A project that has had one run."""
    root = demo_project(tmp_path / "project", clone=True)
    run(root)
    return root


def kept(root):
    return {path.name: path.read_bytes() for path in root.glob("*.kept-*")}


def kept_name(name, number=1):
    stem, _, suffix = name.rpartition(".")
    return f"{stem}.kept-{number}.{suffix}"


def edit(path):
    text = path.read_bytes()
    edited = text.replace(b'"project_root": "."', b'"project_root": "mine"') if path.suffix == ".json" else text + b"!"
    assert edited != text
    return write(path, edited).read_bytes()


@pytest.mark.parametrize("with_ledger", [True, False])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_unedited_files_are_just_replaced(root, with_ledger, newline):
    for name in (REPORT_NAME, EXPORT_NAME):
        write(root / name, (root / name).read_bytes().replace(b"\n", newline))
    if not with_ledger:
        (root / LEDGER_NAME).unlink()
    run(root, *CHANGE)
    assert kept(root) == {}
    assert export_of(root)["metadata"]["target_chip"] == "Ascend950"


def test_files_pulled_over_a_stale_ledger_are_not_taken_for_edited(root):
    stale = (root / LEDGER_NAME).read_bytes()
    run(root, *CHANGE)
    write(root / LEDGER_NAME, stale)
    run(root, "--cann-version", "9")
    assert kept(root) == {}
    assert export_of(root)["metadata"]["target_chip"] == "Ascend950"


@pytest.mark.parametrize("name", [REPORT_NAME, EXPORT_NAME])
@pytest.mark.parametrize("with_ledger", [True, False])
@pytest.mark.parametrize("flags", [(), CHANGE])
def test_an_edited_file_is_kept_and_named(root, name, with_ledger, flags):
    edited = edit(root / name)
    if not with_ledger:
        (root / LEDGER_NAME).unlink()
    assert kept_name(name) in run(root, *flags)
    assert kept(root)[kept_name(name)] == edited
    assert len(kept(root)) == 1 or (flags and not with_ledger)  # then neither file can vouch for the other
    assert "Kept" not in run(root)


def test_each_edit_gets_its_own_name(root):
    first = edit(root / REPORT_NAME)
    run(root)
    write(root / REPORT_NAME, "second")
    run(root)
    assert kept(root) == {kept_name(REPORT_NAME): first, kept_name(REPORT_NAME, 2): b"second"}


def test_an_edit_that_was_moved_back_is_kept_again(root):
    edited = edit(root / REPORT_NAME)
    run(root)
    (root / kept_name(REPORT_NAME)).replace(root / REPORT_NAME)
    run(root)
    assert kept(root) == {kept_name(REPORT_NAME): edited}


def test_an_edit_saved_during_the_run_is_kept(root, monkeypatch):
    monkeypatch.setattr(publish.os, "fsync", lambda descriptor: write(root / REPORT_NAME, "late"))
    run(root, "--cann-version", "9.0")
    assert kept(root) == {kept_name(REPORT_NAME): b"late"}


@pytest.mark.parametrize("content", [b"", b"\xff\x00 another tool's", b'{"metadata": 1}'])
def test_foreign_files_are_kept(root, content):
    names = (REPORT_NAME, EXPORT_NAME, LEDGER_NAME)
    for name in names:
        write(root / name, content)
    run(root)
    assert kept(root) == dict.fromkeys(map(kept_name, names), content)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_ledger_that_was_written_to_is_kept(root, journal):
    with closing(sqlite3.connect(root / LEDGER_NAME)) as connection:
        connection.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE mine AS SELECT 'note'")
    run(root)
    with closing(sqlite3.connect(root / kept_name(LEDGER_NAME))) as connection:
        assert connection.execute("SELECT * FROM mine").fetchall() == [("note",)]
    assert not list(root.glob(f"{LEDGER_NAME}-*"))


def test_a_confirmed_report_is_kept_from_a_blocking_one(root):
    old = {kept_name(name): (root / name).read_bytes() for name in (REPORT_NAME, EXPORT_NAME)}
    commit(root / "ops-tensor")
    run(root, status=3)
    run(root, *CHANGE, status=3)
    assert kept(root) == old


def test_a_briefed_report_is_kept_from_a_survey(root):
    run(root, "--brief", write(root / "brief.yaml", "demand_partitions: {topology: grouped}"))
    assert kept(root) == {}
    old = {kept_name(name): (root / name).read_bytes() for name in (REPORT_NAME, EXPORT_NAME)}
    run(root, "--fresh")
    assert kept(root) == old


@pytest.mark.parametrize("name", [REPORT_NAME, LEDGER_NAME, f".{EXPORT_NAME}.new"])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_into_the_checkout_is_not_written_through(root, name, link):
    (root / name).unlink(missing_ok=True)
    link(root / "ops-tensor/include/blaze/gemm/block/block_mmad.h", root / name)
    before = snapshot(root / "ops-tensor")
    run(root)
    assert snapshot(root / "ops-tensor") == before


def test_a_folder_in_an_outputs_place_is_refused(root):
    (root / REPORT_NAME).unlink()
    write(root / REPORT_NAME / "mine")
    before = snapshot(root)
    assert "is not a file" in run(root, *CHANGE, status=2)
    assert snapshot(root) == before


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_full_disk_changes_nothing(root, monkeypatch, files_that_fit):
    edit(root / REPORT_NAME)  # its kept copy is the fourth file
    before, room = snapshot(root), iter(range(files_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(publish.os, "fsync", fsync)
    assert "No space left on device" in run(root, *CHANGE, status=2)
    assert "No space left on device" in run(root, "--operator", "new", status=2)
    assert snapshot(root) == before


@pytest.mark.parametrize("files_replaced", [1, 2])
def test_a_mixed_set_is_detected_and_repaired(root, monkeypatch, files_replaced):
    replace, allowed = os.replace, iter(range(files_replaced))

    def replace_until_interrupted(source, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(publish.os, "replace", replace_until_interrupted)
        run(root, *CHANGE, status=130)
    write(root / f".{REPORT_NAME}.new", "what a kill would leave")
    assert "from different runs" in run(root, "--cann-version", "9")
    assert set(os.listdir(root)) == {"ops-tensor", REPORT_NAME, EXPORT_NAME, LEDGER_NAME}
    assert "from different runs" not in run(root)


def test_runs_at_once_leave_one_whole_set(root):
    edited = edit(root / REPORT_NAME)
    commands = [[*COMMAND, "--project-root", root, "--cann-version", str(number)] for number in range(3)]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in runs] == [0, 0, 0]
    assert "from different runs" not in run(root)
    assert kept(root) == {kept_name(REPORT_NAME): edited}


def test_a_reader_of_the_ledger_is_not_disturbed(root):
    with closing(open_ledger(root / LEDGER_NAME)) as reader:
        expected = reader.execute("SELECT * FROM evidence").fetchall()
        rows = reader.execute("SELECT * FROM evidence")
        first = rows.fetchone()
        run(root, *CHANGE)
        assert [first, *rows] == expected
