"""Read a YAML or JSON file that a person typed into values that know where they are.

Scalars stay text, so that version `9.10` is not 9.1 and the ID `no` is not false: the key that a value
belongs to decides what it means. Keys match in any letter case, and an empty key counts as absent.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import yaml

from investigator.errors import InvestigatorError
from investigator.spelling import did_you_mean, nearest

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 50_000  # this limit and MAX_BYTES also hold with every YAML alias expanded

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "none"), False),
}
_HIDDEN_CAUSES = {
    "\t": "a tab: indent with spaces",
    "\u00a0": "a no-break space, as text pasted from a web page does: type a plain one",
    "\u3000": "a full-width space: type a plain one",
    "：": "a full-width colon: after a key, type `: `",
    "```": "a Markdown fence: remove it",
}

T = TypeVar("T")


def word(text: str) -> str:
    """`Per-Token Scale` and `per_token_scale` are one word."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


@dataclass(frozen=True)
class Value:
    content: "str | list[Value] | dict[str, Value] | None"
    code: str  # of its errors
    file: str
    key: str = ""  # such as `demand_partitions[0].dtype`
    line: int | None = None  # JSON gives none

    def __bool__(self) -> bool:
        """False when nothing was filled in, at any depth."""
        return any(self.content.values() if isinstance(self.content, dict) else self.content or ())

    def fail(self, message: str) -> NoReturn:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        raise InvestigatorError(self.code, ": ".join(filter(None, [place, self.key, message])))

    def text(self) -> str | None:
        if not self:
            return None
        if isinstance(self.content, list) and len(self.items()) == 1:
            return self.items()[0].text()
        if not isinstance(self.content, str):
            self.fail("Expected one value. If this is text that holds `:`, `,` or brackets, put it in quotes.")
        return self.content

    def items(self) -> "list[Value]":
        """A list's items; a single value is a list of one."""
        return [item for item in (self.content if isinstance(self.content, list) else [self]) if item]

    def words(self) -> "list[Value]":
        """Like `items`, and `a, b` is two."""
        pieces = ((item, piece.strip()) for item in self.items() for piece in re.split("[,，、;]", item.text() or ""))
        return [replace(item, content=piece) for item, piece in pieces if piece]

    def lines(self) -> tuple[str, ...]:
        """Free-form content as lines of text: one per item or key."""
        if isinstance(self.content, dict):
            return tuple(f"{key}: {value._nested()}" for key, value in self.content.items() if value)
        return tuple(item.prose() for item in self.items())

    def prose(self) -> str:
        """Free-form content as one text."""
        return self.content if isinstance(self.content, str) else ", ".join(self.lines())

    def _nested(self) -> str:
        return f"{{{self.prose()}}}" if isinstance(self.content, dict) else self.prose()

    def fields(self, allowed: Collection[str], synonyms: Mapping[str, str] | None = None) -> "dict[str, Value]":
        """Each allowed key's value, empty when it is absent. Any other key is an error."""
        if self and not isinstance(self.content, dict):
            self.fail(f"Expected `key: value` pairs. Allowed keys: {', '.join(allowed)}.")
        known = {name.replace("_", ""): name for name in allowed}
        known |= {synonym.replace("_", ""): name for synonym, name in (synonyms or {}).items()}
        found: dict[str, Value] = {}
        for typed, value in self.content.items() if isinstance(self.content, dict) else ():
            name = known.get(word(typed).replace("_", ""))
            if name is None:
                quoting = " If it is part of a text, put that text in quotes." if value.content is None else ""
                hint = did_you_mean(word(typed), allowed) or quoting
                value.fail(f"Unknown key.{hint}\nAllowed keys: {', '.join(allowed)}.")
            if name in found:
                value.fail(f'"{name}" is given twice. Keep one.')
            found[name] = value
        return {name: found.get(name, replace(self, content=None, key=self.child_key(name))) for name in allowed}

    def choice(self, meanings: Mapping[str, T]) -> T:
        """The meaning of this word. `meanings` holds synonyms too; the message lists only what they mean."""
        typed = self.text() or ""
        if word(typed) not in meanings:
            allowed = ", ".join(dict.fromkeys(_shown(meaning) for meaning in meanings.values()))
            close = nearest(word(typed), meanings)
            hint = f' Did you mean "{_shown(meanings[close[0]])}"?' if close else ""
            self.fail(f'Unknown value "{typed[:80]}".{hint}\nAllowed values: {allowed}.')
        return meanings[word(typed)]

    def flag(self) -> bool:
        return self.choice(_FLAGS)

    def child_key(self, name: str) -> str:
        return f"{self.key}.{name[:80]}".removeprefix(".")


def _shown(meaning: object) -> str:
    return str(meaning).lower()


def read_document(path: Path, code: str) -> Value:
    """Parse a `.json` file as JSON and any other as YAML. Every failure is an `InvestigatorError(code)`."""
    top = Value(None, code, str(path))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        top.fail(f"Cannot be read ({error.strerror}). Check the path.")
    if len(data) > MAX_BYTES:
        top.fail(f"Larger than the size limit of {MAX_BYTES >> 20} MiB.")
    try:
        node = _parse_json(data) if path.suffix.lower() == ".json" else _parse_yaml(data, top)
        return top if node is None else _Converter().convert(node, top, 0)
    except RecursionError:
        top.fail(f"Nested deeper than the limit of {MAX_DEPTH} levels.")
    except (UnicodeError, yaml.reader.ReaderError):
        top.fail("Not UTF-8 text, or holds a control character. Save it as UTF-8.")
    except json.JSONDecodeError as error:
        replace(top, line=error.lineno).fail(f"Not valid JSON at column {error.colno}: {error.msg}.")
    except yaml.MarkedYAMLError as error:
        lines = [mark.line for mark in (error.context_mark, error.problem_mark) if mark]
        replace(top, line=lines[-1] + 1 if lines else None).fail(
            f"Not valid YAML: {', '.join(filter(None, [error.context, error.problem]))}.\n{_yaml_advice(data, lines)}"
        )


def _yaml_advice(data: bytes, line_numbers: list[int]) -> str:
    """Name a cause that is hard to see, when it is on or just above a line that the parser blames."""
    lines = data.decode(errors="replace").split("\n")
    for number in sorted({near for blamed in line_numbers for near in (blamed - 1, blamed) if 0 <= near < len(lines)}):
        for text, advice in _HIDDEN_CAUSES.items():
            if text in lines[number]:
                return f"Line {number + 1} holds {advice}."
    return "Check the indentation, and put text that holds `: ` or starts with a symbol in quotes."


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """libyaml parses, as PyYAML's own parser refuses `[Why?]`. Python composes, as C would crash on deep nesting."""

    def __init__(self, data: bytes) -> None:
        yaml.CSafeLoader.__init__(self, data)
        yaml.composer.Composer.__init__(self)


def _parse_yaml(data: bytes, top: Value) -> yaml.Node | None:
    documents: list[yaml.Node] = [node for node in yaml.compose_all(data, _Loader) if node.tag != _NULL]
    if len(documents) > 1:
        replace(top, line=documents[1].start_mark.line + 1).fail("A second YAML document starts here. Remove `---`.")
    return documents[0] if documents else None


def _parse_json(data: bytes) -> yaml.Node:
    """As YAML's nodes, which keep repeated keys, so that one converter serves both formats."""

    def node(item: Any) -> yaml.Node:
        if isinstance(item, yaml.Node):
            return item
        if isinstance(item, list):
            return yaml.SequenceNode("", [node(element) for element in item])
        return yaml.ScalarNode(_NULL if item is None else "", item if isinstance(item, str) else json.dumps(item))

    def mapping(pairs: list[tuple[str, Any]]) -> yaml.Node:
        return yaml.MappingNode("", [(node(key), node(item)) for key, item in pairs])

    return node(json.loads(data, object_pairs_hook=mapping, parse_float=str, parse_int=str))


class _Converter:
    """Turns nodes into values, expanding aliases within the limits."""

    def __init__(self) -> None:
        self._values = 0
        self._characters = 0

    def convert(self, node: yaml.Node, place: Value, depth: int) -> Value:
        place = _at(node, place)
        self._values += 1
        self._characters += len(node.value)
        if depth > MAX_DEPTH:
            replace(place, key="").fail(f"Nested deeper than the limit of {MAX_DEPTH} levels.")
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            replace(place, key="").fail(
                f"Over the limit of {MAX_VALUES} values or {MAX_BYTES >> 20} MiB, counting each use of an alias."
            )
        if isinstance(node, yaml.MappingNode):
            return replace(place, content=dict(self._pairs(node, place, depth + 1)))
        if isinstance(node, yaml.SequenceNode):
            places = ((item, replace(place, key=f"{place.key}[{index}]")) for index, item in enumerate(node.value))
            return replace(place, content=[self.convert(item, inner, depth + 1) for item, inner in places])
        if node.tag.startswith("!"):
            place.fail("YAML reads a leading `!` as a tag. Put the text in quotes.")
        node.value.encode()  # raises on a lone surrogate, which no output could hold
        return replace(place, content=None if node.tag == _NULL else node.value.replace("\r\n", "\n").strip())

    def _pairs(self, node: yaml.MappingNode, place: Value, depth: int) -> Iterator[tuple[str, Value]]:
        own: dict[str, Value] = {}
        merged: dict[str, Value] = {}
        for key_node, value_node in node.value:
            if key_node.tag == _MERGE:
                for source in self.convert(value_node, place, depth).items():
                    if not isinstance(source.content, dict):
                        source.fail("`<<` takes `key: value` pairs.")
                    merged = source.content | merged
                continue
            key = self.convert(key_node, place, depth).text() or ""
            value = _at(key_node, self.convert(value_node, replace(place, key=place.child_key(key)), depth))
            if key in own:
                value.fail(f'"{key}" is given twice. Keep one.')
            own[key] = value
        overridden = {word(key) for key in own}
        yield from ((key, value) for key, value in merged.items() if word(key) not in overridden)
        yield from own.items()


def _at(node: yaml.Node, value: Value) -> Value:
    return replace(value, line=node.start_mark.line + 1) if node.start_mark else value
