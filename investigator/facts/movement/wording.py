"""Short text for the terms in a fact."""

from collections.abc import Iterable

from investigator.semantics.values import Term
from investigator.trace.terms import Terms, label_of, plain

_CHOSEN = frozenset(("select", "changed", "carried"))


def brief(terms: Terms, term: Term, context: int = 0) -> str:
    """A value that branches and loops chose goes by its variable's name, if Params do not settle it."""
    if plain(term).op in _CHOSEN and label_of(term) and not terms.is_settled_by_params(term):
        return label_of(term)
    return terms.text(term, context)


def either(texts: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(filter(None, texts)))
