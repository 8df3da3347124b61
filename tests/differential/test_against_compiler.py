"""A short run of compare.py."""

import shutil

import pytest

from differential.compare import compare


@pytest.mark.skipif(shutil.which("g++") is None, reason="g++ is not installed")
def test_product_agrees_with_the_compiler():
    tally, disagreements = compare(count=30, first_seed=0)
    assert disagreements == []
    assert tally["with an unknown"] <= 1
