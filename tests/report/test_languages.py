"""The language files agree, and Chinese changes only headings and sentences."""

import re
import tomllib
from string import Formatter

from reports import full_result, headings, links, render, tables

from investigator.inquiry.standard import STANDARD_QUESTIONS
from investigator.report.language import LANGUAGES, wording

ENGLISH, CHINESE = (tomllib.loads((LANGUAGES / name).read_text(encoding="utf-8")) for name in ("en.toml", "zh.toml"))
HAN = re.compile("[\u4e00-\u9fff]")


def shape(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}, template.count(" | ")


def test_each_language_has_the_same_keys_placeholders_and_columns():
    assert {key: shape(text) for key, text in CHINESE["words"].items()} == {
        key: shape(text) for key, text in ENGLISH["words"].items()
    }
    for english, chinese in CHINESE["sentences"].items():
        assert shape(chinese)[0] == set(map(str, range(english.count("{}")))), english


def test_sentences_are_translated_with_their_values_and_others_left():
    say = wording("zh")
    assert all(HAN.search(say.sentence(question)) for question in STANDARD_QUESTIONS.values())
    assert say.sentence("the quote is on line 12, not on this one") == "引文在第 12 行，不在此行"
    assert say.sentence("a sentence of the source's {own}") == "a sentence of the source's {own}"


def test_chinese_keeps_names_values_and_links(tmp_path):
    export = full_result(tmp_path)
    english, chinese = render(export), render(export, lang="zh")
    assert all(HAN.search(title) for title in headings(chinese, 2))
    assert "**" not in "".join(cell for table in tables(chinese) for row in table for cell in row.values())
    assert sorted(target for _, target in links(chinese)) == sorted(target for _, target in links(english))
    assert set(re.findall("`[^`\n]+`", chinese)) == set(re.findall("`[^`\n]+`", english))
