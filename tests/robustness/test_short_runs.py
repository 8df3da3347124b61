"""Short runs of damage.py and fuzz.py."""

from robustness import damage, fuzz
from robustness.harness import MADE_UP


def test_damage_completes_no_other_assembly():
    tally, failures = damage.run(MADE_UP, count=30, seed=0)
    assert failures == []
    assert tally["no longer complete"]


def test_fuzzed_source_is_surveyed_to_the_end():
    assert fuzz.run(count=150, seed=0) == []
