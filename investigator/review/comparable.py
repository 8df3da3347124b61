"""An export's facts as they are compared: by names and text, never by line numbers or by IDs of lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from investigator.report import export_model as model
from investigator.report.short_forms import catalog_head, without_std

Topic = Literal[
    "setting", "assembly", "specialization", "params_field", "params_order", "tiling_field", "mapping", "reader",
    "route", "limit",
]  # fmt: skip

# The numbers follow the order of the launches in the file.
_NUMBERED = re.compile(r"\binstantiations? \d[\d, -]*")


class Key(NamedTuple):
    topic: Topic
    name: str


@dataclass
class Facts:
    """What is said under each key, with a line to show for it, and the order of each struct's fields."""

    said: defaultdict[Key, set[str]] = field(default_factory=lambda: defaultdict(set))
    refs: dict[Key, str | None] = field(default_factory=dict)
    orders: dict[str, list[str]] = field(default_factory=dict)

    def add(self, topic: Topic, name: str, value: str, ref: str | None, when: str = "") -> None:
        key = Key(topic, _plain(name))
        scope = f" (if {_NUMBERED.sub('some instantiations', when)})" if when else ""
        self.said[key].add(_plain(value + scope))
        self.refs.setdefault(key, ref)


class Item(NamedTuple):
    """A candidate or a catalog item. Two with one `family` may be the same thing, changed."""

    id: str
    topic: Topic
    family: tuple[str, ...]
    description: str
    ref: str | None
    facts: Facts | None  # None for a candidate that does not go deep


def _plain(text: str) -> str:
    return " ".join(text.split())


def _first(refs: Iterable[str]) -> str | None:
    return next(iter(refs), None)


def items_of(export: model.Export) -> dict[str, Item]:
    paths = defaultdict(str, {row.evidence_id: row.canonical_path for row in export.evidence_ledger})
    deep = _deep_facts(export, paths)
    items = {}
    for found in export.discoveries:
        if found.discovery_kind == "candidate" and found.candidate_id:
            name, ref = found.candidate_id, _first(found.source_refs)
            family = ("entry", found.concrete_entry_seed, paths[ref or ""])
            items[name] = Item(name, "assembly", family, found.concrete_entry_seed, ref, deep.get(name))
    for item in export.catalog:
        facts = Facts(orders={"Params": [param.name for param in item.params]})
        head = _plain(item.head or item.symbol)
        facts.add("specialization", "head", head, item.source_ref)
        facts.add("specialization", "condition", item.condition or "none", item.source_ref)
        facts.add("specialization", "template parameters", ", ".join(item.template_parameters), item.source_ref)
        for param in item.params:
            facts.add("params_field", param.name, param.type, param.source_ref)
        family = (item.role, item.symbol, paths[item.source_ref or ""])
        description = catalog_head(item) + (f" if {without_std(item.condition)}" if item.condition else "")
        items[item.catalog_id] = Item(item.catalog_id, "specialization", family, description, item.source_ref, facts)
    return items


def _deep_facts(export: model.Export, paths: defaultdict[str, str]) -> dict[str, Facts]:
    deep: dict[str, Facts] = {}
    owners: dict[str, Facts] = {}  # by the candidate's ID, and by its first evaluation's
    for evaluation in export.candidate_evaluations:
        if evaluation.candidate_id not in deep:
            facts = deep[evaluation.candidate_id] = Facts()
            owners[evaluation.candidate_id] = owners[evaluation.candidate_evaluation_id] = facts
            _add_assembly(facts, evaluation, paths)
    for leaf in export.field_facts:
        if owner := owners.get(leaf.candidate_evaluation_id_or_subject_id):
            _add_field(owner, leaf)
    for tiling in export.tiling_facts:
        if owner := owners.get(tiling.candidate_evaluation_id_or_subject_id):
            for member in tiling.fields:
                offset = "" if member.offset is None else f" at byte {member.offset}"
                owner.add("tiling_field", f"{tiling.variable}.{member.name}", member.type + offset, member.source_ref)
    for call in export.api_facts:
        if owner := owners.get(call.candidate_evaluation_id_or_subject_id):
            name = f"{call.api_or_abi_element} {call.operation} in {call.caller_or_entry}"
            route = call.definition_or_specialization if call.routing_status == "routed" else call.routing_status
            owner.add("route", name, route, call.call_ref, call.applies_when)
    for limit in export.observations:
        if owner := owners.get(limit.candidate_or_subject_id):
            kind = f"{limit.classification}, {limit.kind}"
            owner.add("limit", limit.predicate or limit.fact, kind, _first(limit.source_refs), limit.applies_when)
    return deep


def _add_assembly(facts: Facts, evaluation: model.Evaluation, paths: defaultdict[str, str]) -> None:
    witness = evaluation.assembly_witness
    facts.add("assembly", "status", evaluation.assembly_status, witness.entry_ref)
    facts.add("assembly", "signature", witness.entry_signature, witness.entry_ref)
    for member in evaluation.assembly_members:
        chosen = f"{member.specialization or member.concrete_symbol} in {paths[member.source_ref or '']}"
        if member.member_role != "kernel_entry":
            facts.add(
                "assembly",
                member.member_role,
                chosen if member.status == "resolved" else member.status,
                member.source_ref,
            )
    for row in witness.concrete_instantiation:
        refused = " (refused by its host)" if row.refused_by_host_ref else ""
        facts.add(
            "assembly", "instantiations", f"<{', '.join(row.template_arguments)}>{refused}", _first(row.source_refs)
        )
    for trait in evaluation.applicability_facts:
        facts.add("assembly", trait.axis, trait.value, _first(trait.source_refs))


def _add_field(facts: Facts, leaf: model.FieldFact) -> None:
    path = leaf.field_path
    facts.orders.setdefault("Params", []).append(path)
    for declared in leaf.types:
        facts.add("params_field", path, declared.type, declared.source_ref, declared.applies_when)
    for row in leaf.tilingdata_mapping:
        source = row.source if row.expression in ("", row.source) else f"{row.source} as {row.expression}"
        facts.add("mapping", path, source, _first(row.source_refs), row.applies_when)
    for seen in leaf.observed_default_or_example:
        if seen.origin != "launch":
            facts.add("mapping", path, f"{seen.origin} {seen.value}", seen.source_ref, seen.applies_when)
    for reader in leaf.consumers:
        if reader.direct:
            facts.add("reader", path, reader.symbol, reader.source_ref)


def settings_of(export: model.Export) -> Facts:
    """What makes two exports differ with no change to the source."""
    facts = Facts()
    for name, value in _settings(export):
        facts.add("setting", name, value or "none", None)
    return facts


def _settings(export: model.Export) -> Iterator[tuple[str, str]]:
    settings = export.metadata.settings
    yield "npu_arch", settings.npu_arch
    yield "-I", " ".join(settings.include_dirs)
    yield "-D", " ".join(settings.defines)
    yield "partitions", ", ".join(partition.id for partition in export.brief.demand_partitions)
