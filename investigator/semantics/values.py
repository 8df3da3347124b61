"""Run-time values. A `Term` says where a value came from; a `Cell` stores one; a `Place` names a cell.

Term operators, beyond C++'s own (with `neg` for unary minus):

| op | args | info |
|---|---|---|
| const, null, string, zero, uninitialized | | a name, or the text |
| argument, parameter | | its name; its index in a summary |
| leaf | the value it was given | its Params path |
| field, load | the object; the pointer and index | the field's name; the variable that names the pointee |
| address, function, external | | the Place; the callable; the Opaque |
| cast, select | the operand; condition, then, otherwise | whether a select is `?:` |
| carried, changed | the value before the loop (and after it) | a Carried; the variable's name |
| element | what an array holds, and the index | the name, as `array[].field` |
| call, aggregate | the arguments; the fields' values | a CallInfo; the fields' names |
| unknown | what it may depend on | the reason, or a variable's name and the reason |
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct, structs

from investigator.findings import Site
from investigator.semantics import types
from investigator.semantics.types import Type

if TYPE_CHECKING:
    from investigator.semantics.scopes import FunctionInstance
    from investigator.semantics.windows import Window


class Term(Struct, eq=False):
    op: str
    type: Type
    args: tuple[Term, ...] = ()
    info: Any = None
    const: float | None = None
    label: str = ""  # the first variable that held it


class Guard(Struct, eq=False):
    """One step of the path condition. Writes made under it are logged, so that they can be merged."""

    parent: Guard | None
    condition: Term | None
    site: Site | None
    kind: str  # root, branch, loop, or rest: what follows a conditional jump
    dead: bool = False  # constants show that it is never entered
    undecided: bool = False  # inside an arm of an `if constexpr` that may be discarded
    log: dict[Cell, Any] = {}
    pending: Any = None  # for `rest`, the other arm's writes; for a loop, what it changed
    outer_loop: Guard | None = None
    jump: str = ""  # for `rest`: return, break, continue or throw
    arrays: Any = None  # for a loop, those that it reads before any write through an unknown index


class Cell(Struct, eq=False):
    type: Type
    value: Term
    guard: Guard | None = None  # under which it was created
    loop: Guard | None = None  # in which it was last written
    name: str = ""
    site: Site | None = None  # of the last write
    fields: dict[str, Cell] | None = None
    leaves: tuple[str, ...] = ()  # the Params leaves that it is, or is a whole-struct copy of
    is_fixed: bool = False
    is_constexpr: bool = False
    is_member: bool = False
    is_read: bool = False
    is_leaf: bool = False  # of the very Params that the kernel was given
    is_exposed: bool = False  # an element to which a reference or a pointer may be bound
    window: Window | None = None  # if it only shows other cells
    identity: Type | None = None  # as a template argument


class Snapshot:
    """A cell and its parts, as they are now."""

    def __init__(self, cell: Cell) -> None:
        self.cell, self._state = cell, structs.asdict(cell)
        del self._state["identity"]
        self._parts = {key: Snapshot(part) for key, part in (cell.fields or {}).items()}

    def may_be_outdated(self) -> bool:
        cell = self.cell
        return cell.value is not self._state["value"] or bool(cell.fields or cell.window or cell.is_member)

    def restore(self) -> None:
        for name, value in self._state.items():
            setattr(self.cell, name, value)
        self.cell.fields = {key: part.cell for key, part in self._parts.items()} or None
        for part in self._parts.values():
            part.restore()


class Place(Struct, eq=False):
    type: Type  # bare, and as the expression sees it: perhaps a base class of the cell's
    cell: Cell
    const: bool = False
    space: str = ""
    temporary: bool = False
    within: Cell | None = None  # the array of which it is an element
    declared: Type | None = None  # of the reference or field that it is
    holder: Cell | None = None  # the object of which it is a field
    bits: int = 0  # as in FieldInfo

    @property
    def reach(self) -> Cell:
        """All that a pointer to it can lead to."""
        return self.within or self.cell


class Braced(Struct, eq=False):
    """A braced list that has no type yet."""

    items: list[Any]
    sites: list[Site]
    designators: list[str | None] | None
    site: Site


class Carried(Struct, eq=False):
    cell: Cell
    loop: Guard
    since: Guard | None
    is_steady: bool = False  # found after the walk: no loop changes it


class Summary(NamedTuple):
    """One walk of a function with symbolic parameters."""

    result: Term
    notes: frozenset[Any]


class CallInfo(Struct, eq=False):
    name: str  # qualified; a method's starts with a dot, and its object is the first argument
    site: Site
    template_args: tuple[Type, ...] = ()
    function: FunctionInstance | None = None
    summary: Summary | None = None
    meaning: str | None = None  # worked out after the walk


def number(value: float, of: Type, name: str | None = None) -> Term:
    return Term("const", of, (), name, value)


def unknown(reason: str, of: Type = types.UNKNOWN, args: tuple[Term, ...] = ()) -> Term:
    return Term("unknown", of, args, reason)


NOTHING = Term("uninitialized", types.VOID)


def enclosing(guard: Guard | None) -> Iterator[Guard]:
    """A guard and those around it, innermost first."""
    while guard is not None:
        yield guard
        guard = guard.parent


def guards_until(guard: Guard | None, outer: Container[Guard]) -> Iterator[Guard]:
    """`enclosing`, short of the first guard that is among `outer`."""
    return takewhile(lambda each: each not in outer, enclosing(guard))


def holds_leaves(cell: Cell) -> bool:
    return bool(cell.leaves) or any(map(holds_leaves, (cell.fields or {}).values()))


def label(term: Term, name: str) -> None:
    """Remember the first variable that holds a computed value. Terms with no operands may be shared.

    An element's name, such as `idx[0]`, says little, and gives way to a variable's.
    """
    if term.args and (not term.label or (_is_bare_element(term.label) and name[-1:] not in "]")):
        term.label = name


def _is_bare_element(name: str) -> bool:
    return name.endswith("]") and "." not in name


def part_name(whole: str, key: str) -> str:
    return whole + key if key[0] == "[" else f"{whole}.{key}"


def label_elements(cell: Cell, path: str) -> None:
    """Name the elements within a variable after it: `offset.idx[0]`."""
    for key, part in cell.fields.items() if cell.fields else ():
        inner = part_name(path, key)
        if part.fields:
            label_elements(part, inner)
        elif key[0] == "[" and _is_bare_element(part.value.label):
            part.value.label = inner


def negated(term: Term) -> Term:
    if term.const is not None:
        return number(int(not term.const), types.BOOL)
    return term.args[0] if term.op == "!" else Term("!", types.BOOL, (term,))


def select(condition: Term, then: Term, otherwise: Term, is_operator: bool = False) -> Term:
    if condition.const is not None:
        return then if condition.const else otherwise
    if (
        then is otherwise
        or otherwise.op == "uninitialized"
        or (then.const is not None and then.const == otherwise.const)
    ):
        return then
    if then.op == "uninitialized":
        return otherwise
    of = then.type if then.type is otherwise.type or otherwise.op == "null" else types.common(then.type, otherwise.type)
    return Term("select", otherwise.type if then.op == "null" else of, (condition, then, otherwise), is_operator)


def alternatives(term: Term) -> list[Term]:
    """The values that a term may be, seen through casts, branches and loops."""
    found, pending, seen = [], [term], set()
    while pending:
        term = pending.pop()
        if term in seen:
            continue
        seen.add(term)
        if term.op == "select":
            pending += term.args[:0:-1]
        elif term.op == "element":
            pending.append(term.args[0])
        elif term.op in ("cast", "carried", "changed"):
            pending += term.args
        else:
            found.append(term)
    return found
