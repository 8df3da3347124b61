"""Run generated code that fills Params through references, pointers, arrays and loops, and compare with g++.

    python tests/differential/writes.py [--programs 2000] [--seed 1] [--keep DIR]

Each program runs on many inputs. An input that changes a leaf must be among the leaf's sources or conditions, and a
leaf that is said to be constant must have that value, unless the product says that it lost the value.
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from cpp import survey_of

from differential.command import run

BATCH = 100
INPUTS = 5
TRIALS = 40
LEAVES = ["a", "b", "s.x", "s.y", "s.v[0]", "s.v[1]", "v[0]", "v[1]", "v[2]", "w[0].x", "w[1].y", "big[1]", "wide[1].x"]
PRELUDE = f"""
struct In {{ unsigned {", ".join(f"f{i}" for i in range(INPUTS))}; }};
struct S {{
    unsigned x, y, v[2];
    void set(unsigned to) {{ x = to; }}
    unsigned& last() {{ return y; }}
    unsigned& at(unsigned i) {{ return v[i % 2]; }}
}};
struct Holder {{ unsigned& held; void set(unsigned to) {{ held = to; }} }};
inline void set(unsigned& out, unsigned to) {{ out = to; }}
inline void set(unsigned* out, unsigned to) {{ *out = to; }}
inline void set_unless(unsigned& out, unsigned stop, unsigned to) {{ if (stop % 2) {{ return; }} out = to; }}
inline void swap(unsigned& p, unsigned& q) {{ unsigned kept = p; p = q; q = kept; }}
inline unsigned& either(unsigned which, unsigned& p, unsigned& q) {{ if (which % 2) {{ return p; }} return q; }}
inline S with_x(S copy, unsigned x) {{ copy.x = x; return copy; }}
struct BlockMmad {{}};
namespace Kernel {{ template <class BlockMmad> struct K {{
    struct Params {{ unsigned {", ".join(f"p{i}" for i in range(len(LEAVES)))}; }};
    void operator()(const Params&) {{}}
}}; }}
using K = Kernel::K<BlockMmad>;
"""
LOCALS = "unsigned a = 1, b = 2, v[3] = {3, 4, 5}, big[40] = {}; S s{6, 7, {8, 9}}, u{}, w[2] = {}, wide[40] = {};"


class Picker:
    def __init__(self, chance):
        self.chance = chance

    def pick(self, *forms):
        """One of the forms, with each `{method}` in it replaced."""
        return re.sub(r"\{(\w+)\}", lambda found: getattr(self, found[1])(), self.chance.choice(forms))


class Writer(Picker):
    def __init__(self, chance):
        super().__init__(chance)
        self.counters = []

    def input(self):
        return f"t.f{self.chance.randrange(INPUTS)}"

    def index(self):
        return self.pick("0", "1", "{input} % 2", "a % 2", *(f"{counter} % 2" for counter in self.counters))

    def object(self):
        return self.pick("s", "u", "w[{index}]", "wide[{index}]")

    def place(self):
        parts = ("{object}.x", "{object}.y", "{object}.v[{index}]", "{object}.last()", "{object}.at({index})")
        return self.pick("a", "b", "v[{index}]", "big[{index}]", "v[2]", *parts)

    def value(self):
        return self.pick("{input}", "{input}", "{place}", "{place}", "({place} + {input})", "11", *self.counters)

    def test(self):
        return self.pick("{input} % 2", "{place} > 5", "{place} == 0")

    def block(self):
        return " ".join(self.statement() for _ in range(self.chance.randint(1, 3)))

    def body(self):
        self.counters.append(f"i{len(self.counters)}")
        text = self.pick("{block}", "{block}", "{block} if ({test}) break; {block}", "if ({test}) continue; {block}")
        counter = self.counters.pop()
        return self.pick(f"for (unsigned {counter} = 0; {counter} < {{bound}}; ++{counter})") + f" {{ {text} }}"

    def bound(self):
        return self.pick("2", "3", "{input} % 3")

    def statement(self):
        if len(self.counters) < 2 and self.chance.random() < 0.3:
            return self.pick(
                "{body}",
                "{body}",
                "if ({test}) { {simple} } else { {simple} }",
                "if ({test}) { {simple} }",
                "switch ({input} % 3) { case 0: { {simple} } case 1: { {simple} break; } default: { {simple} } }",
                "switch ({input} % 3) { case 0: if ({test}) break; { {simple} } break; case 1: { {simple} } }",
            )
        return self.simple()

    def simple(self):
        return self.pick(
            *["{place} = {value};"] * 4,
            "{place} += {value};",
            "++{place};",
            "{object} = {object};",
            "{object} = with_x({object}, {value});",
            "{ S copy = {object}; {place} = copy.y; }",
            "{object}.set({value});",
            "set({place}, {value});",
            "set(&{place}, {value});",
            "set_unless({place}, {input}, {value});",
            "swap({place}, {place});",
            "either({input}, {place}, {place}) = {value};",
            "({test} ? {place} : {place}) = {value};",
            "set({test} ? {place} : {place}, {value});",
            "({test} ? {object} : {object}).x = {value};",
            "{ unsigned& r = {place}; {place} = {value}; r = {value}; }",
            "{ const unsigned& r = {place}; {place} = {value}; {place} = r; }",
            "{ auto& r = {object}; r.y = {value}; }",
            "{ S* p = &{object}; p->x = {value}; }",
            "{ unsigned* p = &{place}; if ({test}) { p = &{place}; } *p = {value}; }",
            "{ unsigned* p = &{place}; if ({test}) { p = &{place}; } *p += {value}; }",
            "{ unsigned* p = v; p[{index}] = {value}; }",
            "{ unsigned* p = v; ++p; *p = {value}; }",
            "{ unsigned* p = &v[1]; p[1] = {value}; }",
            "set(*(v + {index}), {value});",
            "reinterpret_cast<unsigned*>(w)[{index}] = {value};",
            "reinterpret_cast<unsigned char*>(&a)[1] = {value};",
            "Holder{ {place} }.set({value});",
            "{ auto f = [&](unsigned to) { {place} = to; }; f({value}); }",
            "for (auto& each : v) { each = {value}; }",
            "for (auto& each : big) { each = {value}; }",
            "for (auto each : v) { {place} += each; }",
            "for (auto& each : v) { {place} = {value}; {place} = each; }",
            "for (const auto& each : w) { {place} = each.y; }",
            "for (auto& each : w) { each.x = {value}; }",
            "{ auto& [x, y, z] = {object}; y = {value}; }",
        )

    def program(self):
        statements = "\n".join(self.statement() for _ in range(self.chance.randint(1, 4)))
        return f"K::Params make(In t) {{\n{LOCALS}\n{statements}\nreturn {{{', '.join(LEAVES)}}};\n}}\n"


def run_compiled(programs, folder):
    """For each program and leaf: the inputs that were seen to change it, and its value if none was."""
    calls = "".join(f"observe(n{index}::make);" for index in range(len(programs)))
    (folder / "main.cxx").write_text(
        "#include <cstdio>\n#include <cstdlib>\n"
        + PRELUDE
        + "".join(f"namespace n{index} {{ {text} }}\n" for index, text in enumerate(programs))
        + f"""void observe(K::Params (*make)(In)) {{
            unsigned masks[{len(LEAVES)}] = {{}}; K::Params first;
            for (int trial = 0; trial < {TRIALS}; ++trial) for (int i = 0; i < {INPUTS}; ++i) {{
                In t; for (int j = 0; j < {INPUTS}; ++j) ((unsigned*)&t)[j] = rand() % 12;
                first = make(t); ((unsigned*)&t)[i] += 1 + rand() % 7; K::Params second = make(t);
                for (int k = 0; k < {len(LEAVES)}; ++k)
                    masks[k] |= (((unsigned*)&first)[k] != ((unsigned*)&second)[k]) << i;
            }}
            for (int k = 0; k < {len(LEAVES)}; ++k) printf("%u:%u ", masks[k], ((unsigned*)&first)[k]);
            puts("");
        }}
        int main() {{ {calls} }}"""
    )
    subprocess.run(
        ["g++", "-std=c++17", "-w", "-fno-strict-aliasing", "main.cxx", "-o", "main"], cwd=folder, check=True
    )
    lines = subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout.splitlines()
    return [[tuple(map(int, cell.split(":"))) for cell in line.split()] for line in lines]


def judge(candidate, path, mask, value):
    """`right`, `unknown`, or what is wrong."""
    if any(unknown.question == "tiling_flow" and unknown.path in (path, "") for unknown in candidate.unknowns):
        return "unknown"
    mappings = [row for row in candidate.mappings if row.path == path]
    constants = [row for row in candidate.constants if row.path == path]
    said = " ".join([*(row.source for row in mappings), *(row.when for row in (*mappings, *constants))])
    if missing := [f"t.f{i}" for i in range(INPUTS) if mask >> i & 1 and f"t.f{i}" not in said]:
        is_abridged = re.search(r"(?<![\w.])(?!t\.)[a-z]|\.\.\.", said)  # a condition goes by a variable's name
        return "unknown" if is_abridged else f"misses {', '.join(missing)}"
    values = [row.value for row in constants]
    if not mappings and all(map(str.isdecimal, values)) and str(value) not in values:
        return f"is {value}, not {' or '.join(values)}"
    return "right"


def compare(count, seed, keep=None):
    """A tally of the leaves, and a line for each that is wrong."""
    tally, faults = Counter(), []
    entry = "__global__ __aicore__ void entry(In t) { K{}(make(t)); }\n"
    for start in range(0, count, BATCH):
        names = [f"s{seed}_{number}" for number in range(start, min(start + BATCH, count))]
        programs = [Writer(random.Random(name)).program() for name in names]
        files = {f"{name}.cpp": PRELUDE + text + entry for name, text in zip(names, programs, strict=True)}
        with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as build:
            candidates = {c.entry.site.path: c for c in survey_of(Path(source), files).candidates}
            observed = run_compiled(programs, Path(build))
        for (name, text), leaves in zip(files.items(), observed, strict=True):
            verdicts = [judge(candidates[name], f"p{index}", *seen) for index, seen in enumerate(leaves)]
            wrong = [
                f"{name}: {at} {v}" for at, v in zip(LEAVES, verdicts, strict=True) if v not in ("right", "unknown")
            ]
            tally.update(verdict if verdict in ("right", "unknown") else "wrong" for verdict in verdicts)
            faults += wrong
            if keep and wrong:
                (keep / name).write_text(text + "".join(f"// {line}\n" for line in wrong))
    return tally, faults


if __name__ == "__main__":
    sys.exit(bool(run(compare, __doc__, "programs", 2000)[1]))
