import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from investigator.inquiry.shapes import compare_shapes


@pytest.mark.parametrize(
    ("asked", "limit", "kind"),
    [
        ("k % 64 == 0", "k % 32 == 0", "within"),
        ("k % 64 == 0", "k > 0 && n < 4", "within"),
        ("k % 64 == 0", "(k & 0x1F) == 0u", "within"),
        ("k % 64 == 0", "!(k % 2)", "within"),
        ("k % 32 == 0", "k % 64 == 0", "narrows"),
        ("k % 64 == 0", "k <= 1 << 16", "narrows"),
        ("k == 64", "k >= n", "narrows"),
        ("k % 64 == 1", "k % 32 == 0", "excludes"),
        ("batch > 1", "batch == 1", "excludes"),
        ("m == 4096 && n == 4096", "m * n <= 65536", "excludes"),
        ("m > 100000 || m == 99999", "m <= 65'535", "excludes"),
        ("k == 4", "k & 3 == 0", "excludes"),  # `==` binds before `&`
        ("k == 7", "-k / 2 == -3", "within"),  # division truncates
        ("m > 16", "k % 64 == 0", "unrelated"),
        ("m > 16", "", "unrelated"),
        ("m * n == 1000001", "m > 1 && n > 1", "undecided"),
        ("m > 16", "Align(m) < 64", "undecided"),
        ("m > 1 / 0", "m < 64", "undecided"),
        ("m > 5 && m < 3", "m < 64", "undecided"),
        ("(" * 500 + "m" + ")" * 500, "m < 64", "undecided"),
    ],
)
def test_a_limit_against_the_asked_shapes(asked, limit, kind):
    assert compare_shapes((asked,), limit).kind == kind


def test_a_breach_comes_with_an_example():
    assert compare_shapes(("k % 32 == 0",), "k % 64 == 0").example == "k = 32"


TESTS = st.builds(
    "{} {} {}".format,
    st.sampled_from(["k", "k % 4", "k % 6", "(k & 5)"]),
    st.sampled_from(["==", "!=", "<", "<=", ">", ">="]),
    st.integers(0, 40),
)
CONDITIONS = st.recursive(
    TESTS, lambda c: st.builds("({}) {} ({})".format, c, st.sampled_from(["and", "or"]), c), max_leaves=4
)


@settings(derandomize=True, deadline=None)
@given(CONDITIONS.filter(lambda asked: "k == 0" not in asked), CONDITIONS)
def test_verdicts_agree_with_trying_every_value(asked, limit):
    outcomes = {eval(limit, {"k": k}) for k in range(1, 100) if eval(asked, {"k": k})}
    expected = {(): "undecided", (True,): "within", (False,): "excludes", (False, True): "narrows"}
    assert compare_shapes((asked,), limit).kind == expected[tuple(sorted(outcomes))]
