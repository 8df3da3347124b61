"""Reuse a job's result for as long as the files that it consulted are unchanged."""

from investigator.checkout.cache import CacheEntry
from investigator.checkout.tree import SourceTree
from investigator.findings import Build
from investigator.survey.workers import Job, Packed

Results = dict[Job, tuple[dict[str, str], Packed]]  # the consulted files' digests, and the result


class JobCache:
    def __init__(self, tree: SourceTree, build: Build) -> None:
        self._tree = tree
        self._entry = CacheEntry(tree, "jobs", build)
        self._stored: Results = self._entry.load() or {}
        self._kept: Results = {}

    def get(self, job: Job) -> Packed | None:
        if job not in self._stored or not self._tree.still_has(self._stored[job][0]):
            return None
        self._kept[job] = self._stored[job]
        return self._kept[job][1]

    def put(self, job: Job, result: Packed) -> None:
        self._kept[job] = {path: self._tree.digest(path) for path in result.consulted}, result

    def save(self) -> None:
        if self._kept != self._stored:
            self._entry.save(self._kept)
