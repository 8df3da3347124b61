"""The Markdown report, drawn from the export alone: the same export and link give the same bytes.

A module per part of the report. Each yields Markdown blocks, and takes its words from the language file.
"""

from investigator.report.export_model import Export
from investigator.report.markdown import candidates, closing, dependencies, limits, physical, request, summary
from investigator.report.markdown.page import Page

_PARTS = (
    summary.summary,
    request.metadata_section,
    request.brief_section,
    request.scope_section,
    candidates.section,
    dependencies.section,
    physical.section,
    limits.section,
    closing.evidence_section,
    closing.audit_section,
)


def render_report(export: Export, checkout_link: str) -> str:
    """`checkout_link` leads from the report's folder to the checkout, as `Project.checkout_link` does."""
    page = Page(export)
    body = page.assemble(block for part in _PARTS for block in part(page))
    return "\n\n".join(filter(None, [body, page.link_definitions(body, checkout_link)])) + "\n"
