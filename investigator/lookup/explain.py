"""Show why each member's definition was selected: its bound arguments, and why each rival lost.

Invariant: arguments that vary are shown as whole combinations, never as a list of values for each parameter.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from investigator.errors import InvestigatorError
from investigator.lookup.citing import Citer, decoded
from investigator.lookup.parameters import matching_candidates
from investigator.lookup.reader import Ledger, nearest_names
from investigator.lookup.results import Node

SHOWN_BY_DEFAULT = 6

ROLES = {
    "entry": "kernel_entry",
    "kernel": "kernel_specialization",
    "policy": "policy_and_specialization",
    "mmad": "block_mmad",
    "scheduler": "block_scheduler",
    "epilogue": "optional_epilogue",
    "prologue": "optional_prologue",
    "params": "tilingdata_params_and_tiling_entry",
}


class _Choice(NamedTuple):
    id: int
    concrete_type: str
    bindings: tuple[tuple[str, str], ...]
    when: str


def explain_candidate(
    ledger: Ledger, candidate: str, role: str = "", *, instantiation: int | None = None, everything: bool = False
) -> list[Node]:
    """A tree for each candidate that the name matches.

    `instantiation` keeps what holds for the one of that number. Long lists of combinations and of reasons
    are cut short, with a count of the rest, unless `everything` is set.
    """
    role = _role(role) if role else ""
    candidates = matching_candidates(ledger, candidate)
    if instantiation is not None:
        counts = dict(ledger.rows("SELECT candidate_id, count(*) FROM instantiations GROUP BY candidate_id"))
        most = max((counts.get(each, 0) for each in candidates), default=0)
        candidates = [each for each in candidates if 1 <= instantiation <= counts.get(each, 0)]
        if not candidates:
            raise InvestigatorError(
                "no-such-instantiation",
                f"{candidate} has no instantiation {instantiation}; it has {most}.\n"
                "`investigate query instantiations CANDIDATE` lists them.",
            )
    citer = Citer(ledger)
    return [
        citer.candidate(each, _Explainer(ledger, citer, each, instantiation, everything).members(role))
        for each in candidates
    ]


def _role(typed: str) -> str:
    for short, role in ROLES.items():
        if typed.casefold().replace("-", "_") in (short, role, role.replace("_", "")):
            return role
    nearest = nearest_names(typed, [*ROLES, *ROLES.values()])
    raise InvestigatorError("no-such-role", f'There is no role "{typed}".{nearest}\nRoles: {", ".join(ROLES)}')


class _Explainer:
    def __init__(self, ledger: Ledger, citer: Citer, candidate: str, number: int | None, everything: bool) -> None:
        self._ledger = ledger
        self._citer = citer
        self._node = citer.node
        self._candidate = candidate
        self._number = number
        self._everything = everything
        self._members = ledger.rows(
            """SELECT m.id, m.role, m.status, m.symbol, m.specialization, m.schedule_type, m.reason, m.evidence_id,
                m.used_evidence_id
            FROM assembly_members AS m WHERE m.candidate_id = :id ORDER BY m.rowid""",
            id=candidate,
        )
        self._choices: defaultdict[str, list[_Choice]] = defaultdict(list)
        for member, choice, type_, bindings, when, subset in ledger.rows(
            """SELECT member_id, id, concrete_type, bindings, applies_when, subset_id
            FROM choices WHERE candidate_id = :id ORDER BY id""",
            id=candidate,
        ):
            if self._holds(subset):
                self._choices[member].append(_Choice(choice, type_, tuple(map(tuple, decoded(bindings))), when))
        self._rivals: defaultdict[str, dict[tuple[str, str], list[Node]]] = defaultdict(dict)
        for member, pattern, ref, verdict, reason, reason_ref, when, subset in ledger.rows(
            """SELECT member_id, pattern, evidence_id, verdict, reason, reason_evidence_id, applies_when, subset_id
            FROM rivals WHERE candidate_id = :id ORDER BY verdict = 'rejected', rowid""",
            id=candidate,
        ):
            if self._holds(subset):
                loss = self._node(verdict, reason, None if reason_ref == ref else reason_ref, when=when)
                self._rivals[member].setdefault((pattern, ref), []).append(loss)
        # A kernel's arguments repeat its members' types. Where those vary, the member's own part shows how.
        self._varying = {
            choice.concrete_type: f"{symbol}<...>, its {role}"
            for member, role, _, symbol, *_ in self._members
            if len(self._choices[member]) > 1 and not everything
            for choice in self._choices[member]
        }

    def _holds(self, subset: int | None) -> bool:
        return self._number is None or subset is None or self._number in self._citer.numbers(subset)

    def members(self, wanted: str) -> Iterator[Node]:
        gaps = self._ledger.rows(
            "SELECT role, reason, evidence_ids FROM structural_gaps WHERE candidate_id = :id", id=self._candidate
        )
        for member, role, status, symbol, head, schedule, reason, ref, used_ref in self._members:
            if wanted not in ("", role):
                continue
            shown = {None, ref, used_ref, *(rival_ref for _, rival_ref in self._rivals[member])}
            own_gaps = [
                self._node("see", "", gap_ref) if why == reason else self._node("gap", why, gap_ref)
                for gap_role, why, refs in gaps
                for gap_ref in decoded(refs) or [None]
                if gap_role == role and not (why == reason and gap_ref in shown)
            ]
            if role == "kernel_entry" and not wanted and status == "resolved" and not own_gaps:
                continue  # the candidate's own line
            children = [
                *([self._node("definition", head)] if "<" in head else []),
                *([self._node("schedule", schedule)] if schedule else []),
                *([self._node("named at", "", used_ref)] if used_ref not in (None, ref) else []),
                *self._arguments(self._choices[member], resolved=status == "resolved"),
                *(
                    self._node("rival", pattern, rival_ref, children=self._cut(losses, "reasons"))
                    for (pattern, rival_ref), losses in self._rivals[member].items()
                ),
                *own_gaps,
            ]
            detail = "" if status == "resolved" else f"{status}: {reason}" if reason else status
            yield self._node(role, symbol, ref, detail=detail, children=children)

    def _arguments(self, choices: list[_Choice], *, resolved: bool) -> list[Node]:
        if not resolved:
            return self._cut([self._node("type", each.concrete_type, when=each.when) for each in choices], "types")
        if not choices:
            return []
        shortened = [[(name, self._varying.get(value, value)) for name, value in each.bindings] for each in choices]
        common = [pair for pair in shortened[0] if all(pair in bindings for bindings in shortened)]
        combinations: defaultdict[str, list[str]] = defaultdict(list)
        for choice, bindings in zip(choices, shortened, strict=True):
            if differing := [f"{name} = {value}" for name, value in bindings if (name, value) not in common]:
                combinations[", ".join(differing)].append(choice.when)
        varying = [
            self._node("binds", text, when=whens[0] if len(whens) == 1 else " or ".join(f"({w})" for w in whens))
            for text, whens in combinations.items()
        ]
        return [*(self._node("binds", f"{n} = {value}") for n, value in common), *self._cut(varying, "combinations")]

    def _cut(self, nodes: list[Node], what: str) -> list[Node]:
        if self._everything or len(nodes) <= SHOWN_BY_DEFAULT + 1:
            return nodes
        rest = f"{len(nodes) - SHOWN_BY_DEFAULT} {what}"
        return [*nodes[:SHOWN_BY_DEFAULT], self._node("more", rest, detail="ask for all, or for one instantiation")]
