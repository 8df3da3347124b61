"""`investigate demo` and `investigate brief`: files to start from."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from investigator.cli.options import HERE, Operator, OutDir, ProjectRoot
from investigator.cli.summary import print_result
from investigator.cli.terminal import say, short_path


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new or empty folder.")] = Path("blaze-demo"),
) -> None:
    """Write a sample project and investigate it.

    \b
    Example: investigate demo /tmp/blaze-demo
    """
    from investigator.api import investigate
    from investigator.run.starters import DEMO_BRIEF, write_demo

    root = write_demo(folder)
    say(f"Sample project: {short_path(root)}")
    print_result(investigate(root))
    say("The sample's ops-tensor/ is made up and no clone, so its report is marked blocking.")
    say(f"Next, in that folder: investigate --allow-unverified --brief {DEMO_BRIEF}")


def brief(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="By default blaze-investigation-brief.yaml, beside the report."),
    ] = None,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
) -> None:
    """Write a commented starter brief. Never overwrites a file.

    \b
    Example: investigate brief my-brief.yaml
    """
    from investigator.run.starters import write_starter_brief

    path = short_path(write_starter_brief(file, project_root=project_root, operator=operator, out_dir=out_dir))
    given = {"--project-root": project_root != HERE and project_root, "--operator": operator, "--out-dir": out_dir}
    flags = [word for flag, value in given.items() if value for word in (flag, str(value))]
    say(f"Wrote {path}\nEdit it, then run: {shlex.join(['investigate', *flags, '--brief', path])}")
