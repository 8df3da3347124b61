"""The user's cache folder. Entries are keyed by content, settings and product version, and bounded in size.

A damaged or missing entry costs time only.
"""

import contextlib
import hashlib
import os
import pickle
import tempfile
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from investigator.checkout.tree import SourceTree
from investigator.resources import resource

MAX_CACHE_BYTES = 256 << 20
_PACKAGE = Path(__file__).parent.parent


@cache
def _product_digest() -> bytes:
    """The product's own code and its grammar, so that no entry outlives the rules that made it."""
    digest = hashlib.blake2b(resource("schema.sql").read_bytes())
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
        for name in sorted(names):
            digest.update(Path(folder, name).read_bytes())
    grammar = find_spec("tree_sitter_cpp")
    binaries = Path(grammar.origin or "").parent.glob("_binding*") if grammar else ()
    digest.update(ascii(sorted((path.name, path.stat().st_size) for path in binaries)).encode())
    return digest.digest()


class CacheEntry:
    """One stored value. It is not saved if a file of the tree changed while it was worked out."""

    def __init__(self, tree: SourceTree, *key: object) -> None:
        self._tree = tree
        digest = hashlib.blake2b(_product_digest() + ascii(key).encode(), digest_size=20)
        self._file = user_cache_path("blaze-investigator") / digest.hexdigest()

    def load(self) -> Any:
        """None if there is nothing usable. zlib's checksum catches damage."""
        with contextlib.suppress(OSError, zlib.error):
            data = zlib.decompress(self._file.read_bytes())
            os.utime(self._file)
            return pickle.loads(data)
        return None

    def save(self, value: object) -> None:
        if self._tree.changed_while_read():
            return
        folder = self._file.parent
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(zlib.compress(pickle.dumps(value), 1))
            os.replace(draft.name, self._file)
            total = 0
            for file in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime):
                total += file.stat().st_size
                if total > MAX_CACHE_BYTES:
                    file.unlink()
