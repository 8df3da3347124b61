"""Section 4: fields, tiling data, Tensor API routes, the launch ABI, sync, and the official docs."""

from investigator.report import export_model as model
from investigator.report.markdown.fields import field_listing
from investigator.report.markdown.page import Blocks, Page
from investigator.report.markdown.request import section_title
from investigator.report.markdown.sharing import Line, Listing, Row, Topic, group_by, subsection
from investigator.report.markup import clipped, code, code_block, codes, joined, text, words
from investigator.report.short_forms import last_name, wrapped_signature

_LONGEST_ROUTING = 200
_LONGEST_TEXT = 160


def section(page: Page) -> Blocks:
    export = page.export
    yield section_title(page, 4)
    if not page.candidates:
        yield page.say("nothing_deep")
    yield from subsection(page, Topic("fields", 1, 2, ordered=True), export.field_facts, field_listing)
    yield from subsection(page, Topic("tiling", 1, 5, ordered=True), export.tiling_facts, _tiling)
    yield from subsection(page, Topic("routes", 0, 2), export.api_facts, _routes)
    yield from subsection(page, Topic("abi", 1, 7, ordered=True), export.abi_facts, _abi)
    yield from subsection(page, Topic("sync", 1, 4), export.sync_facts, _sync)
    yield _docs(page)


def _tiling(page: Page, facts: list[model.TilingFact]) -> Listing:
    say = page.say
    intros, rows = [], []
    for fact in facts:
        intros.append(
            say(
                "tiling_struct",
                type=words(
                    code(fact.tilingdata_type), page.cite_all(fact.source_refs[:1]), page.when(fact.applies_when)
                ),
                variable=code(fact.variable),
                size="?" if fact.size is None else fact.size,
                host=words(code(fact.host_tiling_entry), page.cite(fact.host_tiling_entry_ref)),
            )
        )
        assigned = page.cite_all(ref for field in fact.fields for ref in field.host_assignment)
        intros[-1] = words(intros[-1], say("host_assigns", sites=assigned) if assigned else "")
        prefix = f"{fact.variable}." if len(facts) > 1 else ""
        rows += [Line(prefix + field.name, _tiling_row(page, prefix, field), (), None) for field in fact.fields]
    return Listing(tuple(rows), tuple(intros))


def _tiling_row(page: Page, prefix: str, field: model.TilingField) -> Row:
    return (
        "?" if field.offset is None else str(field.offset),
        code(prefix + field.name),
        code(field.type),
        code(field.default or ""),
        "" if field.host_assignment else page.say("no_host_assignment"),
        codes(field.destinations) or page.say("nowhere"),
    )


def _routes(page: Page, facts: list[model.ApiFact]) -> Listing:
    """A row for each route that a class takes, with every line that takes it."""

    def route(fact: model.ApiFact) -> tuple[str, ...]:
        return (
            page.path_of(fact.call_ref),
            fact.api_or_abi_element,
            fact.operation,
            fact.effects_on_output_resource_or_sync,
            fact.routing_and_guards,
            fact.definition_or_specialization,
            fact.routing_ref or "",
        )

    rows = []
    for (_, api, operation, effect, *routing), same in group_by(facts, route).items():
        row = (
            words(code(last_name(api)), code(last_name(operation))),
            "" if effect == "unknown" else text(effect),
            joined([page.cite_all(f.call_ref for f in same), page.when_any(same[0].candidate_id, same)], " "),
            _routing(page, same[0]),
        )
        rows.append(Line(last_name(operation or api), row, tuple(fact.call_ref for fact in same), tuple(routing)))
    return Listing(tuple(rows))


def _routing(page: Page, fact: model.ApiFact) -> str:
    if fact.routing_status == "unknown":
        return "`unknown`"  # section 6 says why, once
    chosen = "" if fact.definition_or_specialization == "unknown" else fact.definition_or_specialization
    where = words(code(clipped(chosen, _LONGEST_ROUTING)), page.cite(fact.routing_ref or fact.definition_ref))
    if fact.routing_status == "routed":
        return where
    return words("**`rejected`**", page.say.sentence(fact.routing_and_guards.partition(": ")[2]), where)


def _abi(page: Page, facts: list[model.AbiFact]) -> Listing:
    say = page.say
    candidate = page.candidates.get(facts[0].candidate_id)
    signature = candidate.first.assembly_witness.entry_signature if candidate else ""
    rows = []
    for fact in facts:
        is_parameter = fact.kind == "parameter"
        row = (
            str(fact.position) if is_parameter and fact.position is not None else code(fact.kind),
            words(code(fact.api_or_abi_element), page.when(fact.applies_when)),
            code(fact.type),
            code(clipped(fact.launch_argument, _LONGEST_TEXT)),
            say.sentence(clipped(fact.device_use, _LONGEST_TEXT)),
            text(fact.direction),
            say.sentence(clipped(fact.null_meaning, _LONGEST_TEXT)),
            "" if is_parameter else page.cite(fact.call_ref),
        )
        name, refs = (fact.api_or_abi_element, ()) if is_parameter else (fact.kind, (fact.call_ref,))
        rows.append(Line(name, row, refs, (fact.launch_argument, fact.device_use, fact.null_meaning)))
    return Listing(tuple(rows), (code_block(wrapped_signature(signature), "cpp"),) if signature else ())


def _sync(page: Page, facts: list[model.SyncFact]) -> Listing:
    """A row for each core and pipe in a file. Sets and waits of one event stand together."""
    rows = []
    for (_, core, pipe), same in group_by(facts, lambda f: (_file(page, f), f.core, f.pipe)).items():
        row = (
            core,
            code(pipe),
            codes(last_name(fact.operation) for fact in same),
            page.some((code(clipped(fact.flag, 48)) for fact in same), 4),
            page.cite_all(ref for fact in same for ref in fact.source_refs),
        )
        events = frozenset((fact.operation, fact.flag) for fact in same)
        rows.append(Line(words(core, pipe), row, tuple(ref for fact in same for ref in fact.source_refs), events))
    return Listing(tuple(rows))


def _file(page: Page, fact: model.SyncFact) -> str:
    return page.path_of(fact.source_refs[0]) if fact.source_refs else ""


def _docs(page: Page) -> str:
    """One table for all candidates: a page describes a class, whoever uses it. Conflicts come first."""
    notes = group_by(page.export.doc_facts, lambda fact: (fact.contradicts_ref, fact.doc_ref, fact.statement))
    conflicts = [
        (
            "**`conflict`**",
            codes(fact.subject for fact in same),
            words(page.say.sentence(clipped(statement, 2 * _LONGEST_TEXT)), page.cite(ref), page.cite(against)),
            page.candidate_list(fact.candidate_id for fact in same),
        )
        for (against, ref, statement), same in notes.items()
        if against
    ]
    agreeing = (fact for fact in page.export.doc_facts if not fact.contradicts_ref)
    described = [
        (
            "`documented`",
            page.some((code(fact.subject) for fact in same), 6),
            page.cite_all(fact.doc_ref for fact in same),
            page.candidate_list(fact.candidate_id for fact in same),
        )
        for same in group_by(agreeing, lambda fact: page.path_of(fact.doc_ref)).values()
    ]
    listed = page.table("docs_header", [*conflicts, *described])
    return listed and f"### {page.say('docs_title')}\n\n{listed}"
