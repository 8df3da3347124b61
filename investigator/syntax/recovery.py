"""Confine a parse error to the declaration or statement that causes it.

tree-sitter's own recovery may swallow everything after an error. So a file with errors is cut at its
braces and semicolons, each piece is parsed alone, and the smallest bad ones give way to a marker.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from investigator.findings import Site
from investigator.syntax import ir
from investigator.syntax.dialect import CALL_OPERATOR
from investigator.syntax.macros import STRING

MARKER = "__unparsed__"
MAX_NESTING = 40
_PUNCTUATION = re.compile(rf"{STRING}|[{{}}();]")
_CONTINUATION = re.compile(r"\s*(?:[;,{)=(.>]|else\b|catch\b|while\s*\([^;{]*;|\w+\s*;)")
_NAMESPACE = re.compile(r'\s*(?:(?:inline\s+)?namespace\b[^;{]*|extern\s*"[^"]*"\s*)$')
_FOR = re.compile(r"\b(?:for|if|switch)\s*(?:constexpr\s*)?\(")
_CLASS = re.compile(r"\b(?:class|struct|union)\s+\w+")
_LABELS = re.compile(r"\s*(?:(?:public|private|protected)\s*:\s*)*")
_DECLARED_TYPE = re.compile(r"\b(?:using|class|struct|union|enum)\s+(?:class\s+|\w+\s*::\s*)*(\w+)")
_DECLARED_VALUE = re.compile(r"\s*(?!return|else)\w[\w\s:*&]*?[\s*&:](\w+)\s*[(={;\[]")
# The grammar gives up on deeply nested template arguments in an expression, unless they are marked as types.
_NESTED_TEMPLATE = re.compile(r"([<,])(?=\s*[A-Za-z_][\w:]*\s*<)")
_WRAPPERS = {"file": ("", ""), "class": ("struct S {", "};"), "function": ("void f() {", "}")}


class Region(NamedTuple):
    start: int
    end: int
    is_unbalanced: bool = False  # its extent is a guess, and what follows may be misplaced
    respelled: str = ""  # the same code in a form that does parse


class _Piece(NamedTuple):
    start: int
    end: int
    bodies: list[tuple[int, int]]  # inside each outermost pair of braces


def _pieces(text: str, start: int, end: int) -> Iterator[_Piece]:
    braces = parens = opened = 0
    bodies: list[tuple[int, int]] = []
    for found in _PUNCTUATION.finditer(text, start, end):
        mark, finished = found[0], False
        if mark == "{":
            braces += 1
            opened = found.end() if braces == 1 else opened
        elif mark == "}":
            braces -= 1
            if braces == 0:
                bodies.append((opened, found.start()))
                is_namespace = _NAMESPACE.match(text, start, opened - 1)
                finished = bool(is_namespace) or (not _CONTINUATION.match(text, found.end(), end))
        elif braces == 0:
            parens += (mark == "(") - (mark == ")")
            parens *= mark != ";" or bool(_FOR.search(text, start, found.start()))  # only `for` holds a semicolon
            finished = mark == ";" and parens <= 0 and not re.compile(r"\s*else\b").match(text, found.end(), end)
        if finished or braces < 0:
            yield _Piece(start, found.end(), bodies)
            start, bodies, braces, parens = found.end(), [], 0, 0
    if text[start:end].strip():
        yield _Piece(start, end, bodies)


def _bad_regions(
    text: str, start: int, end: int, context: str, parses: Callable[[str], bool], depth: int
) -> Iterator[Region]:
    before, after = _WRAPPERS[context]
    for piece in _pieces(text, start, end):
        source = text[piece.start : piece.end]
        is_namespace = piece.bodies and _NAMESPACE.match(text, piece.start, piece.bodies[0][0] - 1)
        if not is_namespace and parses(before + source + after):
            continue
        edges = [piece.start, *(edge for body in piece.bodies for edge in body), piece.end]
        shell = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        inner: list[Region] = []
        if piece.bodies and depth < MAX_NESTING and parses(before + shell + after):
            is_class = _CLASS.search(shell) and shell.rstrip().endswith(";")
            holds_statements = ";" in text[slice(*piece.bodies[-1])] and "enum" not in shell
            kind = "file" if is_namespace else "class" if is_class else "function"
            if is_namespace or holds_statements:
                bodies = [body for body in piece.bodies if ";" in text[slice(*body)] or is_namespace]
                inner = [r for body in bodies for r in _bad_regions(text, *body, kind, parses, depth + 1)]
            if is_namespace and not inner:
                continue
        respelled = _NESTED_TEMPLATE.sub(r"\1 typename ", source)
        if not inner and respelled != source and parses(before + respelled + after):
            yield Region(piece.start, piece.end, respelled=respelled)
            continue
        labels = _LABELS.match(text, piece.start)
        bare = re.sub(STRING, "", source)
        yield from inner or [
            Region(labels.end() if labels else piece.start, piece.end, bare.count("{") != bare.count("}"))
        ]


def isolate_errors(text: str, parses: Callable[[str], bool]) -> tuple[str, list[Region]]:
    """The text with a numbered marker in place of each bad region, and those regions."""
    regions = list(_bad_regions(text, 0, len(text), "file", parses, 0))
    pieces, done = [], 0
    bad: list[Region] = []
    for region in regions:
        marker = f'static_assert({MARKER}, "{len(bad)}");' + "\n" * text.count("\n", region.start, region.end)
        pieces += [text[done : region.start], region.respelled or marker]
        bad += [] if region.respelled else [region]
        done = region.end
    return "".join([*pieces, text[done:]]), bad


def unparsed(site: Site, text: str) -> ir.Unparsed:
    """An unreadable declaration, under the name that it seems to declare, so that it hides its namesakes."""
    head = text
    while (shorter := re.sub(r"<[^<>;{}]*>|alignas\([^()]*\)", " ", head)) != head and len(text) - len(head) < 4000:
        head = shorter
    declared = _DECLARED_TYPE.search(re.split(r"[{(]", head)[0]) or _DECLARED_VALUE.match(head)
    return ir.Unparsed(declared[1].replace(CALL_OPERATOR, "operator()") if declared else "", site, text)
