"""The rest of section 3: candidates that stay shallow, evidence subjects, the catalog and skipped entries."""

from typing import get_args

from investigator.findings import Role
from investigator.inquiry.records import Comparison
from investigator.report import export_model as model
from investigator.report.markdown.page import Blocks, Page
from investigator.report.markdown.sharing import Row, group_by
from investigator.report.markup import clipped, code, codes, joined, text, words
from investigator.report.short_forms import catalog_head, last_name, without_std

_LONGEST_HEAD = 300
_MOST_SKIPPED = 20


def not_deep(page: Page) -> Blocks:
    """In the checkout's order, which is no ranking."""
    evaluated = {evaluation.discovery_id for evaluation in page.export.candidate_evaluations}
    others = [d for d in page.export.discoveries if d.discovery_kind == "candidate" and d.discovery_id not in evaluated]
    for partition_id, compared in group_by(others, lambda found: found.partition_id).items():
        yield f"### {page.say('others_title', partition=text(partition_id or ''))}"
        yield page.say("others_note")
        alike = group_by(compared, lambda found: _differences(page, found))
        yield page.table("others_header", (_compared_row(page, cells, same) for cells, same in alike.items()))


def _differences(page: Page, found: model.Discovery) -> Row:
    differs = group_by((c for c in found.comparisons if c.verdict == "differs"), lambda c: c.axis)
    undecided = codes(c.axis for c in found.comparisons if c.verdict == "undecided")
    how = joined((f"{text(axis)} {_observed(page, rows)}" for axis, rows in differs.items()), "; ")
    if not found.comparisons:
        how = joined(map(page.say.sentence, found.applicability_observations), "; ")
    return code(found.candidate_result), how, undecided


def _compared_row(page: Page, differences: Row, same: list[model.Discovery]) -> Row:
    """Candidates that differ in the same way share a row, which cites the first one's first difference."""
    first = same[0]
    shown = [ref for row in first.comparisons for ref in row.source_refs] or first.source_refs
    return (
        joined(page.candidate_link(found.candidate_id or "") for found in same),
        *differences,
        page.cite_all(shown[:1]),
    )


def _observed(page: Page, rows: list[Comparison]) -> str:
    return page.some((words(code(row.observed), page.when(row.applies_when)) for row in rows), 4)


def subjects(page: Page) -> Blocks:
    rows = []
    for subject in page.export.evidence_subjects:
        sightings = (
            words(page.candidate_list(s.candidate_id for s in same), page.when(when), page.cite_all(refs))
            for (refs, when), same in group_by(subject.sightings, lambda s: (s.source_refs, s.applies_when)).items()
        )
        rows.append(
            (
                code(subject.subject_id),
                code(subject.subject_kind),
                codes(subject.related_requirement_ids),
                code(subject.subject_result),
                code(subject.coverage),
                joined(sightings),
            )
        )
    if rows:
        yield f"### {page.say('subjects_title')}"
        yield page.say("subjects_note")
        yield page.table("subjects_header", rows)


def catalog(page: Page) -> Blocks:
    """With a brief that some candidate answers, the catalog is only counted."""
    say, items = page.say, page.export.catalog
    if not items:
        return
    yield f"### {say('catalog_title')}"
    by_role = group_by(items, lambda item: item.role)
    if page.export.brief.demand_partitions and any(d.discovery_kind == "candidate" for d in page.export.discoveries):
        yield say("catalog_counted", counts=", ".join(f"{say(role)} {len(each)}" for role, each in by_role.items()))
        return
    yield say("catalog_note")
    for role, same_role in sorted(by_role.items(), key=lambda pair: get_args(Role).index(pair[0])):
        yield f"#### {code(role)}"
        yield page.table("catalog_header", (_catalog_row(page, item) for item in same_role))


def _catalog_row(page: Page, item: model.CatalogItem) -> Row:
    return (
        code(clipped(catalog_head(item), _LONGEST_HEAD)),
        page.cite(item.source_ref),
        code(clipped(without_std(item.condition), _LONGEST_HEAD)),
        codes(param.name for param in item.params),
        page.candidate_list(item.selected_by),
    )


def skipped_entries(page: Page) -> Blocks:
    skipped = [found for found in page.export.discoveries if found.discovery_kind == "skipped_entry"]
    if not skipped:
        return
    yield f"### {page.say('skipped_title')}"
    most = 3 if page.export.brief.demand_partitions else _MOST_SKIPPED
    rows = []
    for reasons, same in group_by(skipped, lambda found: found.applicability_observations).items():
        entries = (words(code(last_name(d.concrete_entry_seed)), page.cite_all(d.source_refs)) for d in same)
        rows.append((joined(map(page.say.sentence, reasons)), str(len(same)), page.some(entries, most)))
    yield page.table("skipped_header", rows)
