"""Write to the terminal so that text from the source or the user stays text."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

PROGRESS_DELAY_SECONDS = 0.7

# Control characters but newline and tab, the marks that reorder text, and undecodable bytes of a file name.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line for a person. Results go to stdout; errors and warnings to stderr."""
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def short_path(path: Path) -> str:
    """From the current folder when it lies below that."""
    relative = os.path.relpath(path)
    return str(path) if relative.startswith("..") else relative


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """A callback for `phase, done, total`. It draws only at a terminal, and only once a run proves long."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    draw: Callable[[str, int, int], None] | None = None
    with ExitStack() as stack:

        def report(phase: str, done: int, total: int) -> None:
            nonlocal draw
            if draw is None and time.monotonic() - started > PROGRESS_DELAY_SECONDS:
                draw = stack.enter_context(_bar())
            if draw:
                draw(phase, done, total)

        yield report


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    # No drawing thread: the survey may fork.
    columns = ("{task.description}", BarColumn(), TaskProgressColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("")
        shown = None

        def draw(phase: str, done: int, total: int) -> None:
            nonlocal shown
            percent = 100 * done // max(total, 1)
            if shown != (phase, percent):
                shown = (phase, percent)
                bar.update(task, description=phase, completed=percent, refresh=True)

        yield draw
