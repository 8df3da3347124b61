"""`investigate browse` and `investigate mcp`: serve the ledger to a browser or an agent. Each needs an extra."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from investigator.cli.options import HERE, Operator, OutDir, ProjectRoot, find_project
from investigator.cli.terminal import say
from investigator.errors import InvestigatorError


def browse(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8001,
    open_browser: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
    project_root: ProjectRoot = HERE,
    operator: Operator = None,
    out_dir: OutDir = None,
) -> None:
    """Browse the ledger in Datasette, read-only and on loopback.

    \b
    Example: investigate browse --open
    """
    from investigator.lookup import Ledger

    with _extra("browse"):
        from investigator.lookup.browser import serve

    def announce(address: str) -> None:
        say(f"Serving the ledger at {address} (Ctrl-C stops it)")
        if open_browser:
            import threading
            import webbrowser

            # A browser that runs in the terminal returns only when it is closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with Ledger.open(project_root, operator=operator, out_dir=out_dir) as ledger, suppress(KeyboardInterrupt):
        if notice := ledger.staleness():
            say(f"warning: {notice}", err=True)
        serve(ledger, port, announce)


def mcp(project_root: ProjectRoot = HERE, operator: Operator = None, out_dir: OutDir = None) -> None:
    """Serve the lookups to an agent, as MCP tools over stdio.

    \b
    Example: investigate mcp --project-root /path/to/project
    """
    with _extra("mcp"):
        from investigator.lookup.mcp_server import build_server

    build_server(find_project(project_root, operator, out_dir, needs_checkout=False)).run("stdio")


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        install = shlex.join([sys.executable, "-m", "pip", "install", f"blaze-investigator[{name}]"])
        raise InvestigatorError(
            "missing-extra", f"`investigate {name}` needs the {name} extra ({error}). Install it:\n  {install}"
        ) from error
