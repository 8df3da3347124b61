"""Split a file into directives and runs of code, once, whatever includes it.

Comments go and continued lines are joined, but every token keeps its line.
"""

import re
from functools import cached_property
from typing import NamedTuple

from investigator.syntax.macros import STRING, WORD, Macro, parse_definition

_COMMENT_NEWLINE = "\x01"  # a newline that does not end a directive
_NOISE = re.compile(
    r"""(?=[/"'R])(?://(?:[^\n\\]+|\\[ \t]*\n|\\)*+|/\*.*?(?:\*/|\Z)"""
    rf"""|R"(?P<mark>[^\s()\\"]{{0,16}})\(.*?\)(?P=mark)"|{STRING})""",
    re.DOTALL,
)
_SPLICE = re.compile(r"(\w*(?:\\[ \t]*\n\w*)+)")
_DIRECTIVE = re.compile(r"^[ \t\f\x01]*#[ \t\x01]*(\w*)(.*)", re.MULTILINE)
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: .*)?$", re.MULTILINE)


class Directive:
    def __init__(self, keyword: str, text: str, line: int) -> None:
        self.keyword, self.text, self.line = keyword, text, line
        self.is_conditional = keyword.startswith(("if", "el", "endif"))

    @cached_property
    def macro(self) -> Macro | None:
        return parse_definition(self.text)


class Expansion(NamedTuple):
    used: frozenset[str]  # the macros that the code names
    consulted: dict[str, Macro | None]
    text: str
    refused: list[tuple[int, str]]
    is_open: bool  # a macro's arguments go on past its end


class Code:
    def __init__(self, text: str, line: int) -> None:
        self.text, self.line = text, line
        self.newlines = text.count("\n")
        self.expansions: list[Expansion] = []
        self.joins: dict[Code, Code] = {}

    def joined(self, later: "Code") -> "Code":
        """With code that comes after some directives, each on its own lines."""
        if later not in self.joins:
            gap = "\n" * (later.line - self.line - self.newlines)
            self.joins[later] = Code(self.text + gap + later.text, self.line)
        return self.joins[later]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))


class Scanned:
    def __init__(self, text: str) -> None:
        marker = _MERGE_MARKER.search(text) if "<<<<<<<" in text or ">>>>>>>" in text else None
        self.merge_marker_line = text.count("\n", 0, marker.start()) + 1 if marker else 0
        last = text.rfind("/*")
        is_cut = last > text.rfind("*/") and any(
            found.end() > last and found[0][:2] == "/*" for found in _NOISE.finditer(text)
        )
        self.open_comment_line = text.count("\n", 0, last) + 1 if is_cut else 0
        text = _NOISE.sub(_quieten, text.replace(_COMMENT_NEWLINE, " "))
        if "\\" in text:
            text = "".join(_join_lines(part) if i % 2 else part for i, part in enumerate(_split_splices(text)))
        self.parts: list[Directive | Code] = []
        line, done = 1, 0
        for found in _DIRECTIVE.finditer(text):
            line = self._add_code(text[done : found.start()], line)
            leading = found[0].count(_COMMENT_NEWLINE, 0, found[0].index("#"))
            self.parts.append(Directive(found[1], found[2].replace(_COMMENT_NEWLINE, " ").strip(), line + leading))
            line += found[0].count(_COMMENT_NEWLINE)
            done = found.end()
        self._add_code(text[done:], line)

    @cached_property
    def guard(self) -> str:
        """The macro of an `#ifndef` that encloses the whole file, or nothing."""
        first, depth = self.parts[0] if self.parts else None, 0
        if not isinstance(first, Directive) or first.keyword != "ifndef":
            return ""
        for part in self.parts:
            if isinstance(part, Directive):
                depth += part.keyword.startswith("if") - (part.keyword == "endif")
                if depth == 0 or (depth == 1 and part.keyword.startswith("el")):
                    return first.text if part is self.parts[-1] else ""
        return ""

    def _add_code(self, text: str, line: int) -> int:
        code = Code(text.replace(_COMMENT_NEWLINE, "\n"), line)
        if code.text.strip():
            self.parts.append(code)
        return line + code.newlines


def _quieten(found: re.Match[str]) -> str:
    text = found[0]
    newlines = _COMMENT_NEWLINE * text.count("\n")
    if text[0] == "/":
        return " " + newlines
    if text[0] == "R":
        return '""' + newlines
    return text.replace("\\\n", "").replace("<<<", "< < <") + newlines


def _split_splices(text: str) -> list[str]:
    """Alternate plain text and continued lines, each of these with the word that it may cut."""
    parts, done = [], 0
    for found in re.finditer(r"\\[ \t]*\n", text):
        if found.start() >= done:
            start = found.start()
            while start > done and (text[start - 1].isalnum() or text[start - 1] == "_"):
                start -= 1
            splice = _SPLICE.match(text, start)
            end = splice.end() if splice else found.end()
            parts += [text[done:start], text[start:end]]
            done = end
    return [*parts, text[done:]]


def _join_lines(splice: str) -> str:
    newlines = _COMMENT_NEWLINE * splice.count("\n")
    joined = re.sub(r"\\[ \t]*\n", "", splice)
    return newlines + joined if splice[0] == "\\" else joined + newlines
