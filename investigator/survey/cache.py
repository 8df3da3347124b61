"""Reuse a job's result for as long as the files that it consulted are unchanged.

A file also counts as changed when one of its includes now names another file, or when a page about it has changed.
"""

from investigator.checkout.cache import CacheEntry
from investigator.checkout.includes import Answers
from investigator.facts.fields.pages import Page
from investigator.survey.sources import Sources
from investigator.survey.workers import Job, Packed

Results = dict[Job, tuple[dict[str, str], Packed]]  # the consulted files' digests, and the result


class JobCache:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._entry = CacheEntry(sources.tree, "jobs", sources.tree.root, sources.build)
        saved: tuple[Results, Answers, dict[str, list[Page]]] = self._entry.load() or ({}, {}, {})
        self._stored, answers, pages = saved
        self._kept: Results = {}
        self._answers = {question: sources.finder.find(*question) for question in answers}
        self._affected = {question[0] for question, answer in answers.items() if answer != self._answers[question]}
        self._affected.update(path for path in {*pages, *sources.pages} if pages.get(path) != sources.pages.get(path))

    def get(self, job: Job) -> Packed | None:
        if job not in self._stored:
            return None
        digests, result = self._stored[job]
        if not self._affected.isdisjoint(digests) or not self._sources.tree.still_has(digests):
            return None
        self._kept[job] = digests, result
        return result

    def put(self, job: Job, result: Packed) -> None:
        self._answers.update(result.answers)
        digests = {path: self._sources.tree.digest(path) for path in result.consulted}
        self._kept[job] = digests, result._replace(consulted=set(), answers={})

    def save(self) -> None:
        if self._kept != self._stored or self._affected:
            files = self._sources.tree.files
            answers = {question: answer for question, answer in self._answers.items() if question[0] in files}
            self._entry.save((self._kept, answers, self._sources.pages))
