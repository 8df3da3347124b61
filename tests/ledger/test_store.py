import sqlite3
from contextlib import closing

import pytest
from small_surveys import ENTRY, KERNEL, PAGE, at, candidate, investigate, launches

from investigator import findings as f
from investigator.errors import InvestigatorError
from investigator.ledger.descriptions import describe_schema
from investigator.ledger.store import changed_files, create_ledger, open_ledger


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "a #1?.db"
    path.write_bytes(investigate(tmp_path, candidate()).ledger.serialize())
    return path


def test_every_table_view_and_column_is_described():
    ledger, described = create_ledger(), describe_schema()
    names = ledger.execute("SELECT name FROM sqlite_master WHERE type != 'index' AND name NOT GLOB 'search_*'")
    assert {name for (name,) in names} == described.keys()
    for name, description in described.items():
        columns = [column for (column,) in ledger.execute("SELECT name FROM pragma_table_info(?)", (name,))]
        assert list(description.columns) == columns, name


def test_a_saved_ledger_is_sound_and_read_only(saved):
    with closing(open_ledger(saved)) as ledger:
        assert ledger.execute("PRAGMA foreign_key_check").fetchall() == []
        assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            ledger.execute("DELETE FROM evidence")


@pytest.mark.parametrize(
    ("pragma", "code"), [("user_version = 99", "ledger-version"), ("application_id = 7", "bad-ledger")]
)
def test_another_format_is_refused(saved, pragma, code):
    with closing(sqlite3.connect(saved)) as ledger:
        ledger.execute(f"PRAGMA {pragma}")
    with pytest.raises(InvestigatorError, match=code):
        open_ledger(saved)


def test_a_missing_or_damaged_ledger_says_what_to_do(tmp_path):
    with pytest.raises(InvestigatorError, match="no-ledger"):
        open_ledger(tmp_path / "x.db")
    (tmp_path / "x.db").write_text("not a database, but long enough to be read as one" * 9)
    with pytest.raises(InvestigatorError, match=r"(?s)bad-ledger.*Run `investigate`"):
        open_ledger(tmp_path / "x.db")


def test_edited_and_removed_files_are_noticed(saved, tmp_path):
    checkout = tmp_path / "ops-tensor"
    with closing(open_ledger(saved)) as ledger:
        assert changed_files(ledger, checkout) == []
        (checkout / KERNEL).write_text("edited")
        (checkout / PAGE).unlink()
        assert changed_files(ledger, checkout) == [PAGE, KERNEL]


def test_the_views_need_no_joins(tmp_path):
    sql = investigate(tmp_path, candidate(syncs=())).sql
    assert sql("SELECT entry, assembly_status, instantiations, block_mmad, epilogue, path, line FROM assemblies") == [
        ("Entry", "complete", 1, "Lib::block_mmad", None, ENTRY, 1)
    ]
    assert sql("SELECT symbol, line FROM members WHERE role = 'block_scheduler'") == [("Lib::block_scheduler", 5)]
    assert sql("SELECT source, field_path, consumer, line FROM field_flows ORDER BY 2") == [
        ("tiling.baseM", "baseM", "Lib::Kernel::Run", 31),
        (None, "shape[2]", None, None),
    ]
    assert sql("SELECT api, status, line, routing_line FROM routes") == [("Copy", "routed", 34, 41)]
    assert sql("SELECT predicate, line FROM limits") == [("baseM > 0", 33)]
    assert sql("SELECT kind, reason FROM gaps") == [("sync", "no sync event was found in the code walked")]
    assert sql("SELECT owner FROM type_references WHERE role = 'policy_and_specialization'") == [("Lib::block_mmad",)]
    assert sql("SELECT path, line FROM search('kernel_line_31')") == [(KERNEL, 31)]


def test_a_flow_never_joins_two_instantiations(tmp_path):
    split = candidate(
        instantiations=launches(["1"], ["2"], ["3"]),
        mappings=(f.Mapping("baseM", "first", "", (at(1),), only=(0, 1)),),
        reads=(f.Read("baseM", "Shared", at(2), True, only=(1, 2)), f.Read("baseM", "Other", at(3), True, only=(2,))),
    )
    flows = investigate(tmp_path, split).sql("SELECT source, consumer FROM field_flows WHERE field_path = 'baseM'")
    assert flows == [("first", "Shared")]
