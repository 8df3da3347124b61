"""The guides' commands and examples work as printed."""

import re
import shlex

import pytest
import typer
from projects import REPOSITORY, demo_project, export_of, run, write
from typer.testing import CliRunner

from investigator.checkout.project import ANSWERS_NAME
from investigator.cli.app import app
from investigator.inquiry.brief import Brief, Partition, Supplement
from investigator.inquiry.brief_values import DTYPES


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", ["docs/investigate.md", "docs/brief.md"])
def test_the_commands_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(name, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            monkeypatch.chdir(*arguments)
        else:
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert (program, result.exit_code) == ("investigate", 0), result.output


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(demo_project(tmp_path))
    exec(*blocks("docs/investigate.md", "python"), {})
    assert "matmul_gelu_kernel complete" in capsys.readouterr().out


def test_the_example_files_are_accepted(tmp_path):
    brief, supplement, answers = blocks("docs/brief.md", "yaml")
    root = demo_project(tmp_path)
    write(root / ANSWERS_NAME, answers)
    run(root, "--allow-unverified", "--brief", write(root / "brief.yaml", brief))
    (answer,) = export_of(root)["supplied_answers"]
    assert answer["question_id"]
    assert answer["quotes_verified"]
    run(root, "--allow-unverified", "--brief", write(root / "brief.yaml", supplement))
    assert export_of(root)["scope"]["supplement_scope"] == "completed"


def test_every_flag_key_and_type_is_documented():
    flags = [flag for parameter in typer.main.get_command(app).params for flag in parameter.opts]
    assert [flag for flag in flags if f"| `{flag}" not in page("docs/investigate.md")] == []
    names = [*Brief.__struct_fields__, *Partition.__struct_fields__, *Supplement.__struct_fields__, *DTYPES.values()]
    assert set(names) <= set(re.findall(r"\w+", page("docs/brief.md")))
