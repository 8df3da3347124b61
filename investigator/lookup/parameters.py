"""What a typed name matches. `queries/parameters/` holds the rules, so the CLI, MCP and Datasette share them."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from msgspec import Struct

from investigator.errors import InvestigatorError
from investigator.lookup.reader import Ledger, nearest_names
from investigator.resources import resource

# For the names nearest to one that matches nothing: what joins a name's parts, and where the names are.
_KNOWN_NAMES = {
    "candidate": ("::", "SELECT candidate_id FROM assemblies UNION SELECT entry FROM assemblies"),
    "class": ("::", "SELECT symbol FROM specializations UNION SELECT symbol FROM members WHERE status = 'resolved'"),
    "header": ("/", "SELECT path FROM files"),
}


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


def require_matches(ledger: Ledger, given: Mapping[str, str]) -> None:
    """Raise for a name that matches nothing. A field must be one of the candidate's."""
    candidate = given.get("candidate", "")
    matching_candidates(ledger, candidate)
    for name, typed in given.items():
        if name == "field":
            statement = "SELECT 1 FROM the_field WHERE candidate_id IN the_candidate"
            if not ledger.rows(with_matches(("field", "candidate"), statement), field=typed, candidate=candidate):
                raise no_field(ledger, typed, candidate)
        elif typed and not ledger.sql(parameter(name).select, {name: typed}, limit=1).rows:
            raise _no_match(ledger, name, typed)


def matching_candidates(ledger: Ledger, typed: str) -> list[str]:
    """Their IDs, in the report's order. Empty text matches all."""
    statement = "SELECT id FROM candidates WHERE id IN the_candidate ORDER BY rowid"
    found = ledger.column(with_matches(("candidate",), statement), candidate=typed)
    if typed and not found:
        raise _no_match(ledger, "candidate", typed)
    return found


def no_field(ledger: Ledger, typed: str, candidate: str) -> InvestigatorError:
    statement = """SELECT DISTINCT name, is_tiling FROM (
            SELECT candidate_id, field_path AS name, 0 AS is_tiling FROM params_fields
            UNION ALL SELECT candidate_id, source, 0 FROM mappings
            UNION ALL SELECT f.candidate_id, t.variable || '.' || f.name, 1
            FROM tiling_fields AS f JOIN tilings AS t ON t.id = f.tiling_id
        ) WHERE candidate_id IN the_candidate"""
    known = ledger.rows(with_matches(("candidate",), statement), candidate=candidate)
    if any(is_tiling and names_field(typed, name) for name, is_tiling in known):
        advice = " A tiling field of that name lands in no Params; `investigate trace` follows it."
    else:
        advice = _advice("field", typed, ".", (name for name, _ in known))
    where = f"of {candidate}" if candidate else "in the ledger"
    return InvestigatorError("no-such-field", f'No field {where} matches "{typed}".{advice}')


def names_field(typed: str, path: str) -> bool:
    """The rule of `queries/parameters/field.sql`."""
    return f".{typed.replace('[', '.[')}." in f".{path.replace('[', '.[')}."


def _no_match(ledger: Ledger, name: str, typed: str) -> InvestigatorError:
    separator, statement = _KNOWN_NAMES[name]
    advice = _advice(name, typed, separator, ledger.column(statement))
    if name == "candidate":
        skipped = "SELECT skipped_because FROM entries WHERE symbol = :typed AND skipped_because IS NOT NULL"
        for reason in ledger.column(skipped, typed=typed)[:1]:
            advice = f" That entry is out of scope: {reason}."
        advice += "\n`investigate query candidates` lists them."
    return InvestigatorError(f"no-such-{name}", f'No {name} in the ledger matches "{typed}".{advice}')


def _advice(name: str, typed: str, separator: str, known: Iterable[str]) -> str:
    """Known names are compared by as many of their last parts as were typed."""
    parts = typed.count(separator) + 1
    endings = {separator.join(each.split(separator)[-parts:]) for each in known}
    return nearest_names(typed, endings) or f" Expected: {parameter(name).description}"
