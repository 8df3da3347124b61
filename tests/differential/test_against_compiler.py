"""Short runs of the comparisons with g++."""

import shutil

import pytest

from differential import control, formulas, writes
from differential.compare import compare

pytestmark = pytest.mark.skipif(shutil.which("g++") is None, reason="g++ is not installed")


def test_product_agrees_with_the_compiler():
    tally, disagreements = compare(count=30, first_seed=0)
    assert disagreements == []
    assert tally["with an unknown"] <= 1


def test_no_write_is_lost():
    tally, faults = writes.compare(count=100, seed=0)
    assert faults == []
    assert tally["unknown"] < tally["right"] / 2


def test_every_call_has_its_condition_and_value():
    assert control.compare(count=200, seed=0) == ({"right": 200}, [])


def test_printed_formulas_give_the_values():
    tally, faults = formulas.compare(count=100, seed=0)
    assert faults == []
    assert tally["unknown"] < tally["right"] / 5
