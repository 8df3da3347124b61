"""What a field drives, and its unit. The fields are called x and y, so that no name can help."""

import pytest
from small_kernels import ENTRY, candidate_of, line_at

TILE_LOOP = "for (int64_t i = 0; i < {count}; ++i) block(gm);"
SLICE = "block(gm.slice(te::make_coord({at}, 0), te::make_shape({size}, k)));"


def uses_of(candidate, path="x"):
    return [use for use in candidate.uses if use.path == path]


def unit_of(candidate, path="x"):
    (unit,) = {use.unit for use in uses_of(candidate, path)} or {None}
    return unit


@pytest.mark.parametrize(
    ("body", "drives", "unit"),
    [
        (SLICE.format(at=0, size="p.x"), "extent", "elements"),
        (SLICE.format(at="p.x", size=1), "offset", "elements"),
        (SLICE.format(at=0, size="AscendC::Std::min(p.x, m)"), "extent", "elements"),
        (TILE_LOOP.format(count="Pieces(m, p.x)"), "tile", "elements"),
        (TILE_LOOP.format(count="(m + p.x - 1) / p.x"), "tile", "elements"),
        (TILE_LOOP.format(count="AscendC::CeilDivision(m, p.x)"), "tile", "elements"),
        (TILE_LOOP.format(count="p.x"), "loop_bound", "count"),
        (SLICE.format(at=0, size="AscendC::Std::min(Pieces(m, p.x), m)"), "tile", "count"),
        (SLICE.format(at=0, size="AscendC::Std::min((m + p.x - 1) / p.x, m)"), "tile", "count"),
        (TILE_LOOP.format(count="AscendC::Std::min(Pieces(m, p.y), p.x)"), "loop_bound", "tiles"),
        ("if (AscendC::GetBlockIdx() >= p.x) return; block(gm);", "core_split", "count"),
        ("for (int i = 0; i < 9; ++i) AscendC::Use(i % p.x);", "offset", "count"),
        ("block(te::make_mem_ptr<te::location::l1, half>(p.x));", "offset", "bytes"),
        ("AscendC::Use(p.data + p.x);", "offset", "bytes"),
        ("AscendC::Use((__gm__ float*)p.data + p.x);", "offset", "elements"),
        ("if (p.x == 2) block(gm);", "branch", "flag"),
        ("if (p.x) block(gm);", "branch", "flag"),
    ],
)
def test_use_settles_role_and_unit(tmp_path, body, drives, unit):
    candidate = candidate_of(tmp_path, body)
    assert drives in {use.drives for use in uses_of(candidate)}
    assert unit_of(candidate) == unit


@pytest.mark.parametrize(
    "body",
    [
        "AscendC::Use(p.x);",
        "AscendC::Use(Pieces(m, p.x));",  # a tile size, or a number of parts
        SLICE.format(at=0, size="Pieces(m, p.x)"),  # a number of parts, or the group size of a scale
        SLICE.format(at=0, size="p.x * 16"),
        "block(te::make_mem_ptr<te::location::l1, half>(p.x * 2));",
        "AscendC::Use((__gm__ fp4x2_e2m1_t*)p.data + p.x);",
        "if (p.x > 1024) block(gm);",
        "if (p.x == 2) AscendC::Use(p.x);",
        "int64_t stride = p.x == 0 ? k : p.x; if constexpr (Width == 8) AscendC::Use(stride);",
    ],
)
def test_use_that_settles_no_unit(tmp_path, body):
    assert unit_of(candidate_of(tmp_path, body)) is None


@pytest.mark.parametrize(("dividend", "drives"), [("k", "tail"), ("at", "tile")])
def test_only_the_remainder_of_a_whole_extent_is_a_tail(tmp_path, dividend, drives):
    body = f"for (int64_t at = 0; at < k; at += 16) if ({dividend} % p.x == 0) block(gm);"
    assert [use.drives for use in uses_of(candidate_of(tmp_path, body))] == [drives]


def test_contradictory_evidence_gives_no_unit_and_says_so(tmp_path):
    candidate = candidate_of(tmp_path, "if (AscendC::GetBlockIdx() < p.x) " + SLICE.format(at=0, size="p.x"))
    assert unit_of(candidate) is None
    assert [u.path for u in candidate.unknowns if u.question == "field_semantics"] == ["x"]


def test_a_helper_is_known_by_what_it_computes_not_by_its_name(tmp_path):
    liar = "inline int64_t CeilDiv(int64_t a, int64_t b) { return a * 3 + b; }"
    assert unit_of(candidate_of(tmp_path, TILE_LOOP.format(count="CeilDiv(m, p.x)"), top=liar)) is None


def test_the_library_s_own_slice_function_is_not_the_tensor_api_s(tmp_path):
    own = "inline int64_t Slice(int64_t a) { return a * a + 7; }"
    assert unit_of(candidate_of(tmp_path, "AscendC::Use(Slice(p.x));", top=own)) is None


def test_a_tested_field_is_no_flag_if_code_that_is_not_run_computes_with_it(tmp_path):
    other = "void Strided(const Params& p) { AscendC::Use(p.x * 4); }"
    assert unit_of(candidate_of(tmp_path, "if (p.x != 1) block(gm);", members=other)) is None


def test_a_tested_field_is_no_flag_if_its_value_is_a_count_elsewhere(tmp_path):
    body = "if (p.x == 2) block(gm);" + TILE_LOOP.format(count="p.y")
    assert unit_of(candidate_of(tmp_path / "two", body)) == "flag"
    assert unit_of(candidate_of(tmp_path / "one", body, entry=ENTRY.replace("x, y}", "y, y}"))) is None


def test_a_use_gives_its_expression_line_and_condition(tmp_path):
    candidate = candidate_of(tmp_path, "if (p.y == 1)\n" + TILE_LOOP.format(count="Pieces(m, p.x)"))
    use = uses_of(candidate)[0]
    assert (use.expression, use.when) == ("Pieces(shape[0], x)", "y == 1")
    assert "Pieces(m, p.x)" in line_at(tmp_path, use.site)
    assert unit_of(candidate, "data") == "address"


def test_a_value_that_only_may_be_the_field_keeps_its_own_name(tmp_path):
    body = "int64_t rows = p.y ? p.x : m; " + SLICE.format(at=0, size="rows")
    (use,) = uses_of(candidate_of(tmp_path, body))
    assert use.expression == "gm.slice((0, 0), (rows, shape[2])), where rows comes from x"


def test_instantiations_that_share_an_analysis_keep_their_own_constants(tmp_path):
    entry = """template <int W> __global__ __aicore__ void entry(GM_ADDR data, int64_t rows, int64_t x) {
        Kernel::Small<Shape, Block::BlockMmad<Policy>, W>{}({{rows, rows, rows, 1}, data, x, x}); }"""
    launches = "".join(f"entry<{width}><<<1, 0, 0>>>(d, r, r);" for width in range(11, 19))
    body = "block(gm.slice(te::make_coord(0, 0), te::make_shape(p.x, Width))); AscendC::Use(m / (p.y * Width));"
    candidate = candidate_of(tmp_path, body, entry=entry, host=f"void run(uint8_t* d, long r) {{ {launches} }}")
    assert {use.only: use.expression for use in uses_of(candidate)} == {
        (index,): f"gm.slice((0, 0), (x, {11 + index}))" for index in range(8)
    }
    assert {limit.only: limit.statement.split(" is ")[0] for limit in candidate.limits} == {
        (index,): f"y * {11 + index}" for index in range(8)
    }


def test_each_static_method_given_to_the_sdk_runs_its_own_body(tmp_path):
    members = """
    static void First(int64_t v) { AscendC::Reg::Adds(v); }
    static void Second(int64_t v) { AscendC::Reg::Muls(v); }
    """
    body = "asc_vf_call<First>(p.x); asc_vf_call<Second>(p.y); block(gm);"
    candidate = candidate_of(tmp_path, body, members=members)
    uses = {use.path: use.expression for use in candidate.uses if use.path in ("x", "y")}
    assert uses == {"x": "Adds(x)", "y": "Muls(y)"}
