"""Evaluate generated expressions that mix comparisons, casts and templates, and compare with g++.

python tests/differential/expressions.py [--expressions 20000] [--seed 1] [--keep DIR]
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from cpp import survey_of

from differential.command import run

PER_FILE = 20
PRELUDE = """
constexpr int a = 1, b = 2, c = 3, d = 0;
using U = int;
namespace n { constexpr int e = 5; using V = long; }
template <int N> struct B { static constexpr int value = N; };
template <int N> constexpr int V = N + 1;
template <int N, int M = 0> constexpr int get(int x) { return N + M + x; }
struct O { int x; template <int N> constexpr int at(int y) const { return x + N + y; } };
constexpr O o{4};
constexpr int two(int x, int y) { return x * 2 + y; }
struct BlockMmad {};
namespace Kernel { template <class BlockMmad> struct K {
    struct Params { long p; };
    void operator()(const Params&) {}
}; }
"""
NAMES = ["a", "b", "c", "d", "2", "n::e", "o.x"]
FORMS = [  # `@` stands for an expression, and `#` for an operand
    "(@)", "(@)", "(a)", "(n::e)", "B<2>::value", "V<1>", "get<1>(@)", "get<1, a>(@)", "o.at<2>(@)", "two(@, @)",
    "(U)#", "(U)(@)", "(n::V)#", "U(@)", "static_cast<U>(@)", "(int)sizeof(U)", "!#", "- #", "(B<1>::value)", "(V<b>)",
    "B<(@)>::value", "V<B<1>::value>", "(@ ? @ : @)",
]  # fmt: skip
COMPARISONS, LOGICAL = ["<", "<", ">", ">", "<="], ["&&", "||"]
PLACES = ["long r = @;", "long r; r = @;", "long r = 0; if (true) { r = (@); }", "constexpr long r = @;"]


def operand(chance, depth):
    writers = {"@": expression, "#": operand}
    form = chance.choice(NAMES + FORMS if depth else NAMES)
    return "".join(writers[letter](chance, depth - 1) if letter in writers else letter for letter in form)


def expression(chance, depth):
    """Nobody chains comparisons, so a logical operator comes between any two."""
    text, has_compared = operand(chance, depth), False
    for _ in range(chance.choice([0, 1, 1, 2, 3])):
        op = chance.choice(LOGICAL if has_compared else [*COMPARISONS, *LOGICAL, "+", "-", "*", "&", "=="])
        text, has_compared = f"{text} {op} {operand(chance, depth)}", op in COMPARISONS
    return text


def run_compiled(texts, folder):
    prints = "".join(f'printf("%ld\\n", (long)({text}));\n' for text in texts)
    (folder / "main.cxx").write_text(f"#include <cstdio>\n{PRELUDE}int main() {{ {prints} }}")
    subprocess.run(["g++", "-std=c++17", "-w", "main.cxx", "-o", "main"], cwd=folder, check=True)
    return subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout.split()


def compare(count, seed, keep=None):
    """A tally of the expressions, and a line for each that is wrong."""
    chance = random.Random(seed)
    texts = [expression(chance, chance.choice([1, 1, 2])) for _ in range(count)]
    entries = [
        f"__global__ void e{i}() {{ {chance.choice(PLACES).replace('@', text)} Kernel::K<BlockMmad>{{}}({{r + 0}}); }}"
        for i, text in enumerate(texts)
    ]
    files = {f"f{i}.cpp": PRELUDE + "\n".join(entries[i : i + PER_FILE]) for i in range(0, count, PER_FILE)}
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as build:
        candidates = {c.entry.symbol: c for c in survey_of(Path(source), files).candidates}
        values = run_compiled(texts, Path(build))
    tally, faults = Counter(), []
    for index, (text, value) in enumerate(zip(texts, values, strict=True)):
        candidate = candidates[f"e{index}"]
        said = [constant.value for constant in candidate.constants]
        has_number = any(text.lstrip("-").isdecimal() for text in said)
        is_open = not has_number and any(unknown.question == "tiling_flow" for unknown in candidate.unknowns)
        verdict = "right" if said == [value] else "unknown" if is_open else "wrong"
        tally[verdict] += 1
        faults += [f"{text} is {value}, not {said}"] * (verdict == "wrong")
        if keep and verdict == "wrong":
            (keep / f"s{seed}_{index}.cpp").write_text(PRELUDE + entries[index])
    return tally, faults


if __name__ == "__main__":
    sys.exit(bool(run(compare, __doc__, "expressions", 20_000)[1]))
