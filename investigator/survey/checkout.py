"""Plan the survey of a whole checkout, and put its units' results together."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from investigator.checkout.tree import HEADER_SUFFIXES, SOURCE_SUFFIXES, UnreadableError, digest_of
from investigator.findings import Build, Site, SourceFile, Survey, Unread
from investigator.survey.candidates import Draft, candidate_order, finish, merge_into
from investigator.survey.catalog import is_catalogued
from investigator.survey.entries import UnitResult
from investigator.survey.sources import Sources
from investigator.survey.workers import Job, run_jobs

_INCLUDED_SOURCE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+\.(?:cpp|cc|cxx|asc|cce))"', re.MULTILINE)


def survey(source_root: Path, build: Build, progress: Callable[[int, int], None] | None = None) -> Survey:
    sources = Sources(source_root, build)
    headers = sources.tree.with_suffix(HEADER_SUFFIXES)
    jobs = [Job("unit", path) for path in _roots(sources)] + [
        Job("catalog", path) for path in headers if is_catalogued(path)
    ]
    results = run_jobs(sources, jobs, progress)
    reached = {path for job, result in results if job.kind == "unit" for path in result.files}
    orphans = [
        Job("unit", path)
        for path in sources.tree.with_suffix(HEADER_SUFFIXES + SOURCE_SUFFIXES)
        if path not in reached and "__global__" in _text(sources, path)
    ]
    return _combine(sources, [result for _, result in results + run_jobs(sources, orphans, None)])


def _text(sources: Sources, path: str) -> str:
    try:
        return sources.tree.text(path)
    except UnreadableError:
        return ""


def _roots(sources: Sources) -> list[str]:
    """The source files that no other source file includes."""
    paths = sources.tree.with_suffix(SOURCE_SUFFIXES)
    included = set()
    for path in paths:
        names = _INCLUDED_SOURCE.findall(_text(sources, path))
        included |= {sources.finder.find(path, name, False, True) for name in names} - {path}
    return [path for path in paths if path not in included]


def _combine(sources: Sources, results: list[UnitResult]) -> Survey:
    drafts: dict[Any, Draft] = {}
    files: dict[str, bool | None] = {}
    includes: dict[str, set[str]] = defaultdict(set)
    for result in results:
        for draft in result.drafts.values():
            merge_into(drafts, draft)
        for path, is_clean in result.files.items():
            known = files.get(path)
            files[path] = is_clean if known is None else known and is_clean is not False
        for includer, included in result.edges:
            includes[includer].add(included)
    launched = {d.entry.site for d in drafts.values() if d.witness_kind not in ("entry", "none")}
    instantiated = {d.entry.site for d in drafts.values() if d.instantiations}
    kept = [
        d
        for d in drafts.values()
        if d.witness_kind not in ("entry", "none")
        or d.entry.site not in (launched if d.instantiations else instantiated)
    ]
    candidates = sorted(map(finish, kept), key=candidate_order)
    in_scope = {candidate.entry.site for candidate in candidates}
    skipped = {entry.site: entry for result in results for entry in result.skipped if entry.site not in in_scope}
    return Survey(
        candidates=tuple(candidates),
        skipped_entries=tuple(skipped[site] for site in sorted(skipped)),
        catalog=tuple(
            sorted({item for result in results for item in result.catalog}, key=lambda item: (item.site, item.head))
        ),
        files=tuple(
            SourceFile(p, digest_of(sources.tree.root / p), tuple(sorted(includes[p])), files[p]) for p in sorted(files)
        ),
        include_roots=tuple(sorted({root for result in results for root in result.include_roots})),
        hidden=tuple(
            sorted(
                {item for result in results for item in result.hidden}, key=lambda h: (h.macro, h.site, h.hides, h.flag)
            )
        ),
        unread=_first_of_each(sources, [item for result in results for item in result.unread]),
        external_names=tuple(sorted({name for result in results for name in result.external_names})),
    )


def _first_of_each(sources: Sources, unread: list[Unread]) -> tuple[Unread, ...]:
    """Each missing header once, at its first include; every other gap at its own line."""
    found: dict[Any, Unread] = {}
    for item in sorted(
        {*unread, *sources.tree.skipped}, key=lambda u: (u.kind, u.name, u.site or Site("", 0), u.reason)
    ):
        found.setdefault(
            (item.kind, item.name, item.reason, item.site if item.kind in ("unparsed_region", "limit") else None), item
        )
    return tuple(found.values())
