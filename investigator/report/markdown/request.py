"""Sections 0 to 2: how the source was read, what was asked, and how far the search went."""

from collections.abc import Iterable

from investigator.inquiry.brief import Partition
from investigator.inquiry.matching import demands
from investigator.inquiry.records import UnreadArea
from investigator.report.markdown.page import Blocks, Page, anchor, in_checkout
from investigator.report.markdown.sharing import Row, group_by
from investigator.report.markup import BREAK, bullets, code, codes, joined, text, words

_PLAIN_METADATA = (
    "report_kind",
    "investigation_id",
    "project_root",
    "operator_name",
    "operator_root",
    "project_contract_id",
    "report_path",
    "blaze_source_root",
    "target_chip",
    "npu_arch",
    "cann_version",
    "source_version_status",
    "checkout_consistency",
    "submodule_status",
)
_FREE_FORM = ("math_contract", "tensor_roles_and_extra_io", "runtime_compile_time_axes", "out_of_scope")
_EXPECTED_ABSENCES = ("sdk_header", "submodule_header")
_MOST_LINKED_AREAS = 12


def section_title(page: Page, number: int) -> str:
    return f"## {number}. {page.say(f'section_{number}')} {anchor(f's{number}')}"


def metadata_section(page: Page) -> Blocks:
    say, metadata = page.say, page.export.metadata
    yield section_title(page, 0)
    rows = [(f"`{name}`", code(getattr(metadata, name) or "") or say("not_given")) for name in _PLAIN_METADATA]
    settings = metadata.settings
    flags = [*(f"-I {folder}" for folder in settings.include_dirs), *(f"-D {define}" for define in settings.defines)]
    rows += [("`settings`", codes(flags, " "))] if flags else []
    rows += [
        ("`source_read_roots`", page.some(map(code, metadata.source_read_roots), 4)),
        ("`actual_source_frontiers`", say("files_read", count=len(metadata.actual_source_frontiers))),
    ]
    if metadata.external_names:
        rows.append(("`external_names`", page.some(map(code, metadata.external_names), 12)))
    yield page.table("metadata_header", rows)
    yield page.table(
        "regions_header",
        (
            (
                f"`{name}`",
                code(path or ""),
                code(metadata.read_only_source_region_status.get(name, "")),
                page.some(map(code, metadata.read_only_source_region_evidence_refs.get(name, ())), 4),
            )
            for name, path in metadata.read_only_source_regions.items()
        ),
    )
    if metadata.hidden_macros:
        yield f"### {say('hidden_title')} {anchor('hidden')}"
        yield say("hidden_note")
        yield page.table(
            "hidden_header",
            (
                (code(macro.macro), code(macro.hides), code(macro.flag), page.cite_all(macro.source_refs))
                for macro in metadata.hidden_macros
            ),
        )
    if metadata.unread_or_missing_areas:
        yield f"### {say('unread_title')}"
        by_cause = group_by(metadata.unread_or_missing_areas, lambda area: (area.kind, area.reason))
        causes = [(code(kind), say.sentence(why), _areas(page, areas)) for (kind, why), areas in by_cause.items()]
        yield page.table("unread_header", causes)


def _areas(page: Page, areas: list[UnreadArea]) -> str:
    """Every broken place is named. The SDK's and a submodule's headers are many, and all absent for one reason."""
    if areas[0].kind in _EXPECTED_ABSENCES:
        return page.some((code(area.name) for area in areas), 12)
    linked = [words(code(area.name), page.cite(area.source_ref)) for area in areas[:_MOST_LINKED_AREAS]]
    return joined([*linked, codes(area.name for area in areas[_MOST_LINKED_AREAS:])])


def brief_section(page: Page) -> Blocks:
    say, brief = page.say, page.export.brief
    yield section_title(page, 1)
    if not brief.provided:
        yield say("no_brief")
    yield page.table("requirements_header", ((code(each.id), text(each.text)) for each in brief.requirements))
    yield page.table(
        "partitions_header",
        ((code(each.id), codes(each.requirement_ids), _demands(each)) for each in brief.demand_partitions),
    )
    free_form = ((name, getattr(brief, name)) for name in _FREE_FORM)
    yield page.table("metadata_header", ((f"`{name}`", joined(map(text, lines))) for name, lines in free_form if lines))
    if brief.brief_amendments:
        yield say("amendments_note")
        yield page.table(
            "amendments_header",
            (
                (
                    code(each.amendment_id),
                    code(each.axis),
                    page.some(map(code, each.observed_values), 6),
                    page.candidate_list(each.candidate_ids),
                    page.cite_all(each.source_refs[:1]),
                )
                for each in brief.brief_amendments
            ),
        )
    yield from _questions(page)
    yield from _supplied_answers(page)


def _demands(partition: Partition) -> str:
    return codes([*(f"{axis}: {value}" for axis, value in demands(partition)), *partition.shape])


def _questions(page: Page) -> Blocks:
    say, questions = page.say, page.export.questions
    rows: list[Row] = []
    for question in questions:
        if question.candidate_id is None:
            still_open = question.unresolved_fact_id
            rows.append(
                (
                    code(question.question_id),
                    say.sentence(question.question),
                    codes(question.related_requirement_ids),
                    say("open_as", id=code(still_open)) if still_open else say("closed"),
                    page.cite_all(question.evidence_ids),
                )
            )
    yield page.table("questions_header", rows)
    standard = group_by((question for question in questions if question.candidate_id), lambda q: q.question_kind)
    yield page.table(
        "standard_header",
        (
            (
                code(kind),
                say.sentence(asked[0].question),
                page.candidate_list(q.candidate_id or "" for q in asked if not q.unresolved_fact_id),
                page.candidate_list(q.candidate_id or "" for q in asked if q.unresolved_fact_id),
            )
            for kind, asked in standard.items()
        ),
    )


def _supplied_answers(page: Page) -> Blocks:
    say = page.say
    rows = []
    for answer in page.export.supplied_answers:
        citations = (
            words(
                page.cite(each.source_ref) or code(f"{in_checkout(each.canonical_path)}:{each.line}"),
                code(each.quoted_text),
                say("quote_refused", problem=say.sentence(each.problem)) if each.problem else "",
            )
            for each in answer.citations
        )
        about = joined([code(answer.target_id), "" if answer.question_id else say("no_such_question")])
        author = text(answer.supplied_by or "")
        rows.append((about, "`supplied`", text(answer.statement), author, joined(citations) or say("no_citation")))
    if rows:
        yield f"### {say('supplied_title')}"
        yield say("supplied_note")
        yield page.table("supplied_header", rows)


def scope_section(page: Page) -> Blocks:
    say, scope = page.say, page.export.scope
    yield section_title(page, 2)
    used, budget = len(scope.candidate_expansion_log), scope.candidate_expansion_budget
    yield say("scope", used=used, budget=budget, supplement=code(scope.supplement_scope))
    yield bullets(
        say(
            "expansion",
            questions=codes(each.question_ids),
            to=code(each.widened_to),
            origin=page.candidate_list(each.from_candidate_ids) or say("none"),
            added=page.candidate_list(each.added_candidate_ids) or say("none"),
        )
        for each in scope.candidate_expansion_log
    )
    for sent in scope.supplement_history:
        cells = {
            "requested_by": text(sent.requested_by or ""),
            "affected_requirement_ids": codes(sent.affected_requirement_ids),
            "why_decision_is_blocked": text(sent.why_decision_is_blocked or ""),
            "semantic_questions": _lines(sent.semantic_questions),
            "question_ids": codes(sent.question_ids),
            "required_blaze_source_frontier": codes(sent.required_blaze_source_frontier, BREAK),
            "frontier_not_read": codes(sent.frontier_not_read, BREAK),
            "completion_evidence_ids": page.cite_all(sent.completion_evidence_ids),
        }
        yield page.table("metadata_header", ((f"`{name}`", cell) for name, cell in cells.items() if cell))


def _lines(lines: Iterable[str]) -> str:
    return joined(map(text, lines))
