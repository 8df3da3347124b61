import json
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import jsonschema
import msgspec
import pytest
from msgspec.structs import replace
from small_surveys import ENTRY, EPILOGUE, KERNEL, at, candidate, investigate, launches, limit, members, trait, traits

from investigator import findings as f
from investigator.inquiry.answers import Answer, Answers, Citation
from investigator.inquiry.brief import Brief, Partition, Requirement, Statement, Supplement
from investigator.inquiry.checklist import VERDICT_FIELDS
from investigator.ledger.descriptions import describe_schema
from investigator.ledger.store import open_ledger
from investigator.report.export import build_export, encode_export, export_schema
from investigator.report.export_model import Export

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "docs" / "export.schema.json"
BRIEF = Brief(
    requirements=(Requirement("R1", "plain"), Requirement("R2", "fused")),
    demand_partitions=(
        Partition(id="P1", requirement_ids=("R1",), dtype={"a": "half"}, shape=("k % 8 == 0",)),
        Partition(id="P2", requirement_ids=("R2",), dtype={"a": "half"}, epilogue=("gelu",)),
    ),
    required_source_questions=(Statement("Q1", "Does it round?"),),
    supplement_scope=Supplement(semantic_questions=("Who reads baseM?",)),
)


def rich_investigation(root, brief=BRIEF):
    """One that fills every section."""
    rival = f.Rival(at(42), "Mmad<P, 1>", "rejected", "Stages == 1 is false", at(43))
    choices = tuple(f.Choice(f"Mmad<{n}>", (("N", n),), (rival,), only=(i,)) for i, n in enumerate("23"))
    block = f.Member("block_mmad", "resolved", "Lib::Mmad", "class Mmad<N>", at(4), choices=choices)
    main = candidate(parameters=("N",), instantiations=launches("2", "3"), members=members(block_mmad=block))
    gelu = traits(trait("epilogue", "gelu", at(31)), epilogue=None, dtype_a="float")
    fused = candidate("Fused", 2, traits=gelu, instantiations=(f.Instantiation((), (at(45, ENTRY),)),))
    found = {
        "catalog": (
            f.CatalogItem("block_mmad", "Lib::Mmad", at(4), "class Mmad<N>", False, "", ("N",), (("k", "int", 5),)),
        ),
        "skipped_entries": (f.SkippedEntry("Add", at(50, ENTRY), "reaches no kernel class"),),
        "hidden": (f.HiddenCode("WITH_MX", "entry", at(51, ENTRY), "-DWITH_MX"),),
        "unread": (f.Unread("sdk_header", "kernel_operator.h", "in the SDK", at(52, ENTRY)),),
        "external_names": ("AscendC::SetFlag",),
    }
    answers = Answers((Answer(question_id="Q1", statement="No.", citations=(Citation(EPILOGUE, 7, "line_7"),)),))
    return investigate(root, main, fused, found=found, brief=brief, answers=answers)


def entries(value):
    """Every key and value, at any depth."""
    if isinstance(value, dict):
        yield from value.items()
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from entries(item)


@pytest.fixture(params=[BRIEF, None], ids=["brief", "survey"])
def data(request, tmp_path):
    return json.loads(encode_export(rich_investigation(tmp_path, request.param).export))


def test_the_published_schema_is_current():
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SCHEMA.write_bytes(export_schema())
    assert json.loads(SCHEMA.read_text()) == json.loads(export_schema()), "run this test with UPDATE_SNAPSHOTS=1"


def test_the_export_meets_the_published_schema(data):
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    validator.validate(data)
    data["candidate_evaluations"][0]["assembly_status"] = "recommended"
    assert not validator.is_valid(data)


def test_every_citation_resolves_and_every_line_is_cited(data, tmp_path):
    ledger = data.pop("evidence_ledger")
    assert {row["evidence_id"] for row in ledger} == set(re.findall(r'"(E-[0-9a-f]{8})"', json.dumps(data)))
    for row in ledger:
        lines = (tmp_path / row["canonical_path"]).read_text().split("\n")
        assert lines[row["location"]["line"] - 1].strip() == row["quoted_text"]


def test_ids_are_unique_and_relationships_join_known_objects(data):
    own_id = {
        "questions": "question_id", "discoveries": "discovery_id", "candidate_evaluations": "candidate_evaluation_id",
        "tensor_facts": "tensor_fact_id", "buffer_facts": "buffer_fact_id", "observations": "observation_id",
        "unresolved_source_facts": "unresolved_fact_id", "source_relationships": "relationship_id",
    } | {f"{kind}_facts": "fact_id" for kind in ("tiling", "field", "api", "abi", "doc", "sync")}  # fmt: skip
    ids = [row[key] for section, key in own_id.items() for row in data[section]]
    assert len(ids) == len(set(ids))
    objects = {*ids, *(value for key, value in entries(data) if key in ("member_id", "witness_id", "callee_id"))}
    assert {value for key, value in entries(data) if key.endswith("_object_id")} <= objects


def test_no_verdict_digest_or_absolute_path_is_exported(data, tmp_path):
    assert not VERDICT_FIELDS & {key for key, _ in entries(data)}
    assert str(tmp_path) not in json.dumps(data)
    assert not re.search(r"[0-9a-f]{12}", json.dumps(data))


def test_the_saved_ledger_alone_gives_the_export(tmp_path):
    outcome = rich_investigation(tmp_path)
    (tmp_path / "saved.db").write_bytes(outcome.ledger.serialize())
    (tmp_path / "ops-tensor").rename(tmp_path / "away")
    with closing(open_ledger(tmp_path / "saved.db")) as ledger:
        assert ledger.execute("PRAGMA foreign_key_check").fetchall() == []
        assert build_export(ledger) == outcome.export
    assert msgspec.json.decode(encode_export(outcome.export), type=Export) == outcome.export


def test_the_bytes_are_the_same_in_any_folder_and_process(tmp_path):
    program = (
        "import pathlib, sys; sys.path[:0] = sys.argv[2:]; import test_export as t;"
        "sys.stdout.buffer.write(t.encode_export(t.rich_investigation(pathlib.Path(sys.argv[1])).export))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program, tmp_path / seed, *Path(__file__).parents[:3]],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert first == second == encode_export(rich_investigation(tmp_path).export)


def test_a_rival_that_loses_in_every_instantiation_is_listed_once(tmp_path):
    export = rich_investigation(tmp_path, None).export
    (block,) = [m for m in export.candidate_evaluations[0].assembly_members if m.member_role == "block_mmad"]
    assert [(choice.bindings, choice.applies_when) for choice in block.choices] == [
        ((("N", "2"),), "instantiations with N = 2"),
        ((("N", "3"),), "instantiations with N = 3"),
    ]
    assert [(rival.reason, rival.applies_when) for rival in block.rivals] == [("Stages == 1 is false", "")]


def test_a_field_fact_gathers_all_that_is_known_of_a_leaf(tmp_path):
    both = replace(limit(kind="host_check"), predicate="baseM <= shape[2]", paths=("baseM", "shape[2]"))
    outcome = investigate(tmp_path, candidate(limits=(limit(), both)))
    read, unread = outcome.export.field_facts
    assert (read.field_path, read.unit, read.field_type_and_unit) == ("baseM", "elements", "uint32_t; unit: elements")
    assert [row.source for row in read.tilingdata_mapping] == ["tiling.baseM"]
    assert outcome.lines(row.source_ref for row in read.consumers if row.direct is True) == [31]
    assert read.legal_domain_or_predicate == "baseM > 0; baseM <= shape[2] (in this example's host code)"
    assert read.cross_field_constraints == ("baseM <= shape[2] (in this example's host code)",)
    assert read.shape_and_core_dependencies == ("tile: m / baseM",)
    assert (unread.consumer_and_semantics, unread.unit, unread.tilingdata_mapping) == (
        "no read was found",
        "unknown",
        (),
    )
    assert [row.value for row in unread.observed_default_or_example] == ["1"]
    assert outcome.export.tiling_facts[0].host_tiling_entry == "not_provided"


def test_a_copy_to_a_dead_member_and_a_missing_limit_are_shown(tmp_path):
    dead = candidate(reads=(f.Read("baseM", "Init", at(31, KERNEL), True, "baseM_"),), limits=())
    fact = investigate(tmp_path, dead).export.field_facts[0]
    assert fact.consumer_and_semantics == "copied to baseM_, which nothing reads"
    assert fact.legal_domain_or_predicate == "unknown"


def test_the_guides_program_reads_an_export(tmp_path):
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "export.md").read_text(), re.DOTALL)
    (tmp_path / "export.json").write_bytes(encode_export(rich_investigation(tmp_path).export))
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "export.json"], text=True)
    assert "Entry for P1: found, complete, ready" in printed
    assert "tiling.baseM -> baseM [elements], read at ops-tensor/include/kernel.h:31" in printed
    assert "open U-P2 (R2)" in printed


def test_the_ledger_guide_names_every_table_and_its_queries_run(tmp_path):
    guide, ledger = (ROOT / "docs" / "ledger.md").read_text(), rich_investigation(tmp_path).ledger
    assert [name for name in describe_schema() if f"`{name}`" not in guide] == []
    (queries,) = re.findall(r"```sql\n(.*?)```", guide, re.DOTALL)
    assert all(ledger.execute(query).fetchall() for query in queries.strip().split("\n\n"))
