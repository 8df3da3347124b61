"""Name an assembly's members, and the links that are missing.

A member is the most derived class that the kernel builds for a job; if it builds none, the class in the
slot. Invariant: a member is `resolved` only when its definition is the one that C++ selects.
"""

from dataclasses import dataclass, field

from investigator.facts.choices import choice_of, head_of
from investigator.facts.context import in_checkout
from investigator.findings import Gap, Limit, Member, MemberStatus, Role, Site, Unread
from investigator.semantics import classes, selection, types
from investigator.semantics.state import Assertion, Evaluator, IllFormedError
from investigator.semantics.types import Class, Opaque, Type
from investigator.syntax import ir
from investigator.syntax.spelling import spell
from investigator.trace import roles
from investigator.trace.events import Event, Run, Trace
from investigator.trace.roles import BLOCK_ROLES, EPILOGUE, KERNEL, MMAD, PARAMS, POLICY, PROLOGUE, SCHEDULER
from investigator.trace.walk import acting_class

_ORDER = ("kernel_entry", KERNEL, POLICY, MMAD, SCHEDULER, EPILOGUE, PROLOGUE, PARAMS)


@dataclass
class Assembly:
    members: list[Member] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    classes: list[tuple[Role, Class]] = field(default_factory=list)
    rejections: list[Limit] = field(default_factory=list)


def kernel_runs(ev: Evaluator, trace: Trace) -> list[Run]:
    """The runs that are assemblies: none if the entry is out of scope, one without a kernel if it runs only blocks."""
    runs = [run for run in trace.runs.values() if _is_kernel(ev, run)]
    called = [run for run in runs if run.call is not None]
    undecided = [run for run in runs if run.call is None and not _is_defined(ev, run.kernel)]
    chosen = ([run for run in called if run.call and not run.call.guard.dead] or called) + undecided
    if chosen or runs:
        return chosen or runs
    named = [
        (of, site)
        for role, of, site in trace.named
        if role == KERNEL and (not isinstance(of, Class) or roles.slots(of))
    ]
    blocks = [event for event in trace.outside.built if roles.role_of(event.subject) in BLOCK_ROLES]
    if named and not (blocks and _is_defined(ev, named[-1][0])):
        return [Run(kernel=named[-1][0], used_at=named[-1][1])]
    return [Run(built=blocks)] if blocks or any(role == MMAD for role, _, _ in trace.named) else []


def _is_kernel(ev: Evaluator, run: Run) -> bool:
    kernel = run.kernel
    return (
        not isinstance(kernel, Class)
        or bool(roles.slots(kernel))
        or any(roles.role_of(of) in BLOCK_ROLES for of, _ in _built_by(ev, run))
    )


def _is_defined(ev: Evaluator, of: Type | None) -> bool:
    if not isinstance(of, Class) or selection.select(ev, of).declaration is None:
        return False
    return not _failed_assertions(ev, of)


def _failed_assertions(ev: Evaluator, cls: Class) -> list[Assertion]:
    family = [ancestor for ancestor in classes.ancestors(ev, cls) if isinstance(ancestor, Class)]
    return [
        assertion for ancestor in family for assertion in classes.assertions(ev, ancestor) if assertion.holds is False
    ]


def _built_by(ev: Evaluator, run: Run) -> list[tuple[Type, Site]]:
    """What the kernel itself holds or constructs, not counting what its members do."""
    found = _held_by(ev, run.kernel) if isinstance(run.kernel, Class) else []
    found += [(event.subject, event.site) for event in run.built if _builder(event) in (run.kernel, None)]
    statics = ((acting_class(e.subject), e) for e in run.edges if e.subject.this is None)
    return found + [(cls, e.site) for cls, e in statics if cls and cls is not run.kernel and _builder(e) is run.kernel]


def _held_by(ev: Evaluator, holder: Class, at: Site | None = None) -> list[tuple[Type, Site]]:
    """The data members of a class, and the blocks inside those that are only tuples or plain structs."""
    found: list[tuple[Type, Site]] = []
    for info in classes.layout(ev, holder).by_key.values():
        of, site = types.bare(info.type), info.declaration.site if info.declaration else at
        of = types.bare(of.of) if isinstance(of, types.Array) else of
        if site is None:
            continue
        found.append((of, site))
        if isinstance(of, Class):
            classes.bases(ev, of)  # so that a role can be inherited
            if of is not holder and roles.role_of(of) is None and (of.is_tuple or _has_no_methods(ev, of)):
                found += [held for held in _held_by(ev, of, site) if roles.role_of(held[0]) in BLOCK_ROLES]
    return found


def _has_no_methods(ev: Evaluator, of: Type) -> bool:
    family = classes.ancestors(ev, of) if isinstance(of, Class) else [of]
    chosen = [selection.select(ev, a).declaration if isinstance(a, Class) else None for a in family]
    return all(d and not any(isinstance(m, ir.Function) for m in d.members) for d in chosen)


def _builder(event: Event) -> Class | None:
    frame = event.frame
    while frame.caller is not None and (
        acting_class(frame) is None or roles.role_of(acting_class(frame) or types.VOID) is None
    ):
        frame = frame.caller
    return acting_class(frame)


class MemberFinder:
    def __init__(self, ev: Evaluator, trace: Trace, run: Run, may_hold_rivals: list[Unread]) -> None:
        self.ev, self.trace, self.run, self.may_hold_rivals = ev, trace, run, may_hold_rivals
        self.result = Assembly()
        self._slots = roles.slots(run.kernel) if isinstance(run.kernel, Class) else []
        self._direct: dict[Type, Site] = {}  # what the kernel itself builds, and where first
        for of, site in _built_by(ev, run):
            self._direct.setdefault(of, site)
        self._anywhere = {event.subject: event.site for event in reversed(run.built)} | self._direct

    @classmethod
    def lone(cls, ev: Evaluator, of: Type, site: Site, may_hold_rivals: list[Unread]) -> Member:
        """One class judged as a member would be, outside any assembly."""
        finder = cls(ev, None, Run(), may_hold_rivals)  # type: ignore[arg-type]
        finder._add(roles.role_of(of) or KERNEL, of, site)
        return finder.result.members[0]

    def find(self) -> Assembly:
        run, entry = self.run, self.trace.entry
        entry_site = entry.declaration.site
        self.result.members.append(Member("kernel_entry", "resolved", entry.name, "", entry_site))
        used_at = run.used_at or entry_site
        if run.kernel is None:
            self._open(KERNEL, "", "the entry runs block classes directly, and no kernel class", entry_site)
        else:
            self._add(KERNEL, run.kernel, used_at)
        is_settled = self.result.members[-1].status == "resolved"
        kernel_site = self.result.members[-1].site or used_at
        for role in BLOCK_ROLES:
            self._add_job(role, is_settled, kernel_site, used_at)
        self._add_params(is_settled, kernel_site)
        self._add_binding_gaps(is_settled, used_at)
        unique: dict[object, Member] = {}
        for member in self.result.members:
            unique.setdefault((member.role, member.status, member.symbol, member.site), member)
        self.result.members = sorted(unique.values(), key=lambda member: _ORDER.index(member.role))
        return self.result

    def _open(
        self, role: Role, symbol: str, reason: str, site: Site, *others: Site, member: Member | None = None
    ) -> None:
        self.result.members.append(member or Member(role, "unknown", symbol, "", None, reason, site))
        self.result.gaps.append(Gap(role, reason, tuple(dict.fromkeys((site, *others)))))

    def _add(self, role: Role, of: Type, used_at: Site) -> None:
        ev = self.ev
        if not isinstance(of, Class):
            cause = types.first_opaque(of)
            reason = types.why_undecided(of) if cause else f"{types.show(of)} is not a class"
            self._open(
                role,
                of.name if isinstance(of, Opaque) and "{}" not in of.name else "",
                reason,
                (cause and cause.site) or used_at,
            )
            return
        if of.template.is_prelude:
            self._open(role, of.template.qualified_name, "it is defined outside the checkout", used_at)
            return
        chosen, template = selection.select(ev, of), of.template
        name, primary = template.qualified_name, template.primary.declaration.site
        choices = (choice_of(ev, of),) if template.parameters is not None else ()
        failed = _failed_assertions(ev, of)
        self.result.rejections += [rejection(assertion, name) for assertion in failed]
        is_explicit = chosen.declaration is not None and chosen.declaration.template == []
        lost = (
            self.may_hold_rivals[0]
            if self.may_hold_rivals and template.parameters is not None and not is_explicit
            else None
        )
        sites = [match.declared.declaration.site for match in chosen.best] or [primary]
        if lost is not None:
            reason = (
                f"{lost.name} could not be read ({lost.reason}), and may hold a rival specialization of {template.name}"
            )
            sites, self.result.rejections = (
                [lost.site or primary],
                self.result.rejections[: len(self.result.rejections) - len(failed)],
            )
        elif failed:
            which = (
                "no specialization accepts these arguments, and the primary template"
                if template.specializations and not chosen.best
                else "the selected definition"
            )
            reason, sites = f"{which} fails its static_assert: {_message(failed[0])}", [failed[0].declaration.site]
        elif chosen.declaration is None:
            reason = chosen.reason
        else:
            schedule = self._schedule_type(of) if role == POLICY else ""
            declaration = chosen.declaration
            site = declaration.site if in_checkout(declaration.site) else used_at
            self.result.members.append(
                Member(role, "resolved", name, head_of(declaration), site, "", used_at, schedule, choices)
            )
            self.result.classes.append((role, of))
            return
        status: MemberStatus = "conflict" if chosen.status == "conflict" and lost is None else "unknown"
        self._open(
            role,
            name,
            reason,
            used_at,
            *sites,
            member=Member(role, status, name, "", None, reason, used_at, "", choices),
        )

    def _schedule_type(self, policy: Class) -> str:
        try:
            found = classes.member(self.ev, policy, "ScheduleType")
        except IllFormedError:
            return ""
        return types.show(found) if isinstance(found, Class) else ""

    def _add_job(self, role: Role, is_settled: bool, kernel_site: Site, used_at: Site) -> None:
        run = self.run
        slots = [of for job, of in self._slots if job == role]
        filled = [of for of in slots if types.bare(of) is not types.VOID]
        jobs = self._classes_for(role, filled)
        if run.kernel is None and role == MMAD and not jobs:
            jobs = [of for job, of, _ in self.trace.named if job == MMAD]
        doubt = self._selector_doubt() if role == SCHEDULER and jobs and all(map(self._is_unbuilt_tag, jobs)) else None
        if doubt is not None:
            self._open(
                role, "", f"the slot holds a tag, and the class that it selects is undecided: {doubt[0]}", doubt[1]
            )
            return
        for of in jobs:
            self._add(role, of, self._anywhere.get(of, used_at))
            if role == MMAD:
                self._add_policy(of, self._anywhere.get(of, used_at), kernel_site)
        for job in () if jobs else (POLICY, MMAD) if role == MMAD else (role,):
            if slots:
                self.result.members.append(Member(job, "not_applicable", "void", "", used_at, "the slot is void"))
            elif is_settled and run.call is not None and not self.trace.limit:
                reason = "the kernel has no such slot, and builds none"
                self.result.members.append(Member(job, "not_applicable", "", "", kernel_site, reason))
            else:
                self._open(job, "", "it depends on the kernel, which is not settled", used_at)

    def _classes_for(self, role: Role, filled: list[Type]) -> list[Type]:
        """What the kernel builds for a job: its slots' classes, what they select, or classes of its own choosing."""
        in_slots = {of for _, of in self._slots}
        built = [of for of in self._direct if of not in in_slots and isinstance(of, Class)]
        own = [of for of in built if not self._is_tag(of)]
        is_vacant = not any(slot in self._anywhere for slot in filled)
        extras = [of for of in own if (roles.role_of(of) or (roles.role_by_home(of) if is_vacant else None)) == role]
        jobs: list[Type] = []
        for slot in filled:
            family = [of for of in own if slot in classes.ancestors(self.ev, of) or of.template is slot]
            selected = [
                of for of in own
                if roles.role_of(of) in (role, None) and any(
                    roles.role_of(outer) != KERNEL and (outer is slot or slot in outer.args)
                    for outer in filter(None, (*of.named_through, of.template.primary.scope.owner))
                )
            ]  # fmt: skip
            extras = [of for of in extras if not self._holds(of, slot) and not self._builds(of, slot)]
            if slot in self._anywhere:
                jobs += [slot, *family]
            else:
                jobs += (
                    family
                    or (selected if self._is_tag(slot) else [])
                    or ([] if extras and len(filled) == 1 else [slot])
                )
        return list(dict.fromkeys(self._adapted(of, role) for of in (*jobs, *extras)))

    def _selector_doubt(self) -> tuple[str, Site] | None:
        """Why the kernel may build a class that the walk did not see."""
        for of, site in self._direct.items():
            cause = types.first_opaque(of) if isinstance(of, Opaque) else None
            if cause is not None and cause.reason and cause is not types.UNKNOWN:
                return cause.reason, site
        troubles = [event for event in self.run.troubles if _builder(event) is self.run.kernel]
        return (troubles[0].subject[0], troubles[0].site) if troubles else None

    def _is_unbuilt_tag(self, of: Type) -> bool:
        return of not in self._anywhere and self._is_tag(of)

    def _is_tag(self, of: Type) -> bool:
        """Whether a class has no methods, so that it cannot be doing a job itself."""
        return isinstance(of, Class) and _has_no_methods(self.ev, of) and not _failed_assertions(self.ev, of)

    def _builds(self, outer: Type, inner: Type) -> bool:
        return inner in types.parts_of(outer) and any(
            e.subject is inner and acting_class(e.frame) is outer for e in self.run.built
        )

    def _holds(self, outer: Type, inner: Type) -> bool:
        return isinstance(outer, Class) and any(
            types.bare(getattr(types.bare(f.type), "to", f.type)) is inner
            for f in classes.layout(self.ev, outer).by_key.values()
        )

    def _adapted(self, of: Type, role: Role) -> Type:
        """The class behind an adapter: a template that is given a class of the same job, and holds it."""
        inner = [
            part
            for part in types.parts_of(of)
            if (roles.role_of(part) or (isinstance(part, Class) and roles.role_by_home(part))) == role
            and (self._holds(of, part) or self._builds(of, part))
        ]
        return self._adapted(inner[0], role) if len(inner) == 1 else of

    def _add_policy(self, mmad: Type, used_at: Site, kernel_site: Site) -> None:
        family = classes.ancestors(self.ev, mmad) if isinstance(mmad, Class) else [mmad]
        first = next((part for of in family for part in types.parts_of(of)[:1]), None)
        if isinstance(mmad, Opaque) and (first is None or "{}" in mmad.name):
            self._open(POLICY, "", "it depends on BlockMmad, which is not settled", used_at)
        elif isinstance(first, Class | Opaque):
            self._add(POLICY, first, used_at)
        else:
            site = mmad.template.primary.declaration.site if isinstance(mmad, Class) else kernel_site
            self.result.members.append(
                Member(POLICY, "not_applicable", "", "", site, "BlockMmad takes no policy class")
            )

    def _add_params(self, is_settled: bool, kernel_site: Site) -> None:
        run = self.run
        declaration = selection.select(self.ev, run.params).declaration if run.params is not None else None
        if run.params is not None and declaration is not None and is_settled:
            used_at = run.call.site if run.call else kernel_site
            self.result.members.append(
                Member(
                    PARAMS,
                    "resolved",
                    run.params.template.qualified_name,
                    declaration.name,
                    declaration.site if in_checkout(declaration.site) else kernel_site,  # a tuple is the SDK's
                    "",
                    used_at,
                )
            )
        elif is_settled and run.call is not None and not run.may_take_params:
            self.result.members.append(
                Member(PARAMS, "not_applicable", "", "", run.call.site, "the kernel is called with no Params")
            )
        else:
            self._open(PARAMS, "", "no Params reaches a settled kernel", run.used_at or kernel_site)

    def _add_binding_gaps(self, is_settled: bool, used_at: Site) -> None:
        call, gaps = self.run.call, self.result.gaps
        if self.trace.limit:
            gaps.append(
                Gap("kernel_entry", f"the walk stopped {self.trace.limit}", (self.trace.entry.declaration.site,))
            )
        failed = [note for note in self.trace.outside_assertions if note.holds is False]
        for assertion in failed:
            gaps.append(
                Gap(
                    "kernel_entry",
                    f"the entry fails a static_assert: {_message(assertion)}",
                    (assertion.declaration.site,),
                )
            )
        if is_settled and call is None:
            troubles = self.trace.outside.troubles
            why = f": {troubles[0].subject[0]}" if troubles else ""
            gaps.append(
                Gap(
                    "kernel_entry",
                    f"the entry names the kernel, but no call of it was found{why}",
                    (used_at, *(t.site for t in troubles[:1])),
                )
            )
        elif call is not None and call.guard.dead:
            gaps.append(
                Gap("kernel_entry", "the kernel is called only under a condition that is always false", (call.site,))
            )
        elif call is not None and call.guard.undecided:
            gaps.append(
                Gap(
                    "kernel_entry",
                    "the kernel is called under a compile-time condition that is undecided",
                    (call.site,),
                )
            )


def _message(assertion: Assertion) -> str:
    return assertion.declaration.message or spell(assertion.declaration.condition)


def rejection(assertion: Assertion, subject: str = "") -> Limit:
    statement = f"{subject} rejects these arguments: {_message(assertion)}" if subject else _message(assertion)
    return Limit(
        "explicit_rejection",
        "static_assert",
        statement,
        spell(assertion.declaration.condition),
        assertion.declaration.site,
    )
