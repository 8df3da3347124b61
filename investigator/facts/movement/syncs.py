"""How the cores and pipes wait for each other."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec.structs import astuple

from investigator.facts.context import in_checkout, symbol_of
from investigator.facts.movement import slots
from investigator.facts.movement.flow import Flow
from investigator.facts.movement.names import NAMES, SYNCS, folded, short
from investigator.facts.movement.wording import either
from investigator.findings import Fact, Sync
from investigator.semantics import types
from investigator.semantics.state import Frame
from investigator.semantics.values import Term
from investigator.trace.terms import Terms, plain
from investigator.trace.walk import acting_class


def derive(flow: Flow) -> Iterator[Fact]:
    terms = flow.terms
    members = {flow.context.run.kernel, *(cls for _, cls in flow.context.classes)}
    for call, site, guard, frame, core in map(astuple, flow.syncs):
        form = SYNCS[folded(call.info.name)]
        pipes = _pipes(_part(terms, call, form.pipe), _part(terms, call, form.to))
        if not NAMES.absent_pipes[core].isdisjoint(pipes):
            continue
        operation = short(call.info.name)
        if mode := _part(terms, call, form.mode):
            operation += f" (mode {mode})"
        helper = _outermost_helper(frame, members)
        if helper is not None and helper.site is not None and helper.caller is not None:
            operation, site, frame = f"{operation} in {short(symbol_of(helper))}", helper.site, helper.caller
        if in_checkout(site):
            flag = _part(terms, call, form.flag)
            yield Sync(
                "AIC" if core == "AIC" else "AIV",
                operation,
                " -> ".join(pipes),
                flag,
                symbol_of(frame),
                site,
                when=flow.conditions.when(guard),
            )


def _part(terms: Terms, call: Term, where: str) -> str:
    if not where:
        return ""
    index = int(where[1:])
    if where[0] == "t":
        given = call.info.template_args
        return types.show(given[index]) if index < len(given) else ""
    if index >= len(call.args):
        return ""
    value = slots.stored(terms, call.args[index]) if slots.is_any_element(plain(call.args[index])) else call.args[index]
    return either(terms.text(element) for element in slots.elements(terms, value))


@cache
def _pipes(first: str, second: str) -> tuple[str, ...]:
    """The pipe, or the pipe that signals and the one that waits."""
    names = [short(name).removeprefix("PIPE_") for name in (first, second) if name]
    return tuple(names[0].split("_") if "HardEvent::" in first and "?" not in first else names)


def _outermost_helper(frame: Frame, members: set[Any]) -> Frame | None:
    """The outermost of the functions around a call that lie in no member's file, such as a lock's."""
    helper = None
    while frame.caller is not None and frame.function is not None and acting_class(frame) not in members:
        path = frame.function.declaration.site.path
        if helper is not None and helper.function is not None and helper.function.declaration.site.path != path:
            break
        helper, frame = frame, frame.caller
    if helper is None or helper.site is None or helper.function is None:
        return None
    return helper if helper.site.path != helper.function.declaration.site.path else None
