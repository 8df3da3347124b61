"""The answers file: a person's or agent's statements, each with citations.

Loading checks the file's form only. Whether each quote is on its line is checked against the checkout
when the answers enter the ledger.
"""

from msgspec import Struct


class Citation(Struct, frozen=True):
    path: str  # from the checkout, with forward slashes and without `ops-tensor/`
    line: int
    quoted_text: str


class Answer(Struct, frozen=True, kw_only=True):
    question_id: str  # a question, an unresolved fact, or the ID of one of the brief's own questions
    statement: str
    citations: tuple[Citation, ...]
    supplied_by: str | None = None


class Answers(Struct, frozen=True):
    answers: tuple[Answer, ...] = ()
