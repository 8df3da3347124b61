"""Text from the source or the brief never changes the report's structure or a diagram."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import MARKDOWN, fences, full_result, render, rows_with, shown

from investigator.report.markup import bullets, code, code_block, diagram_label, one_line, table, text

AWKWARD = [
    "a|b", "\\|", "\\", "`", "```\n# x\n```", "<b>", "<!--", "</td>", "[x](y)", "![x][E-1]", "[x]: y", "**", "_a_",
    "~~", "\n\n# x", "\r- x", "1. x", "---", "> x", "&amp;", "\x1b[2J", "\x000\x00", "\u202e", '"] --> z["', "%%{",
    "$x$", "{0}", "end", "direction TB", "www.a.b", "矩阵",
]  # fmt: skip
PIECES = st.lists(st.sampled_from([*AWKWARD, *" \t\n=+-#!()[]:/1a_"]) | st.text(max_size=2), max_size=6).map("".join)
LABEL = r'"(?:[\w ,.]|#\d+;|<br>)+"'
NODE = rf"n\d+(?:\[{LABEL}\])?"
DIAGRAM_LINE = re.compile(rf"{NODE}(?: (?:-->|-\.->)(?:\|{LABEL}\|)? {NODE})?")


def structure(markdown):
    """Every block, and every inline token but text and code."""
    return [
        (
            token.type,
            token.tag,
            token.info,
            [(c.type, c.content) for c in token.children or () if c.type not in ("text", "code_inline")],
        )
        for token in MARKDOWN.parse(markdown)
    ]


@pytest.mark.parametrize("word", AWKWARD)
@pytest.mark.parametrize(("briefed", "lang"), [(True, "en"), (False, "zh")])
def test_the_whole_report_keeps_its_structure(tmp_path, word, briefed, lang):
    # A plain word of the same length, so that the same conditions are long enough to be numbered.
    plain, awkward = (render(full_result(tmp_path, each, briefed), lang=lang) for each in ("x" * len(word), word))
    assert structure(awkward) == structure(plain)
    assert awkward.replace("\n", "").replace("\t", "").isprintable()
    for diagram, expected in zip(fences(awkward, "mermaid"), fences(plain, "mermaid"), strict=True):
        assert re.sub(LABEL, "", diagram) == re.sub(LABEL, "", expected)
        assert all(DIAGRAM_LINE.fullmatch(line) for line in diagram.splitlines()[1:])


@settings(derandomize=True, max_examples=400, deadline=None)
@given(PIECES.filter(one_line), st.sampled_from([text, code]))
def test_text_reads_back_the_same_wherever_it_stands(raw, write):
    assert rows_with(table(["A", "B"], [[write(raw), "next"]]), "A") == [{"A": one_line(raw), "B": "next"}]
    for place in ("{}", "## {}", bullets(["{}"])):
        written = place.format(write(raw))
        assert structure(written) == structure(place.format("x"))
        assert [shown(token) for token in MARKDOWN.parse(written) if token.children] == [one_line(raw)]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(PIECES)
def test_a_code_block_and_a_label_cannot_be_closed(raw):
    assert [token.type for token in MARKDOWN.parse(code_block(raw, "cpp"))] == ["fence"]
    label = diagram_label(raw)
    assert re.fullmatch(LABEL, f'"{label}"')
    assert "direction " not in label
    assert re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label).strip() == one_line(raw)


def test_an_address_or_a_mention_makes_no_link_on_a_code_host():
    assert text("http://a.b www.a.b me@a.b #1") == r"http\://a.b www\.a.b me\@a.b \#1"
