"""The standard questions, and what each leaves open for one candidate.

Invariant: an empty list of facts is never an answer. It is a thing that is missing, and is named.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from investigator.assembly.graph import Assembly
from investigator.findings import ApiCall, DocNote, QuestionKind, Site, Unknown
from investigator.inquiry.matching import FUSED_AXES, Traits
from investigator.inquiry.records import Missing
from investigator.ledger.recorded import Recorded

STANDARD_QUESTIONS: dict[QuestionKind, str] = {
    "assembly": "Which kernel, policy, BlockMmad, scheduler, epilogue and prologue does this entry run?",
    "tiling_flow": "Where does each tiling field and argument land in Params, and who reads it?",
    "field_semantics": "What are each read field's role, unit and legal domain?",
    "api_routing": "Which definition and routing specialization does each Tensor API call reach?",
    "physical_data": "What are each tensor's logical and physical form, and its address units?",
    "kernel_abi": "What are the GM arguments, the grid, the workspace and the output's lifecycle?",
    "extra_dataflow": "Which operands and steps exist beyond the matmul, and who produces and consumes them?",
    "limits": "What does the source limit or reject?",
    "sync": "How do the cores and pipes wait for each other?",
}


class Outcome(NamedTuple):
    """A question is closed when nothing is missing and it does not wait on the submodule."""

    evidence_ids: tuple[str, ...]
    missing: tuple[Missing, ...]
    conflict: bool
    needs_submodule: bool


def ask_standard_questions(
    candidate: Recorded, assembly: Assembly, traits: Traits, submodule_absent: bool
) -> dict[QuestionKind, Outcome]:
    found = candidate.found
    hidden = submodule_absent and (
        any(map(_has_no_definition, found.api_calls)) or any(map(_blames_submodule, found.unknowns))
    )
    gaps: dict[QuestionKind, Iterable[Missing]] = {
        "assembly": _assembly(assembly),
        "tiling_flow": _tiling_flow(candidate),
        "field_semantics": _field_semantics(candidate),
        "api_routing": _api_routing(candidate, hidden),
        "physical_data": _physical_data(candidate),
        "kernel_abi": _kernel_abi(candidate),
        "extra_dataflow": _extra_dataflow(candidate, traits),
        "limits": [] if found.limits else [Missing("no limit was found, which does not show that any value works")],
        "sync": [] if found.syncs else [Missing("no sync event was found in the code walked")],
    }
    conflicts = {
        "assembly": any(member.status == "conflict" for member in found.members),
        "field_semantics": any(note.contradicts for note in found.docs),
    }
    reported: defaultdict[QuestionKind, list[Missing]] = defaultdict(list)
    for unknown in found.unknowns:
        if not (hidden and _blames_submodule(unknown)):
            paths = (unknown.path,) if unknown.path else ()
            refs = candidate.book.refs(unknown.sites)
            reported[unknown.question].append(Missing(unknown.reason, paths, candidate.applies_when(unknown), refs))

    outcomes = {}
    for kind in STANDARD_QUESTIONS:
        evidence = candidate.evidence_for(kind)
        missing = merge_missing([*reported[kind], *gaps[kind]])
        needs_submodule = kind == "api_routing" and hidden
        if not evidence and not missing and not needs_submodule:
            missing = (Missing("no line of the source could be cited"),)
        outcomes[kind] = Outcome(evidence, missing, conflicts.get(kind, False), needs_submodule)
    return outcomes


def merge_missing(items: Iterable[Missing]) -> tuple[Missing, ...]:
    """Say each reason once, with all the fields and places that it concerns."""
    merged: dict[tuple[str, str], tuple[dict[str, None], dict[str, None]]] = {}
    for item in items:
        paths, refs = merged.setdefault((item.reason, item.applies_when), ({}, {}))
        paths.update(dict.fromkeys(item.field_paths))
        refs.update(dict.fromkeys(item.source_refs))
    return tuple(Missing(reason, tuple(paths), when, tuple(refs)) for (reason, when), (paths, refs) in merged.items())


def _has_no_definition(call: ApiCall) -> bool:
    return call.status == "unknown" and call.overload_site is None


def _blames_submodule(unknown: Unknown) -> bool:
    return unknown.question == "api_routing" and "submodule" in unknown.reason


def _first_reads(candidate: Recorded) -> dict[str, Site]:
    """Each leaf whose value is used, and where it is first read. A copy to a dead member is no use."""
    reads: dict[str, Site] = {}
    for read in candidate.found.reads:
        if read.path not in reads and not read.dead_member:
            reads[read.path] = read.site
    return reads


def _about_fields(candidate: Recorded, reason: str, places: dict[str, Site], paths: list[str]) -> Iterator[Missing]:
    if paths:
        yield Missing(reason, tuple(paths), "", candidate.book.refs(places[path] for path in paths))


def _assembly(assembly: Assembly) -> Iterator[Missing]:
    """Roles that are missing for the same reason are named together."""
    for gap in assembly.gaps:
        roles = dict.fromkeys(other.role for other in assembly.gaps if other.reason == gap.reason)
        yield Missing(f"{', '.join(roles)}: {gap.reason}", source_refs=gap.evidence_ids)


def _tiling_flow(candidate: Recorded) -> Iterator[Missing]:
    found = candidate.found
    if not found.fields:
        yield Missing("the kernel's Params were not identified")
        return
    if not found.mappings:
        yield Missing("no argument or tiling field was found to land in Params")
    if not found.reads:
        yield Missing("no read of Params was found")
    filled = {mapping.path for mapping in found.mappings} | {constant.path for constant in found.constants}
    reads = _first_reads(candidate)
    unfilled = [path for path in reads if path not in filled]
    yield from _about_fields(candidate, "nothing was found to fill a field that is read", reads, unfilled)


def _field_semantics(candidate: Recorded) -> Iterator[Missing]:
    found, reads = candidate.found, _first_reads(candidate)
    if not reads:
        yield Missing("no field was found to be read")
    units: defaultdict[str, set[str]] = defaultdict(set)
    for path, unit in {(use.path, use.unit) for use in found.uses}:
        units[path] |= {unit} if unit else set()
    limited = {path for limit in found.limits for path in limit.paths}
    tests: dict[str, Callable[[str], bool]] = {
        "no use shows what the field drives, or its unit": lambda path: path not in units,
        "no use settles the field's unit": lambda path: units.get(path) == set(),
        "the field's uses show different units": lambda path: len(units.get(path, ())) > 1,
        "no limit on the field was found, so its legal domain is unknown": lambda path: path not in limited,
    }
    for reason, is_open in tests.items():
        yield from _about_fields(candidate, reason, reads, [path for path in reads if is_open(path)])
    yield from (_contradiction(candidate, note) for note in found.docs if note.contradicts)


def _contradiction(candidate: Recorded, note: DocNote) -> Missing:
    reason = f"the docs and the source disagree on {note.subject}: {note.statement}"
    return Missing(reason, (), candidate.applies_when(note), candidate.book.refs((note.site, note.contradicts)))


def _api_routing(candidate: Recorded, submodule_absent: bool) -> Iterator[Missing]:
    if not candidate.found.api_calls and not submodule_absent:
        yield Missing("no Tensor API call was identified in the code walked")
    for call in candidate.found.api_calls:
        if call.status == "unknown" and not (submodule_absent and _has_no_definition(call)):
            reason = f"{call.api}: {call.reason or 'its routing is undecided'}"
            yield Missing(reason, (), candidate.applies_when(call), candidate.book.refs([call.site]))


def _physical_data(candidate: Recorded) -> Iterator[Missing]:
    if not candidate.found.tensors:
        yield Missing("no tensor in global memory was identified")
    for tensor in candidate.found.tensors:
        aspects = {
            "dtype": tensor.dtype,
            "shape": tensor.shape,
            "layout": tensor.layout,
            "physical form": tensor.storage,
            "offset units": tensor.offsets,
        }
        if unsettled := [name for name, text in aspects.items() if not text]:
            reason = f"the source does not settle a tensor's {', '.join(unsettled)}"
            refs = candidate.book.refs(tensor.sites[:1])
            yield Missing(reason, (tensor.path or tensor.role,), candidate.applies_when(tensor), refs)


def _kernel_abi(candidate: Recorded) -> Iterator[Missing]:
    found, refs = candidate.found, candidate.book.refs
    kinds = {element.kind for element in found.abi}
    if "parameter" not in kinds:
        yield Missing("the entry's parameters were not traced", source_refs=refs([found.entry.site]))
    if "grid" not in kinds:
        yield Missing("no launch that gives the grid size was found")
    outputs = [tensor for tensor in found.tensors if tensor.direction in ("output", "input_output")]
    if not outputs:
        yield Missing("no output tensor was identified, so its lifecycle is unknown")
    for tensor in outputs:
        if not tensor.lifecycle:
            reason = "the source does not settle whether an output is final or partial"
            yield Missing(reason, (tensor.path or tensor.role,), candidate.applies_when(tensor), refs(tensor.sites[:1]))


def _extra_dataflow(candidate: Recorded, traits: Traits) -> Iterator[Missing]:
    subsets = candidate.subsets
    if not subsets.all:
        yield Missing("no instantiation was walked")
    for axis in ("bias", *FUSED_AXES):
        if undecided := subsets.all & ~traits.decided(axis):
            rows = traits.rows(axis, undecided)
            name = axis.replace("_", " ")
            reason = f"not every {name} could be named" if rows else f"no {name} was shown, nor its absence"
            refs = candidate.book.refs(site for trait, _ in rows for site in trait.sites)
            yield Missing(reason, (), subsets.applies_when(undecided), refs)
