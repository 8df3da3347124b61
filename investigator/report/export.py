"""Build the JSON export from a ledger alone, and encode it: the same ledger gives the same bytes."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.json import decode

from investigator.checkout.project import CHECKOUT_NAME
from investigator.inquiry.records import (
    Audit,
    BriefSection,
    CheckedCitation,
    Comparison,
    Metadata,
    Missing,
    Refs,
    Scope,
)
from investigator.inquiry.request import Earlier
from investigator.inquiry.sheet import distinct
from investigator.report import export_assemblies
from investigator.report import export_model as model
from investigator.report.export_facts import Facts
from investigator.report.export_rows import CandidateRows, by_first, present, strings

_BASIS: dict[str, model.EvidenceBasis] = {
    "blaze_source": "source_observed",
    "official_doc": "documented",
    "example_or_ut": "example_assembled",
}


def build_export(connection: sqlite3.Connection) -> model.Export:
    """Only the deep candidates' facts are exported, and only the evidence that some record cites."""
    run = connection.execute("SELECT metadata, brief, scope, audit FROM run").fetchone()
    metadata, brief, scope = (
        decode(run[0], type=Metadata),
        decode(run[1], type=BriefSection),
        decode(run[2], type=Scope),
    )
    needed = "SELECT candidate_id FROM evaluations UNION SELECT candidate_id FROM sightings"
    rows = CandidateRows(connection, (name for (name,) in connection.execute(needed)))
    citers, facts = _Citers(), Facts()

    evaluations = export_assemblies.evaluations(connection, rows)
    by_candidate: defaultdict[str, list[model.Evaluation]] = defaultdict(list)
    for evaluation in evaluations:
        by_candidate[evaluation.candidate_id].append(evaluation)
    for candidate, cited in connection.execute("SELECT id, evidence_ids FROM candidates ORDER BY rowid"):
        if own := by_candidate.get(candidate):
            requirement_ids = distinct(evaluation.required_requirement_ids for evaluation in own)
            facts.add_candidate(own, requirement_ids, rows)
            citers.add(candidate, strings(cited), requirement_ids)

    subjects = tuple(_subjects(connection, rows, facts, citers))
    discoveries = tuple(_discoveries(connection, citers))
    catalog = tuple(_catalog(connection, citers))
    questions = tuple(_questions(connection, citers))
    unresolved = tuple(_unresolved(connection, citers))
    answers = tuple(_supplied_answers(connection, citers))
    _cite_run(metadata, brief, scope, citers)
    return model.Export(
        schema_version=model.SCHEMA_VERSION,
        metadata=metadata,
        brief=brief,
        questions=questions,
        supplied_answers=answers,
        scope=scope,
        discoveries=discoveries,
        catalog=catalog,
        evidence_subjects=subjects,
        candidate_evaluations=evaluations,
        tiling_facts=tuple(facts.tilings),
        field_facts=tuple(facts.fields),
        api_facts=tuple(facts.apis),
        abi_facts=tuple(facts.abis),
        doc_facts=tuple(facts.docs),
        sync_facts=tuple(facts.syncs),
        tensor_facts=tuple(facts.tensors),
        buffer_facts=tuple(facts.buffers),
        observations=tuple(facts.observations),
        unresolved_source_facts=unresolved,
        source_relationships=tuple(
            edge for name in by_candidate for edge in export_assemblies.relationships(name, rows)
        ),
        evidence_ledger=tuple(citers.evidence(connection)),
        audit=decode(run[3], type=Audit),
    )


def encode_export(export: model.Export) -> bytes:
    """UTF-8 JSON with one record on each line, so that a committed export is small and diffs by record."""
    encoder, out = msgspec.json.Encoder(), bytearray(b"{")
    for key, value in msgspec.structs.asdict(export).items():
        out += f'\n"{key}": '.encode()
        if isinstance(value, tuple) and value:
            out += b"[\n"
            for record in value:
                encoder.encode_into(record, out, -1)
                out += b",\n"
            out[-2:] = b"\n],"
        else:
            out += msgspec.json.format(encoder.encode(value), indent=1) + b","
    out[-1:] = b"\n}\n"
    return bytes(out)


def export_schema() -> bytes:
    """The JSON Schema that docs/export.schema.json publishes."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(model.Export)}
    return msgspec.json.format(msgspec.json.encode(schema), indent=1) + b"\n"


def earlier_run(export: model.Export) -> Earlier:
    """What a rerun must know of the export that it replaces."""
    history = export.scope.supplement_history
    return Earlier(
        supplement=history[0].as_supplement() if history else None,
        same_source=export.metadata.source_version_status == "same_investigation_source",
        candidate_ids=frozenset(
            d.candidate_id for d in export.discoveries if d.discovery_kind == "candidate" and d.candidate_id
        ),
        evidence_ids=frozenset(row.evidence_id for row in export.evidence_ledger),
    )


class _Citers:
    """Which exported objects cite each line, and which requirements they serve."""

    def __init__(self) -> None:
        self._objects: defaultdict[str, list[str]] = defaultdict(list)
        self._requirements: defaultdict[str, Refs] = defaultdict(tuple)

    def add(self, object_id: str, refs: Iterable[str], requirement_ids: Refs = ()) -> None:
        if requirement_ids:
            self._requirements[object_id] = distinct([self._requirements[object_id], requirement_ids])
        for ref in refs:
            self._objects[ref].append(object_id)

    def evidence(self, connection: sqlite3.Connection) -> Iterator[model.Evidence]:
        for name, path, line, text, statement, kind in connection.execute("SELECT * FROM evidence ORDER BY rowid"):
            if objects := tuple(dict.fromkeys(self._objects.get(name, ()))):
                served = distinct(self._requirements.get(each, ()) for each in objects) if self._requirements else ()
                yield model.Evidence(
                    name, kind, f"{CHECKOUT_NAME}/{path}", model.Location(line, line), text, statement, _BASIS[kind],
                    objects, served,
                )  # fmt: skip


def _cite_run(metadata: Metadata, brief: BriefSection, scope: Scope, citers: _Citers) -> None:
    cited = [
        present(*(area.source_ref for area in metadata.unread_or_missing_areas)),
        *(macro.source_refs for macro in metadata.hidden_macros),
        *(amendment.source_refs for amendment in brief.brief_amendments),
        *(expansion.source_refs for expansion in scope.candidate_expansion_log),
        *(record.completion_evidence_ids for record in scope.supplement_history),
    ]
    citers.add(metadata.investigation_id, distinct(cited))


def _subjects(
    connection: sqlite3.Connection, rows: CandidateRows, facts: Facts, citers: _Citers
) -> Iterator[model.Subject]:
    seen = by_first(connection.execute("SELECT * FROM sightings ORDER BY rowid"))
    for name, kind, axis, value, result, coverage, *lists in connection.execute(
        "SELECT * FROM subjects ORDER BY rowid"
    ):
        partition_ids, requirement_ids, frontier = map(strings, lists)
        sightings = tuple(model.Sighting(candidate, when, strings(refs)) for _, candidate, when, refs, _ in seen[name])
        refs = distinct(sighting.source_refs for sighting in sightings)
        subject = model.Subject(
            name, kind, axis, value, partition_ids, requirement_ids, frontier, result, coverage, sightings, refs
        )
        citers.add(name, refs, requirement_ids)
        traced: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        for _, candidate, _, _, lines in seen[name]:
            traced[candidate] |= frozenset(strings(lines))
        for candidate, lines in traced.items():
            if lines:
                citers.add(name, facts.add_subject(subject, candidate, lines, rows))
        yield subject


def _discoveries(connection: sqlite3.Connection, citers: _Citers) -> Iterator[model.Discovery]:
    comparisons, numbers = msgspec.json.Decoder(tuple[Comparison, ...]), msgspec.json.Decoder(tuple[int, ...])
    for row in connection.execute("SELECT * FROM discoveries ORDER BY rowid"):
        name, kind, found, partition, result, seed, coverage, notes, compared, matching, when, refs = row
        citers.add(found or name, strings(refs))
        yield model.Discovery(
            name, kind, found, partition, result, seed, coverage, strings(notes), comparisons.decode(compared),
            numbers.decode(matching), when, strings(refs),
        )  # fmt: skip


def _catalog(connection: sqlite3.Connection, citers: _Citers) -> Iterator[model.CatalogItem]:
    declared = by_first(connection.execute("SELECT * FROM specialization_params ORDER BY rowid"))
    selected = by_first(
        connection.execute("SELECT specialization_id, candidate_id FROM assembly_members ORDER BY rowid")
    )
    for row in connection.execute("SELECT * FROM specializations ORDER BY rowid"):
        name, role, symbol, head, is_specialization, condition, parameters, ref = row
        params = tuple(model.CatalogParam(*param[2:]) for param in declared[name])
        citers.add(name, present(ref, *(param.source_ref for param in params)))
        candidates = present(*(candidate for _, candidate in selected[name]))
        yield model.CatalogItem(
            name, role, symbol, head, bool(is_specialization), condition, strings(parameters), params, candidates, ref
        )


def _questions(connection: sqlite3.Connection, citers: _Citers) -> Iterator[model.Question]:
    for name, kind, text, candidate, *lists, unresolved, status in connection.execute(
        "SELECT q.*, c.assembly_status FROM questions AS q LEFT JOIN candidates AS c ON c.id = q.candidate_id"
        " ORDER BY q.rowid"
    ):
        partition_ids, requirement_ids, refs = map(strings, lists)
        if candidate is None:  # A candidate's own evidence is counted already.
            citers.add(name, refs, requirement_ids)
        yield model.Question(name, kind, text, candidate, status, partition_ids, requirement_ids, refs, unresolved)


def _unresolved(connection: sqlite3.Connection, citers: _Citers) -> Iterator[model.UnresolvedFact]:
    items = msgspec.json.Decoder(tuple[Missing, ...])
    for name, about, question, why, status, missing, *lists, of_candidate in connection.execute(
        "SELECT *, object_id IN (SELECT id FROM candidates) FROM unresolved_facts ORDER BY rowid"
    ):
        frontier, requirement_ids, refs = map(strings, lists)
        if not of_candidate:
            citers.add(name, refs, requirement_ids)
        yield model.UnresolvedFact(
            name, about, question, frontier, why, items.decode(missing), status, requirement_ids, refs
        )


def _supplied_answers(connection: sqlite3.Connection, citers: _Citers) -> Iterator[model.SuppliedAnswer]:
    for target, question, statement, author, verified, cited in connection.execute(
        "SELECT * FROM supplied_answers ORDER BY rowid"
    ):
        citations = decode(cited, type=tuple[CheckedCitation, ...])
        citers.add(question or target, present(*(citation.source_ref for citation in citations)))
        yield model.SuppliedAnswer(target, question, "supplied", statement, author or None, bool(verified), citations)
