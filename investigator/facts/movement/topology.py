"""Whether a run multiplies one pair of matrices, a batch of them, or groups whose sizes a list gives."""

from collections.abc import Iterator

from investigator.facts.movement.operands import Operand, Operands
from investigator.facts.movement.views import View
from investigator.findings import Fact, Site, Trait, Unknown
from investigator.semantics.values import Term, enclosing
from investigator.syntax.operators import PRECEDENCE
from investigator.trace.events import Leaf
from investigator.trace.terms import plain, subterms

_SHAPE_SLOTS = 4  # m, n, k and the batch


def derive(operands: Operands) -> Iterator[Fact]:
    lists = operands.having("group_list")
    if lists:
        yield Trait("topology", "grouped", tuple(dict.fromkeys(site for o in lists for site, _ in o.listed))[:2])
        return
    inputs = [*operands.having("a"), *operands.having("b")]
    if not inputs:
        return
    flow = operands.flow
    sites = _sites(inputs)
    lost = [t for size in operands.sizes for t in subterms(size) if t.op == "unknown" and isinstance(t.info, tuple)]
    if lost:
        yield Unknown("physical_data", f"the product's extents could not be followed: {lost[0].info[1]}", sites)
        return
    has_table = any(operand.listed for operand in operands.by_path.values())
    if has_table and (operands.has_several_products or not all(v.layout.extents for o in inputs for v in o.views)):
        return  # the table may set the sizes
    count = _batch_count(operands, inputs)
    fixed = None if count is None else flow.terms.known(count)
    if fixed is None or fixed <= 1:
        yield Trait("topology", "basic", sites)
    if fixed is not None and fixed <= 1:
        return
    if count is not None:
        when = f"{flow.terms.text(count, PRECEDENCE['+'])} > 1" if fixed is None else ""
        yield Trait("topology", "batch", sites, when=when)
    elif _may_step_by_batch(operands, inputs):
        yield Trait("topology", "unknown", sites)


def _sites(operands: list[Operand]) -> tuple[Site, ...]:
    return tuple(dict.fromkeys(o.views[0].site or o.reads[0][0].event.site for o in operands))


def _batch_count(operands: Operands, inputs: list[Operand]) -> Term | None:
    """The leading axis of C's layout, or the shape's fourth slot where it decides how far the addresses advance."""
    flow = operands.flow
    for view in (view for c in operands.having("c") for view in c.views):
        if len(view.layout.extents) == 3:
            return view.layout.extents[0]
    slot = _fourth_slot(operands, inputs)
    if slot is None:
        return None
    count = Term("leaf", slot.type, (slot.value,), slot.path)
    if flow.terms.known(count) in (0, 1):
        return count
    moved = [(step, view) for operand in inputs for step, view in operand.reads if _is_moved(view)]
    for step, view in moved:
        tests = [guard.condition for guard in enclosing(step.event.guard) if guard.condition is not None]
        if any(slot.path in flow.terms.leaves(term) for term in (*tests, *(offset.amount for offset in view.offsets))):
            return count if _may_step_by_batch(operands, inputs) else None
    return None


def _fourth_slot(operands: Operands, inputs: list[Operand]) -> Leaf | None:
    """The last leaf of the four-leaf struct or tuple whose other three are the extents of A and B."""
    extents = [plain(extent) for o in inputs for view in o.views[:1] for extent in view.layout.extents]
    paths = {path for extent in extents for path in operands.flow.terms.held(extent)}
    parents = {_parent(path) for path in paths}
    leaves = {leaf.path: leaf for leaf in operands.flow.context.run.leaves if _parent(leaf.path) in parents}
    slots = list(leaves.values())
    is_shape = len(parents) == 1 and len(slots) == _SHAPE_SLOTS and paths == {leaf.path for leaf in slots[:-1]}
    return slots[-1] if is_shape else None


def _parent(path: str) -> str:
    return path[: max(path.rfind("."), path.rfind("["), 0)]


def _is_moved(view: View) -> bool:
    return bool(view.offsets) or view.is_listed


def _may_step_by_batch(operands: Operands, inputs: list[Operand]) -> bool:
    """A batch needs the address of A or B, and that of C, to move."""
    outputs = [view for c in operands.having("c") for view in c.views]
    return any(_is_moved(view) for operand in inputs for view in operand.views) and (
        not outputs or any(map(_is_moved, outputs))
    )
