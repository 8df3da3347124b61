"""Section 4's field facts: one for each leaf of a candidate's Params, with all that is known of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from investigator.findings import Unit
from investigator.report import export_model as model
from investigator.report.export_rows import CandidateRows, Row, by_first, present, strings

_SHAPE_AND_CORE = frozenset({"extent", "tile", "tail", "core_split"})

Header = tuple[str, str, tuple[str, ...]]  # the evaluation or subject, the candidate, and the requirements


def field_facts(header: Header, rows: CandidateRows, limits: list[model.Observation]) -> Iterator[model.FieldFact]:
    def by_path(table: str, columns: str) -> defaultdict[str, list[Row]]:
        return by_first(rows.of(header[1], table, f"field_path, {columns}"))

    mappings = by_path("mappings", "source, expression, evidence_ids, applies_when")
    consumers = by_path("consumers", "symbol, evidence_id, direct, dead_member, applies_when")
    uses = by_path("field_uses", "drives, expression, unit, evidence_id, applies_when")
    values = by_path("observed_values", "value, origin, evidence_id, applies_when")
    limits_by_path: defaultdict[str, list[model.Observation]] = defaultdict(list)
    for limit in limits:
        for path in limit.field_paths:
            limits_by_path[path].append(limit)
    for path, declared in by_path("params_fields", "fact_id, type, evidence_id, applies_when").items():
        yield _field_fact(
            declared[0][1],
            header,
            path,
            tuple([model.FieldType(*row[2:]) for row in declared]),
            tuple([model.Mapping(source, text, strings(refs), when) for _, source, text, refs, when in mappings[path]]),
            tuple(
                [model.Consumer(by, at, direct == 1, dead, when) for _, by, at, direct, dead, when in consumers[path]]
            ),
            tuple([model.Use(*row[1:]) for row in uses[path]]),
            tuple([model.ObservedValue(*row[1:]) for row in values[path]]),
            limits_by_path[path],
        )


def _field_fact(
    fact_id: str,
    header: Header,
    path: str,
    types: tuple[model.FieldType, ...],
    mappings: tuple[model.Mapping, ...],
    consumers: tuple[model.Consumer, ...],
    uses: tuple[model.Use, ...],
    values: tuple[model.ObservedValue, ...],
    limits: list[model.Observation],
) -> model.FieldFact:
    units = {use.unit for use in uses if use.unit}
    unit: Unit | Literal["unknown"] = units.pop() if len(units) == 1 else "unknown"
    cited: tuple[Any, ...] = (*types, *consumers, *uses, *values)
    traced: tuple[Any, ...] = (*mappings, *limits)
    refs = present(*[row.source_ref for row in cited], *[ref for row in traced for ref in row.source_refs])
    scopes = [row.applies_when for row in types]
    return model.FieldFact(
        fact_id,
        *header,
        evidence_status="source_observed" if refs else "unknown",
        applies_when=_joined(" or ", scopes) if all(scopes) else "",
        source_refs=refs,
        field_path=path,
        field_type_and_unit=f"{_joined(' or ', [row.type for row in types]) or 'unknown'}; unit: {unit}",
        types=types,
        unit=unit,
        consumer_and_semantics=_semantics(consumers, uses),
        consumers=consumers,
        uses=uses,
        tilingdata_mapping=mappings,
        observed_default_or_example=values,
        observed_value_scope="this candidate's witness only; not a default or a legal domain" if values else "",
        legal_domain_or_predicate=_joined("; ", map(_predicate, limits)) or "unknown",
        cross_field_constraints=present(*[_predicate(limit) for limit in limits if len(limit.field_paths) > 1]),
        shape_and_core_dependencies=present(
            *[f"{use.drives}: {use.expression}" for use in uses if use.drives in _SHAPE_AND_CORE]
        ),
        observation_ids=tuple([limit.observation_id for limit in limits]),
    )


def _joined(separator: str, texts: Iterable[str]) -> str:
    return separator.join(dict.fromkeys(texts))


def _predicate(limit: model.Observation) -> str:
    scope = "; ".join(filter(None, ["in this example's host code" * (limit.kind == "host_check"), limit.applies_when]))
    return f"{limit.predicate or limit.fact} ({scope})" if scope else limit.predicate or limit.fact


def _semantics(consumers: tuple[model.Consumer, ...], uses: tuple[model.Use, ...]) -> str:
    if not consumers:
        return "no read was found"
    if all(consumer.dead_member for consumer in consumers):
        return f"copied to {_joined(', ', [consumer.dead_member for consumer in consumers])}, which nothing reads"
    readers = _joined(", ", [row.symbol for row in consumers if row.direct] or [row.symbol for row in consumers])
    return f"read by {readers}; drives: {_joined(', ', [use.drives for use in uses]) or 'unknown'}"
