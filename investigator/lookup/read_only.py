"""Make a connection unable to write anything, anywhere.

Opening a file read-only is not enough: ATTACH and VACUUM INTO would still create other files.
"""

import sqlite3

_READING = frozenset({sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE})
_PRAGMAS_ABOUT_A_NAME = frozenset(
    {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list"}
)
_PRAGMAS_WITHOUT_A_VALUE = frozenset(
    {"application_id", "compile_options", "data_version", "database_list", "schema_version", "user_version"}
)
_UNSAFE_FUNCTIONS = frozenset({"load_extension", "fts3_tokenizer"})
_LONGEST_VALUE_BYTES = 64 << 20


def forbid_writes(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE_BYTES)
    connection.set_authorizer(_authorize)


def _authorize(action: int, first: str | None, second: str | None, _database: str | None, _view: str | None) -> int:
    match action:
        case sqlite3.SQLITE_FUNCTION:
            allowed = second not in _UNSAFE_FUNCTIONS
        case sqlite3.SQLITE_PRAGMA:
            name = (first or "").lower()
            allowed = name in _PRAGMAS_ABOUT_A_NAME or (name in _PRAGMAS_WITHOUT_A_VALUE and second is None)
        case sqlite3.SQLITE_UPDATE:
            # SQLite asks this when it first opens json_each or FTS5. It refuses a real update of the table itself.
            allowed = first == "sqlite_master"
        case _:
            allowed = action in _READING
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
