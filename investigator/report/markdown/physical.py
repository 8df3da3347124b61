"""Section 5: each tensor's form and its path through the memories, and the map of on-chip buffers."""

import re
from collections.abc import Callable
from itertools import pairwise

from investigator.report import export_model as model
from investigator.report.markdown.page import Blocks, Page
from investigator.report.markdown.request import section_title
from investigator.report.markdown.sharing import Line, Listing, Row, Topic, group_by, subsection
from investigator.report.markup import BREAK, Flowchart, clipped, code, joined, text, words

_LONGEST_EXPRESSION = 200
_LONGEST_TEXT = 200
_MOST_VARIANTS = 4
_NAME_END = re.compile(r" \(|:")


def section(page: Page) -> Blocks:
    yield section_title(page, 5)
    if not page.candidates:
        yield page.say("nothing_deep")
    yield from subsection(page, Topic("tensors", 0, 7), page.export.tensor_facts, _tensors)
    yield from subsection(page, Topic("buffers", 1, 6), page.export.buffer_facts, _buffers)


def _expression(raw: str) -> str:
    return "?" if raw in ("", "unknown") else code(clipped(raw, _LONGEST_EXPRESSION))


def _prose(page: Page, raw: str) -> str:
    return {"unknown": "?", "not_applicable": ""}.get(raw, page.say.sentence(clipped(raw, _LONGEST_TEXT)))


def _tensors(page: Page, facts: list[model.TensorFact]) -> Listing:
    tensors = group_by(facts, lambda fact: (fact.role, fact.field_path)).values()
    return Listing(tuple(_tensor_line(page, variants) for variants in tensors), diagram=_paths(facts))


def _tensor_line(page: Page, variants: list[model.TensorFact]) -> Line:
    """One row for all of a tensor's forms. What differs between them is given with its condition."""
    first = variants[0]

    def cell(render: Callable[[model.TensorFact], str]) -> str:
        by_text = group_by(variants, render)
        if len(by_text) == 1:
            return next(iter(by_text))
        forms = (words(form, page.when_any(first.candidate_id, same)) for form, same in by_text.items() if form)
        return page.some(forms, _MOST_VARIANTS, BREAK)

    refs = tuple(ref for fact in variants for ref in fact.source_refs[:1])
    name = words(code(first.role), cell(lambda fact: fact.direction))
    logical = [
        cell(lambda fact: _expression(fact.shape)),
        cell(lambda fact: _expression(fact.dtype)),
        cell(lambda fact: _expression(fact.layout)),
    ]
    cells = (
        joined([name, code(first.field_path), page.when_any(first.candidate_id, variants)]),
        BREAK.join(logical),
        cell(lambda fact: _prose(page, _storage(fact))),
        cell(lambda fact: _prose(page, fact.packing_padding_alignment)),
        cell(lambda fact: _prose(page, fact.index_stride_pitch_offset_and_units)),
        cell(lambda fact: text(" → ".join(fact.route)) or "?"),
        cell(lambda fact: _prose(page, fact.final_partial_and_lifecycle)),
        page.cite_all(refs),
    )
    whole = frozenset(
        (f.logical_shape_dtype_layout, f.physical_shape_dtype_layout, f.packing_padding_alignment,
         f.index_stride_pitch_offset_and_units, f.final_partial_and_lifecycle, f.route, f.applies_when)
        for f in variants
    )  # fmt: skip
    return Line(first.role, cells, refs, whole)


def _storage(fact: model.TensorFact) -> str:
    """Less its form in global memory, where that only repeats the cell before."""
    return fact.physical_shape_dtype_layout.removeprefix(f"GM: {fact.dtype} {fact.layout}; ")


def _paths(facts: list[model.TensorFact]) -> str:
    """A node for each memory, and the tensors on each step. Global memory is drawn at both ends."""
    chart = Flowchart()
    for fact in facts:
        for start, end in pairwise(fact.route):
            chart.edge(chart.node(start, start), chart.node((end, "written") if end == "GM" else end, end), fact.role)
    return chart.render()


def _buffers(page: Page, facts: list[model.BufferFact]) -> Listing:
    def place(fact: model.BufferFact) -> Row:
        return fact.location, fact.holds, fact.offset, fact.size, fact.slots, fact.capacity

    lines = []
    for (location, holds, *extent), same in group_by(facts, place).items():
        refs = tuple(ref for fact in same for ref in fact.source_refs)
        held = words(_prose(page, holds), page.when_any(same[0].candidate_id, same))
        row = (code(location), held, *map(_expression, extent), page.cite_all(refs))
        lines.append(Line(f"{location} {_NAME_END.split(holds)[0]}", row, refs, (holds, *extent)))
    return Listing(tuple(lines))
