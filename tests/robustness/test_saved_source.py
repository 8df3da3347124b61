"""However a file was saved, it gives the same facts at the same lines."""

import re

import pytest
from msgspec import structs

from investigator.findings import Build, Site
from investigator.survey import survey
from robustness.harness import MADE_UP, answers, files_of, write_files


def commented(encoding):
    comment = " /* 块大小 */ // 每个核的基本块，单位：元素".encode(encoding)
    return lambda text: re.sub(rb"(?m)(?<=[;{}])$", lambda _: comment, text)


def continued(text):
    """Continue each line of code that ends in a comma or semicolon, where no directive or comment is in the way."""
    return re.sub(rb"(?m)^((?!#|.*//).*[,;])$(?=\n[^#\n])", rb"\1 \\", text)


SAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "no_final_newline": lambda text: text.rstrip(),
    "utf8_comments": commented("utf-8"),
    "gbk_comments": commented("gbk"),
    "continued_lines": continued,
    "continued_lines_and_crlf": lambda text: continued(text).replace(b"\n", b"\r\n"),
    "other_line_separators_in_comments": lambda text: re.sub(rb"(?m)(?<=;)$", " // \u2028 \x85 \f \v".encode(), text),
    "tabs_and_trailing_spaces": lambda text: re.sub(rb"(?m)(?<!\\)$", b" \t", text.replace(b"    ", b"\t")),
}


def without_digests(found):
    return structs.replace(found, files=tuple(structs.replace(file, digest="") for file in found.files))


@pytest.fixture(scope="module")
def original():
    return without_digests(survey(MADE_UP, Build()))


@pytest.mark.parametrize("way", SAVED)
def test_whole_survey_is_the_same(original, way, tmp_path):
    files = files_of(MADE_UP)
    saved = {path: SAVED[way](text) for path, text in files.items()}
    assert saved != files
    assert without_digests(survey(write_files(tmp_path, saved), Build())) == original


def test_spaces_and_chinese_in_paths(original, tmp_path):
    odd, usual = "矩阵 乘法 [a]", "gemm"
    files = {
        path.replace(f"blaze/{usual}/", f"blaze/{odd}/"): text.replace(b"blaze/gemm/", f"blaze/{odd}/".encode())
        for path, text in files_of(MADE_UP).items()
    }
    found = survey(write_files(tmp_path / "我的 项目", files), Build())
    assert answers(found, lambda site: Site(site.path.replace(odd, usual), site.line)) == answers(original)
