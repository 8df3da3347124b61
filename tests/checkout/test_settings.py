"""Chips, architectures, -I and -D."""

import pytest
from projects import write

from investigator.checkout.locate import locate
from investigator.checkout.settings import Target, checked_defines, choose_target, include_dirs_in
from investigator.errors import InvestigatorError


@pytest.mark.parametrize(
    ("sources", "chosen"),
    [
        ([(None, None)], (None, None)),
        ([("ascend950", None)], ("Ascend950", "dav-3510")),
        ([("ASCEND950pr_9599", "DAV_3510")], ("Ascend950PR_9599", "dav-3510")),
        ([("Ascend 960", None)], ("Ascend960", "dav-9201")),
        ([("910b3", None)], ("Ascend910B3", "dav-2201")),
        ([("ascend910_9391", None)], ("Ascend910_9391", "dav-2201")),
        ([("Future1", "9202")], ("Future1", "dav-9202")),
        ([(None, "2201"), ("Ascend950", "dav-3510")], (None, "dav-2201")),
        ([(None, "3510"), ("Ascend950", "dav-3510")], ("Ascend950", "dav-3510")),
        ([("Ascend960", None), ("Ascend950", "dav-3510")], ("Ascend960", "dav-9201")),
        ([("Future1", None), ("Future1", "dav-9202")], ("Future1", "dav-9202")),
        ([(None, "9202"), ("Future1", None)], ("Future1", "dav-9202")),
    ],
)
def test_the_target(sources, chosen):
    assert choose_target([Target(*source) for source in sources]) == chosen


@pytest.mark.parametrize(
    ("sources", "code"),
    [
        ([("Ascend910", None)], "unknown-chip"),
        ([("Future1", None), ("Ascend950", "dav-3510")], "unknown-chip"),
        ([("Future1", None), (None, "dav-3510")], "unknown-chip"),
        ([("Ascend950", "dav-2201")], "contradictory-chip"),
        ([(None, "arch35")], "bad-arch"),
    ],
)
def test_a_bad_target(sources, code):
    with pytest.raises(InvestigatorError, match=code):
        choose_target([Target(*source) for source in sources])


def test_include_dirs_are_recorded_from_the_checkout(tmp_path, monkeypatch):
    write(tmp_path / "ops-tensor/include/blaze/a.h")
    write(tmp_path / "include/mine.h")
    (tmp_path / "ops-tensor/escape").symlink_to(tmp_path / "include")
    project = locate(tmp_path)
    monkeypatch.chdir(tmp_path / "ops-tensor/include")
    typed = ["blaze", "include", "ops-tensor/include/", project.checkout]
    assert include_dirs_in(project, typed) == ("include/blaze", "include", ".")
    for outside in (tmp_path / "include", "escape"):
        with pytest.raises(InvestigatorError, match="include-outside-checkout"):
            include_dirs_in(project, [outside])
    with pytest.raises(InvestigatorError, match="no-include-dir"):
        include_dirs_in(project, ["absent"])


def test_the_last_define_of_a_name_wins():
    assert checked_defines(["B=1", "A", "B=x y", "F(a, b)=a"]) == ("A", "B=x y", "F(a, b)=a")


@pytest.mark.parametrize("define", ["", "=1", "1A", "A B", "A=1\n#error", "__NPU_ARCH__=2201"])
def test_a_bad_define(define):
    with pytest.raises(InvestigatorError, match="bad-define"):
        checked_defines([define])
