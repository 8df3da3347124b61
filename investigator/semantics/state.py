"""The evaluator's state for one translation unit, its memo, and the hooks that watch a walk."""

from __future__ import annotations

from collections.abc import Callable, Set
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct, field

from investigator.findings import Site
from investigator.semantics.scopes import Declared, Function, FunctionInstance, Namespace, Scope, Template
from investigator.semantics.types import ALIKE, VAGUE, Basic, Class, Opaque, Type, ValueNeededError
from investigator.semantics.values import Cell, Guard, Place, Snapshot, Term
from investigator.syntax import ir

MAX_DEPTH = 256  # of nested template instantiations
MAX_CALL_DEPTH = 100
MAX_OPEN_OVERLOADS = 3  # each level multiplies the walk
MAX_STEPS = 400_000  # statements, instantiations and objects in one walk
MAX_CONSTANT_ITERATIONS = 10_000

# Notes: what a result depended on, beside the Assertions met, the routing Classes and ALIKE types named, and the
# Declared of each variable used whose initializer may run code at start-up.
CORE = "core"  # the core type
DOUBT = "doubt"  # two opaque names counted as different
EFFECT = "effect"  # a call that does more than compute

DECISIVE = frozenset((CORE, *ALIKE))  # every use of a result with one of these must leave it again

# How to evaluate each kind of IR node; the modules that know how fill it in.
HANDLERS: dict[type, Callable[[Evaluator, Any, Any], Any]] = {}

Notes = Set[Any]
NO_NOTES: Notes = frozenset()  # most results share this one

T = TypeVar("T")
_BY_CORE, _BUSY = object(), object()


class IllFormedError(Exception):
    """C++ rejects this. It removes a candidate where substitution may fail; elsewhere it is an unknown."""

    def __init__(self, reason: str, site: Site | None = None, code: str = "ill-formed") -> None:
        self.reason, self.site, self.code = reason, site, code
        self.notes: set[Any] = set()  # what the failure depended on


class LimitError(Exception):
    """A walk ran past a stated limit; the message names it."""


class ComparedError(ValueNeededError):
    """A stand-in for several types is compared with a type. `Evaluator.apart` then tries each of them."""


class Assertion(NamedTuple):
    declaration: ir.StaticAssert
    holds: bool | None


class Frame(Struct, eq=False):
    function: FunctionInstance | None
    this: Place | None
    site: Site | None  # of the call
    caller: Frame | None
    depth: int = 0
    result_type: Any = None  # a Type, or the IR of a placeholder
    returns: list[tuple[Guard, Any]] = []
    known: dict[int, Any] | None = None  # the types and constants that earlier calls of this instance worked out


class Observer:
    """Hooks into a walk. This base ignores everything."""

    walks_unreachable_code = False

    def should_enter(self, function: FunctionInstance, this: Place | None, args: list[Any], site: Site) -> bool:
        return True

    def entered(self, frame: Frame, args: list[Place]) -> bool:
        """True to leave out the body."""
        return False

    def left(self, frame: Frame) -> None: ...
    def built(self, cls: Class, site: Site) -> None: ...
    def named(self, named: Type, site: Site) -> None: ...
    def mentioned(self, callee: Any) -> None: ...
    def closure_made(self, function: Function) -> None: ...
    def asserted(self, assertion: Assertion) -> None: ...
    def accessed(self, cell: Cell, site: Site) -> None: ...
    def stored(self, cell: Cell, site: Site) -> None: ...
    def branched(self, condition: Term, site: Site) -> None: ...
    def looped(self, loop: Guard) -> None: ...
    def returned(self, site: Site, value: Any) -> None: ...
    def operated(self, term: Term, site: Site) -> None: ...
    def indexed(self, array: Place, index: Term, site: Site) -> None: ...
    def called(self, call: Term, args: list[Any]) -> None: ...
    def launched(self, entry: FunctionInstance, args: list[Any], config: list[Term], site: Site) -> None: ...
    def troubled(self, reason: str, site: Site, code: str) -> None: ...
    def abandoned(self, statement: Any, reason: str, site: Site) -> None: ...


SILENT = Observer()


_NO_OPTIONS: dict[Type, Type] = {}
_NO_FRAME = Frame(None, None, None, None)
_ROOT = Guard(None, None, None, "root")


class Evaluator(Struct, eq=False):
    root: Namespace = field(default_factory=partial(Namespace, "", None))
    homes: dict[str, list[Namespace]] = {}  # the namespaces that have each name
    outside_definitions: dict[str, list[Declared]] = {}  # by the member's name
    packing: dict[str, list[tuple[int, int]]] = {}
    lacks_own_headers: bool = False  # then a name that is not found may be the checkout's own
    lacks_library_headers: bool = False  # then a class that is only declared may be defined in one
    external_names: set[str] = set()
    undeclared: dict[str, Site] = {}
    entities: dict[ir.Node, tuple[Any, Notes]] = {}  # names found at namespace scope, with their notes
    closed: dict[ir.Node, Any] = {}  # what the nodes mean that name nothing local, and leave no notes
    open: set[ir.Node] = set()  # names of namespace scope that turned out not to be such nodes
    tables: list[dict[Any, Any]] = []  # each that `remember` has written to
    templates: list[Template] = []
    opaques: dict[Any, Opaque] = {}
    statics: dict[Cell, Snapshot] = {}  # the cells that outlive a walk and that one may change, as they begin
    earlier_notes: set[Any] = set()  # those that `begin` has dropped

    # The walk in progress
    vague_calls: list[ir.Function] = []  # the functions being walked with undecided template arguments
    pointees: dict[tuple[Term, Type], Cell] = {}  # the objects behind an entry's pointer arguments
    temporaries: dict[Cell, tuple[int, Site]] = {}  # to destroy, by the depth of the frame that holds them
    open_overloads: int = 0  # the calls being walked once for each overload that they may reach
    substituting: ir.Declaration | None = None  # the template being tried, where access control counts
    asking: Scope | None = None  # of the unevaluated operand in progress
    options: dict[Type, Type] = {}  # what each stand-in is compared as, in the expression being evaluated
    core: int = 1
    steps: int = 0
    depth: int = 0
    writes: int = 0  # how many there have been
    notes: set[Any] = set()
    observer: Observer = SILENT
    guard: Guard = field(default_factory=partial(Guard, None, None, None, "root"))
    loop: Guard | None = None
    frame: Frame = field(default_factory=partial(Frame, None, None, None, None))
    constant: bool = False  # evaluating a constant expression
    summarizing: bool = False  # calls are summarized, not entered
    unevaluated: bool = False  # only types matter

    def begin(self, observer: Observer, core: int = 1) -> None:
        """Start a walk from a clean state."""
        self.observer, self.core = observer, core
        self.steps = self.depth = 0
        self.pointees, self.temporaries = {}, {}
        self.reset_statics()
        self.earlier_notes |= self.notes
        self.notes = set()
        self.guard, self.loop, self.frame = Guard(None, None, None, "root"), None, Frame(None, None, None, None)
        self.constant = self.summarizing = self.unevaluated = False

    def reset_statics(self) -> list[Snapshot]:
        """The result can undo it."""
        changed = list(filter(Snapshot.may_be_outdated, self.statics.values()))
        current = [Snapshot(initial.cell) for initial in changed]
        for initial in changed:
            initial.restore()
        return current

    def lend(self, cell: Cell) -> None:
        """Let the walk change a cell that may be a memoized constant's."""
        if cell.guard is _ROOT and cell not in self.statics:
            self.statics[cell] = Snapshot(cell)

    def opaque(
        self,
        name: str,
        args: tuple[Type, ...] | None = None,
        flags: int = 0,
        reason: str = "",
        site: Site | None = None,
    ) -> Opaque:
        key = (name, args, flags, reason)
        found = self.opaques.get(key)
        if found is None:
            found = self.opaques[key] = Opaque(name, args, flags, reason, site)
        return found

    def undecided(self, name: str, reason: str, site: Site | None = None) -> Opaque:
        return self.opaque(name.replace("{}", "{ }"), None, VAGUE, reason, site)

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > MAX_STEPS:
            raise LimitError(f"past the limit of {MAX_STEPS:,} steps in one walk")

    def trouble(self, reason: str, site: Site, code: str = "undecided") -> None:
        self.notes.add(EFFECT)
        self.observer.troubled(reason, site, code)

    def remember(self, table: dict[Any, Any], key: Any, compute: Callable[..., T], *arguments: Any) -> T:
        """`compute(self, *arguments)`, worked out once and apart from the walk in progress.

        A failure and the notes are remembered too; a result that depends on the core type is kept per core.
        """
        entry = table.get(key)
        if type(entry) is not tuple:
            if entry is _BY_CORE:
                entry = table.get((key, self.core))
            if entry is _BUSY:
                raise IllFormedError("a definition depends on itself", code="cycle")
            entry = entry or self._compute(table, key, compute, arguments)
        value, notes = entry
        if notes:
            self.replay(notes)
        if type(value) is IllFormedError:
            raise IllFormedError(value.reason, value.site, value.code)
        return value  # type: ignore[no-any-return]

    def replay(self, notes: Notes) -> None:
        self.notes |= {_softened(note) for note in notes} if self.guard.undecided or self.guard.dead else notes

    def noting(self, compute: Callable[..., Any], *arguments: Any) -> tuple[Any, Notes]:
        """`compute(self, *arguments)`, and the notes that it leaves. They are passed on, too."""
        outer, guard = self.notes, self.guard
        self.notes, self.guard = set(), _ROOT
        try:
            return compute(self, *arguments), self.notes or NO_NOTES
        finally:
            notes, self.notes, self.guard = self.notes, outer, guard
            if notes:
                self.replay(notes)

    @staticmethod
    def is_computing(table: dict[Any, Any], key: Any) -> bool:
        return table.get(key) is _BUSY

    def apart(self, compute: Callable[..., Any], arguments: tuple[Any, ...], frame: Frame) -> tuple[Any, Notes]:
        """`compute(self, *arguments)` and its notes, unobserved and under no condition."""
        outer, observer, guard, loop, caller = self.notes, self.observer, self.guard, self.loop, self.frame
        constant, summarizing, unevaluated, options = self.constant, self.summarizing, self.unevaluated, self.options
        notes: set[Any] = set()
        self.notes, self.options = notes, _NO_OPTIONS
        self.observer, self.guard, self.loop = SILENT, _ROOT, None
        self.frame, self.constant = frame, True
        self.summarizing = self.unevaluated = False
        try:
            try:
                value = compute(self, *arguments)
            except ComparedError as error:
                value = self._for_each_option(error.args[0], partial(compute, self, *arguments), frame)
            return value, notes or NO_NOTES
        except IllFormedError as error:
            error.notes = notes
            outer.update(notes)
            raise
        finally:
            self.notes, self.observer, self.guard = outer, observer, guard
            self.loop, self.frame, self.options = loop, caller, options
            self.constant, self.summarizing, self.unevaluated = constant, summarizing, unevaluated

    def _for_each_option(self, stand_in: Basic, compute: Callable[[], Any], frame: Frame) -> Any:
        """A constant, or a type, that is the same, with the same notes, whichever type the stand-in is compared as."""
        chosen, notes, outcomes = self.options, self.notes, []
        for option in stand_in.options:
            self.options, self.notes = {**chosen, stand_in: option}, set()
            self.guard, self.loop, self.frame = _ROOT, None, frame
            try:
                try:
                    value = compute()
                except ComparedError as error:
                    value = self._for_each_option(error.args[0], compute, frame)
            except Exception as error:  # what the other options left behind must never be used
                raise ValueNeededError(stand_in) from error
            outcomes.append((_essence(value), self.notes))
        if outcomes[0][0] is None or outcomes.count(outcomes[0]) < len(outcomes):
            raise ValueNeededError(stand_in)
        self.notes = notes
        notes |= outcomes[0][1]
        return value

    def _compute(self, table: dict[Any, Any], key: Any, compute: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        self.step()
        if self.depth >= MAX_DEPTH:
            raise LimitError(f"past the template depth limit of {MAX_DEPTH}")
        if not table:
            self.tables.append(table)
        before = table.get(key)
        table[key] = _BUSY
        self.depth += 1
        try:
            value, notes = self.apart(compute, arguments, _NO_FRAME)
        except IllFormedError as error:
            value, notes = IllFormedError(error.reason, error.site, error.code), error.notes
        finally:
            self.depth -= 1
            table[key] = before
        entry = (value, notes)
        if type(value) is IllFormedError and value.code == "cycle" and self.depth:
            return entry  # it may succeed once the definition that it needs is complete
        if CORE in notes or before is _BY_CORE:
            table[key], table[key, self.core] = _BY_CORE, entry
        else:
            table[key] = entry
        return entry


def _essence(value: Any) -> Any:
    """What two results must share to be interchangeable; None where that is not known."""
    if type(value) is Place and value.cell.is_fixed and not value.cell.fields:
        value = value.cell.value
    if type(value) is Term:
        return None if value.const is None else (value.type, value.const, value.info)
    if type(value) in (tuple, list):
        return value if all(isinstance(item, Type | Assertion) for item in value) else None
    return value if isinstance(value, Type) else None


def _softened(note: Any) -> Any:
    """An assertion that fails only in code that may be discarded is undecided."""
    return Assertion(note.declaration, None) if isinstance(note, Assertion) and note.holds is False else note
