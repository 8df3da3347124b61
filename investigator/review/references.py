"""The rules that any field of the export could break: references, verdicts and details of one machine.

They walk plain JSON, so that they also see the fields that someone added.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from investigator.inquiry.checklist import VERDICT_FIELDS
from investigator.report.export_model import Export
from investigator.review.exports import ID_FIELDS, Json, record_ids
from investigator.review.notices import Notice

_VERDICT_KEY = re.compile(r"recommend|(^|_)(rank(ing|ed)?|scenario|officially_supported|official_support)($|_)")
_MACHINE_KEY = re.compile(r"(^|_)(commit|sha\d*|hash|digest|timestamp|(generated|created)_(at|on))($|_)")
_MACHINE_TEXT = re.compile(r"\b[0-9a-f]{40,64}\b|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d|^(/\w|[A-Za-z]:[\\/])")
_PATH_KEYS = frozenset({"canonical_path", "source_frontier", "searched_frontier"})
# The user's own words and the source's, which may hold anything.
_QUOTING_KEYS = frozenset(
    {"brief", "supplied_answers", "supplement_history", "settings", "unread_or_missing_areas", "external_names",
     "gate_problems", "operator_name", "operator_root", "report_path", "project_contract_id", "cann_version",
     "investigation_id"}
)  # fmt: skip
_REFERENCES = {
    "evidence_ids": "evidence",
    "completion_evidence_ids": "evidence",
    "host_assignment": "evidence",
    "unresolved_fact_id": "record",
    "relationship_ids": "record",
    "source_relationship_ids": "record",
    "observation_ids": "record",
    "discovery_id": "record",
    "candidate_evaluation_id_or_subject_id": "record",
    "related_candidate_or_subject": "record",
    "partition_id": "partition",
    "partition_ids": "partition",
    "related_requirement_ids": "requirement",
    "required_requirement_ids": "requirement",
}


@cache
def _meaning(key: str) -> str:
    """What a field refers to, or what is wrong with its very name; empty for any other field."""
    if key in VERDICT_FIELDS or _VERDICT_KEY.search(key):
        return "verdict"
    if _MACHINE_KEY.search(key):
        return "machine-detail"
    if key.endswith(("_ref", "_refs")) and key != "read_only_source_region_evidence_refs":
        return "evidence"
    return "path" if key in _PATH_KEYS else _REFERENCES.get(key, "")


def check_references(export: Export, document: Json) -> Iterator[Notice]:
    ids = Counter(record_ids(export))
    yield from (
        Notice("duplicate-id", name, f"{count} records have this ID") for name, count in ids.items() if count > 1
    )
    known = {
        "record": set(ids),
        "evidence": {row.evidence_id for row in export.evidence_ledger},
        "partition": {partition.id for partition in export.brief.demand_partitions},
        "requirement": {requirement.id for requirement in export.brief.requirements},
    }
    for key, value in document.items():
        if key in ID_FIELDS:
            for record in value:
                yield from _check_fields(record[ID_FIELDS[key]], record, known)
        else:
            yield from _check_fields(key, {key: value}, known)
            yield from _machine_details(key, {key: value})


def _check_fields(name: str, record: Json, known: dict[str, set[str]]) -> Iterator[Notice]:
    pending = [record]
    while pending:
        for key, value in pending.pop().items():
            meaning = _meaning(key)
            if meaning in ("verdict", "machine-detail"):
                yield Notice(meaning, name, f"has the field {key}")
            elif meaning and value:
                items = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
                if meaning == "path":
                    absolute = (item for item in items if item.startswith("/"))
                    yield from (Notice("machine-detail", name, f"{key} holds {item}") for item in absolute)
                elif not known[meaning].issuperset(items):
                    lost = ", ".join(item for item in items if item not in known[meaning])
                    yield Notice("dangling-id", name, f"{key} names {lost}, which the export lacks")
            elif isinstance(value, dict):
                pending.append(value)
            elif isinstance(value, list):
                pending += [item for item in value if isinstance(item, dict)]


def _machine_details(name: str, section: Json) -> Iterator[Notice]:
    pending: list[tuple[str, object]] = list(section.items())
    while pending:
        key, value = pending.pop()
        if key in _QUOTING_KEYS:
            continue
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(key, item) for item in value]
        elif isinstance(value, str) and (found := _MACHINE_TEXT.search(value)):
            is_part_of_path = "/" in value and not found[1]  # a folder may be named like a hash
            if not is_part_of_path:
                yield Notice("machine-detail", name, f"{key} holds {value}")
