"""The vocabulary of data movement, and what a call's or a type's name means in it."""

import re
from functools import cache

import msgspec

from investigator import vocabulary
from investigator.semantics import types
from investigator.semantics.types import Class, Opaque, Type
from investigator.vocabulary import VOCABULARY, Pattern


class Memory(msgspec.Struct):
    names: list[str]
    spaces: list[str] = []
    capacity: str = ""


class LayoutPattern(msgspec.Struct, frozen=True):
    name: str
    family: str = ""
    transposed: bool = False


class Vector(msgspec.Struct):
    moves: Pattern
    namespaces: set[str]
    two_results: list[str]
    reads_result: list[str]
    whole: set[str]
    words: dict[str, list[str]]


class SyncForm(msgspec.Struct):
    pipe: str = ""
    to: str = ""
    flag: str = ""
    mode: str = ""


class Names(msgspec.Struct):
    traits: Pattern
    raw_copy: Pattern
    mx_mode: Pattern
    relu_fields: list[str]
    relu_position: int
    quant_fields: list[str]
    scale_types: set[str]
    packed_types: set[str]
    register_types: set[str]
    tensor_types: set[str]
    operations: list[tuple[str, str, str, str]]
    meanings: dict[str, list[str]]
    memories: dict[str, Memory]
    patterns: dict[str, LayoutPattern]
    vector: Vector
    absent_pipes: dict[str, set[str]]
    syncs: dict[str, SyncForm]


NAMES: Names = vocabulary.load("movement.toml", Names)
NAMES.packed_types |= {stand_in.name for of, stand_in in types.ALIKE.items() if types.show(of) in NAMES.packed_types}


@cache
def short(name: str) -> str:
    """Without namespaces and template arguments."""
    return name.partition("<")[0].rpartition("::")[2]


@cache
def folded(name: str) -> str:
    return short(name).replace("_", "").lower()


SYNCS = {folded(name): form for name, form in NAMES.syncs.items()}
ENDS = {folded(name): (source, target) for *names, source, target in NAMES.operations for name in names}
SPACES = {space: name for name, memory in NAMES.memories.items() for space in memory.spaces}
_MEANINGS = {folded(name): meaning for meaning, names in NAMES.meanings.items() for name in names}
_MEMORIES = {folded(word): name for name, memory in NAMES.memories.items() for word in memory.names}
_PATTERNS = {folded(name): pattern for name, pattern in NAMES.patterns.items()}


@cache
def meaning_of(name: str) -> str:
    """A key of `meanings`, `sync`, `other` for any other free function, or nothing for any other method."""
    word = folded(name)
    if word in SYNCS:
        return "sync"
    if NAMES.raw_copy.search(word):
        return "sdk_copy"
    return _MEANINGS.get(word, "" if word[:1] in ".{" else "other")


def is_sdk(name: str) -> bool:
    """Whether a function that has no body in reach may be the SDK's, rather than the checkout's own."""
    if short(name) in VOCABULARY.sdk.invokers:
        return False  # it runs the checkout's own
    return "::" not in name or name.partition("::")[0] in NAMES.vector.namespaces


@cache
def words_of(name: str) -> tuple[str, ...]:
    """What a vector operation computes; nothing if it only moves data."""
    if not is_sdk(name):
        return ("unknown",)
    if NAMES.vector.moves.search(folded(name)):
        return ()
    return tuple(NAMES.vector.words.get(short(name), [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", short(name)).lower()]))


def name_of(of: Type) -> str:
    if isinstance(of, Class):
        return of.template.name
    return short(of.name if isinstance(of, Opaque) else types.show(of))


def memory_of(of: Type) -> str:
    return _MEMORIES.get(folded(name_of(of)), "")


def pattern_of(of: Type) -> LayoutPattern | None:
    """The layout pattern that a type is. One that the vocabulary lacks keeps its own name."""
    if of.is_vague or not isinstance(of, Class | Opaque):
        return None
    return _PATTERNS.get(folded(name_of(of))) or LayoutPattern(name_of(of))


def pattern_named(letters: str) -> LayoutPattern:
    return NAMES.patterns[f"{letters}_layout_ptn"]


def dtype_of(of: Type) -> str:
    of = types.bare(of)
    return of.name if isinstance(of, types.Basic) and of.size else ""


def bits_of(dtype: str) -> int:
    return 4 if dtype in NAMES.packed_types else types.SCALARS[dtype].size * 8
