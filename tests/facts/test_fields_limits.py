"""Limits on Params, each with the condition under which it is true."""

import pytest
from small_kernels import ENTRY, candidate_of, line_at

REACHED = "this line is reached"
LAUNCH = "entry<<<8, 0, 0>>>(d, r, c, z, a, b);"


def limits_of(candidate, kind):
    return [limit for limit in candidate.limits if limit.kind == kind]


def host(code):
    return f"void run(uint8_t* d, long r, long c, long z, long a, long b) {{\n{code}\n}}"


@pytest.mark.parametrize(
    ("body", "kind", "predicate", "when"),
    [
        ("AscendC::Use(m / p.x);", "division", "x != 0", ""),
        ("AscendC::Use(Pieces(m, p.x * 2));", "division", "x != 0", ""),
        ("if (p.y == 1) AscendC::Use(m % p.x);", "division", "x != 0", "y == 1"),
        ("if (AscendC::Ready()) AscendC::Use(m / p.x);", "division", "x != 0", REACHED),
        ("AscendC::Use(m & (p.x - 1));", "mask", "(x & (x - 1)) == 0", ""),
        ("AscendC::Use(m & ~(p.x - 1));", "mask", "(x & (x - 1)) == 0", ""),
        ("int slots[4]; for (int i = 0; i < p.x; ++i) slots[i] = i;", "array_bound", "x <= 4", ""),
        ("int slots[4] = {}; AscendC::Use(slots[p.x]);", "array_bound", "x < 4", ""),
        ("ASCENDC_ASSERT(p.x <= p.y, {});", "assert", "x <= y", ""),
        ("if (p.x > 4) return;\nblock(gm);", "early_return", "x <= 4", ""),
        ("if (p.y) {\nif (p.x > 4) return;\n}\nblock(gm);", "early_return", "x <= 4", "y"),
    ],
)
def test_limit(tmp_path, body, kind, predicate, when):
    (limit,) = limits_of(candidate_of(tmp_path, body), kind)
    assert (limit.predicate, limit.when, limit.classification) == (predicate, when, "observed_limit")
    assert "x" in limit.paths


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("AscendC::Use(SafePieces(m, p.x));", "division"),
        ("AscendC::Use(AscendC::CeilDivision(m, p.x));", "division"),
        ("if (p.x > 0) AscendC::Use(m / p.x);", "division"),
        ("if (p.x == 0) return;\nAscendC::Use(m / p.x);", "division"),
        ("AscendC::Use(m / (p.x == 0 ? 4 : p.x));", "division"),
        ("for (int i = 0; i < p.x; ++i) AscendC::Use(m / p.x);", "division"),
        ("AscendC::Use(1.0f / p.x);", "division"),
        ("if (false) AscendC::Use(m / p.x);", "division"),
        ("AscendC::Use(m & p.x);", "mask"),
        ("AscendC::Use(p.x & (p.x - 1));", "mask"),
        ("int slots[4]; for (int i = 0; i < p.x; ++i) if (i < 4) slots[i] = i;", "array_bound"),
        ("int slots[4]; for (int i = 0; i < p.x; ++i) { if (i >= 4) break; slots[i] = i; }", "array_bound"),
        ("int slots[4]; for (int i = 0; i < AscendC::Std::min(p.x, 4L); ++i) slots[i] = i;", "array_bound"),
        ("if (AscendC::GetBlockIdx() >= p.x) return;\nblock(gm);", "early_return"),
        ("if (p.x == 1) { block(gm); return; }\nblock(gm);", "early_return"),
        ("block(gm);\nif (p.x == 1) return;\nblock(gm);", "early_return"),
        ("auto bias = [&] {\nif (!p.x) return;\nblock(gm); };\nbias();\nblock(gm);", "early_return"),
        ("if ASCEND_IS_AIV {\nif (p.x == 0) return;\n}\nblock(gm);", "early_return"),
        ("if constexpr (AscendC::OFF) return;\nblock(gm);", "early_return"),
        ("if (*p.data == 0) return;\nblock(gm);", "early_return"),
    ],
)
def test_no_limit(tmp_path, body, kind):
    assert limits_of(candidate_of(tmp_path, body), kind) == []


def test_a_checking_function_gives_a_limit_for_each_test(tmp_path):
    check = "bool Fits(const Params& p) { if (p.x > 4) return false; return p.y != 0; }"
    candidate = candidate_of(tmp_path, "if (!Fits(p)) return;\nblock(gm);", members=check)
    assert [limit.predicate for limit in limits_of(candidate, "early_return")] == ["x <= 4", "y != 0"]


@pytest.mark.parametrize(
    ("body", "over_shape"),
    [
        ("if (k % 64 != 0) return;\nblock(gm);", "k % 64 == 0"),
        ("if (m > 8) {\nif (k % 64 != 0) return;\n}\nblock(gm);", "m <= 8 || k % 64 == 0"),
        ("if (k % p.x != 0) return;\nblock(gm);", ""),
        ("if (p.y) {\nif (k % 64 != 0) return;\n}\nblock(gm);", ""),
    ],
)
def test_shape_predicate(tmp_path, body, over_shape):
    (limit,) = limits_of(candidate_of(tmp_path, body), "early_return")
    assert limit.shape_predicate == over_shape


def test_no_shape_predicate_where_the_slots_seem_to_mean_something_else(tmp_path):
    entry = ENTRY.replace("rows", "kSize")
    candidate = candidate_of(tmp_path, "if (m % 64 != 0) return;\nblock(gm);", entry=entry)
    assert [(x.paths, x.shape_predicate) for x in limits_of(candidate, "early_return")] == [(("shape[0]",), "")]


@pytest.mark.parametrize(
    ("condition", "classification", "statement"),
    [
        ("Width == 16", "observed_limit", "narrow (these arguments meet it)"),
        ("Width <= AscendC::WIDEST", "observed_limit", "narrow (undecided for these arguments)"),
        ("Width == 8", "explicit_rejection", "narrow"),
    ],
)
def test_static_assert_in_a_method(tmp_path, condition, classification, statement):
    candidate = candidate_of(tmp_path, f'static_assert({condition}, "narrow"); block(gm);')
    (limit,) = limits_of(candidate, "static_assert")
    assert (limit.classification, limit.statement, limit.predicate) == (classification, statement, condition)


def test_static_assert_of_an_unused_method_says_nothing(tmp_path):
    candidate = candidate_of(tmp_path, members='void Other() { static_assert(Width == 8, "narrow"); }')
    assert limits_of(candidate, "static_assert") == []


def test_a_member_s_own_rejection_is_not_repeated(tmp_path):
    candidate = candidate_of(tmp_path, members='static_assert(Width == 8, "narrow");')
    assert [limit.classification for limit in limits_of(candidate, "static_assert")] == ["explicit_rejection"]


@pytest.mark.parametrize(
    ("opening", "predicates"),
    [
        ("#if __NPU_ARCH__ == 3510", ["__NPU_ARCH__ == 3510"]),
        ("#if __NPU_ARCH__ == 2201\n#else", ["!(__NPU_ARCH__ == 2201)"]),
        ("#if __NPU_ARCH__ == 2201\n#endif\n#ifndef OTHER", []),
    ],
)
def test_architecture_guard(tmp_path, opening, predicates):
    candidate = candidate_of(tmp_path, entry=f"{opening}\n{ENTRY}\n#endif")
    assert [limit.predicate for limit in limits_of(candidate, "architecture")] == predicates


def test_host_check_is_stated_over_params(tmp_path):
    candidate = candidate_of(tmp_path, host=host(f"if (z % 2 != 0 || a > r) return;\n{LAUNCH}"))
    found = limits_of(candidate, "host_check")
    assert [(limit.predicate, limit.paths, limit.shape_predicate) for limit in found] == [
        ("shape[2] % 2 == 0", ("shape[2]",), "k % 2 == 0"),
        ("x <= shape[0]", ("shape[0]", "x"), ""),
    ]
    assert line_at(tmp_path, found[0].site).startswith("if (z % 2")


@pytest.mark.parametrize(
    "code",
    [
        f"if (z > 64) {{ {LAUNCH} return; }}\n{LAUNCH}",
        f"if (z > 64) {LAUNCH} else {LAUNCH}",
        f"if (aclInit(z) != ACL_SUCCESS) return;\n{LAUNCH}",
        f"{LAUNCH}\nif (z > 64) return;",
    ],
)
def test_what_is_no_host_check(tmp_path, code):
    assert limits_of(candidate_of(tmp_path, host=host(code)), "host_check") == []


def test_a_host_check_says_which_launch_it_guards(tmp_path):
    code = f"if (b == 1) {{\nif (z > 64) return;\n{LAUNCH}\n}} else {{\n{LAUNCH}\n}}"
    (limit,) = limits_of(candidate_of(tmp_path, host=host(code)), "host_check")
    assert (limit.predicate, limit.shape_predicate) == ("shape[2] <= 64", "")
    assert "launch" in limit.when
