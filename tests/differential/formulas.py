"""Run generated code that fills Params, and compare the formulas and conditions, as they are printed, with g++.

    python tests/differential/formulas.py [--programs 1000] [--seed 1] [--keep DIR]

For concrete inputs, some row of each field must apply, and each row that applies must give the field's value.
"""

import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from cpp import survey_of

from differential import control
from differential.command import run
from investigator.syntax.conditions import evaluate

KERNEL = """
struct BlockMmad {};
namespace Kernel { template <class BlockMmad> struct K {
    struct Params { int p1, p2, p3, p4; };
    void operator()(const Params&) {}
}; }
"""
CALL = "Kernel::K<BlockMmad>{}({a, b, s.first, s.second}); }"


class Writer(control.Writer):
    def value(self):
        plain = ("x", "y", "z", "{place}", "0", "1", "2")
        unary = ("~{value}", "!!{value}", "bool({value}) * 3", "({test})", "(x ? a : 1)", "(z / (x + 1) * 2)")
        binary = ("+ y", "- {value}", "* -{value}", "<< y", "& 3", "== {value}")
        return self.pick(*plain, *plain, *unary, *(f"({{value}} {rest})" for rest in binary))

    def mark(self):
        return ""


def holds(text, inputs):
    """The truth of a printed expression; None if it names a variable, or is abridged."""
    text = re.sub(r"\b[xyz]\b", lambda found: str(inputs["xyz".index(found[0])]), text).replace("bool(", "!!(")
    is_open = re.search(r"\b(?!true|false)[A-Za-z_]|\.\.\.", text)
    return None if is_open else evaluate("if", text, {}, bool).value


def judge(rows, values):
    """`right`, `unknown`, or what is wrong."""
    verdict = "right"
    for inputs, value in zip(control.INPUTS, values, strict=True):
        said = [(holds(when or "1", inputs), holds(f"({formula}) == {value}", inputs)) for when, formula in rows]
        if (True, False) in said or all(applies is False for applies, _ in said):
            return f"is {value} for {inputs}, not {rows}"
        verdict = "unknown" if any(None in pair for pair in said) else verdict
    return verdict


def compare(count, seed, keep=None):
    """A tally of the fields, and a line for each that is wrong."""
    tally, faults = Counter(), []
    for start in range(0, count, control.BATCH):
        names = [f"s{seed}_{number}.cpp" for number in range(start, min(start + control.BATCH, count))]
        programs = [Writer(random.Random(name)).program() for name in names]
        entries = (text.replace("void entry", "__global__ void entry").partition("Mark(-1")[0] for text in programs)
        files = {name: KERNEL + control.PRELUDE + text + CALL for name, text in zip(names, entries, strict=True)}
        with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as build:
            candidates = {c.entry.site.path: c for c in survey_of(Path(source), files).candidates}
            observed = control.run_compiled(programs, Path(build))
        for name, calls in zip(names, observed, strict=True):
            for field in range(1, 5):
                rows = [(row.when, row.expression) for row in candidates[name].mappings if row.path == f"p{field}"]
                rows += [(row.when, row.value) for row in candidates[name].constants if row.path == f"p{field}"]
                verdict = judge(rows, [dict(made)[-field] for made in calls])
                tally[verdict if verdict in ("right", "unknown") else "wrong"] += 1
                if verdict not in ("right", "unknown"):
                    faults.append(f"{name}: p{field} {verdict}")
                    if keep:
                        (keep / name).write_text(f"{files[name]}\n// {faults[-1]}\n")
    return tally, faults


if __name__ == "__main__":
    sys.exit(bool(run(compare, __doc__, "programs", 1000)[1]))
