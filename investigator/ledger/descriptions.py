"""The descriptions of tables, views and columns, read from the comments in schema.sql."""

import re
from dataclasses import dataclass

from investigator.resources import resource

_DEFINITION = re.compile(r"^CREATE (?:VIRTUAL )?(TABLE|VIEW) (\w+) [^(\n]*\( -- (.+)\n((?: .*\n)+)", re.MULTILINE)
_COLUMN = re.compile(r"^ +([a-z_]+)\b.*? -- (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Description:
    is_view: bool
    text: str
    columns: dict[str, str]


def describe_schema() -> dict[str, Description]:
    """Each table and view by name, in the schema's order."""
    schema = resource("schema.sql").read_text(encoding="utf-8")
    return {
        name: Description(kind == "VIEW", text, dict(_COLUMN.findall(body)))
        for kind, name, text, body in _DEFINITION.findall(schema)
    }
