"""Small surveys built by hand, for testing everything from the ledger on without reading any C++."""

from dataclasses import dataclass
from sqlite3 import Connection
from typing import get_args

from msgspec.structs import replace

from investigator import findings as f
from investigator.checkout.gate import Gate, Region
from investigator.checkout.project import Project
from investigator.checkout.settings import Settings
from investigator.checkout.tree import SourceTree
from investigator.inquiry.investigation import record_investigation
from investigator.inquiry.request import Request
from investigator.report.export import build_export
from investigator.report.export_model import Export

ENTRY, KERNEL, EPILOGUE, PAGE = "examples/entry.cpp", "include/kernel.h", "include/epilogue.h", "docs/page.md"
CONFIRMED = Gate(
    "confirmed",
    "confirmed",
    (
        Region("blaze_source_root", "ops-tensor", "confirmed", ("ops-tensor",)),
        Region("project_blaze_copy", None, "missing_for_exact_materialization"),
        Region("project_tensor_api_copy", None, "missing_for_exact_materialization"),
    ),
)
PLAIN = {
    "topology": "basic",
    "numeric": "plain",
    "dtype.a": "half",
    "bias": "false",
    "extra_operand": "none",
    "prologue": "none",
    "epilogue": "none",
}


def at(line, path=KERNEL):
    return f.Site(path, line)


def trait(axis, value, site=None, **scope):
    return f.Trait(axis, value, (site or at(50),), **scope)


def traits(*extra, **changed):
    """The traits of a plain matmul. An axis set to None is undecided; `dtype_a` stands for `dtype.a`."""
    values = PLAIN | {axis.replace("dtype_", "dtype."): value for axis, value in changed.items()}
    return (*(trait(axis, value) for axis, value in values.items() if value), *extra)


def members(entry_line=1, **changed):
    """A member for each role. A role set to None is left out."""
    usual = {
        role: f.Member(role, "resolved", f"Lib::{role}", f"class {role}", at(line), used_at=at(20))
        for line, role in enumerate(get_args(f.Role), 1)
    }
    usual["kernel_entry"] = f.Member("kernel_entry", "resolved", "Entry", "", at(entry_line, ENTRY))
    usual |= {role: f.Member(role, "not_applicable", "", "", at(21)) for role in usual if "optional" in role}
    return tuple(member for member in (usual | changed).values() if member)


def launches(*argument_lists):
    return tuple(f.Instantiation(tuple(arguments), (at(30, ENTRY),)) for arguments in argument_lists)


def limit(shape="", kind="assert", classification="observed_limit", **scope):
    return f.Limit(classification, kind, "a limit", shape or "baseM > 0", at(33), ("baseM",), shape, **scope)


def candidate(name="Entry", line=1, parameters=(), **changed):
    """A complete candidate whose every standard question is answered."""
    tensor = f.Tensor("c", "cAddr", "half", "m x n", "nd", "float in L0C", "", "elements", ("L0C", "GM"), "output",
                      "final", (at(36),))  # fmt: skip
    whole = f.Candidate(
        entry=f.Entry(name, at(line, ENTRY), f"void {name}()", parameters),
        witness_kind="example",
        instantiations=launches(()),
        members=members(line),
        gaps=(),
        frontier=(ENTRY, KERNEL),
        calls=(
            f.Call(name, "Wrap", at(31, ENTRY), at(32, ENTRY), None),
            f.Call("Wrap", "Lib::Kernel::Run", at(33, ENTRY), at(22), "kernel_specialization"),
        ),
        fields=(f.Field("baseM", "uint32_t", at(30), 0), f.Field("shape[2]", "int64_t", at(29), 1)),
        mappings=(f.Mapping("baseM", "tiling.baseM", "tiling.baseM", (at(34, ENTRY),)),),
        constants=(f.Constant("shape[2]", "1", "passed", at(34, ENTRY)),),
        reads=(f.Read("baseM", "Lib::Kernel::Run", at(31), True),),
        uses=(f.Use("baseM", "tile", "m / baseM", at(32), "elements"),),
        limits=(limit(),),
        tilings=(
            f.Tiling("Tiling", "tiling", at(35, ENTRY), 4,
                     (f.TilingField("baseM", "uint32_t", 0, None, at(36, ENTRY), (at(37, ENTRY),), ("baseM",)),),
                     None, None),
        ),
        docs=(f.DocNote("baseM", "rows in a tile", at(1, PAGE)),),
        api_calls=(f.ApiCall("Run", "Copy", "GM2L1", at(34), "a", "GM -> L1", "routed", at(35), "Route<GM>", at(41)),),
        tensors=(tensor,),
        buffers=(f.Buffer("L1", "a", "0", "baseM * 2", "2", "512 KiB", at(37)),),
        abi=(
            f.AbiElement("parameter", "cGM", at(line, ENTRY), 0, "GM_ADDR", "cDevice", "cAddr", "output"),
            f.AbiElement("grid", "cores", at(30, ENTRY)),
        ),
        syncs=(f.Sync("AIC", "SetFlag", "M_FIX", "0", "Run", at(38)),),
        traits=traits(),
    )  # fmt: skip
    return replace(whole, **changed)


def write_checkout(root, blank_lines=0):
    for path in (ENTRY, KERNEL, EPILOGUE, PAGE):
        file = root / "ops-tensor" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n" * blank_lines + "".join(f"  {file.stem}_line_{n}();\n" for n in range(1, 61)))


@dataclass
class Outcome:
    ledger: Connection
    export: Export

    @property
    def evaluation(self):
        (only,) = self.export.candidate_evaluations
        return only

    @property
    def results(self):
        """Each candidate's result, by its entry."""
        found = [row for row in self.export.discoveries if row.discovery_kind == "candidate"]
        return {row.concrete_entry_seed: row.candidate_result for row in found}

    @property
    def deep(self):
        """Why each deep candidate goes deep, by its entry."""
        return {v.assembly_witness.entry_symbol: v.seed_or_expansion_source for v in self.export.candidate_evaluations}

    def question(self, kind):
        return next(question for question in self.export.questions if question.question_kind == kind)

    def unresolved(self, kind):
        name = self.question(kind).unresolved_fact_id
        return next((fact for fact in self.export.unresolved_source_facts if fact.unresolved_fact_id == name), None)

    def lines(self, refs):
        lines = {row.evidence_id: row.location.line for row in self.export.evidence_ledger}
        return [lines[ref] for ref in refs]

    def sql(self, query):
        return self.ledger.execute(query).fetchall()


def investigate(root, *candidates, gate=CONFIRMED, found=None, **request):
    """Record the candidates; `found` holds other fields of the survey, and `request` those of the request."""
    if not (root / "ops-tensor").exists():
        write_checkout(root)
    files = tuple(
        f.SourceFile(path, SourceTree(root / "ops-tensor").digest(path), (KERNEL,) if path == ENTRY else (), True)
        for path in (ENTRY, EPILOGUE, KERNEL)
    )
    survey = replace(f.Survey(candidates, (), (), files, ("include",), (), (), ()), **(found or {}))
    ledger = record_investigation(survey, Request(Project(root, None, root), Settings(), gate, **request))
    return Outcome(ledger, build_export(ledger))
