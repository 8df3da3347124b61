"""Section 5: each tensor's form and its path through the memories, and the map of on-chip buffers."""

from itertools import pairwise

from investigator.report import export_model as model
from investigator.report.markdown.page import Blocks, Page
from investigator.report.markdown.request import section_title
from investigator.report.markdown.sharing import Listing, Row, group_by, grouped, subsection
from investigator.report.markup import BREAK, Flowchart, clipped, code, joined, text, words

_LONGEST_EXPRESSION = 120
_LONGEST_TEXT = 200
_MOST_VARIANTS = 4


def section(page: Page) -> Blocks:
    yield section_title(page, 5)
    if not page.candidates:
        yield page.say("nothing_deep")
    yield from subsection(page, "tensors", page.export.tensor_facts, _tensors)
    yield from subsection(page, "buffers", page.export.buffer_facts, _buffers)


def _expression(raw: str) -> str:
    return "?" if raw in ("", "unknown") else code(clipped(raw, _LONGEST_EXPRESSION))


def _prose(page: Page, raw: str) -> str:
    return {"unknown": "?", "not_applicable": ""}.get(raw, page.say.sentence(clipped(raw, _LONGEST_TEXT)))


def _tensors(page: Page, facts: list[model.TensorFact]) -> Listing:
    rows = []
    for (role, _), variants in group_by(facts, lambda fact: (fact.role, fact.field_path)).items():
        rows += [(code(role), _tensor_row(page, fact)) for fact in variants[:_MOST_VARIANTS]]
        if more := len(variants[_MOST_VARIANTS:]):
            rows.append((code(role), (code(role), page.say("more", count=more), *[""] * 6)))
    return Listing(grouped(rows), after=(_paths(facts),))


def _tensor_row(page: Page, fact: model.TensorFact) -> Row:
    return (
        joined([words(code(fact.role), fact.direction), code(fact.field_path), page.when(fact.applies_when)]),
        BREAK.join(map(_expression, (fact.shape, fact.dtype, fact.layout))),
        _prose(page, fact.physical_shape_dtype_layout),
        _prose(page, fact.packing_padding_alignment),
        _prose(page, fact.index_stride_pitch_offset_and_units),
        text(" → ".join(fact.route)) or "?",
        _prose(page, fact.final_partial_and_lifecycle),
        page.cite_all(fact.source_refs[:1]),
    )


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

    rows = []
    for (location, holds, *extent), same in group_by(facts, place).items():
        row = (
            code(location),
            words(_prose(page, holds), page.when_any(fact.applies_when for fact in same)),
            *map(_expression, extent),
            page.cite_all(ref for fact in same for ref in fact.source_refs),
        )
        rows.append((code(location), row))
    return Listing(grouped(rows))
