"""What one investigation is asked, and what it must remember of the one that it replaces."""

from dataclasses import dataclass, field

from investigator.checkout.gate import Gate
from investigator.checkout.project import Project
from investigator.checkout.settings import Settings
from investigator.errors import InvestigatorError
from investigator.inquiry.answers import Answers
from investigator.inquiry.brief import Brief, Supplement


@dataclass(frozen=True)
class Earlier:
    """The report being replaced: see `report.export.earlier_run`."""

    supplement: Supplement | None
    same_source: bool  # its supplement was made on unchanged facts
    candidate_ids: frozenset[str]
    evidence_ids: frozenset[str]


@dataclass(frozen=True)
class Request:
    """Making one checks the supplement, so make it before the survey: a second, different one is bad input."""

    project: Project
    settings: Settings
    gate: Gate
    brief: Brief | None = None
    answers: Answers = field(default_factory=Answers)
    earlier: Earlier | None = None

    def __post_init__(self) -> None:
        sent = self.brief.supplement_scope if self.brief else None
        if sent and self.earlier and self.earlier.supplement not in (None, sent):
            raise InvestigatorError(
                "second-supplement",
                "this report has had its one supplement, and the brief's `supplement_scope` is a different one\n"
                "Repeat the first one, or start a new investigation with --fresh.",
            )

    @property
    def supplement(self) -> Supplement | None:
        """A report keeps its supplement even when a later brief leaves it out."""
        if self.brief is None:
            return None
        return self.brief.supplement_scope or (self.earlier.supplement if self.earlier else None)
