"""Files to start from: the demo project, and a commented brief."""

import os
from importlib.resources import files
from pathlib import Path

from investigator.checkout.locate import locate, require_writable
from investigator.checkout.project import BRIEF_NAME, CHECKOUT_NAME, Project
from investigator.checkout.publish import create_file, writing_to
from investigator.errors import InvestigatorError
from investigator.resources import resource

DEMO_BRIEF = "gelu-brief.yaml"


def write_demo(folder: str | Path) -> Path:
    """Write the sample project into a new or empty folder, and return that. An earlier demo is left as it is."""
    root = Path(os.path.realpath(os.path.expanduser(folder)))
    _require_outside_checkouts(root)
    with writing_to(root):
        if (root / DEMO_BRIEF).is_file() and (root / CHECKOUT_NAME).is_dir():
            return root
        if root.is_dir() and any(root.iterdir()):
            raise InvestigatorError(
                "folder-not-empty", f"{root} is not empty. Name a new folder, for example: investigate demo blaze-demo"
            )
    source = resource("fixtures/demo")
    for path in sorted(source.rglob("*")):
        if path.is_file():
            create_file(root / path.relative_to(source), path.read_bytes())
    return root


def write_starter_brief(
    file: str | Path | None = None,
    *,
    project_root: str | Path = ".",
    operator: str | None = None,
    out_dir: str | Path | None = None,
) -> Path:
    """Write a commented brief, by default beside the report, and return its path. Never overwrites a file."""
    if file is None:
        project = locate(project_root, operator, out_dir, needs_checkout=False)
        path = project.out_dir / BRIEF_NAME
    else:
        path = Path(os.path.abspath(os.path.expanduser(file)))
        project = locate(project_root, operator, path.parent, needs_checkout=False)
    if path.suffix.lower() == ".json":
        raise InvestigatorError("bad-brief", f"The starter brief is YAML. Name it {path.with_suffix('.yaml').name}.")
    require_writable(project, path.parent)
    _require_outside_checkouts(path.parent)
    create_file(path, files("investigator.inquiry").joinpath("brief_starter.yaml").read_bytes())
    return path


def _require_outside_checkouts(folder: Path) -> None:
    """These commands need no project, so any folder above that holds a checkout is taken for one."""
    real = Path(os.path.realpath(folder))
    for root in (real, *(parent for parent in real.parents if os.path.isdir(parent / CHECKOUT_NAME))):
        require_writable(Project(root, None, real), real)
