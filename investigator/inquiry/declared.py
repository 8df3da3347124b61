"""The questions that derive from a brief: one for each partition, and those that it gives as free text.

Free text is answered only when the whole sentence is one that the analysis answers. Anything else stays
an unresolved fact, with the lines that share its rarest words as the places to read.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from investigator.findings import QuestionKind, Site
from investigator.inquiry.brief import Brief, Partition, Supplement
from investigator.inquiry.matching import demands
from investigator.inquiry.records import Missing, Refs
from investigator.inquiry.selection import Pairing, Selection
from investigator.inquiry.sheet import Asked, Sheet, distinct, project_paths
from investigator.inquiry.standard import STANDARD_QUESTIONS, Outcome, merge_missing
from investigator.ledger.evidence import EvidenceBook
from investigator.ledger.identifiers import short_hash
from investigator.ledger.recorded import Recorded

_PLACES_TO_READ = 8
_WORD = re.compile(r"[A-Za-z_]\w{2,}", re.ASCII)
_STOP_WORD = re.compile(r"an[dy]|are|can|does|each|for|from|ha(s|ve)|how|its|must|not|the|th(at|is)|wh\w+|will|with")
_FIELD = r"(?:the )?(?:field )?`?([\w.\[\]]+?)`?"
_READERS = re.compile(rf"(?:who|what) (?:reads|uses|consumes) {_FIELD}|where is {_FIELD} (?:read|used|consumed)", re.I)
_UNIT = re.compile(rf"what is the unit of {_FIELD}", re.I)


class FreeText(NamedTuple):
    name: str
    kind: str  # declared, constraint, requirement or supplement
    text: str
    requirement_ids: Refs

    @property
    def wording(self) -> str:
        is_question = self.kind in ("declared", "supplement")
        return self.text if is_question else f"What does the source show for this {self.kind}: {self.text}"


def free_text_questions(brief: Brief, supplement: Supplement | None) -> Iterator[FreeText]:
    for question in brief.required_source_questions:
        yield FreeText(question.id, "declared", question.text, question.requirement_ids)
    for constraint in brief.hard_constraint_manifest:
        yield FreeText(constraint.id, "constraint", constraint.text, constraint.requirement_ids)
    for requirement_id in unprojected_requirements(brief):
        text = next(requirement.text for requirement in brief.requirements if requirement.id == requirement_id)
        yield FreeText(requirement_id, "requirement", text, (requirement_id,))
    if supplement:
        known = {requirement.id for requirement in brief.requirements}
        affected = tuple(name for name in supplement.affected_requirement_ids if name in known)
        for text in dict.fromkeys(supplement.semantic_questions):
            yield FreeText(f"supplement-{short_hash(text, digits=4)}", "supplement", text, affected)


def unprojected_requirements(brief: Brief) -> list[str]:
    """The requirements that no partition and no declared question serves."""
    served = {name for partition in brief.demand_partitions for name in partition.requirement_ids}
    served.update(name for question in brief.required_source_questions for name in question.requirement_ids)
    return [requirement.id for requirement in brief.requirements if requirement.id not in served]


def ask_partition(partition: Partition, selection: Selection, sheet: Sheet) -> None:
    pairings = selection.by_partition[partition.id]
    wanted = ", ".join([*(f"{axis} {value}" for axis, value in demands(partition)), *partition.shape])
    question = f"Does one instantiation meet the whole of {partition.id} ({wanted or 'anything'})?"
    deep = [pairing for pairing in pairings if pairing.deep_because]
    if found := [pairing for pairing in pairings if pairing.result == "found"]:
        evidence = distinct((*_entry_refs([p]), *p.match.source_refs) for p in found)
        missing = merge_missing(gap for pairing in found for gap in pairing.match.shape_gaps)
    else:
        evidence = distinct(pairing.match.source_refs for pairing in deep)
        missing = tuple(_why_not_found(pairings))
    unresolved = None
    if missing:
        searched = _frontier([pairing.candidate for pairing in found or pairings])
        unresolved = sheet.leave_open(
            partition.id, partition.id, question, missing, searched, partition.requirement_ids
        )
    name = sheet.new_id(f"Q-{partition.id}")
    sheet.questions.append(
        Asked(name, "partition", question, None, (partition.id,), partition.requirement_ids, evidence, unresolved)
    )


def _why_not_found(pairings: list[Pairing]) -> Iterator[Missing]:
    undecided = [pairing for pairing in pairings if pairing.result == "unknown"]
    if undecided:
        reason = (
            f"no instantiation is shown to meet it, and {len(undecided)} of {len(pairings)} candidates are undecided"
        )
        yield Missing(reason, source_refs=_entry_refs(undecided))
    else:
        yield Missing("no instantiation meets it whole, which does not show that the library cannot")
    if partly := [pairing for pairing in pairings if pairing.match.matmul_part]:
        axes = dict.fromkeys(
            f"{row.axis} {row.wanted}" for p in partly for row in p.match.comparisons if not row.applies_when
        )
        lacking = f" and are not shown to have {', '.join(axes)}" if axes else ""
        yield Missing(f"candidates that meet its matmul part{lacking}: {len(partly)}", source_refs=_entry_refs(partly))


def _entry_refs(pairings: list[Pairing]) -> Refs:
    return distinct(pairing.candidate.book.refs([pairing.candidate.found.entry.site]) for pairing in pairings)


def _frontier(candidates: Sequence[Recorded]) -> tuple[str, ...]:
    return project_paths(sorted({path for candidate in candidates for path in candidate.found.frontier}))


def _sentence(text: str) -> str:
    return " ".join(text.split()).rstrip("?.？ ")


def standard_kind(text: str) -> QuestionKind | None:
    """The standard question that the text names or repeats."""
    sentence = _sentence(text).lower()
    return next((k for k, q in STANDARD_QUESTIONS.items() if sentence in (k, _sentence(q).lower())), None)


def field_answer(text: str, candidates: Sequence[Recorded]) -> Refs:
    """The evidence for "Who reads X?" or "What is the unit of X?", where X is a leaf or a source of one."""
    readers, unit = _READERS.fullmatch(_sentence(text)), _UNIT.fullmatch(_sentence(text))
    if not (asked := readers or unit):
        return ()
    suffix = "." + next(filter(None, asked.groups()))
    refs = []
    for candidate in candidates:
        found = candidate.found
        paths = {path for path in candidate.field_ids if f".{path}".endswith(suffix)}
        paths |= {mapping.path for mapping in found.mappings if f".{mapping.source}".endswith(suffix)}
        sites: list[Site] = [read.site for read in found.reads if readers and read.path in paths]
        sites += [use.site for use in found.uses if unit and use.unit and use.path in paths]
        refs.append(candidate.book.refs(sites))
    return distinct(refs)


def ask_free_text(
    question: FreeText,
    selection: Selection,
    outcomes: dict[str, dict[QuestionKind, Outcome]],
    sheet: Sheet,
    preferred_files: frozenset[str],
) -> tuple[Asked, Refs]:
    """Ask it of the deep candidates that serve its requirements. Also returns the places to read."""
    pairings = [pairing for pairing in selection.serving(question.requirement_ids) if pairing.deep_because]
    candidates = list(dict.fromkeys(pairing.candidate for pairing in pairings))
    missing: tuple[Missing, ...] = ()
    if (kind := standard_kind(question.text)) and candidates:
        answers = [outcomes[candidate.id][kind] for candidate in candidates]
        evidence = distinct(answer.evidence_ids for answer in answers)
        missing = merge_missing(item for answer in answers for item in answer.missing)
        if any(answer.needs_submodule for answer in answers):
            missing += (Missing("the Tensor API's submodule is absent"),)
    elif not (evidence := field_answer(question.text, candidates)):
        reason = "no analysis answers this free text; read the cited lines, and supply an answer in the answers file"
        if question.kind == "requirement":
            reason = "no partition serves this requirement, so nothing was matched against it"
        places = _places_to_read(question.text, selection.findings.book, candidates, preferred_files)
        missing = (Missing(reason, source_refs=places),)
    unresolved = None
    if missing:
        searched = _frontier(candidates or selection.findings.candidates)
        unresolved = sheet.leave_open(
            question.name, question.name, question.wording, missing, searched, question.requirement_ids
        )
    partition_ids = tuple(dict.fromkeys(pairing.partition.id for pairing in pairings if pairing.partition))
    name = sheet.new_id(f"Q-{question.name}")
    asked = Asked(
        name, question.kind, question.wording, None, partition_ids, question.requirement_ids, evidence, unresolved
    )
    sheet.questions.append(asked)
    return asked, distinct(item.source_refs for item in missing)


def _places_to_read(text: str, book: EvidenceBook, candidates: list[Recorded], preferred_files: frozenset[str]) -> Refs:
    """The cited lines that share the question's rarest words; failing that, the members' definitions."""
    words = sorted({word for word in _WORD.findall(text.lower()) if not _STOP_WORD.fullmatch(word)})
    refs = distinct(candidate.all_evidence() for candidate in candidates) or tuple(book.rows)
    if preferred_files:
        refs = tuple(row.id for row in book.rows.values() if row.path in preferred_files) or refs
    hits = {}
    for ref in refs:
        line = f"{book.rows[ref].quoted_text} {book.rows[ref].statement}".lower()
        if shared := [word for word in words if word in line]:
            hits[ref] = shared
    frequency = Counter(word for shared in hits.values() for word in shared)
    ranked = sorted(hits, key=lambda ref: -sum(1 / frequency[word] for word in hits[ref]))
    members = book.refs(m.site for c in candidates for m in c.found.members if m.status == "resolved")
    return tuple(ranked or (refs if preferred_files else members))[:_PLACES_TO_READ]
