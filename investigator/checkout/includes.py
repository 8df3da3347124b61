"""Find the file that an `#include` names, with no set-up from the user.

Order: the includer's folder, then `-I`, then the file whose path ends with the whole include text and
shares the longest folder prefix with the includer. A tie goes to that folder's own
`include/`, and is otherwise unknown; a test's stub serves tests only.
"""

import posixpath
from collections import defaultdict
from functools import cached_property
from typing import Literal, NamedTuple

from investigator.checkout.tree import SourceTree
from investigator.vocabulary import VOCABULARY


class Absent(NamedTuple):
    """An include that names no single file."""

    kind: Literal["sdk_header", "submodule_header", "missing_header", "ambiguous_header"]
    reason: str
    is_library: bool = False  # it would be one of the library's own headers


Question = tuple[str, str, bool, bool]  # the arguments of `find`
Answers = dict[Question, str | Absent]


class IncludeFinder:
    def __init__(self, tree: SourceTree, include_dirs: tuple[str, ...] = ()) -> None:
        self.tree = tree
        self.include_dirs = include_dirs
        self._by_name: dict[str, list[str]] = defaultdict(list)
        linked = (
            link + path[len(target) :]
            for link, target in tree.links.items()
            if target
            for path in tree.files
            if path.startswith(f"{target}/")
        )
        for path in sorted({*tree.files, *tree.links, *linked}):
            self._by_name[posixpath.basename(path)].append(path)
        self._found: Answers = {}  # by the includer's folder
        self._given: Answers = {}

    def find(self, includer: str, text: str, angled: bool, in_test: bool) -> str | Absent:
        key = (posixpath.dirname(includer), text.replace("\\", "/"), angled, in_test)
        if key not in self._found:
            self._found[key] = self._search(*key)
        self._given[includer, text, angled, in_test] = self._found[key]
        return self._found[key]

    def take_answers(self) -> Answers:
        """What `find` has answered since this was last called."""
        given, self._given = self._given, {}
        return given

    @staticmethod
    def root_of(includer: str, text: str, found: str) -> str:
        """The include root under which a header was found; nothing if it lies beside its includer."""
        root = found.removesuffix(text)
        return "" if root in (found, includer[: includer.rfind("/") + 1]) else root.rstrip("/") or "."

    def _at(self, folder: str, text: str) -> str | None:
        path = self.tree.follow(posixpath.normpath(posixpath.join(folder, text)))
        return path if path in self.tree.files else None

    def _search(self, folder: str, text: str, angled: bool, in_test: bool) -> str | Absent:
        if not angled and (path := self._at(folder, text)):
            return path
        for root in self.include_dirs:
            if path := self._at(root, text):
                return path
        tail = posixpath.normpath(text)
        is_sdk = bool(VOCABULARY.headers.sdk.search(tail))
        matches = [p for p in self._by_name.get(posixpath.basename(tail), ()) if f"/{p}".endswith(f"/{tail}")]
        if not in_test:
            matches = [p for p in matches if not VOCABULARY.paths.tests.search(p)]
        if is_sdk:  # not a far-off namesake: only a stub, a vendored copy, or the includer's own neighbour
            is_stand_in = (VOCABULARY.paths.tests.search, VOCABULARY.paths.api.search)
            matches = [
                p
                for p in matches
                if any(test(p) for test in is_stand_in) or (not angled and posixpath.commonpath([folder, p]))
            ]
        elif angled and "/" not in tail:
            matches = [p for p in matches if p.endswith(f"include/{tail}")]
        if not matches:
            return self._absent(folder, tail, is_sdk or (angled and "/" not in tail))
        shared = {
            p: len(posixpath.commonpath([folder, posixpath.dirname(p)]).replace("/", " / ").split()) for p in matches
        }
        nearest = [p for p in matches if shared[p] == max(shared.values())]
        usual = posixpath.join(posixpath.commonpath([folder, posixpath.dirname(nearest[0])]), "include", tail)
        nearest = [usual] if usual in nearest else nearest
        if len({self.tree.follow(p) for p in nearest}) > 1:
            reason = f"equally near files match: {', '.join(nearest[:4])}; choose one with -I"
            return Absent("ambiguous_header", reason, any(VOCABULARY.paths.library.search(p) for p in nearest))
        return self.tree.follow(nearest[0])

    @cached_property
    def _has_api(self) -> bool:
        return any(map(VOCABULARY.paths.api.search, self.tree.files))

    @cached_property
    def _folder_names(self) -> set[str]:
        return set(map(posixpath.basename, self.tree.folders))

    def _absent(self, folder: str, tail: str, is_sdk: bool) -> Absent:
        if is_sdk:
            return Absent("sdk_header", "an SDK or system header, outside the checkout")
        beside = posixpath.normpath(posixpath.join(folder, tail))
        submodules = self.tree.absent_submodules
        holder = next(
            (s for s in submodules if beside.startswith(f"{s}/") or posixpath.basename(s) in tail.split("/")), None
        )
        if holder:
            return Absent("submodule_header", f"lies in the absent submodule {holder}")
        if VOCABULARY.paths.api.search(tail) and not self._has_api:
            return Absent("submodule_header", "lies in the Tensor API, which is absent from the checkout")
        first, slash, _ = tail.partition("/")
        if slash and first != ".." and first not in self._folder_names:
            submodules = tuple(s for s in submodules if not VOCABULARY.paths.api.search(f"{s}/"))
            if submodules:
                return Absent("submodule_header", f"may lie in an absent submodule ({', '.join(submodules)})")
            return Absent(
                "missing_header", "no such folder in the checkout", bool(VOCABULARY.headers.library.search(tail))
            )
        is_library = VOCABULARY.headers.library.search(tail) or (
            (first == ".." or not slash) and VOCABULARY.paths.library.search(beside)
        )
        return Absent("missing_header", "no such file in the checkout", bool(is_library))
