"""The rows of one candidate's findings, in the column order of schema.sql."""

from collections import defaultdict
from functools import reduce
from operator import or_

from investigator.findings import Choice, Fact, QuestionKind, Rival, Site
from investigator.ledger.identifiers import slug
from investigator.ledger.recorded import Recorded
from investigator.ledger.relationships import Relationships
from investigator.ledger.store import Row, to_json
from investigator.ledger.subsets import numbers_of

Tables = defaultdict[str, list[Row]]
_Scope = tuple[str, int | None]  # applies_when, subset_id

_EXTRA_AXES = frozenset({"bias", "extra_operand", "prologue", "epilogue"})


class CandidateRows:
    def __init__(self, recorded: Recorded, tables: Tables, catalog_ids: dict[Site, str]) -> None:
        self._recorded = recorded
        self._found = recorded.found
        self._id = recorded.id
        self._tables = tables
        self._catalog_ids = catalog_ids
        self._relationships = Relationships(recorded)
        self._subset_ids: dict[int, int | None] = {recorded.subsets.all: None}

    def add(self, entry_id: str) -> None:
        """Add every row. The assembly stays `partial` until the graph has judged it."""
        self._members()
        self._witness()
        self._calls()
        self._fields()
        self._tilings()
        self._limits()
        self._api_calls()
        self._physical_data()
        self._abi_and_sync()
        self._notes()
        recorded, found = self._recorded, self._found
        self._tables["relationships"] += self._relationships.rows()
        kind = found.witness_kind if found.instantiations else "none"
        frontier, evidence = to_json(found.frontier), to_json(recorded.all_evidence())
        self._tables["candidates"].append(
            (self._id, entry_id, recorded.witness_id, kind, "partial", frontier, evidence)
        )

    def _scope(self, fact: Fact) -> _Scope:
        if not fact.only:
            return fact.when, None
        return self._scope_of(self._recorded.subsets.mask(fact.only), fact.when)

    def _scope_of(self, mask: int, condition: str) -> _Scope:
        if mask not in self._subset_ids:
            rows = self._tables["subsets"]
            self._subset_ids[mask] = len(rows) + 1
            rows.append((len(rows) + 1, self._id, to_json(numbers_of(mask))))
        return self._recorded.subsets.applies_when(mask, condition), self._subset_ids[mask]

    def _members(self) -> None:
        cite = self._recorded.cite
        for member_id, member in zip(self._recorded.member_ids, self._found.members, strict=True):
            what = f"{member.role} {member.symbol}".strip()
            defined = cite("assembly", member.site, what if member.status == "resolved" else f"{what}: {member.status}")
            used = cite("assembly", member.used_at, f"names the {what}")
            catalog_id = self._catalog_ids.get(member.site) if member.site and member.status == "resolved" else None
            self._tables["assembly_members"].append(
                (member_id, self._id, member.role, member.status, member.symbol, member.specialization,
                 member.schedule_type, member.reason, catalog_id, defined, used)
            )  # fmt: skip
            self._choices(member_id, member.symbol, member.choices)
        for gap in self._found.gaps:
            refs = self._recorded.cite_all("assembly", gap.sites, gap.reason)
            self._tables["structural_gaps"].append((self._id, gap.role, gap.reason, to_json(refs)))

    def _choices(self, member_id: str, symbol: str, choices: tuple[Choice, ...]) -> None:
        """A rival that loses the same way in many choices gets one row."""
        rows, cite, subsets = self._tables["choices"], self._recorded.cite, self._recorded.subsets
        losses: defaultdict[tuple[Rival, str], dict[int, int]] = defaultdict(dict)
        for choice in choices:
            choice_id, mask = len(rows) + 1, subsets.mask(choice.only)
            rows.append(
                (choice_id, self._id, member_id, choice.concrete_type, to_json(choice.bindings), *self._scope(choice))
            )
            for rival in choice.rivals:
                losses[rival, choice.when][choice_id] = mask
        for (rival, when), masks in losses.items():
            defined = cite("assembly", rival.site, f"another definition of {symbol}")
            condition = cite("assembly", rival.reason_site, f"a condition on a definition of {symbol}")
            self._tables["rivals"].append(
                (self._id, member_id, rival.pattern, rival.verdict, rival.reason, defined, condition,
                 to_json(list(masks)), *self._scope_of(reduce(or_, masks.values()), when))
            )  # fmt: skip

    def _witness(self) -> None:
        recorded, entry = self._recorded, self._found.entry
        recorded.cite("assembly", entry.site, f"entry {entry.symbol}")
        for number, row in enumerate(self._found.instantiations, 1):
            launches = recorded.cite_all("assembly", row.launch_sites, f"leads to the launch of {entry.symbol}")
            refused = recorded.cite("assembly", row.refused_at, f"the host returns before launching {entry.symbol}")
            self._tables["instantiations"].append(
                (self._id, number, to_json(row.template_arguments), row.kernel_type, refused, to_json(launches))
            )
        self._relationships.add_structure()

    def _calls(self) -> None:
        recorded = self._recorded
        ends = self._relationships.call_ends()
        cited = recorded.cite_each("assembly", self._found.calls, lambda call: f"{call.caller} calls {call.callee}")
        for (call, ref), (caller_id, callee_id) in zip(cited, ends, strict=True):
            callee_ref = recorded.cite("assembly", call.callee_site, f"defines {call.callee}")
            self._tables["calls"].append(
                (self._id, call.caller, call.callee, call.callee_role, caller_id, callee_id, ref, callee_ref,
                 *self._scope(call))
            )  # fmt: skip
            if caller_id != callee_id:
                self._relationships.add(
                    "caller_callee", caller_id, callee_id, f"{call.caller} calls {call.callee}", ref
                )

    def _fields(self) -> None:
        recorded, found, tables, scope, candidate = self._recorded, self._found, self._tables, self._scope, self._id
        each, field_ids = recorded.cite_each, recorded.field_ids
        for field, ref in each("tiling_flow", found.fields, lambda field: f"declares {field.path}"):
            if field.path not in field_ids:
                field_ids[field.path] = recorded.new_id("F", slug(field.path))
            tables["params_fields"].append(
                (candidate, field_ids[field.path], field.path, field.type, field.position, ref, *scope(field))
            )
        for mapping in found.mappings:
            refs = recorded.cite_all("tiling_flow", mapping.sites, f"{mapping.source} lands in {mapping.path}")
            tables["mappings"].append(
                (candidate, mapping.path, mapping.source, mapping.expression, refs[0] if refs else None,
                 to_json(refs), *scope(mapping))
            )  # fmt: skip
        tables["consumers"] += [
            (candidate, read.path, read.symbol, int(read.direct), read.dead_member, ref, *scope(read))
            for read, ref in each("tiling_flow", found.reads, lambda read: f"{read.symbol} reads {read.path}")
        ]
        tables["observed_values"] += [
            (candidate, seen.path, seen.value, seen.origin, ref, *scope(seen))
            for seen, ref in each("tiling_flow", found.constants, lambda seen: f"gives a value to {seen.path}")
        ]
        tables["field_uses"] += [
            (candidate, use.path, use.drives, use.expression, use.unit, ref, *scope(use))
            for use, ref in each("field_semantics", found.uses, lambda use: f"{use.path} drives: {use.drives}")
        ]

    def _tilings(self) -> None:
        recorded = self._recorded
        for tiling, ref in recorded.cite_each("tiling_flow", self._found.tilings, lambda t: f"tiling data {t.type}"):
            tiling_id = recorded.new_id("T", slug(tiling.variable))
            host_ref = recorded.cite("tiling_flow", tiling.host_entry_site, f"host tiling entry for {tiling.type}")
            self._tables["tilings"].append(
                (self._id, tiling_id, tiling.type, tiling.variable, tiling.size, tiling.host_entry, ref, host_ref,
                 *self._scope(tiling))
            )  # fmt: skip
            for field, declared in recorded.cite_each("tiling_flow", tiling.fields, lambda f: f"declares {f.name}"):
                assigned = recorded.cite_all("tiling_flow", field.host_assignments, f"the host assigns {field.name}")
                self._tables["tiling_fields"].append(
                    (self._id, tiling_id, field.name, field.type, field.offset, field.default,
                     to_json(field.destinations), declared, to_json(assigned))
                )  # fmt: skip
                for path in field.destinations:
                    if field_id := recorded.field_ids.get(path):
                        statement = f"{field.name} lands in {path}"
                        self._relationships.add("shared_tiling_field", tiling_id, field_id, statement, declared)

    def _limits(self) -> None:
        recorded = self._recorded
        for limit, ref in recorded.cite_each("limits", self._found.limits, lambda limit: limit.statement):
            limit_id = recorded.id_at("O", ref)
            self._tables["observations"].append(
                (self._id, limit_id, limit.classification, limit.kind, limit.statement, limit.predicate,
                 limit.shape_predicate, to_json(limit.paths), ref, *self._scope(limit))
            )  # fmt: skip
            if limit.paths:
                recorded.cite("field_semantics", limit.site, limit.statement)
            if limit.classification == "explicit_rejection":
                self._relationships.add("explicit_prohibition", limit_id, recorded.witness_id, limit.statement, ref)

    def _api_calls(self) -> None:
        recorded = self._recorded
        for call, ref in recorded.cite_each("api_routing", self._found.api_calls, lambda c: f"calls {c.api}"):
            overload = recorded.cite("api_routing", call.overload_site, f"an overload of {call.api}")
            routing = recorded.cite("api_routing", call.routing_site, f"a routing specialization for {call.api}")
            self._tables["api_calls"].append(
                (self._id, recorded.id_at("A", ref), call.caller, call.api, call.operation, call.arguments,
                 call.effect, call.status, call.routing, call.reason, ref, overload, routing, *self._scope(call))
            )  # fmt: skip

    def _physical_data(self) -> None:
        recorded = self._recorded
        for tensor in self._found.tensors:
            refs = recorded.cite_all("physical_data", tensor.sites, f"shows the tensor {tensor.role}")
            self._tables["tensors"].append(
                (self._id, recorded.new_id("D", slug(tensor.role)), tensor.role, tensor.path, tensor.dtype,
                 tensor.shape, tensor.layout, tensor.storage, tensor.packing, tensor.offsets, to_json(tensor.route),
                 tensor.direction, tensor.lifecycle, to_json(refs), *self._scope(tensor))
            )  # fmt: skip
        self._tables["buffers"] += [
            (self._id, recorded.id_at("B", ref), buffer.location, buffer.holds, buffer.offset, buffer.size,
             buffer.slots, buffer.capacity, ref, *self._scope(buffer))
            for buffer, ref in recorded.cite_each(
                "physical_data", self._found.buffers, lambda buffer: f"places a buffer in {buffer.location}"
            )
        ]  # fmt: skip

    def _abi_and_sync(self) -> None:
        recorded = self._recorded
        for element in self._found.abi:
            refs = recorded.cite_all(
                "kernel_abi", (element.site, *element.other_sites), f"{element.kind} {element.name}"
            )
            element_id = recorded.new_id("K", slug(element.name) if element.kind == "parameter" else element.kind)
            self._tables["abi_elements"].append(
                (self._id, element_id, element.kind, element.name, element.position, element.type,
                 element.launch_argument, element.device_use, element.direction, element.null_meaning,
                 refs[0] if refs else None, to_json(refs), *self._scope(element))
            )  # fmt: skip
        self._tables["sync_events"] += [
            (self._id, recorded.id_at("Y", ref), sync.core, sync.operation, sync.pipe, sync.flag, sync.symbol, ref,
             *self._scope(sync))
            for sync, ref in recorded.cite_each("sync", self._found.syncs, lambda s: f"{s.operation} {s.pipe}".strip())
        ]  # fmt: skip

    def _notes(self) -> None:
        recorded = self._recorded
        for note, ref in recorded.cite_each("field_semantics", self._found.docs, lambda note: note.statement):
            against = recorded.cite("field_semantics", note.contradicts, f"contradicts the docs on {note.subject}")
            self._tables["doc_notes"].append(
                (self._id, recorded.id_at("G", ref), note.subject, note.statement, ref, against, *self._scope(note))
            )
        for trait in self._found.traits:
            topic: QuestionKind = "extra_dataflow" if trait.axis in _EXTRA_AXES else "physical_data"
            refs = recorded.cite_all(topic, trait.sites, f"shows {trait.axis}: {trait.value}")
            self._tables["traits"].append(
                (self._id, trait.axis, trait.value, trait.when, to_json(refs), *self._scope(trait))
            )
        for unknown in self._found.unknowns:
            refs = recorded.cite_all(unknown.question, unknown.sites, unknown.reason)
            self._tables["unknowns"].append(
                (self._id, unknown.question, unknown.reason, unknown.path, to_json(refs), *self._scope(unknown))
            )
