import pytest
from tiny_matmul import tiny

BIAS = """if (params.flag == 1 && round == 0) {
    auto l1 = ON(l1, float, 64, Nd, 1, n); auto table = ON(bias, float, 0, Nd, 1, n);
    COPY(copy_gm_to_l1, l1, GM(float, params.s, Nd, 1, n)); COPY(copy_l1_to_biastable, table, l1);
    MMAD(l0c, l0a, l0b, table); }"""
GROUPS = "auto list = GM(int64_t, params.s, Nd, 1, 8);"
TO_UB = "COPY(copy_l0c_to_ub, ON(ub, float, 0, Nd, m, n), l0c);"
MX = """auto l1 = ON(l1, fp8_e8m0_t, 64, Nz, m, 2);
    COPY(copy_gm_to_l1, l1, GM(fp8_e8m0_t, params.s, Nd, m, 2));
    COPY(copy_l1_to_l0scalea, ON(l0scalea, fp8_e8m0_t, 0, Nz, m, 2), l1);"""


def epilogue(work, rows="1", columns="n"):
    """Vector code over the product in `x` and a second input in `y`."""
    return {
        "out": TO_UB,
        "vector": f"""auto ub = ON(ub, float, 0, Nd, m, n); auto side = ON(ub, float, 4096, Nd, {rows}, {columns});
            Reg::RegTensor<float> x, y;
            Reg::LoadAlign(x, ub.data().get());
            {"" if "y" not in work else f"COPY(copy_gm_to_ub, side, GM(float, params.s, Nd, {rows}, {columns}));"}
            {"" if "y" not in work else "Reg::LoadAlign(y, side.data().get());"}
            {work}
            Reg::StoreAlign(ub.data().get(), x);
            COPY(copy_ub_to_gm, GM(float, params.r, Nd, m, n), ub);""",
    }


def traits(root, **changes):
    found = {}
    for trait in tiny(root, **changes).traits:
        found.setdefault(trait.axis, {})[trait.value] = trait.when
    return found


@pytest.mark.parametrize("has_api", [False, True])
def test_a_plain_matmul_is_decided_on_every_axis(tmp_path, has_api):
    found = traits(tmp_path, has_api=has_api, b="GM(In, params.p, Nz, k, n)")
    assert {axis: list(values) for axis, values in found.items()} == {
        "topology": ["basic"], "numeric": ["plain"], "bias": ["false"],
        "dtype.a": ["half"], "layout.a": ["nd"], "transpose.a": ["false"],
        "dtype.b": ["half"], "layout.b": ["nz"], "transpose.b": ["false"],
        "dtype.c": ["float"], "layout.c": ["nd"],
        "extra_operand": ["none"], "prologue": ["none"], "epilogue": ["none"],
    }  # fmt: skip


def test_a_transposed_operand(tmp_path):
    found = traits(tmp_path, a="GM(In, params.q, Dn, m, k)")
    assert (found["transpose.a"], found["layout.a"], found["transpose.b"]) == ({"true": ""}, {"nd": ""}, {"false": ""})


def test_an_operand_that_cannot_be_followed_decides_nothing(tmp_path):
    found = traits(tmp_path, a="GM(In, AscendC::Somewhere(), Nd, m, k)")
    assert not {"dtype.a", "layout.a", "bias", "epilogue", "prologue", "numeric"} & found.keys()
    assert found["dtype.b"] == {"half": ""}


def test_an_unknown_call_on_a_tensor_shows_no_absence(tmp_path):
    assert not {"bias", "epilogue", "prologue", "extra_operand"} & traits(tmp_path, before="Mystery(l1a);").keys()


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("flag", {"true": "flag == 1", "false": "flag != 1"}),
        ("1", {"true": ""}),
        ("0", {"false": ""}),
    ],
)
def test_a_constant_from_the_entry_fixes_the_bias(tmp_path, flag, expected):
    assert traits(tmp_path, before=BIAS, flag=flag)["bias"] == expected


def test_a_bias_switch_that_is_not_in_params_stays_open(tmp_path):
    found = traits(tmp_path, before=BIAS.replace("params.flag == 1", "AscendC::Wanted()"))
    assert found["bias"].keys() == {"true", "unknown"}


def test_a_stand_in_address_for_no_bias_is_not_b(tmp_path):
    before = BIAS.replace("params.s", "params.flag == 1 ? params.s : params.p")
    assert traits(tmp_path, before=before)["dtype.b"] == {"half": ""}


def test_a_list_that_sets_m_makes_it_grouped(tmp_path):
    found = traits(tmp_path, start=GROUPS, round="m = list[round];")
    assert (found["topology"], found["extra_operand"]) == ({"grouped": ""}, {"group_list": ""})


def test_a_list_of_lengths_does_not_make_attention_grouped(tmp_path):
    second = """auto again = ON(l1, In, 4096, Nz, rows, 16); auto left = ON(l0a, In, 4096, Nz, rows, 16);
        COPY(copy_l0c_to_l1, again, l0c); COPY(copy_l1_to_l0a, left, again);
        auto sum = ON(l0c, float, 8192, Nz, rows, 16); MMAD(sum, left, l0b); COPY(copy_l0c_to_gm, gmC, sum);"""
    found = traits(tmp_path, start=GROUPS, round="m = list[round];", out=second)
    assert "grouped" not in found.get("topology", {})
    assert "group_list" not in found["extra_operand"]


def test_a_list_that_is_never_read_does_not(tmp_path):
    assert traits(tmp_path, start=GROUPS)["topology"] == {"basic": ""}


BATCHED = {
    "rounds": "params.shape.b",
    "a": "GM(In, params.q + round * m * k, Nd, m, k)",
    "c": "GM(float, params.r + round * m * n, Nd, m, n)",
}


@pytest.mark.parametrize(
    ("batch", "expected"),
    [("size", {"basic": "", "batch": "shape.b > 1"}), ("1", {"basic": ""}), ("4", {"batch": ""})],
)
def test_the_fourth_slot_makes_a_batch(tmp_path, batch, expected):
    assert traits(tmp_path, batch=batch, **BATCHED)["topology"] == expected


def test_a_fourth_slot_that_moves_no_address_does_not(tmp_path):
    assert traits(tmp_path, batch="size", rounds="params.shape.b")["topology"] == {"basic": ""}


def test_addresses_that_move_by_something_else_leave_it_open(tmp_path):
    found = traits(tmp_path, batch="size", **BATCHED | {"rounds": "params.depth"})
    assert found["topology"].keys() == {"basic", "unknown"}


def test_scales_in_l0_make_it_mx(tmp_path):
    found = traits(tmp_path, dtype="fp8_e4m3fn_t", before=MX)
    assert (found["numeric"], found["extra_operand"]) == ({"mx": ""}, {"scale_a": ""})


def test_narrow_inputs_with_no_scale_are_plain(tmp_path):
    assert traits(tmp_path, dtype="int8_t")["numeric"] == {"plain": ""}


def test_narrow_inputs_are_undecided_when_a_step_is_lost(tmp_path):
    assert "numeric" not in traits(tmp_path, dtype="int8_t", before="Mystery(l0c);")


def test_a_scale_in_the_fixpipe(tmp_path):
    out = """GlobalTensor<uint64_t> scale; scale.SetGlobalBuffer((__gm__ uint64_t*)params.s);
             uint64_t factor = scale.GetValue(0); COPY(copy_l0c_to_gm, gmC, l0c, factor);"""
    found = traits(tmp_path, dtype="int8_t", out=out)
    assert (found["numeric"], found["extra_operand"]) == ({"quantized": ""}, {"per_tensor_scale": ""})


@pytest.mark.parametrize(
    ("dtype", "work", "shape", "numeric", "operand", "words"),
    [
        ("int8_t", "Reg::Mul(x, x, y);", ("1", "n"), "quantized", {"per_channel_scale"}, {"mul", "dequant"}),
        ("half", "Reg::Mul(x, x, y);", ("m", "n"), "plain", {"multiplier"}, {"mul"}),
        ("half", "Reg::Add(x, x, y);", ("m", "n"), "plain", {"addend"}, {"add"}),
        ("half", "Reg::Add(x, x, y);", ("1", "n"), "plain", {"none"}, {"add"}),
        ("half", "Reg::Relu(x, x);", (), "plain", {"none"}, {"relu"}),
        ("half", "Reg::Exp(x, x);", (), "plain", {"none"}, {"exp", "unknown"}),
        ("half", "Reg::Max(x, x, y);", ("m", "n"), "plain", {"unknown"}, {"max", "unknown"}),
        ("half", "Own::Gelu(x, x);", (), "plain", {"none"}, {"unknown"}),
    ],
)
def test_an_epilogue_goes_by_its_operations(tmp_path, dtype, work, shape, numeric, operand, words):
    found = traits(tmp_path, dtype=dtype, **epilogue(work, *shape))
    assert (set(found["numeric"]), set(found["extra_operand"]), set(found["epilogue"])) == ({numeric}, operand, words)
    assert found["prologue"] == {"none": ""}


def test_a_row_added_on_the_vector_core_is_a_bias(tmp_path):
    found = traits(tmp_path, **epilogue("Reg::Add(x, x, y);"))
    assert (found["bias"], found["dtype.bias"]) == ({"true": ""}, {"float": ""})


PROLOGUE = """auto raw = ON(ub, int8_t, 0, Nd, k, n); auto wide = ON(ub, half, 4096, Nz, k, n);
    COPY(copy_gm_to_ub, raw, GM(int8_t, params.s, Nd, k, n)); Cast(wide, raw);
    COPY(copy_ub_to_l1, ON(l1, half, params.depth, Nz, k, n), wide);"""


def test_a_prologue_that_fills_b(tmp_path):
    found = traits(tmp_path, round="", before="COPY(copy_l1_to_l0b, l0b, ON(l1, In, 512, Nz, k, n));", vector=PROLOGUE)
    assert (found["prologue"], found["epilogue"]) == ({"cast": ""}, {"none": ""})


def test_vector_work_that_leads_nowhere_is_neither(tmp_path):
    found = traits(tmp_path, vector=PROLOGUE)
    assert (set(found["prologue"]), set(found["epilogue"])) == ({"unknown"}, {"unknown"})
