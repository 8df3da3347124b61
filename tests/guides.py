"""Read a page of the docs, and run its commands as printed."""

import os
import re
import subprocess
import sys

from projects import REPOSITORY


def page(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def run_commands(name, folder):
    """Each line in a real shell, which stops at a status other than the one that the line states."""
    lines = "".join(blocks(name, "sh")).splitlines()
    checked = (f"{line}\ntest $? = {int(line.endswith('# exits 1'))} || exit 9" for line in lines)
    script = "\n".join(['investigate() { "$PYTHON" -m investigator "$@"; }', *checked])
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(REPOSITORY)}
    done = subprocess.run(["sh", "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
