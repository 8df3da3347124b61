"""Which leaves hold the problem's m, n, k and batch."""

from investigator.facts.context import Context
from investigator.facts.fields.words import WORDS
from investigator.semantics import memory, types
from investigator.semantics.templates import positional
from investigator.trace.terms import source_name

AXES = ("m", "n", "k", "batch")


def shape_leaves(context: Context) -> dict[str, str]:
    """By Params path, the axis; empty text where the entry's own names cast doubt on the usual order."""
    run = context.run
    kernel = run.kernel
    if not isinstance(kernel, types.Class) or run.params is None or WORDS.other_problems.search(kernel.template.name):
        return {}
    named = positional(kernel.template.parameters or [], kernel.args)
    slot = next((of for name, of in named.items() if WORDS.problem_shape.search(name)), None)
    if kernel.template.name in WORDS.problem_shape_first and kernel.args:
        slot = kernel.args[0]
    holders = [key for key, of in memory.parts(context.ev, run.params) or () if types.bare(of) is slot]
    if len(holders) != 1:
        return {}
    prefixes = (holders[0] + ".", holders[0] + "[")
    leaves = {leaf.path: leaf for leaf in run.leaves if leaf.path.startswith(prefixes)}
    is_usual = len(leaves) in (3, 4) and not any(
        hinted != axis and hint.search(name.rpartition(".")[2])
        for axis, leaf in zip(AXES, leaves.values(), strict=False)
        for name in (leaf.path, source_name(leaf.value) or "")
        for hinted, hint in WORDS.axis_hints.items()
    )
    return dict(zip(leaves, AXES, strict=False)) if is_usual else dict.fromkeys(leaves, "")
