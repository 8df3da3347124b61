"""The map of a run's on-chip buffers, and the limits that the memories' capacities put on Params."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce

from investigator.facts.context import in_checkout
from investigator.facts.movement import slots
from investigator.facts.movement.conditions import simplified
from investigator.facts.movement.flow import Flow, Step, reach
from investigator.facts.movement.names import NAMES, bits_of
from investigator.facts.movement.operands import Operands
from investigator.facts.movement.tiles import FullTiles
from investigator.facts.movement.views import GM, View
from investigator.facts.movement.wording import brief, either
from investigator.findings import Buffer, Fact, Limit, Site
from investigator.semantics import types
from investigator.semantics.values import Term, number
from investigator.syntax.operators import PRECEDENCE
from investigator.trace.terms import Terms, plain, subterms

_FACTOR = PRECEDENCE["*"]


@dataclass
class Space:
    """One buffer, and the steps that write it."""

    view: View
    site: Site
    writers: list[Step] = field(default_factory=list)
    full_size: Term | None = None
    rotation: slots.Rotation | None = None
    switches: list[Term] = field(default_factory=list)


def derive(operands: Operands) -> Iterator[Fact]:
    flow, terms = operands.flow, operands.flow.terms
    spaces = _spaces(flow)
    tiles = FullTiles(operands)
    for space in spaces:
        view = space.view
        space.full_size = _bytes(view, list(map(tiles.extent, view.layout.extents)))
        slot_text = _slots(terms, space)
        yield Buffer(
            view.memory,
            _holds(operands, space),
            _offset(terms, view),
            _size(flow, space),
            slot_text,
            NAMES.memories[view.memory].capacity,
            space.site,
            when=operands.when(space.writers),
        )
    yield from _limits(operands, spaces)


def _spaces(flow: Flow) -> list[Space]:
    found: dict[tuple[str, str, int, Site], Space] = {}
    for step in flow.steps:
        for view in step.targets if step.kind != "fill" else ():
            site = view.site or step.event.site
            if view.memory != GM and in_checkout(site):
                key = (view.memory, view.dtype, flow.viewer.key(view.address), site)
                if key not in found:
                    found[key] = Space(view, site)
                found[key].writers.append(step)
    return list(found.values())


def _contents(operands: Operands, space: Space) -> str:
    if any(step in operands.in_result for step in space.writers):
        return "the product" if all(step.kind != "vector" for step in space.writers) else "data made from the product"
    steps = reach(space.writers, False, lambda step: step.kind != "mmad")
    sources = [operands.by_path[v.path] for step in steps for v in step.inputs if v.memory == GM]
    return ", ".join(dict.fromkeys(f"{source.role} ({source.path})" for source in sources))


def _holds(operands: Operands, space: Space) -> str:
    view = space.view
    form = " ".join(filter(None, (view.dtype, view.layout.pattern.name if view.layout.pattern else "")))
    return ": ".join(filter(None, (_contents(operands, space), form)))


def _offset(terms: Terms, view: View) -> str:
    """An array of offsets shows what it was filled with."""
    address = plain(view.address)
    if address.op == "uninitialized":
        return ""  # the SDK places it
    value = slots.stored(terms, address)
    text = either(_choice(terms, element) for element in slots.elements(terms, value))
    if view.is_paired:
        return f"beside the operand at {text}"
    return f"{address.info} = {text}" if address.op == "element" else text


def _choice(terms: Terms, value: Term) -> str:
    """An element that is set only under a condition says so."""
    if value.op == "select" and plain(value.args[2]).const == 0:
        return f"{slots.sum_text(terms, value.args[1])} (if {terms.text(simplified(value.args[0]))})"
    return slots.sum_text(terms, value)


def _bytes(view: View, extents: list[Term | None]) -> Term | None:
    factors = [extent for extent in extents if extent is not None]
    if not view.dtype or not factors or len(factors) < len(extents):
        return None
    bits = bits_of(view.dtype)
    return Term("/" if bits < 8 else "*", types.SIZE, (_product(factors), number(8 // bits or bits // 8, types.INT)))


def _size(flow: Flow, space: Space) -> str:
    view, terms = space.view, flow.terms
    if not view.layout.extents or not view.dtype:
        return ""
    if space.full_size is None:
        return f"{' x '.join(brief(flow, extent, _FACTOR) for extent in view.layout.extents)} elements"
    is_exact = all(flow.conditions.is_settled(extent) for extent in view.layout.extents)
    return terms.text(space.full_size) + (" bytes" if is_exact else " bytes, for a full tile")


def _slots(terms: Terms, space: Space) -> str:
    found = slots.rotations(terms, space.view.address)
    if not found:
        return "1" if found == [] else ""
    if len({terms.text(rotation.slots) for rotation in found}) > 1:
        return ""
    space.rotation = rotation = found[0]
    space.switches = slots.switches(terms, rotation)
    if rotation.switch and all(other.switch for other in found):
        space.switches.append(rotation.switch)
    if any(terms.known(switch) == 0 for switch in space.switches):
        space.rotation, space.switches = None, []
        return "1"
    text = terms.text(rotation.slots)
    if rotation.selector.op in ("&", "%"):
        text += f", chosen by {terms.text(rotation.selector)}"
    if space.switches:
        text += f", when {' && '.join(terms.text(switch, PRECEDENCE['&&']) for switch in space.switches)}; else 1"
    return text


def _limits(operands: Operands, spaces: list[Space]) -> Iterator[Limit]:
    """Each buffer must end inside its memory. One that another is placed after says nothing more."""
    terms = operands.flow.terms
    ends = [(space, _end(terms, space)) for space in spaces if NAMES.memories[space.view.memory].capacity]
    starts = [(space, frozenset(map(operands.flow.viewer.key, parts[:-1])), parts) for space, parts in ends if parts]
    for space, start, parts in starts:
        memory, when = space.view.memory, operands.when(space.writers)
        later = (other for other, its, _ in starts if other.view.memory == memory and start < its)
        if any(operands.when(other.writers) in ("", when) for other in later):
            continue
        paths = tuple(sorted({path for part in parts for path in terms.leaves(part)}))
        if paths:
            total = " + ".join(terms.text(part, PRECEDENCE["+"]) for part in parts)
            tests = [terms.text(switch, PRECEDENCE["&&"]) for switch in space.switches]
            if space.rotation and terms.known(space.rotation.slots) is None:
                tests.append(f"{terms.text(space.rotation.slots, PRECEDENCE['>'] + 1)} > 1")
            yield Limit(
                "observed_limit",
                "capacity",
                f"the {memory} buffer of {_contents(operands, space) or 'a tile'} must end inside {memory}",
                f"{total} <= {NAMES.memories[memory].capacity}",
                space.site,
                paths,
                when=" && ".join(filter(None, (when, *tests))),
            )


def _factors(term: Term) -> list[Term]:
    term = plain(term)
    return [factor for side in term.args for factor in _factors(side)] if term.op == "*" else [term]


def _product(factors: list[Term]) -> Term:
    return reduce(lambda left, right: Term("*", types.SIZE, (left, right)), factors)


def _end(terms: Terms, space: Space) -> list[Term]:
    """Terms whose sum is at most the buffer's last byte: its fixed offset, the second slot's, and its size."""
    if space.full_size is None:
        return []
    if space.rotation is None and slots.is_any_element(slots.stored(terms, space.view.address)):
        return [space.full_size]  # its second slot may never be used
    parts = []
    for part in slots.addends(terms, space.view.address):
        varying = slots.rotations(terms, part)
        if varying == []:
            parts.append(part)
        elif any(term.op in ("-", "neg") for term in subterms(part, lambda t: t.op in ("&", "%", "leaf", "carried"))):
            return []  # leaving it out might raise the sum
        elif space.rotation and varying and (terms.known(varying[0].slots) or 0) > 1:
            factors = _factors(part)
            fixed = [factor for factor in factors if factor is not varying[0].selector]
            if len(fixed) == len(factors) - 1 and fixed and all(slots.rotations(terms, f) == [] for f in fixed):
                parts.append(_product(fixed))
    return [*parts, space.full_size]
