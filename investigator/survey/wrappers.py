"""The user's own files, read against the checkout without becoming part of it."""

import os
import re
from pathlib import Path

from investigator.checkout.includes import Absent, IncludeFinder
from investigator.checkout.tree import HEADER_SUFFIXES, SOURCE_SUFFIXES, SourceTree
from investigator.errors import InvestigatorError

_NOWHERE = "(wrapper)/file"  # an includer that is equally far from every header
_QUOTED_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+/[^"\n]+)"', re.MULTILINE)
_COPIES = ("include/blaze/", "include/tensor_api/")  # an operator's read-only copies: the checkout's are used


class WrapperFinder(IncludeFinder):
    """A user's file goes by its absolute path, which no file of the checkout has."""

    def find(self, includer: str, text: str, angled: bool, in_test: bool) -> str | Absent:
        if not os.path.isabs(includer):
            return super().find(includer, text, angled, in_test)
        beside = Path(os.path.normpath(Path(includer).parent / text))
        if not angled and beside.is_file():
            copy = next((copy for copy in _COPIES if copy in beside.as_posix()), None)
            if copy is None or beside.is_relative_to(self.tree.root):
                return name_of(self.tree, beside)
            text = copy + beside.as_posix().rpartition(copy)[2]
        found = super().find(_NOWHERE, text, angled, False)
        if isinstance(found, Absent) and found.kind == "ambiguous_header":
            fitting = {path for root in self._needed_roots(includer) if (path := self._at(root, text))}
            if len(fitting) == 1:
                return fitting.pop()
        if isinstance(found, Absent) and found.kind != "sdk_header" and not text.startswith("blaze/"):
            above = (folder / root / text for folder in Path(includer).parents[:3] for root in ("", "include"))
            return next((name_of(self.tree, path) for path in above if path.is_file() and not found.is_library), found)
        return found

    def _needed_roots(self, includer: str) -> set[str]:
        """The include roots without which the file's unambiguous includes would not be found."""
        roots = set()
        for text in _QUOTED_INCLUDE.findall(self.tree.text(includer)):
            found = super().find(_NOWHERE, text, False, False)
            if isinstance(found, str) and not (Path(includer).parent / text).is_file():
                roots.add(self.root_of(_NOWHERE, text, found))
        return roots - {""}


def name_of(tree: SourceTree, path: Path) -> str:
    path = path.resolve()
    return (path.relative_to(tree.root) if path.is_relative_to(tree.root) else path).as_posix()


def listed_files(paths: list[Path]) -> list[Path]:
    """The C++ files that the paths name, sources first, without an operator's copies of the library."""
    found = []
    for path in paths:
        if not path.exists():
            raise InvestigatorError("no-such-file", f"{path} does not exist. Give a C++ file or a folder of them.")
        inside = (
            file for file in sorted(path.rglob("*")) if file.name.lower().endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES)
        )
        files = (
            [f for f in inside if f.is_file() and not any(copy in f.as_posix() for copy in _COPIES)]
            if path.is_dir()
            else [path]
        )
        if not files:
            raise InvestigatorError("no-source", f"{path} holds no C++ file. Give a C++ file or a folder of them.")
        found += files
    return sorted(dict.fromkeys(found), key=lambda file: not file.name.lower().endswith(SOURCE_SUFFIXES))
