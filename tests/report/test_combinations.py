"""Factoring adds no combination and loses none."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from investigator.report.combinations import factorize


def expand(factors):
    for choice in product(*([row for cells in factor.rows for row in product(*cells)] for factor in factors)):
        placed = {
            at: value
            for factor, row in zip(factors, choice, strict=True)
            for at, value in zip(factor.columns, row, strict=True)
        }
        yield tuple(value for _, value in sorted(placed.items()))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sets(st.tuples(*[st.sampled_from("xyz")] * 3), min_size=1),
    st.sets(st.tuples(*[st.sampled_from("01")] * 2), min_size=1),
)
def test_the_factors_give_back_exactly_the_rows(left, right):
    rows = sorted(a + b for a, b in product(left, right))
    assert sorted(expand(factorize(rows))) == rows


def test_tied_columns_share_a_factor():
    rows = [(a, mode, b) for a, b in [("fp8", "fp8"), ("fp4", "fp4")] for mode in "123"]
    assert [(factor.columns, factor.size) for factor in factorize(rows)] == [((0, 2), 2), ((1,), 3)]


def test_columns_that_are_free_only_in_pairs_are_no_product():
    rows = [(str(a), str(b), str(a ^ b), mode) for a, b, mode in product((0, 1), (0, 1), "xy")]
    assert [(factor.columns, factor.size) for factor in factorize(rows)] == [((0, 1, 2), 4), ((3,), 2)]


def test_a_product_with_a_hole_stays_short():
    (factor,) = factorize(list(product("abcd", repeat=4))[1:])
    assert (factor.size, len(factor.rows)) == (255, 4)
