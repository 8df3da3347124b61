"""An open ledger: read-only SQL, and whether its source has changed since."""

import re
import sqlite3
import time
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Self

from investigator.checkout.locate import locate
from investigator.checkout.project import CHECKOUT_NAME, Project
from investigator.errors import InvestigatorError
from investigator.ledger.store import changed_files, open_ledger
from investigator.lookup.read_only import forbid_writes
from investigator.lookup.results import Cell, Table
from investigator.spelling import nearest

_STEPS_BETWEEN_CHECKS = 50_000
_FILES_NAMED = 3
_REFUSED = re.compile(r"not authorized|authorization denied|readonly database|may not be modified|cannot modify")
_NO_SUCH = re.compile(r"no such (table|column): (?:\w+\.)?(.+)")


class Ledger:
    """Use it in a `with`. A run that replaces the file meanwhile does not disturb it."""

    def __init__(self, project: Project, seconds: float | None = None) -> None:
        """`seconds` limits each statement."""
        self.project = project
        self._seconds = seconds
        self._deadline = float("inf")
        self._connection = open_ledger(project.ledger)
        forbid_writes(self._connection)
        # The handler also lets Ctrl-C through, which Python cannot act on while SQLite runs.
        self._connection.set_progress_handler(lambda: time.monotonic() > self._deadline, _STEPS_BETWEEN_CHECKS)

    @classmethod
    def open(
        cls, project_root: str | Path = ".", *, operator: str | None = None, out_dir: str | Path | None = None
    ) -> Self:
        """The ledger that `investigate` wrote with the same arguments. The checkout need not be there."""
        return cls(locate(project_root, operator, out_dir, needs_checkout=False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def sql(
        self, statement: str, parameters: Mapping[str, Cell] | None = None, *, offset: int = 0, limit: int | None = None
    ) -> Table:
        """Run one statement that only reads. Rows past `offset + limit` are never computed."""
        self._deadline = time.monotonic() + (self._seconds or float("inf"))
        try:
            cursor = self._connection.execute(statement, parameters or {})
            rows = list(islice(cursor, offset, None if limit is None else offset + limit))
        except (sqlite3.Error, UnicodeError) as error:
            raise self._explained(error) from error
        finally:
            self._deadline = float("inf")
        if cursor.description is None:
            raise InvestigatorError("bad-sql", "There is no statement. For example: SELECT * FROM assemblies")
        return Table(tuple(column[0] for column in cursor.description), rows)

    def rows(self, statement: str, **parameters: Cell) -> list[tuple[Any, ...]]:
        """The rows of a statement whose columns the caller knows."""
        return self.sql(statement, parameters).rows

    def column(self, statement: str, **parameters: Cell) -> list[str]:
        return [row[0] for row in self.rows(statement, **parameters)]

    def staleness(self) -> str | None:
        """A notice when a source file has changed, gone or come."""
        if not self.project.checkout.is_dir():
            return f"There is no {CHECKOUT_NAME}/ in {self.project.root}, so the ledger may be out of date."
        try:
            changed = changed_files(self._connection, self.project.checkout)
        except sqlite3.Error as error:
            raise self._damaged(error) from error
        if not changed:
            return None
        more = f" and {len(changed) - _FILES_NAMED} more" if len(changed) > _FILES_NAMED else ""
        return (
            f"The source has changed since this ledger was written: {', '.join(changed[:_FILES_NAMED])}{more}. "
            "Run `investigate` again."
        )

    def _damaged(self, error: Exception) -> InvestigatorError:
        return InvestigatorError(
            "bad-ledger", f"{self.project.ledger} cannot be read: {error}\nRun `investigate` to write it again."
        )

    def _explained(self, error: Exception) -> BaseException:
        message, code = str(error), getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            if time.monotonic() <= self._deadline:
                return KeyboardInterrupt()
            return InvestigatorError("sql-timeout", f"The statement ran past {self._seconds:g} s. Narrow it.")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self._damaged(error)
        if _REFUSED.search(message):
            return InvestigatorError(
                "read-only", "Only a statement that reads is allowed. To change a ledger, copy it and use sqlite3."
            )
        if missing := _NO_SUCH.match(message):
            from investigator.ledger.descriptions import describe_schema

            schema = describe_schema()
            names = schema if missing[1] == "table" else {name for each in schema.values() for name in each.columns}
            if missing[1] == "column" and missing[2] in names:
                holders = [name for name, each in schema.items() if missing[2] in each.columns]
                message += f". It is a column of: {', '.join(holders)}."
            else:
                message += f".{nearest_names(missing[2], names)}"
            message += "\n`investigate sql` lists the tables, and `investigate sql TABLE` the columns of one."
        return InvestigatorError("bad-sql", message)


def nearest_names(typed: str, names: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing. Names that hold the text count too."""
    listed = sorted(set(names), key=lambda name: (len(name), name))
    holding = [name for name in listed if typed.casefold() in name.casefold()]
    found = list(dict.fromkeys([*nearest(typed, listed, 3), *holding]))[:5]
    return f" Nearest: {', '.join(found)}" if found else ""


def schema_table(name: str | None = None) -> Table:
    """Every table and view; or, for one of them, its columns."""
    from investigator.ledger.descriptions import describe_schema

    schema = describe_schema()
    if name is None:
        listed = sorted(schema.items(), key=lambda item: not item[1].is_view)
        return Table(("name", "description"), [(key, each.text) for key, each in listed])
    if name not in schema:
        raise InvestigatorError("no-such-table", f'There is no table or view "{name}".{nearest_names(name, schema)}')
    return Table(("column", "description"), list(schema[name].columns.items()))
