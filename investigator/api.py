"""The public API: what the `investigate` command does, as functions.

result = investigate("path/to/project", brief="brief.yaml")
for evaluation in result.export.candidate_evaluations:
    print(evaluation.assembly_witness.entry_symbol, evaluation.assembly_status)
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from investigator.checkout.gate import Gate
from investigator.checkout.locate import locate, new_operator_note, require_writable
from investigator.checkout.project import Project
from investigator.checkout.publish import holding
from investigator.checkout.settings import Language
from investigator.checkout.tree import SourceTree
from investigator.checkout.verify import check_gate
from investigator.errors import InvestigatorError
from investigator.inquiry.answers import Answers
from investigator.inquiry.request import Request
from investigator.report.export import build_export, earlier_run
from investigator.report.export_model import Export
from investigator.run.inputs import Flags, settle_inputs
from investigator.run.outputs import Kept, Outputs, report_bytes
from investigator.run.receipt import Receipt
from investigator.run.starters import write_demo, write_starter_brief

__all__ = ["Export", "InvestigatorError", "Result", "investigate", "write_demo", "write_starter_brief"]

Progress = Callable[[str, int, int], None]  # phase, done, total


@dataclass(frozen=True)
class Result:
    """A finished run. Its files are `project.report`, `project.export` and `project.ledger`."""

    project: Project
    gate: Gate
    export: Export
    replaced: Export | None  # the export that this run replaced, to compare with
    kept: tuple[Kept, ...]
    notes: tuple[str, ...]  # what was reused or repaired; never in the report
    seconds: dict[str, float]  # by phase, in order


def investigate(
    project_root: str | Path = ".",
    *,
    operator: str | None = None,
    out_dir: str | Path | None = None,
    brief: str | Path | None = None,
    fresh: bool = False,
    target_chip: str | None = None,
    npu_arch: str | None = None,
    cann_version: str | None = None,
    include_dirs: Sequence[str | Path] = (),
    defines: Sequence[str] = (),
    lang: Language | None = None,
    progress: Progress | None = None,
) -> Result:
    """Read the project's checkout and write the report, the export and the ledger.

    Bad input raises `InvestigatorError` and writes nothing. A blocking source gate does not raise: the
    outputs say so, and so does `result.gate.blocking`. `progress` hears of each phase as it starts.
    """
    phases = _Phases(progress)
    with phases.timing("inputs"):
        project = locate(project_root, operator, out_dir)
        require_writable(project, project.out_dir)
        outputs = Outputs(project)
        flags = Flags(brief, target_chip, npu_arch, cann_version, include_dirs, defines, lang)
        inputs = settle_inputs(project, flags, None if fresh else outputs.previous)
        answers = _answers(project)
        notes = [*filter(None, [new_operator_note(project)]), *inputs.notes]
    with phases.timing("gate"):
        gate = check_gate(project)

    def request_after(old: Outputs) -> Request:
        earlier = earlier_run(old.export) if old.export and not fresh else None
        return Request(project, inputs.settings, gate, inputs.brief, answers, earlier)

    request = request_after(outputs)
    with phases.timing("listing"):
        tree = SourceTree(project.checkout)
        receipt = Receipt(tree, request, inputs.brief_file)
        is_unchanged = receipt.is_current() and not outputs.has_changed()
    if is_unchanged and outputs.export is not None:
        notes.append("Nothing has changed since the last run.")
        return Result(project, gate, outputs.export, None, (), tuple(notes), phases.seconds)
    with phases.timing("survey"):
        from investigator.inquiry.investigation import record_investigation
        from investigator.survey import survey

        found = survey(tree, inputs.settings.build, progress and partial(progress, "survey"))
    # The lock is taken after the survey, so that no worker process can inherit it and outlive a kill.
    with holding(project.out_dir):
        with phases.timing("ledger"):
            if outputs.has_changed():
                outputs = Outputs(project)
                request = request_after(outputs)
            ledger = record_investigation(found, request)
        with closing(ledger):
            with phases.timing("export"):
                export = build_export(ledger)
            with phases.timing("report"):
                report = report_bytes(project, export)
            with phases.timing("publish"):
                kept = outputs.replace(ledger, export, report, inputs.brief_file)
                receipt.save()
    if outputs.interrupted:
        notes.append("The files here were from different runs, as after an interruption. They now match.")
    return Result(project, gate, export, outputs.export, tuple(kept), tuple(notes), phases.seconds)


def _answers(project: Project) -> Answers:
    if not project.answers.exists():
        return Answers()
    from investigator.inquiry.answers_file import load_answers  # most runs need no YAML parser

    return load_answers(project.answers)


class _Phases:
    def __init__(self, progress: Progress | None) -> None:
        self.seconds: dict[str, float] = {}
        self._progress = progress

    @contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        if self._progress:
            self._progress(phase, 0, 1)
        started = time.perf_counter()
        yield
        self.seconds[phase] = time.perf_counter() - started
