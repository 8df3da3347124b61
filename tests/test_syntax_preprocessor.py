"""Macros, conditions and line numbers, against what the C++ standard prescribes."""

import re

import pytest
from cpp import write_tree

from investigator.findings import Build
from investigator.survey.sources import Sources


@pytest.fixture
def preprocess(tmp_path):
    def preprocess(text, defines=(), **headers):
        files = {"main.cpp": text} | {f"{name}.h": body for name, body in headers.items()}
        return Sources(write_tree(tmp_path, files), Build(defines=defines)).preprocess("main.cpp")

    return preprocess


def tokens(text):
    return re.findall(r'"(?:\\.|[^"\\])*"|\w+|<<|>>|\+\+|--|\S', text)


def live(result):
    return "".join(result.root.pieces)


EXPANSIONS = [
    ("#define A B\n#define B 2\nA", "2"),
    ("#define A A + 1\nA", "A + 1"),
    ("#define A B\n#define B A\nA B", "A B"),
    ("#define F(x) x\nF + F (1)", "F + 1"),
    ("#define F (x) x\nF(1)", "(x) x(1)"),
    ("#define F(x, y) y x\nF((a, b), c) F(, d)", "c (a, b) d"),
    ("#define F(x) [x]\nF(F(1))", "[[1]]"),
    ("#define F(x) [x]\n#define G F\nG(1)", "[1]"),
    ("#define S(x) #x\n#define T(x) S(x)\n#define N 4\nS(N) T(N)", '"N" "4"'),
    ('#define S(x) #x\nS( a  "b\\n" )', '"a \\"b\\\\n\\""'),
    ("#define C(a, b) a ## b\n#define N 4\n#define N1 5\nC(N, 1) C(, N) C(x, ) C(<, <)", "5 4 x <<"),
    ("#define C(a, b) a##b\n#define D(a, b) C(a, b)\n#define N 4\nD(x, N) D(N, D(N, N))", "x4 444"),
    ("#define V(...) f(__VA_ARGS__)\nV() V(1, (2, 3))", "f() f(1, (2, 3))"),
    ("#define V(a, ...) f(a, ##__VA_ARGS__)\nV(1) V(1, 2)", "f(1) f(1, 2)"),
    ("#define V(a, rest...) f(rest, a)\nV(1, 2, 3)", "f(2, 3, 1)"),
    ("#define V(a, ...) f(a __VA_OPT__(,) __VA_ARGS__)\nV(1) V(1, 2)", "f(1) f(1, 2)"),
    ("#define THIRD(a, b, c, ...) c\n#define COUNT(...) THIRD(__VA_ARGS__, 2, 1)\nCOUNT(x) COUNT(x, y)", "1 2"),
    ("#define MINUS -\n-MINUS x", "- - x"),
    ("#define N 4\n\"N\" 'N' N_ _N 1N 0x1'000 N", "\"N\" 'N' N_ _N 1N 0x1'000 4"),
    ("#define N 4\nN\n#undef N\nN\n#define N 5\nN", "4 N 5"),
    ("#define N /* a\n b */ 4 // c\nN", "4"),
    ("#define A \n#define B 1\nA B", "1"),
    ("#def\\\nine LONG_\\\nNAME 4\nLONG_NA\\\nME", "4"),
    ("/* c */ # /* d */ define N 4\nN", "4"),
    ('a // "\\\nb\nc "//" d "/*" e', 'a c "//" d "/*" e'),
    ("x = '\"'; /* \" */ y = L'\\''; // '\nz", "x = '\"'; y = L'\\''; z"),
    ('R"x(\n#define N 4\n)" )x" N', '"" N'),
    ("#define F(a, b) b a\nF(1,\n#if 0\n2\n#else\n3\n#endif\n) F(\n#if 1\n4, 5)\n#endif\nx", "3 1 5 4 x"),
    ('#define N 1\n#pragma push_macro("N")\n#undef N\nN\n#pragma pop_macro("N")\nN', "N 1"),
    ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", ("2*9*g", "2*f(9)")),
]


@pytest.mark.parametrize(("text", "expected"), EXPANSIONS)
def test_expansion(preprocess, text, expected):
    allowed = (expected,) if isinstance(expected, str) else expected
    assert tokens(live(preprocess(text))) in [tokens(each) for each in allowed]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("UNDEFINED", False),
        ("UNDEFINED == 0 && !defined UNDEFINED && defined(TWO)", True),
        ("TWO * 2 + 1 == 5 && 7 / TWO == 3 && -7 % TWO == -1", True),
        ("1 || 1 / 0", True),
        ("TWO > 1 ? 0 : 1", False),
        ("0x10 == 16 && 010 == 8 && 0b11 == 3 && 1'000UL == 1000 && 'a' == 97", True),
        ("-1 < 0u", False),
        ("~0 == -1 && (1 << 4 | 1) == 17", True),
        ("true and not false", True),
        ("AT_LEAST(1) && !AT_LEAST(3)", True),
        ("TWO < UNDEFINED || UNDEFINED > (TWO)", False),
        ("UNDEFINED < OTHER || ANOTHER > (1)", False),
        ("(UNDEFINED) + 1 == 1 && (OTHER) - 1 < 0", True),
        ("__NPU_ARCH__ == 3510 && __cplusplus >= 201703L", True),
        ('__has_include("there.h") && !__has_include(<gone/x.h>)', True),
        ("defined(GIVEN) && GIVEN == 1 && VALUED == 7", True),
    ],
)
def test_condition(preprocess, condition, holds):
    text = f"#define TWO 2\n#define AT_LEAST(n) (TWO >= n)\n#if {condition}\nyes\n#else\nno\n#endif"
    result = preprocess(text, ("GIVEN", "VALUED=7"), there="")
    assert (tokens(live(result)), result.unread) == (["yes" if holds else "no"], [])


@pytest.mark.parametrize(
    ("condition", "arm", "unread"),
    [
        ("defined(FORMAT) && (FORMAT == EMPTY)", "no", 0),
        ("(defined(FORMAT) && FORMAT == EMPTY) || 1", "yes", 0),
        ("1 && FORMAT == EMPTY", "no", 1),
    ],
)
def test_an_empty_macro_does_not_spoil_a_condition_that_is_settled_without_it(preprocess, condition, arm, unread):
    result = preprocess(f"#define EMPTY\n#if {condition}\nyes\n#else\nno\n#endif")
    assert (tokens(live(result)), len(result.unread)) == ([arm], unread)


def test_only_the_first_true_arm_is_taken(preprocess):
    text = "#if 0\n#if 1\na\n#else\nb\n#endif\n#define X\n"
    text += "#elif 1\nc\n#elif 1 / 0\nd\n#else\ne\n#endif\n#ifdef X\nf\n#endif"
    assert tokens(live(preprocess(text))) == ["c"]


@pytest.mark.parametrize(
    "text",
    [
        "#if 1 +\n#endif",
        "#if\n#endif",
        "#if 1 / 0\n#endif",
        "#ifdef X\n",
        "#endif",
        "#else",
        "#if 1\n#else\n#else\n#endif",
    ],
)
def test_a_broken_conditional_is_listed(preprocess, text):
    assert [item.kind for item in preprocess(text).unread] == ["unparsed_region"]


def test_every_token_keeps_its_line(preprocess):
    text = "#define F(a, b) \\\n a b\nL3 /*\n*/ L4 F(\n,\n) L6\n"
    text += '#if 0\nx\n#endif\nL10 \\\nL11 R"(\n)" L12\n#include "x.h"\nL14'
    lines = live(preprocess(text, x="\n\n\n")).split("\n")
    found = {word: number for number, line in enumerate(lines, 1) for word in re.findall(r"L\d+", line)}
    assert found == {f"L{number}": number for number in (3, 4, 6, 10, 11, 12, 14)}


def test_guards_and_repeated_inclusion(preprocess):
    text = '#include "once.h"\n#include "guarded.h"\n#include "plain.h"\n' * 2
    result = preprocess(text, once="#pragma once\na", guarded="#ifndef G\n#define G\nb\n#endif", plain="c")
    assert [word for file in result.files for word in tokens("".join(file.pieces))] == ["a", "b", "c", "c"]


def test_a_guard_that_is_undefined_lets_the_file_in_again(preprocess):
    result = preprocess('#include "g.h"\n#undef G\n#include "g.h"', g="#ifndef G\n#define G\nb\n#endif")
    assert [word for file in result.files for word in tokens("".join(file.pieces))] == ["b", "b"]


def test_a_computed_include_and_macros_from_the_closure_only(preprocess):
    text = "#define QUOTE(x) #x\n#define HEADER(x) QUOTE(x.h)\n#include HEADER(used)\nN M"
    assert tokens(live(preprocess(text, used="#define N 1", unused="#define M 2"))) == ["1", "M"]
