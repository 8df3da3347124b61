"""The named queries in `queries/`, whose README gives their shape."""

from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from investigator.errors import InvestigatorError
from investigator.lookup.parameters import require_matches, with_matches
from investigator.lookup.reader import Ledger, nearest_names
from investigator.lookup.results import Table
from investigator.resources import resource


class NamedQuery(Struct, frozen=True):
    name: str
    question: str
    parameters: tuple[str, ...]
    required: tuple[str, ...]
    remarks: str
    when_empty: str
    sql: str  # whole, to run anywhere with each parameter bound to text

    @property
    def usage(self) -> str:
        words = (each.upper() if each in self.required else f"[{each.upper()}]" for each in self.parameters)
        return " ".join([self.name, *words])


def named_queries() -> list[NamedQuery]:
    return [_load(path) for path in _files().values()]


def named_query(name: str) -> NamedQuery:
    files = _files()
    if path := files.get(name.replace("-", "_")):
        return _load(path)
    raise InvestigatorError(
        "no-such-query", f'There is no query "{name}".{nearest_names(name, files)}\n`investigate query` lists them.'
    )


def query_table() -> Table:
    return Table(("query", "question"), [(query.usage, query.question) for query in named_queries()])


def run_query(ledger: Ledger, name: str, /, *values: str, **named_values: str) -> Table:
    """Values go by position or by name. A name that matches nothing raises, so no rows is always an answer."""
    query = named_query(name)
    positional = dict(zip(query.parameters, values, strict=False))
    given = dict.fromkeys(query.parameters, "") | positional | named_values
    surplus = len(values) > len(query.parameters) or len(given) > len(query.parameters)
    if surplus or positional.keys() & named_values.keys() or not all(given[each] for each in query.required):
        raise InvestigatorError("bad-arguments", f"{query.question}\nUsage: investigate query {query.usage}")
    table = ledger.sql(query.sql, given)
    if table.rows:
        return table
    require_matches(ledger, given)
    return Table(table.columns, [], query.when_empty)


def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource("queries").glob("*.sql"))}


def _load(path: Path) -> NamedQuery:
    lines = path.read_text(encoding="utf-8").splitlines()
    question, *header, when_empty = (line[3:] for line in takewhile(lambda line: line.startswith("-- "), lines))
    body = "\n".join(lines[len(header) + 2 :])
    words = header.pop(0).split()[1:] if header and header[0].startswith("params:") else []
    parameters = tuple(word.strip("[]") for word in words)
    required = tuple(word for word in words if word in parameters)
    return NamedQuery(
        path.stem, question, parameters, required, " ".join(header), when_empty, with_matches(parameters, body)
    )
