"""The report's first screen: the gate, the answer to the brief, a row per candidate, and what is open."""

import re
from collections import Counter

from investigator.report import export_model as model
from investigator.report.markdown.instantiations import dtypes_and_layouts, kinds
from investigator.report.markdown.page import Blocks, Candidate, Page
from investigator.report.markdown.sharing import Row, group_by
from investigator.report.markup import BREAK, bullets, clipped, code, joined, text, words
from investigator.report.results import partition_result
from investigator.report.short_forms import last_name

_LONGEST_LIST = 40
_COMMAND = re.compile(r"(?:(?<=: )|(?<=：))git .*")
_SHOWN_ROLES = (
    "kernel_specialization",
    "policy_and_specialization",
    "block_mmad",
    "block_scheduler",
    "optional_prologue",
    "optional_epilogue",
)


def summary(page: Page) -> Blocks:
    say, export, metadata = page.say, page.export, page.export.metadata
    title = say("title") + (f": {text(metadata.operator_name)}" if metadata.operator_name else "")
    if metadata.gate_problems:
        yield f"# {title} (`blocking`)"
        problems = (words(say.sentence(p.message), _recovery(page, p.recovery)) for p in metadata.gate_problems)
        yield "\n".join(f"> {line}".rstrip() for line in [say("gate_blocking"), "", *bullets(problems).split("\n")])
    else:
        yield f"# {title}"
        yield say("gate_confirmed")
    yield f"## {say('summary_title')}"
    if export.brief.request_summary:
        yield say("request", text=text(export.brief.request_summary))
    yield _counts(page)
    yield _partition_results(page)
    yield page.table("summary_header", (_candidate_row(page, candidate) for candidate in page.candidates.values()))
    yield from _open_questions(page)
    yield say("contents")


def _counts(page: Page) -> str:
    say, export, metadata = page.say, page.export, page.export.metadata
    known = {found.candidate_id for found in export.discoveries if found.discovery_kind == "candidate"}
    complete = sum(candidate.first.assembly_status == "complete" for candidate in page.candidates.values())
    target = joined([code(metadata.target_chip or ""), code(metadata.npu_arch)], ", ")
    parts = [say("target_assumed" if metadata.settings.npu_arch_assumed else "target", target=target)]
    if not known:
        parts.append(say("no_candidates", count=len(export.catalog)))
    elif len(known) > len(page.candidates):
        parts.append(say("counts_briefed", known=len(known), deep=len(page.candidates)))
    if page.candidates:
        parts.append(say("counts", complete=complete, partial=len(page.candidates) - complete))
    if metadata.hidden_macros:
        flags = page.some((code(macro.flag) for macro in metadata.hidden_macros), 3)
        parts.append(say("hidden_hint", flags=flags))
    return " ".join(parts)


def _partition_results(page: Page) -> str:
    discoveries = group_by(page.export.discoveries, lambda found: found.partition_id)
    rows = []
    for partition in page.export.brief.demand_partitions:
        compared = discoveries.get(partition.id, [])
        results = group_by(compared, lambda found: found.candidate_result)
        result = partition_result(page.export, partition.id)
        in_part = [
            evaluation.candidate_id
            for evaluation in page.export.candidate_evaluations
            if evaluation.partition_id == partition.id and evaluation.seed_or_expansion_source == "matmul_part"
        ]
        met = page.candidate_list(found.candidate_id or "" for found in results.get("found", ()))
        undecided = str(len(results["unknown"])) if "unknown" in results else ""
        asked = page.say("partition_link", id=text(partition.id))
        rows.append((asked, f"**`{result}`**", met, page.candidate_list(in_part), undecided))
    return page.table("results_header", rows)


def _candidate_row(page: Page, candidate: Candidate) -> Row:
    evaluation = candidate.first
    witness = evaluation.assembly_witness
    count = len(witness.concrete_instantiation)
    entry = joined(
        [
            code(last_name(witness.entry_symbol)),
            page.cite(witness.entry_ref),
            page.say("instantiation_count", count=count) if count != 1 else "",
        ]
    )
    shown = [member for role in _SHOWN_ROLES for member in evaluation.assembly_members if member.member_role == role]
    by_status = group_by(shown, lambda member: member.status)
    members = [
        f"{page.say(m.member_role)}: {code(last_name(m.concrete_symbol))}" for m in by_status.get("resolved", ())
    ]
    members += [
        f"{joined((page.say(member.member_role) for member in same), ', ')}: **`{status}`**"
        for status, same in by_status.items()
        if status in ("unknown", "conflict")
    ]
    results = joined(f"{text(e.partition_id)}: `{e.candidate_result}`" for e in candidate.evaluations if e.partition_id)
    several = len({e.object_readiness for e in candidate.evaluations}) > 1
    readiness = joined(
        words(f"{text(e.partition_id or '')}:" * several, f"`{e.object_readiness}`") for e in candidate.evaluations
    )
    return (
        page.candidate_link(candidate.id),
        entry,
        BREAK.join(members),
        kinds(witness),
        dtypes_and_layouts(page, candidate),
        results,
        f"`{evaluation.assembly_status}`",
        readiness,
    )


def _recovery(page: Page, advice: str) -> str:
    """A command at its end is set as code, to be copied."""
    translated = page.say.translate(advice)
    command = _COMMAND.search(translated)
    return words(text(translated[: command.start()]), code(command[0])) if command else text(translated)


def _open_questions(page: Page) -> Blocks:
    say = page.say
    yield f"### {say('open_title')}"
    asked = page.export.questions
    still_open = [question for question in asked if question.unresolved_fact_id]
    if not still_open:
        yield say("nothing_open" if asked else "nothing_asked")
        return
    yield say("open_note", open=len(still_open), asked=len(asked))
    rows: list[Row] = []
    for question in still_open:
        if question.candidate_id is None:
            wording = words(code(question.question_id), say.sentence(clipped(question.question, 240)))
            rows.append((wording, "", _commonest_reason(page, [question])))
    standard = group_by((question for question in still_open if question.candidate_id), lambda q: q.question_kind)
    for kind in dict.fromkeys(question.question_kind for question in asked):
        if questions := standard.get(kind):
            candidates = page.candidate_list(question.candidate_id or "" for question in questions)
            if len(candidates) > _LONGEST_LIST:
                candidates = say("some_candidates", count=len(questions), total=len(page.candidates))
            rows.append((code(kind), candidates, _commonest_reason(page, questions)))
    yield page.table("open_header", rows)


def _commonest_reason(page: Page, questions: list[model.Question]) -> str:
    facts = [page.unresolved.get(question.unresolved_fact_id or "") for question in questions]
    reasons = Counter(reason for fact in facts if fact for reason in dict.fromkeys(m.reason for m in fact.missing))
    return page.some((page.say.sentence(clipped(reason, 200)) for reason, _ in reasons.most_common()), 1, BREAK)
