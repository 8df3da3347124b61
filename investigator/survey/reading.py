"""Record what a job read, and what it could not."""

from collections.abc import Iterable

from investigator.survey.hidden import examine
from investigator.survey.results import JobResult
from investigator.survey.sources import Sources
from investigator.syntax.preprocessor import LiveFile, Preprocessed


def note_reading(result: JobResult, sources: Sources, preprocessed: Preprocessed, parsed: Iterable[LiveFile]) -> None:
    for arm in preprocessed.skipped:
        found = examine(sources, arm, preprocessed.macros)
        result.hidden += found.hidden
        result.skipped += found.skipped
        result.consulted.update(found.consulted)
    result.unread += preprocessed.unread
    result.include_roots |= preprocessed.include_roots
    for path, included in preprocessed.includes.items():
        result.includes[path] = included
        result.consulted.update(included)
    result.consulted.add(preprocessed.root.path)
    for file in parsed:
        unparsed = sources.parse(file).unparsed
        result.parsed_cleanly[file.path] = not unparsed and result.parsed_cleanly.get(file.path, True)
        result.unread += unparsed
