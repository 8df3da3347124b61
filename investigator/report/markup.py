"""Write Markdown and Mermaid so that text from the source or the user stays text.

Invariant: whatever `text`, `code` or `diagram_label` is given, the result is one line that opens no
block, link, tag or emphasis, and closes none around it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from urllib.parse import quote

BREAK = "<br>"

# Control characters, line separators, the marks that reorder text, and undecodable bytes of a file name.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_SPACE = re.compile(r"[ \t\n]+")
_OUTER_UNDERSCORE = r"(?<![^\W_])_|_(?![^\W_])"
_MARKUP = re.compile(rf"[\\`*\[\]<~$@#]|{_OUTER_UNDERSCORE}|&(?=[#\w])|:(?=//)|(?<=www)\.|^[-+=>]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_BACKTICKS = re.compile("`+")
# Mermaid finds `direction TB` anywhere on a line, even inside quotes.
_DIAGRAM_SYNTAX = re.compile(rf"[^\w ,.]|{_OUTER_UNDERSCORE}|(?<=direction) |\.(?= |$)")


def _python_escape(character: str) -> str:
    return character.encode("unicode_escape").decode()


def visible(raw: str, spell: Callable[[str], str] = _python_escape) -> str:
    """Spell out whatever a terminal or a viewer would act on, as in `\\x1b`. Newlines and tabs stay."""
    return raw if raw.isprintable() else _INVISIBLE.sub(lambda match: spell(match[0]), raw)


def one_line(raw: str) -> str:
    return _SPACE.sub(" ", visible(raw)).strip()


@lru_cache(maxsize=1 << 14)
def text(raw: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(raw)))


@lru_cache(maxsize=1 << 14)
def code(raw: str) -> str:
    """A code span; empty for empty text."""
    line = one_line(raw)
    if not line or "\\|" in line:  # Parsers disagree on whether that ends a table's cell.
        return text(line)
    if "`" not in line:
        return f"`{line}`"
    fence = _fence(line, 1)
    return f"{fence} {line} {fence}"


def codes(items: Iterable[str], separator: str = ", ") -> str:
    """Each distinct item as a code span."""
    return joined(map(code, items), separator)


def joined(parts: Iterable[str], separator: str = BREAK) -> str:
    """Markdown parts, each once, without the empty ones."""
    return separator.join(filter(None, dict.fromkeys(parts)))


def words(*parts: str) -> str:
    return " ".join(filter(None, parts))


def clipped(raw: str, length: int) -> str:
    return raw if len(raw) <= length else f"{raw[: length - 1]}…"


def hollowed(raw: str, length: int) -> str:
    """Cut short in the middle, for text whose end matters, such as the bound of a comparison."""
    end = length // 3
    return raw if len(raw) <= length else f"{clipped(raw[:-end], length - end)}{raw[-end:]}"


def code_block(raw: str, language: str) -> str:
    body = visible(raw).strip("\n")
    fence = _fence(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def link_target(path: str) -> str:
    """A relative path as a URL. Its colons are quoted too, so it can name no scheme."""
    return quote(path, safe="/", errors="surrogateescape")


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items if item)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of Markdown cells, less the columns that no row fills; empty with no rows."""
    body = list(rows)
    filled = [column for column in range(len(header)) if any(row[column] for row in body)]
    if not filled:
        return ""
    lines = ["| " + " | ".join([row[at].replace("|", "\\|") for at in filled]) + " |" for row in (header, *body)]
    return "\n".join([lines[0], "|-" * len(filled) + "|", *lines[1:]])


def diagram_label(raw: str) -> str:
    return _DIAGRAM_SYNTAX.sub(lambda match: f"#{ord(match[0])};", one_line(raw)) or "#32;"


class Flowchart:
    """A Mermaid flowchart. Nodes are numbered here, so a key never reaches the diagram."""

    def __init__(self) -> None:
        self._nodes: dict[object, str] = {}
        self._labels: dict[str, str] = {}
        self._edges: dict[tuple[str, str, str], list[str]] = {}

    def node(self, key: object, *label_lines: str) -> str:
        if key not in self._nodes:
            name = self._nodes[key] = f"n{len(self._nodes)}"
            self._labels[name] = f'["{BREAK.join(map(diagram_label, label_lines))}"]'
        return self._nodes[key]

    def edge(self, start: str, end: str, label: str = "", *, dotted: bool = False) -> None:
        """Edges between the same nodes are drawn as one, with all their labels."""
        if start != end:
            self._edges.setdefault((start, "-.->" if dotted else "-->", end), []).append(label)

    def render(self) -> str:
        """A line for each edge. A node's label is given where the node first appears."""
        unlabelled = dict(self._labels)
        lines = []
        for (start, arrow, end), labels in self._edges.items():
            label = joined(labels, ", ")
            link = f'{arrow}|"{diagram_label(label)}"|' if label else arrow
            lines.append(f"{start}{unlabelled.pop(start, '')} {link} {end}{unlabelled.pop(end, '')}")
        lines += (name + label for name, label in unlabelled.items())
        return "\n".join(["```mermaid", "flowchart LR", *lines, "```"]) if lines else ""


def _fence(body: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(body))])
