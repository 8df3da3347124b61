"""What a typed name matches. `queries/parameters/` holds the rules, so the CLI, MCP and Datasette share them."""

import re
from functools import cache

from msgspec import Struct

from investigator.errors import InvestigatorError
from investigator.lookup.reader import Ledger, nearest_names
from investigator.resources import resource

# Where to look for the names nearest to one that matches nothing.
_KNOWN_NAMES = {
    "candidate": "SELECT candidate_id FROM assemblies UNION SELECT entry FROM assemblies",
    "field": """SELECT field_path FROM params_fields UNION SELECT source FROM mappings
        UNION SELECT name FROM tiling_fields""",
    "class": "SELECT symbol FROM specializations UNION SELECT symbol FROM assembly_members WHERE status = 'resolved'",
    "header": "SELECT path FROM files",
}
_SEPARATOR = {"candidate": "::", "field": ".", "class": "::", "header": "/"}


class Parameter(Struct, frozen=True):
    name: str
    description: str
    select: str  # what `:name` matches


@cache
def parameter(name: str) -> Parameter:
    comment, _, select = (resource("queries") / "parameters" / f"{name}.sql").read_text("utf-8").partition("\n")
    return Parameter(name, comment.removeprefix("-- "), select.strip())


def with_matches(names: tuple[str, ...], statement: str) -> str:
    """The statement, with a table `the_NAME` for each parameter."""
    if not names:
        return statement
    tables = ",\n".join(f"the_{name} AS MATERIALIZED (\n{parameter(name).select}\n)" for name in names)
    rest, has_own = re.subn(r"\AWITH ", ", ", statement)
    return f"WITH RECURSIVE {tables}{rest}" if has_own else f"WITH {tables}\n{rest}"


def require_match(ledger: Ledger, name: str, typed: str) -> None:
    if not ledger.sql(parameter(name).select, {name: typed}, limit=1).rows:
        raise no_match(ledger, name, typed)


def matching_candidates(ledger: Ledger, typed: str) -> list[str]:
    """Their IDs, in the report's order. Empty text matches all."""
    statement = "SELECT id FROM candidates WHERE id IN the_candidate ORDER BY rowid"
    found = ledger.column(with_matches(("candidate",), statement), candidate=typed)
    if typed and not found:
        raise no_match(ledger, "candidate", typed)
    return found


def no_match(ledger: Ledger, name: str, typed: str) -> InvestigatorError:
    separator = _SEPARATOR[name]
    parts = typed.count(separator) + 1
    known = {separator.join(each.split(separator)[-parts:]) for each in ledger.column(_KNOWN_NAMES[name])}
    advice = nearest_names(typed, known) or f" Expected: {parameter(name).description}"
    if name == "candidate":
        skipped = "SELECT skipped_because FROM entries WHERE symbol = :typed AND skipped_because IS NOT NULL"
        for reason in ledger.column(skipped, typed=typed)[:1]:
            advice = f" That entry is out of scope: {reason}."
        advice += "\n`investigate query candidates` lists them."
    elif name == "field":
        unmapped = "SELECT 1 FROM tiling_fields WHERE instr('.' || :typed || '$', '.' || name || '$')"
        if ledger.rows(unmapped, typed=typed):
            advice += "\nA tiling field of that name lands in no Params. `investigate trace` follows it."
    return InvestigatorError(f"no-such-{name}", f'No {name} in the ledger matches "{typed}".{advice}')
