"""Run the survey's jobs on every core. A job's result depends on the checkout alone, never on its process."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Literal, NamedTuple

from investigator.checkout.includes import Answers
from investigator.errors import InvestigatorError
from investigator.findings import Unread
from investigator.survey.catalog import catalogue_header
from investigator.survey.instantiations import internal_failure
from investigator.survey.results import JobResult
from investigator.survey.sources import Sources
from investigator.survey.units import investigate_unit

RECURSION_LIMIT = 9_000  # room for the stated template and call depths, yet within an 8 MiB stack
MAX_WORKERS = 8  # each parses the shared headers again, so more only costs memory
MIN_PARALLEL_BYTES = 20_000  # less source than this is done before a pool has started
_sources: Sources | None = None


class Job(NamedTuple):
    kind: Literal["unit", "catalog"]
    path: str
    share: tuple[int, int] = (0, 1)


class Packed(NamedTuple):
    """A JobResult, kept small until the workers have given their memory back."""

    consulted: set[str]
    reached: set[str]
    answers: Answers  # to the includes that this process had not met before
    pickled: bytes

    @classmethod
    def of(cls, result: JobResult, sources: Sources) -> "Packed":
        return cls(set(result.consulted), set(result.includes), sources.finder.take_answers(), pickle.dumps(result))


@contextmanager
def evaluating() -> Iterator[None]:
    """Deep recursion allowed, and the cyclic collector off: it would spend most of a run rescanning the IR."""
    limit, was_collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if was_collecting:
            gc.enable()


class Workers:
    """Forked processes, started when first worth it. Elsewhere than Linux, jobs run in this process."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._pool: ProcessPoolExecutor | None = None

    def run(self, jobs: list[Job]) -> Iterator[Packed]:
        """Each job's result, in order."""
        count = min(len(os.sched_getaffinity(0)), MAX_WORKERS, len(jobs)) if sys.platform == "linux" else 1
        if self._pool is None and count > 1 and sum(self._sources.tree.size(j.path) for j in jobs) > MIN_PARALLEL_BYTES:
            self._pool = ProcessPoolExecutor(
                count, multiprocessing.get_context("fork"), _start_worker, (self._sources,)
            )
        try:
            yield from self._pool.map(_run, jobs) if self._pool else (_run(job, self._sources) for job in jobs)
        except BrokenProcessPool as error:
            message = "A worker process was killed, perhaps for lack of memory. Nothing was written; run again."
            raise InvestigatorError("worker-killed", message) from error

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)


def _start_worker(sources: Sources) -> None:
    global _sources
    _sources = sources
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)


def _run(job: Job, sources: Sources | None = None) -> Packed:
    sources = sources or _sources
    assert sources is not None
    sources.turn_to(job.path)
    if job.kind == "unit":
        gc.collect(1)  # the last unit's evaluator is garbage now, and everything older is shared IR
    try:
        result = (
            catalogue_header(sources, job.path)
            if job.kind == "catalog"
            else investigate_unit(sources, job.path, job.share)
        )
        return Packed.of(result, sources)
    except Exception as error:  # one file's failure must not cost the rest of the survey
        unread = Unread("unreadable_file", job.path, internal_failure(error))
        return Packed.of(JobResult(unread=[unread], consulted=sources.tree.files), sources)


# CPython maps and unmaps a 16 KiB chunk of its frame stack whenever a call crosses a chunk's end, which
# the evaluator's deep recursion does constantly (15% of a run). One oversized frame reserves a large chunk.
_run.__code__ = _run.__code__.replace(co_stacksize=1 << 17)
