"""The logical and physical form of each tensor in global memory, its route, and an output's lifecycle."""

from collections.abc import Iterable, Iterator

from investigator.facts.context import in_checkout
from investigator.facts.movement.flow import Flow, Step, reach
from investigator.facts.movement.names import NAMES, short
from investigator.facts.movement.operands import Operand, Operands
from investigator.facts.movement.views import GM, View, items_of, scalar
from investigator.facts.movement.wording import brief, either
from investigator.findings import Fact, Tensor
from investigator.semantics import types
from investigator.semantics.values import Term, enclosing
from investigator.syntax.operators import PRECEDENCE
from investigator.trace.events import Event

MAX_SITES = 4
MAX_TEXT = 120  # of an offset; a longer one says less than the cited line
_BARE = {True: "none: it is used from its start", False: "it is read one element at a time, by an index in elements"}


def derive(operands: Operands) -> Iterator[Fact]:
    flow = operands.flow
    for operand in operands.by_path.values():
        views = _variants(operand.views)
        steps = [step for step, _ in (*operand.writes, *operand.reads)]
        stops = _stops(operand)
        sites = [view.site for view in views] + [step.event.site for step in steps] + [s for s, _ in operand.listed]
        layouts = list({view.layout.extents: view.layout for view in views if view.layout.extents}.values())
        yield Tensor(
            operand.role,
            operand.path,
            either(view.dtype for view in views),
            either(_tuple_text(flow, layout.extents) for layout in layouts),
            either(_layout_text(flow, view) for view in views),
            _storage(views, stops),
            _packing(flow, views, stops),
            _offsets(flow, views) or _BARE[bool(stops or operand.writes)],
            _route(operand, stops),
            operand.direction,
            _lifecycle(operands, operand) if operand.writes else "",
            tuple(site for site in dict.fromkeys(sites) if site and in_checkout(site))[:MAX_SITES],
            when=operands.when(steps) if operand.role not in ("a", "b", "c") else "",
        )


def _variants(views: Iterable[View]) -> list[View]:
    """One of the views that a line makes alike on several paths."""
    return list({(v.site, v.memory, v.dtype, len(v.offsets), v.is_listed, v.layout.pattern): v for v in views}.values())


def _stops(operand: Operand) -> list[View]:
    """The on-chip buffers that hold the tensor's own data, in order: up to the mmad, or from it."""
    if operand.writes:
        steps = reach((step for step, _ in operand.writes), False, lambda step: not _starts_data(step))[::-1]
        product = set(reach((step for step in steps if step.kind == "mmad"), True))
        steps = [step for step in steps if step in product or not product]
    else:
        copies = [step for step, view in operand.reads if view not in step.scalars]
        steps = reach(copies, True, lambda step: not _ends_data(operand, step))
        steps = [step for step in steps if step in copies or not _ends_data(operand, step)]
    return _variants(view for step in steps for view in step.targets if view.memory != GM)


def _starts_data(step: Step) -> bool:
    return step.kind == "mmad" or any(view.memory == GM for views in step.operands[:1] for view in views)


def _ends_data(operand: Operand, step: Step) -> bool:
    """A and B stay themselves through a prologue. Anything else ends where it is combined."""
    return (
        step.kind == "mmad"
        or step.leaves_accumulator
        or (bool(step.words) and operand.role not in ("a", "b", "scale_a", "scale_b"))
    )


def _route(operand: Operand, stops: list[View]) -> tuple[str, ...]:
    memories = dict.fromkeys(view.memory for view in stops)
    return (*memories, GM) if operand.writes else (GM, *memories)


def _tuple_text(flow: Flow, items: Iterable[Term]) -> str:
    parts = [_tuple_text(flow, items_of(item)) if items_of(item) else brief(flow, scalar(item)) for item in items]
    return f"({', '.join(parts)})"


def _layout_text(flow: Flow, view: View) -> str:
    pattern, _, strides = view.layout
    name = pattern.name if pattern else ""
    if strides is None or not items_of(strides):
        return name
    return f"{name or 'strided'}, with strides {_tuple_text(flow, items_of(strides))}"


def _storage(views: list[View], stops: list[View]) -> str:
    forms: dict[str, dict[str, None]] = {}
    for view in (*views, *stops):
        if view.dtype:
            pattern = view.layout.pattern
            forms.setdefault(view.memory, {})[f"{view.dtype} {pattern.name}" if pattern else view.dtype] = None
    for own in forms.values():
        for bare in [form for form in own if any(other.startswith(f"{form} ") for other in own)]:
            del own[bare]
    return "; ".join(f"{memory}: {' or '.join(own)}" for memory, own in forms.items())


def _packing(flow: Flow, views: list[View], stops: list[View]) -> str:
    notes = ["two 4-bit elements in each byte"] if any(view.dtype in NAMES.packed_types for view in views) else []
    staged = next((view for view in stops if view.memory == "L1" and view.layout.extents), None)
    if staged:
        notes.append(f"a tile in L1 is laid out as {_tuple_text(flow, staged.layout.extents)}")
    own = {view.site for view in stops}
    fills = [step for step in flow.steps if step.kind == "fill" and any(t.site in own for t in step.targets)]
    for step in fills[:1]:
        notes.append(f"{short(step.event.subject.info.name)} fills its padding in {step.targets[0].memory}")
    return "; ".join(notes)


def _offsets(flow: Flow, views: list[View]) -> str:
    notes: dict[str, None] = {}
    for view in views:
        if view.is_listed:
            notes["the leaf may point to a list of addresses, from which the tensor's own is read"] = None
        for amount, dtype in view.offsets:
            text = brief(flow, amount, PRECEDENCE["*"])
            notes[f"address + {text if len(text) <= MAX_TEXT else 'a computed offset'} {_unit(dtype)}"] = None
        if view.corner is not None and items_of(view.corner):
            corner = _tuple_text(flow, items_of(view.corner))
            notes[f"tile at {corner if len(corner) <= MAX_TEXT else 'computed coordinates,'} in elements"] = None
    return "; ".join(notes)


def _unit(dtype: str) -> str:
    if not dtype:
        return "in an unknown unit"
    return "in bytes" if types.SCALARS[dtype].size == 1 else f"in elements of {dtype}"


def _lifecycle(operands: Operands, operand: Operand) -> str:
    flow = operands.flow
    if operand.role == "workspace":
        is_product = any(step in operands.in_result for step, _ in operand.writes)
        return f"{'partial' if is_product else 'intermediate'}: the kernel reads it back"
    writes = [step for step, _ in operand.writes]
    switches = [_atomic_switch(flow, step) for step in writes]
    if any(switches):
        is_always = all(
            switch and _is_unconditional(flow, switch, w) for switch, w in zip(switches, writes, strict=True)
        )
        return f"partial: {'it is' if is_always else 'on some paths it is'} added atomically to what GM already holds"
    if not operands.is_whole:
        return ""
    if operand.reads or any(step.after for step in writes):
        return "final, in place: the kernel also reads it"
    return "final: it is written with no atomic add, and is not read back"


def _branches(flow: Flow, event: Event) -> set[int]:
    """The conditions around an event that constants do not settle."""
    conditions = [guard.condition for guard in enclosing(event.guard) if guard.kind == "branch" and guard.condition]
    return {flow.viewer.key(condition) for condition in conditions if flow.terms.known(condition) is None}


def _atomic_switch(flow: Flow, write: Step) -> Event | None:
    """The call that may have left atomic add on when a step runs."""
    active: list[Event] = []
    for index, turns_on, event in flow.atomics:
        if index <= write.index and event.core == write.event.core:
            if turns_on:
                active.append(event)
            else:
                open_tests = _branches(flow, event) - _branches(flow, write.event)
                active = [earlier for earlier in active if not open_tests <= _branches(flow, earlier)]
    return active[0] if active else None


def _is_unconditional(flow: Flow, switch: Event, write: Step) -> bool:
    return _branches(flow, switch) <= _branches(flow, write.event)
