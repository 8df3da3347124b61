"""The made-up library, scored exactly against its known answers."""

import json
from pathlib import Path

import pytest

from investigator.findings import Build, Site
from investigator.survey import survey

MADE_UP = Path(__file__).parents[1] / "fixtures" / "made-up"
ANSWERS = json.loads((MADE_UP / "expected.json").read_text(encoding="utf-8"))
ROLES = {
    "kernel": "kernel_specialization",
    "policy": "policy_and_specialization",
    "block_mmad": "block_mmad",
    "block_scheduler": "block_scheduler",
    "epilogue": "optional_epilogue",
}


@pytest.fixture(scope="module")
def candidates():
    return survey(MADE_UP / "ops-tensor", Build()).candidates


def site_of(reference):
    return Site(reference["path"], reference["line"])


def is_answered_by(candidate, answer):
    paths = {candidate.entry.site.path, *(site.path for row in candidate.instantiations for site in row.launch_sites)}
    resolved = {
        word: [member.site for member in candidate.members if member.role == role and member.status == "resolved"]
        for word, role in ROLES.items()
    }
    members = answer["members"]
    return (
        candidate.entry.symbol.rpartition("::")[2] == answer["entry"]
        and answer["entry_file"] in paths
        and ("partial" if candidate.gaps else "complete") == answer["assembly_status"]
        and resolved == {word: [site_of(members[word])] if members.get(word) else [] for word in ROLES}
    )


def test_no_candidate_is_invented(candidates):
    assert [c.entry for c in candidates if not any(is_answered_by(c, answer) for answer in ANSWERS)] == []


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: f"{Path(answer['entry_file']).stem}-{answer['entry']}")
def test_members_flows_and_readers_are_exact(candidates, answer):
    found = [candidate for candidate in candidates if is_answered_by(candidate, answer)]
    assert found
    assert sum(len(candidate.instantiations) for candidate in found) == answer["instantiations"]
    if not answer["flows"]:
        return
    flows = {(mapping.source.rpartition(".")[2], mapping.path) for c in found for mapping in c.mappings}
    assert flows == {(flow["source"], flow["params_path"]) for flow in answer["flows"]}
    readers = {flow["params_path"]: set(map(site_of, flow["consumers"])) for flow in answer["flows"]}
    readers |= {path: set() for path in answer["unconsumed"]}
    reads = [read for candidate in found for read in candidate.reads if read.direct]
    assert {path: {read.site for read in reads if read.path == path} for path in readers} == readers
