"""The two shapes of an answer: a table, or trees of cited statements."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

Cell = str | int | float | bytes | None
Row = tuple[Cell, ...]


class Table(Struct, frozen=True):
    columns: tuple[str, ...]
    rows: list[Row]
    note: str = ""  # what it means that there are no rows


class Node(Struct, frozen=True, omit_defaults=True):
    """One statement, read as `kind name: detail`, with the line that shows it."""

    kind: str
    name: str
    detail: str = ""
    applies_when: str = ""
    path: str | None = None  # within the checkout
    line: int | None = None
    quoted_text: str | None = None
    children: "tuple[Node, ...]" = ()


def walk(nodes: Iterable[Node], depth: int = 0) -> Iterator[tuple[int, Node]]:
    """Each node before its children, with its depth."""
    for node in nodes:
        yield depth, node
        yield from walk(node.children, depth + 1)


def flattened(nodes: Iterable[Node]) -> Table:
    """A row for each node, which belongs to the nearest row above it of a lesser depth."""
    return Table(
        ("depth", "kind", "name", "detail", "applies_when", "path", "line", "quoted_text"),
        [
            (depth, node.kind, node.name, node.detail, node.applies_when, node.path, node.line, node.quoted_text)
            for depth, node in walk(nodes)
        ],
    )
