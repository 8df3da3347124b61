"""Time every command, as a whole process, on each project.

    python benchmarks/commands.py NAME=PROJECT_ROOT ["NAME=PROJECT_ROOT FLAG..."]... [--runs 3]

The `sqlite-utils` command, the yardstick for the lookups, is timed too if it is on PATH.
"""

import json
import shutil
import tempfile
from pathlib import Path

from measure import EXPORT, INVESTIGATE, compare_inputs, measure, median

SQL = "SELECT * FROM assemblies"
BRIEF = "demand_partitions:\n  - {id: P1, topology: basic, numeric: mx}\n"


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
    (scratch / "brief.yaml").write_text(BRIEF)
    commands: dict[str, list[object]] = {
        "--help": ["--help"],
        "sql": ["sql", SQL, *where],
        "query": ["query", "candidates", *where],
        "trace": ["trace", field, *where],
        "explain": ["explain", evaluation["candidate_id"], *where],
        "resolve": ["resolve", "int", "--in", paths[kernel["source_ref"]].removeprefix("ops-tensor/"), *where],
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
    briefed = [*INVESTIGATE, *where, "--allow-unverified", "--brief", scratch / "brief.yaml"]
    return cells | {"a new brief, warm": f"{measure(briefed, cache).seconds:.2f}"}


def time_project(root: Path, flags: list[str], runs: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        return time_commands(root, flags, runs, Path(scratch))


if __name__ == "__main__":
    compare_inputs(__doc__, time_project)
