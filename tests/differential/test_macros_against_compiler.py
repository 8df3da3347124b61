"""Random macro definitions expand to the tokens that g++ gives."""

import random
import re
import shutil
import subprocess

import pytest
from cpp import write_tree

from investigator.findings import Build
from investigator.survey.sources import Sources


def text(chance, words, depth=2):
    """Tokens and calls. Every parenthesis closes, and no call comes from a rescan, where compilers may differ."""
    parts = []
    for _ in range(chance.randint(0, 3)):
        if depth and chance.randrange(2):
            name, count = chance.choice((("ONE", 1), ("TWO", 2), ("MANY", 2), ("MANY", 3), ("f", 2)))
            parts.append(f"{name}({', '.join(text(chance, words, depth - 1).join('[]') for _ in range(count))})")
        else:
            parts.append(chance.choice(words))
    return " ".join(parts)


def sample(chance):
    words = ["A", "B", "AB", "x", "1", "+", "-", '"A"']
    heads = {"A": [], "B": [], "AB": [], "ONE(a)": ["a"], "TWO(a, b)": ["a", "b"], "MANY(a, ...)": ["a"]}
    lines = []
    for head, names in heads.items():
        body = text(chance, [*words, *names * 3, "A ## B", "x ## 1"], 1)
        lines.append(f"#define {head} {body} {'f(__VA_ARGS__)' * ('...' in head)}")
    undone = [f"#undef {head.partition('(')[0]}" for head in heads]
    return "\n".join([*lines, text(chance, words), *undone, "END\n"])


def expansions(output):
    return [re.findall(r"\w+|\+\+|--|\S", part) for part in output.split("END")]


@pytest.mark.skipif(shutil.which("g++") is None, reason="g++ is not installed")
def test_expansions_agree(tmp_path):
    samples = [sample(random.Random(number)) for number in range(300)]
    write_tree(tmp_path, {"main.cpp": "".join(samples)})
    wanted = subprocess.run(["g++", "-E", "-P", tmp_path / "main.cpp"], capture_output=True, text=True, check=True)
    got = "".join(Sources(tmp_path, Build()).preprocess("main.cpp").root.pieces)
    for source, ours, theirs in zip([*samples, ""], expansions(got), expansions(wanted.stdout), strict=True):
        assert ours == theirs, source
