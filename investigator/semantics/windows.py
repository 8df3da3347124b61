"""Lvalues that are one of several cells: an element with an unknown index, `c ? a : b`, what a pointer may point to.

Such an lvalue gets a cell of its own that holds what it read at first, and a `Window` on the cells behind it. Writes go
through the window. After any write anywhere, so do reads.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from investigator.findings import Site
from investigator.semantics import memory, objects, types
from investigator.semantics.state import Evaluator
from investigator.semantics.types import Type
from investigator.semantics.values import CallInfo, Cell, Place, Term, alternatives, negated, part_name, select, unknown

ANY_INDEX = "[*]"  # the element written through an index that is not constant
Path = tuple[tuple[str, Type], ...]  # the way to a part: each field's key and type
Look = Callable[[Path], Cell]  # a part as it is now
Write = Callable[[Path, Term, Site | None], None]


class Window:
    def __init__(self, ev: Evaluator, look: Look, write: Write, path: Path = ()) -> None:
        self._ev, self._look, self._write, self._path = ev, look, write, path
        self.opened_at = ev.writes

    def read(self) -> Term:
        return memory.load(self._ev, self._look(self._path))

    def write(self, value: Term, site: Site | None) -> None:
        self._write(self._path, value, site)

    def put_on(self, cell: Cell) -> Cell:
        cell.window = self
        for key, part in cell.fields.items() if cell.fields else ():
            self.put_on_part(key, part)
        return cell

    def put_on_part(self, key: str, part: Cell) -> None:
        inner = Window(self._ev, self._look, self._write, (*self._path, (key, part.type)))
        inner.opened_at = self.opened_at
        inner.put_on(part)


def _part(ev: Evaluator, cell: Cell, path: Path) -> Cell:
    for key, of in path:
        cell = memory.field(ev, cell, key, of)
    return cell


def _seen_whole(ev: Evaluator, look: Callable[[], Cell], write: Write) -> Cell:
    """A window whose parts are taken from a new look at the whole."""
    return Window(ev, lambda path: _part(ev, look(), path), write).put_on(look())


def either(
    ev: Evaluator, condition: Term, then: Cell, otherwise: Cell, is_operator: bool, read: Cell | None = None
) -> Cell:
    """The lvalue that is `then` under the condition, else `otherwise`. `read` holds its value, if that is at hand."""

    def write(path: Path, value: Term, site: Site | None) -> None:
        for test, cell in ((condition, then), (negated(condition), otherwise)):
            part = _part(ev, cell, path)
            memory.store(ev, part, select(test, value, memory.load(ev, part)), site)

    def look(path: Path) -> Cell:
        return memory.merged_cell(ev, condition, _part(ev, then, path), _part(ev, otherwise, path), is_operator)

    return Window(ev, look, write).put_on(read or look(()))


def reference_to_either(ev: Evaluator, condition: Term, then: Cell, otherwise: Cell, value: Term) -> Cell:
    """The same as a constant reference, which reads as `value` until one of the two is written."""
    before = then.value, otherwise.value

    def look() -> Cell:
        is_unchanged = then.value is before[0] and otherwise.value is before[1]
        return (
            memory.new_cell(ev, value.type, value)
            if is_unchanged
            else memory.merged_cell(ev, condition, then, otherwise, True)
        )

    return _seen_whole(ev, look, lambda *_: None)


def somewhere_in(ev: Evaluator, places: list[Place], of: Type, pointer: Term, site: Site) -> Cell:
    """What a pointer into these objects points to, where that is not followed."""

    wholes = [place.within or place.holder or place.cell for place in places]

    def look() -> Cell:
        held = (memory.load(ev, whole) for whole in wholes)
        return memory.new_cell(ev, of, unknown("pointer arithmetic", of, (*held, pointer)), "", site)

    def write(path: Path, value: Term, _: Site | None) -> None:
        for whole in wholes:
            memory.scramble(ev, whole, "it is written through a pointer that was not followed", site, (value,))

    return _seen_whole(ev, look, write)


def part_of(ev: Evaluator, holder: Cell, value: Term, site: Site) -> Cell:
    """Something inside an object whose parts are not followed. A write makes the whole unknown."""
    before = holder.value

    def look() -> Cell:
        now = value if holder.value is before else unknown(f"a part of {holder.name}", value.type, (holder.value,))
        return memory.new_cell(ev, value.type, now, "", site)

    def write(path: Path, given: Term, _: Site | None) -> None:
        memory.scramble(ev, holder, "a part of it is written", site, (given,))

    return _seen_whole(ev, look, write)


def lose(ev: Evaluator, cell: Cell, reason: str) -> None:
    """From now on, anything may write the cell."""
    lost = memory.new_cell(ev, cell.type, Term("unknown", cell.type, (), (cell.name, reason)))
    Window(ev, partial(_part, ev, lost), lambda *_: None).put_on(cell)


def punned(ev: Evaluator, cell: Cell, of: types.Basic, site: Site) -> Cell:
    """A number's bits, seen as a number of another type."""
    is_whole = getattr(cell.type, "size", 0) == of.size

    def seen_as(value: Term, to: Type) -> Term:
        if is_whole and of.is_integer and getattr(cell.type, "is_integer", False):
            return objects.convert(ev, value, to, site)
        if is_whole and all(not option.const for option in alternatives(value)):
            return value
        return Term("call", to, (value,), CallInfo("std::bit_cast", site, (to,)))

    def look() -> Cell:
        return memory.new_cell(ev, of, seen_as(memory.load(ev, cell), of), cell.name, cell.site)

    def write(path: Path, value: Term, where: Site | None) -> None:
        if is_whole:
            memory.store(ev, cell, seen_as(value, cell.type), where)
        else:
            memory.scramble(ev, cell, "it is written as another type", site, (value,))

    shown = _seen_whole(ev, look, write)
    shown.leaves = cell.leaves
    return shown


def element(ev: Evaluator, array: Cell, index: Term, of: Type, is_target: bool) -> Cell:
    """An array's element. Through an unknown index, a read sees every element, and a write may hit any."""
    is_mixed = array.fields is not None and ANY_INDEX in array.fields
    if not is_target and not is_mixed and ev.loop is not None:
        ev.loop.arrays[array] = None
    if index.const is not None and (is_target or not is_mixed):
        cell = memory.field(ev, array, memory.element_key(index.const), of)
        cell.is_exposed |= not is_target
        return cell
    if is_target:
        shared = memory.field(ev, array, ANY_INDEX, of)
        shared.value = shared.value if is_mixed else Term("uninitialized", of)
        return _with_exposed(ev, array, shared, index)

    def write(path: Path, value: Term, site: Site | None) -> None:
        memory.store(ev, _part(ev, element(ev, array, index, of, True), path), value, site)

    look = partial(_read_element, ev, array, index, of)
    return Window(ev, look, write).put_on(look(()))


def _with_exposed(ev: Evaluator, array: Cell, shared: Cell, index: Term) -> Cell:
    """A write through an unknown index must also reach the elements that a reference may be bound to."""
    exposed = [cell for cell in (array.fields or {}).values() if cell.is_exposed]

    def write(path: Path, value: Term, site: Site | None) -> None:
        memory.store(ev, _part(ev, shared, path), value, site)
        for cell in exposed:
            part = _part(ev, cell, path)
            memory.store(ev, part, select(_which(array, index), value, memory.load(ev, part)), site)

    look = partial(_part, ev, shared)
    return Window(ev, look, write).put_on(memory.copy(ev, shared, shared.type, True)) if exposed else shared


def _which(array: Cell, index: Term) -> Term:
    return unknown(f"element of {array.name}", types.BOOL, (index,))


def _read_element(ev: Evaluator, array: Cell, index: Term, of: Type, path: Path) -> Cell:
    fields = array.fields or {}
    shared = fields.get(ANY_INDEX)
    if index.const is not None:
        choices = [fields[ANY_INDEX], memory.field(ev, array, memory.element_key(index.const), of)]
    elif not fields and array.value.op not in ("zero", "uninitialized", "aggregate"):
        return _part(ev, memory.new_cell(ev, of, Term("load", of, (array.value, index)), array.name), path)
    else:
        choices = list(fields.values()) or [memory.field(ev, array, ANY_INDEX, of)]
        if shared is not None:
            choices = [c for c in choices if c is shared or not _is_blank(c.value)]
    for choice in choices:
        choice.is_read = True
    choices = [_part(ev, choice, path) for choice in choices]
    cell = memory.copy(ev, choices[-1], choices[-1].type if path else of, True)
    for choice in reversed(choices[:-1]):
        cell = memory.merged_cell(ev, _which(array, index), choice, cell, False)
    parts = [(reduce(part_name, (key for key, _ in path), f"{array.name}[]"), cell)]
    for name, part in parts:
        parts += [(part_name(name, key), inner) for key, inner in (part.fields or {}).items()]
        part.value = Term("element", part.type, (part.value, index), name)
    return cell


def _is_blank(value: Term) -> bool:
    return value.op == "uninitialized" or value.info == "zeroed"


def note_aliases(changed: dict[Cell, Term], array: Cell) -> None:
    """What a loop writes to an array through an unknown index, a later round may read from any element."""
    fields = array.fields or {}
    pairs = [(fields[ANY_INDEX], other) for other in fields.values()] if ANY_INDEX in fields else []
    for written, other in pairs:
        if written in changed:
            changed.setdefault(other, changed[written])
        theirs = other.fields or {}
        pairs += [(part, theirs[key]) for key, part in (written.fields or {}).items() if key in theirs]
