"""Investigate one translation unit: its entries, what launches them, and each instantiation."""

import gc
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from investigator.findings import Site, SkippedEntry, Unread
from investigator.semantics.scopes import Function, FunctionInstance
from investigator.survey.candidates import join_cores, merge_into
from investigator.survey.instantiations import OpenUnit, uninstantiated_draft
from investigator.survey.reading import note_reading
from investigator.survey.results import JobResult
from investigator.survey.siblings import Siblings, family_of
from investigator.survey.sources import Sources
from investigator.syntax import ir
from investigator.syntax.preprocessor import Preprocessed
from investigator.trace.launches import is_entry
from investigator.trace.walk import CORES
from investigator.vocabulary import VOCABULARY

_MOST_YOUNG_OBJECTS = 200_000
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
        unit.release()
    return result


def variants(sources: Sources, path: str) -> list[tuple[Preprocessed, tuple[str, ...]]]:
    """The unit preprocessed once, or once per core type if a condition tells them apart."""
    preprocessed = sources.preprocess(path)
    if not sources.depends_on_core(preprocessed):
        return [(preprocessed, tuple(CORES))]
    return [(preprocessed, ("AIC",)), (sources.preprocess(path, "AIV"), ("AIV",))]


def _walk_share(units: list[OpenUnit], share: tuple[int, int], result: JobResult) -> None:
    work = _work(units)
    index, count = share
    work = work[len(work) * index // count : len(work) * (index + 1) // count]
    instances: dict[tuple[OpenUnit, Function], list[FunctionInstance]] = {}
    for unit, function, instance in (view for views in work for view in views):
        instances.setdefault((unit, function), []).extend(filter(None, [instance]))
    siblings = {key: Siblings(key[0], own) for key, own in instances.items()}
    for views in work:
        drafts = [
            siblings[unit, function].drafts(instance) if instance else uninstantiated_draft(unit, function)
            for unit, function, instance in views
        ]
        for draft in drafts[0] if len(drafts) == 1 else join_cores(*drafts):
            merge_into(result.drafts, draft)
        for unit in units:
            unit.release_walks()
        if gc.get_count()[0] > _MOST_YOUNG_OBJECTS:
            gc.collect(0)  # the few cycles that releasing leaves
        if not any(drafts):
            function = views[0].function
            result.skipped.append(SkippedEntry(function.qualified_name, function.declaration.site, _OUT_OF_SCOPE))


class _View(NamedTuple):
    """An instantiation, or an entry that has none, as one preprocessing sees it."""

    unit: OpenUnit
    function: Function
    instance: FunctionInstance | None


def _work(units: list[OpenUnit]) -> list[list[_View]]:
    """The views of each instantiation. Those that may share a walk are neighbours, and so mostly in one share."""
    families: dict[Any, dict[Any, list[_View]]] = {}
    for unit in units:
        for function in unit.entries:
            instances: Sequence[FunctionInstance | None] = unit.instances(function)
            for instance in instances or [None]:
                family = families.setdefault((function.qualified_name, instance and family_of(instance)), {})
                key = function.declaration.site, instance and unit.arguments(instance)
                family.setdefault(key, []).append(_View(unit, function, instance))
    return [views for family in families.values() for views in family.values()]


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
