"""`investigate demo` and `investigate brief`."""

import re

import pytest
from projects import REPOSITORY, demo_project, export_of, snapshot, write
from typer.testing import CliRunner

from investigator.checkout.project import BRIEF_NAME
from investigator.cli.app import app


@pytest.fixture
def call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(command, status=0):
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return call


def test_the_demo_shows_what_its_readme_says(call, tmp_path):
    assert "3 complete, 0 partial" in call("demo")
    facts = export_of(tmp_path / "blaze-demo/operators/matmul_gelu/docs/blaze")["field_facts"]
    flows = {
        (row["source"], fact["field_path"], bool(fact["consumers"]))
        for fact in facts
        for row in fact["tilingdata_mapping"]
    }
    assert {("tiling.baseM", "mmadParams.mL0", True), ("tiling.baseK", "schParams.baseK", False)} <= flows
    output = call("--project-root blaze-demo --allow-unverified --brief blaze-demo/gelu-brief.yaml")
    assert "P1: found in 1 candidate\n  P2: not_found" in output


def test_a_second_demo_keeps_the_users_changes(call, tmp_path):
    call("demo here")
    readme = write(tmp_path / "here/README.md", "mine")
    call("demo here")
    assert readme.read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("demo .", "folder-not-empty"),
        ("demo ops-tensor/demo", "read-only-region"),
        ("demo mine.yaml", "unwritable"),
        ("brief mine.yaml", "file-exists"),
        ("brief link.yaml", "file-exists"),
        ("brief ops-tensor/brief.yaml", "read-only-region"),
        ("brief brief.json", "bad-brief"),
    ],
)
def test_nothing_is_overwritten(call, tmp_path, command, code):
    demo_project(tmp_path)
    write(tmp_path / "mine.yaml", "mine")
    (tmp_path / "link.yaml").symlink_to("ops-tensor/absent.yaml")
    before = snapshot(tmp_path)
    assert f"error[{code}]" in call(command, status=2)
    assert snapshot(tmp_path) == before


def test_the_starter_brief_runs_as_it_is(call, tmp_path):
    demo_project(tmp_path)
    advice = call("brief --operator mm").rpartition("run: investigate ")[2]
    assert advice == f"--operator mm --brief operators/mm/docs/blaze/{BRIEF_NAME}\n"
    assert "P1: found" in call(f"{advice} --allow-unverified")


def test_the_readmes_excerpt_is_in_the_demos_report(call, tmp_path):
    call("demo")
    report = next(tmp_path.rglob("blaze-investigation-report.md")).read_text(encoding="utf-8")
    unlinked = re.sub(r"\[([^\]]+)\]\[E-\w+\]", r"\1", report)
    excerpt = re.search(r"^\| Role \|.*?\n\n", (REPOSITORY / "README.md").read_text(encoding="utf-8"), re.M | re.S)
    assert excerpt[0].rstrip() in unlinked
