"""Evaluate the user's own wrappers against the checkout. Nothing here enters an investigation's evidence.

An error is something that C++ or the library is sure to reject. Whatever is undecided is a note.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import astuple

from investigator.findings import Build, Candidate, Diagnostic, Site, Unread
from investigator.semantics.scopes import FunctionInstance
from investigator.semantics.state import Assertion
from investigator.survey.candidates import finish
from investigator.survey.instantiations import OpenUnit, drafts_of, undecided_instance
from investigator.survey.sources import Sources
from investigator.survey.units import variants
from investigator.survey.workers import evaluating
from investigator.survey.wrappers import WrapperFinder, listed_files, name_of
from investigator.syntax import ir
from investigator.trace.events import Trace
from investigator.trace.launches import function_of
from investigator.vocabulary import VOCABULARY

_SURE_ERRORS = ("too-many-initializers", "no-member")


def check_files(source_root: Path, build: Build, paths: list[Path]) -> list[Diagnostic]:
    files = listed_files(paths)
    with evaluating():
        sources = Sources(source_root, build, WrapperFinder)
        given = {name_of(sources.tree, file): str(file) for file in files}
        found: dict[Diagnostic, None] = {}
        seen: set[str] = set()
        for name in given:
            for preprocessed, cores in variants(sources, name) if name not in seen else ():
                seen.update(preprocessed.includes)
                found.update(dict.fromkeys(_Checker(OpenUnit(sources, preprocessed, cores), set(given)).run()))

    def shown(site: Site) -> Site:
        return Site(given.get(site.path, site.path), site.line)

    results = (
        Diagnostic(d.severity, d.code, d.message, shown(d.site), tuple((shown(s), t) for s, t in d.details))
        for d in found
    )
    return sorted(results, key=lambda d: (d.severity, d.site, d.code, d.message))


class _Checker:
    def __init__(self, unit: OpenUnit, given: set[str]) -> None:
        self.unit, self.given = unit, given
        self.lacks_submodule = any(item.kind == "submodule_header" for item in unit.preprocessed.unread)

    def _is_own(self, site: Site | None) -> bool:
        return site is not None and (site.path in self.given or os.path.isabs(site.path))

    def run(self) -> Iterator[Diagnostic]:
        unit = self.unit
        for item in (
            *unit.preprocessed.unread,
            *(item for parsed, _ in unit.unit.declared for item in parsed.unparsed),
        ):
            yield from self._unread(item)
        walked: set[ir.Node] = set()
        for instance in self._instances(walked):
            trace = Trace(instance)
            candidates = [finish(draft) for draft in drafts_of(unit, instance, trace)]
            walked.update(
                event.subject.function.declaration
                for events in (trace.outside, *trace.runs.values())
                for event in events.edges
            )
            found = [d for each in candidates for d in (*self._members(each), *self._fields(each))]
            yield from found
            # What goes wrong in the walk after one of these only follows from it.
            if not any(d.code in ("no-viable-specialization", "unrouted-copy") for d in found):
                yield from self._walk(trace)
        yield from self._names()

    def _instances(self, walked: set[ir.Node]) -> Iterator[FunctionInstance]:
        """Each launched entry; then each wrapper that none reaches, with its template parameters undecided."""
        unit = self.unit
        own = [function for function in unit.entries if self._is_own(function.declaration.site)]
        for function in own:
            yield from unit.instances(function)
        for _, declarations in reversed(unit.unit.declared):
            for declared in reversed(declarations):
                declaration = declared.declaration
                if (
                    isinstance(declaration, ir.Function)
                    and self._is_own(declaration.site)
                    and declaration not in walked
                ):
                    names_library = any(
                        word in name
                        for name in declaration.words
                        for word in VOCABULARY.role_words + VOCABULARY.library_namespaces
                    )
                    is_host = "__launch__" in declaration.words or any(
                        f.function.declaration is declaration for f in unit.launches.visited
                    )
                    wrapper = (
                        function_of(unit.ev, declared)
                        if declaration.lower_body and (names_library or declaration.marks) and not is_host
                        else None
                    )
                    instance = wrapper and undecided_instance(unit.ev, wrapper)
                    if instance and (names_library or wrapper in own):
                        yield instance

    def _unread(self, item: Unread) -> Iterator[Diagnostic]:
        site = item.site or Site(item.name, 1)
        if item.kind == "sdk_header":
            return
        if item.kind == "missing_header" and VOCABULARY.headers.library.search(item.name):
            yield Diagnostic("error", "missing-header", f"{item.name} is not in the checkout", site)
        elif item.kind == "submodule_header":
            first = next(other for other in self.unit.preprocessed.unread if other.reason == item.reason)
            message = f"{first.name} {item.reason}, so what it declares, and Tensor API routing, are not checked"
            yield Diagnostic("note", "absent-submodule", message, first.site or site)
        elif self._is_own(site) or item in self.unit.preprocessed.may_hold_rivals:
            yield Diagnostic("note", "undecided", f"{item.name}: {item.reason}", site)

    def _names(self) -> Iterator[Diagnostic]:
        undeclared = self.unit.ev.undeclared
        for name, site in undeclared.items():
            is_qualifier = any(other.startswith(f"{name}::") for other in undeclared)
            if (
                self._is_own(site)
                and not is_qualifier
                and name.partition("::")[0] in (*VOCABULARY.library_namespaces, *self.unit.ev.root.children)
            ):
                is_hidden = self.lacks_submodule and name.partition("::")[0] not in self.unit.ev.root.children
                message = f"{name} is not declared in any header of the checkout that this file includes"
                yield Diagnostic(
                    "note" if is_hidden else "error", "undecided" if is_hidden else "missing-name", message, site
                )

    def _walk(self, trace: Trace) -> Iterator[Diagnostic]:
        for events in (trace.outside, *trace.runs.values()):
            for (reason, code), site, guard, *_ in map(astuple, events.troubles):
                if self._is_own(site) and not guard.undecided:
                    is_sure = code in _SURE_ERRORS and not self.unit.preprocessed.may_hold_rivals
                    yield Diagnostic("error" if is_sure else "note", code if is_sure else "undecided", reason, site)
        anchor = (
            next((run.used_at for run in trace.runs.values() if self._is_own(run.used_at)), None)
            or trace.entry.declaration.site
        )
        for note in (*trace.notes, *(note for run in trace.runs.values() for note in run.notes)):
            if isinstance(note, Assertion) and note.holds is False and not self.unit.preprocessed.may_hold_rivals:
                failed = note.declaration
                yield Diagnostic(
                    "error",
                    "static-assert",
                    f"a static_assert fails: {failed.message}",
                    anchor,
                    ((failed.site, "asserted here"),),
                )

    def _members(self, candidate: Candidate) -> Iterator[Diagnostic]:
        anchor = next((m.used_at for m in candidate.members if self._is_own(m.used_at)), None) or candidate.entry.site
        rejected = {
            limit.statement.partition(" rejects")[0]
            for limit in candidate.limits
            if limit.classification == "explicit_rejection"
        }
        for member in candidate.members:
            rivals = tuple(
                (rival.reason_site, f"{rival.pattern}: {rival.reason}")
                for choice in member.choices
                for rival in choice.rivals
            )
            if member.status == "conflict" or (member.status == "unknown" and member.symbol in rejected and rivals):
                yield Diagnostic(
                    "error", "no-viable-specialization", f"{member.symbol}: {member.reason}", anchor, rivals
                )
            elif member.status == "unknown" and member.symbol and member.symbol not in rejected:
                yield Diagnostic("note", "undecided", f"{member.symbol}: {member.reason}", anchor)
        for call in candidate.api_calls:
            if call.status == "rejected":
                message = f"no routine takes this {call.api} ({call.effect}): {call.reason}"
                yield Diagnostic("error", "unrouted-copy", message, anchor, ((call.site, "called here"),))

    def _fields(self, candidate: Candidate) -> Iterator[Diagnostic]:
        own = [mapping for mapping in candidate.mappings if mapping.sites and self._is_own(mapping.sites[0])]
        lands = {(m.path.rpartition(".")[0], m.source.rpartition(".")[2], m.path.rpartition(".")[2]): m for m in own}
        for (struct, source, leaf), mapping in lands.items():
            other = lands.get((struct, leaf, source))
            is_crossed = other is not None and source < leaf and (struct, source, source) not in lands
            if is_crossed and other is not None:
                message = (
                    f"{mapping.source} lands in {mapping.path}, and {other.source} in {other.path}: the two are crossed"
                )
                yield Diagnostic("error", "crossed-fields", message, mapping.sites[0])
        readers = {read.path: read for read in reversed(candidate.reads) if read.direct}
        anchor = (
            next((m.used_at for m in reversed(candidate.members) if self._is_own(m.used_at)), None)
            or candidate.entry.site
        )
        for constant in candidate.constants:
            if constant.path in readers and constant.origin in ("member_default", "zeroed", "uninitialized"):
                left = f"left to its default, {constant.value}" if constant.value else "never set"
                yield Diagnostic(
                    "note",
                    "default-read",
                    f"{constant.path} is read, but {left}",
                    anchor,
                    ((readers[constant.path].site, "read here"),),
                )
