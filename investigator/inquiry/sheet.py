"""The questions asked so far and their unresolved facts, as rows for the ledger."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from investigator.checkout.project import CHECKOUT_NAME
from investigator.inquiry.records import Missing, Refs
from investigator.ledger.identifiers import Namer
from investigator.ledger.store import Row, to_json

_REASONS_IN_SUMMARY = 3
_FIELDS_IN_SUMMARY = 4


class Asked(NamedTuple):
    id: str
    kind: str
    text: str
    candidate_id: str | None
    partition_ids: Refs
    requirement_ids: Refs
    evidence_ids: Refs
    unresolved_fact_id: str | None


def distinct(groups: Iterable[Iterable[str]]) -> Refs:
    """The items of all groups, each once, in order of first appearance."""
    return tuple(dict.fromkeys(item for group in groups for item in group))


def project_paths(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(CHECKOUT_NAME if path in ("", ".") else f"{CHECKOUT_NAME}/{path}" for path in paths)


class Sheet:
    def __init__(self) -> None:
        self.questions: list[Asked] = []
        self.unresolved_rows: list[Row] = []
        self.new_id = Namer().unique

    def leave_open(
        self,
        name: str,
        about: str,
        question: str,
        missing: Sequence[Missing],
        searched: Iterable[str],
        requirement_ids: Refs,
        conflict: bool = False,
    ) -> str:
        """Record an unresolved fact about a candidate, a subject or a part of the brief, and return its ID."""
        fact_id = self.new_id(f"U-{name}")
        self.unresolved_rows.append(
            (fact_id, about, question, _summary(missing), "conflict" if conflict else "unknown", to_json(missing),
             to_json(tuple(searched)), to_json(requirement_ids), to_json(distinct(m.source_refs for m in missing)))
        )  # fmt: skip
        return fact_id

    def question_rows(self) -> list[Row]:
        return [
            (*asked[:4], to_json(asked.partition_ids), to_json(asked.requirement_ids), to_json(asked.evidence_ids),
             asked.unresolved_fact_id)
            for asked in self.questions
        ]  # fmt: skip


def _summary(missing: Sequence[Missing]) -> str:
    parts = []
    for item in missing[:_REASONS_IN_SUMMARY]:
        fields = ", ".join(item.field_paths[:_FIELDS_IN_SUMMARY])
        if (more := len(item.field_paths) - _FIELDS_IN_SUMMARY) > 0:
            fields += f" and {more} more"
        parts.append(f"{item.reason} ({fields})" if fields else item.reason)
    if len(missing) > _REASONS_IN_SUMMARY:
        parts.append(f"and {len(missing) - _REASONS_IN_SUMMARY} more")
    return "; ".join(dict.fromkeys(parts))
