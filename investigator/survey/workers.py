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
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Literal, NamedTuple

from investigator.survey.catalog import catalogue_header
from investigator.survey.sources import Sources
from investigator.survey.units import investigate_unit

RECURSION_LIMIT = 30_000  # room for the stated template and call depths
MAX_WORKERS = 8  # each parses the shared headers again, so more only costs memory
MIN_PARALLEL_BYTES = 20_000  # less source than this is done before a pool has started
_sources: Sources | None = None


class Job(NamedTuple):
    kind: Literal["unit", "catalog"]
    path: str
    share: tuple[int, int] = (0, 1)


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


def run_jobs(sources: Sources, jobs: list[Job]) -> Iterator[bytes]:
    """Each job's pickled JobResult, in order."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(cores, MAX_WORKERS, len(jobs))
    if count < 2 or sum(sources.tree.size(job.path) for job in jobs) < MIN_PARALLEL_BYTES:
        yield from (_run(job, sources) for job in jobs)
        return
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(count, context, _start_worker, (sources,))
    try:
        yield from pool.map(_run, jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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


def _run(job: Job, sources: Sources | None = None) -> bytes:
    sources = sources or _sources
    assert sources is not None
    with evaluating():
        if job.kind == "catalog":
            return pickle.dumps(catalogue_header(sources, job.path))
        result = pickle.dumps(investigate_unit(sources, job.path, job.share))
        gc.collect(0)  # a unit's evaluator is garbage now, and everything older is shared IR
        return result
