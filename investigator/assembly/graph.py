"""Follow each witness through the ledger's relationships to its members.

An assembly is `complete` exactly when its witness reaches a resolved kernel class and a member for
every other role, each resolved or shown absent, and no gap was recorded on the way. Otherwise it is
`partial`, and has at least one gap that says which link is missing.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import msgspec

from investigator.findings import Role
from investigator.ledger.store import insert_rows, to_json

if TYPE_CHECKING:
    import networkx


class MissingLink(NamedTuple):
    role: str
    reason: str
    evidence_ids: tuple[str, ...]


class Assembly(NamedTuple):
    status: Literal["complete", "partial"]
    member_ids: frozenset[str]  # those that the witness reaches
    gaps: tuple[MissingLink, ...]


class _Member(NamedTuple):
    id: str
    role: str
    status: str
    reason: str
    evidence_id: str | None


def relationship_graph(connection: sqlite3.Connection) -> "networkx.DiGraph[str]":
    """Witnesses and members, joined by the edges that make an assembly."""
    import networkx  # Slow to import, and a checkout with no candidates never needs it.

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(name for (name,) in connection.execute("SELECT witness_id FROM candidates"))
    graph.add_edges_from(
        connection.execute("SELECT left_id, right_id FROM relationships WHERE kind IN ('same_entry', 'type_reference')")
    )
    return graph


def recover_assemblies(connection: sqlite3.Connection) -> dict[str, Assembly]:
    """Judge each candidate, and write its status and any further gaps to the ledger."""
    candidates = connection.execute(
        "SELECT c.id, c.witness_id, c.witness_kind, n.evidence_id FROM candidates AS c"
        " JOIN entries AS n ON n.id = c.entry_id ORDER BY c.rowid"
    ).fetchall()
    if not candidates:
        return {}
    from networkx import descendants

    graph = relationship_graph(connection)
    members: defaultdict[str, list[_Member]] = defaultdict(list)
    for candidate, *row in connection.execute(
        "SELECT candidate_id, id, role, status, reason, coalesce(used_evidence_id, evidence_id)"
        " FROM assembly_members ORDER BY rowid"
    ):
        members[candidate].append(_Member(*row))
    recorded: defaultdict[str, list[MissingLink]] = defaultdict(list)
    for candidate, role, reason, refs in connection.execute("SELECT * FROM structural_gaps ORDER BY rowid"):
        recorded[candidate].append(MissingLink(role, reason, tuple(msgspec.json.decode(refs))))

    assemblies = {}
    for candidate, witness, witness_kind, entry_ref in candidates:
        reached = frozenset(descendants(graph, witness))
        explained = {gap.role for gap in recorded[candidate]}
        at_entry = (entry_ref,) if entry_ref else ()
        links = _missing_links(members[candidate], reached, witness_kind != "none", bool(explained), at_entry)
        added = [link for link in links if link.role not in explained]
        insert_rows(
            connection, {"structural_gaps": [(candidate, role, reason, to_json(refs)) for role, reason, refs in added]}
        )
        gaps = (*recorded[candidate], *added)
        assemblies[candidate] = Assembly("partial" if gaps else "complete", reached, gaps)
    connection.executemany(
        "UPDATE candidates SET assembly_status = ? WHERE id = ?",
        [(assembly.status, candidate) for candidate, assembly in assemblies.items()],
    )
    return assemblies


def _missing_links(
    members: list[_Member], reached: frozenset[str], has_witness: bool, has_gap: bool, at_entry: tuple[str, ...]
) -> Iterator[MissingLink]:
    """The links that break. What merely lies beyond a broken link is not another gap."""
    if not has_witness:
        yield MissingLink("kernel_entry", "nothing instantiates this entry", at_entry)
    undecided = [member for member in members if member.status in ("unknown", "conflict")]
    for member in undecided:
        refs = (member.evidence_id,) if member.evidence_id else at_entry
        yield MissingLink(member.role, member.reason or f"the {member.role} is undecided", refs)
    if not has_witness or undecided or has_gap:
        return
    linked = {member.role: member.status for member in members if member.id in reached}
    if not linked:
        yield MissingLink("kernel_entry", "the witness is not bound to the entry", at_entry)
    elif linked.get("kernel_specialization") != "resolved":
        yield MissingLink("kernel_specialization", "the entry runs no kernel class", at_entry)
    else:
        for role in get_args(Role):
            if role not in linked:
                yield MissingLink(role, f"the {role} is neither resolved nor shown absent", at_entry)
