"""`investigate resolve` and `investigate check`: try your own code against the checkout. Neither writes a file."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from investigator.cli.lookup import Format, OutputFormat, print_output, print_trees
from investigator.cli.options import HERE, Operator, OutDir, ProjectRoot, find_project
from investigator.cli.terminal import short_path


class CheckFormat(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"


NpuArch = Annotated[str | None, typer.Option(metavar="ARCH", help="Instead of the recorded architecture.")]
IncludeDirs = Annotated[
    list[str] | None, typer.Option("-I", metavar="DIR", help="Include roots in the checkout, instead of the recorded.")
]
Defines = Annotated[
    list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="Macros, instead of the recorded ones.")
]


def resolve(
    text: Annotated[str, typer.Argument(metavar="TYPE", help="A C++ type with its template arguments.")],
    file: Annotated[
        Path, typer.Option("--in", metavar="FILE", help="The file of the checkout whose includes and names apply.")
    ],
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    npu_arch: NpuArch = None,
    include_dirs: IncludeDirs = None,
    defines: Defines = None,
    output_format: Format = OutputFormat.table,
) -> None:
    """Show what a made-up type would select. Hypothetical: never a witness.

    \b
    Example: investigate resolve "Blaze::Gemm::MatmulTiled<>" --in examples/acl/matmul/matmul.cpp
    """
    from investigator.lookup import resolve_type
    from investigator.lookup.hypothetical_output import resolution_tree

    resolution = resolve_type(
        text,
        file,
        project_root,
        operator=operator,
        out_dir=out_dir,
        npu_arch=npu_arch,
        include_dirs=include_dirs or (),
        defines=defines or (),
    )
    print_trees([resolution_tree(resolution)], output_format)


def check(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Your own files, or folders of them.")],
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
    npu_arch: NpuArch = None,
    include_dirs: IncludeDirs = None,
    defines: Defines = None,
    output_format: Annotated[
        CheckFormat, typer.Option("--format", case_sensitive=False, help="Text reads like a compiler's messages.")
    ] = CheckFormat.text,
) -> None:
    """Check your own wrappers against the checkout. Exits 1 on an error.

    \b
    Example: investigate check operators/my_matmul/op_kernel --format sarif > check.sarif
    """
    from investigator.lookup import check_paths
    from investigator.lookup.formats import format_table
    from investigator.lookup.hypothetical_output import as_messages, as_sarif, as_table

    root = find_project(project_root, operator, out_dir).root
    diagnostics = check_paths(
        paths,
        project_root,
        operator=operator,
        out_dir=out_dir,
        npu_arch=npu_arch,
        include_dirs=include_dirs or (),
        defines=defines or (),
    )
    match output_format:
        case CheckFormat.text:
            output = as_messages(diagnostics, short_path)
        case CheckFormat.json:
            output = format_table(as_table(diagnostics, root), "json")
        case CheckFormat.sarif:
            output = as_sarif(diagnostics, root)
    print_output(output, for_people=output_format is CheckFormat.text)
    raise typer.Exit(1 if any(each.severity == "error" for each in diagnostics) else 0)
