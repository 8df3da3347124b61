"""Walk one instantiation of an entry, and draft a candidate for each kernel that it runs."""

import os
from collections import Counter
from typing import Any

from msgspec import structs

from investigator.facts import derive
from investigator.facts.context import Context, in_checkout
from investigator.facts.members import Assembly, MemberFinder, kernel_runs
from investigator.findings import Entry, Gap, Instantiation, Member, Role, Site, Unknown, WitnessKind
from investigator.semantics import overloads, templates, types
from investigator.semantics.scopes import Function, FunctionInstance
from investigator.semantics.state import SILENT, Evaluator, IllFormedError, LimitError
from investigator.semantics.values import Term
from investigator.survey.arguments import distinct_arguments
from investigator.survey.candidates import Draft, ForeignLaunch, without_redundant_conditions
from investigator.survey.sources import Sources
from investigator.syntax.preprocessor import Preprocessed
from investigator.trace import repeats, roles
from investigator.trace.events import Trace
from investigator.trace.launches import Launch, entries, find_launches
from investigator.trace.refusals import refused_at
from investigator.trace.walk import Recorder, walk
from investigator.vocabulary import VOCABULARY

_OPEN_ROLES: tuple[Role, ...] = (roles.KERNEL, roles.POLICY, *roles.BLOCK_ROLES, roles.PARAMS)
_SIGNATURE_LINES = 100


class OpenUnit:
    """One preprocessing of a translation unit, declared and searched for launches."""

    def __init__(self, sources: Sources, preprocessed: Preprocessed, cores: tuple[str, ...]) -> None:
        self.sources, self.preprocessed, self.cores = sources, preprocessed, cores
        self.unit = sources.declare(preprocessed)
        self.ev = self.unit.evaluator
        self.entries = entries(self.unit)
        self.launches = find_launches(self.unit)
        self._arguments = distinct_arguments(self.launches.by_instance)
        self._entries_by_arguments = Counter(instance.args for instance in self.launches.by_instance)
        self._last: repeats.KernelCalls | None = None
        self.to_release: list[Trace | Context] = []
        self.spent: set[types.Type] = set()  # stand-ins given up; what was worked out with them may be unsound
        self.shared: dict[Any, Any] = {"sources": sources, "unit": self.unit, "launches": self.launches}

    def instances(self, function: Function) -> list[FunctionInstance]:
        """The launched instances. A plain entry has one, launched or not."""
        found = [instance for instance in self.launches.by_instance if instance.function is function]
        if not found and not function.declaration.template:
            found = list(filter(None, [undecided_instance(self.ev, function)]))
        return found

    def arguments(self, instance: FunctionInstance) -> tuple[str, ...]:
        """An instance's template arguments, as text that no other instance of its entry has."""
        return self._arguments.get(instance) or tuple(map(types.show, instance.args))

    def new_trace(self, instance: FunctionInstance) -> Trace:
        trace = Trace(instance)
        self.to_release.append(trace)
        return trace

    def walked(self, instance: FunctionInstance) -> Trace:
        """Entries with the same template arguments may run the same kernel, and then share its walk."""
        earlier, self._last = self._last, None
        is_alike = earlier is not None and earlier.trace.entry.args == instance.args
        if earlier and is_alike and repeats.repeated(self.ev, earlier, trace := self.new_trace(instance), self.cores):
            return trace
        trace = self.new_trace(instance)
        if instance.args and self._entries_by_arguments[instance.args] > 1:
            calls = repeats.walk_and_watch(self.ev, trace, self.cores)
            self._last = calls if calls.is_plain else None
        else:
            walk(self.ev, trace, self.cores)
        return trace

    def foreign_launches(self) -> list[ForeignLaunch]:
        path = self.preprocessed.root.path
        return [
            ForeignLaunch(instance.name, self.arguments(instance), _witness_kind(path, launches), _sites_of(launches))
            for instance, launches in self.launches.by_instance.items()
            if instance.declaration.lower_body is None and launches
        ]

    def entry(self, function: Function) -> Entry:
        if function not in self.shared:
            declaration = function.declaration
            lines = self.sources.lines_without_comments(declaration.site.path)
            head = " ".join(lines[declaration.first_line - 1 : declaration.site.line + _SIGNATURE_LINES])
            parameters = tuple(parameter.name for parameter in declaration.template or ())
            signature = " ".join(head.partition("{")[0].split())
            self.shared[function] = Entry(function.qualified_name, declaration.site, signature, parameters)
        entry: Entry = self.shared[function]
        return entry

    def release_walks(self) -> None:
        """Free the finished walks while they are in the processor's cache, unless the next entry may repeat one."""
        if self._last is None:
            self.ev.begin(SILENT)
            while self.to_release:
                self.to_release.pop().release()

    def release(self) -> None:
        self._last = None
        self.release_walks()
        self.shared.clear()
        self.unit.release()


def undecided_instance(ev: Evaluator, function: Function) -> FunctionInstance | None:
    """The function with an undecided argument for each template parameter; None if that is ill-formed."""
    ev.begin(SILENT)
    bound: dict[str, Any] = {}
    for index, parameter in enumerate(function.declaration.template or ()):
        argument = ev.undecided(parameter.name, f"{parameter.name} is a template parameter")
        bound[templates.key_of(parameter, index)] = types.Pack((argument,)) if parameter.is_pack else argument
    try:
        return overloads.instantiate(ev, function, bound)
    except IllFormedError:
        return None


def drafts_of(unit: OpenUnit, instance: FunctionInstance, trace: Trace | None = None) -> list[Draft]:
    """Nothing, if the instantiation is out of scope. A trace that is given is filled by a walk of its own."""
    try:
        if trace is not None:
            walk(unit.ev, trace, unit.cores)
        return Walk(unit, trace or unit.walked(instance)).drafts(instance)
    except Exception as error:  # one instantiation's failure must not cost the others
        launches = unit.launches.by_instance.get(instance, [])
        row = Instantiation(unit.arguments(instance), _sites_of(launches))
        kind = _witness_kind(unit.preprocessed.root.path, launches)
        return [_open_draft(unit.entry(instance.function), kind, internal_failure(error), [row])]


def internal_failure(error: Exception) -> str:
    if isinstance(error, LimitError | RecursionError):
        return f"reading it stopped {error if isinstance(error, LimitError) else 'past the nesting limit'}"
    if os.environ.get("INVESTIGATOR_RAISE"):
        raise error
    return f"the investigator failed on it ({type(error).__name__}); set INVESTIGATOR_RAISE=1 to see where"


def _sites_of(launches: list[Launch]) -> tuple[Site, ...]:
    return tuple(dict.fromkeys(site for launch in launches for site in launch.sites if in_checkout(site)))


class Walk:
    """One walk of an entry, and the assemblies that it runs."""

    def __init__(self, unit: OpenUnit, trace: Trace) -> None:
        ev, self._unit, self._trace = unit.ev, unit, trace
        self._runs: list[tuple[Assembly, Context]] = []
        for run in kernel_runs(ev, trace):
            assembly = MemberFinder(ev, trace, run, unit.preprocessed.may_hold_rivals).find()
            of_run = {} if trace.derived is None else trace.derived.setdefault(run, {})
            context = Context(ev, trace, run, assembly.classes, unit.shared, of_run=of_run)
            unit.to_release.append(context)
            self._runs.append((assembly, context))

    def drafts(self, instance: FunctionInstance) -> list[Draft]:
        """For an instantiation that the walk holds for."""
        unit = self._unit
        entry, launches = unit.entry(instance.function), unit.launches.by_instance.get(instance, [])
        kind = _witness_kind(unit.preprocessed.root.path, launches)
        refusals = [refused_at(launch) for launch in launches]
        refusal = refusals[0] if refusals and all(refusals) else None
        row = Instantiation(unit.arguments(instance), _sites_of(launches), "", refusal)
        drafts = [self._draft(Draft(entry, kind, (), [row]), launches, *run) for run in self._runs]
        if not drafts and (blind_spot := _blind_spot(self._trace)):
            drafts.append(_open_draft(entry, kind, blind_spot, [row]))
        stops = [(f"the build stops at {error.reason}", error.site) for error in unit.preprocessed.errors]
        for draft in drafts:
            draft.gaps.update({Gap("kernel_entry", reason, (site,)): None for reason, site in stops if site})
        return drafts

    def _draft(self, draft: Draft, launches: list[Launch], assembly: Assembly, context: Context) -> Draft:
        (row,), kernel = draft.instantiations, context.run.kernel
        draft.instantiations = [structs.replace(row, kernel_type=types.show(kernel) if kernel else "")]
        draft.members = tuple(structs.replace(member, choices=()) for member in assembly.members)
        draft.choices = {(i, choice): 1 for i, member in enumerate(assembly.members) for choice in member.choices}
        draft.frontier = {path for path in self._trace.frontier if path[0] != "("}
        draft.frontier.update(member.site.path for member in draft.members if member.site)
        draft.gaps = dict.fromkeys(assembly.gaps)
        if launches and all(launch.guard.undecided for launch in launches):
            reason = "it is launched under a compile-time condition that is undecided"
            draft.gaps[Gap("kernel_entry", reason, row.launch_sites[:1])] = None
        facts = without_redundant_conditions([*assembly.rejections, *derive(context, launches)])
        facts += [
            Unknown("assembly", f"launches may be missing: {why}", (site,))
            for why, site, code in self._unit.launches.troubles
            if code in ("launch", "unparsed")
        ]
        draft.facts = dict.fromkeys(facts, 1)
        return draft


def _blind_spot(trace: Trace) -> str:
    """Why a walk that met no kernel may have missed one."""
    if trace.limit:
        return f"the walk stopped {trace.limit}"
    troubles = (event.subject for event in trace.outside.troubles)
    reasons = [reason for reason, code in troubles if code in ("unparsed", "undefined", "undeclared")]
    return f"it may run a kernel that the walk could not see: {reasons[0]}" if reasons else ""


def _witness_kind(path: str, launches: list[Launch]) -> WitnessKind:
    if not launches:
        return "entry"
    if VOCABULARY.paths.tests.search(path):
        return "unit_test"
    return "example" if VOCABULARY.paths.examples.search(path) else "wrapper"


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

    def called(self, call: Term, args: list[Any]) -> None:
        if call.info.name[0] == "." and any(args[0].type is argument for argument in self.trace.entry.args):
            raise _InScopeError  # a template parameter is run


def uninstantiated_draft(unit: OpenUnit, function: Function) -> list[Draft]:
    """A candidate with no members, unless no arguments could make the entry reach a kernel or block."""
    instance = undecided_instance(unit.ev, function)
    if instance is not None:
        trace = unit.new_trace(instance)
        try:
            walk(unit.ev, trace, unit.cores, _ScopeProbe)
            if not _blind_spot(trace):
                return []
        except _InScopeError:
            pass
    return [_open_draft(unit.entry(function), "none", "no launch or unit test instantiates this entry", [])]


def _open_draft(entry: Entry, kind: WitnessKind, reason: str, rows: list[Instantiation]) -> Draft:
    """A candidate of which only the entry is known."""
    members = [Member("kernel_entry", "resolved", entry.symbol, "", entry.site)]
    members += [Member(role, "unknown", "", "", None, reason, entry.site) for role in _OPEN_ROLES]
    gaps = [Gap("kernel_entry", reason, (entry.site,)), *(Gap(role, reason, (entry.site,)) for role in _OPEN_ROLES)]
    return Draft(entry, kind, tuple(members), rows, dict.fromkeys(gaps), {entry.site.path})
