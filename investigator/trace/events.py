"""What a walk of one instantiation saw. Guards give each event's path condition."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import Struct

from investigator.findings import Role, Site
from investigator.semantics.scopes import FunctionInstance
from investigator.semantics.state import Assertion, Frame
from investigator.semantics.types import Class, Type
from investigator.semantics.values import NOTHING, Cell, Guard, Term


class Leaf(NamedTuple):
    """A leaf of Params, as the kernel was given it."""

    path: str
    type: Type
    declared_at: Site | None
    value: Term
    written_at: Site | None
    guard: Guard  # of the call to the kernel


class Event(Struct, eq=False):
    subject: Any
    site: Site
    guard: Guard
    frame: Frame
    core: str  # AIC or AIV


@dataclass(eq=False)
class Events:
    """Each list's comment says what its events' subject is."""

    reads: list[Event] = field(default_factory=list)  # the paths of the leaves read directly
    member_reads: list[Event] = field(default_factory=list)  # the Term that a member of a kernel or block held
    stores: list[Event] = field(default_factory=list)  # the member's Cell, and the Term written
    branches: list[Event] = field(default_factory=list)  # the condition of an `if` or `?:`
    loops: list[Event] = field(
        default_factory=list
    )  # the loop's Guard; `pending` maps each changed Cell to its new value
    returns: list[Event] = field(default_factory=list)  # None: a `return;` with no value
    operations: list[Event] = field(default_factory=list)  # a `/`, `%` or `&` Term
    indexes: list[Event] = field(default_factory=list)  # the array's Place, and the index that is not constant
    calls: list[Event] = field(default_factory=list)  # the Term of a call that was not entered, in order
    escapes: list[Event] = field(default_factory=list)  # a Cell that code not walked may read, how, and the call
    built: list[Event] = field(default_factory=list)  # the Type of an object constructed
    edges: list[Event] = field(default_factory=list)  # the Frame of a wrapper, kernel or member function entered
    troubles: list[Event] = field(default_factory=list)  # why a statement could not be followed, and a code


@dataclass(eq=False)
class Run(Events):
    """One kernel class, and all that happens inside it on both cores."""

    kernel: Type | None = None
    used_at: Site | None = None
    call: Event | None = None  # the first call of one of its methods; None if it is only named or built
    params: Class | None = None
    converts_params: bool = False  # the kernel makes its Params itself, from other arguments
    may_take_params: bool = False  # it was given something whose type is not settled
    params_cell: Cell | None = None
    leaves: list[Leaf] = field(default_factory=list)
    notes: set[Any] = field(default_factory=set)  # Assertions and routing Classes


@dataclass(eq=False)
class Trace:
    entry: FunctionInstance
    outside: Events = field(default_factory=Events)  # in the entry and its wrappers
    runs: dict[Type, Run] = field(default_factory=dict)
    named: list[tuple[Role, Type, Site]] = field(default_factory=list)  # kernels and blocks named outside any kernel
    notes: set[Any] = field(default_factory=set)  # those met outside any kernel
    outside_assertions: list[Assertion] = field(default_factory=list)  # in the entry's and its wrappers' own bodies
    frontier: set[str] = field(default_factory=set)
    derived: dict[Run, dict[Any, Any]] | None = (
        None  # what was worked out from each run, if another entry may repeat it
    )
    limit: str = ""  # the limit that cut the walk short

    def release(self) -> None:
        """Cut the cycles through its loops. Its terms are unusable from now on."""
        for events in (self.outside, *self.runs.values()):
            for loop in (event.subject for event in events.loops):
                for cell in loop.pending or ():
                    cell.value, cell.loop = NOTHING, None
                loop.pending = loop.condition = loop.arrays = None
