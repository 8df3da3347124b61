"""`investigate audit` and `investigate diff`: review finished investigations. Neither writes a file."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from investigator.cli.options import HERE, Operator, OutDir, ProjectRoot, find_project
from investigator.cli.terminal import say


class OutputFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    sarif = "sarif"


Format = Annotated[
    OutputFormat, typer.Option("--format", case_sensitive=False, help="Markdown is sized for a review comment.")
]


def audit(
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    output_format: Format = OutputFormat.text,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            "--fail-on",
            metavar="GAP[,GAP]",
            help="Also exit 1 on these gaps: blocking, not-found, partial, unknown, supplied, checklist, or all.",
        ),
    ] = None,
) -> None:
    """Check a report against the rules of evidence and the source as it is now.

    Lists the gaps by requirement. Exits 1 on a broken rule or a changed citation. Needs only the report,
    the export and the checkout.

    \b
    Example: investigate audit --fail-on partial,blocking --format sarif > audit.sarif
    """
    from investigator.review import audit, audit_output

    result = audit.audit(find_project(project_root, operator, out_dir), fail_on or ())
    _print(audit_output.FORMATS[output_format](result), output_format)
    raise typer.Exit(0 if result.passed else 1)


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD.json", help="The earlier export.")],
    new: Annotated[
        Path | None, typer.Argument(metavar="[NEW.json]", help="The later export; by default the project's own.")
    ] = None,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    output_format: Format = OutputFormat.text,
) -> None:
    """Show what changed between two exports. Moved lines are no change.

    Compares assemblies, specializations, Params fields and their order, mappings, routes and limits.

    \b
    Example: investigate diff old.json blaze-investigation-report.json
    """
    from investigator.review import diff_output
    from investigator.review.diff import diff_exports
    from investigator.review.exports import load_export

    new = new or find_project(project_root, operator, out_dir, needs_checkout=False).export
    _print(diff_output.FORMATS[output_format](diff_exports(load_export(old), load_export(new))), output_format)


def _print(output: str, output_format: OutputFormat) -> None:
    """What a program reads is UTF-8, whatever the terminal's encoding."""
    if output_format is OutputFormat.text:
        say(output)
    else:
        typer.echo(output.encode(errors="backslashreplace"))
