"""The edges between one candidate's witness, members, wrappers and facts.

Invariant: a member that is `unknown` or in `conflict` gets no structural edge, and neither does a
witness with no instantiation. The assembly graph sees a missing link as a missing edge.
"""

from investigator.findings import Call, Member, Role
from investigator.ledger.identifiers import last_name, short_hash
from investigator.ledger.recorded import Recorded
from investigator.ledger.store import Row, to_json


class Relationships:
    def __init__(self, recorded: Recorded) -> None:
        self._recorded = recorded
        self._edges: dict[tuple[str, str, str], tuple[str, dict[str | None, None]]] = {}
        self._members: dict[Role, list[tuple[str, Member]]] = {}
        for member_id, member in zip(recorded.member_ids, recorded.found.members, strict=True):
            self._members.setdefault(member.role, []).append((member_id, member))

    def add(self, kind: str, left: str, right: str, statement: str, *refs: str | None) -> None:
        """Add an edge, or more evidence to one that exists."""
        self._edges.setdefault((kind, left, right), (statement, {}))[1].update(dict.fromkeys(refs))

    def add_structure(self) -> None:
        recorded, found = self._recorded, self._recorded.found
        refs = recorded.book.refs
        entry, kernel = self._resolved("kernel_entry"), self._resolved("kernel_specialization")
        mmad = self._resolved("block_mmad")
        if entry and found.instantiations:
            launches = refs(site for row in found.instantiations for site in row.launch_sites)
            statement = f"launches {found.entry.symbol}" if launches else f"{found.entry.symbol} is concrete by itself"
            self.add("same_entry", recorded.witness_id, entry, statement, *(launches or refs([found.entry.site])))
        owners: dict[Role, str | None] = {
            "kernel_entry": None,
            "kernel_specialization": entry,
            "policy_and_specialization": mmad or kernel or entry,
        }
        for member_id, member in zip(recorded.member_ids, found.members, strict=True):
            owner = owners.get(member.role, kernel or entry)
            if owner is None or member.status not in ("resolved", "not_applicable"):
                continue
            shown = refs((member.used_at, member.site))
            statement = f"{member.role} is {member.symbol if member.status == 'resolved' else 'absent'}"
            self.add("type_reference", owner, member_id, statement, *shown)
            if member.status != "resolved":
                continue
            if member.role == "tilingdata_params_and_tiling_entry" and entry and kernel and found.mappings:
                filled = refs(mapping.sites[-1] for mapping in found.mappings if mapping.sites)
                self.add("shared_params", entry, kernel, "the entry fills the kernel's Params", *filled)
            if member.role == "block_mmad" and any(choice.rivals for choice in member.choices):
                statement = f"its template arguments select {member.specialization}"
                self.add("explicit_dispatch", owner, member_id, statement, *shown)

    def call_ends(self) -> list[tuple[str, str]]:
        """For each call, the objects that hold its caller and its callee: members where known, else wrappers."""
        recorded, found = self._recorded, self._recorded.found
        objects: dict[str, str] = {}
        if entry := self._members.get("kernel_entry"):
            objects[found.entry.symbol] = entry[0][0]

        by_class: dict[str, list[str]] = {}
        for member_id, member in zip(recorded.member_ids, found.members, strict=True):
            if member.status == "resolved" and member.symbol:
                by_class.setdefault(member.symbol, []).append(member_id)

        def object_of(function: str) -> str:
            if function not in objects:
                owners = by_class.get(function.rpartition("::")[0], [])
                objects[function] = owners[0] if len(owners) == 1 else recorded.new_id("N", last_name(function))
            return objects[function]

        holders = [self._holder(call) for call in found.calls]
        for call, holder in zip(found.calls, holders, strict=True):
            if holder:
                objects.setdefault(call.callee, holder)
        return [
            (object_of(call.caller), holder or object_of(call.callee))
            for call, holder in zip(found.calls, holders, strict=True)
        ]

    def rows(self) -> list[Row]:
        recorded = self._recorded
        return [
            (recorded.new_id("R", short_hash(*key, digits=5)), recorded.id, *key, statement,
             to_json([ref for ref in refs if ref]))
            for key, (statement, refs) in self._edges.items()
        ]  # fmt: skip

    def _resolved(self, role: Role) -> str | None:
        return next((name for name, member in self._members.get(role, ()) if member.status == "resolved"), None)

    def _holder(self, call: Call) -> str | None:
        """The member whose method is called; None when the role has two and the callee's class is neither."""
        members = self._members.get(call.callee_role, []) if call.callee_role else []
        if len(members) > 1:
            members = [pair for pair in members if pair[1].symbol == call.callee.rpartition("::")[0]]
        return members[0][0] if len(members) == 1 else None
