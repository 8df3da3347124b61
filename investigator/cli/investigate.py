"""The main command."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from investigator.cli.options import HERE, Operator, OutDir, ProjectRoot
from investigator.cli.summary import print_gate, print_result
from investigator.cli.terminal import progress_bar, say
from investigator.errors import InvestigatorError

if TYPE_CHECKING:
    from investigator.checkout.settings import Language

GATE_BLOCKING = 3


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"investigate {version('blaze-investigator')}")
        raise typer.Exit


def investigate(
    context: typer.Context,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    brief: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What the operator needs. With none, survey the checkout.")
    ] = None,
    out_dir: OutDir = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Drop the recorded settings and brief.")] = False,
    target_chip: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as Ascend950; it sets the architecture.")
    ] = None,
    npu_arch: Annotated[
        str | None, typer.Option(metavar="ARCH", help="Such as dav-3510, which is assumed with no chip.")
    ] = None,
    cann_version: Annotated[str | None, typer.Option(metavar="V", help="Recorded in the report.")] = None,
    include_dirs: Annotated[
        list[str] | None, typer.Option("-I", metavar="DIR", help="An include root inside the checkout. Repeatable.")
    ] = None,
    defines: Annotated[
        list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="Define a macro. Repeatable.")
    ] = None,
    allow_unverified: Annotated[
        bool, typer.Option("--allow-unverified", help="Exit 0 when the source gate blocks. The report is the same.")
    ] = False,
    lang: Annotated[str | None, typer.Option(metavar="en|zh", help="The report's language.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Report what the ops-tensor source shows, with a citation for each statement.

    \b
    Example: investigate --project-root . --target-chip Ascend950

    \b
    Exit status: 0 done; 1 audit or check has findings; 2 bad call or input,
    nothing written; 3 the source gate is blocking.
    """
    if name := context.invoked_subcommand:
        if project_root != HERE or any(value for key, value in context.params.items() if key != "project_root"):
            raise InvestigatorError(
                "misplaced-option",
                f"Options go after the subcommand's name, as in: investigate {name} --project-root DIR\n"
                f"See: investigate {name} --help",
            )
        return
    gc.set_threshold(200_000)  # a run makes millions of objects that live to its end
    from investigator import api

    with progress_bar() as progress:
        result = api.investigate(
            project_root,
            operator=operator,
            out_dir=out_dir,
            brief=brief,
            fresh=fresh,
            target_chip=target_chip,
            npu_arch=npu_arch,
            cann_version=cann_version,
            include_dirs=include_dirs or (),
            defines=defines or (),
            lang=cast("Language | None", lang and lang.lower()),
            progress=progress,
        )
    gc.freeze()  # spares the interpreter a last collection at exit
    print_result(result)
    print_gate(result.gate, allow_unverified)
    if result.gate.blocking and not allow_unverified:
        raise typer.Exit(GATE_BLOCKING)
