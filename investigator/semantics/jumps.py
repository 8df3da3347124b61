"""Conditional jumps: `return`, `break`, `continue` and `throw` in one arm of a branch.

What follows such a jump is walked under a `rest` guard, which holds the writes of the path that left. The guard stays
open until the jump lands. Where the branch or loop around it ends first, the guard is unwound and opened again outside.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from investigator.findings import Site
from investigator.semantics import memory, operators, types
from investigator.semantics.scopes import Scope
from investigator.semantics.state import Evaluator
from investigator.semantics.values import Guard, Term, guards_until, negated, number, unknown

Flow = str | None  # how control leaves a statement for certain
Run = Callable[[Evaluator, Any, Scope], Flow]
OF_LOOPS = ("break", "continue")
_ALWAYS = number(1, types.BOOL)


class Exit(NamedTuple):
    condition: Term  # given that no earlier exit was taken
    jump: str
    writes: memory.Writes
    site: Site
    is_undecided: bool


def branch(
    ev: Evaluator, condition: Term, run: Run, then: Any, otherwise: Any, scope: Scope, site: Site, is_undecided: bool
) -> Flow:
    """Run both arms, and go on with the writes of those that can reach their end."""
    if condition.const is None:
        ev.observer.branched(condition, site)
    exits: list[Exit] = []
    kept = _arm(ev, condition, run, then, scope, site, is_undecided, exits)
    other = {} if otherwise is None else _arm(ev, negated(condition), run, otherwise, scope, site, is_undecided, exits)
    last = exits.pop() if kept is None and other is None and condition.const is None else None
    for each in exits:
        _open(ev, each)
    if kept is None or other is None:
        memory.apply(ev, last.writes if last else kept or other or {})
    elif kept or other:
        memory.merge(ev, condition, kept, other)
    return last.jump if last else None


def _arm(
    ev: Evaluator, test: Term, run: Run, arm: Any, scope: Scope, site: Site, is_undecided: bool, exits: list[Exit]
) -> memory.Writes | None:
    """Add the arm's exits. The result is its writes on reaching its end; None if it never does."""
    guard = memory.enter(ev, test, site, "branch", is_undecided)
    try:
        flow = run(ev, arm, scope)
        own, later = ([], {}) if flow is None and ev.guard is guard else _unwind(ev, guard, flow, site)
    finally:
        first = memory.leave(ev, guard)
    if not own or test.const == 0:
        return first
    for each in own:
        is_certain = bool(each.condition.const)
        taken = test if is_certain else each.condition if test.const else operators.logical("&&", test, each.condition)
        exits.append(Exit(taken, each.jump, first | each.writes, each.site, each.is_undecided or is_undecided))
        if is_certain:
            return None
    return first | later


def _unwind(ev: Evaluator, until: Guard, flow: Flow, site: Site) -> tuple[list[Exit], memory.Writes]:
    """Undo the open guards: their exits and the final jump, in order; and the writes if none is taken."""
    opened = []
    while ev.guard is not until:
        opened.append((ev.guard, memory.leave(ev, ev.guard)))
    exits = []
    so_far: memory.Writes = {}
    for guard, writes in reversed(opened):
        assert guard.condition is not None and guard.site is not None
        exits.append(Exit(negated(guard.condition), guard.jump, so_far | guard.pending, guard.site, guard.undecided))
        so_far = so_far | writes
    return exits + ([Exit(_ALWAYS, flow, so_far, site, False)] if flow else []), so_far


def _open(ev: Evaluator, taken: Exit) -> None:
    rest = memory.enter(ev, negated(taken.condition), taken.site, "rest", taken.is_undecided)
    rest.pending, rest.jump = taken.writes, taken.jump


def _rejoin(ev: Evaluator, exits: list[Exit], writes: memory.Writes) -> None:
    """Go on with the writes of the first exit that is taken, or else with `writes`."""
    for each in reversed(exits):
        writes = memory.chosen(ev, each.condition, each.writes, writes)
    memory.apply(ev, writes)


def land(ev: Evaluator, start: Guard, jumps: tuple[str, ...], flow: Flow, site: Site) -> Flow:
    """The paths that took these jumps since `start` go on from here. The others stay away."""
    if ev.guard is start:
        return None if flow in jumps else flow
    exits, writes = _unwind(ev, start, None if flow in jumps else flow, site)
    landed: list[Exit] = []
    for each in exits:
        if each.jump in jumps:
            landed.append(each)
        elif landed or each.condition is not _ALWAYS:
            taken = each.condition
            for earlier in reversed(landed):
                taken = operators.logical("&&", negated(earlier.condition), taken)
            _open(ev, each._replace(condition=taken))
    is_left = flow is not None and flow not in jumps
    if is_left and landed:
        writes = landed.pop().writes
        is_left = False
    _rejoin(ev, landed, writes)
    return flow if is_left else None


def on_every_path(ev: Evaluator, start: Guard, site: Site, run: Callable[[], None]) -> None:
    """Run what also the paths that jumped away since `start` run, such as a destructor."""
    exits, writes = _unwind(ev, start, None, site)
    _rejoin(ev, exits, writes)
    run()
    for each in exits:
        _open(ev, each._replace(writes={}))


def may_return(ev: Evaluator, loop: Guard, flow: Flow) -> bool:
    """Whether the body just walked has a way out of the function."""
    opened = guards_until(ev.guard, (loop,))
    return (flow == "return" and not ev.guard.dead) or any(
        guard.jump == "return" and guard.parent is not None and not guard.parent.dead for guard in opened
    )


def after_returning_loop(ev: Evaluator, site: Site) -> None:
    _open(ev, Exit(unknown("a return in a loop", types.BOOL), "return", {}, site, False))
