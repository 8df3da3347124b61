"""Ask git about one work tree without writing to it, using the network or running its programs.

A repository's configuration can name programs: a file system monitor, clean filters, hooks, and
transports that fetch missing objects. Each is switched off here. Git is never allowed to enter a
submodule by itself, where these switches would not cover that repository's own filters: the caller
opens each submodule as a `WorkTree`.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

TIMEOUT_SECONDS = 60

# The user's own configuration still applies. Any other variable, such as the GIT_DIR that is set while
# a hook runs, would point git at another repository.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",  # no index refresh
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # the same, for a git too old to know the line above
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_SETTINGS = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "status.submoduleSummary=false")
_GITLINK_MODE = "160000"

Failure = Literal["no-git", "not-a-work-tree", "foreign-owner", "git-failed"]


class GitError(Exception):
    """Git could not answer. Its own words are dropped, since they hold absolute paths and commit IDs."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


@dataclass(frozen=True)
class Status:
    commit: str
    branch: str | None  # None when HEAD is detached
    ahead: int | None  # None when there is no upstream branch to compare with
    changed: tuple[str, ...]  # modified, staged, unmerged and untracked paths


@dataclass(frozen=True)
class Index:
    submodules: dict[str, str]  # path -> recorded commit
    unwatched: tuple[str, ...]  # assume-unchanged and skip-worktree paths, whose changes `status` hides


class WorkTree:
    """The top folder of a git work tree. Every method, and opening it, may raise `GitError`."""

    def __init__(self, folder: Path) -> None:
        if not os.path.exists(folder / ".git"):
            raise GitError("not-a-work-tree")
        self._folder = folder.resolve()
        self._settings = list(_SETTINGS)
        if Path(self._run("rev-parse", "--show-toplevel").removesuffix("\n")) != self._folder:
            raise GitError("not-a-work-tree")
        self._config: dict[str, str] = {}
        for entry in self._records("config", "--list", "-z"):
            key, _, value = entry.partition("\n")
            # A remote fetches from its first URL; for any other key the last value wins.
            self._config[key] = self._config.get(key, value) if key.endswith(".url") else value
        for driver in {key.rpartition(".")[0] for key in self._config if key.startswith("filter.")}:
            if "=" in driver:  # `-c` cannot spell this name, so the filter could not be switched off
                raise GitError("git-failed")
            self._settings += [f"{driver}.{key}" for key in ("clean=", "smudge=", "process=", "required=false")]

    def status(self) -> Status:
        headers: dict[str, str] = {}
        changed = []
        for record in self._records(
            "status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--no-renames",
            "--untracked-files=normal", "--ignore-submodules=dirty",
        ):  # fmt: skip
            kind, _, rest = record.partition(" ")
            if kind == "#":
                name, _, value = rest.partition(" ")
                headers[name] = value
            elif not rest.startswith((".M S", ".D S")) or kind != "1":  # the caller checks each submodule's commit
                changed.append(rest.split(" ", {"1": 7, "u": 9}.get(kind, 0))[-1])
        branch = headers["branch.head"]
        return Status(
            commit=headers["branch.oid"],
            branch=None if branch == "(detached)" else branch,
            ahead=int(headers["branch.ab"].split()[0]) if "branch.ab" in headers else None,
            changed=tuple(sorted(changed)),
        )

    def index(self) -> Index:
        submodules, unwatched = {}, []
        for record in self._records("ls-files", "-z", "--stage", "-v"):
            head, _, path = record.partition("\t")
            tag, mode, commit, _ = head.split()
            if mode == _GITLINK_MODE:
                submodules[path] = commit
            elif tag == "S" or tag.islower():
                unwatched.append(path)
        return Index(submodules, tuple(unwatched))

    def tracked_urls(self, branch: str) -> set[str]:
        """The URL of the branch's remote, as configured and after `insteadOf`; empty when it tracks none."""
        remote = self._config.get(f"branch.{branch}.remote")
        url = self._config.get(f"remote.{remote}.url")
        return {url, self._run("remote", "get-url", "--", remote).strip()} if remote and url else set()

    def _records(self, *arguments: str) -> list[str]:
        return self._run(*arguments).split("\0")[:-1]

    def _run(self, *arguments: str) -> str:
        inherited = {key: value for key, value in os.environ.items() if key in _INHERITED or key[:4] != "GIT_"}
        settings = [word for setting in self._settings for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", "-C", str(self._folder), "--no-pager", *settings, *arguments],
                env=inherited | _ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except FileNotFoundError as error:
            raise GitError("no-git") from error
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError("git-failed") from error
        if done.returncode:
            raise GitError("foreign-owner" if b"safe.directory" in done.stderr else "git-failed")
        return os.fsdecode(done.stdout)
