"""Whether a field that one run only compares with constants is a switch, and nothing more.

A stride may be tested for 0 here and multiplied in a branch that is discarded. Names serve only to raise
that doubt: they never settle a unit.
"""

from collections.abc import Iterator

from investigator.facts.context import Context
from investigator.facts.fields.host_code import nodes_in
from investigator.semantics import selection
from investigator.syntax import ir
from investigator.syntax.operators import COMPARISONS

_COMPUTED, _COPIED = "(computed)", "(copied)"


def may_be_a_number(context: Context, path: str) -> bool:
    """Whether any method of a member, run or not, may compute with the field."""
    if any(not event.guard.dead for event in context.run.troubles):
        return True
    name = path.rpartition(".")[2]
    entered = {event.subject.function.declaration.name for event in context.run.edges}
    for _, cls in context.classes:
        declaration = selection.select(context.ev, cls).declaration
        for member in declaration.members if declaration else ():
            if isinstance(member, ir.Function) and name in member.words:
                if (_fates, name) not in member.memo:
                    member.memo[_fates, name] = set(_fates(member, name))
                fates = member.memo[_fates, name]
                if _COMPUTED in fates or (member.name not in entered and not fates <= entered):
                    return True
    return False


def _fates(function: ir.Function, name: str) -> Iterator[str]:
    """What becomes of each `.name` that is not tested: it is computed with, copied, or given to a named function."""
    for node in nodes_in(function.body[1]):
        match node:
            case ir.Binary(op=op) if op not in COMPARISONS and op not in ("&&", "||"):
                fate, operands = _COMPUTED, [node.left, node.right]
            case ir.Conditional():
                fate, operands = _COMPUTED, [node.then, node.otherwise]
            case ir.Assign():
                fate, operands = _COMPUTED if node.op else _COPIED, [node.value]
            case ir.Variable() | ir.Braces() | ir.Jump() | ir.Index():
                fate, operands = _COPIED, ir.children(node)
            case ir.Call():
                fate, operands = getattr(getattr(node.callee, "member", node.callee), "name", _COPIED), node.args
            case _:
                continue
        if any(_is_field(operand, name) for operand in operands):
            yield fate


def _is_field(node: ir.Node, name: str) -> bool:
    while isinstance(node, ir.Cast):
        node = node.value
    return isinstance(node, ir.Field) and node.member.name == name
