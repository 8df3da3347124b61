"""Read a Markdown page of the library's manual: what it links to, its tables, and the structs that it lists."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

_LINK = re.compile(r"\]\(<?([^()\s#>]+\.(?:h|hpp))[#>)\s]")
_STRUCT = re.compile(r"^\s*struct\s+(\w+)\s*\{\s*(?://.*)?$")
_FIELD = re.compile(
    r"^\s*([A-Za-z_][\w:<>, ]*?[\w>*&])(?:\s+|(?<=[*&]))(\w+)\s*(?:\[\w*\])?\s*(?:=[^;]*|\{[^;]*\})?;\s*(?://+<?\s*(.*))?$"
)
_NAMES = re.compile(r"\w+(?:\s*[/,]\s*\w+)*")
_RULE = re.compile(r"^[\s|:-]+$")
_TEMPLATE_HEADING = re.compile(r"(?i)^#+\s*(?:模板参数|template\s+parameters?)\s*$")
_FIELD_COLUMN = re.compile(r"(?i)^(?:参数|字段|成员|param|field|member|name)")
_TYPE_COLUMN = re.compile(r"(?i)^(?:类型|type)$")


class ListedField(NamedTuple):
    name: str
    type: str
    comment: str
    line: int


class Row(NamedTuple):
    names: tuple[str, ...]
    cells: dict[str, str]  # by the column's title, without the first
    line: int
    struct: str  # the one last listed in this section

    @property
    def type(self) -> str:
        return next((text for title, text in self.cells.items() if _TYPE_COLUMN.search(title)), "")


class Page(NamedTuple):
    path: str
    headers: list[str]  # those linked above the first section
    structs: list[tuple[str, list[ListedField]]]
    field_rows: list[Row]
    template_rows: list[Row]


def read_page(path: str, text: str) -> Page:
    page = Page(path, [], [], [], [])
    fields: list[ListedField] | None = None
    titles: list[str] | None = None
    in_code = in_template = past_top = False
    struct = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("```"):
            in_code, fields = not in_code, None
        elif in_code:
            if opened := _STRUCT.match(line):
                struct, fields = opened[1], []
                page.structs.append((struct, fields))
            elif fields is not None and (found := _FIELD.match(line)):
                if found[1].split()[0] not in ("static", "using", "typedef", "return"):
                    fields.append(ListedField(found[2], found[1], (found[3] or "").strip(), number))
            elif "}" in line or "{" in line:
                fields = None
        elif line.lstrip().startswith("|"):
            cells = [cell.strip().replace("`", "") for cell in line.strip().strip("|").split("|")]
            if titles is None:
                titles = cells
            elif not _RULE.match(line) and _NAMES.fullmatch(cells[0]) and _FIELD_COLUMN.search(titles[0]):
                names = tuple(re.findall(r"\w+", cells[0]))
                row = Row(names, dict(zip(titles[1:], cells[1:], strict=False)), number, struct)
                (page.template_rows if in_template else page.field_rows).append(row)
        else:
            titles = None
            if line.startswith("##"):
                is_section = line.startswith("## ")
                past_top, in_template = True, is_section and bool(_TEMPLATE_HEADING.match(line))
                struct = "" if is_section else struct
            elif not past_top:
                folder = posixpath.dirname(path)
                page.headers.extend(posixpath.normpath(f"{folder}/{unquote(link)}") for link in _LINK.findall(line))
    return page
