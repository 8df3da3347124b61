"""Mend template argument lists that the grammar has read as comparisons.

Depending on the code around, it takes `A < 1` and `B > (x)` in `f<A<1>, B>(x)`, or `A < 1` in `i < A<1>::value`. Each
such list gets a first argument that can only be a type, which the lowering drops.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

ANCHOR = "__anchor__"

_DEPTH = 6
_PLAIN = r"[\w\s:,*+/%]|-(?!>)|&(?=\s*[,>])|\([^()<>;]*\)"
_LIST = rf"<(?:{_PLAIN})*+>"
for _ in range(_DEPTH):
    _LIST = rf"<(?:{_PLAIN}|{_LIST})*+>"
# A list counts only before a call's arguments, or before something that cannot follow a comparison's `>`.
_ANGLE = re.compile(rf"{_LIST}(?:(?=\s*(\())|(?=\s*(?:::|&&|[,;)\]}}|?=/%])|\s+>))|<<|<=|(<)".encode())
_STATEMENT_END = re.compile(rb"[;{}]|\Z")
_OPENER = re.compile(rf"<(?!\s*>|struct {ANCHOR})".encode())
_ANCHORED = f"<struct {ANCHOR},".encode()


def respelled(source: bytes, root: Node) -> bytes:
    """The source with each misread list respelled. Lines stay in place."""
    pieces, done = [], 0
    for found in _lists_at_risk(source):
        if any(_is_comparison(root, found.start() + opener.start()) for opener in _OPENER.finditer(found[0])):
            pieces += [source[done : found.start()], _OPENER.sub(_ANCHORED, found[0])]
            done = found.end()
    return b"".join([*pieces, source[done:]])


def _lists_at_risk(source: bytes) -> Iterator[re.Match[bytes]]:
    """Those after a comparison, and those of calls. The lowering mends a lone `get<0>(s)` without a second parse."""
    comparing_until = -1
    for found in _ANGLE.finditer(source):
        text = found[0]
        if found[2]:
            end = _STATEMENT_END.search(source, found.end()) if found.start() > comparing_until else None
            comparing_until = end.start() if end else comparing_until
        elif text.endswith(b">") and not source.startswith(b"=", found.end()):
            is_long_call = found[1] and (b"," in text or b"<" in text[1:])
            if is_long_call or found.start() < comparing_until:
                yield found


def _is_comparison(root: Node, at: int) -> bool:
    token = root.descendant_for_byte_range(at, at + 1)
    return token is not None and token.parent is not None and token.parent.type in ("binary_expression", "ERROR")
