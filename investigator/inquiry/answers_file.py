"""Load the answers file as people type it."""

import posixpath
import re
from pathlib import Path

from investigator.checkout.project import CHECKOUT_NAME
from investigator.inquiry.answers import Answer, Answers, Citation
from investigator.inquiry.document import Value, read_document, word

_ANSWER_SYNONYMS = {
    "id": "question_id",
    "question": "question_id",
    "unresolved_fact_id": "question_id",
    "answer": "statement",
    "citation": "citations",
    "author": "supplied_by",
}
_CITATION_SYNONYMS = {"file": "path", "canonical_path": "path", "quote": "quoted_text", "text": "quoted_text"}


def load_answers(path: Path) -> Answers:
    """The list may stand under `answers:` or by itself."""
    document = read_document(path, "bad-answers")
    keys = {word(key) for key in document.content} if isinstance(document.content, dict) else None
    is_one_answer = keys and keys.intersection(Answer.__struct_fields__)
    listed = document if keys is None or is_one_answer else document.fields(("answers",))["answers"]
    return Answers(tuple(map(_answer, listed.items())))


def _answer(value: Value) -> Answer:
    fields = value.fields(Answer.__struct_fields__, _ANSWER_SYNONYMS)
    return Answer(
        question_id=fields["question_id"].text() or fields["question_id"].fail("Missing. Copy it from the report."),
        statement=fields["statement"].prose() or fields["statement"].fail("Missing. Say what the source shows."),
        citations=tuple(map(_citation, fields["citations"].items()))
        or fields["citations"].fail("Missing. An answer needs at least one, with path, line and quoted_text."),
        supplied_by=fields["supplied_by"].text(),
    )


def _citation(value: Value) -> Citation:
    fields = value.fields(Citation.__struct_fields__, _CITATION_SYNONYMS)
    typed = fields["path"].text() or fields["path"].fail("Missing. Name a file of the checkout.")
    path = posixpath.normpath(typed.replace("\\", "/").removeprefix("./").removeprefix(f"{CHECKOUT_NAME}/"))
    if re.match(r"/|\.\.(/|$)|[A-Za-z]:", path) or not path.isprintable():
        fields["path"].fail(f"Only the checkout can be cited. Write the path as {CHECKOUT_NAME}/include/...")
    line = fields["line"].text() or ""
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", line):
        fields["line"].fail("Expected one line number, counted from 1.")
    quote = fields["quoted_text"].text() or fields["quoted_text"].fail("Missing. Copy the text of that line.")
    return Citation(path, int(line), quote)
