"""Investigate one translation unit: its entries, what launches them, and each instantiation's facts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from investigator.facts import derive
from investigator.facts.context import Context, in_checkout
from investigator.facts.members import MemberFinder, kernel_runs
from investigator.findings import (
    Entry,
    Gap,
    HiddenCode,
    Instantiation,
    Member,
    Site,
    SkippedEntry,
    Unknown,
    Unread,
    WitnessKind,
)
from investigator.semantics import overloads, types
from investigator.semantics.scopes import Function, FunctionInstance
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Pack
from investigator.semantics.unit import Unit
from investigator.survey.candidates import Draft, merge_into, without_redundant_conditions
from investigator.survey.hidden import hidden_code
from investigator.survey.sources import Sources
from investigator.syntax import ir
from investigator.syntax.preprocessor import Preprocessed
from investigator.trace import roles
from investigator.trace.events import Trace
from investigator.trace.launches import Launch, entries, find_launches, is_entry
from investigator.trace.refusals import refused_at
from investigator.trace.walk import CORES, Recorder, walk
from investigator.vocabulary import VOCABULARY

_OUT_OF_SCOPE = "it reaches no kernel or block class"
_MAY_BE_IN_SCOPE = re.compile(
    r"Mmad|Universal|Kernel\s*(?:::|\{)|Epilogue|Prologue|Scheduler|Swizzle|Block(?:Gem|Conv)"
)
_OPEN_ROLES = (roles.KERNEL, roles.POLICY, roles.MMAD, roles.SCHEDULER, roles.EPILOGUE, roles.PROLOGUE, roles.PARAMS)


@dataclass
class UnitResult:
    drafts: dict[Any, Draft] = field(default_factory=dict)
    skipped: list[SkippedEntry] = field(default_factory=list)
    hidden: list[HiddenCode] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    edges: set[tuple[str, str]] = field(default_factory=set)
    files: dict[str, bool | None] = field(default_factory=dict)  # whether each parsed cleanly; None if not parsed
    external_names: set[str] = field(default_factory=set)
    include_roots: set[str] = field(default_factory=set)
    catalog: list[Any] = field(default_factory=list)

    def note_reading(self, sources: Sources, preprocessed: Preprocessed) -> None:
        hidden, skipped = hidden_code(sources, preprocessed)
        self.hidden += hidden
        self.skipped += skipped
        self.unread += preprocessed.unread
        self.include_roots |= sources.finder.roots
        self.edges |= preprocessed.edges
        for file in preprocessed.files:
            parsed = sources.parsed.get((file.path, *file.pieces))
            self.files[file.path] = self.files.get(file.path) if parsed is None else not parsed.unparsed
            self.unread += parsed.unparsed if parsed else []


def investigate_unit(sources: Sources, path: str, share: tuple[int, int] = (0, 1)) -> UnitResult:
    """`share` is (i, n): walk only every n-th instantiation, from the i-th, so that processes can split a unit."""
    result = UnitResult()
    preprocessed = sources.preprocess(path)
    variants = [(preprocessed, tuple(CORES))]
    if sources.depends_on_core(preprocessed):
        variants = [(preprocessed, ("AIC",)), (sources.preprocess(path, "AIV"), ("AIV",))]
    units = []
    for variant, cores in variants:
        holders = [file for file in variant.files if any("__global__" in piece for piece in file.pieces)]
        if holders and _may_be_in_scope(variant):
            units.append(_UnitWalk(sources, variant, cores))
        else:
            for file in holders:
                found = _entries_in(sources.parse(file).declarations, "")
                result.skipped += [SkippedEntry(name, site, _OUT_OF_SCOPE) for name, site in found]
    if units:
        _investigate(units, path, result, share)
    for variant, _ in variants:
        result.note_reading(sources, variant)
    return result


def _may_be_in_scope(preprocessed: Preprocessed) -> bool:
    """A quick test that spares parsing a unit in which no class could have a role."""
    return any(
        VOCABULARY.paths.library.search(file.path) or any(_MAY_BE_IN_SCOPE.search(piece) for piece in file.pieces)
        for file in preprocessed.files
    )


def _entries_in(declarations: list[ir.Declaration], prefix: str) -> Iterator[tuple[str, Site]]:
    for declaration in declarations:
        if isinstance(declaration, ir.Namespace):
            yield from _entries_in(
                declaration.declarations, prefix + (f"{declaration.name}::" if declaration.name[0] != "(" else "")
            )
        elif is_entry(declaration) and getattr(declaration, "lower_body", None):
            yield prefix + declaration.name, declaration.site


class _UnitWalk:
    """One preprocessing of the unit, with the cores that it serves."""

    def __init__(self, sources: Sources, preprocessed: Preprocessed, cores: tuple[str, ...]) -> None:
        self.sources, self.preprocessed, self.cores = sources, preprocessed, cores
        self.unit: Unit = sources.declare(preprocessed)
        self.ev: Evaluator = self.unit.evaluator
        self.entries = entries(self.unit)
        self.launches = find_launches(self.unit)
        self.shared: dict[Any, Any] = {"sources": sources, "unit": self.unit}

    def instances(self, function: Function) -> list[FunctionInstance]:
        launched = [instance for instance in self.launches.by_instance if instance.function is function]
        if launched or function.declaration.template:
            return launched
        try:
            return [overloads.instantiate(self.ev, function, {})]
        except IllFormedError:
            return []


def _investigate(units: list[_UnitWalk], path: str, result: UnitResult, share: tuple[int, int]) -> None:
    count = 0
    for unit in units:
        result.unread += [
            Unread("limit", site.path, f"the search for launches stopped {why}", site)
            for why, site in unit.launches.limits
        ]
        count = 0
        for function in unit.entries:
            entry = _entry(unit.sources, function)
            instances = unit.instances(function)
            for instance in instances:
                if count % share[1] == share[0]:
                    _walk_instance(unit, entry, instance, path, result)
                count += 1
            if not instances and share[0] == 0:
                _note_uninstantiated(unit, entry, function, result)
        result.external_names |= unit.ev.external_names
    if len(units) > 1:
        _join_cores(result)


def _join_cores(result: UnitResult) -> None:
    """Where the preprocessor tells the cores apart, one may not see the kernel at all: that says nothing."""
    run = {
        (d.entry.site, row.template_arguments) for d in result.drafts.values() if not d.gaps for row in d.instantiations
    }
    for key, draft in list(result.drafts.items()):
        is_unrun = any(gap.role == "kernel_entry" and "no call" in gap.reason for gap in draft.gaps)
        if is_unrun and all((draft.entry.site, row.template_arguments) in run for row in draft.instantiations):
            del result.drafts[key]


def _entry(sources: Sources, function: Function) -> Entry:
    declaration = function.declaration
    lines = sources.lines_without_comments(declaration.site.path)[
        declaration.first_line - 1 : declaration.site.line + 60
    ]
    signature = " ".join(" ".join(lines).partition("{")[0].split())
    parameters = tuple(parameter.name for parameter in declaration.template or ())
    return Entry(function.qualified_name, declaration.site, signature, parameters)


def _witness_kind(path: str, launches: list[Launch]) -> WitnessKind:
    if not launches:
        return "entry"
    return (
        "unit_test"
        if VOCABULARY.paths.tests.search(path)
        else "example"
        if VOCABULARY.paths.examples.search(path)
        else "wrapper"
    )


def _walk_instance(unit: _UnitWalk, entry: Entry, instance: FunctionInstance, path: str, result: UnitResult) -> None:
    ev, trace = unit.ev, Trace(instance)
    walk(ev, trace, unit.cores)
    runs = kernel_runs(ev, trace)
    if not runs and not trace.limit:
        result.skipped.append(SkippedEntry(entry.symbol, entry.site, _OUT_OF_SCOPE))
        return
    launches = unit.launches.by_instance.get(instance, [])
    sites = tuple(dict.fromkeys(site for launch in launches for site in launch.sites if in_checkout(site)))
    refusals = [refused_at(launch) for launch in launches]
    arguments = tuple(map(types.show, instance.args))
    if not runs:
        draft = _open_draft(entry, _witness_kind(path, launches), f"the walk stopped {trace.limit}")
        draft.instantiations.append(Instantiation(arguments, sites))
        merge_into(result.drafts, draft)
    for run in runs:
        assembly = MemberFinder(ev, trace, run, unit.preprocessed.may_hold_rivals).find()
        if launches and all(launch.guard.undecided for launch in launches):
            assembly.gaps.append(
                Gap("kernel_entry", "it is launched under a compile-time condition that is undecided", sites[:1])
            )
        context = Context(ev, trace, run, launches, assembly.classes, unit.shared)
        facts = without_redundant_conditions([*assembly.rejections, *derive(context)])
        facts += [
            Unknown("assembly", f"launches may be missing: {why}", (site,))
            for why, site, code in unit.launches.troubles
            if code in ("launch", "unparsed")
        ]
        members = tuple(structs.replace(member, choices=()) for member in assembly.members)
        draft = Draft(entry, _witness_kind(path, launches), members, gaps=dict.fromkeys(assembly.gaps))
        kernel = "" if run.kernel is None else types.show(run.kernel)
        draft.instantiations.append(
            Instantiation(arguments, sites, kernel, refusals[0] if refusals and all(refusals) else None)
        )
        draft.frontier = {path for path in trace.frontier if not path.startswith("(")} | {
            m.site.path for m in members if m.site
        }
        draft.facts = dict.fromkeys(facts, 1)
        draft.choices = {
            (index, choice): 1 for index, member in enumerate(assembly.members) for choice in member.choices
        }
        merge_into(result.drafts, draft)


class _InScopeError(Exception):
    """Ends a walk that only asks whether an entry could run a kernel."""


class _ScopeProbe(Recorder):
    def built(self, cls: types.Class, site: Site) -> None:
        self.named(cls, site)

    def named(self, named: types.Type, site: Site) -> None:
        role = roles.role_of(named)
        if role is not None and (role != roles.KERNEL or not isinstance(named, types.Class) or roles.slots(named)):
            raise _InScopeError
        if isinstance(named, types.Opaque) and named.name.startswith("{}") and named.args:
            self.named(named.args[0], site)

    def called(self, call: Any, args: list[Any]) -> None:
        if call.info.name[0] == "." and any(args[0].type is argument for argument in self.trace.entry.args):
            raise _InScopeError  # a template parameter is run


def _note_uninstantiated(unit: _UnitWalk, entry: Entry, function: Function, result: UnitResult) -> None:
    ev = unit.ev
    stand_ins = {
        p.name or f"#{i}": (p, ev.undecided(p.name, f"{p.name} is a template parameter"))
        for i, p in enumerate(function.declaration.template or ())
    }
    try:
        instance = overloads.instantiate(
            ev, function, {n: Pack((t,)) if p.is_pack else t for n, (p, t) in stand_ins.items()}
        )
        trace = Trace(instance)
        walk(ev, trace, unit.cores, _ScopeProbe)
        if not trace.limit:
            result.skipped.append(SkippedEntry(entry.symbol, entry.site, _OUT_OF_SCOPE))
            return
    except (_InScopeError, IllFormedError):
        pass
    merge_into(result.drafts, _open_draft(entry, "none", "no launch or unit test instantiates this entry"))


def _open_draft(entry: Entry, witness_kind: WitnessKind, reason: str) -> Draft:
    """A candidate of which only the entry is known."""
    members = [Member("kernel_entry", "resolved", entry.symbol, "", entry.site)]
    members += [Member(role, "unknown", "", "", None, reason, entry.site) for role in _OPEN_ROLES]
    gaps = [Gap(role, reason, (entry.site,)) for role in ("kernel_entry", *_OPEN_ROLES)]  # type: ignore[arg-type]
    return Draft(entry, witness_kind, tuple(members), gaps=dict.fromkeys(gaps), frontier={entry.site.path})
