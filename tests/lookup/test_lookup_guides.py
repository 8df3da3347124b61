"""The guides to querying and checking work as printed."""

import re

from guides import blocks, page, run_commands

from investigator.lookup import named_queries


def test_the_query_guide(tmp_path, monkeypatch, capsys):
    printed = run_commands("query.md", tmp_path)
    (shown,) = blocks("query.md", "text")
    assert set(shown.splitlines()) <= set(printed.splitlines())
    monkeypatch.chdir(tmp_path / "blaze-demo")
    exec(*blocks("query.md", "python"), {})
    assert "up to date\n[('matmul_gelu_kernel',)]" in capsys.readouterr().out


def test_every_query_is_listed():
    listed = re.findall(r"^\| `(.+)` \| (.+\?) \|$", page("query.md"), re.MULTILINE)
    assert listed == [(query.usage, query.question) for query in named_queries()]


def test_the_check_guide(tmp_path, monkeypatch, capsys):
    printed = run_commands("check.md", tmp_path)
    (shown,) = blocks("check.md", "text")
    assert shown in printed
    assert "would select: BlockMmad<MatmulTiled<Schedule_>," in printed
    monkeypatch.chdir(tmp_path / "blaze-demo")
    assert '"ruleId": "crossed-fields"' in (tmp_path / "blaze-demo" / "check.sarif").read_text()
    exec(*blocks("check.md", "python"), {})
    assert "error crossed-fields 12" in capsys.readouterr().out
