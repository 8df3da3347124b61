"""What every part of the report needs: the words, the candidates' numbers, citations and conditions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Protocol

from investigator.checkout.project import CHECKOUT_NAME
from investigator.findings import Role
from investigator.report import export_model as model
from investigator.report.conditions import Conditions, brief_condition
from investigator.report.language import wording
from investigator.report.markup import bullets, clipped, code, joined, link_target, table, text

Blocks = Iterator[str]

_LONGEST_INLINE_CONDITION = 48
_LONGEST_CONDITION = 400
_LONGEST_FILE_NAME = 32
_LINES_PER_FILE = 6
_FILES_PER_CITATION = 3
_LINK_LABEL = re.compile(r"\]\[([\w~-]+)\]")
_PLAIN_LABEL = re.compile(r"[\w~-]+", re.ASCII)
# Escaping spells out every control character, so only `when` can put this mark into a block.
_CONDITION_MARK = re.compile("\x00(\\d+)\x00")


class _Conditional(Protocol):
    @property
    def applies_when(self) -> str: ...


@dataclass
class Candidate:
    """A candidate that goes deep. Its evaluations share the witness and the members."""

    number: int
    evaluations: list[model.Evaluation] = field(default_factory=list)

    @property
    def first(self) -> model.Evaluation:
        return self.evaluations[0]

    @property
    def id(self) -> str:
        return self.first.candidate_id

    @cached_property
    def roles(self) -> dict[str, Role]:
        """The role of each member class that is alone in its role."""
        members = self.first.assembly_members
        counts = Counter(member.member_role for member in members)
        return {
            m.concrete_symbol: m.member_role for m in members if m.status == "resolved" and counts[m.member_role] == 1
        }


def in_checkout(path: str) -> str:
    return path.removeprefix(f"{CHECKOUT_NAME}/")


def _file_name(path: str) -> str:
    """Long names share their first words, so those go."""
    name = path.rpartition("/")[2]
    cut = name.find("_", len(name) - _LONGEST_FILE_NAME) if len(name) > _LONGEST_FILE_NAME else -1
    return f"…{name[cut + 1 :]}" if cut > 0 else name


def anchor(name: str) -> str:
    return f'<a id="{name}"></a>'


def number_ranges(numbers: Iterable[int]) -> str:
    ordered = enumerate(sorted(set(numbers)))
    runs = [[number for _, number in run] for _, run in groupby(ordered, lambda pair: pair[1] - pair[0])]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


class Page:
    def __init__(self, export: model.Export) -> None:
        self.export = export
        self.say = wording(export.metadata.settings.lang)
        self.evidence = {row.evidence_id: row for row in export.evidence_ledger}
        self.observations = {limit.observation_id: limit for limit in export.observations}
        self.unresolved = {fact.unresolved_fact_id: fact for fact in export.unresolved_source_facts}
        self.candidates: dict[str, Candidate] = {}
        for evaluation in export.candidate_evaluations:
            candidate = self.candidates.setdefault(evaluation.candidate_id, Candidate(len(self.candidates) + 1))
            candidate.evaluations.append(evaluation)
        self.specializations = {item.source_ref for item in export.catalog if item.is_specialization}
        self.fully_traced = {
            question.candidate_id
            for question in export.questions
            if question.question_kind == "tiling_flow"
            and question.assembly_status == "complete"
            and not question.unresolved_fact_id
        }
        self._links: dict[tuple[str | None, bool], str] = {}
        self._scopes: dict[str, Conditions] = {}
        self._conditions: dict[str, int] = {}

    def table(self, header_key: str, rows: Iterable[Sequence[str]]) -> str:
        return self.linked_table(self.say.header(header_key), rows)

    def linked_table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
        """A row that starts with a link to the same file as the row above does not name the file again."""
        body = [list(row) for row in rows]
        for column in range(len(header)):
            above = None
            for row in body:
                refs = _LINK_LABEL.findall(row[column])
                cited = [self.evidence[ref] for ref in refs if ref in self.evidence]
                if len(cited) == 1 and cited[0].canonical_path == above:
                    named = self.cite(cited[0].evidence_id)
                    if row[column].startswith(named):
                        row[column] = self.cite(cited[0].evidence_id, named=False) + row[column][len(named) :]
                above = cited[-1].canonical_path if cited else None
        return table(header, body)

    def some(self, parts: Iterable[str], most: int, separator: str = ", ") -> str:
        """The first distinct parts, and how many more the export has."""
        distinct = list(filter(None, dict.fromkeys(parts)))
        if len(distinct) > most + 1:
            distinct[most:] = [self.say("more", count=len(distinct) - most)]
        return separator.join(distinct)

    # Candidates

    def candidate_link(self, candidate_id: str) -> str:
        """Its number when it goes deep, else its ID."""
        candidate = self.candidates.get(candidate_id)
        return f"[{candidate.number}](#c{candidate.number})" if candidate else code(candidate_id)

    def candidate_list(self, candidate_ids: Iterable[str]) -> str:
        names = list(dict.fromkeys(candidate_ids))
        numbers = [self.candidates[name].number for name in names if name in self.candidates]
        if len(numbers) == len(self.candidates) > 2:
            listed = self.say("all_candidates", count=len(numbers))
        else:
            listed = number_ranges(numbers)
        return joined([listed, self.some((code(name) for name in names if name not in self.candidates), 3)], ", ")

    # Citations

    def cite(self, ref: str | None, *, named: bool = True) -> str:
        """A link to the line: `block.h:12`, or `L12` where the text beside it says which file."""
        link = self._links.get((ref, named))
        if link is None:
            row = self.evidence.get(ref or "")
            link = ""
            if row and _PLAIN_LABEL.fullmatch(row.evidence_id):
                place = text(_file_name(row.canonical_path)) + ":" if named else "L"
                link = f"[{place}{row.location.line}][{ref}]"
            self._links[ref, named] = link
        return link

    def cite_all(self, refs: Iterable[str | None], *, named: bool = True) -> str:
        """A link to the first line in each file, followed by the numbers of that file's other lines."""
        by_file: defaultdict[str, list[model.Evidence]] = defaultdict(list)
        for ref in dict.fromkeys(refs):
            if row := self.evidence.get(ref or ""):
                by_file[row.canonical_path].append(row)
        parts = []
        for first, *others in by_file.values():
            lines = [str(line) for line in sorted([row.location.line for row in others])]
            more = [f"+{len(lines) - _LINES_PER_FILE + 1}"] if len(lines) >= _LINES_PER_FILE else []
            link = self.cite(first.evidence_id, named=named or len(by_file) > 1)
            parts.append(", ".join([link, *lines[: _LINES_PER_FILE - 1], *more]))
        return self.some(parts, _FILES_PER_CITATION, "; ")

    def path_of(self, ref: str | None) -> str:
        row = self.evidence.get(ref or "")
        return in_checkout(row.canonical_path) if row else ""

    def link_definitions(self, body: str, checkout_link: str) -> str:
        """A definition for each link in use, labelled by its evidence ID."""
        used = set(_LINK_LABEL.findall(body))
        return "\n".join(
            f"[{name}]: {link_target(f'{checkout_link}/{in_checkout(row.canonical_path)}')}#L{row.location.line}"
            for name, row in self.evidence.items()
            if name in used
        )

    # Conditions

    def when(self, condition: str) -> str:
        """A condition to put after a fact. A long one gets a number, and is spelled out once."""
        condition = brief_condition(condition)
        if not condition:
            return ""
        if len(condition) <= _LONGEST_INLINE_CONDITION:
            return self.say("when", condition=code(condition))
        return self.say("when", condition=f"\x00{self._conditions.setdefault(condition, len(self._conditions))}\x00")

    def when_any(self, candidate_id: str, facts: Iterable[_Conditional]) -> str:
        """For a fact that was found under each of these conditions."""
        if candidate_id not in self._scopes:
            candidate = self.candidates.get(candidate_id)
            self._scopes[candidate_id] = Conditions(candidate.first.assembly_witness if candidate else None)
        return self.when(self._scopes[candidate_id].either(fact.applies_when for fact in facts))

    def assemble(self, blocks: Iterable[str]) -> str:
        """Join the blocks. Long conditions are numbered as they appear, and listed under their first use."""
        numbers: dict[str, int] = {}
        fresh: list[str] = []

        def numbered(mark: re.Match[str]) -> str:
            if mark[1] not in numbers:
                numbers[mark[1]] = len(numbers) + 1
                fresh.append(mark[1])
            return f"[W{numbers[mark[1]]}](#w{numbers[mark[1]]})"

        drafts = list(filter(None, blocks))
        conditions = list(self._conditions)
        finished = []
        for draft in drafts:
            finished.append(_CONDITION_MARK.sub(numbered, draft))
            if fresh:
                spelled = ((numbers[mark], clipped(conditions[int(mark)], _LONGEST_CONDITION)) for mark in fresh)
                finished.append(bullets(f"W{at}: {code(condition)} {anchor(f'w{at}')}" for at, condition in spelled))
                fresh.clear()
        return "\n\n".join(finished)
