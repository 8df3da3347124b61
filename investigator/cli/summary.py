"""What the terminal shows after a run."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from investigator.cli.terminal import say, short_path

if TYPE_CHECKING:
    from investigator.api import Export, Result
    from investigator.checkout.gate import Gate


def print_result(result: "Result") -> None:
    for line in (*result.notes, *_findings(result.export), *_changes(result)):
        say(line)
    for kept in result.kept:
        say(f"Kept the old file as {short_path(kept.path)} ({kept.reason}).")
    project = result.project
    for label, path in (("Report", project.report), ("Export", project.export), ("Ledger", project.ledger)):
        say(f"{label}: {short_path(path)}")


def print_gate(gate: "Gate", allowed: bool) -> None:
    if not gate.blocking:
        say("Source gate: confirmed.")
        return
    say("The source gate is blocking, and the report says so at its top:", err=True)
    for problem in gate.problems:
        say(f"  {problem.message}" if allowed else f"  {problem.message}\n    {problem.recovery}", err=True)
    if not allowed:
        say("For an archive, a mirror or CI, --allow-unverified exits 0 with the same report.", err=True)


def _findings(export: "Export") -> Iterator[str]:
    metadata = export.metadata
    statuses = Counter({row.candidate_id: row.assembly_status for row in export.candidate_evaluations}.values())
    assumed = " (assumed)" if metadata.settings.npu_arch_assumed else ""
    yield (
        f"{_count(statuses.total(), 'candidate')} on {metadata.npu_arch}{assumed}: "
        f"{statuses['complete']} complete, {statuses['partial']} partial. "
        f"{_count(len(export.catalog), 'catalog item')}, "
        f"{_count(len(export.unresolved_source_facts), 'unresolved fact')}."
    )
    if export.brief.provided and not export.brief.demand_partitions:
        yield "The brief has no demand_partitions, so no candidate can be found."
    for partition in export.brief.demand_partitions:
        results = Counter(row.candidate_result for row in export.discoveries if row.partition_id == partition.id)
        if results["found"]:
            yield f"  {partition.id}: found in {_count(results['found'], 'candidate')}"
        else:
            yield f"  {partition.id}: {'unknown' if results['unknown'] else 'not_found'}"
    for answer in export.supplied_answers:
        if answer.question_id is None:
            yield f"The supplied answer to {answer.target_id} names no question of this report."
        elif not answer.quotes_verified:
            yield f"The supplied answer to {answer.target_id} has a quote that is not on its line."


def _changes(result: "Result") -> Iterator[str]:
    if result.replaced:
        from investigator.review.diff import diff_exports, summary_lines

        yield from summary_lines(diff_exports(result.replaced, result.export))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
