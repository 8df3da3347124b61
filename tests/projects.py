"""Build projects on disk, and run the real command on them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from investigator.checkout.project import EXPORT_NAME, UPSTREAM_URL
from investigator.cli.app import app

REPOSITORY = Path(__file__).parent.parent
DEMO_CHECKOUT = REPOSITORY / "fixtures" / "demo" / "ops-tensor"
COMMAND = [sys.executable, "-m", "investigator"]


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def git(folder, *arguments):
    settings = ["user.name=Test", "user.email=test@example.invalid", "protocol.file.allow=always", "gc.auto=0"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    return subprocess.run(
        ["git", *(word for setting in settings for word in ("-c", setting)), *map(str, arguments)],
        cwd=folder,
        env=environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
        check=True,
        capture_output=True,
        text=True,
    ).stdout


def commit(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "master")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Change")
    return folder


def as_clone(checkout):
    """Commit everything, and make the checkout look freshly cloned from upstream. Nothing is fetched."""
    commit(checkout)
    git(checkout, "config", "remote.origin.url", UPSTREAM_URL)
    git(checkout, "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    git(checkout, "update-ref", "refs/remotes/origin/master", "HEAD")
    git(checkout, "branch", "-q", "--set-upstream-to", "origin/master")


def demo_project(root, *, clone=False):
    """A project with the demo's checkout and no operator."""
    shutil.copytree(DEMO_CHECKOUT, root / "ops-tensor")
    if clone:
        as_clone(root / "ops-tensor")
    return root


def run(root, *arguments, status=0):
    """The main command, in this process. Returns what it printed."""
    result = CliRunner().invoke(app, ["--project-root", str(root), *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def export_of(folder):
    return json.loads((folder / EXPORT_NAME).read_bytes())


def snapshot(folder):
    """Every name below the folder, with each file's bytes and time."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }
