"""Run generated control flow, and compare each call's condition and argument with g++.

    python tests/differential/control.py [--programs 2000] [--seed 1] [--keep DIR]

A program calls the outside function `Mark(place, value)`. For concrete inputs, the calls whose conditions hold, and the
values of their formulas, must be those that the compiled program makes. Loops are left to writes.py.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from cpp import write_tree

from differential.command import run
from differential.writes import Picker
from investigator.findings import Build
from investigator.semantics.values import enclosing
from investigator.survey.instantiations import OpenUnit
from investigator.survey.sources import Sources
from investigator.survey.workers import evaluating
from investigator.trace.events import Trace
from investigator.trace.terms import value_of
from investigator.trace.walk import walk

BATCH = 100
INPUTS = [(x, y, z) for x in range(3) for y in range(3) for z in (0, 7)]
PRELUDE = """
struct Pair { int first, second; };
struct Bump { int& held; int by; bool touch() { return held > 1; } ~Bump() { held += by; } };
inline Bump bump(int& held) { return Bump{held, 3}; }
inline Bump either(bool which, int& held) { if (which) { return Bump{held, 5}; } return bump(held); }
inline void drop(Bump) {}
inline int pick(int which, int p, int q) { if (which == 1) { return p; } if (which) { return p + q; } return q; }
inline bool raise(int& out, int to) { if (out >= to) { return false; } out = to; return true; }
"""


class Writer(Picker):
    def __init__(self, chance):
        super().__init__(chance)
        self.depth, self.marks, self.jumps, self.result = 0, 0, [], ""

    def place(self):
        return self.pick("a", "b", "s.first", "s.second")

    def value(self):
        return self.pick(
            "x", "y", "z", "{place}", "{place}", "2", "({place} + y)", "pick(x, {place}, z)", "(x ? a : 1)"
        )

    def test(self):
        plain = ("x", "y == 1", "z", "{place} > 2", "!y", "true", "false", "raise({place}, 4)")
        return self.pick(*plain, *plain, "({test} && {test})", "({test} || {test})")

    def mark(self):
        self.marks += 1
        return self.pick(f"Mark({self.marks}, {{value}});")

    def jump(self):
        return self.pick(*self.jumps, *self.jumps, f"return {self.result};")

    def block(self):
        self.depth += 1
        text = " ".join(self.statement() for _ in range(self.chance.randint(1, 3)))
        self.depth -= 1
        return text

    def within(self, jumps, result, *forms):
        outer = self.jumps, self.result
        self.jumps, self.result = jumps, result
        text = self.pick(*forms)
        self.jumps, self.result = outer
        return text

    def once(self):
        return self.within(["break;", "continue;"], self.result, "do { {block} } while (0);")

    def switch(self):
        return self.within(
            sorted({*self.jumps, "break;"}),
            self.result,
            "switch (x) { case 0: { {block} } case 1: { {block} break; } default: { {block} } }",
            "switch (y) { default: { {block} } break; case 1: case 2: { {block} } }",
            "switch ({value}) { case 2: { {block} } {jump} case 0: { {block} } }",
        )

    def closure(self):
        if self.chance.random() < 0.5:
            return self.within([], "", "[&]() { {block} }();", "[=, &a, &s]() mutable { {block} }();")
        return self.within([], "{value}", "{ int r = [&]() -> int { {block} return b; }(); {place} = r; }")

    def statement(self):
        simple = ("{place} = {value};", "{place} += {value};", "{mark}", "{mark}", "if ({test}) { {jump} }")
        if self.depth > 2 or self.chance.random() < 0.5:
            return self.pick(*simple)
        return self.pick(
            "if ({test}) { {block} }",
            "if ({test}) { {block} } else { {block} }",
            "if ({test}) { {block} {jump} }",
            "if ({test}) { {block} } else { {block} {jump} }",
            "if ({test}) { {jump} } else if ({test}) { {jump} }",
            "{once}",
            "{switch}",
            "{closure}",
            "{ Bump guard{ {place}, 1 }; {block} }",
            self.pick("Bump{ {place}, 2 }.touch();", "bump({place});", "drop(bump({place}));"),
            self.pick(
                "({test}) && bump({place}).touch();",
                "either({test}, {place}).touch();",
                "if (bump(a).touch()) { {block} }",
            ),
        )

    def program(self):
        body = self.pick("{block} {block}")
        return (
            f"void body(int x, int y, int z, int& a, int& b, Pair& s) {{ {body} }}\n"
            "void entry(int x, int y, int z) { int a = 1, b = z; Pair s{0, x}; body(x, y, z, a, b, s);\n"
            "Mark(-1, a); Mark(-2, b); Mark(-3, s.first); Mark(-4, s.second); }\n"
        )


def run_compiled(programs, folder):
    """For each program and input, the calls made."""
    runs = "".join(f'entry({x}, {y}, {z}); puts("");' for x, y, z in INPUTS)
    (folder / "main.cxx").write_text(
        '#include <cstdio>\nvoid Mark(int at, int value) { printf("%d:%d ", at, value); }\n'
        + PRELUDE
        + "".join(f"namespace n{index} {{ {text} }}\n" for index, text in enumerate(programs))
        + f"void observe(void (*entry)(int, int, int)) {{ {runs} }}\n"
        + f"int main() {{ {''.join(f'observe(n{index}::entry);' for index in range(len(programs)))} }}"
    )
    subprocess.run(["g++", "-std=c++17", "-w", "main.cxx", "-o", "main"], cwd=folder, check=True)
    lines = subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout.splitlines()
    calls = [sorted(tuple(map(int, cell.split(":"))) for cell in line.split()) for line in lines]
    return [calls[start : start + len(INPUTS)] for start in range(0, len(calls), len(INPUTS))]


def marks_of(sources, path):
    unit = OpenUnit(sources, sources.preprocess(path), ("AIC",))
    trace = Trace(*unit.instances(*unit.entries))
    walk(unit.ev, trace, unit.cores)
    return [event for event in trace.outside.calls if event.subject.info.name == "Mark"]


def predicted(marks, inputs):
    """The calls that the walk says are made; None if something that they depend on is unknown."""
    values = {}

    def known(term):
        if term not in values:
            values[term] = inputs["xyz".index(term.info)] if term.op == "argument" else value_of(term, known)
        return values[term]

    made = []
    for event in marks:
        conditions = [known(guard.condition) for guard in enclosing(event.guard) if guard.condition is not None]
        if 0 not in conditions:
            made.append(tuple(map(known, event.subject.args)))
            if None in conditions or None in made[-1]:
                return None
    return sorted(made)


def compare(count, seed, keep=None):
    """A tally of the programs, and a line for each that is wrong."""
    tally, faults = Counter(), []
    for start in range(0, count, BATCH):
        names = [f"s{seed}_{number}.cpp" for number in range(start, min(start + BATCH, count))]
        programs = [Writer(random.Random(name)).program() for name in names]
        texts = (PRELUDE + text.replace("void entry", "__global__ void entry") for text in programs)
        files = dict(zip(names, texts, strict=True))
        with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as build, evaluating():
            sources = Sources(write_tree(Path(source), files), Build())
            for name, observed in zip(names, run_compiled(programs, Path(build)), strict=True):
                marks = marks_of(sources, name)
                said = [predicted(marks, inputs) for inputs in INPUTS]
                wrong = [case for case in zip(INPUTS, observed, said, strict=True) if case[2] not in (None, case[1])]
                tally["wrong" if wrong else "unknown" if None in said else "right"] += 1
                faults += [f"{name}: {inputs} makes {made}, not {claimed}" for inputs, made, claimed in wrong[:1]]
                if keep and wrong:
                    (keep / name).write_text(f"{files[name]}// {faults[-1]}\n")
    return tally, faults


if __name__ == "__main__":
    sys.exit(bool(run(compare, __doc__, "programs", 2000)[1]))
