"""Give each tensor in global memory its role, by following the mmad's operands back and its result forward."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from investigator.facts.context import Context
from investigator.facts.movement.conditions import Test, joined
from investigator.facts.movement.flow import SCALE_MEMORIES, Flow, Step, reach
from investigator.facts.movement.names import NAMES, bits_of
from investigator.facts.movement.views import GM, View
from investigator.findings import Site
from investigator.semantics.values import Term
from investigator.trace import roles
from investigator.trace.terms import operands, plain, subterms

Direction = Literal["input", "output", "input_output", "unknown"]
Access = tuple[Step, View]
_SCALE_ROLES = dict(zip(SCALE_MEMORIES.values(), ("scale_a", "scale_b"), strict=True))


@dataclass(eq=False)
class Operand:
    """All that happens to the tensor behind one Params leaf."""

    path: str
    role: str = ""
    word: str = ""  # what it is, as an extra operand
    reads: list[Access] = field(default_factory=list)
    writes: list[Access] = field(default_factory=list)
    listed: list[tuple[Site, View]] = field(default_factory=list)  # reads of single elements that steer the code

    @property
    def views(self) -> list[View]:
        return [view for _, view in (*self.writes, *self.reads, *self.listed)]

    @property
    def direction(self) -> Direction:
        return ("input_output" if self.reads else "output") if self.writes else "input"


class Operands:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.by_path: dict[str, Operand] = {}
        for step in flow.steps:
            for view in step.targets:
                if view.memory == GM:
                    self._at(view).writes.append((step, view))
            for view in step.inputs:
                if view.memory == GM:
                    self._at(view).reads.append((step, view))
        self.result = reach(flow.mmads, True)  # the steps that handle the product
        self.in_result = set(self.result)
        self.preparation: list[Step] = []  # those that bring the mmad its operands
        self._ambiguous: set[str] = set()  # the roles that could not be told from another
        self._chains: dict[str, set[Step]] = {}
        self._b: list[Operand] = []  # B may be the tensor that is A too
        self._name_outputs()
        self._name_mmad_inputs()
        self.has_several_products = self._has_several_products()
        self._name_group_lists()
        for operand in self.by_path.values():
            if not operand.role:
                self._name_other(operand)
        self._find_tables()
        self.is_whole = flow.is_whole and not self._ambiguous and all(map(self.accesses, ("a", "b", "c")))

    def _at(self, view: View) -> Operand:
        if view.path not in self.by_path:
            self.by_path[view.path] = Operand(view.path)
        return self.by_path[view.path]

    def having(self, role: str) -> list[Operand]:
        return [operand for operand in self.by_path.values() if operand.role == role]

    def accesses(self, role: str) -> list[Access]:
        """The stores of C, or the loads that bring in another role's data. A leaf that is null holds nothing."""
        if role == "c":
            return [access for operand in self.having(role) for access in operand.writes]
        holders = [o for o in self.having(role) if role != "bias" or self.flow.terms.known(o.views[0].address) != 0]
        if role == "b":
            holders = self._b
        return [(step, view) for o in holders for step, view in o.reads if role == "bias" or step in self._chains[role]]

    @cached_property
    def main_steps(self) -> list[Step]:
        """The loads of A and B, and the stores of C."""
        return [step for role in ("a", "b", "c") for step, _ in self.accesses(role)]

    @cached_property
    def _main_tests(self) -> set[str]:
        shared = self.flow.conditions.shared
        groups = ([step.event.guard for step, _ in self.accesses(role)] for role in ("a", "b", "c"))
        return {test.text for guards in groups for test in shared(guards)}

    def own_tests(self, steps: list[Step]) -> list[Test]:
        """The conditions on Params that all these steps have, beyond those under which there is a product at all."""
        conditions = self.flow.conditions
        tests = conditions.shared(step.event.guard for step in steps)
        return [test for test in tests if test.text not in self._main_tests]

    def when(self, steps: list[Step]) -> str:
        return joined(self.own_tests(steps))

    def _name_outputs(self) -> None:
        for operand in self.by_path.values():
            is_read_back = not operand.writes and all(self.flow.writers[view] for _, view in operand.reads)
            if is_read_back or any(self._is_passed_on(step, view) for step, view in operand.writes):
                operand.role = "workspace"
        outputs = [o for o in self.by_path.values() if o.writes and not o.role]
        products = [o for o in outputs if any(step in self.in_result for step, _ in o.writes)]
        data = [o for o in products if o.views[0].dtype not in NAMES.scale_types]
        is_one = len({self.flow.keys(operand.views[0])[0] for operand in data}) == 1
        for operand in outputs:
            operand.role = "c" if operand in data and is_one else "output"

    def _is_passed_on(self, write: Step, view: View) -> bool:
        """Whether what a step writes is read back, and then goes to the mmad or to another tensor."""
        own = self.flow.keys(view)
        return bool(write.after) and any(
            step.kind == "mmad" or any(t.memory == GM and self.flow.keys(t) != own for t in step.targets)
            for step in reach(write.after, True)
        )

    def _sources(self, role: str, starts: list[Step]) -> list[Operand]:
        """The tensors, other than workspaces, that these steps get their data from."""
        steps = reach(starts, False, lambda step: step.kind != "mmad")
        self.preparation += steps
        self._chains[role] = set(steps)
        paths = [view.path for step in steps if step.kind != "mmad" for view in step.inputs if view.memory == GM]
        return [self.by_path[path] for path in dict.fromkeys(paths) if self.by_path[path].role != "workspace"]

    def _name_mmad_inputs(self) -> None:
        flow, starts = self.flow, {}
        for position, role in enumerate(("a", "b", "bias")):
            views = [view for step in flow.mmads for views in step.operands[position:][:1] for view in views]
            starts[role] = [writer for view in views for writer in flow.writers[view]]
        for memory, role in _SCALE_ROLES.items():
            starts[role] = [step for step in flow.steps if step.targets and step.targets[0].memory == memory]
        found = {role: _data_among(self._sources(role, steps)) for role, steps in starts.items()}
        for role, own in found.items():
            is_shared = any(operand in others for r, others in found.items() if r != role for operand in own)
            if is_shared and len(own) > 1:
                self._ambiguous.add(role)
                continue
            self._b = own if role == "b" else self._b
            for operand in own:
                operand.role = operand.role or role
                operand.word = role if role in _SCALE_ROLES.values() else ""

    def _has_several_products(self) -> bool:
        """As in attention: the kernel has different BlockMmads, or one product is an operand of another."""
        blocks = {cls for role, cls in self.flow.context.classes if role == roles.MMAD}
        return len(blocks) > 1 or any(step.kind == "mmad" for step in self.preparation)

    def _name_group_lists(self) -> None:
        """A list of integers in GM, read at a varying index, that sets the extents of the product."""
        extents = [extent for a in self.having("a") for view in a.views for extent in view.layout.extents]
        self.sizes = list(dict.fromkeys(extents or [term for step in self.flow.mmads for term in step.extras]))
        for read in self.flow.reads_in(self.sizes):
            for view in self.flow.viewer.read_from(read):
                index = read.args[1] if len(read.args) > 1 else None
                is_varying = bool(view.offsets) or (index is not None and index.const is None)
                if is_varying and view.dtype.endswith(("int64_t", "int32_t")):
                    role, word = ("input", "unknown") if self.has_several_products else ("group_list", "group_list")
                    self._note_table(read, view, role, word)

    def _find_tables(self) -> None:
        """Any other tensor of which single elements steer the steps or their conditions."""
        flow = self.flow
        addresses = [flow.viewer.views(event.subject.args[-1]) for event in flow.makers if event.subject.args]
        unseen = {
            view.path
            for views in addresses
            for view in views
            if view.memory == GM and view.path not in self.by_path and flow.terms.known(view.address) != 0
        }
        unseen -= {view.path for use in flow.api_uses for views in use.tensors for view in views if view.memory == GM}
        if unseen:
            values = [term for step in flow.steps for term in step.event.subject.args]
            values += [event.subject for event in flow.context.run.branches if not flow.terms.is_dead(event.guard)]
            for read in flow.reads_in(values, into_addresses=True):
                for view in flow.viewer.read_from(read):
                    if view.path in unseen:
                        self._note_table(read, view, "input", "unknown")

    def _note_table(self, read: Term, view: View, role: str, word: str) -> None:
        operand = self._at(view)
        operand.role, operand.word = role, word
        site = read.info.site if read.op == "call" else view.site or self._declared_at(view.path)
        operand.listed.append((site, view))

    def _declared_at(self, path: str) -> Site:
        leaf = next(leaf for leaf in self.flow.context.run.leaves if leaf.path == path)
        return leaf.declared_at or self.flow.context.trace.entry.declaration.site

    def _name_other(self, operand: Operand) -> None:
        """By the operation in which it first meets the product, or A or B."""
        operand.role, operand.word = "input", "unknown"
        loads = [step for o in (*self.having("a"), *self.having("b")) for step, _ in o.reads]
        data = self.in_result | set(reach(loads, True, _is_before_mmad))
        own = reach((step for step, _ in operand.reads), True, lambda step: step not in data)
        met = [step for step in own if step in data and (step.words or step.leaves_accumulator)]
        meetings = {step.words or ("mul",) for step in met}
        spread = self._spread(operand)
        if meetings == {("mul",)}:
            is_fixpipe = any(step.leaves_accumulator for step in met)
            if is_fixpipe or (self.is_narrow() and spread != "matrix" and not self.having("scale_a")):
                operand.role, operand.word = "scale", f"{spread}_scale" if spread.startswith("per_") else "scale"
            else:
                operand.word = "multiplier"
        elif meetings == {("add",)} and spread == "per_channel" and any(step in self.in_result for step in own):
            operand.role, operand.word = "bias", ""
        elif meetings == {("add",)} and spread == "matrix":
            operand.word = "addend"

    def is_narrow(self) -> bool:
        """Whether A or B has elements of a byte or less."""
        dtypes = [view.dtype for role in ("a", "b") for operand in self.having(role) for view in operand.views]
        return any(dtype and bits_of(dtype) <= 8 for dtype in dtypes)

    def _spread(self, operand: Operand) -> str:
        """How a tensor's elements lie over the product's: by its tile's extents, against those of C's."""
        copied = [view for step, view in operand.reads if view not in step.scalars]
        if not copied:
            return "per_tensor"
        tiles = [_tile(view) for c in self.having("c") for _, view in c.writes if len(_tile(view)) == 2]
        found = set()
        key = self.flow.viewer.key
        for view in copied:
            lengths = [extent for extent in _tile(view) if self.flow.terms.known(extent) != 1]
            if len(lengths) != 1:
                found.add("matrix" if lengths else "")
            elif any(key(columns) == key(lengths[0]) for _, columns in tiles):
                found.add("per_channel")
            else:
                found.add("per_token" if any(_is_part_of(rows, plain(lengths[0])) for rows, _ in tiles) else "")
        return found.pop() if len(found) == 1 else ""


def operands_of(context: Context) -> Operands:
    return context.of_the_run(_operands)


def _operands(context: Context) -> Operands:
    return Operands(Flow(context))


def _is_before_mmad(step: Step) -> bool:
    return step.kind != "mmad"


def _tile(view: View) -> tuple[Term, ...]:
    return (view.tile or view.layout.extents)[-2:]


def _is_part_of(part: Term, whole: Term) -> bool:
    return any(term is whole for term in subterms(part, lambda term: term is whole or not operands(term)))


def _data_among(sources: list[Operand]) -> list[Operand]:
    """Where a prologue combines several tensors into one operand, the data is the narrowest: the rest rescale it."""
    sources = [o for o in sources if any(view not in step.scalars for step, view in o.reads)]  # a number is no data
    is_combined = any(step.kind == "vector" for o in sources for read, _ in o.reads for step in (read, *read.after))
    if len(sources) < 2 or not is_combined or not all(operand.views[0].dtype for operand in sources):
        return sources
    widths = [bits_of(o.views[0].dtype) + (o.views[0].dtype in NAMES.scale_types) for o in sources]
    return [sources[widths.index(min(widths))]] if widths.count(min(widths)) == 1 else []
