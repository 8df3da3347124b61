"""The condition of a fact that several paths reach."""

import pytest

from investigator.findings import Site, Trait
from investigator.survey.candidates import without_redundant_conditions


@pytest.mark.parametrize(
    ("whens", "merged"),
    [
        (["p.a >= p.b", "p.a < p.b"], ""),
        (["p.on && p.a == 1", "p.on && p.a != 1"], "p.on"),
        (["p.a > p.b", "p.a < p.b"], "p.a > p.b || p.a < p.b"),
        (["p.on && p.a == 1", "p.a != 1"], "p.on && p.a == 1 || p.a != 1"),
        (["p.on && p.a == 1", "p.on"], "p.on"),
    ],
)
def test_a_condition_and_its_opposite_cancel(whens, merged):
    facts = [Trait("bias", "true", (Site("a.h", 1),), when=when) for when in whens]
    assert [fact.when for fact in without_redundant_conditions(facts)] == [merged]
