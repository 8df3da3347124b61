"""Macro definitions and their expansion.

Invariant: expansion keeps line numbers. A macro's text lands on the line of its use, and the newlines
inside its arguments follow it.
"""

import re
from collections.abc import Iterable, Mapping

MAX_EXPANSION_TOKENS = 400_000
MAX_EXPANSION_DEPTH = 200

_FEW_NAMES = 64  # with more, one pass over every word is quicker than a search for each
STRING = r""""(?:\\.|[^"\\\n])*"|(?<![0-9A-Fa-f])'(?:\\.|[^'\\\n])*'"""
WORD = re.compile(r"[A-Za-z_]\w*")
_TOKEN = re.compile(rf"{STRING}|\.?\d(?:[eEpP][+-]|['\w.])*|\w+|\s+|##|\.\.\.|.", re.DOTALL)
_WORD_OR_STRING = re.compile(rf"{STRING}|\w+")
_OPENING = re.compile(r"\s*\(")
_PAREN_OR_STRING = re.compile(rf"{STRING}|[()]")
_OPTIONAL = re.compile(r"__VA_OPT__\s*\(((?:[^()]|\([^()]*\))*)\)")
_DEFINITION = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)

Token = tuple[str, frozenset[str]]  # its text, and the macros that may not expand it again
_NONE: frozenset[str] = frozenset()


class ExpansionLimitError(Exception):
    """A macro use grew past a stated limit."""


class Macro:
    def __init__(self, name: str, parameters: str | None, body: str) -> None:
        self.name = name
        self.is_variadic = parameters is not None and parameters.rstrip().endswith("...")
        self.parameters: list[str] | None = None
        if parameters is not None:
            names = [p.strip() for p in parameters.split(",") if p.strip()]
            self.parameters = [p.removesuffix("...").strip() or "__VA_ARGS__" for p in names]
        self.body = re.sub(rf"({STRING})|\s*(##)\s*|(#)\s+", r"\1\2\3", body.strip()) if "#" in body else body.strip()


def parse_definition(text: str) -> Macro | None:
    found = _DEFINITION.match(text.strip())
    return Macro(*found.groups()) if found else None


def _tokens(text: str, hidden: frozenset[str] = _NONE) -> list[Token]:
    return [(" " if token.isspace() else token, hidden) for token in _TOKEN.findall(text)]


def _strip(tokens: list[Token]) -> list[Token]:
    start, end = 0, len(tokens)
    while start < end and tokens[start][0] == " ":
        start += 1
    while start < end and tokens[end - 1][0] == " ":
        end -= 1
    return tokens[start:end]


def _lines_with(text: str, names: set[str]) -> list[tuple[int, int]]:
    """The start and end of each line that holds one of the names, in order."""
    if len(names) > _FEW_NAMES:
        return [(0, len(text))]
    lines = set()
    for name in names:
        end = 0
        while (found := text.find(name, end)) >= 0:
            end = text.find("\n", found) + 1 or len(text)
            lines.add((text.rfind("\n", 0, found) + 1, end))
    return sorted(lines)


class Expander:
    """Expands one run of text. `consulted` then holds every definition that the result depends on."""

    def __init__(self, macros: Mapping[str, Macro]) -> None:
        self.macros = macros
        self.consulted: dict[str, Macro | None] = {}
        self.refused: list[tuple[int, str]] = []  # line offset of each use past a limit, and why
        self._budget = 0
        self.is_unbalanced = False  # a use was not closed within the text

    def expand(self, text: str, words: Iterable[str] | None = None) -> str:
        """`words` spares a search: it holds at least the macros that the text names."""
        pieces, done = [], 0
        for line in _lines_with(text, self.macros.keys() & (WORD.findall(text) if words is None else words)):
            for found in _WORD_OR_STRING.finditer(text, *line):
                if found[0] in self.macros and found.start() >= done:
                    end, replacement = self._use(text, found.start(), found.end())
                    pieces += [text[done : found.start()], replacement, "\n" * text.count("\n", found.start(), end)]
                    done = end
        return "".join([*pieces, text[done:]])

    def _use(self, text: str, start: int, end: int) -> tuple[int, str]:
        """Expand the macro at `start`, taking in argument lists for as long as the result asks for one."""
        tokens = _tokens(text[start:end])
        self._budget = MAX_EXPANSION_TOKENS if not self.refused else MAX_EXPANSION_TOKENS // 100
        try:
            while True:
                tokens = _strip(self._rescan(tokens, 0))
                macro = self.macros.get(tokens[-1][0]) if tokens and tokens[-1][0] not in tokens[-1][1] else None
                closed = self._closing_paren(text, end) if macro else None
                if closed is None:
                    return end, " " + "".join(token for token, _ in tokens) + " "
                tokens += _tokens(text[end:closed])
                end = closed
        except ExpansionLimitError as error:
            name = text[start:end].partition("(")[0].strip()
            self.refused.append((text.count("\n", 0, start), f"{name} expands past the macro expansion {error}"))
            return end, "@"  # no grammar accepts it, so the region is recorded as unparsed

    def _closing_paren(self, text: str, start: int) -> int | None:
        if self.is_unbalanced or not _OPENING.match(text, start):
            return None
        depth = 0
        for found in _PAREN_OR_STRING.finditer(text, start):
            depth += (found[0] == "(") - (found[0] == ")")
            if depth == 0:
                return found.end()
        self.is_unbalanced = True
        return None

    def _rescan(self, tokens: list[Token], depth: int) -> list[Token]:
        if depth > MAX_EXPANSION_DEPTH:
            raise ExpansionLimitError(f"depth limit of {MAX_EXPANSION_DEPTH}")
        pending, result = tokens[::-1], []
        while pending:
            token = name, hidden = pending.pop()
            macro = None
            if name.isidentifier():
                macro = self.consulted[name] = self.macros.get(name)
            if macro is None or name in hidden:
                result.append(token)
                continue
            arguments: list[list[Token]] | None = []
            if macro.parameters is not None:
                arguments = _take_arguments(pending, macro)
            if arguments is None:
                result.append(token)
                continue
            replaced = self._substitute(macro, arguments, hidden | {name}, depth)
            self._budget -= len(replaced) + 1
            if self._budget < 0:
                raise ExpansionLimitError(f"limit of {MAX_EXPANSION_TOKENS:,} tokens")
            pending += [(" ", _NONE), *replaced[::-1], (" ", _NONE)]
        return result

    def _substitute(
        self, macro: Macro, arguments: list[list[Token]], hidden: frozenset[str], depth: int
    ) -> list[Token]:
        body = _tokens(macro.body, hidden)
        raw = {
            name: _strip(arguments[i]) if i < len(arguments) else [] for i, name in enumerate(macro.parameters or ())
        }
        expanded: dict[str, list[Token]] = {}
        if macro.is_variadic and "__VA_OPT__" in macro.body:
            has_more = bool(raw[list(raw)[-1]])
            body = _tokens(_OPTIONAL.sub(lambda found: found[1] if has_more else "", macro.body), hidden)
        result: list[Token] = []
        for i, token in enumerate(body):
            text = token[0]
            before = body[i - 1][0] if i else ""
            after = body[i + 1][0] if i + 1 < len(body) else ""
            if text == "##" or (text == "#" and after in raw):
                continue
            if text not in raw:
                piece = [token]
            elif before == "#":
                quoted = "".join(t for t, _ in raw[text]).replace("\\", "\\\\").replace('"', '\\"')
                piece = [(f'"{quoted}"', hidden)]
            elif "##" in (before, after):
                piece = [(t, h | hidden) for t, h in raw[text]] or [("", hidden)]
            else:
                if text not in expanded:
                    expanded[text] = [(t, h | hidden) for t, h in self._rescan(raw[text], depth + 1)]
                piece = expanded[text]
            if before != "##" or not result:
                result += piece
            elif result[-1][0] == "," and macro.is_variadic and text in raw:  # `, ##__VA_ARGS__`
                result[-1:] = [result[-1], *piece] if raw[text] else []
            else:
                result[-1:] = [(result[-1][0] + piece[0][0], hidden), *piece[1:]]
        return result


def _take_arguments(pending: list[Token], macro: Macro) -> list[list[Token]] | None:
    """Pop a parenthesized argument list off the reversed tokens, if a whole one is next."""
    at = len(pending) - 1
    while at >= 0 and pending[at][0] in (" ", ""):
        at -= 1
    if at < 0 or pending[at][0] != "(":
        return None
    arguments: list[list[Token]] = [[]]
    depth = 1
    for position in range(at - 1, -1, -1):
        text = pending[position][0]
        depth += (text == "(") - (text == ")")
        if depth == 0:
            del pending[position:]
            return arguments
        if text == "," and depth == 1 and not (macro.is_variadic and len(arguments) == len(macro.parameters or ())):
            arguments.append([])
        else:
            arguments[-1].append(pending[position])
    return None
