"""Fuzz the preprocessor, the lowering and the evaluator behind them.

    python tests/robustness/fuzz.py [--inputs 10000] [--seed 1] [--keep DIR]

An input is a program from tests/cases with a few tokens changed, or with random directives put in. Many
mutants still parse, so they reach the evaluator. The survey must end, and cite only lines that exist.
"""

import argparse
import random
import re
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from msgspec import Struct, structs
from test_cases import CASES, LIBRARY, MAIN

from investigator.findings import Site
from robustness.harness import CrashError, capped_survey, write_files

BATCH = 25
TOKEN = re.compile(r"\w+|<<<|>>>|::|\.\.\.|->|&&|\s+|.")
PROGRAMS = sorted({case.files[MAIN] for case in CASES if list(case.files) == [MAIN]})
DIRECTIVES = (
    "define", "define F(", "define F(a, ...)", "define A", "undef", "if", "ifdef", "elif", "else", "endif", "include",
    "pragma", "pragma pack(", "pragma pop_macro(", "error", "",
)  # fmt: skip
PIECES = (
    "A", "F", "F(", "a", "(", ")", ",", "#", "##", "__VA_ARGS__", "__VA_OPT__(", "defined", "1", "0", "08", "1.5", "'",
    '"', "/", "%", "<<", "-", "?", ":", "<", ">", "\\\n", "/*", "*/", "//", 'R"(', "push", "__has_include(", "é", "²",
)  # fmt: skip
SNIPPETS = (
    "void", "auto", "nullptr", "this", "0", "-1", "{}", "...", "&", "*", "const", "static", "constexpr", "[]", "()",
    "<>", "decltype(auto)", "sizeof(int)", "std::tuple<>", "[&] {}", '"s"', "1.5", "operator+", "virtual", "union",
    "enum", "new int", "throw", "~",
)  # fmt: skip


def soup(chance):
    return " ".join(chance.choices(PIECES, k=chance.randrange(7)))


def mutant(chance):
    tokens = TOKEN.findall(chance.choice(PROGRAMS))
    if chance.randrange(4) == 0:
        lines = "".join(tokens).split("\n")
        for _ in range(chance.randint(1, 6)):
            added = f"#{chance.choice(DIRECTIVES)} {soup(chance)}" if chance.randrange(4) else soup(chance)
            lines.insert(chance.randrange(len(lines)), added)
        return "\n".join(lines)
    words = [at for at, token in enumerate(tokens) if token[0].isalnum() and at > 7]
    for _ in range(chance.randint(1, 3)):
        at, donor = chance.choice(words), TOKEN.findall(chance.choice(PROGRAMS))
        start, other = chance.randrange(len(donor)), tokens[chance.choice(words)]
        snippet, spliced = chance.choice(SNIPPETS), "".join(donor[start : start + 12])
        tokens[at] = chance.choice(
            (other, other, other, snippet, f"{snippet} {tokens[at]}", tokens[at] + snippet, spliced, "")
        )
    return "".join(tokens)


def sites_in(value):
    if isinstance(value, Site):
        yield value
    elif isinstance(value, Struct | tuple):
        for part in structs.astuple(value) if isinstance(value, Struct) else value:
            yield from sites_in(part)


def problem_with(programs):
    files = LIBRARY | programs
    with tempfile.TemporaryDirectory() as folder:
        try:
            found = capped_survey(write_files(Path(folder), files))
        except CrashError as error:
            return str(error)
    lengths = {path: text.count("\n") + 1 for path, text in files.items()}
    stray = (site for site in sites_in(found) if not 1 <= site.line <= lengths.get(site.path, 0))
    return next((f"cites {site}" for site in stray), None)


def run(count, seed, keep=None):
    """Returns a message for each input that fails."""
    failures = []
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        batch = {f"examples/demo/m{number}.cpp": mutant(random.Random(f"{seed}/{number}")) for number in numbers}
        for path, text in batch.items() if problem_with(batch) else ():
            if problem := problem_with({path: text}):
                failures.append(f"{path}: {problem}")
                if keep:
                    write_files(keep, {path: text})
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--inputs", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that fail")
    options = parser.parse_args()
    failures = run(options.inputs, options.seed, options.keep)
    print(*failures, f"inputs: {options.inputs}, failures: {len(failures)}", sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
