"""The answers file as people type it."""

import pytest
from projects import write

from investigator.errors import InvestigatorError
from investigator.inquiry.answers import Answer, Answers, Citation
from investigator.inquiry.answers_file import load_answers

ANSWER = "{question_id: Q1, statement: It is final., citations: [{path: include/a.h, line: 7, quoted_text: 'x = 1;'}]}"
LOOSE = """\ufeffAnswers:\r
  - ID: Q1\r
    Answer: It is final.\r
    supplied_by:\r
    citation: {file: '.\\ops-tensor\\include\\a.h', line: "7", quote: "  x = 1;"}\r
"""


@pytest.fixture
def load(tmp_path):
    return lambda text: load_answers(write(tmp_path / "answers.yaml", text))


@pytest.mark.parametrize("text", [f"answers: [{ANSWER}]", f"- {ANSWER}", ANSWER, LOOSE])
def test_forms_of_one_answer(load, text):
    citation = Citation("include/a.h", 7, "x = 1;")
    assert load(text) == Answers((Answer(question_id="Q1", statement="It is final.", citations=(citation,)),))


@pytest.mark.parametrize("text", ["", "answers:\n"])
def test_no_answers(load, text):
    assert load(text) == Answers()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("statement", "statment", 'Did you mean "statement"?'),
        ("Q1", "", "question_id: Missing"),
        ("line: 7", "line: 0", "counted from 1"),
        ("line: 7", "line: 7-9", "one line number"),
        ("'x = 1;'", "", "quoted_text: Missing"),
        ("include/a.h", "ops-tensor/../operators/a.h", "Only the checkout"),
        ("include/a.h", "../a.h", "Only the checkout"),
        ("include/a.h", "/a.h", "Only the checkout"),
        ("{path: include/a.h, line: 7, quoted_text: 'x = 1;'}", "", "at least one"),
    ],
)
def test_a_mistake(load, old, new, message):
    with pytest.raises(InvestigatorError, match="bad-answers") as raised:
        load(f"answers: [{ANSWER.replace(old, new)}]")
    assert message in raised.value.message
