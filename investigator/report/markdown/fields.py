"""The field table: for each leaf of Params, its source, readers, role, unit and legal domain."""

from collections.abc import Iterable

from investigator.report import export_model as model
from investigator.report.markdown.page import Page
from investigator.report.markdown.sharing import Line, Listing, group_by
from investigator.report.markup import BREAK, clipped, code, codes, joined, words
from investigator.report.short_forms import last_name

_LONGEST_EXPRESSION = 72
_MOST_READERS = 3
_UNKNOWN = "?"


def field_listing(page: Page, facts: list[model.FieldFact]) -> Listing:
    """The lines that fill Params go above the table: they differ between callers, and the rows often do not."""
    filled = page.cite_all(ref for fact in facts for row in fact.tilingdata_mapping for ref in row.source_refs[-1:])
    lines = tuple(_line(page, fact) for fact in facts)
    return Listing(lines, (page.say("filled_at", sites=filled),) if filled else ())


def _shown_reads(fact: model.FieldFact) -> list[model.Consumer]:
    return [consumer for consumer in fact.consumers if consumer.direct] or list(fact.consumers)


def _line(page: Page, fact: model.FieldFact) -> Line:
    is_used = any(not consumer.dead_member for consumer in fact.consumers)
    unsettled = _UNKNOWN if is_used else ""
    leaf = words(code(fact.field_path), page.when(fact.applies_when))
    types = page.some((code(clipped(row.type, 40)) for row in fact.types), 2)
    limits = [page.observations[name] for name in fact.observation_ids if name in page.observations]
    own_limits = [limit for limit in limits if len(limit.field_paths) == 1]
    cells = (
        _sources(page, fact),
        joined([leaf, types]),
        _readers(page, fact),
        _roles(fact.uses) or unsettled,
        unsettled if fact.unit == "unknown" else fact.unit,
        _domain(page, fact, own_limits, len(limits) > len(own_limits)) or unsettled,
    )
    reads = _shown_reads(fact)
    whole = (
        fact.field_type_and_unit,
        frozenset((row.source, row.expression) for row in fact.tilingdata_mapping),
        frozenset((row.origin, row.value) for row in fact.observed_default_or_example),
        frozenset(last_name(read.symbol) for read in reads if not _is_constructor(read.symbol)),
        frozenset(limit.predicate for limit in own_limits) if limits else fact.legal_domain_or_predicate,
    )
    return Line(fact.field_path, cells, tuple(read.source_ref for read in reads), whole)


def _domain(page: Page, fact: model.FieldFact, own_limits: list[model.Observation], has_joint_limits: bool) -> str:
    """A limit on several fields is printed once, among the candidate's limits."""
    if not own_limits and not has_joint_limits:
        domain = fact.legal_domain_or_predicate
        return "" if domain == "unknown" else code(clipped(domain, 2 * _LONGEST_EXPRESSION))
    by_rule = group_by(own_limits, lambda limit: (limit.predicate or limit.fact, limit.kind == "host_check"))
    parts = (
        words(
            code(clipped(rule, 2 * _LONGEST_EXPRESSION)),
            page.when_any(fact.candidate_id, same),
            f"({page.say('host_only')})" if is_host_check else "",
        )
        for (rule, is_host_check), same in by_rule.items()
    )
    return joined([page.some(parts, 3, BREAK), page.say("joint_limits") if has_joint_limits else ""])


def _is_constructor(symbol: str) -> bool:
    owner, _, method = symbol.rpartition("::")
    return method == last_name(owner)


def _sources(page: Page, fact: model.FieldFact) -> str:
    parts = []
    for expression, rows in group_by(fact.tilingdata_mapping, lambda row: row.expression).items():
        names = [row.source for row in rows]
        through = "" if expression in ("", *names) else code(clipped(expression, _LONGEST_EXPRESSION))
        through = through and page.say("through", expression=through)
        parts.append(words(codes(names), through, page.when_any(fact.candidate_id, rows)))
    for origin, seen in group_by(fact.observed_default_or_example, lambda row: row.origin).items():
        values = (
            words(code(clipped(value, _LONGEST_EXPRESSION)), page.when_any(fact.candidate_id, same))
            for value, same in group_by(seen, lambda row: row.value).items()
        )
        parts.append(page.say(f"seen_{origin}", values=page.some(values, 3)).strip())
    return page.some(parts, 4, BREAK) or _UNKNOWN


def _readers(page: Page, fact: model.FieldFact) -> str:
    """A line for each class that reads it, and a condition only where every read of that class has one."""
    candidate = page.candidates.get(fact.candidate_id)
    if not fact.consumers:
        return page.say("unread" if fact.candidate_id in page.fully_traced else "unread_so_far")
    lines = []
    for owner, reads in group_by(_shown_reads(fact), lambda consumer: consumer.symbol.rpartition("::")[0]).items():
        role = candidate.roles.get(owner) if candidate else None
        methods = (page.say("constructor") if _is_constructor(r.symbol) else code(last_name(r.symbol)) for r in reads)
        lines.append(
            words(
                page.say(role) if role else code(last_name(owner)),
                page.some(methods, 2),
                page.cite_all([consumer.source_ref for consumer in reads], named=False),
                page.when_any(fact.candidate_id, reads),
            )
        )
    dead = [consumer.dead_member for consumer in fact.consumers]
    note = page.say("dead_copy", members=codes(dead)) if all(dead) else ""
    return joined([page.some(lines, _MOST_READERS, BREAK), note])


def _roles(uses: Iterable[model.Use]) -> str:
    """What it drives, with one expression to show how. Being passed on is a role only when there is no other."""
    listed = list(uses)
    telling = [use for use in listed if use.drives != "argument"] or listed
    shown = next((use for use in telling if use.unit), None) or next(iter(telling), None)
    example = code(clipped(shown.expression, _LONGEST_EXPRESSION)) if shown and shown.drives != "address" else ""
    return joined([joined((use.drives for use in telling), ", "), example])
