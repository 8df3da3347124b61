"""Pass each stated limit, and try oversized source, under caps on memory and processor time.

    python tests/robustness/limits.py

Past a limit, the survey must name it and leave the facts open. Oversized source must lose no entry unnoticed.
"""

import os
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from investigator.checkout.tree import MAX_FILE_BYTES
from investigator.semantics.memory import MAX_LISTED_ELEMENTS
from investigator.semantics.state import MAX_CALL_DEPTH, MAX_CONSTANT_ITERATIONS, MAX_DEPTH, MAX_STEPS
from investigator.semantics.traits import MAX_SEQUENCE
from investigator.syntax.macros import MAX_EXPANSION_DEPTH, MAX_EXPANSION_TOKENS
from investigator.syntax.preprocessor import MAX_INCLUDE_DEPTH, MAX_INCLUSIONS
from investigator.syntax.recovery import MAX_NESTING
from investigator.trace.launches import MAX_INSTANTIATIONS
from robustness.harness import capped_survey, write_files

KERNEL = """
template <long N, class = void> struct BlockMmad {};
template <long N> struct BlockMmad<N, std::enable_if_t<(N > 1)>> {};
namespace Kernel { template <class Mmad> struct Gemm { struct Params { long a; }; void operator()(const Params&) {} }; }
"""


def program(before="", body="", size="1"):
    entry = f"__global__ void entry(long x) {{ {body}\nKernel::Gemm<BlockMmad<({size})>>{{}}({{x}}); }}\n"
    return {"a.cpp": f"{KERNEL}{before}\n{entry}"}


def chain(count, link):
    return "\n".join(link.format(i=i, before=i - 1) for i in range(1, count + 1))


def headers(count, repeats):
    files = {f"h{i}.h": f'#include "h{i + 1}.h"\n' * repeats for i in range(count)}
    return program('#include "h0.h"') | files | {f"h{count}.h": ""}


PAST_A_LIMIT = {
    "file_size": (
        f"{MAX_FILE_BYTES >> 20} MiB",
        lambda: program('#include "b.h"') | {"b.h": " " * (MAX_FILE_BYTES + 1)},
    ),
    "include_depth": (MAX_INCLUDE_DEPTH, lambda: headers(MAX_INCLUDE_DEPTH + 1, 1)),
    "inclusions": (MAX_INCLUSIONS, lambda: headers(40, 2)),
    "macro_tokens": (
        MAX_EXPANSION_TOKENS,
        lambda: program(chain(40, "#define M{i} M{before} + M{before}"), size="M40"),
    ),
    "macro_tokens_in_a_condition": (
        MAX_EXPANSION_TOKENS,
        lambda: program(chain(40, "#define M{i} M{before} + M{before}") + "\n#if M40\n#endif"),
    ),
    "macro_depth": (MAX_EXPANSION_DEPTH, lambda: program("#define F(x) x", size="F(" * 300 + "1" + ")" * 300)),
    "template_depth": (
        MAX_DEPTH,
        lambda: program("template <int N> struct R { static const int v = R<N + 1>::v; };", size="R<0>::v"),
    ),
    "endless_bases": (MAX_DEPTH, lambda: program("template <int N> struct R : R<N + 1> {};", size="R<0>::v")),
    "call_depth": (MAX_CALL_DEPTH, lambda: program("template <int N> void F(long& x) { F<N + 1>(x); }", "F<0>(x);")),
    "constant_recursion": (MAX_DEPTH, lambda: program("constexpr int F(int n) { return F(n + 1); }", size="F(0)")),
    "steps": (
        MAX_STEPS,
        lambda: program(
            "void F0(long& x) { x = 1; }\n" + chain(40, "void F{i}(long& x) {{ F{before}(x); F{before}(x); }}"),
            "F40(x);",
        ),
    ),
    "constant_iterations": (
        MAX_CONSTANT_ITERATIONS,
        lambda: program("constexpr long F() { long n = 0; while (n >= 0) { ++n; } return n; }", size="F()"),
    ),
    "sequence": (MAX_SEQUENCE, lambda: program(size="std::make_index_sequence<1000000000>::size()")),
    "instantiations": (
        MAX_INSTANTIATIONS,
        lambda: {
            "a.cpp": KERNEL + "template <long N> __global__ void entry() { Kernel::Gemm<BlockMmad<1>> unused; }\n"
            "template <long N, int D> void Go() { if constexpr (D) { Go<2 * N, D - 1>(); Go<2 * N + 1, D - 1>(); }\n"
            "else { entry<N><<<1, 0, 0>>>(); } }\nvoid host() { Go<1, 30>(); }"
        },
    ),
}

LARGE = {
    "nested_parentheses": lambda: program(body="x = " + "(" * 20_000 + "x" + ")" * 20_000 + ";"),
    "nested_blocks": lambda: program(body="{" * 20_000 + "}" * 20_000),
    "nested_blocks_around_an_error": lambda: program(
        body="{ x = 1; " * 10 * MAX_NESTING + "@;" + "}" * 10 * MAX_NESTING
    ),
    "nested_namespaces": lambda: program("namespace n {" * 3000 + "}" * 3000),
    "nested_template_arguments": lambda: program(
        "template <class> struct W {}; using T = " + "W<" * 2000 + "int" + ">" * 2000 + ";", "T t;"
    ),
    "doubling_type": lambda: program(
        "using T0 = int;\n"
        + chain(40, "using T{i} = std::tuple<T{before}, T{before}>;")
        + "template <class> constexpr int V = 1;",
        "T40 t{};",
        "V<T40>",
    ),
    "doubling_value": lambda: program(body="x = x * x + x;" * 200),
    "long_sum": lambda: program(body="x = " + "x + " * 20_000 + "x;"),
    "long_else_if_chain": lambda: program(body=chain(1000, "if (x == {i}) {{ x = {before}; }} else") + " {}"),
    "huge_array": lambda: program(body=f"long a[{MAX_LISTED_ELEMENTS}][1000000000] = {{}}; x += a[1][x];"),
    "nested_arrays": lambda: program(body="long a[32][32][32][32][32][32] = {}; Outside(&a);"),
    "huge_shift": lambda: program("#if 1 << 40000000000\n#endif", "constexpr long n = 1L << 40000000000L;"),
    "long_number": lambda: program(body="x += " + "9" * 10_000 + ";"),
    "long_word_and_open_quotes": lambda: program(
        "int " + "a" * 200_000 + ";\n#if 0\n" + "R\"x( ' /\n" * 5000 + "#endif"
    ),
    "unclosed_macro_uses": lambda: (
        program("#define F(x) x") | {"b.cpp": "#define F(x) x\n__global__ Mmad " + "F( " * 10_000}
    ),
    "many_errors": lambda: program(body="@;\n" * 3000),
    "self_reference": lambda: program(
        "struct A : A { A a; }; using B = B; constexpr int C = C;", "A a{x}; B b; x += C;"
    ),
}


def reasons(found):
    listed = [item.reason for item in found.unread]
    for candidate in found.candidates:
        listed += [item.reason for item in (*candidate.gaps, *candidate.unknowns)]
    return listed


def check(name):
    limit, files = PAST_A_LIMIT.get(name) or (None, LARGE[name])
    with tempfile.TemporaryDirectory() as folder:
        found = capped_survey(write_files(Path(folder), files()))
    if limit is None:
        assert [candidate.entry.symbol for candidate in found.candidates] == ["entry"] or found.unread
        return
    assert any(str(limit) in reason.replace(",", "") for reason in reasons(found)), reasons(found)[:3]
    assert found.candidates
    assert all(c.gaps or any(u.question in ("assembly", "tiling_flow") for u in c.unknowns) for c in found.candidates)


def main():
    for name in (*PAST_A_LIMIT, *LARGE):
        before = os.times()
        check(name)
        after = os.times()
        seconds = after.children_user + after.children_system - before.children_user - before.children_system
        print(f"{name}: {seconds:.1f} s of processor time", flush=True)


if __name__ == "__main__":
    main()
