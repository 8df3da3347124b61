"""Write a table or trees for a terminal, as CSV, as JSON or as Markdown.

Invariant: text stays text. No cell can move the cursor, start a row, open a link or become a formula.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from investigator.lookup.results import Cell, Node, Row, Table, flattened, walk
from investigator.report import markup

Format = Literal["table", "csv", "json", "markdown"]

_GAP = "  "
_LONGEST_QUOTE = 160
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def format_table(table: Table, output_format: Format, width: int | None = None) -> str:
    """A table wider than `width` is written as one block for each row. Nothing is ever cut."""
    match output_format:
        case "table":
            return _aligned(table, width)
        case "csv":
            return _csv(table)
        case "json":
            names = _distinct(table.columns)
            return _json([dict(zip(names, row, strict=True)) for row in _converted(table.rows, plain)])
        case "markdown":
            # A space keeps a column that no row fills.
            rows = ([markup.text(_text(cell)) or " " for cell in row] for row in table.rows)
            return markup.table([markup.text(name) for name in table.columns], rows)


def format_trees(nodes: Sequence[Node], output_format: Format, *, ascii_only: bool = False) -> str:
    match output_format:
        case "table":
            guides = ("|- ", "|  ", "`- ") if ascii_only else ("├─ ", "│  ", "└─ ")
            return "\n\n".join("\n".join(_tree_lines(node, "", "", guides)) for node in nodes)
        case "csv":
            return _csv(flattened(nodes))
        case "json":
            return _json(nodes)
        case "markdown":
            return "\n".join(f"{'  ' * depth}- {_markdown_item(node)}" for depth, node in walk(nodes))


def condensed(table: Table) -> Table:
    """For a person: `path` and `line` as one column that a terminal can open, and no column that is empty."""
    columns = {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns)}
    for name in table.columns:
        if name.endswith("path") and (lines := columns.pop(name.removesuffix("path") + "line", None)):
            columns[name] = [path and f"{path!s}:{line!s}" for path, line in zip(columns[name], lines, strict=True)]
    filled = {name: cells for name, cells in columns.items() if any(cell not in (None, "") for cell in cells)}
    return Table(tuple(filled), list(zip(*filled.values(), strict=True)), table.note)


def plain(cell: Cell) -> str | int | float | None:
    """What JSON cannot hold is written as SQLite writes it."""
    if isinstance(cell, bytes):
        return f"x'{cell.hex()}'"
    return str(cell).title() if cell in (float("inf"), float("-inf")) else cell


def _converted(rows: Sequence[Row], convert: Callable[[Cell], Cell]) -> Iterable[Iterable[Cell]]:
    """Cells repeat and few need a change, so each distinct one is looked at once."""
    changes = {cell: new for cell in set(chain.from_iterable(rows)) if (new := convert(cell)) != cell}
    return (map(changes.get, row, row) for row in rows) if changes else rows


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else "" if cell is None else str(plain(cell))


def _one_line(text: str) -> str:
    return text if text.isprintable() else markup.visible(text).replace("\n", "\\n").replace("\t", " ")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _aligned(table: Table, width: int | None) -> str:
    if not table.rows:
        return ""
    header, *rows = ([_one_line(_text(cell)) for cell in row] for row in (table.columns, *table.rows))
    widths = [max(map(_width, column)) for column in zip(header, *rows, strict=True)]
    if width and len(header) > 2 and sum(widths) + len(_GAP) * (len(widths) - 1) > width:
        widths = [max(map(_width, header)), 0]
        blocks = ([_line(pair, widths) for pair in zip(header, row, strict=True) if pair[1]] for row in rows)
        return "\n\n".join(map("\n".join, blocks))
    rule = ["-" * each for each in widths[:-1]] + ["-" * _width(header[-1])]
    return "\n".join(_line(row, widths) for row in (header, rule, *rows))


def _line(cells: Sequence[str], widths: Sequence[int]) -> str:
    return _GAP.join([cell + " " * (each - _width(cell)) for cell, each in zip(cells, widths, strict=True)]).rstrip()


def _csv(table: Table) -> str:
    import csv
    import io

    output = io.StringIO()
    rows = _converted([table.columns, *table.rows], _csv_cell)
    csv.writer(output, lineterminator="\n").writerows(rows)
    return output.getvalue().removesuffix("\n")


def _csv_cell(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return plain(cell)
    text = markup.visible(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _distinct(names: Sequence[str]) -> list[str]:
    """A repeated name gets `:1`, `:2` and so on, as in a SQLite subquery."""
    taken: dict[str, None] = {}
    repeats = Counter[str]()
    for name in names:
        free = name
        while free in taken:
            repeats[name] += 1
            free = f"{name}:{repeats[name]}"
        taken[free] = None
    return list(taken)


def _json(value: object) -> str:
    from investigator.review.sarif import json_text

    return json_text(value)


def _tree_lines(node: Node, first: str, rest: str, guides: tuple[str, str, str]) -> Iterator[str]:
    branch, through, last = guides
    below = rest + (through if node.children else "   ")
    heading = markup.words(f"{node.kind}:" if node.name else node.kind, node.name, node.detail and f"-- {node.detail}")
    cited = f"{node.path}:{node.line}{_GAP}{markup.clipped(node.quoted_text or '', _LONGEST_QUOTE)}".rstrip()
    inline = node.path and not node.name and not node.detail
    yield first + _one_line(f"{heading} {cited}" if inline else heading)
    if node.applies_when:
        yield f"{below}{_preposition(node)} {_one_line(node.applies_when)}"
    if node.path and not inline:
        yield below + _one_line(cited)
    for number, child in enumerate(node.children, 1):
        is_last = number == len(node.children)
        yield from _tree_lines(
            child, rest + (last if is_last else branch), rest + ("   " if is_last else through), guides
        )


def _preposition(node: Node) -> str:
    return "for" if node.applies_when.lstrip("(").startswith("instantiation") else "when"


def _markdown_item(node: Node) -> str:
    return markup.words(
        f"**{markup.text(node.kind)}**",
        markup.code(node.name),
        node.detail and f"({markup.text(node.detail)})",
        node.applies_when and f"{_preposition(node)} {markup.code(node.applies_when)}",
        f"at {markup.code(f'{node.path}:{node.line}')}" if node.path else "",
        markup.code(markup.clipped(node.quoted_text or "", _LONGEST_QUOTE)),
    )
