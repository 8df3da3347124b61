"""Read the ledger's rows for the export, a candidate at a time."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from investigator.ledger.store import to_json

Row = tuple[Any, ...]

strings = msgspec.json.Decoder(tuple[str, ...]).decode


def present(*refs: str | None) -> tuple[str, ...]:
    """The references that are not null, each once."""
    return tuple(dict.fromkeys(filter(None, refs)))


def by_first(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    groups: defaultdict[str, list[Row]] = defaultdict(list)
    for key, group in groupby(rows, itemgetter(0)):
        groups[key] += group
    return groups


class CandidateRows:
    """The rows of the candidates that the export needs. Each distinct query runs once, for all of them."""

    def __init__(self, connection: sqlite3.Connection, candidate_ids: Iterable[str]) -> None:
        self._connection = connection
        self._candidate_ids = to_json(list(candidate_ids))
        self._results: dict[tuple[str, str], dict[str, list[Row]]] = {}

    def of(self, candidate_id: str, table: str, columns: str) -> list[Row]:
        """The columns of a candidate's rows, in the order in which they were written."""
        if (table, columns) not in self._results:
            self._results[table, columns] = self._select(table, columns)
        return self._results[table, columns].get(candidate_id, [])

    def _select(self, table: str, columns: str) -> dict[str, list[Row]]:
        rows = self._connection.execute(
            f"SELECT {columns}, candidate_id FROM {table}"
            " WHERE +candidate_id IN (SELECT value FROM json_each(?)) ORDER BY rowid",
            (self._candidate_ids,),
        )
        groups: defaultdict[str, list[Row]] = defaultdict(list)
        for key, group in groupby(rows, itemgetter(-1)):
            groups[key] += map(itemgetter(slice(-1)), group)
        return groups
