"""Create a ledger, fill its tables in bulk, open one for reading, and notice when its source has changed."""

import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from investigator.checkout.tree import SourceTree
from investigator.errors import InvestigatorError
from investigator.resources import resource

APPLICATION_ID = 0x424C5A45
FORMAT_VERSION = 1

Row = tuple[object, ...]

_encode = msgspec.json.Encoder().encode


def to_json(value: object) -> str:
    return _encode(value).decode()


def create_ledger() -> sqlite3.Connection:
    """An empty ledger in memory. `connection.serialize()` gives the bytes of its file."""
    connection = sqlite3.connect(":memory:")
    connection.executescript(resource("schema.sql").read_text(encoding="utf-8"))
    return connection


def insert_rows(connection: sqlite3.Connection, tables: Mapping[str, Sequence[Row]]) -> None:
    """Append rows, given in the schema's column order, within the caller's transaction."""
    for table, rows in tables.items():
        if rows:
            connection.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)


def open_ledger(path: Path) -> sqlite3.Connection:
    """Open a ledger of this format version, read-only. The caller closes it."""
    if not path.is_file():
        raise InvestigatorError("no-ledger", f"there is no ledger at {path}\nRun `investigate` first.")
    rebuild = "Run `investigate` to write it again."
    try:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        try:
            found = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        except sqlite3.Error:
            connection.close()
            raise
    except sqlite3.Error as error:
        raise InvestigatorError("bad-ledger", f"{path} cannot be read: {error}\n{rebuild}") from error
    if found == (APPLICATION_ID, FORMAT_VERSION):
        return connection
    connection.close()
    if found[0] != APPLICATION_ID:
        raise InvestigatorError("bad-ledger", f"{path} is not an investigation's ledger\n{rebuild}")
    raise InvestigatorError(
        "ledger-version", f"{path} has format {found[1]}, and this version reads format {FORMAT_VERSION}\n{rebuild}"
    )


def changed_files(connection: sqlite3.Connection, checkout: Path) -> list[str]:
    """The files of the investigation that now differ or are gone, and the C++ files that are new."""
    tree, known = SourceTree(checkout), dict(connection.execute("SELECT path, digest FROM files"))
    added: set[str] = set()
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'unreached_files'").fetchone():  # 0.1.0 wrote none
        known.update(connection.execute("SELECT path, digest FROM unreached_files"))
        added = set(tree.code) - known.keys()
    return sorted(added.union(path for path, digest in known.items() if tree.digest(path) != digest))
