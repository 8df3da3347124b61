"""Ask g++ and the product the same questions about generated programs.

    python tests/differential/compare.py [--programs 2000] [--seed 1] [--keep DIR]

g++ answers a whole batch in one call, through its messages about the undefined template `Show<value>`.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings, strategies

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from cpp import survey_of

from differential.aggregates import SOURCES
from differential.command import run
from differential.programs import write_program

BATCH = 100
HEADERS = "#include <cstddef>\n#include <cstdint>\n#include <tuple>\n#include <type_traits>\n"
SOURCE = f"Source{{{', '.join(str(1 << i) for i in range(SOURCES))}}}"
ERROR = re.compile(r"^(p\d+)(?:_q(\d+))?:\d+:\d+: error: (.*)", re.MULTILINE)
AMBIGUOUS = {"BlockMmad": "block_mmad", "GemmUniversal": "kernel_specialization"}


def generate(count, number):
    programs = []

    @seed(number)
    @settings(
        max_examples=count, database=None, phases=[Phase.generate], suppress_health_check=HealthCheck, deadline=None
    )
    @given(strategies.randoms(use_true_random=True).map(write_program))
    def collect(program):
        programs.append(program)

    collect()
    return programs


def questions(program):
    return {
        **{("member", role): f"{of}::ID" for role, of in program.members.items()},
        **{("constant", text): text for text in program.constants},
        **{("leaf", path): f"Make({SOURCE}).{path}" for path in program.leaves},
        **{("offset", path): f"offsetof(Laid, {path})" for path in program.tiling_fields},
    }


def ask_compiler(programs):
    """For each program its answers, or None if it is invalid. A question that g++ rejects has no answer."""
    text = [HEADERS, "template <long> struct Show;"]
    for index, program in enumerate(programs):
        text += [f"namespace p{index} {{", f'#line 1 "p{index}"', *program.lines]
        for number, expression in enumerate(questions(program).values()):
            text += [f'#line 1 "p{index}_q{number}"', f"Show<(long)({expression})> q{number};"]
        text.append("}")
    command = ["g++", "-std=c++17", "-fsyntax-only", "-w", "-fno-diagnostics-show-caret", "-x", "c++", "-"]
    messages = subprocess.run(command, input="\n".join(text), capture_output=True, text=True, check=False).stderr
    errors = defaultdict(list)
    for name, number, message in ERROR.findall(messages):
        errors[name].append((number, message))
    return [_answers(program, errors[f"p{index}"]) for index, program in enumerate(programs)]


def _answers(program, errors):
    keys, answers, rejected = list(questions(program)), {}, set()
    for number, message in errors:
        if shown := re.match(r"aggregate .Show<(-?\d+)>", message):
            answers[keys[int(number)]] = int(shown[1])
        elif ambiguous := re.match(r"ambiguous template instantiation for .struct p\d+::(\w+)", message):
            return {("member", AMBIGUOUS[ambiguous[1]]): "conflict"}
        elif number:
            rejected.add(keys[int(number)])
        else:
            return None
    is_valid = answers and all(kind == "constant" for kind, _ in rejected)
    return {key: value for key, value in answers.items() if key not in rejected} if is_valid else None


def source_for_product(program, answers):
    """The program, with an entry that runs its kernel and a launch that shows each constant."""
    constants = [text for kind, text in answers if kind == "constant"]
    return "\n".join(
        [
            *program.lines,
            "__global__ __aicore__ void entry(Source t) { K{}(Make(t)); }",
            "__global__ __aicore__ void laid(Laid tiling) { K{}({}); }",
            "template <int, long> __global__ __aicore__ void show() { K kernel; }",
            *(f"void host{i}() {{ show<{i}, (long)({t})><<<1, 0, 0>>>(); }}" for i, t in enumerate(constants)),
        ]
    )


def _leaf_value(candidate, path):
    if any(unknown.question == "tiling_flow" and unknown.path in (path, "") for unknown in candidate.unknowns):
        return None
    sources = {mapping.source for mapping in candidate.mappings if mapping.path == path}
    return sorted(sources) or [constant.value for constant in candidate.constants if constant.path == path]


def _leaf_wanted(value):
    return sorted(f"t.f{bit}" for bit in range(SOURCES) if value >> bit & 1) or [str(value)]


def product_answers(candidates, answers):
    """Each question, with g++'s answer and the product's; None stands for unknown."""
    by_entry = {candidate.entry.symbol: candidate for candidate in candidates}
    entry, laid, show = (by_entry.get(name) for name in ("entry", "laid", "show"))
    shown = dict(row.template_arguments for row in show.instantiations) if show else {}
    offsets = {field.name: field.offset for tiling in laid.tilings for field in tiling.fields} if laid else {}
    constants = [text for kind, text in answers if kind == "constant"]
    for (kind, subject), wanted in answers.items():
        if entry is None:
            got = "out of scope"
        elif kind == "member":
            member = next(member for member in entry.members if member.role == subject)
            got = (
                member.site.line
                if member.status == "resolved"
                else None
                if member.status == "unknown"
                else member.status
            )
        elif kind == "constant":
            text = shown.get(str(constants.index(subject)), "")
            got = int(text) if re.fullmatch(r"-?\d+", text) else None
        elif kind == "leaf":
            wanted, got = _leaf_wanted(wanted), None if entry.gaps else _leaf_value(entry, subject)
        elif any(name.startswith((f"{subject}.", f"{subject}[")) for name in offsets):
            got = next(at for name, at in offsets.items() if name.startswith((f"{subject}.", f"{subject}[")))
        else:
            got = offsets.get(subject)
        yield f"{kind} {subject}", wanted, got


def compare(count, first_seed, keep=None):
    """Tally at least `count` valid programs. Returns the tally and a line for each disagreement."""
    tally, disagreements = Counter(), []
    for number in range(first_seed * 10_000, (first_seed + 1) * 10_000):
        if tally["valid"] >= count:
            break
        programs = generate(min(BATCH, count), number)
        answered = {f"s{number}_{i}": pair for i, pair in enumerate(zip(programs, ask_compiler(programs), strict=True))}
        files = {f"{name}.cpp": source_for_product(*pair) for name, pair in answered.items() if pair[1]}
        assert len(files) > len(programs) // 3, "g++ rejects most of the programs"
        with tempfile.TemporaryDirectory() as folder:
            candidates = survey_of(Path(folder), files).candidates
        for name, (_, answers) in answered.items():
            if answers is None:
                tally["invalid, dropped"] += 1
                continue
            rows = list(product_answers([c for c in candidates if c.entry.site.path == f"{name}.cpp"], answers))
            wrong = [f"{name}: {asked}: g++ {a}, product {b}" for asked, a, b in rows if b not in (a, None)]
            unknown = [f"{name}: {asked}: g++ {a}, product unknown" for asked, a, b in rows if b is None]
            tally["ambiguous on purpose" if "conflict" in answers.values() else "valid"] += 1
            tally.update({"answers": len(rows), "disagreeing": bool(wrong), "with an unknown": bool(unknown)})
            disagreements += wrong
            if keep and (wrong or unknown):
                notes = "".join(f"\n// {line}" for line in wrong + unknown)
                (keep / f"{name}.cpp").write_text(f"{files[f'{name}.cpp']}{notes}\n")
    return tally, disagreements


if __name__ == "__main__":
    tally, disagreements = run(compare, __doc__, "programs", 2000)
    sys.exit(bool(disagreements) or tally["with an unknown"] >= 0.02 * tally["valid"])
