"""Reuse jobs' results between runs.

One file per listing of a checkout, build settings and product version holds each job's result, beside the
digests of the files that it consulted. Adding, removing or renaming a file changes the listing, since any
new header may shadow another. A damaged or missing cache costs time only.
"""

import contextlib
import hashlib
import os
import pickle
import tempfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from investigator.findings import Build
from investigator.survey.sources import Sources

MAX_CACHE_BYTES = 256 << 20
_PACKAGE = Path(__file__).parent.parent


@cache
def _product_digest() -> bytes:
    """The product's own code and its parser, so that no result outlives the rules that made it."""
    import tree_sitter_cpp

    files = sorted(path for suffix in ("py", "toml", "hpp") for path in _PACKAGE.rglob(f"*.{suffix}"))
    parser = sorted(
        (path.name, path.stat().st_size) for path in Path(tree_sitter_cpp.__file__).parent.glob("_binding*")
    )
    return hashlib.blake2b(b"".join(path.read_bytes() for path in files) + repr(parser).encode()).digest()


class JobCache:
    def __init__(self, sources: Sources, build: Build) -> None:
        tree = self._tree = sources.tree
        pages = [(path, tree.digest(path)) for path in tree.with_suffix((".md",)) if path.startswith("docs/")]
        listing = (sorted(tree.files), sorted(tree.folders), sorted(tree.links.items()), tree.absent_submodules, pages)
        key = hashlib.blake2b(_product_digest() + ascii((build, listing)).encode(), digest_size=20).hexdigest()
        self._file = user_cache_path("blaze-investigator") / f"{key}.jobs"
        self._stored: dict[Any, tuple[dict[str, str], bytes]] = {}
        self._kept: dict[Any, tuple[dict[str, str], bytes]] = {}
        self._is_stale = False
        with contextlib.suppress(OSError, zlib.error, pickle.UnpicklingError):
            self._stored = pickle.loads(zlib.decompress(self._file.read_bytes()))
            self._file.touch()

    def get(self, job: Any) -> bytes | None:
        digests, result = self._stored.get(tuple(job), ({}, b""))
        if not result or any(self._tree.digest(path) != digest for path, digest in digests.items()):
            return None
        self._kept[tuple(job)] = digests, result
        return result

    def put(self, job: Any, consulted: set[str], result: bytes) -> None:
        self._kept[tuple(job)] = {path: self._tree.digest(path) for path in consulted}, result
        self._is_stale = True

    def save(self) -> None:
        if not self._is_stale or self._tree.changed_while_read():
            return
        folder = self._file.parent
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(zlib.compress(pickle.dumps(self._kept), 1))
            os.replace(draft.name, self._file)
            total = 0
            for file in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime):
                total += file.stat().st_size
                if total > MAX_CACHE_BYTES:
                    file.unlink()
