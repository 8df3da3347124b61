"""An audit as text, as JSON, as Markdown for a review comment, or as SARIF."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from investigator.report.markup import clipped, code, one_line, table, text, words
from investigator.review.audit import AuditResult
from investigator.review.notices import GAPS, RULES, Notice
from investigator.review.sarif import Place, SarifResult, json_text, sarif_log

_MOST_PER_CODE = 10  # in text and Markdown; JSON and SARIF have them all
_LONGEST_MESSAGE = 300


def _verdict(result: AuditResult) -> str:
    counts = Counter(gap.code for gap in result.gaps)
    gaps = ", ".join(f"{counts[name]} {name}{' (fails)' * (name in result.fail_on)}" for name in GAPS if counts[name])
    return (
        f"Audit {'passed' if result.passed else 'failed'}. Findings: {len(result.findings)}. "
        f"Citations checked: {result.citations_checked}. Gaps: {gaps or 'none'}."
    )


def _sections(result: AuditResult) -> Iterator[tuple[str, Sequence[Notice]]]:
    """The findings, then the gaps of each requirement, then the gaps that serve none."""
    if result.findings:
        yield "Findings", result.findings
    for requirement in result.requirements:
        results = ", ".join(f"{name} {found}" for name, found in requirement.partitions.items()) or "no partition"
        gaps = [gap for gap in result.gaps if requirement.id in gap.requirement_ids]
        yield f"Requirement {requirement.id} ({results}): {clipped(requirement.text, _LONGEST_MESSAGE)}", gaps
    known = {requirement.id for requirement in result.requirements}
    if others := [gap for gap in result.gaps if known.isdisjoint(gap.requirement_ids)]:
        yield "Other gaps" if known else "Gaps", others


def _first_of_each_code(notices: Sequence[Notice]) -> tuple[list[Notice], str]:
    """The notices to show, and a sentence on the rest."""
    seen: Counter[str] = Counter()
    shown = []
    for notice in notices:
        seen[notice.code] += 1
        if seen[notice.code] <= _MOST_PER_CODE:
            shown.append(notice)
    rest = ", ".join(f"{count - _MOST_PER_CODE} more {name}" for name, count in seen.items() if count > _MOST_PER_CODE)
    return shown, f"And {rest}: --format json lists them all." if rest else "" if notices else "No gaps."


def _place(notice: Notice) -> str:
    """A gap is placed only where there is source to read."""
    if notice.code in GAPS and not notice.line:
        return ""
    return f"{notice.path}:{notice.line}" if notice.line else notice.path or ""


def as_text(result: AuditResult) -> str:
    lines = []
    for title, notices in _sections(result):
        shown, rest = _first_of_each_code(notices)
        lines.append(one_line(title))
        for notice in shown:
            lines.append(
                "  " + one_line(f"[{notice.code}] {notice.object_id}: {clipped(notice.message, _LONGEST_MESSAGE)}")
            )
            lines += [f"      at {one_line(place)}"] if (place := _place(notice)) else []
        lines += [f"  {rest}", ""] if rest else [""]
    if any(finding.code.startswith(("citation-", "report-")) for finding in result.findings):
        lines.append("Run `investigate` again to bring the report up to date; an edited file is kept beside it.")
    return "\n".join([*lines, _verdict(result)])


def as_markdown(result: AuditResult) -> str:
    blocks = ["## Blaze investigation audit", f"**{_verdict(result)}**"]
    for title, notices in _sections(result):
        shown, rest = _first_of_each_code(notices)
        rows = (
            (code(each.code), code(each.object_id), text(clipped(each.message, _LONGEST_MESSAGE)), code(_place(each)))
            for each in shown
        )
        blocks += [f"### {text(title)}", table(("Code", "ID", "What", "Where"), rows), rest]
    return "\n\n".join(filter(None, blocks))


def as_sarif(result: AuditResult) -> str:
    results = (
        SarifResult(
            notice.code,
            "error" if notice.code in (*RULES, *result.fail_on) else "note",
            words(f"{notice.object_id}:", notice.message),
            Place(notice.path, notice.line) if notice.path else None,
            properties={"object_id": notice.object_id, "requirement_ids": notice.requirement_ids},
        )
        for notice in (*result.findings, *result.gaps)
    )
    return sarif_log("audit", RULES | GAPS, results)


FORMATS: dict[str, Callable[[AuditResult], str]] = {
    "text": as_text,
    "json": json_text,
    "markdown": as_markdown,
    "sarif": as_sarif,
}
