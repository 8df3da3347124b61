"""Short text for the terms in a fact."""

from collections.abc import Iterable

from investigator.facts.movement.flow import Flow
from investigator.semantics.values import Term
from investigator.trace.terms import label_of, operands, plain

_CHOSEN = frozenset(("select", "changed", "carried"))


def brief(flow: Flow, term: Term, context: int = 0) -> str:
    """A value that branches and loops chose goes by its variable's name, if Params do not settle it."""
    if plain(term).op in _CHOSEN and label_of(term) and not flow.conditions.is_settled(term):
        return _sole_leaf(term) or label_of(term)
    return flow.terms.text(term, context)


def _sole_leaf(value: Term) -> str:
    """The leaf that a variable holds, whatever branches and loops assign it."""
    paths, pending, seen = set(), [value], set()
    while pending:
        term = plain(pending.pop())
        if term.op == "leaf":
            paths.add(term.info)
        elif term.op not in _CHOSEN:
            return ""
        elif term not in seen:
            seen.add(term)
            pending += operands(term)[term.op == "select" :]
    return paths.pop() if len(paths) == 1 else ""


def either(texts: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(filter(None, texts)))
