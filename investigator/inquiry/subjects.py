"""Evidence subjects: each extra operand, prologue and epilogue that a partition asks for.

A subject is traced wherever the source has it, in any candidate. That joins nothing: a sighting shows
how one assembly does this step, and says nothing about any other.
"""

from collections import defaultdict

from investigator.findings import Site, Trait
from investigator.inquiry.brief import Partition
from investigator.inquiry.matching import fused_demands
from investigator.inquiry.records import Missing, Refs
from investigator.inquiry.selection import Selection
from investigator.inquiry.sheet import Asked, Sheet, distinct, project_paths
from investigator.ledger.candidate_rows import Tables
from investigator.ledger.identifiers import slug
from investigator.ledger.recorded import Recorded
from investigator.ledger.store import to_json


def trace_subjects(selection: Selection, sheet: Sheet, tables: Tables) -> None:
    asked_by: defaultdict[tuple[str, str], list[Partition]] = defaultdict(list)
    for partition in selection.partitions:
        for axis, word in fused_demands(partition):
            if word != "none":
                asked_by[axis, word].append(partition)
    for (axis, word), partitions in asked_by.items():
        _trace(selection, sheet, tables, axis, word, partitions)


def _trace(
    selection: Selection, sheet: Sheet, tables: Tables, axis: str, word: str, partitions: list[Partition]
) -> None:
    book, candidates = selection.findings.book, selection.findings.candidates
    name = f"{axis}-{slug(word)}"
    subject_id = sheet.new_id(f"S-{name}")
    partition_ids = tuple(partition.id for partition in partitions)
    requirement_ids = distinct(partition.requirement_ids for partition in partitions)
    evidence: list[Refs] = []
    traced: set[Refs] = set()
    undecided = []
    for candidate in candidates:
        traits, everything = selection.traits[candidate.id], candidate.subsets.all
        if everything & ~traits.decided(axis):
            undecided.append(candidate)
        for trait in (trait for trait, _ in traits.rows(axis, everything) if trait.value == word):
            refs = book.refs(trait.sites)
            # Candidates that share the code would only repeat its facts.
            lines = () if refs in traced else _lines_of(candidate, trait)
            traced.add(refs)
            evidence.append(refs)
            tables["sightings"].append(
                (subject_id, candidate.id, candidate.applies_when(trait), to_json(refs), to_json(lines))
            )
    cited = distinct(evidence)
    question = f"Where does the source have the {axis.replace('_', ' ')} {word}, and who produces and consumes it?"
    if cited:
        result, unresolved = "found", None
        frontier = project_paths(sorted({book.rows[ref].path for ref in cited}))
    else:
        result = "unknown" if undecided else "not_found"
        frontier = project_paths(sorted({path for candidate in candidates for path in candidate.found.frontier}))
        missing = [Missing(f"no instantiation that was walked shows the {axis.replace('_', ' ')} {word}")]
        if undecided:
            reason = f"this axis is undecided in {len(undecided)} of {len(candidates)} candidates"
            missing.append(Missing(reason, source_refs=book.refs(c.found.entry.site for c in undecided)))
        unresolved = sheet.leave_open(name, subject_id, question, missing, frontier, requirement_ids)
    tables["subjects"].append(
        (subject_id, "dataflow", axis, word, result, "deep" if cited else "indexed", to_json(partition_ids),
         to_json(requirement_ids), to_json(frontier))
    )  # fmt: skip
    sheet.questions.append(
        Asked(sheet.new_id(f"Q-{name}"), "subject", question, None, partition_ids, requirement_ids, cited, unresolved)
    )


def _lines_of(candidate: Recorded, trait: Trait) -> Refs:
    """The cited lines that belong to the step: those that show it, and those in its member's file."""
    book = candidate.book
    shown_in = {site.path for site in trait.sites}
    members: list[Site] = [
        member.site
        for member in candidate.found.members
        if member.role == f"optional_{trait.axis}" and member.status == "resolved" and member.site
    ]
    files = {site.path for site in members} & shown_in or {site.path for site in members}
    in_member = (ref for ref in candidate.all_evidence() if book.rows[ref].path in files)
    return distinct([book.refs(trait.sites), in_member])
