"""One line of rules.txt for each rule of C++: the product must give the compiler's value, or no number at all."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from cpp import survey_of

LIBRARIES = (
    "algorithm array cstdint cstring functional limits new numeric optional sstream tuple type_traits utility vector"
)
HEADERS = "".join(f"#include <{name}>\n" for name in LIBRARIES.split())
KERNEL = """
struct BlockMmad {};
namespace Kernel { template <class BlockMmad> struct K {
    struct Params { long p; };
    void operator()(const Params&) {}
}; }
"""


class Rule(NamedTuple):
    status: str
    value: str
    expression: str
    declarations: str


LINES = Path(__file__).with_name("rules.txt").read_text(encoding="utf-8").splitlines()
RULES = {
    f"line {number}": Rule(*(part.strip() for part in line.split("@")))
    for number, line in enumerate(LINES, 1)
    if not line.startswith("#")
}


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_product_gives_the_value(rule, tmp_path):
    entry = f"__global__ void entry() {{ Kernel::K<BlockMmad>{{}}({{(long)({rule.expression}) + 0}}); }}"
    (candidate,) = survey_of(tmp_path, {"a.cpp": f"{HEADERS}{KERNEL}{rule.declarations}\n{entry}"}).candidates
    numbers = [constant.value for constant in candidate.constants if constant.value.lstrip("-").isdecimal()]
    assert numbers == [rule.value] or (rule.status != "exact" and not numbers)


@pytest.mark.skipif(shutil.which("g++") is None, reason="g++ is not installed")
def test_the_values_are_the_compilers(tmp_path):
    rules = list(RULES.values())
    spaces = (
        f"namespace n{i} {{ {rule.declarations} long value() {{ return {rule.expression}; }} }}"
        for i, rule in enumerate(rules)
    )
    prints = "".join(f'printf("%ld\\n", n{i}::value());' for i in range(len(rules)))
    (tmp_path / "main.cxx").write_text(f"{HEADERS}#include <cstdio>\n{''.join(spaces)} int main() {{ {prints} }}")
    subprocess.run(["g++", "-std=c++17", "-w", "main.cxx", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "main"], capture_output=True, text=True, check=True).stdout.split()
    assert printed == [rule.value for rule in rules]
