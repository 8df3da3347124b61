"""The values that a partition may ask for, and the ways people spell them."""

import ast
import re
import unicodedata

from investigator.inquiry.brief import Layout, Numeric, Topology
from investigator.inquiry.document import Value
from investigator.spelling import did_you_mean

TOPOLOGIES: dict[str, Topology] = {
    "basic": "basic",
    "batch": "batch",
    "batched": "batch",
    "grouped": "grouped",
    "group": "grouped",
}
NUMERICS: dict[str, Numeric] = {
    "plain": "plain",
    "quantized": "quantized",
    "quantised": "quantized",
    "quant": "quantized",
    "mx": "mx",
}
LAYOUTS: dict[str, Layout] = {"nd": "nd", "format_nd": "nd", "nz": "nz", "fractal_nz": "nz", "format_fractal_nz": "nz"}

# `fp8` and `fp4` are absent on purpose: each could mean two types.
_DTYPE_SYNONYMS = {
    "half": ("fp16", "f16", "float16"),
    "bfloat16_t": ("bf16",),
    "float": ("fp32", "f32", "float32"),
    "int8_t": ("i8", "s8"),
    "uint8_t": ("u8",),
    "int32_t": ("i32", "s32"),
    "int64_t": ("i64", "s64"),
    "uint64_t": ("u64",),
    "int4b_t": ("int4", "i4", "s4"),
    "hifloat8_t": ("hif8", "hifp8"),
    "fp8_e4m3fn_t": ("fp8_e4m3", "float8_e4m3fn", "float8_e4m3", "e4m3", "e4m3fn", "fp8e4m3", "mxfp8_e4m3"),
    "fp8_e5m2_t": ("float8_e5m2", "e5m2", "fp8e5m2", "mxfp8_e5m2"),
    "fp8_e8m0_t": ("float8_e8m0", "e8m0", "fp8e8m0"),
    "fp4x2_e2m1_t": ("fp4_e2m1", "float4_e2m1", "float4_e2m1x2", "e2m1", "mxfp4_e2m1"),
    "fp4x2_e1m2_t": ("fp4_e1m2", "float4_e1m2", "float4_e1m2x2", "e1m2", "mxfp4_e1m2"),
}
DTYPES = {
    spelling: canonical
    for canonical, synonyms in _DTYPE_SYNONYMS.items()
    for stem in (canonical.removesuffix("_t"), *synonyms)
    for spelling in (stem, f"{stem}_t", f"dt_{stem}", f"acl_{stem}", f"torch.{stem}")
}

DIMENSIONS = ("m", "n", "k", "batch")
MAX_CONDITION_LENGTH = 200

_TOKEN = re.compile(r"\w+|&&|\|\||<<|>>|[<>=!]=|\S")
_OPERATORS = frozenset(("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "(", ")"))
_TO_CPP = {"and": "&&", "or": "||", "≤": "<=", "≥": ">=", "≠": "!=", "×": "*"}
_TO_PYTHON = {"&&": "and", "||": "or", "!": "~"}  # `~` binds as tightly as C++'s `!`


def shape_condition(value: Value) -> str:
    """A condition as C++ over lower-case dimensions, evenly spaced."""
    typed = unicodedata.normalize("NFKC", value.text() or "").lower()
    if len(typed) > MAX_CONDITION_LENGTH:
        value.fail(f"Longer than the limit of {MAX_CONDITION_LENGTH} characters. Split it into several conditions.")
    tokens = [_TO_CPP.get(token, token) for token in _TOKEN.findall(typed)]
    advice = (
        f'Write one C++ comparison over {", ".join(DIMENSIONS)}, such as "k % 64 == 0". '
        "Any other constraint belongs in hard_constraint_manifest."
    )
    for token in tokens:
        if not (token in DIMENSIONS or token in _OPERATORS or token in _TO_PYTHON or re.fullmatch("[0-9]+", token)):
            value.fail(f'Unknown "{token}" in "{typed}".{did_you_mean(token, (*DIMENSIONS, "=="))}\n{advice}')
    try:
        tree = ast.parse(" ".join(_TO_PYTHON.get(token, token) for token in tokens), mode="eval").body
    except SyntaxError:
        tree = None
    if tree is None or not _is_condition(tree) or any(isinstance(n, ast.Call | ast.Tuple) for n in ast.walk(tree)):
        value.fail(f'"{typed}" is not a condition.\n{advice}')
    if any(isinstance(node, ast.Compare) and len(node.ops) > 1 for node in ast.walk(tree)):
        value.fail(f'"{typed}" chains comparisons, which means something else in C++. Join them with &&.')
    return " ".join(tokens).replace("( ", "(").replace(" )", ")").replace("! ", "!")


def _is_condition(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(_is_condition, node.values))
    return isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert))
