"""`investigate sql`, `query`, `trace` and `explain`: follow-up questions to the ledger. None writes a file."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from investigator.cli.options import HERE, Operator, OutDir, ProjectRoot
from investigator.cli.terminal import say
from investigator.errors import InvestigatorError

if TYPE_CHECKING:
    from investigator.lookup import Ledger, Node, Table


class OutputFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"


Format = Annotated[OutputFormat, typer.Option("--format", case_sensitive=False, help="A table is for people.")]

_CANDIDATE = "An ID, an entry's name, or the file or folder that launches it."


def sql(
    statement: Annotated[
        str | None, typer.Argument(metavar="[STATEMENT]", help="One statement that reads; - for standard input.")
    ] = None,
    parameters: Annotated[
        list[str] | None, typer.Option("-p", "--param", metavar="NAME=VALUE", help="Bind :NAME to text. Repeatable.")
    ] = None,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    output_format: Format = OutputFormat.table,
) -> None:
    """Run read-only SQL on the ledger.

    With no statement, lists the tables and views. With only the name of one, describes its columns.

    \b
    Example: investigate sql "SELECT entry, kernel FROM assemblies" --format csv
    """
    from investigator.lookup.reader import schema_table

    if statement is None or statement.isidentifier():
        _print_table(schema_table(statement), output_format)
        return
    if unbound := [each for each in parameters or () if "=" not in each]:
        raise InvestigatorError("bad-arguments", f'-p "{unbound[0]}" is not NAME=VALUE.')
    bound = {name: value for name, _, value in (each.partition("=") for each in parameters or ())}
    with _reading(project_root, operator, out_dir) as ledger:
        _print_table(ledger.sql(sys.stdin.read() if statement == "-" else statement, bound), output_format)


def query(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="With none, list the queries.")] = None,
    values: Annotated[list[str] | None, typer.Argument(metavar="[VALUE]...", help="As the list shows.")] = None,
    show_sql: Annotated[bool, typer.Option("--show-sql", help="Print the query's SQL instead of running it.")] = False,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    output_format: Format = OutputFormat.table,
) -> None:
    """Ask the ledger a named question.

    \b
    Example: investigate query field_readers baseM
    """
    from investigator.lookup.formats import condensed
    from investigator.lookup.named import named_query, query_table, run_query

    if name is None:
        _print_table(query_table(), output_format)
    elif show_sql:
        say(named_query(name).sql)
    else:
        with _reading(project_root, operator, out_dir) as ledger:
            table = run_query(ledger, name, *values or ())
            for_people = output_format in (OutputFormat.table, OutputFormat.markdown)
            _print_table(condensed(table) if for_people else table, output_format)


def trace(
    field: Annotated[
        str, typer.Argument(metavar="FIELD", help="A tiling field, an argument, a Params field, or FILE:LINE of a use.")
    ],
    candidate: Annotated[str, typer.Argument(metavar="[CANDIDATE]", help=_CANDIDATE, show_default=False)] = "",
    backward: Annotated[
        bool, typer.Option("--backward", "--backwards", "-b", help="Go from Params back to what fills it.")
    ] = False,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    output_format: Format = OutputFormat.table,
) -> None:
    """Follow a field through Params to each use, with source lines.

    \b
    Example: investigate trace tiling.baseM matmul_kernel
    """
    from investigator.lookup import trace_field

    with _reading(project_root, operator, out_dir) as ledger:
        print_trees(trace_field(ledger, field, candidate, backward=backward), output_format)


def explain(
    candidate: Annotated[str, typer.Argument(metavar="CANDIDATE", help=_CANDIDATE)],
    role: Annotated[
        str,
        typer.Argument(
            metavar="[ROLE]", help="kernel, policy, mmad, scheduler, epilogue, prologue or params.", show_default=False
        ),
    ] = "",
    instantiation: Annotated[
        int | None, typer.Option(metavar="N", help="Only the instantiation of this number.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every combination and reason, in full.")] = False,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    output_format: Format = OutputFormat.table,
) -> None:
    """Show why each specialization was selected, and why its rivals lost.

    \b
    Example: investigate explain matmul_kernel mmad
    """
    from investigator.lookup import explain_candidate

    with _reading(project_root, operator, out_dir) as ledger:
        trees = explain_candidate(ledger, candidate, role, instantiation=instantiation, everything=everything)
        print_trees(trees, output_format)


@contextmanager
def _reading(project_root: Path, operator: str | None, out_dir: Path | None) -> Iterator["Ledger"]:
    """The notice comes last, where a long answer does not push it off the screen. It may explain an error too."""
    from investigator.lookup import Ledger

    with Ledger.open(project_root, operator=operator, out_dir=out_dir) as ledger:
        notice = ledger.staleness()
        try:
            yield ledger
        finally:
            if notice:
                say(f"warning: {notice}", err=True)


def _print_table(table: "Table", output_format: OutputFormat) -> None:
    from investigator.lookup.formats import format_table

    width = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else None
    print_output(format_table(table, output_format.value, width), for_people=output_format is OutputFormat.table)
    if not table.rows:
        say(table.note or "No rows.", err=True)


def print_trees(trees: Sequence["Node"], output_format: OutputFormat) -> None:
    from investigator.lookup.formats import format_trees

    ascii_only = not (sys.stdout.encoding or "utf").lower().startswith("utf")
    output = format_trees(trees, output_format.value, ascii_only=ascii_only)
    print_output(output, for_people=output_format is OutputFormat.table)
    if len(trees) > 1:
        say(f"{len(trees)} candidates. To see one, give its ID as CANDIDATE, such as {trees[0].name}.", err=True)


def print_output(output: str, *, for_people: bool) -> None:
    """What a program reads is UTF-8, whatever the terminal's encoding."""
    if output and for_people:
        say(output)
    elif output:
        typer.echo(output.encode(errors="backslashreplace"))
