"""The report's headings and sentences, from languages/<lang>.toml.

`[words]` holds Markdown templates by key. `[sentences]` translates the English sentences that the
export holds; `{}` stands for any text, and a sentence with no entry is shown as it is.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

from investigator.checkout.settings import Language
from investigator.report.markup import text

LANGUAGES = Path(__file__).with_name("languages")
_LONGEST_TRANSLATED = 600  # patterns with several holes backtrack


class Wording:
    def __init__(self, words: dict[str, str], sentences: dict[str, str]) -> None:
        self._words = words
        self._translated = dict(sentences)
        self._patterns = [
            (re.compile("(.+?)".join(map(re.escape, english.split("{}")))), translation)
            for english, translation in sentences.items()
            if "{}" in english
        ]

    def __call__(self, key: str, /, **values: object) -> str:
        """The template filled with values that are Markdown already."""
        return self._words[key].format(**values)

    def header(self, key: str) -> list[str]:
        return self._words[key].split(" | ")

    def sentence(self, english: str) -> str:
        """A sentence of the export's, as Markdown text."""
        return text(self.translate(english))

    def translate(self, english: str) -> str:
        if english not in self._translated:
            patterns = self._patterns if len(english) <= _LONGEST_TRANSLATED else ()
            matches = ((pattern.fullmatch(english), translation) for pattern, translation in patterns)
            translations = (translation.format(*match.groups()) for match, translation in matches if match)
            self._translated[english] = next(translations, english)
        return self._translated[english]


def wording(language: Language) -> Wording:
    tables = _load(language)
    return Wording(tables["words"], tables.get("sentences", {}))


@cache
def _load(language: Language) -> dict[str, dict[str, str]]:
    return tomllib.loads((LANGUAGES / f"{language}.toml").read_text(encoding="utf-8"))
