"""Time every command, as a whole process, and the servers, as a client sees them, on each project.

    python benchmarks/commands.py NAME=PROJECT_ROOT ["NAME=PROJECT_ROOT FLAG..."]... [--runs 3]

The `sqlite-utils` command, the yardstick for the lookups, is timed too if it is on PATH.
"""

import asyncio
import json
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import httpx
from mcp import Client, StdioServerParameters
from measure import EXPORT, INVESTIGATE, compare_inputs, measure, median

SQL = "SELECT * FROM assemblies"
BRIEF = "demand_partitions:\n  - {id: P1, topology: basic, numeric: mx}\n"


async def time_tools(where: list[object], calls: dict[str, dict[str, Any]], runs: int, cache: Path) -> dict[str, str]:
    arguments = [*INVESTIGATE[1:], "mcp", *map(str, where)]
    server = StdioServerParameters(command=INVESTIGATE[0], args=arguments, env={"XDG_CACHE_HOME": str(cache)})
    started = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        cells = {"mcp, start": f"{time.perf_counter() - started:.2f}"}
        for tool, values in calls.items():
            seconds = []
            for _ in range(runs):
                started = time.perf_counter()
                result = await client.call_tool(tool, values)
                seconds.append(time.perf_counter() - started)
                if result.is_error:
                    raise SystemExit(f"{tool}: {result.content}")
            cells[f"mcp {tool}"] = f"{statistics.median(seconds):.2f}"
    return cells


def time_browser(where: list[object], runs: int) -> dict[str, str]:
    started = time.perf_counter()
    command = [*INVESTIGATE, "browse", "--port", "0", *map(str, where)]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        httpx.Client(trust_env=False) as client,
    ):
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]

            def fetch(page: str) -> float:
                return client.get(address + page).raise_for_status().elapsed.total_seconds()

            fetch("")
            cells = {"browse, first page": f"{time.perf_counter() - started:.2f}"}
            for page in ("/assemblies", "/evidence", "/query_candidates"):
                cells[f"browse {page}"] = f"{statistics.median(fetch(page) for _ in range(runs)):.2f}"
        finally:
            server.send_signal(signal.SIGINT)
    return cells


def time_commands(root: Path, flags: list[str], runs: int, scratch: Path) -> dict[str, object]:
    out, cache = scratch / "out", scratch / "cache"
    where = ["--project-root", root, "--out-dir", out]
    measure([*INVESTIGATE, *where, "--allow-unverified", *flags], cache)
    export = json.loads((out / EXPORT).read_bytes())
    evaluation = next(row for row in export["candidate_evaluations"] if row["assembly_status"] == "complete")
    kernel = next(row for row in evaluation["assembly_members"] if row["member_role"] == "kernel_specialization")
    paths = {row["evidence_id"]: row["canonical_path"] for row in export["evidence_ledger"]}
    example = paths[evaluation["assembly_witness"]["concrete_instantiation"][0]["source_refs"][-1]]
    field = next(row["field_path"] for row in export["field_facts"] if row["consumers"])
    header = paths[kernel["source_ref"]].removeprefix("ops-tensor/")
    (scratch / "brief.yaml").write_text(BRIEF)
    commands: dict[str, list[object]] = {
        "--help": ["--help"],
        "sql": ["sql", SQL, *where],
        "query": ["query", "candidates", *where],
        "trace": ["trace", field, *where],
        "explain": ["explain", evaluation["candidate_id"], *where],
        "resolve": ["resolve", "int", "--in", header, *where],
        "check": ["check", root / example, *where],
        "audit": ["audit", *where],
        "diff": ["diff", out / EXPORT, out / EXPORT],
    }
    timed = {name: [*INVESTIGATE, *arguments] for name, arguments in commands.items()}
    if shutil.which("sqlite-utils"):
        timed["sqlite-utils, same SQL"] = ["sqlite-utils", out / "blaze-investigation.db", SQL]
    cells: dict[str, object] = {
        name: f"{median(measure(command, cache, statuses=(0, 1)) for _ in range(runs)).seconds:.2f}"
        for name, command in timed.items()
    }
    calls = {
        "candidates": {},
        "sql": {"statement": SQL},
        "query": {"name": "candidates"},
        "trace": {"field": field},
        "explain": {"candidate": evaluation["candidate_id"]},
        "resolve": {"type": "int", "file": header},
        "check": {"paths": [example]},
    }
    cells |= asyncio.run(time_tools(where, calls, runs, cache))
    cells |= time_browser(where, runs)
    briefed = [*INVESTIGATE, *where, "--allow-unverified", "--brief", scratch / "brief.yaml"]
    return cells | {"a new brief, warm": f"{measure(briefed, cache).seconds:.2f}"}


def time_project(root: Path, flags: list[str], runs: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        return time_commands(root, flags, runs, Path(scratch))


if __name__ == "__main__":
    compare_inputs(__doc__, time_project)
