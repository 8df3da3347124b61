"""Choose the project root, the operator and the output folder, and refuse places that must not be written."""

import os
from pathlib import Path

from investigator.checkout.project import CHECKOUT_NAME, CLONE_COMMAND, COPIES, EXPORT_NAME, REPORT_NAME, Project
from investigator.errors import InvestigatorError
from investigator.spelling import nearest


def locate(
    project_root: str | Path = ".",
    operator: str | None = None,
    out_dir: str | Path | None = None,
    *,
    needs_checkout: bool = True,
) -> Project:
    """Apply the rules for `--project-root`, `--operator` and `--out-dir`. Creates nothing."""
    root = _real(project_root)
    if not os.path.isdir(root):
        raise InvestigatorError(
            "no-project-root",
            f"{project_root} is not a folder. Pass --project-root the one that holds {CHECKOUT_NAME}/.",
        )
    if needs_checkout and not os.path.isdir(root / CHECKOUT_NAME):
        raise _no_checkout(root)
    operators = operators_in(root)
    if operator is not None:
        operator = _operator_name(operator)
    elif len(operators) == 1:
        operator = operators[0]
    elif out_dir is None:
        _refuse_ambiguity(root, operators)
    if out_dir is None:
        out_dir = _docs_of(root, operator) if operator else root
    return Project(root, operator, _real(out_dir))


def operators_in(root: Path) -> list[str]:
    return sorted(
        folder.name for folder in root.glob("operators/*") if os.path.isdir(folder) and not folder.name.startswith(".")
    )


def new_operator_note(project: Project) -> str | None:
    """What to tell a user whose `--operator` names no existing folder."""
    operators = operators_in(project.root)
    if project.operator is None or project.operator in operators:
        return None
    similar = nearest(project.operator, operators, 3)
    return f"{project.operator_root}/ is a new operator." + (f" Similar ones: {', '.join(similar)}." if similar else "")


def require_writable(project: Project, folder: Path) -> None:
    """Refuse a folder in the checkout or a read-only copy, by whatever links, and one that cannot be written."""
    folder = _real(folder)
    for region in _read_only_regions(project):
        if _lies_in(folder, region):
            raise InvestigatorError(
                "read-only-region",
                f"{folder} lies in {project.relative(region)}/, which is never written.\n"
                "Choose a place outside it, for example with --out-dir.",
            )
    existing = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not os.path.isdir(existing):
        raise InvestigatorError("unwritable", f"{existing} is not a folder. Move it, or pass another --out-dir.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InvestigatorError("unwritable", f"{existing} is not writable. Allow writing, or pass another --out-dir.")


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _docs_of(root: Path, operator: str) -> Path:
    return root / "operators" / operator / "docs" / "blaze"


def _read_only_regions(project: Project) -> list[Path]:
    """The two libraries are listed beside the checkout because either may be a link out of it."""
    operators = sorted({*operators_in(project.root), *filter(None, [project.operator])})
    regions = [project.checkout]
    for library, copy in COPIES.values():
        regions.append(project.checkout / library)
        regions += [project.root / "operators" / operator / copy for operator in operators]
    return regions


def _lies_in(folder: Path, region: Path) -> bool:
    if folder.is_relative_to(_real(region)):
        return True
    # A bind mount, or a file system that ignores letter case, gives one folder two real paths.
    places = (place for place in (folder, *folder.parents) if os.path.exists(place))
    return os.path.exists(region) and any(place.samefile(region) for place in places)


def _operator_name(typed: str) -> str:
    """Shell completion gives `operators/NAME/`, which is accepted too."""
    name = typed.removeprefix("./").removeprefix("operators/").removesuffix("/")
    if not name.strip() or name.startswith(".") or "/" in name or "\\" in name or not name.isprintable():
        raise InvestigatorError(
            "bad-operator",
            f'--operator "{typed}" is not the name of a folder in operators/. To write elsewhere, use --out-dir.',
        )
    return name


def _refuse_ambiguity(root: Path, operators: list[str]) -> None:
    reported = [
        name
        for name in operators
        if any(os.path.exists(_docs_of(root, name) / output) for output in (REPORT_NAME, EXPORT_NAME))
    ]
    if reported:
        choices = [f"  --operator {name}" + ("  (has a report)" if name in reported else "") for name in operators]
        raise InvestigatorError(
            "ambiguous-operator",
            "\n".join(["The project has several operators. Choose one:", *choices, "Or pass --out-dir DIR."]),
        )


def _no_checkout(root: Path) -> InvestigatorError:
    for depth, folder in enumerate((root, *root.parents), 1):
        is_clone = os.path.exists(folder / ".git") and os.path.isdir(folder / "include" / "blaze")
        if folder.name == CHECKOUT_NAME or is_clone:
            rename = "" if folder.name == CHECKOUT_NAME else f" Name the clone's folder {CHECKOUT_NAME} first."
            return InvestigatorError(
                "inside-checkout",
                f"{root} is {'' if folder == root else 'inside '}the clone; the project root is the folder above the "
                f"clone.{rename}\nFrom there, run: investigate --project-root {'/'.join(['..'] * depth)}",
            )
    above = next((folder for folder in root.parents if os.path.isdir(folder / CHECKOUT_NAME)), None)
    return InvestigatorError(
        "no-checkout",
        f"There is no {CHECKOUT_NAME}/ in {root}. In that folder, run:\n  {CLONE_COMMAND}"
        + (f"\nOr use the one in {above}: --project-root {os.path.relpath(above)}" if above else ""),
    )
