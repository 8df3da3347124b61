"""Investigate one translation unit: its entries, what launches them, and each instantiation."""

import gc
import re
from collections.abc import Iterator
from typing import Any

from investigator.findings import Site, SkippedEntry, Unread
from investigator.survey.candidates import Draft, join_cores, merge_into
from investigator.survey.instantiations import OpenUnit, drafts_of, uninstantiated_draft
from investigator.survey.reading import note_reading
from investigator.survey.results import JobResult
from investigator.survey.sources import Sources
from investigator.syntax import ir
from investigator.syntax.preprocessor import Preprocessed
from investigator.trace.launches import is_entry
from investigator.trace.walk import CORES
from investigator.vocabulary import VOCABULARY

_OUT_OF_SCOPE = "it reaches no kernel or block class"
_DEFINITION = re.compile(r"__global__[^;{]*\{")
_KERNEL_NAMESPACE = re.compile(r"Kernel\s*(?:::|\{)")


def investigate_unit(sources: Sources, path: str, share: tuple[int, int] = (0, 1)) -> JobResult:
    """`share` is (i, n): walk only the i-th of n slices of the instantiations, so that processes can split a unit."""
    result = JobResult()
    units = []
    for preprocessed, cores in variants(sources, path):
        holders = [file for file in preprocessed.files if any("__global__" in piece for piece in file.pieces)]
        launches_another = not all(_DEFINITION.search(sources.parse(file).text) for file in holders)
        if holders and (
            launches_another
            or _may_be_in_scope(sources, preprocessed)
            or any(sources.parse(file).unparsed for file in holders)
        ):
            units.append(OpenUnit(sources, preprocessed, cores))
            note_reading(result, sources, preprocessed, preprocessed.files)
            continue
        for file in holders:
            found = _entries_in(sources.parse(file).declarations)
            result.skipped += [SkippedEntry(name, site, _OUT_OF_SCOPE) for name, site in found]
        note_reading(result, sources, preprocessed, holders)
    _walk_share(units, share, result)
    for unit in units:
        result.external_names |= unit.ev.external_names
        result.foreign_launches += unit.foreign_launches()
        for why, site in unit.launches.limits:
            result.unread.append(Unread("limit", site.path, f"the search for launches stopped {why}", site))
    return result


def variants(sources: Sources, path: str) -> list[tuple[Preprocessed, tuple[str, ...]]]:
    """The unit preprocessed once, or once per core type if a condition tells them apart."""
    preprocessed = sources.preprocess(path)
    if not sources.depends_on_core(preprocessed):
        return [(preprocessed, tuple(CORES))]
    return [(preprocessed, ("AIC",)), (sources.preprocess(path, "AIV"), ("AIV",))]


def _walk_share(units: list[OpenUnit], share: tuple[int, int], result: JobResult) -> None:
    work: dict[tuple[Site, tuple[str, ...] | None], list[tuple[OpenUnit, Any]]] = {}
    for unit in units:
        for function in unit.entries:
            instances = unit.instances(function)
            for arguments, subject in instances.items() if instances else [(None, function)]:
                work.setdefault((function.declaration.site, arguments), []).append((unit, subject))
    index, count = share
    for (site, arguments), views in list(work.items())[len(work) * index // count : len(work) * (index + 1) // count]:
        drafts: list[list[Draft]] = [
            drafts_of(unit, subject) if arguments is not None else uninstantiated_draft(unit, subject)
            for unit, subject in views
        ]
        for draft in drafts[0] if len(drafts) == 1 else join_cores(*drafts):
            merge_into(result.drafts, draft)
        gc.collect(0)  # the walk's terms are garbage now
        if not any(drafts):
            function = views[0][1] if arguments is None else views[0][1].function
            result.skipped.append(SkippedEntry(function.qualified_name, site, _OUT_OF_SCOPE))


def _may_be_in_scope(sources: Sources, preprocessed: Preprocessed) -> bool:
    """A quick test that spares parsing a unit in which no class could have a role."""
    for file in preprocessed.files:
        for piece in file.pieces:
            if piece not in sources.memo:
                sources.memo[piece] = any(word in piece for word in VOCABULARY.role_words) or bool(
                    _KERNEL_NAMESPACE.search(piece)
                )
            if sources.memo[piece]:
                return True
    if any(
        item.kind in ("missing_header", "ambiguous_header") and item.site and item.site.path == preprocessed.root.path
        for item in preprocessed.unread
    ):
        return True
    return any(VOCABULARY.paths.library.search(file.path) for file in preprocessed.files)


def _entries_in(declarations: list[ir.Declaration]) -> Iterator[tuple[str, Site]]:
    for symbol, declaration in ir.flattened(declarations):
        if is_entry(declaration) and getattr(declaration, "lower_body", None):
            yield symbol, declaration.site
