"""Read the atom that a Tensor API copy or mmad is given: its operation, and what its trait turns on."""

from collections.abc import Iterator
from typing import NamedTuple

from investigator.facts.context import Context
from investigator.facts.movement.names import ENDS, NAMES, folded, meaning_of, name_of
from investigator.semantics import classes, expressions, types
from investigator.semantics.state import IllFormedError
from investigator.semantics.types import Class, Type
from investigator.semantics.values import Place, Term
from investigator.trace.terms import plain, subterms


class Atom(NamedTuple):
    operation: Type
    is_mmad: bool
    ends: tuple[str, str] | None  # the memories that one of the API's own copies goes between
    is_mx: bool
    relu: Term | None  # whether a copy out of L0C applies ReLU, if a trait of the checkout's says


def atom_of(context: Context, term: Term) -> Atom | None:
    term = plain(term)
    while term.op == "call" and term.info.name == ".with":
        term = plain(term.args[0])
    if term.op == "call" and meaning_of(term.info.name) == "atom":
        name, parts = term.info.name, tuple([argument.type for argument in term.args] or term.info.template_args)
    elif folded(name_of(term.type)).endswith("atom"):
        name, parts = name_of(term.type), types.parts_of(term.type)
    else:
        return None
    key = (Atom, name, parts)
    if key not in context.shared:
        context.shared[key] = _atom(context, "mmad" in folded(name), parts)
    found: Atom | None = context.shared[key]
    return found


def _atom(context: Context, is_mmad: bool, parts: tuple[Type, ...]) -> Atom | None:
    if parts and NAMES.traits.search(folded(name_of(parts[0]))):
        parts = types.parts_of(parts[0])
    if not parts:
        return None
    values = list(_trait_values(context, parts[1:]))
    named = (term for value in values for term in subterms(value) if term.op in ("external", "const"))
    is_mx = any(NAMES.mx_mode.search(context.terms.text(term)) for term in named)
    position = NAMES.relu_position
    relu = next((value.args[position] for value in values if len(value.args) > position), None)
    return Atom(parts[0], is_mmad, ENDS.get(folded(name_of(parts[0]))), is_mx, relu)


def _trait_values(context: Context, traits: tuple[Type, ...]) -> Iterator[Term]:
    for trait in traits:
        if isinstance(trait, Class) and not trait.template.is_api:
            try:
                value = classes.member(context.ev, trait, "value")
            except IllFormedError:
                continue
            if isinstance(value, Place | Term):
                yield plain(expressions.rvalue(context.ev, value))
