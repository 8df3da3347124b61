"""What one job of the survey found, as plain data that processes and the cache can exchange."""

from dataclasses import dataclass, field
from typing import Any

from investigator.findings import CatalogItem, HiddenCode, SkippedEntry, Unread
from investigator.survey.candidates import Draft, ForeignLaunch


@dataclass
class JobResult:
    drafts: dict[Any, Draft] = field(default_factory=dict)
    foreign_launches: list[ForeignLaunch] = field(default_factory=list)
    skipped: list[SkippedEntry] = field(default_factory=list)
    catalog: list[CatalogItem] = field(default_factory=list)
    hidden: list[HiddenCode] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    includes: dict[str, list[str]] = field(default_factory=dict)  # of each file that was preprocessed
    parsed_cleanly: dict[str, bool] = field(default_factory=dict)  # of each file that was parsed
    include_roots: set[str] = field(default_factory=set)
    external_names: set[str] = field(default_factory=set)
    consulted: set[str] = field(default_factory=set)  # every file whose text the result depends on
