"""Short runs of angles.py and expressions.py, and comparisons that must stay comparisons."""

import shutil

import pytest

from differential import expressions
from differential.angles import misread, misread_heads
from investigator.syntax.parser import ParsedFile


def test_template_calls_parse_as_written():
    assert misread(count=1000, seed=0) == []


def test_conditions_of_specializations_parse_as_written():
    assert misread_heads(count=1000, seed=0) == []


@pytest.mark.parametrize("condition", ["a < B<1>::value && c", "a < b->c + f<1>(d)", "a < b + (c > (d))"])
def test_a_comparison_is_not_taken_for_a_call(condition):
    (function,) = ParsedFile("a.cpp", f"bool f() {{ return {condition}; }}").declarations
    (statement,) = function.body[1].statements
    comparison = statement.value.left if statement.value.op == "&&" else statement.value
    assert (comparison.op, comparison.left.name, comparison.left.args) == ("<", "a", None)


@pytest.mark.skipif(shutil.which("g++") is None, reason="g++ is not installed")
def test_expressions_have_the_compilers_value():
    tally, faults = expressions.compare(count=400, seed=0)
    assert faults == []
    assert tally["unknown"] < 8
