"""Work out the source gate: the checkout by git, the operator's copies by their bytes."""

import filecmp
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from investigator.checkout.gate import Gate, Problem, Region, RegionName
from investigator.checkout.git import Failure, GitError, Index, Status, WorkTree
from investigator.checkout.project import CHECKOUT_NAME, CLONE_COMMAND, COPIES, UPSTREAM_URL, Project

_UPSTREAM = re.compile(
    r"(?:(?:https|ssh|git\+ssh)://(?:[^/@?#\\]+@)?gitcode\.com(?::\d+)?/|(?:[^/@:]+@)?gitcode\.com:/?)"
    r"cann/ops-tensor(?:\.git)?/?",
    re.IGNORECASE,
)
_NAMED_PATHS = 5  # in a message
_CITED_PATHS = 50  # in a region's evidence
_RECLONE = f"Move {CHECKOUT_NAME}/ aside and run: {CLONE_COMMAND}"
_UPDATE_SUBMODULES = f"Run: git -C {CHECKOUT_NAME} submodule update --init --recursive"
_FAILURES: dict[Failure, tuple[str, str]] = {
    "no-git": ("could not be checked, because git is not installed", "Install git."),
    "not-a-work-tree": ("is not its own git work tree", _RECLONE),
    "foreign-owner": (
        "belongs to another user, so git refuses to read it",
        "Run as its owner, or add it to git's safe.directory.",
    ),
    "git-failed": ("could not be read by git", f"Repair what `git -C {CHECKOUT_NAME} status` reports, or clone again."),
}


def check_gate(project: Project) -> Gate:
    """Never raises on a bad checkout: each failure is a `Problem`."""
    problems: list[Problem] = []
    submodules: Literal["confirmed", "blocking", "unknown"]
    try:
        tree = WorkTree(project.checkout)
        status, index = tree.status(), tree.index()
        problems += [*_branch_problems(tree, status), *_local_changes(CHECKOUT_NAME, status, index)]
    except GitError as error:
        problems.append(_failure(CHECKOUT_NAME, error))
        submodules = "unknown"
    else:
        in_submodules = list(_submodule_problems(project.root, CHECKOUT_NAME, index))
        problems += in_submodules
        submodules = "blocking" if in_submodules else "confirmed"
    consistency: Literal["confirmed", "blocking"] = "blocking" if problems else "confirmed"
    regions = [Region("blaze_source_root", CHECKOUT_NAME, consistency, (CHECKOUT_NAME,))]
    for name, (library, copy) in COPIES.items():
        region, problem = _compare_copy(project, name, f"{CHECKOUT_NAME}/{library}", copy)
        regions.append(region)
        problems += filter(None, [problem])
    return Gate(consistency, submodules, tuple(regions), tuple(problems))


def _failure(path: str, error: GitError) -> Problem:
    state, recovery = _FAILURES[error.failure]
    return Problem(error.failure, f"{_text(path)}/ {state}.", recovery)


def _branch_problems(tree: WorkTree, status: Status) -> Iterator[Problem]:
    switch = f"Switch to a branch that tracks {UPSTREAM_URL}, for example: git -C {CHECKOUT_NAME} switch master"
    if status.branch is None:
        yield Problem("detached-head", f"{CHECKOUT_NAME}/ is on no branch.", switch)
    elif not (urls := tree.tracked_urls(status.branch)):
        yield Problem("no-upstream", f"The branch of {CHECKOUT_NAME}/ tracks no remote.", switch)
    elif not any(_UPSTREAM.fullmatch(url) for url in urls):
        message = f"The branch of {CHECKOUT_NAME}/ tracks another repository than gitcode.com/cann/ops-tensor."
        yield Problem("other-remote", message, _RECLONE)
    elif status.ahead is None:
        message = f"The branch that {CHECKOUT_NAME}/ tracks is gone, or was never fetched."
        yield Problem("no-upstream", message, f"Run: git -C {CHECKOUT_NAME} fetch")
    elif status.ahead:
        recovery = "Keep them on a branch of their own, and return this branch to its upstream."
        yield Problem("ahead-of-upstream", f"{CHECKOUT_NAME}/ has commits that its upstream lacks.", recovery)


def _local_changes(path: str, status: Status, index: Index) -> Iterator[Problem]:
    git = f"git -C {shlex.quote(_text(path))}"
    if status.changed:
        message = f"{_text(path)}/ has local changes: {_some(status.changed)}."
        yield Problem("local-changes", message, f"Set them aside: {git} stash --include-untracked")
    if index.unwatched:
        yield Problem(
            "unwatched-files",
            f"In {_text(path)}/, git is told not to check: {_some(index.unwatched)}.",
            f"Run `{git} sparse-checkout disable`, or clear the marks with `{git} update-index` "
            "(--no-assume-unchanged, --no-skip-worktree).",
        )


def _submodule_problems(root: Path, parent: str, index: Index) -> Iterator[Problem]:
    for name, commit in index.submodules.items():
        path = f"{parent}/{name}"
        # A link in the submodule's place is not the submodule, and may lead back up.
        linked = os.path.realpath(root / path) != os.path.join(os.path.realpath(root / parent), name)
        if linked or not os.path.exists(root / path / ".git"):
            yield Problem("submodule-absent", f"Submodule {_text(path)} is not initialized.", _UPDATE_SUBMODULES)
            continue
        try:
            tree = WorkTree(root / path)
            status, inner = tree.status(), tree.index()
        except GitError as error:
            yield _failure(path, error)
            continue
        if status.commit != commit:
            message = f"Submodule {_text(path)} is not at its recorded commit."
            yield Problem("submodule-moved", message, _UPDATE_SUBMODULES)
        yield from _local_changes(path, status, inner)
        yield from _submodule_problems(root, path, inner)


def _compare_copy(project: Project, name: RegionName, library: str, copy: str) -> tuple[Region, Problem | None]:
    if project.operator_root is None:
        return Region(name, None, "missing_for_exact_materialization"), None
    path = f"{project.operator_root}/{copy}"
    copied = set(_files_under(project.root / path))
    if not copied:
        return Region(name, path, "missing_for_exact_materialization"), None
    names = sorted(copied.union(_files_under(project.root / library)))
    different = [file for file in names if not _equal(project.root / path / file, project.root / library / file)]
    if not different:
        return Region(name, path, "confirmed", (library, path)), None
    cited = tuple(_text(f"{path}/{file}") for file in different[:_CITED_PATHS])
    return Region(name, path, "blocking", cited), Problem(
        "copy-differs",
        f"{path}/ differs from {library}/ in: {_some(different)}.",
        f"Move your own changes out of {path}/, then replace it with a fresh copy of {library}/.",
    )


def _files_under(folder: Path, prefix: str = "", above: frozenset[str] = frozenset()) -> Iterator[str]:
    """Follows links. A loop or an unreadable folder is listed as a file would be, and equals nothing."""
    if not os.path.lexists(folder):
        return
    real = os.path.realpath(folder)
    if real in above or not os.path.isdir(folder) or not os.access(folder, os.R_OK | os.X_OK):
        yield prefix.removesuffix("/") or "."
        return
    for entry in os.scandir(folder):
        if entry.name == ".git":
            continue
        if os.path.isdir(entry):
            yield from _files_under(Path(entry), f"{prefix}{entry.name}/", above | {real})
        else:
            yield prefix + entry.name


def _equal(copy: Path, original: Path) -> bool:
    filecmp.clear_cache()  # it trusts sizes and times, which an edit can leave as they were
    try:
        return filecmp.cmp(copy, original, shallow=False)
    except OSError:
        return False


def _some(paths: Sequence[str]) -> str:
    more = len(paths) - _NAMED_PATHS
    return _text(", ".join(paths[:_NAMED_PATHS])) + (f" and {more} more" if more > 0 else "")


def _text(name: str) -> str:
    """A file name that is not UTF-8 must still fit in JSON."""
    return os.fsencode(name).decode(errors="replace")
