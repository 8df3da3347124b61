"""What an instantiation's code does, on the axes that a brief can ask about.

Invariant: that something is absent is claimed only of a run that was followed whole.
"""

from collections.abc import Iterable, Iterator

from investigator.facts.movement import topology
from investigator.facts.movement.conditions import conjuncts, joined
from investigator.facts.movement.flow import SCALE_MEMORIES, Step, quant_scalars, reach
from investigator.facts.movement.names import NAMES, bits_of
from investigator.facts.movement.operands import Operands
from investigator.facts.movement.views import items_of
from investigator.findings import Fact, Site, Trait, Unknown
from investigator.semantics.values import Term, enclosing
from investigator.trace.terms import changes, plain, subterms

MAX_SITES = 2


def derive(operands: Operands) -> Iterator[Fact]:
    flow = operands.flow
    for site, reason in flow.lost.items():
        yield Unknown("physical_data", reason, (site,))
    if not flow.mmads:
        return
    for role in ("a", "b", "c"):
        if not operands.accesses(role):
            reason = f"the mmad's {role.upper()} could not be followed to one address in Params"
            yield Unknown("physical_data", reason, _sites(flow.mmads))
    yield from topology.derive(operands)
    yield from _forms(operands)
    yield from _numeric(operands)
    yield from _bias(operands)
    yield from _extra_operands(operands)
    yield from _vector_work(operands)


def _sites(steps: Iterable[Step]) -> tuple[Site, ...]:
    return tuple(dict.fromkeys(step.event.site for step in steps))[:MAX_SITES]


def _forms(operands: Operands) -> Iterator[Fact]:
    for role in ("a", "b", "c", "bias"):
        found: dict[str, dict[str, list[Step]]] = {}
        for step, view in operands.accesses(role):
            pattern = view.layout.pattern
            is_known = pattern is not None and bool(pattern.family)
            values = {"dtype": view.dtype}
            if role != "bias":
                values["layout"] = pattern.family if pattern and is_known else ""
            if role in ("a", "b"):
                values["transpose"] = str(pattern.transposed).lower() if pattern and is_known else ""
            for axis, value in values.items():
                if axis != "dtype" and not view.layout.extents:
                    continue  # a bare address says nothing of the layout
                found.setdefault(axis, {}).setdefault(value, []).append(step)
        for axis, steps_of in found.items():
            for value, steps in steps_of.items() if any(steps_of) else ():
                when = operands.when(steps) if len(steps_of) > 1 else ""
                yield Trait(f"{axis}.{role}", value or "unknown", _sites(steps), when=when)


def _numeric(operands: Operands) -> Iterator[Fact]:
    flow = operands.flow
    loads = [step for step in flow.steps if step.targets and step.targets[0].memory in SCALE_MEMORIES.values()]
    mx = [*loads, *(step for step in flow.mmads if step.atom and step.atom.is_mx)]
    if mx:
        yield Trait("numeric", "mx", _sites(mx))
        return
    exits = _exits(operands)
    scaled = [step for step in exits if _is_scaled(operands, step)]
    scaled += [step for scale in operands.having("scale") for step, _ in scale.reads]
    if scaled:
        yield Trait("numeric", "quantized", _sites(scaled))
        return
    dtypes = [view.dtype for role in ("a", "b") for _, view in operands.accesses(role)]
    is_wide = bool(dtypes) and all(dtype and bits_of(dtype) > 8 for dtype in dtypes)
    is_bare = operands.is_whole and bool(exits) and not any("mul" in step.words for step in flow.steps)
    if (is_wide and exits and operands.accesses("a") and operands.accesses("b")) or is_bare:
        yield Trait("numeric", "plain", _sites([flow.mmads[0], *exits]))


def _exits(operands: Operands) -> list[Step]:
    """The copies out of L0C."""
    return [step for step in operands.result if step.leaves_accumulator]


def _is_scaled(operands: Operands, step: Step) -> bool:
    """Whether a copy out of L0C applies a scale that is not a constant."""
    return len(step.operands) > 1 or any(operands.flow.terms.known(term) is None for term in quant_scalars(step))


def _bias(operands: Operands) -> Iterator[Fact]:
    flow = operands.flow
    steps = [step for step in flow.mmads if len(step.operands) > 2]
    loads = [step for step, _ in operands.accesses("bias")]
    given = [operand for operand in operands.having("bias") if operand.reads[0][0] in loads]
    if not loads:
        is_open = (steps and not operands.having("bias")) or any(o.word == "unknown" for o in operands.by_path.values())
        if operands.is_whole and not is_open:
            yield Trait("bias", "false", _sites(flow.mmads))
        return
    switches = [operands.own_tests([step for step, _ in operand.reads]) for operand in given]
    for tests in switches:
        yield Trait("bias", "true", _sites(loads), when=joined(tests))
    if all(switches):
        opposites = dict.fromkeys(map(flow.conditions.opposite, switches))
        when = " && ".join(f"({text})" if " || " in text and len(opposites) > 1 else text for text in opposites)
        yield Trait("bias", "false", _sites(loads), when=when)
    elif any(_has_unread_switch(operands, step) for step in loads):
        yield Trait("bias", "unknown", _sites(loads))


def _has_unread_switch(operands: Operands, step: Step) -> bool:
    """Whether a step has a condition of its own that is neither on Params nor on the round of a loop."""
    flow = operands.flow
    common = {guard for load in operands.main_steps for guard in enclosing(load.event.guard)}
    own = [g.condition for g in enclosing(step.event.guard) if g not in common and g.kind == "branch" and g.condition]
    return any(
        flow.terms.known(test) is None and not any(t.op == "carried" and changes(t) for t in subterms(test))
        for condition in own
        for test in conjuncts(condition)
    )


def _extra_operands(operands: Operands) -> Iterator[Fact]:
    flow = operands.flow
    extras = [operand for operand in operands.by_path.values() if operand.word]
    for operand in extras:
        steps = [step for step, _ in operand.reads]
        if operand.role == "scale":  # one leaf may be a vector in one mode and a single number in another
            single = [step for step, view in operand.reads if view in step.scalars]
            if single and len(single) < len(steps):
                yield Trait("extra_operand", "per_tensor_scale", _sites(single))
                steps = [step for step in steps if step not in single]
        sites = _sites(steps) or (operand.listed[0][0],)
        yield Trait("extra_operand", operand.word, sites, when=operands.when(steps))
        if operand.word == "scale":
            yield Trait("extra_operand", "unknown", sites)
        elif operand.word == "unknown":
            reason = "the tensor is read, but its part in the result could not be named"
            yield Unknown("extra_dataflow", reason, sites, operand.path)
    if operands.is_whole and not extras:
        yield Trait("extra_operand", "none", _sites(flow.mmads))
    elif extras and not operands.is_whole:
        yield Trait("extra_operand", "unknown", _sites(flow.mmads))


def _vector_work(operands: Operands) -> Iterator[Fact]:
    flow = operands.flow
    computing = [step for step in flow.steps if step.words]
    prepared = set(operands.preparation)
    result = operands.result
    finished = set(reach(result, False, lambda step: step.kind != "mmad")) - prepared | set(result)
    added = [step for o in operands.by_path.values() if o.role in ("scale", "bias") for step, _ in o.reads]
    finished.update(reach((step for step in added if step in finished), True))
    before = [step for step in computing if step in prepared and step not in finished]
    after = [step for step in computing if step in finished]
    stray = [step for step in computing if step not in prepared and step not in finished]
    if stray:
        reason = "vector work could not be tied to the mmad's operands or to its result"
        yield Unknown("extra_dataflow", reason, _sites(stray))
    scales = [step for scale in operands.having("scale") for step, _ in scale.reads]
    scaled = set(reach(scales, True, lambda step: step.kind != "mmad"))
    for axis, steps in (("prologue", before), ("epilogue", after)):
        found: dict[str, list[Step]] = {}
        for step in steps:
            for word in (*step.words, *["dequant"] * ("mul" in step.words and step in scaled)):
                found.setdefault(word, []).append(step)
        if axis == "epilogue":
            _add_fixpipe_work(operands, found)
        if not found.keys() <= NAMES.vector.whole or stray or (found and not operands.is_whole):
            found.setdefault(
                "unknown", [*stray, *(s for w, own in found.items() if w not in NAMES.vector.whole for s in own)]
            )
        for word, own in found.items():
            when = operands.when(own) if word != "unknown" else ""
            yield Trait(axis, word, _sites(own or flow.mmads), when=when)
        if not found and operands.is_whole:
            yield Trait(axis, "none", _sites(flow.mmads if axis == "prologue" else _exits(operands)))


def _add_fixpipe_work(operands: Operands, found: dict[str, list[Step]]) -> None:
    for step in _exits(operands):
        if _is_scaled(operands, step):
            found.setdefault("dequant" if operands.is_narrow() else "quant", []).append(step)
        elif quant_scalars(step):
            found.setdefault("mul", []).append(step)
        for switch in _relu_switches(step):
            value = operands.flow.terms.known(switch)
            if value != 0:
                found.setdefault("unknown" if value is None else "relu", []).append(step)


def _relu_switches(step: Step) -> Iterator[Term]:
    if step.atom and step.atom.relu:
        yield step.atom.relu
    for block in filter(items_of, map(plain, step.extras)):
        yield from (value for key, value in zip(block.info, block.args, strict=False) if key in NAMES.relu_fields)
