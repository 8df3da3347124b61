"""Short runs of damage.py, fuzz.py and limits.py."""

import pytest

from robustness import damage, fuzz, limits
from robustness.harness import MADE_UP

SLOW = ("instantiations", "steps", "doubling_type", "long_word_and_open_quotes")  # seconds each


def test_damage_completes_no_other_assembly():
    tally, failures = damage.run(MADE_UP, count=20, seed=0)
    assert failures == []
    assert tally["no longer complete"]


def test_fuzzed_source_is_surveyed_to_the_end():
    assert fuzz.run(count=150, seed=0) == []


@pytest.mark.parametrize("name", [name for name in (*limits.PAST_A_LIMIT, *limits.LARGE) if name not in SLOW])
def test_limit_or_oversized_source(name):
    limits.check(name)
