"""The steps that move or compute data in one run, and which step feeds which.

A step reads what an earlier one wrote when both name the same buffer: the same memory, element type and
address expression. A buffer that is read but never written that way is matched with those of its type that
are written but never read, which is how two cores that each compute the address meet.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from investigator.facts.context import Context, acting_role
from investigator.facts.movement.atoms import Atom, atom_of
from investigator.facts.movement.conditions import Conditions
from investigator.facts.movement.names import NAMES, is_sdk, meaning_of, name_of, short, words_of
from investigator.facts.movement.views import GM, View, Viewer, Views, items_of
from investigator.findings import Site
from investigator.semantics import types
from investigator.semantics.values import Term
from investigator.trace import roles
from investigator.trace.events import Event
from investigator.trace.terms import operands, plain
from investigator.trace.walk import CORES

SCALE_MEMORIES = {"L0A": "L0ScaleA", "L0B": "L0ScaleB"}
_SCANNED = frozenset(
    ("copy", "atom_call", "mmad", "sdk_copy", "fill", "other", "write", "sync", "atomic_on", "atomic_off", "read")
)


class Step(Struct, eq=False):
    kind: str  # copy, mmad, vector or fill
    event: Event
    index: int
    targets: Views
    operands: tuple[Views, ...]  # a copy's source, then any scale; an mmad's A, B and bias
    extras: tuple[Term, ...] = ()  # its other arguments
    atom: Atom | None = None
    words: tuple[str, ...] = ()  # what it computes
    before: dict["Step", None] = {}  # those that feed it, in order
    after: dict["Step", None] = {}
    scalars: Views = ()  # tensors in GM of which it takes one element

    @property
    def leaves_accumulator(self) -> bool:
        return self.kind == "copy" and self.operands[0][0].memory == "L0C"

    @property
    def inputs(self) -> list[View]:
        return [view for views in (*self.operands, self.scalars) for view in views]


class ApiUse(Struct, eq=False):
    """A call of the Tensor API's copy or mmad."""

    event: Event
    atom: Atom | None
    tensors: list[Views]


class Flow:
    def __init__(self, context: Context) -> None:
        self.context, self.terms, self.viewer = context, context.terms, Viewer(context.terms)
        self.conditions = Conditions(context.terms)
        self.steps: list[Step] = []
        self.api_uses: list[ApiUse] = []
        self.idle_uses: list[ApiUse] = []  # on a core type that lacks the operation
        self.makers: list[Event] = []  # the calls that give an address to a tensor
        self.syncs: list[Event] = []
        self.atomics: list[tuple[int, bool, Event]] = []  # the number of steps before it, and whether it turns it on
        self.lost: dict[Site, str] = {}  # calls that may move data, and could not be followed
        self.writers: dict[View, list[Step]] = {}  # of each view that is read
        self.cores = {event.core for event in context.trace.outside.edges}
        self._registers: dict[Term, list[Step]] = {}
        for event in context.run.calls:
            meaning = meaning_of(event.subject.info.name)
            if meaning in _SCANNED and not (meaning == "other" and event.subject.info.function):
                self._scan(meaning, event)
            elif meaning in ("pointer", "bind"):
                self.makers.append(event)
        self.mmads = [step for step in self.steps if step.kind == "mmad"]
        self._link()
        context.links += [step.after for step in self.steps]
        self.is_whole = not self.lost and len(self.cores) == len(CORES) and not self._is_cut_short()

    def _is_cut_short(self) -> bool:
        context = self.context
        return bool(context.trace.limit) or any(
            not self.terms.is_dead(event.guard) and acting_role(event.frame, context) != roles.SCHEDULER
            for event in context.run.troubles
        )

    def _scan(self, meaning: str, event: Event) -> None:
        if meaning in ("copy", "atom_call", "mmad") and event.subject.args:
            self._api_call(meaning, event)
        elif self.terms.is_dead(event.guard):
            return
        elif meaning == "read":
            if not self.viewer.views(event.subject.args[0]):
                self._lose(event, "reads a tensor whose address could not be followed")
        elif meaning == "sync":
            self.syncs.append(event)
        elif meaning in ("atomic_on", "atomic_off"):
            self.atomics.append((len(self.steps), meaning == "atomic_on", event))
        elif event.subject.args:
            self._sdk_call(meaning, event)

    def _api_call(self, meaning: str, event: Event) -> None:
        call = event.subject
        atom = atom_of(self.context, call.args[0])
        if meaning == "atom_call" and atom is None:
            return
        args = call.args[1:] if atom else call.args
        tensors = [self._views_at(argument, event) for argument in args]
        is_mmad = meaning == "mmad" or (atom is not None and atom.is_mmad)
        is_api = atom is not None or call.info.function is not None or "::te::" in call.info.name.lower()
        ends = atom.ends if atom else None
        found = tuple([views[0].memory if views else "" for views in (*tensors, (), ())[1::-1]])
        if ("AIC" if is_mmad else _core_of(*(ends or found))) not in (event.core, ""):
            self.idle_uses += [ApiUse(event, atom, tensors)] * is_api
            return
        if ends and event.guard.undecided and any(seen not in (end, "") for seen, end in zip(found, ends, strict=True)):
            return  # the arm of an `if constexpr` that is for a tensor in another memory
        if is_api:
            self.api_uses.append(ApiUse(event, atom, tensors))
        if self.terms.is_dead(event.guard):
            return
        if is_mmad:
            self._mmad(event, atom, args, tensors)
        elif is_api:
            self._copy(event, atom, args, tensors)
        else:
            self._sdk_call("other", event)

    def _views_at(self, term: Term, event: Event) -> Views:
        """Less those that the conditions around the call rule out."""
        views = self.viewer.views(term)
        if len(views) < 2:
            return views
        return tuple([v for v in views if not any(self.conditions.holds(c, event.guard) for c in v.unless)])

    def _add(self, kind: str, event: Event, targets: Views, sources: Iterable[Views], *rest: Any) -> Step:
        self.steps.append(Step(kind, event, len(self.steps), targets, tuple(sources), *rest))
        return self.steps[-1]

    def _lose(self, event: Event, why: str) -> None:
        self.lost.setdefault(event.site, f"{short(event.subject.info.name).lstrip('.')} {why}")

    def _mmad(self, event: Event, atom: Atom | None, args: tuple[Term, ...], tensors: list[Views]) -> None:
        if len(tensors) < 3 or not all(tensors[:3]):
            self._lose(event, "has an operand whose memory could not be followed")
            return
        extras = tuple([argument for argument, views in zip(args, tensors, strict=True) if not views])
        self._add("mmad", event, tensors[0], filter(None, tensors[1:]), extras, atom)

    def _copy(self, event: Event, atom: Atom | None, args: tuple[Term, ...], tensors: list[Views]) -> None:
        targets, sources, *_ = *tensors, (), ()
        if _core_of(sources[0].memory if sources else "", targets[0].memory if targets else "") not in (event.core, ""):
            return
        if not targets or not sources:
            self._lose(event, "has a tensor whose address could not be followed")
            return
        given = [views for views in tensors[1:] if views]
        if targets[0].memory in SCALE_MEMORIES:
            for views in [views for views in given if views[0].dtype in NAMES.scale_types]:
                memory, dtype = SCALE_MEMORIES[targets[0].memory], views[0].dtype
                paired = [replace(target, memory=memory, dtype=dtype, is_paired=True) for target in targets]
                self._add("copy", event, tuple(paired), [views])
                given.remove(views)
        if given:
            extras = tuple([argument for argument, views in zip(args, tensors, strict=True) if not views])
            step = self._add("copy", event, targets, given, extras, atom)
            if step.leaves_accumulator:
                step.scalars = self._scalars(quant_scalars(step))

    def _sdk_call(self, meaning: str, event: Event) -> None:
        args = event.subject.args
        registers = [_register(argument) for argument in args]
        tensors = [self._views_at(argument, event) for argument in args]
        memory = tensors[0][0].memory if tensors[0] else ""
        if meaning == "fill" and memory:
            self._add("fill", event, tensors[0], ())
        elif meaning == "sdk_copy" and not any(registers):
            self._copy(event, None, args, tensors)
        elif meaning == "write" and memory == GM:
            self._add("vector", event, tensors[0], ())
        elif any(registers) or (memory == "UB" and is_sdk(event.subject.info.name)):
            if event.core == "AIV":
                self._vector(event, registers, tensors)
        elif any(tensors) and "::te::" not in event.subject.info.name.lower() and meaning != "write":
            self._lose(event, "takes a tensor, and what it does is not known")

    def _vector(self, event: Event, registers: list[Term | None], tensors: list[Views]) -> None:
        call = event.subject
        name = short(call.info.name)
        results = 2 if name in NAMES.vector.two_results else 1
        first = 0 if name in NAMES.vector.reads_result else results
        step = self._add("vector", event, tensors[0], filter(None, tensors[first:]), (), None, words_of(call.info.name))
        if step.words or not step.operands:
            others = zip(call.args[1:], registers[1:], tensors[1:], strict=True)
            step.scalars = self._scalars([term for term, register, views in others if not register and not views][:1])
        for register in filter(None, registers[first:]):
            for writer in self._registers.get(register, ()):
                _join(writer, step)
        for register in filter(None, registers[:results]):
            earlier = self._registers.get(register, ())
            self._registers[register] = [step, *(s for s in earlier if s.event.guard is not event.guard)]

    def _scalars(self, values: Iterable[Term]) -> Views:
        """The tensors in GM whose elements are multiplied or converted into these values."""
        reads = self.reads_in(values, lambda term: term.args[1:] if term.op == "select" else operands(term))
        return tuple([view for read in reads for view in self.viewer.read_from(read) if not _is_index(read, view)])

    def reads_in(
        self, values: Iterable[Term], inside: Callable[[Term], Iterable[Term]] = operands, into_addresses: bool = False
    ) -> Iterator[Term]:
        """The reads of single elements in GM that some values are computed from."""
        pending = list(values)
        seen = set(pending)
        while pending:
            term = pending.pop()
            if term.op in ("load", "call") and term.args and self.viewer.read_from(term):
                yield term
            elif term.op != "leaf" and (into_addresses or term.op != "call" or meaning_of(term.info.name) != "pointer"):
                for operand in inside(term):
                    if operand not in seen and operand.const is None:
                        seen.add(operand)
                        pending.append(operand)

    def keys(self, view: View) -> list[Any]:
        """What identifies a view's buffer, from the closest match to the loosest."""
        key = self.viewer.key
        if view.memory == GM:  # two leaves that the entry gives one address are one tensor
            given = view.address.args[0]
            return [view.path if plain(given).op in ("null", "uninitialized", "zero", "unknown") else key(given)]
        if view.memory not in ("L1", "UB"):
            return [(view.memory, view.address), view.memory]
        keys: list[Any] = [(view.memory, view.dtype if view.memory == "L1" else "")]
        for part in (view.address, *(offset.amount for offset in view.offsets[:2])):
            if part.const != 0:
                keys.insert(0, (keys[0], key(_unscaled(part))))
        return keys if view.address.const == 0 else keys[:-1]

    def _link(self) -> None:
        exact: defaultdict[Any, list[Step]] = defaultdict(list)
        inside: defaultdict[Any, list[Step]] = defaultdict(list)  # the writers of some part of a buffer
        for step in self.steps:
            for view in step.targets if step.kind != "fill" else ():
                own, *outer = self.keys(view)
                exact[own].append(step)
                for key in outer:
                    inside[key].append(step)
        unmatched = []
        for step in self.steps:
            for view in step.inputs:
                *parts, whole = self.keys(view)
                candidates = [*(exact[key] + inside[key] for key in parts), exact[whole]]
                candidates.append(candidates.pop() + inside[whole] if view.address.const != 0 else inside[whole])
                matches = ([writer for writer in writers if _may_feed(writer, step)] for writers in candidates)
                self._feed(step, view, next(filter(None, matches), []))
                if not self.writers[view] and view.memory != GM:
                    unmatched.append((step, view))
        unread = [step for step in self.steps if not step.after and step.kind != "fill"] if unmatched else []
        for step, view in unmatched:
            alike = [w for w in unread if any(t.memory == view.memory and t.dtype == view.dtype for t in w.targets)]
            self._feed(step, view, [writer for writer in alike if _may_feed(writer, step)])

    def _feed(self, step: Step, view: View, writers: list[Step]) -> None:
        self.writers[view] = list(dict.fromkeys([*self.writers.get(view, ()), *writers]))
        for writer in writers:
            _join(writer, step)


def reach(starts: Iterable[Step], forward: bool, passes: Callable[[Step], bool] = lambda _: True) -> list[Step]:
    """The steps, and those that they feed or are fed by, nearest first. It goes on only from those that pass."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for step in found:
        for other in (step.after if forward else step.before) if passes(step) else ():
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def quant_scalars(step: Step) -> list[Term]:
    """The numbers by which a copy out of L0C scales its result."""
    found = [term for term in step.extras if isinstance(term.type, types.Basic) and step.atom is not None]
    for block in map(plain, step.extras):
        if items_of(block):
            found += [value for key, value in zip(block.info, block.args, strict=False) if key in NAMES.quant_fields]
    return found


def _unscaled(offset: Term) -> Term:
    """Without the factor that turns elements into bytes, or back."""
    offset = plain(offset)
    return offset.args[0] if offset.op in ("*", "/") and offset.args[1].const in (1, 2, 4, 8) else offset


def _is_index(read: Term, view: View) -> bool:
    """An integer that varies with a loop is a size or a position, not a factor."""
    return view.dtype in ("int32_t", "int64_t") and len(read.args) > 1 and read.args[1].const is None


def _join(writer: Step, reader: Step) -> None:
    reader.before[writer] = writer.after[reader] = None


def _may_feed(writer: Step, reader: Step) -> bool:
    """The cube may run ahead, for the next round of a loop; other steps come in the order written."""
    is_prefetch = writer.kind != "vector" and writer.targets[0].memory not in (GM, "UB")
    return writer is not reader and (
        is_prefetch or writer.index < reader.index or writer.event.core != reader.event.core
    )


def _core_of(source: str, target: str) -> str:
    """The core type that has such a copy. On the other, the call does nothing."""
    if source == "UB" or (source == GM and target == "UB"):
        return "AIV"
    return "AIC" if source not in (GM, "") or (target not in (GM, "UB", "") and (source or target != "L1")) else ""


def _register(term: Term) -> Term | None:
    """The vector register that a term names, under whatever type."""
    if name_of(term.type) not in NAMES.register_types:
        return None
    term = plain(term)
    while term.args and (term.op == "unknown" or (term.op == "call" and term.info.name == "{}")):
        term = plain(term.args[0])
    return term
