"""The checkout's files: which exist, and their text."""

import hashlib
import os
import re
from functools import cached_property
from pathlib import Path

from investigator.findings import Unread

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc", ".cce")
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx", ".inc", ".inl", ".tpp", ".ipp")
MAX_FILE_BYTES = 8 << 20
_SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.+?)"?\s*$', re.MULTILINE)


def read_text(path: Path) -> str:
    """Decode as the compiler does: UTF-8, BOM dropped, bad bytes replaced, newlines unified."""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def file_digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


class UnreadableError(Exception):
    """A listed file has no text to give; the message says why."""


class SourceTree:
    """One listing of a checkout. Nothing outside its root is ever listed."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.links: dict[str, str] = {}  # a link inside the checkout, and what it points to
        self.skipped: list[Unread] = []
        self._seen: dict[str, tuple[str, int, int]] = {}  # digest, size and time of change
        self._list("")
        self.skipped.sort(key=lambda item: item.name)
        self.absent_submodules = self._absent_submodules()

    def with_suffix(self, suffixes: tuple[str, ...]) -> list[str]:
        return sorted(path for path in self.files if path.lower().endswith(suffixes))

    @cached_property
    def code(self) -> list[str]:
        return self.with_suffix(SOURCE_SUFFIXES + HEADER_SUFFIXES)

    def text(self, path: str) -> str:
        file = self.root / path
        try:
            if file.stat().st_size > MAX_FILE_BYTES:
                raise UnreadableError(f"larger than the file size limit of {MAX_FILE_BYTES >> 20} MiB")
            return read_text(file)
        except OSError as error:
            raise UnreadableError(error.strerror or "cannot be read") from error

    def data(self, path: str) -> bytes:
        """A file's bytes, or none if it is unreadable or too large. Its digest is taken on the way."""
        try:
            with open(f"{self.root}/{path}", "rb") as file:
                status = os.fstat(file.fileno())
                data = file.read() if status.st_size <= MAX_FILE_BYTES else b""
            self._seen[path] = (file_digest(data), status.st_size, status.st_mtime_ns)
        except OSError:
            self._seen[path] = ("unreadable", 0, 0)
            return b""
        return data

    def digest(self, path: str) -> str:
        if path not in self._seen:
            self.data(path)
        return self._seen[path][0]

    def digests(self) -> dict[str, str]:
        """Of every file whose digest was taken."""
        return {path: digest for path, (digest, _, _) in self._seen.items()}

    def still_has(self, digests: dict[str, str]) -> bool:
        return all(self.digest(path) == digest for path, digest in digests.items())

    def size(self, path: str) -> int:
        self.digest(path)
        return self._seen[path][1]

    def changed_while_read(self) -> bool:
        try:
            return any(
                stamp and os.stat(f"{self.root}/{path}").st_mtime_ns != stamp
                for path, (_, _, stamp) in self._seen.items()
            )
        except OSError:
            return True

    def follow(self, path: str) -> str:
        """The path with the checkout's own symbolic links resolved."""
        for _ in self.links:
            link = next((link for link in self.links if f"{path}/".startswith(f"{link}/")), None)
            if link is None:
                break
            path = (self.links[link] + path[len(link) :]).lstrip("/")
        return path

    def _list(self, top: str) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            try:
                entries = list(os.scandir(f"{self.root}/{folder}"))
            except OSError as error:
                self.skipped.append(Unread("skipped_folder", folder, error.strerror or "cannot be listed"))
                continue
            names = {entry.name for entry in entries}
            if folder and "CMakeCache.txt" in names and "CMakeLists.txt" not in names:
                self.skipped.append(Unread("skipped_folder", folder, "build output (holds CMakeCache.txt)"))
                continue
            self.folders.add(folder)
            for entry in entries:
                path = f"{folder}/{entry.name}" if folder else entry.name
                if entry.is_symlink():
                    self._note_link(path)
                elif entry.is_dir():
                    if entry.name not in (".git", "CMakeFiles"):
                        pending.append(path)
                elif entry.is_file():
                    self.files.add(path)

    def _note_link(self, path: str) -> None:
        target = Path(os.path.realpath(self.root / path))
        if not os.path.exists(target):
            self.skipped.append(Unread("skipped_folder", path, "a symbolic link that leads nowhere"))
        elif not target.is_relative_to(self.root):
            self.skipped.append(Unread("skipped_folder", path, "a symbolic link that leaves the checkout"))
        else:
            self.links[path] = "/".join(target.relative_to(self.root).parts)

    def _absent_submodules(self) -> tuple[str, ...]:
        declared = []
        for path in self.with_suffix((".gitmodules",)):
            try:
                text = self.text(path)
            except UnreadableError:
                continue
            declared += [path.removesuffix(".gitmodules") + found for found in _SUBMODULE_PATH.findall(text)]
        return tuple(
            sorted(d for d in declared if not any(f.startswith(f"{d}/") and f != f"{d}/.git" for f in self.files))
        )
