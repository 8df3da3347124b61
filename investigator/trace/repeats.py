"""Walk a kernel once for two entries that hand it the same Params, such as the overloads of CATLASS's adapter.

The second entry is walked without the kernel's methods. If it calls them as the first did, on an equal object and equal
Params, it takes over the first one's run. Neither entry may do anything else once it has called the kernel.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from investigator.findings import Site
from investigator.semantics import overloads, types
from investigator.semantics.state import Evaluator, Frame
from investigator.semantics.values import CallInfo, Cell, Place, Term
from investigator.trace.events import Trace
from investigator.trace.terms import plain
from investigator.trace.walk import Recorder, walk


@dataclass
class KernelCalls:
    """How an entry called its kernel."""

    trace: Trace
    frames: list[Frame] = field(default_factory=list)
    inputs: list[Any] = field(default_factory=list)  # equal for two entries only if the kernel does the same for both
    sites: set[Site | None] = field(default_factory=set)  # where the inputs were written
    is_plain: bool = True


def walk_and_watch(ev: Evaluator, trace: Trace, cores: tuple[str, ...], skips_kernel: bool = False) -> KernelCalls:
    calls, trace.derived = KernelCalls(trace), {}
    walk(ev, trace, cores, partial(_Watcher, calls, skips_kernel))
    calls.is_plain &= len(trace.runs) == 1 and bool(calls.frames) and not trace.limit
    return calls


def repeated(ev: Evaluator, earlier: KernelCalls, trace: Trace, cores: tuple[str, ...]) -> bool:
    """Fill the trace, with the earlier entry's run, which that entry loses. If False, the trace is of no use."""
    own = walk_and_watch(ev, trace, cores, skips_kernel=True)
    if not own.is_plain or own.inputs != earlier.inputs:
        return False
    (run,), (empty,) = earlier.trace.runs.values(), trace.runs.values()
    moved = earlier.sites - own.sites
    copied = (plain(event.subject[1]) for event in run.stores if event.site in moved)
    may_cite_entry = any(value.args and value.op not in ("leaf", "field") for value in copied) or not all(
        leaf.declared_at for leaf in run.leaves
    )
    if run.call is None or run.converts_params or may_cite_entry:
        return False
    for old, new in zip(earlier.frames, own.frames, strict=True):
        old.caller, old.site = new.caller, new.site
    for event in (run.call, *run.edges):
        if event.subject in earlier.frames:
            event.frame, event.site = event.subject.caller, event.subject.site
    run.used_at, run.leaves, run.params_cell = empty.used_at, empty.leaves, empty.params_cell
    trace.runs, trace.frontier, trace.derived = earlier.trace.runs, earlier.trace.frontier, earlier.trace.derived
    return True


class _Watcher(Recorder):
    def __init__(self, calls: KernelCalls, skips_kernel: bool, ev: Evaluator, trace: Trace, core: str) -> None:
        super().__init__(ev, trace, core)
        self._watched, self._skips_kernel = calls, skips_kernel
        self._seen: dict[Cell | Term, int] = {}
        self._activity: tuple[int, ...] | None = None  # when the kernel last returned

    def entered(self, frame: Frame, args: list[Place]) -> bool:
        if self._open:
            return super().entered(frame, args)
        self._require_quiet()
        super().entered(frame, args)
        if not self._open:
            self._watched.is_plain &= self._activity is None
            return False
        calls, function, run = self._watched, frame.function, self.events
        assert function is not None
        calls.is_plain &= (
            frame.this is not None
            and self.ev.guard.parent is None
            and overloads.declared_result(self.ev, function) is types.VOID
            and all(place.cell is getattr(run, "params_cell", None) for place in args)
        )
        files = None if calls.frames else frozenset(self.trace.frontier)
        calls.inputs.append((self.core, function, files, *map(self._essence, (frame.this, *args))))
        calls.frames.append(frame)
        return self._skips_kernel

    def left(self, frame: Frame) -> None:
        was_inside = bool(self._open)
        super().left(frame)
        if not was_inside:
            self._require_quiet()
        elif not self._open:
            self._activity = self._outside_activity()

    def _outside_activity(self) -> tuple[int, ...]:
        return self.ev.writes, *map(len, vars(self.trace.outside).values())

    def _require_quiet(self) -> None:
        self._watched.is_plain &= self._activity is None or self._activity == self._outside_activity()

    def _essence(self, value: Any) -> Any:
        """All that a walk can learn from a value. What an earlier call was given stands as a number."""
        if type(value) is Place:
            return value.type, value.const, value.space, self._essence(value.cell)
        if type(value) is CallInfo:
            return value.name, value.site, value.template_args, value.function
        if type(value) is not Cell and type(value) is not Term:
            return value
        if value in self._seen:
            return self._seen[value]
        self._seen[value] = len(self._seen)
        if isinstance(value, Term):
            return value.op, value.type, value.const, value.label, *map(self._essence, (value.info, *value.args))
        self._watched.sites.add(value.site)
        parts = [(key, self._essence(part)) for key, part in (value.fields or {}).items()]
        return value.type, value.name, value.is_fixed, value.window, self._essence(value.value), parts
