"""Follow-up questions, as functions. The commands and the MCP tools are thin over these.

with Ledger.open("path/to/project") as ledger:
    readers = run_query(ledger, "field_readers", field="baseM")
    flows = trace_field(ledger, "tiling.baseM")

`resolve_type` and `check_paths` read the checkout instead, and need no ledger. Nothing here writes a file.
Only they load the C++ side, and only when called.
"""

from investigator.lookup.explain import explain_candidate
from investigator.lookup.hypothetical import check_paths, resolve_type
from investigator.lookup.named import NamedQuery, named_queries, run_query
from investigator.lookup.reader import Ledger
from investigator.lookup.results import Node, Table
from investigator.lookup.trace import trace_field

__all__ = [
    "Ledger",
    "NamedQuery",
    "Node",
    "Table",
    "check_paths",
    "explain_candidate",
    "named_queries",
    "resolve_type",
    "run_query",
    "trace_field",
]
