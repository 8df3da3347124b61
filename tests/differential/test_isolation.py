from pathlib import Path

from differential.isolation import compare
from investigator.findings import Build


def test_an_instantiation_has_the_same_facts_alone():
    count, differences = compare(Path(__file__).parents[2] / "fixtures/made-up/ops-tensor", Build())
    assert count > 10 and differences == []
