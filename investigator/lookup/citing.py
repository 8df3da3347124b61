"""Build the nodes of an answer from ledger rows, each with the line that it cites."""

from collections.abc import Iterable
from typing import Any

import msgspec

from investigator.lookup.reader import Ledger
from investigator.lookup.results import Node


def decoded(column: str) -> list[Any]:
    """A JSON column's array."""
    return msgspec.json.decode(column, type=list)


class Citer:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lines: dict[str | None, tuple[Any, ...]] = {None: (None, None, None)}
        self._subsets: dict[int, frozenset[int]] = {}

    def node(
        self,
        kind: str,
        name: str,
        evidence_id: str | None = None,
        *,
        detail: str = "",
        when: str = "",
        children: Iterable[Node] = (),
    ) -> Node:
        """Equal children are given once."""
        if evidence_id not in self._lines:
            statement = "SELECT path, line, quoted_text FROM evidence WHERE id = :id"
            (self._lines[evidence_id],) = self._ledger.rows(statement, id=evidence_id)
        path, line, quote = self._lines[evidence_id]
        return Node(kind, name, detail, when, path, line, quote, tuple(dict.fromkeys(children)))

    def candidate(self, candidate_id: str, children: Iterable[Node]) -> Node:
        ((status, witness, count, evidence_id),) = self._ledger.rows(
            """SELECT c.assembly_status, c.witness_kind,
                (SELECT count(*) FROM instantiations WHERE candidate_id = c.id), n.evidence_id
            FROM candidates AS c JOIN entries AS n ON n.id = c.entry_id WHERE c.id = :id""",
            id=candidate_id,
        )
        detail = f"{status}, witness {witness}, {count} instantiation{'' if count == 1 else 's'}"
        return self.node("candidate", candidate_id, evidence_id, detail=detail, children=children)

    def numbers(self, subset_id: int) -> frozenset[int]:
        if subset_id not in self._subsets:
            (numbers,) = self._ledger.column("SELECT numbers FROM subsets WHERE id = :id", id=subset_id)
            self._subsets[subset_id] = frozenset(decoded(numbers))
        return self._subsets[subset_id]

    def meet(self, one: int | None, other: int | None) -> bool:
        """Whether some instantiation lies in both subsets. None stands for all."""
        return one is None or other is None or not self.numbers(one).isdisjoint(self.numbers(other))
