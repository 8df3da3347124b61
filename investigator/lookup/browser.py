"""Serve the ledger with Datasette, read-only and to this machine alone."""

import socket
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.database import Database
from datasette.utils.asgi import Response

from investigator.errors import InvestigatorError
from investigator.ledger.descriptions import describe_schema
from investigator.ledger.store import open_ledger
from investigator.lookup.named import NamedQuery, named_queries
from investigator.lookup.parameters import parameter
from investigator.lookup.read_only import forbid_writes
from investigator.lookup.reader import Ledger

HOST = "127.0.0.1"

_DATABASE = "ledger"
_SETTINGS = {"sql_time_limit_ms": 10_000, "cache_size_kb": 0, "suggest_facets": False, "allow_download": False}
_ABOUT = 'Start with the view "assemblies", or with a query. No row means "not found in the code read".'

_App = Callable[[dict[str, Any], Any, Any], Awaitable[None]]


class _Snapshot(Database):  # type: ignore[misc]
    """The ledger as it was at the start, so that a rerun cannot give two threads two versions."""

    def __init__(self, datasette: Datasette, ledger: Ledger) -> None:
        super().__init__(datasette, str(ledger.project.ledger))
        with closing(open_ledger(ledger.project.ledger)) as connection:
            self._content = connection.serialize()

    def connect(self, write: bool = False) -> sqlite3.Connection:
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.deserialize(self._content)
        forbid_writes(connection)
        return connection


def serve(ledger: Ledger, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until interrupted. Port 0 takes a free one. `on_ready` gets the address once it accepts connections."""
    datasette = Datasette(metadata=_metadata(ledger), settings=_SETTINGS, cache_headers=False)
    datasette.add_database(_Snapshot(datasette, ledger), _DATABASE)
    datasette.remove_database("_memory")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InvestigatorError(
            "port-unavailable", f"Cannot listen on port {port}: {error.strerror}. --port 0 takes a free one."
        ) from error
    with listener:
        config = uvicorn.Config(_for_local_names(datasette.app()), log_level="warning", lifespan="on")
        on_ready(f"http://{HOST}:{listener.getsockname()[1]}/{_DATABASE}")
        uvicorn.Server(config).run([listener])


def _for_local_names(app: _App) -> _App:
    """A web page can point its own host name at loopback. Its requests still carry that name."""

    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        host = dict(scope.get("headers", ())).get(b"host", b"").decode("latin-1").partition(":")[0]
        if scope["type"] == "http" and host not in (HOST, "localhost"):
            await Response.text(f"Open this page as {HOST} or localhost.", status=403).asgi_send(send)
        else:
            await app(scope, receive, send)

    return guarded


def _metadata(ledger: Ledger) -> dict[str, Any]:
    tables = {name: {"description": each.text, "columns": each.columns} for name, each in describe_schema().items()}
    database = {
        "description": " ".join(filter(None, [ledger.staleness(), _ABOUT])),
        "tables": tables,
        # Tables and queries share one set of addresses, and some share a name.
        "queries": {f"query_{query.name}": _canned(query) for query in named_queries()},
    }
    return {"title": "Blaze investigation", "databases": {_DATABASE: database}}


def _canned(query: NamedQuery) -> dict[str, Any]:
    hints = [
        f"{name}{'' if name in query.required else ' (optional)'}: {parameter(name).description}"
        for name in query.parameters
    ]
    return {
        "title": query.question,
        "description": " ".join(filter(None, [*hints, query.remarks, query.when_empty])),
        "sql": query.sql,
        "params": list(query.parameters),
        "hide_sql": True,
    }
