"""Survey small C++ programs written inline in a test."""

from investigator.findings import Build
from investigator.survey import survey


def write_tree(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return root


def survey_of(root, files, **build):
    return survey(write_tree(root, files), Build(**build))
