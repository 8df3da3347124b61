"""Preprocess one translation unit into its files' live text.

A file sees the macros of its own include closure and nothing else. Each file stays a separate text with
its lines in place, so one parse serves every unit in which the file expands the same way.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from investigator.checkout.includes import Absent, IncludeFinder
from investigator.checkout.tree import UnreadableError
from investigator.findings import Site, Unread
from investigator.syntax import conditions
from investigator.syntax.macros import Expander, Macro
from investigator.syntax.scanner import Code, Directive, Expansion, Scanned
from investigator.vocabulary import VOCABULARY

MAX_INCLUDE_DEPTH = 200
MAX_INCLUSIONS = 20_000
MAX_REJOINED = 20_000_000  # characters read again for one macro call with directives among its arguments
_HEADER_NAME = re.compile(r'"([^"]*)"|<([^>]*)>')


@dataclass(eq=False)
class LiveFile:
    """One inclusion of a file."""

    path: str
    pieces: list[str] = field(default_factory=list)
    includes: list[tuple[int, "LiveFile"]] = field(default_factory=list)
    packing: list[tuple[int, int]] = field(default_factory=list)  # from this line on, this `#pragma pack`


class Skipped(NamedTuple):
    """An arm of a conditional that was left out."""

    path: str
    parts: list[Directive | Code]
    tests: list[Directive]  # the conditions up to and including its own
    names: frozenset[str]
    macros: dict[str, Macro]  # the definitions of those names at the time


@dataclass
class Preprocessed:
    root: LiveFile
    files: list[LiveFile] = field(default_factory=list)
    includes: dict[str, list[str]] = field(default_factory=dict)
    include_roots: set[str] = field(default_factory=set)
    unread: list[Unread] = field(default_factory=list)
    may_hold_rivals: list[Unread] = field(default_factory=list)
    errors: list[Unread] = field(default_factory=list)  # each `#error` that stops a real build too
    skipped: list[Skipped] = field(default_factory=list)
    tested: set[str] = field(default_factory=set)  # macro names that some condition consulted
    macros: dict[str, Macro] = field(default_factory=dict)


@dataclass
class _Conditional:
    state: Literal["waiting", "taking", "done", "inside_skipped"]
    tests: list[Directive] = field(default_factory=list)
    names: frozenset[str] = frozenset()


class Preprocessor:
    """Holds what units share: scanned files, and the expansions of their code."""

    def __init__(self, finder: IncludeFinder, read: Callable[[str], str]) -> None:
        self.finder = finder
        self._read = read
        self.scanned: dict[str, Scanned | UnreadableError] = {}
        self.outcomes: dict[tuple[Directive, bool], tuple[conditions.Outcome, list[Macro | None]]] = {}
        self.locate = cache(self._locate)

    def _locate(self, includer: str, spelled: str, in_test: bool) -> tuple[str | Absent, str]:
        """The file that `<name>` or `"name"` stands for, and its include root."""
        found = self.finder.find(includer, spelled[1:-1], spelled[0] == "<", in_test)
        return found, self.finder.root_of(includer, spelled[1:-1], found) if isinstance(found, str) else ""

    def scan(self, path: str) -> Scanned | UnreadableError:
        if path not in self.scanned:
            try:
                text = self._read(path)
                self.scanned[path] = (
                    UnreadableError("holds NUL bytes: not UTF-8 text") if "\0" in text else Scanned(text)
                )
            except UnreadableError as error:
                self.scanned[path] = error
        return self.scanned[path]

    def run(self, path: str, macros: dict[str, Macro]) -> Preprocessed:
        return _Run(self, path, macros).result


def _is_in_library(path: str) -> bool:
    return bool(VOCABULARY.paths.library.search(path))


class _Run:
    def __init__(self, shared: Preprocessor, path: str, macros: dict[str, Macro]) -> None:
        self.shared = shared
        self.macros = dict(macros)
        self.protected = VOCABULARY.dialect.protected if macros else set()  # the prelude starts with none
        self.in_test = bool(VOCABULARY.paths.tests.search(path))
        self.once: set[str] = set()
        self.open: list[str] = []
        self.packs = [0]
        self.pushed: dict[str, list[Macro | None]] = {}
        self.result = Preprocessed(LiveFile(path), macros=self.macros)
        self._enter(self.result.root, None)
        self.result.include_roots.discard("")

    def _lose(self, unread: Unread, may_hold_rival: bool = True) -> None:
        self.result.unread.append(unread)
        if may_hold_rival:
            self.result.may_hold_rivals.append(unread)

    def _enter(self, file: LiveFile, included_at: Site | None) -> None:
        scanned = self.shared.scan(file.path)
        if isinstance(scanned, UnreadableError):
            self._lose(Unread("unreadable_file", file.path, str(scanned), included_at))
            return
        if scanned.merge_marker_line:
            self._lose(
                Unread("unreadable_file", file.path, "holds merge markers", Site(file.path, scanned.merge_marker_line))
            )
            return
        if scanned.open_comment_line:
            site = Site(file.path, scanned.open_comment_line)
            self._lose(
                Unread("unparsed_region", file.path, "a comment is never closed: the file may be truncated", site)
            )
        self.result.files.append(file)
        self.result.includes.setdefault(file.path, [])
        self.open.append(file.path)
        file.packing.append((0, self.packs[-1]))
        stack: list[_Conditional] = []
        skipped: list[Directive | Code] | None = None
        line = 1
        held: tuple[Code, int] | None = None  # a macro call with directives among its arguments, and its parts so far
        for part in scanned.parts:
            if isinstance(part, Directive) and part.is_conditional:
                skipped = self._branch(file, part, stack, skipped)
            elif skipped is not None:
                skipped.append(part)
            elif isinstance(part, Code):
                code = held[0].joined(part) if held else part
                expansion = self._expand(code)
                count = held[1] + 1 if held else 1
                held = (code, count) if expansion.is_open and count * len(code.text) < MAX_REJOINED else None
                line = line if held else self._emit(file, code, expansion, line)
            else:
                self._obey(file, part, stack)
        if held:
            self._emit(file, held[0], self._expand(held[0]), line)
        if stack:
            site = Site(file.path, stack[-1].tests[0].line if stack[-1].tests else 1)
            self._lose(Unread("unparsed_region", file.path, "an #if is never closed: the file may be truncated", site))
        self.open.pop()

    def _branch(
        self, file: LiveFile, directive: Directive, stack: list[_Conditional], skipped: list[Directive | Code] | None
    ) -> list[Directive | Code] | None:
        """Follow a conditional directive; the result collects the arm's parts if it is left out."""
        if directive.keyword.startswith("if"):
            stack.append(_Conditional("waiting" if skipped is None else "inside_skipped"))
        follows_else = (
            stack and directive.keyword != "endif" and stack[-1].tests and stack[-1].tests[-1].keyword == "else"
        )
        if not stack or follows_else:
            site = Site(file.path, directive.line)
            self._lose(Unread("unparsed_region", file.path, f"an #{directive.keyword} matches no #if", site))
            return skipped
        top = stack.pop() if directive.keyword == "endif" else stack[-1]
        if top.state == "inside_skipped":
            return skipped
        if directive.keyword == "endif":
            return None
        top.tests.append(directive)
        taken = top.state == "waiting"
        if taken and directive.keyword != "else":
            value, names, problem = self._test(file, directive)
            if value is None:
                self._lose(
                    Unread(
                        "unparsed_region",
                        file.path,
                        problem or "an #if cannot be evaluated",
                        Site(file.path, directive.line),
                    )
                )
            taken = bool(value)
            top.names |= names
            self.result.tested |= names
        if taken:
            top.state = "taking"
            return None
        if top.state == "taking":
            top.state = "done"
        known = {name: self.macros[name] for name in top.names if name in self.macros}
        self.result.skipped.append(Skipped(file.path, [], list(top.tests), top.names, known))
        return self.result.skipped[-1].parts

    def _emit(self, file: LiveFile, code: Code, expansion: Expansion, line: int) -> int:
        """The result is the line that the file's text has reached."""
        file.pieces += ["\n" * (code.line - line), expansion.text]
        for offset, reason in expansion.refused:
            self._lose(Unread("limit", file.path, reason, Site(file.path, code.line + offset)))
        return code.line + code.newlines

    def _expand(self, code: Code) -> Expansion:
        macros = self.macros
        used = code.words.intersection(macros)
        for known in code.expansions:
            if known.used == used and all(macros.get(name) is macro for name, macro in known.consulted.items()):
                return known
        expander = Expander(macros)
        text = expander.expand(code.text, used)
        code.expansions.append(Expansion(used, expander.consulted, text, expander.refused, expander.is_unbalanced))
        return code.expansions[-1]

    def _obey(self, file: LiveFile, directive: Directive, stack: list[_Conditional]) -> None:
        match directive.keyword:
            case "error":
                error = Unread(
                    "unparsed_region", file.path, f"#error {directive.text}", Site(file.path, directive.line)
                )
                self.result.unread.append(error)
                if not stack or all(
                    name in self.macros for name in stack[-1].names
                ):  # not for want of the SDK's macros
                    self.result.errors.append(error)
            case "define":
                if directive.macro and directive.macro.name not in self.protected:
                    self.macros[directive.macro.name] = directive.macro
            case "undef":
                if directive.text not in self.protected:
                    self.macros.pop(directive.text, None)
            case "include":
                self._include(file, directive)
                file.packing.append((directive.line, self.packs[-1]))
            case "pragma" if directive.text.startswith(("push_macro", "pop_macro")):
                name = "".join(re.findall(r'"(\w+)"', directive.text))
                pushed = self.pushed.setdefault(name, [])
                if directive.text.startswith("push"):
                    pushed.append(self.macros.get(name))
                elif pushed and name not in self.protected:
                    self.macros.pop(name, None)
                    if saved := pushed.pop():
                        self.macros[name] = saved
            case "pragma" if directive.text == "once":
                self.once.add(file.path)
            case "pragma" if directive.text.startswith("pack"):
                words = re.findall(r"\w+", Expander(self.macros).expand(directive.text))
                if "push" in words:
                    self.packs.append(self.packs[-1])
                if "pop" in words:
                    self.packs = self.packs[:-1] or [0]
                elif words[-1] != "push":
                    self.packs[-1] = int(words[-1]) if words[-1].isdecimal() else 0
                file.packing.append((directive.line, self.packs[-1]))

    def _include(self, file: LiveFile, directive: Directive) -> None:
        name = _HEADER_NAME.match(directive.text) or _HEADER_NAME.match(
            Expander(self.macros).expand(directive.text).strip()
        )
        if name is None:
            unread = Unread(
                "missing_header", directive.text, "the include names no file", Site(file.path, directive.line)
            )
            self._lose(unread, _is_in_library(file.path))
            return
        found, root = self.shared.locate(file.path, name[0], self.in_test)
        if isinstance(found, Absent):
            unread = Unread(found.kind, name[0][1:-1], found.reason, Site(file.path, directive.line))
            self._lose(unread, found.is_library and _is_in_library(file.path))
            return
        self.result.includes[file.path].append(found)
        self.result.include_roots.add(root)
        if found in self.once or getattr(self.shared.scan(found), "guard", "") in self.macros:
            return
        site = Site(file.path, directive.line)
        if self.open.count(found) > 1:
            self._lose(Unread("limit", found, "an include cycle with no guard", site), may_hold_rival=False)
        elif len(self.open) >= MAX_INCLUDE_DEPTH or len(self.result.files) >= MAX_INCLUSIONS:
            reason = f"past the include limits: depth {MAX_INCLUDE_DEPTH}, {MAX_INCLUSIONS:,} inclusions"
            self._lose(Unread("limit", found, reason, site))
        else:
            file.includes.append((directive.line, LiveFile(found)))
            self._enter(file.includes[-1][1], site)

    def _test(self, file: LiveFile, directive: Directive) -> conditions.Outcome:
        """A condition's outcome. It holds for as long as the macros that it consulted do."""
        known = self.shared.outcomes.get((directive, self.in_test))
        if known is None or known[1] != list(map(self.macros.get, known[0].names)):

            def has_include(spelled: str) -> bool:
                return isinstance(self.shared.locate(file.path, spelled, self.in_test)[0], str)

            outcome = conditions.evaluate(directive.keyword, directive.text, self.macros, has_include)
            known = self.shared.outcomes[directive, self.in_test] = outcome, list(map(self.macros.get, outcome.names))
        return known[0]
