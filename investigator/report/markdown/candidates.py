"""Section 3: each deep candidate's assembly, then the other discoveries, the subjects and the catalog."""

from collections.abc import Iterator
from itertools import pairwise

from investigator.report import export_model as model
from investigator.report.markdown import discoveries
from investigator.report.markdown.instantiations import instantiation_blocks
from investigator.report.markdown.page import Blocks, Candidate, Page, anchor, number_ranges
from investigator.report.markdown.request import section_title
from investigator.report.markdown.sharing import Row, group_by
from investigator.report.markup import Flowchart, bullets, clipped, code, codes, joined, text, words
from investigator.report.short_forms import last_name, short_head

_TOPICS = ("fields", "tiling", "routes", "abi", "sync", "tensors", "buffers", "limits")
_MOST_WRAPPERS = 4
_LONGEST_HEAD = 200
_LONGEST_REASON = 300


def section(page: Page) -> Blocks:
    yield section_title(page, 3)
    if page.candidates:
        yield page.say("candidates_note")
    found = {discovery.discovery_id: discovery for discovery in page.export.discoveries}
    explained: dict[str, int] = {}
    for candidate in page.candidates.values():
        yield from _candidate(page, candidate, found, explained)
    yield from discoveries.not_deep(page)
    yield from discoveries.subjects(page)
    yield from discoveries.catalog(page)
    yield from discoveries.skipped_entries(page)


def _candidate(
    page: Page, candidate: Candidate, found: dict[str, model.Discovery], explained: dict[str, int]
) -> Blocks:
    say, evaluation, number = page.say, candidate.first, candidate.number
    witness = evaluation.assembly_witness
    yield f"### {say('candidate_title', number=number, id=code(candidate.id))} {anchor(f'c{number}')}"
    launches = page.cite_all(ref for row in witness.concrete_instantiation for ref in row.source_refs)
    refused = [row for row in witness.concrete_instantiation if row.refused_by_host_ref]
    facts = [
        words(
            say("witness", status=code(evaluation.assembly_status), kind=code(witness.witness_kind)),
            code(page.path_of(witness.entry_ref)),
        ),
        say("launched", sites=launches) if launches else "",
        *_gaps(page, evaluation),
        *(_standing(page, each, found.get(each.discovery_id)) for each in candidate.evaluations),
    ]
    if refused:
        sites = page.cite_all(row.refused_by_host_ref for row in refused)
        facts.append(say("refused", numbers=number_ranges(row.number for row in refused), sites=sites))
    facts.append(" · ".join(f"[{say(f'{topic}_title')}](#{topic}-{number})" for topic in _TOPICS))
    yield bullets(facts)
    yield _chain(page, evaluation)
    yield page.table(
        "members_header", (_member_row(page, each, number, explained) for each in evaluation.assembly_members)
    )
    yield from instantiation_blocks(page, evaluation)


def _gaps(page: Page, evaluation: model.Evaluation) -> Iterator[str]:
    """One cause often breaks several links."""
    for reason, gaps in group_by(evaluation.structural_gaps, lambda gap: gap.reason).items():
        sites = page.cite_all(ref for gap in gaps for ref in gap.source_refs)
        why = words(page.say.sentence(clipped(reason, _LONGEST_REASON)), sites)
        yield page.say("gap", role=codes(gap.member_role for gap in gaps), reason=why)


def _standing(page: Page, evaluation: model.Evaluation, found: model.Discovery | None) -> str:
    say = page.say
    reason = evaluation.readiness_reason
    readiness = say("readiness", value=code(evaluation.object_readiness)) + (
        reason and f": {say.sentence(clipped(reason, _LONGEST_REASON))}"
    )
    if evaluation.partition_id is None or found is None:
        return readiness
    result = say(
        "against",
        partition=text(evaluation.partition_id),
        result=words(code(evaluation.candidate_result), page.when(found.applies_when)),
        why=page.some(map(say.sentence, found.applicability_observations), 6, "; "),
    )
    return f"{result} {readiness}"


def _chain(page: Page, evaluation: model.Evaluation) -> str:
    """Entry, wrappers, kernel and the kernel's members. A dotted edge leads to a member that is undecided."""
    chart = Flowchart()
    present = [member for member in evaluation.assembly_members if member.status != "not_applicable"]
    by_role = group_by(present, lambda member: member.member_role)

    def node(member: model.Member) -> str:
        name = last_name(member.concrete_symbol) if member.status == "resolved" else member.status
        return chart.node(member.member_id, page.say(member.member_role), name)

    def first(*roles: str) -> model.Member | None:
        return next((member for role in roles for member in present if member.member_role == role), None)

    for entry in by_role.get("kernel_entry", ()):
        node(entry)
    for member in present:
        if member.member_role == "kernel_entry":
            continue
        if member.member_role == "kernel_specialization":
            owner = first("kernel_entry")
        elif member.member_role == "policy_and_specialization":
            owner = first("block_mmad", "kernel_specialization", "kernel_entry")
        else:
            owner = first("kernel_specialization", "kernel_entry")
        stops = [node(owner)] if owner else []
        if owner and member.member_role == "kernel_specialization":
            wrappers = _wrappers(evaluation.call_chain, owner.member_id, member.member_id)
            stops += [chart.node(name, last_name(name)) for name in wrappers]
        stops.append(node(member))
        for start, end in pairwise(stops):
            chart.edge(start, end, dotted=end == stops[-1] and member.status != "resolved")
    return chart.render()


def _wrappers(calls: tuple[model.Call, ...], entry_id: str, kernel_id: str) -> list[str]:
    """The functions on the shortest way from the entry to the kernel."""
    calls_from = group_by(calls, lambda call: call.caller_id)
    ways: dict[str, list[str]] = {entry_id: []}
    pending = [entry_id]
    for caller in pending:
        for call in calls_from.get(caller, ()):
            if call.callee_id == kernel_id:
                way = ways[caller]
                return way if len(way) <= _MOST_WRAPPERS else [*way[:2], "...", way[-1]]
            if call.callee_role is None and call.callee_id not in ways:
                ways[call.callee_id] = [*ways[caller], call.callee]
                pending.append(call.callee_id)
    return []


def _member_row(page: Page, member: model.Member, number: int, explained: dict[str, int]) -> Row:
    say = page.say
    if member.status == "resolved":
        what = code(member.concrete_symbol)
        why = say("schedule", type=code(member.schedule_type)) if member.schedule_type else ""
    else:
        status = code(member.status)
        what = words(status if member.status == "not_applicable" else f"**{status}**", code(member.concrete_symbol))
        why = say.sentence(member.reason) if member.status == "not_applicable" else ""  # else its gap says
    if member.rivals or (member.status == "resolved" and member.source_ref in page.specializations):
        choice = _choice(page, member)
        earlier = explained.setdefault(f"{member.source_ref} {choice}", number) if member.source_ref else number
        why = joined([why, choice if earlier == number else say("chosen_as_in", link=f"[{earlier}](#c{earlier})")])
    return say(member.member_role), what, page.cite(member.source_ref or member.used_at_ref), why


def _choice(page: Page, member: model.Member) -> str:
    """The pattern that matched and how its rivals lost. Those that leave the choice open are named."""
    say = page.say
    verdicts = group_by(member.rivals, lambda rival: rival.verdict)
    counts = (
        say(f"rivals_{verdict}", count=len({(rival.source_ref, rival.pattern) for rival in rivals}))
        for verdict, rivals in verdicts.items()
    )
    lines = [say("rivals", counts=joined(counts, ", "))] if verdicts else []
    if member.status == "resolved":
        head = short_head(member.specialization, (name for choice in member.choices[:1] for name, _ in choice.bindings))
        lines.insert(0, say("chosen", head=code(clipped(head, _LONGEST_HEAD))))
    open_rivals = (
        words(page.cite(rival.reason_ref or rival.source_ref), say.sentence(clipped(rival.reason, _LONGEST_HEAD)))
        for rival in member.rivals
        if rival.verdict in ("ambiguous", "undecided")
    )
    return joined([*lines, page.some(open_rivals, 3, "; ")])
