"""The guides to the report and to reviewing work as printed, from real source to the terminal."""

import re
from pathlib import Path
from typing import get_args

import pytest
from guides import page, run_commands
from projects import demo_project, run

from investigator.checkout.project import EXPORT_NAME
from investigator.review.comparable import Topic
from investigator.review.notices import GAPS, RULES


def test_the_report_guide_ends_with_a_chinese_report(tmp_path):
    run_commands("report.md", tmp_path)
    (report,) = tmp_path.rglob("blaze-investigation-report.md")
    assert "## 摘要" in report.read_text(encoding="utf-8")


def test_the_review_guide_shows_a_changed_citation_and_a_changed_mapping(tmp_path):
    printed = run_commands("review.md", tmp_path)
    assert "[citation-changed]" in printed
    assert "Since the last report: " in printed
    assert "~ schParams.baseN: tiling.baseN -> tiling.baseK" in printed


@pytest.mark.parametrize("code", [*RULES, *GAPS, *get_args(Topic)])
def test_every_code_is_documented(code):
    assert f"| `{code}` | {RULES.get(code, '')}" in page("review.md")


def test_blank_lines_in_real_source_are_no_change(tmp_path):
    root = demo_project(tmp_path)
    run(root, "--allow-unverified")
    before = (root / EXPORT_NAME).read_bytes()
    for path in filter(Path.is_file, (root / "ops-tensor").rglob("*")):
        path.write_text("\n" + re.sub(r"(?<!\\)\n", "\n\n", path.read_text(encoding="utf-8")), encoding="utf-8")
    printed = run(root, "--allow-unverified")
    assert (root / EXPORT_NAME).read_bytes() != before
    assert "Since the last report: no changes." in printed
    assert "vanished" not in printed
