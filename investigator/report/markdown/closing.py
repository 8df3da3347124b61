"""Sections 7 and 8: an index of the relationships and the evidence, and the audit checklist."""

from collections import Counter

import msgspec

from investigator.report.markdown.page import Blocks, Page, in_checkout
from investigator.report.markdown.request import section_title
from investigator.report.markdown.sharing import group_by
from investigator.report.markup import bullets, code


def evidence_section(page: Page) -> Blocks:
    say, export = page.say, page.export
    yield section_title(page, 7)
    kinds = Counter(edge.relationship_kind for edge in export.source_relationships)
    if kinds:
        yield say("relationships", counts=", ".join(f"`{kind}` {count}" for kind, count in sorted(kinds.items())))
    files = {row.canonical_path for row in export.evidence_ledger}
    yield say("evidence_note", lines=len(export.evidence_ledger), files=len(files))
    by_kind = group_by(export.evidence_ledger, lambda row: (row.source_kind, row.evidence_basis))
    rows = []
    for (kind, basis), cited in sorted(by_kind.items()):
        folders = Counter(in_checkout(row.canonical_path).rpartition("/")[0] or "." for row in cited)
        rows.append(
            (code(kind), code(basis), str(len(cited)), page.some((code(f) for f, _ in folders.most_common()), 3))
        )
    yield page.table("evidence_header", rows)


def audit_section(page: Page) -> Blocks:
    audit = page.export.audit
    yield section_title(page, 8)
    items = msgspec.structs.asdict(audit.audit_checklist).items()
    yield page.table("checklist_header", ((f"`{item}`", "true" if holds else "**false**") for item, holds in items))
    yield bullets(map(page.say.sentence, audit.audit_notes))
    yield page.say("audit_hint")
