"""Section 6: what the source limits or rejects, and what stays unresolved."""

from investigator.inquiry.records import Missing
from investigator.report import export_model as model
from investigator.report.markdown.page import Blocks, Page, anchor
from investigator.report.markdown.request import section_title
from investigator.report.markdown.sharing import Line, Listing, Row, Topic, group_by, subsection
from investigator.report.markup import clipped, code, codes, hollowed, joined, words
from investigator.report.short_forms import without_std

_LONGEST_PREDICATE = 240
_LONGEST_REASON = 300
_LONGEST_NAME = 60
_MOST_FIELDS = 4


def section(page: Page) -> Blocks:
    yield section_title(page, 6)
    if not page.candidates and not page.unresolved:
        yield page.say("nothing_deep")
    yield from subsection(page, Topic("limits", 1, 3), page.export.observations, _limits)
    yield from _unresolved(page)


def _limits(page: Page, facts: list[model.Observation]) -> Listing:
    """A row for each rule, with every line that has it. Rules that one line checks together share a row."""

    def rule(fact: model.Observation) -> Row:
        path = page.path_of(fact.source_refs[0]) if fact.source_refs else ""
        return fact.classification, path, fact.kind, fact.predicate, fact.fact

    def check(same: list[model.Observation]) -> tuple[str, str, str, str, tuple[str, ...]]:
        fact = same[0]
        only_repeats = fact.predicate and fact.fact.endswith(fact.predicate)
        refs = tuple(ref for each in same for ref in each.source_refs)
        when = page.when_any(fact.candidate_or_subject_id, same)
        return fact.classification, fact.kind, "" if only_repeats else fact.fact, when, refs

    rejections_first = sorted(facts, key=lambda fact: fact.classification != "explicit_rejection")
    checks = group_by(group_by(rejections_first, rule).values(), check)
    lines = []
    for (classification, kind, statement, when, refs), rules in checks.items():
        marks = [
            "**`explicit_rejection`**" if classification == "explicit_rejection" else "",
            code(kind),
            page.say("host_only") if kind == "host_check" else "",
        ]
        predicates = [same[0].predicate for same in rules]
        row = (
            joined(marks),
            words(codes((hollowed(without_std(each), _LONGEST_PREDICATE) for each in predicates), "; "), when),
            page.say.sentence(clipped(statement, _LONGEST_PREDICATE)),
            page.cite_all(refs),
        )
        name = clipped("; ".join(filter(None, predicates)) or statement, _LONGEST_NAME)
        lines.append(Line(name, row, refs, (*predicates, statement)))
    return Listing(tuple(lines))


def _unresolved(page: Page) -> Blocks:
    """A question of the brief's has its own heading. The candidates' facts share one for each standard question."""
    say = page.say
    if not page.unresolved:
        return
    yield f"### {say('unresolved_title')} {anchor('unresolved')}"
    yield say("unresolved_note")
    facts = page.export.unresolved_source_facts
    for fact in facts:
        if fact.candidate_or_subject_id not in page.candidates:
            yield f"#### {code(fact.unresolved_fact_id)}"
            served = codes(fact.related_requirement_ids)
            yield say.sentence(fact.question)
            yield words(
                say("searched", status=code(fact.evidence_status), count=len(fact.searched_frontier)),
                say("affects", requirements=served) if served else "",
            )
            rows = (_missing_row(page, [item], "") for item in fact.missing or [Missing(fact.why_unresolved)])
            yield page.table("missing_header", rows)
    of_candidates = (fact for fact in facts if fact.candidate_or_subject_id in page.candidates)
    by_question = group_by(of_candidates, lambda fact: fact.question)
    in_order = dict.fromkeys([*(asked.question for asked in page.export.questions), *by_question])
    for question, same in ((question, by_question[question]) for question in in_order if question in by_question):
        yield f"#### {say.sentence(question)}"
        yield say("unresolved_ids", ids=", ".join(_named(page, fact) for fact in same))
        owned = [(item, fact.candidate_or_subject_id) for fact in same for item in fact.missing]
        alike = group_by(owned, lambda pair: (pair[0].reason, pair[0].field_paths, pair[0].applies_when))
        yield page.table(
            "missing_header",
            (
                _missing_row(page, [item for item, _ in pairs], page.candidate_list(owner for _, owner in pairs))
                for pairs in alike.values()
            ),
        )


def _named(page: Page, fact: model.UnresolvedFact) -> str:
    number = page.candidates[fact.candidate_or_subject_id].number
    return f"{code(fact.unresolved_fact_id)} ({number}{', **`conflict`**' * (fact.evidence_status == 'conflict')})"


def _missing_row(page: Page, alike: list[Missing], candidates: str) -> Row:
    """The field table links to each field's readers already, so a row about fields gives one place to start."""
    item = alike[0]
    refs = item.source_refs[:1] if item.field_paths else [ref for each in alike for ref in each.source_refs]
    return (
        candidates,
        words(page.say.sentence(clipped(item.reason, _LONGEST_REASON)), page.when(item.applies_when)),
        page.some(map(code, item.field_paths), _MOST_FIELDS),
        page.cite_all(refs),
    )
