"""Time a whole investigation beside Doxygen and code-review-graph, which only index the same tree.

    python benchmarks/peers.py small=PATH "medium=PATH --npu-arch dav-2201 -D CATLASS_ARCH=2201" [--runs 3]

Each PATH is copied first, and the peers get only its C++ files. Both peers must be on PATH. A timed run
counts only if its answer is right: a peer's index is not empty, and each warm export equals a cold one.
"""

import json
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from measure import EXPORT, INVESTIGATE, Cost, compare_inputs, measure, median

from investigator.checkout.tree import HEADER_SUFFIXES, SOURCE_SUFFIXES
from investigator.vocabulary import VOCABULARY

DOXYFILE = """
INPUT = {source}
OUTPUT_DIRECTORY = {out}
RECURSIVE = YES
FILE_PATTERNS = {patterns}
EXTENSION_MAPPING = asc=C++
EXTRACT_ALL = YES
REFERENCES_RELATION = YES
REFERENCED_BY_RELATION = YES
GENERATE_XML = YES
GENERATE_HTML = NO
GENERATE_LATEX = NO
HAVE_DOT = NO
QUIET = YES
WARNINGS = NO
MACRO_EXPANSION = YES
PREDEFINED = {qualifiers}
"""


def copy_cpp(source: Path, target: Path) -> None:
    for path in source.rglob("*"):
        if path.name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES) and path.is_file():
            (target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target / path.relative_to(source))


def doxygen(source: Path, scratch: Path) -> Cost:
    dialect = VOCABULARY.dialect
    qualifiers = " ".join(f"{name}=" for name in dialect.address_spaces + dialect.entry_marks + dialect.dropped)
    patterns = " ".join(f"*{suffix}" for suffix in SOURCE_SUFFIXES + HEADER_SUFFIXES)
    (scratch / "Doxyfile").write_text(
        DOXYFILE.format(source=source, out=scratch, patterns=patterns, qualifiers=qualifiers)
    )
    cost = measure(["doxygen", scratch / "Doxyfile"], scratch)
    assert 'kind="class"' in (scratch / "xml/index.xml").read_text(), "Doxygen indexed no class"
    return cost


def review_graph(source: Path, scratch: Path) -> Cost:
    repository = shutil.copytree(source, scratch / "repository")
    subprocess.run(["git", "init", "-q"], cwd=repository, check=True)
    subprocess.run(["git", "add", "."], cwd=repository, check=True)
    cost = measure(["code-review-graph", "build", "--repo", repository], scratch)
    with closing(sqlite3.connect(next(repository.rglob("graph.db")))) as graph:
        assert graph.execute("SELECT count(*) FROM nodes").fetchone()[0], "code-review-graph indexed nothing"
    return cost


def investigator(source: Path, flags: list[str], scratch: Path) -> tuple[dict[str, Cost], str]:
    """A cold run, an unchanged rerun, and reruns after one example is edited and one is added; and what was found."""
    checkout = shutil.copytree(source, scratch / "project/ops-tensor", ignore=shutil.ignore_patterns(".git"))

    out = checkout.parent / "out"
    command = [*INVESTIGATE, "--project-root", checkout.parent, "--allow-unverified", "--out-dir", out, *flags]

    def run(cache: str) -> tuple[Cost, bytes]:
        return measure(command, scratch / cache), (out / EXPORT).read_bytes()

    cold, answer = run("cache")
    unchanged, again = run("cache")
    assert again == answer, "an unchanged rerun gave other bytes"
    export = json.loads(answer)
    assert export["catalog"] or export["candidate_evaluations"], "the investigation found nothing"
    sources = sorted(path for path in checkout.rglob("*") if path.name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES))
    example = next((path for path in sources if path.name.endswith(SOURCE_SUFFIXES)), sources[0])
    example.write_bytes(b"// edited\n" + example.read_bytes())
    edited, warm = run("cache")
    shutil.rmtree(out)
    assert warm == run("empty cache")[1], "a warm run after an edit differs from a cold one"
    shutil.copy(example, example.with_stem(f"{example.stem}_added"))
    added, warm = run("cache")
    shutil.rmtree(out)
    assert warm == run("another empty cache")[1], "a warm run after a file is added differs from a cold one"
    statuses = [evaluation["assembly_status"] for evaluation in export["candidate_evaluations"]]
    found = f"{len(statuses)} candidates, {statuses.count('complete')} complete, {len(export['catalog'])} catalog items"
    reruns = {"unchanged rerun": unchanged, "rerun after one edit": edited, "rerun after one new file": added}
    return {"investigate, cold": cold, **reruns}, found


def compare(source: Path, flags: list[str], runs: int) -> dict[str, object]:
    samples: dict[str, list[Cost]] = {}
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            copy_cpp(source, scratch / "cpp")
            costs, found = investigator(source, flags, scratch)
            costs |= {
                "Doxygen": doxygen(scratch / "cpp", scratch),
                "code-review-graph": review_graph(scratch / "cpp", scratch),
            }
        for name, cost in costs.items():
            samples.setdefault(name, []).append(cost)
    medians = {name: median(costs) for name, costs in samples.items()}
    cold = medians["investigate, cold"]
    faster_peer = min(medians["Doxygen"].seconds, medians["code-review-graph"].seconds)
    return {
        **medians,
        "cold / faster peer": f"{cold.seconds / faster_peer:.2f}",
        "unchanged / cold": f"{medians['unchanged rerun'].seconds / cold.seconds:.2f}",
        "one edit / cold": f"{medians['rerun after one edit'].seconds / cold.seconds:.2f}",
        "memory / Doxygen's": f"{cold.mebibytes / medians['Doxygen'].mebibytes:.2f}",
        "found": found,
    }


if __name__ == "__main__":
    compare_inputs(__doc__, compare)
