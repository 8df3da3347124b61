import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_surveys import at, candidate, investigate, launches, write_checkout

from investigator import findings as f
from investigator.ledger.evidence import EvidenceBook, source_kind
from investigator.ledger.subsets import Subsets, numbers_of

GRID = [(a, b, c) for a in ("true", "false") for b in ("ND", "NZ", "ZN") for c in ("1", "2")]
SUBSETS = Subsets(candidate(parameters=("bool TransA", "class LayoutB = ND", "Stages"), instantiations=launches(*GRID)))


def without_lines(value, by=0):
    """The same plain data, with every line number moved down, or dropped when `by` is 0."""
    if isinstance(value, dict):
        return {k: (by and v + by) if k.endswith("line") else without_lines(v, by) for k, v in value.items()}
    return [without_lines(item, by) for item in value] if isinstance(value, list | tuple) else value


def test_only_line_numbers_change_when_lines_move(tmp_path):
    write_checkout(tmp_path / "moved", blank_lines=3)
    moved = msgspec.convert(without_lines(msgspec.to_builtins(candidate()), by=3), f.Candidate)
    before, after = investigate(tmp_path / "first", candidate()), investigate(tmp_path / "moved", moved)
    assert before.export != after.export
    assert without_lines(msgspec.to_builtins(before.export)) == without_lines(msgspec.to_builtins(after.export))


def test_an_id_does_not_depend_on_other_candidates(tmp_path):
    alone = investigate(tmp_path, candidate()).export
    together = investigate(tmp_path, candidate("Other", 2), candidate()).export
    assert {fact.fact_id for fact in alone.field_facts} < {fact.fact_id for fact in together.field_facts}


def test_twin_candidates_get_distinct_ids(tmp_path):
    export = investigate(tmp_path, candidate(), candidate()).export
    assert len({fact.fact_id for fact in export.field_facts}) == 4


def test_twins_launched_from_different_files_keep_their_ids_in_any_order(tmp_path):
    twins = [candidate(), candidate(instantiations=(f.Instantiation((), (at(30),)),))]
    forward, backward = (
        investigate(tmp_path, *order).sql("SELECT id FROM candidates ORDER BY rowid") for order in (twins, twins[::-1])
    )
    assert forward == backward[::-1]


def test_equal_lines_get_distinct_ids_whatever_is_cited_first(tmp_path):
    (tmp_path / "a.h").write_bytes(b"\xef\xbb\xbfwait();\r\n\twait();\r\n")
    forward, backward = EvidenceBook(tmp_path), EvidenceBook(tmp_path)
    ids = [forward.cite(at(line, "a.h"), "") for line in (1, 2)]
    assert ids == [backward.cite(at(line, "a.h"), "") for line in (2, 1)][::-1]
    assert ids[0] != ids[1]
    assert [row.quoted_text for row in forward.rows.values()] == ["wait();", "wait();"]


@pytest.mark.parametrize("site", [at(0), at(61), at(1, "include/gone.h")])
def test_a_site_that_is_no_line_gets_no_evidence(tmp_path, site):
    write_checkout(tmp_path)
    assert EvidenceBook(tmp_path / "ops-tensor").cite(site, "") is None


@pytest.mark.parametrize(
    ("path", "kind"),
    [("include/test.h", "blaze_source"), ("tests/ut/a.cpp", "example_or_ut"), ("docs/a.md", "official_doc")],
)
def test_source_kind(path, kind):
    assert source_kind(path) == kind


@pytest.mark.parametrize(
    ("holds", "when", "text"),
    [
        (lambda a, b, c: True, "", ""),
        (lambda a, b, c: True, "k > 1", "k > 1"),
        (lambda a, b, c: a == "true", "k > 1", "instantiations with TransA = true; k > 1"),
        (lambda a, b, c: b != "ZN" and c == "2", "", "instantiations with LayoutB in {ND, NZ} and Stages = 2"),
        (lambda a, b, c: a == "true" or b == "ZN", "", "instantiations 1-6, 11-12"),
    ],
)
def test_a_subset_is_named_by_its_arguments_or_else_its_numbers(holds, when, text):
    only = tuple(index for index, arguments in enumerate(GRID) if holds(*arguments))
    assert SUBSETS.applies_when(SUBSETS.mask(only), when) == text


@settings(derandomize=True, deadline=None)
@given(st.integers(1, SUBSETS.all - 1))
def test_a_name_stands_for_exactly_its_subset(mask):
    text = SUBSETS.applies_when(mask)
    if text.startswith("instantiations with "):
        allowed = {}
        for condition in text.removeprefix("instantiations with ").split(" and "):
            name, _, values = condition.split(" ", 2)
            allowed[("TransA", "LayoutB", "Stages").index(name)] = values.strip("{}").split(", ")
        named = [n for n, row in enumerate(GRID, 1) if all(row[i] in values for i, values in allowed.items())]
    else:
        runs = [run.split("-") for run in text.split(" ", 1)[1].split(", ")]
        named = [number for run in runs for number in range(int(run[0]), int(run[-1]) + 1)]
    assert tuple(named) == numbers_of(mask)
