"""Time a checkout against one with ten times its entries and headers.

    python benchmarks/scaling.py CHECKOUT [--times 10]

Each extra copy is a library of its own: it has other namespaces, entry names and constants, so nothing
that was parsed or evaluated for one copy serves another.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from measure import EXPORT, INVESTIGATE, measure, print_table

from investigator.checkout.tree import HEADER_SUFFIXES, SOURCE_SUFFIXES, SourceTree


def write_variant(tree: SourceTree, target: Path, number: int) -> None:
    for path in tree.with_suffix(SOURCE_SUFFIXES + HEADER_SUFFIXES):
        text = re.sub(r"\bBlaze\b", f"Blaze{number}", tree.text(path))
        text = re.sub(r"\b(\w+_kernel)\b(?!\.)(?![\w/]*\.\w+\")", rf"\1_{number}", text)
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (target / path).write_text(f"{text}\nnamespace Blaze{number} {{ using Variant = char[{number + 1}]; }}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()
    tree = SourceTree(arguments.checkout)
    columns: dict[str, dict[str, object]] = {}
    for copies in (1, arguments.times):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            for number in range(copies):
                write_variant(tree, root / f"ops-tensor/variant{number}", number)
            cost = measure([*INVESTIGATE, "--project-root", root, "--allow-unverified"], root / "cache")
            statuses = [
                row["assembly_status"] for row in json.loads((root / EXPORT).read_bytes())["candidate_evaluations"]
            ]
            columns[f"{copies} x"] = {"cold": cost, "candidates": len(statuses), "complete": statuses.count("complete")}
    print_table(columns)


if __name__ == "__main__":
    main()
