"""`object_readiness`: the first of blocked, unknown, partial and ready that applies."""

from collections.abc import Iterator

from investigator.assembly.graph import Assembly
from investigator.findings import Fact, QuestionKind
from investigator.inquiry.records import Readiness, Result
from investigator.inquiry.standard import Outcome
from investigator.ledger.recorded import Recorded

# These refuse an instantiation itself. Other rejections refuse some run-time values of a working one.
_COMPILE_TIME_KINDS = frozenset({"static_assert", "routing", "architecture"})


def judge_readiness(
    candidate: Recorded, assembly: Assembly, outcomes: dict[QuestionKind, Outcome], result: Result, needed: int
) -> tuple[Readiness, str]:
    """The readiness of the `needed` instantiations, and the reason when they are not ready."""

    def is_needed(fact: Fact) -> bool:
        return not fact.only or bool(candidate.subsets.mask(fact.only) & needed)

    found = candidate.found
    refusals = [(fact, reason) for fact, reason in _refusals(candidate) if is_needed(fact)]
    for member in found.members:
        if member.status == "conflict":
            return "blocked", f"the choice of the {member.role} is ambiguous"
    for fact, reason in refusals:
        if not fact.when:
            return "blocked", reason

    if not found.instantiations:
        return "unknown", "nothing instantiates this entry"
    for member in found.members:
        if member.status == "unknown":
            return "unknown", f"the {member.role} is undecided"
    if any(gap.role == "kernel_entry" for gap in assembly.gaps):
        return "unknown", "the entry's binding is undecided"
    if result == "unknown":
        return "unknown", "whether it meets the partition is undecided"
    for fact, reason in refusals:
        return "unknown", f"{reason}, if {fact.when}"
    if any(call.status == "unknown" and is_needed(call) for call in found.api_calls) or any(
        unknown.question == "api_routing" and is_needed(unknown) for unknown in found.unknowns
    ):
        return "unknown", "the routing of a Tensor API call is undecided"

    if still_open := [kind for kind, outcome in outcomes.items() if outcome.missing or outcome.needs_submodule]:
        return "partial", f"open questions: {', '.join(still_open)}"
    return "ready", ""


def _refusals(candidate: Recorded) -> Iterator[tuple[Fact, str]]:
    found = candidate.found
    for limit in found.limits:
        if limit.classification == "explicit_rejection" and limit.kind in _COMPILE_TIME_KINDS:
            yield limit, f"the source rejects it: {limit.statement}"
    for call in found.api_calls:
        if call.status == "rejected":
            yield call, f"no routing accepts a call of {call.api} in {call.caller}"
    for note in found.docs:
        if note.contradicts:
            yield note, f"the docs and the source disagree on {note.subject}"
