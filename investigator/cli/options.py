"""The options that say where an investigation is, shared by every command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from investigator.checkout.project import Project

HERE = Path()

ProjectRoot = Annotated[
    Path, typer.Option("--project-root", metavar="DIR", show_default=False, help="The folder that holds ops-tensor/.")
]
Operator = Annotated[
    str | None, typer.Option("--operator", metavar="NAME", help="A folder in operators/; a sole one by default.")
]
OutDir = Annotated[
    Path | None,
    typer.Option("--out-dir", metavar="DIR", help="The outputs' folder, instead of operators/NAME/docs/blaze/."),
]


def find_project(
    project_root: Path, operator: str | None, out_dir: Path | None, *, needs_checkout: bool = True
) -> "Project":
    """Where the main command, given the same options, writes its outputs."""
    from investigator.checkout.locate import locate

    return locate(project_root, operator, out_dir, needs_checkout=needs_checkout)
