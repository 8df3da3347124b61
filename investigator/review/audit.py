"""Audit a finished investigation from its report, its export and the checkout. Writes nothing."""

import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from investigator.checkout.project import Project
from investigator.errors import InvestigatorError
from investigator.inquiry.records import Result
from investigator.report.export_model import Export
from investigator.report.results import partition_result
from investigator.review.exports import ID_FIELDS, parse_export, read_output
from investigator.review.freshness import check_citations, check_report
from investigator.review.gaps import list_gaps
from investigator.review.notices import GAPS, Notice
from investigator.review.references import check_references
from investigator.review.rules import check_rules
from investigator.spelling import did_you_mean

# A record's own ID comes first in it, except in section 5.
_OWN_ID = re.compile(rf'(?:^\s*\{{?|(?="(?:tensor|buffer)_))"(?:{"|".join(set(ID_FIELDS.values()))})": ?"([^"]*)"')


class RequirementStanding(Struct, frozen=True):
    id: str
    text: str
    partitions: dict[str, Result]


class AuditResult(Struct, frozen=True, kw_only=True):
    """`passed` is false when there is a finding, or a gap whose code is in `fail_on`."""

    passed: bool
    fail_on: tuple[str, ...]
    citations_checked: int
    requirements: tuple[RequirementStanding, ...]
    findings: tuple[Notice, ...]
    gaps: tuple[Notice, ...]


def audit(project: Project, fail_on: Iterable[str] = ()) -> AuditResult:
    """`fail_on` takes codes of `notices.GAPS`, alone or joined by commas, or `all`."""
    failing = _gap_codes(fail_on)
    advice = "Run `investigate` first, or say where its outputs are with --operator or --out-dir."
    text, report = read_output(project.export, advice), read_output(project.report, advice)
    document = parse_export(project.export, text)
    try:
        export = msgspec.convert(document, Export)
    except msgspec.ValidationError as error:
        broken = _located(project, text, [Notice("export-shape", "export", str(error))])
        return AuditResult(
            passed=False, fail_on=failing, citations_checked=0, requirements=(), findings=broken, gaps=()
        )
    findings = [
        *check_references(export, document),
        *check_rules(export),
        *check_citations(project, export),
        *check_report(project, export, report),
    ]
    gaps = list(list_gaps(export))
    return AuditResult(
        passed=not findings and not any(gap.code in failing for gap in gaps),
        fail_on=failing,
        citations_checked=len(export.evidence_ledger),
        requirements=tuple(_standings(export)),
        findings=_located(project, text, findings),
        gaps=_located(project, text, gaps),
    )


def _gap_codes(typed: Iterable[str]) -> tuple[str, ...]:
    names = {name.strip().lower().replace("_", "-") for value in typed for name in value.split(",")} - {""}
    for name in sorted(names - {"all", *GAPS}):
        raise InvestigatorError(
            "bad-fail-on",
            f'--fail-on has no "{name}".{did_you_mean(name, GAPS)}\nChoose among: {", ".join(GAPS)}, all.',
        )
    return tuple(code for code in GAPS if code in names or "all" in names)


def _standings(export: Export) -> Iterator[RequirementStanding]:
    partitions = export.brief.demand_partitions
    results = {partition.id: partition_result(export, partition.id) for partition in partitions}
    for requirement in export.brief.requirements:
        serving = {each.id: results[each.id] for each in partitions if requirement.id in each.requirement_ids}
        yield RequirementStanding(requirement.id, requirement.text, serving)


def _located(project: Project, export_text: str, notices: list[Notice]) -> tuple[Notice, ...]:
    """Each notice once. One that names no file is placed in the export, at its record where it has one."""
    path = project.relative(project.export) or project.export.as_posix()
    lines: dict[str, int] = {}
    if any(notice.path is None and notice.code not in GAPS for notice in notices):
        for number, line in enumerate(export_text.split("\n"), 1):
            if own := _OWN_ID.search(line):
                lines[own[1]] = number
    return tuple(
        notice if notice.path else replace(notice, path=path, line=lines.get(notice.object_id))
        for notice in dict.fromkeys(notices)
    )
