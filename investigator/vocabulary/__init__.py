"""What the product knows of Ascend C and of the libraries written in it, as data.

`ascend.toml` holds names and patterns; `prelude.hpp` gives the SDK and standard names their usual meaning.
"""

import re
from pathlib import Path
from typing import Any

import msgspec

_HERE = Path(__file__).parent
Pattern = re.Pattern[str]


class Dialect(msgspec.Struct):
    address_spaces: list[str]
    entry_marks: list[str]
    dropped: list[str]
    core_macros: dict[str, list[str]]
    protected: set[str]

    def __post_init__(self) -> None:
        self.protected |= {*self.address_spaces, *self.entry_marks, *self.dropped}


class Paths(msgspec.Struct):
    tests: Pattern
    examples: Pattern
    library: Pattern
    api: Pattern


class Headers(msgspec.Struct):
    sdk: Pattern
    library: Pattern


class Scalar(msgspec.Struct):
    size: int
    kind: str
    spellings: list[str] = []


class Sdk(msgspec.Struct):
    namespaces: list[str]
    api_namespaces: list[str]
    computed: Pattern
    enumerators: Pattern
    globals: Pattern
    views: list[str]
    view_element: str
    setters: list[str]
    getters: Pattern
    streams: Pattern
    container_readers: set[str]
    last_is_output: set[str]
    invokers: list[str]
    results: dict[str, str]


class RolePatterns(msgspec.Struct):
    slot: Pattern
    name: Pattern
    home: Pattern


class Vocabulary(msgspec.Struct):
    dialect: Dialect
    paths: Paths
    headers: Headers
    scalars: dict[str, Scalar]
    alike_scalars: list[list[str]]
    comparisons: list[str]
    sdk: Sdk
    intrinsics: dict[str, list[str]]
    routing: Pattern
    role_words: list[str]
    library_namespaces: list[str]
    part_homes: Pattern
    not_a_member: Pattern
    slots: dict[str, list[str]]
    roles: dict[str, RolePatterns]


def load(name: str, model: type[Any]) -> Any:
    """A TOML file of this package, with its patterns compiled."""
    return msgspec.toml.decode((_HERE / name).read_bytes(), type=model, dec_hook=lambda _, text: re.compile(text))


def prelude_text() -> str:
    return (_HERE / "prelude.hpp").read_text(encoding="utf-8")


VOCABULARY: Vocabulary = load("ascend.toml", Vocabulary)
