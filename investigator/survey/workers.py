"""Run the survey's jobs."""

import gc
import sys
from collections.abc import Callable
from typing import Literal, NamedTuple

from investigator.survey.catalog import catalogue_header
from investigator.survey.entries import UnitResult, investigate_unit
from investigator.survey.sources import Sources


class Job(NamedTuple):
    kind: Literal["unit", "catalog"]
    path: str


def run_jobs(
    sources: Sources, jobs: list[Job], progress: Callable[[int, int], None] | None
) -> list[tuple[Job, UnitResult]]:
    sys.setrecursionlimit(20_000)
    gc.disable()
    results = []
    for job in jobs:
        results.append(
            (job, investigate_unit(sources, job.path) if job.kind == "unit" else catalogue_header(sources, job.path))
        )
        gc.collect(0)
        if progress:
            progress(len(results), len(jobs))
    gc.enable()
    return results
