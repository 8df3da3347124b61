"""A candidate as it stands in the ledger: its findings, with their IDs and evidence."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from investigator.findings import Candidate, Fact, QuestionKind, Site
from investigator.ledger.evidence import EvidenceBook
from investigator.ledger.identifiers import Namer, last_name
from investigator.ledger.subsets import Subsets


class _Sited(Protocol):
    @property
    def site(self) -> Site | None: ...


_S = TypeVar("_S", bound=_Sited)


class Recorded:
    """`tag` is the part of the candidate's ID that its members' and facts' IDs repeat."""

    def __init__(self, found: Candidate, tag: str, book: EvidenceBook) -> None:
        self.found = found
        self.tag = tag
        self.book = book
        self.id = f"{last_name(found.entry.symbol)}-{tag}"
        self.witness_id = f"W-{tag}"
        self.subsets = Subsets(found)
        self._namer = Namer()
        self.member_ids = [self.new_id("M", member.role) for member in found.members]
        self.field_ids: dict[str, str] = {}
        self._cited: defaultdict[QuestionKind, list[str | None]] = defaultdict(list)

    def new_id(self, letter: str, name: str) -> str:
        return self._namer.unique(f"{letter}-{self.tag}-{name}")

    def id_at(self, letter: str, evidence_id: str | None) -> str:
        """An ID for a fact that has no name of its own, after the line that it cites."""
        return self._namer.unique(f"{letter}-{self.tag}{(evidence_id or 'E')[1:]}")

    def applies_when(self, fact: Fact) -> str:
        return self.subsets.applies_when(self.subsets.mask(fact.only), fact.when) if fact.only else fact.when

    def cite(self, topic: QuestionKind, site: Site | None, statement: str) -> str | None:
        """Cite a line as evidence for one of the standard questions."""
        evidence_id = self.book.cite(site, statement)
        self._cited[topic].append(evidence_id)
        return evidence_id

    def cite_all(self, topic: QuestionKind, sites: Iterable[Site | None], statement: str) -> tuple[str, ...]:
        refs = tuple(dict.fromkeys(filter(None, [self.book.cite(site, statement) for site in sites])))
        self._cited[topic] += refs
        return refs

    def cite_each(
        self, topic: QuestionKind, facts: Sequence[_S], statement: Callable[[_S], str]
    ) -> Iterable[tuple[_S, str | None]]:
        """Each fact with the ID of its site. Most lines are cited already, so the statement is made on demand."""
        known, cite = self.book.ids.get, self.book.cite
        refs = [known(fact.site) or cite(fact.site, statement(fact)) for fact in facts]
        self._cited[topic] += refs
        return zip(facts, refs, strict=True)

    def evidence_for(self, topic: QuestionKind) -> tuple[str, ...]:
        return tuple(filter(None, dict.fromkeys(self._cited[topic])))

    def all_evidence(self) -> tuple[str, ...]:
        return tuple(filter(None, dict.fromkeys(ref for refs in self._cited.values() for ref in refs)))
