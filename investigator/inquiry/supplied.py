"""Attach the answers file's statements to their questions, and check each quote against the checkout.

Invariant: a supplied answer changes no status, no readiness and no question.
"""

from collections.abc import Iterator

from investigator.checkout.project import CHECKOUT_NAME
from investigator.findings import Site
from investigator.inquiry.answers import Answers, Citation
from investigator.inquiry.records import CheckedCitation
from investigator.inquiry.sheet import Asked
from investigator.ledger.evidence import EvidenceBook
from investigator.ledger.store import Row, to_json


def supplied_rows(answers: Answers, questions: list[Asked], book: EvidenceBook) -> Iterator[Row]:
    question_ids = {asked.id.removeprefix("Q-"): asked.id for asked in questions if asked.candidate_id is None}
    question_ids |= {asked.unresolved_fact_id: asked.id for asked in reversed(questions) if asked.unresolved_fact_id}
    question_ids |= {asked.id: asked.id for asked in questions}
    for answer in answers.answers:
        checked = [_check(citation, book) for citation in answer.citations]
        verified = bool(checked) and all(citation.source_ref for citation in checked)
        question_id = question_ids.get(answer.question_id)
        yield answer.question_id, question_id, answer.statement, answer.supplied_by or "", verified, to_json(checked)


def _check(citation: Citation, book: EvidenceBook) -> CheckedCitation:
    problem = _problem(citation, book)
    ref = None if problem else book.cite(Site(citation.path, citation.line), "cited by a supplied answer")
    return CheckedCitation(f"{CHECKOUT_NAME}/{citation.path}", citation.line, citation.quoted_text, ref, problem)


def _problem(citation: Citation, book: EvidenceBook) -> str:
    file = book.checkout / citation.path
    if "\0" in citation.path or not file.resolve().is_relative_to(book.checkout.resolve()) or not file.is_file():
        return "the checkout has no such file"
    lines = [" ".join(line.split()) for line in book.lines(citation.path)]
    quote = " ".join(citation.quoted_text.split())
    if not quote:
        return "the quote is empty"
    # A quote of several lines starts on the cited one.
    span = len(citation.quoted_text.strip().split("\n"))
    starts = [
        number
        for number, line in enumerate(lines, 1)
        if 0 <= " ".join(filter(None, lines[number - 1 : number - 1 + span])).find(quote) < len(line)
    ]
    if citation.line in starts:
        return ""
    if starts:
        return f"the quote is on line {min(starts, key=lambda number: abs(number - citation.line))}, not on this one"
    return "the quote is not in this file"
