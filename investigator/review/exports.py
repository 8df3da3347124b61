"""Read an export that may have been edited, and walk its records."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from investigator.checkout.tree import read_text
from investigator.errors import InvestigatorError
from investigator.report.export_model import SCHEMA_VERSION, Export

Json = dict[str, Any]

# Each list of the export whose records have an ID of their own, and the field that holds it.
ID_FIELDS = {
    "candidate_evaluations": "candidate_evaluation_id",
    "questions": "question_id",
    "unresolved_source_facts": "unresolved_fact_id",
    "evidence_subjects": "subject_id",
    "catalog": "catalog_id",
    "discoveries": "discovery_id",
    "tiling_facts": "fact_id",
    "field_facts": "fact_id",
    "api_facts": "fact_id",
    "abi_facts": "fact_id",
    "doc_facts": "fact_id",
    "sync_facts": "fact_id",
    "tensor_facts": "tensor_fact_id",
    "buffer_facts": "buffer_fact_id",
    "observations": "observation_id",
    "source_relationships": "relationship_id",
    "evidence_ledger": "evidence_id",
}


def read_output(path: Path, advice: str) -> str:
    """A BOM or CRLF, which git or an editor may have added, is no edit."""
    try:
        return read_text(path)
    except OSError as error:
        raise InvestigatorError("no-report", f"Cannot read {path}: {error.strerror}.\n{advice}") from error


def parse_export(path: Path, text: str) -> Json:
    """The export as plain JSON, once it is known to be an export of this format."""
    try:
        document = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise _bad_export(path, f"is not JSON ({error})") from error
    if not isinstance(document, dict) or "schema_version" not in document:
        raise _bad_export(path, "is not the export of an investigation")
    if document["schema_version"] != SCHEMA_VERSION:
        raise _bad_export(
            path, f"has schema_version {document['schema_version']!r}, and this release reads {SCHEMA_VERSION}"
        )
    return document


def load_export(path: Path) -> Export:
    text = read_output(path, "Name a blaze-investigation-report.json.")
    try:
        return msgspec.json.decode(text, type=Export)
    except (msgspec.DecodeError, RecursionError) as error:
        parse_export(path, text)
        raise _bad_export(path, f"is damaged ({error})") from error


def _bad_export(path: Path, problem: str) -> InvestigatorError:
    return InvestigatorError("bad-export", f"{path} {problem}.\nRun `investigate` to write it again.")


def record_ids(export: Export) -> Iterator[str]:
    """Every record's own ID, those that people refer to first. Only a damaged export repeats one."""
    yield from dict.fromkeys(
        d.candidate_id for d in export.discoveries if d.discovery_kind == "candidate" and d.candidate_id
    )
    for key, field in ID_FIELDS.items():
        for record in getattr(export, key):
            yield getattr(record, field)
