"""`investigate mcp`, driven over stdio by the official SDK's client."""

import json
import os
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from lookups import CROSSED, ENTRY, MMAD, answer, ask, investigated_demo, own_wrapper
from mcp import Client, StdioServerParameters
from projects import COMMAND, demo_project, run

from investigator.lookup.paging import MOST_BYTES


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        assert len(content.text.encode()) <= MOST_BYTES
        return result

    def error(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error
        return result.content[0].text

    def page(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def rows(self, tool, **arguments):
        """Of all pages."""
        rows, offset = [], 0
        while offset is not None:
            page = self.page(tool, offset=offset, **arguments)
            rows += [dict(zip(page["columns"], row, strict=True)) for row in page["rows"]]
            offset = page["next_offset"]
        return rows


@contextmanager
def connected(root, **options):
    arguments = [*COMMAND[1:], "mcp", "--project-root", str(root)]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield Agent(portal, client)


@pytest.fixture(scope="module")
def agent(demo):
    with connected(demo) as agent:
        yield agent


def test_every_tool_is_described_read_only_and_pageable(agent):
    tools = agent.portal.call(agent.client.list_tools).tools
    assert {tool.name for tool in tools} == {"candidates", "explain", "trace", "query", "sql", "resolve", "check"}
    for tool in tools:
        assert tool.description
        assert tool.annotations.read_only_hint
        assert {"offset", "limit"} <= tool.input_schema["properties"].keys()
        assert "next_offset" in tool.output_schema["properties"]


def test_pages_add_up_to_what_the_command_prints(agent, demo):
    assert agent.rows("candidates", limit=2) == answer(demo, "query", "candidates")
    readers = agent.rows("query", name="field_readers", values=["baseM"], limit=5)
    assert readers == answer(demo, "query", "field_readers", "baseM")
    statement = "SELECT * FROM evidence ORDER BY id"
    assert agent.page("sql", statement=statement, limit=200)["next_offset"] < 200  # bytes ran out first
    assert agent.rows("sql", statement=statement, limit=200) == answer(demo, "sql", statement)
    assert agent.rows("sql", statement="assemblies") == answer(demo, "sql", "assemblies")


def test_trees_come_as_rows_with_depths(agent):
    rows = agent.rows("trace", field="mL0", candidate="matmul_kernel", backward=True, limit=2)
    assert [(row["depth"], row["kind"]) for row in rows[:3]] == [(0, "candidate"), (1, "field"), (2, "filled from")]
    rows = agent.rows("explain", candidate="matmul_kernel", role="mmad", instantiation=1)
    assert (rows[1]["path"], rows[1]["line"]) == (MMAD, 6)
    assert "AType_ = bfloat16_t" in [row["name"] for row in rows]


@pytest.mark.parametrize(
    "cell", ["hex(zeroblob(99999))", "replace(hex(zeroblob(9999)), '0', char(1))", "zeroblob(99999)"]
)
def test_a_huge_row_is_cut_and_says_so(agent, cell):
    page = agent.page("sql", statement=f"SELECT {', '.join([cell] * 40)} FROM files")
    assert (len(page["rows"]), page["next_offset"]) == (1, 1)
    assert page["rows"][0][0].endswith("…")
    assert "was cut" in page["notes"][0]


def test_an_endless_statement_still_gives_a_page(agent):
    statement = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    page = agent.page("sql", statement=statement, offset=10, limit=2)
    assert (page["rows"], page["next_offset"]) == ([[11], [12]], 12)


def test_errors_reach_the_agent_and_the_server_lives_on(agent, tmp_path):
    assert "read-only" in agent.error("sql", statement=f"VACUUM INTO '{tmp_path / 'copy.db'}'")
    assert list(tmp_path.iterdir()) == []
    assert "Nearest: matmul_kernel" in agent.error("explain", candidate="matmul_kernal")
    assert "no-such-field" in agent.error("trace", field="x" * 100_000)
    assert "too-many-columns" in agent.error("sql", statement="SELECT " + ", ".join("1" * 41))
    assert "limit" in agent.error("candidates", limit=10_000)
    assert agent.page("candidates", offset=99)["rows"] == []


def test_resolve_and_check_need_no_ledger_and_a_later_run_is_seen(tmp_path):
    root = demo_project(tmp_path)
    own_wrapper(root, CROSSED)
    with connected(root) as agent:
        page = agent.page("resolve", type="Scheduler", file=ENTRY)
        assert [row[1] for row in page["rows"][:2]] == ["hypothetical", "would select"]
        page = agent.page("check", paths=["operators/mine/op_kernel"], limit=1)
        assert page["rows"][0][:2] == ["error", "crossed-fields"]
        assert page["notes"][0].startswith("1 error, ")
        assert "no-ledger" in agent.error("candidates")
        run(root, "--allow-unverified")
        assert len(agent.rows("candidates")) == 3


def test_a_client_of_the_older_protocol_hears_that_the_source_has_changed(tmp_path):
    root = investigated_demo(tmp_path)
    with connected(root, mode="legacy") as agent:
        assert agent.page("candidates")["notes"] == []
        (root / "ops-tensor" / MMAD).unlink()
        assert MMAD in agent.page("candidates")["notes"][0]


@pytest.mark.parametrize(
    ("command", "library", "module"), [("mcp", "mcp", "mcp_server"), ("browse", "uvicorn", "browser")]
)
def test_a_missing_extra_gets_its_install_command(demo, monkeypatch, command, library, module):
    for name in {library, *(name for name in sys.modules if name.startswith(f"{library}."))}:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"investigator.lookup.{module}", raising=False)
    assert f"-m pip install 'blaze-investigator[{command}]'" in ask(demo, command, status=2).stderr
