"""Walk one instantiation of an entry, once for each core type, and record what happens.

When the entry hands Params to a kernel, each leaf is recorded and replaced by a `leaf` term. From there
on every value says which leaves it came from.
"""

from collections.abc import Callable
from typing import Any

from investigator.findings import Site
from investigator.semantics import classes, invocation, memory, types
from investigator.semantics.scopes import FunctionInstance
from investigator.semantics.state import CORE, Assertion, Evaluator, Frame, IllFormedError, LimitError, Observer
from investigator.semantics.types import Class, Opaque, Pointer, Type
from investigator.semantics.values import Cell, Guard, Place, Term, alternatives
from investigator.syntax import ir
from investigator.trace import roles
from investigator.trace.events import Event, Events, Leaf, Run, Trace
from investigator.trace.terms import MAY_HOLD_LEAVES

CORES = {"AIC": 1, "AIV": 2}


def walk(
    ev: Evaluator,
    trace: Trace,
    cores: tuple[str, ...] = tuple(CORES),
    observer: Callable[[Evaluator, Trace, str], "Recorder"] | None = None,
) -> None:
    entry = trace.entry
    for core in cores:
        recorder = (observer or Recorder)(ev, trace, core)
        ev.begin(recorder, CORES[core])
        wanted = [(name, of.split) for _, _, name, of in entry.inputs]
        args = [
            Place(of, Cell(of, Term("argument", of, (), name), None, None, name, entry.declaration.site), const, space)
            for name, (of, const, space) in wanted
        ]
        try:
            invocation.enter(ev, entry, None, args, entry.declaration.site)
        except LimitError as error:
            trace.limit = str(error)
        except RecursionError:
            trace.limit = "past the nesting limit"
        except IllFormedError as error:
            recorder.troubled(error.reason, error.site or entry.declaration.site, error.code)
        trace.notes |= ev.notes
        if trace.limit:
            break


class Recorder(Observer):
    def __init__(self, ev: Evaluator, trace: Trace, core: str) -> None:
        self.ev, self.trace, self.core = ev, trace, core
        self.events: Events = trace.outside
        self._open: list[tuple[Frame, Events, set[Any]]] = []
        self._awaits_params = False  # the open kernel was entered without them
        self._provisional: dict[tuple[Type | None, str], Leaf] = {}  # shown to a static method, such as a check
        self._undeclared: dict[str, str] = {}
        self._calls: dict[Frame, tuple[Event, int]] = {}

    def _event(self, subject: Any, site: Site) -> Event:
        return Event(subject, site, self.ev.guard, self.ev.frame, self.core)

    def _run_of(self, kernel: Type, site: Site) -> Run:
        if kernel not in self.trace.runs:
            self.trace.runs[kernel] = Run(kernel=kernel, used_at=site)
        return self.trace.runs[kernel]

    def entered(self, frame: Frame, args: list[Place]) -> bool:
        function, this, site = frame.function, frame.this, frame.site
        assert function is not None and site is not None
        self.trace.frontier.add(function.declaration.site.path)
        owner = acting_class(frame)
        role = None if owner is None else roles.role_of(owner)
        if role is not None and this is not None and not this.cell.is_member:
            memory.mark_members(this.cell)
        if role == roles.KERNEL and owner is not None and self._starts_run(owner):
            run = self._run_of(owner, site)
            self._open.append((frame, self.events, self.ev.notes))
            self.events, self.ev.notes = run, run.notes
            is_first = run.call is None or (run.call.guard.dead and not self.ev.guard.dead)
            if is_first and function.declaration.name not in (ir.CONSTRUCTOR, ir.DESTRUCTOR):
                self._calls[frame] = (self._event(frame, site), len(run.built) + len(run.edges))
            self._awaits_params = not self._take_params(run, owner, args)
        elif self._awaits_params and isinstance(self.events, Run) and owner is not None and owner is self.events.kernel:
            self._awaits_params = not self._take_params(self.events, owner, args, is_inner=True)
        if args and self.events.reads and self.events.reads[-1].frame is frame.caller:
            self._forget_outputs(function, args)
        if role is not None or not self._open or (this is None and owner is not None):
            self.events.edges.append(self._event(frame, site))
        return False

    def _forget_outputs(self, function: FunctionInstance, args: list[Place]) -> None:
        """A leaf passed by reference to a parameter that is only assigned is written, not read."""
        reads = self.events.reads
        for parameter, place in zip(function.declaration.parameters, args, strict=False):
            if place.cell.leaves and not place.const and _is_only_assigned(function.declaration, parameter.name):
                recent = range(len(reads) - 1, max(len(reads) - len(args), 0) - 1, -1)
                for index in [index for index in recent if reads[index].subject == place.cell.leaves][:1]:
                    del reads[index]

    def _starts_run(self, kernel: Class) -> bool:
        """A kernel inside another is part of it, unless the outer one only wraps it."""
        outer = getattr(self.events, "kernel", None)
        return outer is None or (outer is not kernel and not roles.slots(outer) and bool(roles.slots(kernel)))

    def left(self, frame: Frame) -> None:
        if self._open and self._open[-1][0] is frame:
            run, (call, before) = self.events, self._calls.pop(frame, (None, 0))
            is_query = (
                len(run.built) + len(run.edges) <= before + 1 and frame.this is None
            )  # such as a workspace's size
            if call is not None and isinstance(run, Run) and (not is_query or run.reads):
                run.call = call
            if CORE in self.ev.notes:
                self._open[-1][2].add(CORE)
            _, self.events, self.ev.notes = self._open.pop()

    def _take_params(self, run: Run, kernel: Class, args: list[Place], *, is_inner: bool = False) -> bool:
        try:
            wanted = classes.member(self.ev, kernel, "Params")
        except IllFormedError:
            wanted = None
        held = [place for place in map(_pointee, args) if isinstance(place.type, Class)]
        given = next((p for p in held if p.type is wanted), None)
        if is_inner and (given is None or (run.params_cell not in (None, given.cell) and not run.converts_params)):
            return False
        if given is None and not isinstance(wanted, Class):
            given = next(
                (p for p in held if isinstance(p.type, Class) and p.type.template.name.endswith("Params")), None
            )
        if given is None or not isinstance(given.type, Class):
            run.may_take_params |= any(place.type.is_vague for place in args) and not isinstance(wanted, Class)
            return False
        run.converts_params |= is_inner
        if given.cell is not run.params_cell or not self.ev.guard.dead:
            run.params, run.params_cell = given.type, given.cell
            self.ev.lend(given.cell)
            self._tag(run, given.cell, given.type, "", None)
        return True

    def _tag(self, run: Run, cell: Cell, of: Type, path: str, declared_at: Site | None) -> None:
        of = types.bare(of)
        parts = memory.parts(self.ev, of)
        if parts is not None:
            fields = classes.layout(self.ev, of).by_key if isinstance(of, Class) else {}
            for key, part in parts:
                declaration = fields[key].declaration if key in fields else None
                is_hidden = any(other.endswith(f"::{key}") for other in fields)  # by a derived class's field
                name = f"{fields[key].owner.template.name}::{key}" if is_hidden else key.rpartition("::")[2]
                inner = path + name if key[0] == "[" or not path else f"{path}.{name}"
                self._tag(
                    run,
                    memory.field(self.ev, cell, key, part),
                    part,
                    inner,
                    declaration.site if declaration else declared_at,
                )
            return
        value = memory.load(self.ev, cell)
        is_static = self._open[-1][0].this is None
        earlier = None if is_static else self._provisional.pop((run.kernel, path), None)
        if cell.is_leaf and value.op == "leaf" and value.info == path and run.leaves:
            return
        if earlier is not None:
            run.leaves[:] = [leaf for leaf in run.leaves if leaf is not earlier]
        run.leaves.append(Leaf(path, of, declared_at, value, cell.site, self.ev.guard))
        if is_static:
            self._provisional[run.kernel, path] = run.leaves[-1]
        cell.name, cell.leaves, cell.fields, cell.is_fixed = path, (path,), None, False
        cell.is_leaf = True
        cell.value, cell.loop = Term("leaf", of, (value,), path), self.ev.loop

    def built(self, cls: Class, site: Site) -> None:
        if roles.role_of(cls) is not None or (
            self._open and acting_class(self.ev.frame) is getattr(self.events, "kernel", None)
        ):
            self.events.built.append(self._event(cls, site))
            self._note_use(cls, site)

    def named(self, named: Type, site: Site) -> None:
        if self._open:
            if isinstance(named, Opaque) and named.is_vague and named is not types.UNKNOWN:
                self.events.built.append(self._event(named, site))
            return
        while isinstance(named, Opaque) and named.name.startswith("{}") and named.args:
            named = named.args[0]  # a member of a class whose definition is undecided
        role = roles.role_of(named)
        if role is None and isinstance(named, Opaque) and named.is_vague and named.site and self.ev.frame.depth == 1:
            self._undeclared[named.name] = named.reason
        if role is not None:
            self.trace.named.append((role, named, site))
            if isinstance(named, Opaque):
                self._note_use(named, site)

    def _note_use(self, of: Type, site: Site) -> None:
        if not self._open and roles.role_of(of) == roles.KERNEL and not self.ev.guard.dead:
            self._run_of(of, site)

    def asserted(self, assertion: Assertion) -> None:
        if not self._open and assertion not in self.trace.outside_assertions:
            self.trace.outside_assertions.append(assertion)

    def accessed(self, cell: Cell, site: Site) -> None:
        if cell.leaves:
            self.events.reads.append(self._event(cell.leaves, site))
        elif cell.value.op in MAY_HOLD_LEAVES and not cell.fields:
            self.events.member_reads.append(self._event(cell.value, site))

    def stored(self, cell: Cell, site: Site) -> None:
        self.events.stores.append(self._event((cell, cell.value), site))

    def branched(self, condition: Term, site: Site) -> None:
        self.events.branches.append(self._event(condition, site))

    def looped(self, loop: Guard) -> None:
        assert loop.site is not None
        self.events.loops.append(self._event(loop, loop.site))
        for cell, value in loop.pending.items():
            if cell.leaves and cell.is_read and not cell.is_leaf:
                self.events.escapes.append(self._event((cell, "it is copied for a later iteration", None), loop.site))
            if type(value.type) is Pointer:
                self._escape_through(value, "a pointer to it is set for a later iteration", loop.site)

    def returned(self, site: Site, value: Any) -> None:
        if value is None:
            self.events.returns.append(self._event(value, site))

    def operated(self, term: Term, site: Site) -> None:
        self.events.operations.append(self._event(term, site))

    def indexed(self, array: Place, index: Term, site: Site) -> None:
        self.events.indexes.append(self._event((array, index), site))

    def called(self, call: Term, args: list[Any]) -> None:
        site = call.info.site
        self.events.calls.append(self._event(call, site))
        if self._undeclared and call.info.name in self._undeclared and _takes_an_argument(call):
            self.troubled(self._undeclared[call.info.name], site, "undeclared")  # a wrapper, perhaps
        for value in args:
            if type(value) is Place and value.cell.fields:
                self.events.escapes.append(self._event((value.cell, "it is passed inside a struct", call), site))
        for operand in call.args:
            if type(operand.type) is Pointer:
                self._escape_through(operand, "a pointer to it is passed", site, call)

    def _escape_through(self, pointer: Term, how: str, site: Site, call: Term | None = None) -> None:
        for term in alternatives(pointer):
            if term.op == "address":
                self.events.escapes.append(self._event((term.info.cell, how, call), site))

    def troubled(self, reason: str, site: Site, code: str) -> None:
        self.events.troubles.append(self._event((reason, code), site))


def _is_only_assigned(function: ir.Function, name: str) -> bool:
    uses = [function.body[1], *(value for _, value in function.body[0])]
    for node in uses:
        if isinstance(node, ir.Name) and node.name == name:
            return False
        is_store = isinstance(node, ir.Assign) and not node.op and isinstance(node.target, ir.Name)
        uses += [node.value] if is_store and isinstance(node, ir.Assign) else ir.children(node)
        if isinstance(node, ir.Switch | ir.Lambda | ir.Unparsed):
            return False
    return True


def _pointee(place: Place) -> Place:
    """The object that a pointer parameter was given; any other parameter itself."""
    addresses = [term.info for term in alternatives(place.cell.value) if term.op == "address"]
    return addresses[0] if len(addresses) == 1 else place


def _takes_an_argument(call: Term) -> bool:
    """Whether a call is given one of the entry's own arguments."""
    return any(term.op == "argument" for operand in call.args for term in alternatives(operand))


def acting_class(frame: Frame) -> Class | None:
    """The most derived class of the object that a method runs on, or a static method's own."""
    if frame.this is not None and type(dynamic := frame.this.cell.type) is Class:
        return dynamic
    return frame.function.function.owner if frame.function else None
