"""Kill runs at random moments, and check that no file is torn and no edit is lost.

    python benchmarks/kill_runs.py [--kills 100] [--seed 1]

Half of the kills fall anywhere in a run. The other half wait until the run starts to write, since that
takes a small part of its time.
"""

import argparse
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from investigator import write_demo
from investigator.checkout.locate import locate
from investigator.checkout.project import Project

VERSIONS = ("1.0", "2.0", "3.0")


def start(project: Project, version: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "investigator", "--project-root", str(project.root), "--allow-unverified"]
    quiet = subprocess.DEVNULL
    return subprocess.Popen([*command, "--cann-version", version], stdout=quiet, stderr=quiet, start_new_session=True)


def finish(project: Project, version: str) -> tuple[bytes, bytes]:
    assert start(project, version).wait() == 0, "a run failed"
    return project.export.read_bytes(), project.report.read_bytes()


def wait_for_writing(project: Project, process: subprocess.Popen[bytes], untouched: int) -> None:
    while process.poll() is None and project.out_dir.stat().st_mtime_ns == untouched:
        time.sleep(0.0001)


def seconds_of_a_run(project: Project) -> tuple[float, float]:
    """In all, and from its first change of the folder to its last."""
    untouched, started = project.out_dir.stat().st_mtime_ns, time.time()
    process = start(project, VERSIONS[0])
    wait_for_writing(project, process, untouched)
    writing = time.time()
    process.wait()
    return time.time() - started, max(project.out_dir.stat().st_mtime - writing, 0.004)


def ledger_version(path: Path) -> str:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as ledger:
        assert ledger.execute("PRAGMA integrity_check").fetchone() == ("ok",), "the ledger is torn"
        return str(ledger.execute("SELECT json_extract(metadata, '$.cann_version') FROM run").fetchone()[0])


def kill_runs(project: Project, kills: int, chance: random.Random) -> Counter[str]:
    whole = {text: version for version in VERSIONS for text in finish(project, version)}
    run_seconds, writing_seconds = seconds_of_a_run(project)
    edits: set[bytes] = set()
    outcomes: Counter[str] = Counter()
    while outcomes.total() < kills:
        if chance.random() < 0.5:
            edited = chance.choice([project.export, project.report])
            text = edited.read_bytes()
            edited.write_bytes(text + f"edit {chance.random()}\n".encode())
            edits.add(edited.read_bytes())
            if all(path.read_bytes() != text for path in project.out_dir.glob("*.kept-*")):
                edits.discard(text)  # an edit that no run has seen yet lives on in this one
        untouched, before = project.out_dir.stat().st_mtime_ns, ledger_version(project.ledger)
        process = start(project, chance.choice([version for version in VERSIONS if version != before]))
        if outcomes.total() % 2:
            wait_for_writing(project, process, untouched)
        time.sleep(chance.uniform(0, writing_seconds if outcomes.total() % 2 else run_seconds))
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        status = process.wait()
        assert status in (0, -signal.SIGKILL), "a run failed"

        files = {path.name: path.read_bytes() for path in project.out_dir.iterdir() if path.name[0] != "."}
        for name, text in files.items():
            assert name == project.ledger.name or text in whole or text in edits, f"{name} is torn"
            assert ".kept-" not in name or text in edits, f"{name} was kept, but nobody edited it"
        assert edits <= set(files.values()), "an edit was lost"
        after = ledger_version(project.ledger)
        if status:
            matching = all(whole.get(files[path.name]) == after for path in (project.export, project.report))
            started = project.out_dir.stat().st_mtime_ns != untouched
            old = "old set, writing begun" if started else "old set, nothing written"
            outcomes[old if after == before else "new set" if matching else "mixed set"] += 1

    assert [whole[text] for text in finish(project, VERSIONS[0])] == [VERSIONS[0]] * 2, "the set was not repaired"
    assert edits <= {path.read_bytes() for path in project.out_dir.iterdir()}, "an edit was lost"
    assert not list(project.out_dir.glob(".*")), "a temporary file was left"
    return outcomes + Counter({"edits, all kept": len(edits)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = kill_runs(locate(write_demo(folder)), options.kills, random.Random(options.seed))
    print(f"{options.kills} kills: no file torn, no edit lost")
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:5}  {outcome}")


if __name__ == "__main__":
    main()
