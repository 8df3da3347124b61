"""A condition is dropped only when the fact really holds for every instantiation."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_surveys import candidate, investigate, launches

from investigator.ledger.subsets import Subsets
from investigator.report.conditions import Conditions

ROWS = list(product(("half", "Pair<half, float>", "float"), ("true", "false")))
CANDIDATE = candidate(parameters=("class T", "bool Trans"), instantiations=launches(*ROWS))


@pytest.fixture(scope="module")
def conditions(tmp_path_factory):
    return Conditions(investigate(tmp_path_factory.mktemp("project"), CANDIDATE).evaluation.assembly_witness)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(masks=st.lists(st.integers(1, 62), min_size=1, max_size=3))
def test_the_ledger_s_subsets_are_understood_exactly(conditions, masks):
    subsets, union = Subsets(CANDIDATE), 0
    for mask in masks:
        union |= mask
    assert (conditions.either(map(subsets.applies_when, masks)) == "") == (union == subsets.all)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["k > 0", ""], ""),
        (["instantiations with Trans = true"], "Trans = true"),
        (["instantiations with Trans = true; k > 0", "instantiations with Trans = false; k > 0"], "k > 0"),
        (
            ["instantiations with Trans = true; k > 0", "instantiations with Trans = false"],
            "(Trans = true; k > 0) or (Trans = false)",
        ),
        (["instantiations with Other = 1", "instantiations with Trans = true"], "(Other = 1) or (Trans = true)"),
    ],
)
def test_a_further_condition_and_strange_words_are_kept(conditions, parts, expected):
    assert conditions.either(parts) == expected
