"""Briefs as people type them."""

import json

import msgspec
import pytest
from projects import write

from investigator.errors import InvestigatorError
from investigator.inquiry.brief import Brief, Partition, Requirement, Statement
from investigator.inquiry.brief_file import load_brief

FULL = """\
request_summary: 分组 MXFP8 matmul
target_chip: Ascend950
cann_version: 9.10
math_contract: {formula: C = A @ B, accumulate: {dtype: fp32}}
requirements:
  - {id: R1, text: grouped MXFP8 matmul with NZ weights}
demand_partitions:
  - id: P1
    requirement_ids: [R1]
    topology: grouped
    numeric: mx
    dtype: {a: fp8_e4m3fn_t, b: fp8_e4m3fn_t, c: bfloat16_t}
    layout: {a: nd, b: nz}
    transpose: {a: false}
    bias: false
    shape: ["k % 64 == 0"]
    extra_operands: [per_token_scale]
    epilogue: [gelu]
required_source_questions: [Is the output final?]
supplement_scope: {attempt: 1, affected_requirement_ids: R1, semantic_questions: Which route does the copy take?}
"""
PARTITION = Partition(
    id="P1",
    requirement_ids=("R1",),
    topology=("grouped",),
    numeric="mx",
    dtype={"a": "fp8_e4m3fn_t", "b": "fp8_e4m3fn_t", "c": "bfloat16_t"},
    layout={"a": "nd", "b": "nz"},
    transpose={"a": False},
    bias=False,
    shape=("k % 64 == 0",),
    extra_operands=("per_token_scale",),
    epilogue=("gelu",),
)


@pytest.fixture
def load(tmp_path):
    return lambda text, name="brief.yaml": load_brief(write(tmp_path / name, text))


def refusal(load, *arguments):
    with pytest.raises(InvestigatorError) as raised:
        load(*arguments)
    assert raised.value.code == "bad-brief"
    return raised.value.message


def test_a_full_brief(load):
    brief = load(FULL)
    assert brief.demand_partitions == (PARTITION,)
    assert brief.cann_version == "9.10"
    assert brief.math_contract == ("formula: C = A @ B", "accumulate: {dtype: fp32}")
    assert brief.required_source_questions == (Statement("Q1", "Is the output final?"),)
    assert brief.supplement_scope.semantic_questions == ("Which route does the copy take?",)


def test_the_same_partition_typed_loosely(load):
    brief = load("""
Requirements: grouped MXFP8
Demand-Partitions:
  Requirement IDs: r1
  TOPOLOGY: [Grouped]
  numeric: [MX]
  dtype: {C: BF16, A: FP8_E4M3, B: DT_FLOAT8_E4M3FN, bias: }
  layout: {a: ND, b: FRACTAL_NZ}
  transpose: {a: No, b: }
  bias: "False"
  shape: K%64==0
  extraOperands: Per-Token Scale
  prologue:
  epilogue: GELU
""")
    assert brief.demand_partitions == (PARTITION,)
    assert list(brief.demand_partitions[0].dtype) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "data",
    [
        FULL.encode("utf-8-sig"),
        FULL.encode("utf-16"),
        FULL.replace("\n", "\r\n").encode(),
        f"---\n{FULL}---\n".encode(),
    ],
)
def test_however_it_is_saved(load, data):
    assert load(data) == load(FULL)


def test_the_brief_as_understood_is_a_json_brief(load):
    brief = load(FULL)
    assert load(json.dumps(msgspec.to_builtins(brief), indent="\t").encode("utf-8-sig"), "brief.JSON") == brief


@pytest.mark.parametrize("text", ["", "# nothing\n", "requirements:\ndemand_partitions: [{dtype: {a: }}]\n"])
def test_empty_keys_ask_nothing(load, text):
    assert load(text) == Brief()


@pytest.mark.parametrize("text", ["{R2: two, R1: one}", "[R2: two, one]", "[{id: R2, text: two}, {text: one}]"])
def test_short_forms_of_requirements(load, text):
    assert load(f"requirements: {text}").requirements == (Requirement("R2", "two"), Requirement("R1", "one"))


def test_a_partition_may_extend_another_by_an_alias(load):
    brief = load("demand_partitions: [&p {id: P1, numeric: mx, bias: no}, {<<: *p, ID: P2, bias: yes}]")
    assert brief.demand_partitions[1] == Partition(id="P2", numeric="mx", bias=True)


@pytest.mark.parametrize(
    ("typed", "understood"),
    [
        ("M≤128 and (N%16==0 or Batch>1)", "m <= 128 && (n % 16 == 0 || batch > 1)"),
        ("!(k&63)", "!(k & 63)"),
    ],
)
def test_shape_conditions(load, typed, understood):
    assert load(f'demand_partitions: {{shape: "{typed}"}}').demand_partitions[0].shape == (understood,)


@pytest.mark.parametrize(
    ("partition", "message"),
    [
        ("topolgy: basic", 'brief.yaml:2: demand_partitions[0].topolgy: Unknown key. Did you mean "topology"?'),
        ("topology: gruoped", 'Did you mean "grouped"?\nAllowed values: basic, batch, grouped.'),
        ("topology: [basic, grouped]", "Use two partitions"),
        ("numeric: [plain, mx]", "Write a partition for each"),
        ("dtype: {a: bfloat61}", 'dtype.a: Unknown value "bfloat61". Did you mean "bfloat16_t"?'),
        ("dtype: {a: fp8}", "fp8_e4m3fn_t, fp8_e5m2_t"),
        ("dtype: FP16", "{a: half, b: half, c: half}"),
        ("dtype: {x: half}", "Allowed keys: a, b, c, bias."),
        ("bias: maybe", "Allowed values: true, false."),
        ("bias: no, bias: yes", '"bias" is given twice'),
        ("bias: no, Bias: yes", '"bias" is given twice'),
        ("requirement_ids: R9", 'No requirement has the ID "R9"'),
        ("id: a b", "An ID is"),
        ("shape: k = 64", 'Did you mean "=="?'),
        ("shape: k % 64", "is not a condition"),
        ("shape: 1 < k < 64", "chains comparisons"),
        ("shape: rows > 1", 'Unknown "rows"'),
        ("epilogue: [none, gelu]", "cannot be combined"),
        ("epilogue: true", "Name what is needed"),
    ],
)
def test_a_mistake_in_a_partition(load, partition, message):
    assert message in refusal(load, f"demand_partitions:\n  - {{{partition}}}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("just text", "Expected `key: value` pairs"),
        ("npu_arch: arch35", 'npu_arch: "arch35" is not an architecture'),
        ("requirements: [{id: R1, text: a}, {id: r1, text: b}]", "used twice"),
        ("requirements: [{id: R1, text: grouped, NZ weights}]", "put that text in quotes"),
        ("requirements: [{id: R1}]", "requirements[0].text: Missing"),
        ("out_of_scope: a\n\tb: c", "brief.yaml:2: Not valid YAML"),
        ("out_of_scope: a\ncann_version：9\nmath_contract: b", "Line 2 holds a full-width colon"),
        ("out_of_scope:\u00a0a\nmath_contract: b", "Line 1 holds a no-break space"),
        ("```yaml\nout_of_scope: a\n```", "Line 1 holds a Markdown fence"),
        ("out_of_scope: !important text", "as a tag"),
        ("out_of_scope: a\n---\nmath_contract: b", "A second YAML document"),
        ('out_of_scope: "\\ud800"', "Not valid YAML"),
        ("out_of_scope: 分组".encode("gbk"), "Save it as UTF-8"),
        ("supplement_scope: {attempt: 2}", "`attempt` is 1"),
        ("supplement_scope: {selected_scenario: s}", "names no scenario or route"),
        ("supplement_scope: {Implementation-Route: }", "names no scenario or route"),
        ("supplement_scope: {semantic_questions: [{implementation_route: r}]}", "names no scenario or route"),
    ],
)
def test_a_mistake_elsewhere(load, text, message):
    assert message in refusal(load, text)


def test_mistakes_in_json(load):
    assert "b.json:2: Not valid JSON" in refusal(load, '{\n"requirements": [,]}', "b.json")
    assert "Not UTF-8" in refusal(load, '{"out_of_scope": "\\ud800"}', "b.json")
    assert "given twice" in refusal(load, '{"cann_version": 1, "cann_version": 2}', "b.json")


ALIASES = "math_contract:\n- &a0 [x, x, x, x]\n" + "".join(f"- &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        pytest.param("#" * 2_000_000, "b.yaml", "size limit of 1 MiB", id="size"),
        pytest.param("math_contract: " + "[" * 30 + "]" * 30, "b.yaml", "limit of 20 levels", id="nesting"),
        pytest.param("- " * 100_000, "b.yaml", "limit of 20 levels", id="deep-yaml"),
        pytest.param("[" * 100_000, "b.json", "limit of 20 levels", id="deep-json"),
        pytest.param("math_contract: &a [*a]", "b.yaml", "limit of 20 levels", id="cycle"),
        pytest.param(ALIASES, "b.yaml", "limit of 50000 values", id="aliases"),
    ],
)
def test_limits(load, text, name, message):
    assert message in refusal(load, text, name)


def test_a_missing_file(tmp_path):
    assert "Cannot be read" in refusal(load_brief, tmp_path / "absent.yaml")
