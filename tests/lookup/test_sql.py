"""`investigate sql`: it only reads, its output stays text, and it says when the source has moved on."""

import csv
import io
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from lookups import MMAD, answer, ask, cells, investigated_demo
from markdown_it import MarkdownIt
from projects import demo_project, run, snapshot

from investigator import investigate
from investigator.checkout.project import LEDGER_NAME
from investigator.errors import InvestigatorError
from investigator.ledger.descriptions import describe_schema
from investigator.lookup import Ledger, Table
from investigator.lookup.formats import format_table

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def test_a_table_is_aligned_by_what_a_terminal_shows(demo):
    printed = ask(demo, "sql", "SELECT '算子' AS a, 1 AS b UNION ALL SELECT 'abcde', NULL").stdout
    assert printed == "a      b\n-----  -\n算子   1\nabcde\n"


def test_a_table_too_wide_for_the_terminal_becomes_blocks_and_loses_nothing():
    table = Table(("a", "bb", "c"), [("x" * 30, 1, None), ("y", 2, "z")])
    assert format_table(table, "table", 20) == f"a   {'x' * 30}\nbb  1\n\na   y\nbb  2\nc   z"


def test_json_keeps_types_and_repeated_columns(demo):
    rows = answer(demo, "sql", "SELECT 1 AS a, 2.5 AS a, NULL AS b, x'00ff' AS c, 9e999 AS d")
    assert rows == [{"a": 1, "a:1": 2.5, "b": None, "c": "x'00ff'", "d": "Inf"}]


def test_parameters_and_standard_input(demo):
    result = ask(demo, "sql", "-", "-p", "x=a='b'", "--format", "csv", input="SELECT :x AS x")
    assert result.stdout == "x\na='b'\n"


@pytest.mark.parametrize("name", describe_schema())
def test_every_table_and_view_can_be_read_and_is_described(demo, name):
    assert answer(demo, "sql", f"SELECT count(*) AS n FROM {name}")[0]["n"] >= 0
    assert name in cells(answer(demo, "sql"), "name")
    real = cells(answer(demo, "sql", f"SELECT name FROM pragma_table_info('{name}')"), "name")
    assert cells(answer(demo, "sql", name), "column") == real


def test_full_text_search(demo):
    assert MMAD in cells(answer(demo, "sql", "SELECT path FROM search('mL0') ORDER BY rank"), "path")


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM evidence",
        "UPDATE evidence SET line = 0",
        "WITH x AS (SELECT 1) INSERT INTO external_names SELECT * FROM x",
        "INSERT INTO search (search) VALUES ('rebuild')",
        "DROP VIEW assemblies",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "VACUUM main",
        "PRAGMA query_only = OFF",
        "PRAGMA user_version = 9",
        "PRAGMA journal_mode = WAL",
        "PRAGMA writable_schema = ON",
        "UPDATE sqlite_master SET name = 'x'",
        "BEGIN EXCLUSIVE",
        "SELECT load_extension('x')",
    ],
)
def test_nothing_can_write(demo, statement, monkeypatch):
    monkeypatch.chdir(demo)
    before = snapshot(demo)
    assert "error[read-only]" in ask(demo, "sql", statement, status=2).stderr
    assert snapshot(demo) == before


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("SELECT * FROM asemblies", "Nearest: assemblies"),
        ("asemblies", "Nearest: assemblies"),
        ("SELECT a.kernal FROM assemblies AS a", "Nearest: kernel"),
        ("SELECT kernel FROM members", "It is a column of: assemblies"),
        ("SELECT 1; DELETE FROM evidence", "one statement"),
        ("SELECT :unbound", "unbound"),
        ("/* nothing */", "no statement"),
        ("SELECT '\udcff'", "error[bad-sql]"),
        ("SELECT zeroblob(1000000000)", "too big"),
    ],
)
def test_a_bad_statement_is_explained(demo, statement, said):
    assert said in ask(demo, "sql", statement, status=2).stderr


def test_a_limit_stops_an_endless_statement_and_so_does_the_clock(demo):
    with Ledger.open(demo) as ledger:
        assert ledger.sql(ENDLESS + "SELECT i FROM n", offset=5, limit=2).rows == [(6,), (7,)]
    with Ledger(ledger.project, seconds=0.01) as ledger:
        with pytest.raises(InvestigatorError, match="sql-timeout"):
            ledger.sql(ENDLESS + "SELECT count(*) FROM n")
        assert ledger.staleness() is None


@pytest.mark.parametrize("output_format", ["table", "csv", "json", "markdown"])
def test_no_format_lets_an_escape_reach_the_terminal(demo, output_format):
    statement = 'SELECT char(27, 91, 50, 74, 155, 13, 8238) AS "\x1b[1m"'
    printed = ask(demo, "sql", statement, "--format", output_format).stdout
    assert "[2J" in printed
    assert printed.replace("\n", "").isprintable()


def test_a_csv_cell_is_never_a_formula(demo):
    statement = """SELECT '=1+1' AS "=a", '+x', '-x', '@x', char(9) || '=x', -1, 'a,"b' || char(10) || 'c'"""
    header, row = csv.reader(io.StringIO(ask(demo, "sql", statement, "--format", "csv").stdout))
    assert header[0] == "'=a"
    assert row == ["'=1+1", "'+x", "'-x", "'@x", "'\t=x", "-1", 'a,"b\nc']


def test_a_markdown_cell_is_one_cell_of_text(demo):
    text = r"a | b \| <b>c</b> `d` [e](f) *g*"
    printed = ask(demo, "sql", "SELECT :t AS 'x|y', NULL AS z", "-p", f"t={text}\nh", "--format", "markdown").stdout
    inline = [token.children for token in MarkdownIt().enable("table").parse(printed) if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    assert ["".join(child.content for child in children) for children in inline] == ["x|y", "z", f"{text} h", ""]


@pytest.mark.parametrize(
    "command", [("sql", "SELECT 1"), ("query", "candidates"), ("trace", "baseM"), ("explain", "matmul_kernel")]
)
def test_each_command_says_when_the_source_has_changed(tmp_path, command):
    root = investigated_demo(tmp_path)
    header = root / "ops-tensor" / MMAD
    before, stamp = ask(root, *command), header.stat()
    assert "warning" not in before.stderr
    header.write_text(header.read_text().replace("l1Stages{2}", "l1Stages{4}"))
    os.utime(header, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    after = ask(root, *command)
    assert f"The source has changed since this ledger was written: {MMAD}." in after.stderr
    assert after.stdout == before.stdout


def test_a_new_source_file_is_a_change_and_an_unreached_one_is_not(tmp_path):
    root = investigated_demo(tmp_path)
    (root / "ops-tensor/include/new.h").write_text("struct New {};")
    assert "since this ledger was written: include/new.h." in ask(root, "sql", "SELECT 1").stderr
    investigate(root)
    after = ask(root, "sql", "SELECT path FROM unreached_files")
    assert "include/new.h" in after.stdout
    assert "warning" not in after.stderr


def test_a_ledger_of_the_first_release_still_answers(tmp_path):
    root = investigated_demo(tmp_path)
    before = ask(root, "query", "candidates")
    with closing(sqlite3.connect(root / LEDGER_NAME)) as connection:
        connection.execute("DROP TABLE unreached_files")
    after = ask(root, "query", "candidates")
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)


def test_a_ledger_answers_without_its_checkout(demo, tmp_path):
    root = tmp_path / "a b?#%"
    root.mkdir()
    shutil.copy(demo / LEDGER_NAME, root)
    result = ask(root, "explain", "matmul_kernel")
    assert "BlockMmad" in result.stdout
    assert "There is no ops-tensor/" in result.stderr


def test_an_absent_or_damaged_ledger_says_what_to_run(demo, tmp_path):
    assert "error[no-ledger]" in ask(demo_project(tmp_path), "sql", "SELECT 1", status=2).stderr
    whole = (demo / LEDGER_NAME).read_bytes()
    for content in (b"not a ledger" * 100, whole[: len(whole) // 2]):
        (tmp_path / LEDGER_NAME).write_bytes(content)
        assert "error[bad-ledger]" in ask(tmp_path, "query", "candidates", status=2).stderr


def test_a_rerun_does_not_disturb_an_open_ledger(tmp_path):
    root = investigated_demo(tmp_path)
    with Ledger.open(root) as ledger:
        shutil.rmtree(root / "ops-tensor/examples/acl/matmul")
        run(root, "--allow-unverified")
        assert len(ledger.sql("SELECT * FROM assemblies").rows) == 3
    assert len(answer(root, "query", "candidates")) == 2


def test_reading_the_ledger_loads_nothing_heavy(demo):
    script = """if True:
        import sys
        from investigator.cli.app import app
        for words in (["sql", "SELECT 1"], ["query", "params"], ["trace", "baseM"], ["explain", "matmul_kernel"]):
            app(words, standalone_mode=False)
        print(*sys.modules, file=sys.stderr)"""
    loaded = subprocess.run([sys.executable, "-c", script], cwd=demo, capture_output=True, text=True, check=True)
    heavy = {"tree_sitter", "networkx", "yaml", "rich", "pydantic", "investigator.api", "investigator.survey"}
    assert heavy & set(loaded.stderr.split()) == set()
