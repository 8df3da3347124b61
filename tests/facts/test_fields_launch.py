"""Tiling data, the constants of a launch, and the ABI table."""

import pytest
from small_kernels import ENTRY, candidate_of, line_at

TILING = """\
#pragma pack(push, 4)
struct Cut { uint8_t spare; int64_t x = 7; };
struct Plan { int32_t rows; Cut cut; uint32_t cores{1}; uint16_t mode; uint16_t idle[2]; };
#pragma pack(pop)
struct Lookalike { int32_t rows; };
"""
BODY = "{ if (t.mode) AscendC::Note(); Small{}({{t.rows, 1, 1, 1}, data, t.cut.x * 2, 0}); }"
BY_VALUE = TILING + "__global__ __aicore__ void entry(GM_ADDR data, Plan t) " + BODY
HOST = """\
void Other(Lookalike& plan) { plan.rows = 1; }
struct Planner {
    void Fill(int rows, Plan& plan) {
        plan.rows = rows;
        auto& cut = plan.cut;
        cut.x = 64;
        auto copy = plan.cut;
        copy.spare = 1;
    }
    void Fill(Plan& plan) { Fill(1, plan); }
};
void run(uint8_t* d, int rows) {
    Plan plan;
    Planner().Fill(rows, plan);
    entry<<<plan.cores, 0, 0>>>(d, plan);
}
"""


def abi_of(candidate, kind):
    return [element for element in candidate.abi if element.kind == kind]


def test_tiling_fields_in_order(tmp_path):
    (tiling,) = candidate_of(tmp_path, entry=BY_VALUE, host=HOST).tilings
    assert (tiling.type, tiling.variable, tiling.size) == ("Plan", "t", 28)
    assert [(f.name, f.type, f.offset, f.default, f.destinations) for f in tiling.fields] == [
        ("rows", "int32_t", 0, None, ("shape[0]",)),
        ("cut.spare", "uint8_t", 4, None, ()),
        ("cut.x", "int64_t", 8, "7", ("x",)),
        ("cores", "uint32_t", 16, "1", ("launch",)),
        ("mode", "uint16_t", 20, None, ("entry",)),
        ("idle", "uint16_t[2]", 22, None, ()),
    ]


def test_host_assignments_go_by_type(tmp_path):
    (tiling,) = candidate_of(tmp_path, entry=BY_VALUE, host=HOST).tilings
    assigned = {f.name: [line_at(tmp_path, site) for site in f.host_assignments] for f in tiling.fields}
    assert {name: lines for name, lines in assigned.items() if lines} == {
        "rows": ["plan.rows = rows;"],
        "cut.x": ["cut.x = 64;"],
    }
    assert tiling.host_entry == "void Planner::Fill(int rows, Plan& plan)"


def test_a_function_that_the_launching_code_does_not_call_is_no_tiling_entry(tmp_path):
    (tiling,) = candidate_of(tmp_path, entry=BY_VALUE, host=HOST.replace("Planner().Fill(rows, plan);", "")).tilings
    assert tiling.host_entry is None


def test_a_function_that_writes_no_field_is_no_tiling_entry(tmp_path):
    host = "void Show(Plan& p) { Log(p.rows); }\nvoid run(uint8_t* d, Plan p) { Show(p); entry<<<1, 0, 0>>>(d, p); }"
    (tiling,) = candidate_of(tmp_path, entry=BY_VALUE, host=host).tilings
    assert tiling.host_entry is None


@pytest.mark.parametrize(
    ("head", "loading"),
    [
        ("GM_ADDR raw", "auto& t = *reinterpret_cast<__gm__ Plan*>(raw);"),
        ("GM_ADDR raw", "GET_TILING_DATA_WITH_STRUCT(Plan, t, raw);"),
        ("const __gm__ Plan* raw", "Plan t = *raw;"),
    ],
)
def test_tiling_through_a_pointer(tmp_path, head, loading):
    entry = f"{TILING}__global__ __aicore__ void entry(GM_ADDR data, {head}) {{ {loading} {BODY} }}"
    candidate = candidate_of(tmp_path, entry=entry)
    (tiling,) = candidate.tilings
    assert [f.destinations for f in tiling.fields[:3]] == [("shape[0]",), (), ("x",)]
    assert [element.device_use for element in abi_of(candidate, "tiling")] == ["read from memory through raw, 28 bytes"]


def test_an_opaque_field_leaves_later_offsets_open(tmp_path):
    candidate = candidate_of(tmp_path, entry=BY_VALUE.replace("Cut cut;", "Cut cut; AscendC::TCubeTiling cube;"))
    (tiling,) = candidate.tilings
    assert tiling.size is None
    assert [field.offset for field in tiling.fields] == [0, 4, 8, None, None, None, None]
    assert any("layout of Plan" in unknown.reason for unknown in candidate.unknowns)


def test_constants_that_the_launch_passes(tmp_path):
    host = "void run(uint8_t* d, int rows) { Plan p{rows, {0, 32}}; entry<<<1, 0, 0>>>(nullptr, p); }"
    constants = candidate_of(tmp_path, entry=BY_VALUE, host=host).constants
    assert {(c.path, c.value) for c in constants if c.origin == "launch"} == {("data", "nullptr"), ("x", "64")}


def test_a_default_that_host_code_may_overwrite_is_no_launch_constant(tmp_path):
    assert not [c for c in candidate_of(tmp_path, entry=BY_VALUE, host=HOST).constants if c.origin == "launch"]


def test_parameters_line_up_with_launch_arguments(tmp_path):
    host = "void run(uint8_t* d, long r) { entry<<<Cores(), 0, 0>>>(d, r, r + 1, 3, 4, 5); }"
    candidate = candidate_of(tmp_path, entry=ENTRY.replace("x, y}", "x, 0}"), host=host)
    rows = [(e.position, e.name, e.launch_argument, e.device_use) for e in abi_of(candidate, "parameter")]
    assert rows[2] == (2, "cols", "r + 1", "lands in shape[1]")
    assert rows[5] == (5, "y", "5", "does not reach Params")
    assert [grid.launch_argument for grid in abi_of(candidate, "grid")] == ["Cores()"]
    assert [element.device_use for element in abi_of(candidate, "tiling")] == ["passed as scalar arguments"]


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("if (p.data == nullptr) return;\nblock(gm);", "refused"),
        ("if (p.data != nullptr) block(gm);", "device code tests it"),
        ("block(gm);", ""),
    ],
)
def test_what_null_means(tmp_path, body, start):
    meaning = abi_of(candidate_of(tmp_path, body), "parameter")[0].null_meaning
    assert meaning.startswith(start) and bool(meaning) == bool(start)


@pytest.mark.parametrize(
    ("entry", "names"),
    [
        (ENTRY.replace("{\n", "{ KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);\n", 1), ["KERNEL_TYPE_AIC_ONLY"]),
        (ENTRY.replace("void", "__mix__(1, 2) void"), ["__mix__(1, 2)"]),
        (ENTRY, []),
    ],
)
def test_task_type(tmp_path, entry, names):
    candidate = candidate_of(tmp_path, entry=entry)
    assert [element.name for element in abi_of(candidate, "task_type")] == names
    assert any("task type" in unknown.reason for unknown in candidate.unknowns) == (not names)
