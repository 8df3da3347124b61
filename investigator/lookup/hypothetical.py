"""Ask about code that is no evidence: a made-up type, or the user's own wrappers.

Both read the checkout as it is now, under the last run's settings or else the defaults. `npu_arch`,
`include_dirs` and `defines` override those for the one call. Neither writes to the project.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from investigator.checkout.locate import locate
from investigator.checkout.project import Project
from investigator.errors import InvestigatorError

if TYPE_CHECKING:
    from investigator.findings import Build, Diagnostic, Resolution


def resolve_type(
    text: str,
    file: str | Path,
    project_root: str | Path = ".",
    *,
    operator: str | None = None,
    out_dir: str | Path | None = None,
    npu_arch: str | None = None,
    include_dirs: Sequence[str | Path] = (),
    defines: Sequence[str] = (),
) -> "Resolution":
    """What the type would select if written in `file`, typed from here, the project root or the checkout."""
    from investigator.survey import resolve

    project = locate(project_root, operator, out_dir)
    build = _build(project, npu_arch, include_dirs, defines)
    return resolve.resolve_type(project.checkout, build, text, _in_checkout(project, Path(file)))


def check_paths(
    paths: Iterable[str | Path],
    project_root: str | Path = ".",
    *,
    operator: str | None = None,
    out_dir: str | Path | None = None,
    npu_arch: str | None = None,
    include_dirs: Sequence[str | Path] = (),
    defines: Sequence[str] = (),
) -> "list[Diagnostic]":
    """Check files or folders against the checkout. Every site in the result has an absolute path."""
    from investigator.findings import Diagnostic, Site
    from investigator.survey.check import check_files

    project = locate(project_root, operator, out_dir)
    given = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    if not given:
        raise InvestigatorError("no-such-path", "Name a file or folder to check, such as operators/NAME/op_kernel.")
    for path in given:
        if not os.path.exists(path):
            raise InvestigatorError("no-such-path", f"There is no {path}.{_near(path)}")

    def placed(site: Site) -> Site:
        # The engine gives the user's files by absolute paths, and the others from the checkout.
        return Site((project.checkout / site.path).as_posix(), site.line)

    # Instantiations that fail alike give one message, with the details of them all.
    details: dict[Diagnostic, dict[tuple[Site, str], None]] = {}
    for each in check_files(project.checkout, _build(project, npu_arch, include_dirs, defines), given):
        bare = Diagnostic(each.severity, each.code, each.message, placed(each.site))
        details.setdefault(bare, {}).update(dict.fromkeys((placed(site), text) for site, text in each.details))
    return [replace(bare, details=tuple(found)) for bare, found in details.items()]


def _build(
    project: Project, npu_arch: str | None, include_dirs: Sequence[str | Path], defines: Sequence[str]
) -> "Build":
    from investigator.checkout.chips import normalize_arch
    from investigator.checkout.settings import checked_defines, include_dirs_in
    from investigator.run.previous import recorded_settings

    recorded = recorded_settings(project)
    return replace(
        recorded,
        npu_arch=normalize_arch(npu_arch) if npu_arch else recorded.npu_arch,
        include_dirs=include_dirs_in(project, include_dirs) or recorded.include_dirs,
        defines=checked_defines(defines) or recorded.defines,
    ).build


def _in_checkout(project: Project, typed: Path) -> str:
    checkout = Path(os.path.realpath(project.checkout))
    places = [Path(os.path.realpath(base / typed)) for base in (Path(), project.root, checkout, checkout / "include")]
    files = [place for place in places if os.path.isfile(place)]
    for file in files:
        if file.is_relative_to(checkout):
            return file.relative_to(checkout).as_posix()
    if files:
        raise InvestigatorError(
            "outside-checkout", f"{typed} lies outside the checkout. For your own files, use `investigate check`."
        )
    from investigator.checkout.tree import SourceTree
    from investigator.lookup.reader import nearest_names

    known = SourceTree(checkout).code
    ending = [path for path in known if f"/{path}".endswith(f"/{typed.as_posix()}")]
    if len(ending) == 1:
        return ending[0]
    if ending:
        raise InvestigatorError("ambiguous-file", "\n  ".join([f"{typed} names several files:", *ending[:10]]))
    names = known if len(typed.parts) > 1 else [path.rpartition("/")[2] for path in known]
    raise InvestigatorError("no-such-file", f"There is no {typed} in the checkout.{nearest_names(str(typed), names)}")


def _near(path: Path) -> str:
    from investigator.lookup.reader import nearest_names

    missing = next(place for place in (*reversed(path.parents), path) if not os.path.exists(place))
    return nearest_names(missing.name, (sibling.name for sibling in missing.parent.glob("*")))
