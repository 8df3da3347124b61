"""Time the commands that read a ledger against the `sqlite-utils` command, as whole processes.

    python benchmarks/lookup_speed.py PROJECT_ROOT FIELD CANDIDATE [--out-dir DIR] [--rounds 21]

Needs a finished investigation, and sqlite-utils in the same environment. The commands take turns, so that
other load falls on all alike. Bytecode is cached for both tools, as it is after an install.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from investigator.checkout.locate import locate
from investigator.lookup.named import named_query


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("project_root", "field", "candidate", "--out-dir"):
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    project = locate(options.project_root, out_dir=options.out_dir)
    scripts = Path(sys.executable).parent

    def ours(*words: str) -> list[str | Path]:
        return [scripts / "investigate", *words, "--project-root", project.root, "--out-dir", project.out_dir]

    def theirs(*words: str) -> list[str | Path]:
        return [scripts / "sqlite-utils", "query", project.ledger, *words]

    statement, many_rows = "SELECT * FROM assemblies", "SELECT * FROM sync_events"
    readers = (named_query("field_readers").sql, "-p", "field", options.field, "-p", "candidate", "")
    commands = {
        "sqlite-utils, the statement": theirs(statement),
        "sql": ours("sql", statement, "--format", "json"),
        "sqlite-utils, many rows as CSV": theirs(many_rows, "--csv"),
        "sql, many rows as CSV": ours("sql", many_rows, "--format", "csv"),
        "sqlite-utils, the query's SQL": theirs(*readers),
        "query": ours("query", "field_readers", options.field, "--format", "json"),
        "trace, one candidate": ours("trace", options.field, options.candidate),
        "trace, all candidates": ours("trace", options.field),
        "explain": ours("explain", options.candidate),
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as bytecode:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(options.rounds + 1):
            for name, command in commands.items():
                started = time.perf_counter()
                subprocess.run(command, env=environment, capture_output=True, check=True)
                seconds[name].append(time.perf_counter() - started)
    print(f"Ledger: {project.ledger.stat().st_size / 1e6:.1f} MB")
    for name, (_, *warm) in seconds.items():
        print(f"{name:32}median {statistics.median(warm) * 1000:4.0f} ms   best {min(warm) * 1000:4.0f} ms")


if __name__ == "__main__":
    main()
