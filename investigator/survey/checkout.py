"""Plan the survey of a whole checkout, and put its jobs' results together."""

import pickle
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from investigator.checkout.tree import HEADER_SUFFIXES, SOURCE_SUFFIXES, SourceTree
from investigator.findings import Build, Site, SourceFile, Survey, Unread
from investigator.survey.cache import JobCache
from investigator.survey.candidates import Draft, candidate_order, finish, link, merge_into
from investigator.survey.catalog import is_catalogued
from investigator.survey.results import JobResult
from investigator.survey.sources import Sources
from investigator.survey.workers import Job, Packed, Workers, evaluating

Progress = Callable[[int, int], None]
FEW_UNITS = 16  # with no more than this, one unit may be most of the work, so each is split in two
_INCLUDED_SOURCE = re.compile(rb'#[ \t]*include[ \t]*"([^"\n]+\.(?:cpp|cc|cxx|asc|cce))"')


def survey(source_root: Path | SourceTree, build: Build, progress: Progress | None = None) -> Survey:
    sources = Sources(source_root, build)
    with evaluating():
        cache = JobCache(sources)
        with closing(Workers(sources)) as workers:
            results = _run_jobs(sources, workers, cache, progress)
        cache.save()
        return _combine(sources, [pickle.loads(result.pickled) for result in results])


def _run_jobs(sources: Sources, workers: Workers, cache: JobCache, progress: Progress | None) -> list[Packed]:
    """Each source file and catalogued header; then each file with an entry that no source file reached."""
    every = sources.tree.code
    included, with_entries = _scan(sources, every)
    roots = [path for path in every if path.lower().endswith(SOURCE_SUFFIXES) and path not in included]
    shares = [(0, 2), (1, 2)] if len(roots) <= FEW_UNITS else [(0, 1)]
    jobs = [Job("unit", path, share) for path in roots for share in shares]
    units = len(jobs)
    jobs += [Job("catalog", path) for path in every if path.lower().endswith(HEADER_SUFFIXES) and is_catalogued(path)]
    results = _results(workers, cache, jobs, progress)
    reached = {path for result in results[:units] for path in result.reached}
    return results + _results(workers, cache, [Job("unit", path) for path in with_entries if path not in reached], None)


def _scan(sources: Sources, paths: list[str]) -> tuple[set[object], list[str]]:
    """The source files that another file includes, and the files that mention an entry."""
    included: set[object] = set()
    with_entries = []
    for path in paths:
        data = sources.tree.data(path)
        for name in _INCLUDED_SOURCE.findall(data) if path.lower().endswith(SOURCE_SUFFIXES) else ():
            included |= {sources.finder.find(path, name.decode(errors="replace"), False, True)} - {path}
        if b"__global__" in data:
            with_entries.append(path)
    return included, with_entries


def _results(workers: Workers, cache: JobCache, jobs: list[Job], progress: Progress | None) -> list[Packed]:
    known = [cache.get(job) for job in jobs]
    fresh = workers.run([job for job, data in zip(jobs, known, strict=True) if data is None])
    results = []
    for job, data in zip(jobs, known, strict=True):
        results.append(data or next(fresh))
        if data is None:
            cache.put(job, results[-1])
        if progress:
            progress(len(results), len(jobs))
    return results


def _combine(sources: Sources, results: list[JobResult]) -> Survey:
    drafts: dict[Any, Draft] = {}
    is_clean: dict[str, bool] = {}
    includes: dict[str, set[str]] = defaultdict(set)
    for result in results:
        for draft in result.drafts.values():
            merge_into(drafts, draft)
        for path, parsed_cleanly in result.parsed_cleanly.items():
            is_clean[path] = parsed_cleanly and is_clean.get(path, True)
        for path, included in result.includes.items():
            includes[path].update(included)
    for launch in (launch for result in results for launch in result.foreign_launches):
        link(list(drafts.values()), launch)
    candidates = sorted(map(finish, _witnessed(list(drafts.values()))), key=candidate_order)
    in_scope = {candidate.entry.site for candidate in candidates}
    skipped = {entry.site: entry for result in results for entry in result.skipped if entry.site not in in_scope}
    hidden = {item for result in results for item in result.hidden}
    return Survey(
        candidates=tuple(candidates),
        skipped_entries=tuple(skipped[site] for site in sorted(skipped)),
        catalog=tuple(sorted({item for result in results for item in result.catalog}, key=lambda i: (i.site, i.head))),
        files=tuple(
            SourceFile(p, sources.tree.digest(p), tuple(sorted(includes[p])), is_clean.get(p)) for p in sorted(includes)
        ),
        include_roots=tuple(sorted({root for result in results for root in result.include_roots})),
        hidden=tuple(sorted(hidden, key=lambda item: (item.macro, item.site, item.hides, item.flag))),
        unread=_first_of_each({*(item for result in results for item in result.unread), *sources.tree.skipped}),
        external_names=tuple(sorted({name for result in results for name in result.external_names})),
        unreached_files=tuple(SourceFile(p, sources.tree.digest(p)) for p in sources.tree.code if p not in includes),
    )


def _witnessed(drafts: list[Draft]) -> list[Draft]:
    """Without the drafts from units that only declare an entry which another unit launches."""
    strength = {"none": 0, "entry": 1}
    best: dict[Site, int] = defaultdict(int)
    for draft in drafts:
        best[draft.entry.site] = max(best[draft.entry.site], strength.get(draft.witness_kind, 2))
    return [draft for draft in drafts if strength.get(draft.witness_kind, 2) == best[draft.entry.site]]


def _first_of_each(unread: set[Unread]) -> tuple[Unread, ...]:
    """Each missing header once, at its first include; every other gap at its own line."""
    found: dict[Any, Unread] = {}
    for item in sorted(unread, key=lambda u: (u.kind, u.name, u.site or Site("", 0), u.reason)):
        place = item.site if item.kind in ("unparsed_region", "limit") else None
        found.setdefault((item.kind, item.name, item.reason, place), item)
    return tuple(found.values())
