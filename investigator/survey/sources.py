"""Read translation units from a checkout: preprocess them, parse each distinct text once, declare them."""

import posixpath
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from investigator.checkout.includes import IncludeFinder
from investigator.checkout.tree import SourceTree, UnreadableError
from investigator.facts.fields.pages import Page, read_page
from investigator.findings import Build
from investigator.semantics.scopes import PRELUDE_PATH
from investigator.semantics.unit import Unit
from investigator.syntax.macros import Macro, parse_definition
from investigator.syntax.parser import ParsedFile
from investigator.syntax.preprocessor import LiveFile, Preprocessed, Preprocessor
from investigator.syntax.scanner import Code, Scanned
from investigator.vocabulary import VOCABULARY, prelude_text


class Sources:
    def __init__(
        self,
        root: Path | SourceTree,
        build: Build,
        finder: Callable[[SourceTree, tuple[str, ...]], IncludeFinder] = IncludeFinder,
    ) -> None:
        self.build = build
        self.tree = root if isinstance(root, SourceTree) else SourceTree(root)
        self.finder = finder(self.tree, build.include_dirs)
        self.preprocessor = Preprocessor(
            self.finder, lambda path: prelude_text() if path == PRELUDE_PATH else self.tree.text(path)
        )
        self.parsed: dict[tuple[Any, ...], ParsedFile] = {}
        self.memo: dict[Any, Any] = {}
        self._folder: str | None = None
        self._prelude = self.preprocessor.run(PRELUDE_PATH, {})
        self.macros = self._prelude.macros | _macros([f"__NPU_ARCH__={build.npu_arch}", *build.defines])
        self._core_macros = {core: _macros(names) for core, names in VOCABULARY.dialect.core_macros.items()}

    @cached_property
    def pages(self) -> dict[str, list[Page]]:
        """The manual's pages, by the header that they are about."""
        found: dict[str, list[Page]] = {}
        for path in (path for path in self.tree.with_suffix((".md",)) if path.startswith("docs/")):
            self.tree.digest(path)  # so that an edit is noticed
            with suppress(UnreadableError):
                page = read_page(path, self.tree.text(path))
                for header in dict.fromkeys(page.headers):
                    found.setdefault(header, []).append(page)
        return found

    def preprocess(self, path: str, core: str = "AIC") -> Preprocessed:
        return self.preprocessor.run(path, self.macros | self._core_macros[core])

    def depends_on_core(self, preprocessed: Preprocessed) -> bool:
        return any(not preprocessed.tested.isdisjoint(names) for names in self._core_macros.values())

    def parse(self, file: LiveFile, copy: int = 0) -> ParsedFile:
        """Each copy has nodes of its own."""
        key = (file.path, copy, *file.pieces)
        found = self.parsed.get(key)
        if found is None:
            found = self.parsed[key] = ParsedFile(file.path, "".join(file.pieces))
        return found

    def turn_to(self, path: str) -> None:
        """Start on a job's file. Jobs come folder by folder, so the parses of the last folder's files are dropped."""
        last, self._folder = self._folder, posixpath.dirname(path)
        if last != self._folder:
            for key in [key for key in self.parsed if posixpath.dirname(key[0]) == last and key[0] != PRELUDE_PATH]:
                del self.parsed[key]

    def lines_without_comments(self, path: str) -> list[str]:
        scanned = self.preprocessor.scan(path)
        lines: list[str] = []
        for part in scanned.parts if isinstance(scanned, Scanned) else ():
            if isinstance(part, Code):
                lines[part.line - 1 :] = [""] * (part.line - 1 - len(lines)) + part.text.split("\n")
        return lines

    def declare(self, preprocessed: Preprocessed) -> Unit:
        unit = Unit([self._prelude.root, preprocessed.root], self.parse)
        for parsed, _ in unit.declared:
            if parsed.is_damaged:
                preprocessed.may_hold_rivals += parsed.unparsed[-1:]
        unit.evaluator.lacks_library_headers = bool(preprocessed.may_hold_rivals)
        lost = (item.kind in ("missing_header", "ambiguous_header") for item in preprocessed.unread)
        unit.evaluator.lacks_own_headers = bool(preprocessed.may_hold_rivals) or any(lost)
        return unit


def _macros(definitions: list[str]) -> dict[str, Macro]:
    """Macros from `-D` text."""
    parsed = (parse_definition(text.replace("=", " ", 1) if "=" in text else f"{text} 1") for text in definitions)
    return {macro.name: macro for macro in parsed if macro}
