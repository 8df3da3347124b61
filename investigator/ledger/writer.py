"""Write a survey's findings into an empty ledger."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from investigator.checkout.tree import SourceTree
from investigator.findings import Candidate, Site, Survey
from investigator.ledger.candidate_rows import CandidateRows, Tables
from investigator.ledger.evidence import EvidenceBook
from investigator.ledger.identifiers import Namer, last_name, short_hash
from investigator.ledger.recorded import Recorded
from investigator.ledger.store import insert_rows, to_json


@dataclass(frozen=True)
class Findings:
    """A survey with the IDs that the ledger gave it. The ID lists run parallel to the survey's."""

    survey: Survey
    book: EvidenceBook
    candidates: list[Recorded]
    catalog_ids: list[str]
    skipped_ids: list[str]


def write_findings(connection: sqlite3.Connection, survey: Survey, checkout: Path) -> Findings:
    """Write all but the evidence, which stays open for more citations until `write_evidence`."""
    book, tables, namer = EvidenceBook(checkout), Tables(list), Namer()

    def named(prefix: str, symbol: str, site: Site, head: str) -> str:
        return namer.unique(f"{prefix}-{last_name(symbol)}-{short_hash(site.path, symbol, _plain(head), digits=4)}")

    catalog_ids = [named("L", item.symbol, item.site, item.head + item.condition) for item in survey.catalog]
    catalog_by_site = {item.site: name for item, name in zip(survey.catalog, catalog_ids, strict=True)}
    _catalog_rows(survey, catalog_ids, book, tables)

    entry_ids: dict[tuple[str, Site], str] = {}
    candidates = []
    for found, tag in zip(survey.candidates, _tags(survey.candidates), strict=True):
        entry = found.entry
        if (entry.symbol, entry.site) not in entry_ids:
            name = entry_ids[entry.symbol, entry.site] = named("X", entry.symbol, entry.site, entry.signature)
            ref = book.cite(entry.site, f"entry {entry.symbol}")
            tables["entries"].append(
                (name, entry.symbol, entry.signature, to_json(entry.template_parameters), None, ref)
            )
        recorded = Recorded(found, namer.unique(tag), book)
        CandidateRows(recorded, tables, catalog_by_site).add(entry_ids[entry.symbol, entry.site])
        candidates.append(recorded)

    skipped_ids = [named("X", entry.symbol, entry.site, "") for entry in survey.skipped_entries]
    tables["entries"] += [
        (name, entry.symbol, "", "[]", entry.reason, book.cite(entry.site, f"entry {entry.symbol}"))
        for name, entry in zip(skipped_ids, survey.skipped_entries, strict=True)
    ]
    tables["unread"] += [
        (area.kind, area.name, area.reason, book.cite(area.site, f"{area.name}: {area.reason}"))
        for area in survey.unread
    ]
    tables["hidden_code"] += [
        (code.macro, code.hides, code.flag, book.cite(code.site, f"{code.hides} hidden by {code.macro}"))
        for code in survey.hidden
    ]
    tables["external_names"] += [(name,) for name in survey.external_names]
    insert_rows(connection, tables)
    return Findings(survey, book, candidates, catalog_ids, skipped_ids)


def write_evidence(connection: sqlite3.Connection, findings: Findings) -> None:
    """Write every line cited, the files read or cited, and the full-text index."""
    tables: Tables = defaultdict(list)
    files, book = findings.survey.files, findings.book
    tables["files"] += [(file.path, file.digest, file.parsed_cleanly) for file in files]
    tables["unreached_files"] += [(file.path, file.digest) for file in findings.survey.unreached_files]
    tables["includes"] += [(file.path, included) for file in files for included in file.includes]
    mentioned = {row.path for row in book.rows.values()}.union(*(file.includes for file in files))
    if others := sorted(mentioned - {file.path for file in files}):
        tree = SourceTree(book.checkout)
        tables["files"] += [(path, tree.digest(path), None) for path in others]
    tables["evidence"] += sorted(book.rows.values(), key=lambda row: (row.path, row.line))
    insert_rows(connection, tables)
    connection.execute("INSERT INTO search (search) VALUES ('rebuild')")


def _catalog_rows(survey: Survey, ids: list[str], book: EvidenceBook, tables: Tables) -> None:
    for name, item in zip(ids, survey.catalog, strict=True):
        tables["specializations"].append(
            (name, item.role, item.symbol, item.head, item.is_specialization, item.condition,
             to_json(item.template_parameters), book.cite(item.site, f"defines {item.symbol}"))
        )  # fmt: skip
        tables["specialization_params"] += [
            (name, position, field, type_, book.cite(Site(item.site.path, line), f"declares the Params field {field}"))
            for position, (field, type_, line) in enumerate(item.params)
        ]


def _plain(text: str) -> str:
    return "".join(text.split())


def _tags(candidates: tuple[Candidate, ...]) -> list[str]:
    """Only candidates that would share a tag, as those of an overloaded entry do, draw on more than `_tag` does."""
    tags = [_tag(found) for found in candidates]
    counts = Counter(tags)
    return [tag if counts[tag] == 1 else _twin_tag(tag, found) for tag, found in zip(tags, candidates, strict=True)]


def _twin_tag(tag: str, found: Candidate) -> str:
    launchers = sorted({site.path for row in found.instantiations for site in row.launch_sites})
    statuses = (f"{member.role} {member.status}" for member in found.members)
    return short_hash(tag, _plain(found.entry.signature), *launchers, *statuses, digits=5)


def _tag(found: Candidate) -> str:
    """What makes a candidate itself: its entry, and the definitions that it selects."""
    members = (
        f"{member.role} {member.site.path if member.site else ''} {member.symbol} {_plain(member.specialization)}"
        for member in found.members
        if member.status == "resolved" and member.role != "kernel_entry"
    )
    return short_hash(found.entry.site.path, found.entry.symbol, *members, digits=5)
