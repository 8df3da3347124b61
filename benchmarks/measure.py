"""Time a whole process, and find the peak of its memory summed over its children."""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

INVESTIGATE = [sys.executable, "-m", "investigator"]
EXPORT = "blaze-investigation-report.json"
SAMPLE_SECONDS = 0.05


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s / {self.mebibytes:.0f} MiB"


def measure(command: Sequence[object], cache: Path, cwd: Path | None = None, statuses: tuple[int, ...] = (0,)) -> Cost:
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=environment | {"XDG_CACHE_HOME": str(cache)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    peak, sampled = 0, 0.0
    while process.poll() is None:
        if time.perf_counter() - sampled > SAMPLE_SECONDS:
            peak, sampled = max(peak, _resident(process)), time.perf_counter()
        time.sleep(0.005)
    seconds = time.perf_counter() - started
    if process.returncode not in statuses:
        raise SystemExit(f"exit status {process.returncode}: {' '.join(map(str, command))}")
    return Cost(seconds, peak / 2**20)


def _resident(process: psutil.Process) -> int:
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    except psutil.Error:
        return 0


def median(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def compare_inputs(description: str, time_one: Callable[[Path, list[str], int], dict[str, object]]) -> None:
    """Read `NAME=PATH [FLAG...]` arguments, and print a column for each."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="+", metavar="NAME=PATH [FLAG...]")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    columns = {}
    for text in arguments.inputs:
        name, _, rest = text.partition("=")
        path, *flags = shlex.split(rest)
        columns[name] = time_one(Path(path), flags, arguments.runs)
    print_table(columns)


def print_table(rows: dict[str, dict[str, object]]) -> None:
    """`rows` maps each column's title to its cells, by row."""
    labels = list(dict.fromkeys(label for cells in rows.values() for label in cells))
    print("| | " + " | ".join(rows) + " |\n|" + "---|" * (len(rows) + 1))
    for label in labels:
        print(f"| {label} | " + " | ".join(str(cells.get(label, "")) for cells in rows.values()) + " |")
