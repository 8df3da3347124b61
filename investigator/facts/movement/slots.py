"""Take a buffer's offset apart: its fixed part, and the counters that choose one of several slots."""

from collections.abc import Iterator
from typing import NamedTuple

from investigator.facts.movement.conditions import conjuncts, simplified
from investigator.semantics import types
from investigator.semantics.values import Term, number
from investigator.semantics.windows import ANY_INDEX
from investigator.syntax.operators import PRECEDENCE
from investigator.trace.terms import Terms, changes, operands, plain, subterms


class Rotation(NamedTuple):
    """What chooses a slot."""

    slots: Term
    selector: Term
    switch: Term | None = None  # without which the slot is fixed


def stored(terms: Terms, term: Term) -> Term:
    """What was put in an array's elements, or in the arm that constants choose."""
    while True:
        term = plain(term)
        if term.op == "element":
            term = term.args[0]
        elif term.op == "changed" and (term.info.endswith(ANY_INDEX) or _is_filled(term)):
            term = term.args[1]
        elif is_any_element(term) and (fill := _refill([stored(terms, arm) for arm in term.args[1:]])):
            term = fill
        elif term.op == "select" and (decided := terms.known(term.args[0])) is not None:
            term = term.args[1 if decided else 2]
        else:
            return term


def is_any_element(term: Term) -> bool:
    """Whether a term is one or another element of an array."""
    return term.op == "select" and plain(term.args[0]).op == "unknown"


def _is_filled(changed: Term) -> bool:
    """Whether a loop replaces an initial zero by something of its counter, and does not add to it."""
    before, value = changed.args
    is_sum = any(term.op == "carried" and term.info.cell.name == changed.info for term in subterms(value))
    return plain(before).const == 0 and not is_sum and _counts_from_zero(value)


def _refill(values: list[Term]) -> Term | None:
    """Of an array's initial zero and what a loop from zero puts in it, the latter."""
    others = [value for value in values if plain(value).const != 0]
    if len(others) != 1:
        return None
    return others[0] if _counts_from_zero(others[0]) else None


def _counts_from_zero(value: Term) -> bool:
    term = plain(value)
    if term.op == "carried":
        return plain(term.args[0]).const == 0
    if term.op == "leaf" or is_any_element(term):
        return False
    return any(map(_counts_from_zero, term.args[1:] if term.op == "element" else term.args))


def elements(terms: Terms, value: Term) -> Iterator[Term]:
    """The value of each element of an array that was filled one element at a time."""
    if is_any_element(value):
        for arm in value.args[1:]:
            yield from elements(terms, stored(terms, arm))
    else:
        yield value


def sum_text(terms: Terms, value: Term) -> str:
    """A sum with each of its terms written out, where `Terms.text` would name a long part."""
    parts, pending = [], [value]
    while pending:
        term = plain(pending.pop())
        if term.op == "+":
            pending += term.args[::-1]
        elif not _is_zero(term):
            parts.append(term)
    return " + ".join(terms.text(part, PRECEDENCE["+"] * (len(parts) > 1)) for part in parts) or "0"


def _is_zero(term: Term) -> bool:
    term = plain(term)
    return term.const == 0 or (term.op == "*" and any(map(_is_zero, term.args)))


def addends(terms: Terms, term: Term) -> Iterator[Term]:
    """Terms whose sum is at most an offset. Of an array's elements, the second stands for all."""
    given, term = plain(term), stored(terms, term)
    if given.op == "element" and given.args[1].const is not None and term.const is None and _counts_from_zero(term):
        return
    if is_any_element(term):
        yield from addends(terms, list(elements(terms, term))[1])
    elif term.op == "+":
        for side in term.args:
            yield from addends(terms, side)
    elif term.op == "*" and term.args[1].const is not None and stored(terms, term.args[0]).op == "+":
        yield from (Term("*", term.type, (part, term.args[1])) for part in addends(terms, term.args[0]))
    elif not _is_zero(term):
        yield term


def rotations(terms: Terms, offset: Term) -> list[Rotation] | None:
    """Each choice of a slot in an offset; None if something else makes it vary."""
    term = plain(offset)
    if term.const is not None or term.op in ("leaf", "external"):
        return []
    if term.op == "element":
        index = plain(term.args[1])
        return [] if terms.known(index) is not None else rotations(terms, index) or rotations(terms, term.args[0])
    if is_any_element(term):
        return next(filter(None, (rotations(terms, index) for index in plain(term.args[0]).args)), None)
    if term.op in ("&", "%") and rotations(terms, term.args[1]) == [] and rotations(terms, term.args[0]) != []:
        count = _modulus(term)
        return None if count is None else [Rotation(count, term)]
    if term.op == "carried":
        count = _bound(terms, term) or _toggled(term)
        return None if count is None else [Rotation(count, term)]
    if term.op == "select" and (decided := terms.known(term.args[0])) is not None:
        return rotations(terms, term.args[1 if decided else 2])
    if term.op == "select" and terms.is_settled_by_params(term.args[0]):
        then, otherwise = (rotations(terms, arm) for arm in term.args[1:])
        if then and otherwise == []:
            return [rotation._replace(switch=simplified(term.args[0])) for rotation in then]
        if otherwise and then == []:
            return [rotation._replace(switch=Term("!", types.BOOL, term.args[:1])) for rotation in otherwise]
        if then and otherwise and terms.text(then[0].slots) != terms.text(otherwise[0].slots):
            return [
                Rotation(Term("select", types.INT, (simplified(term.args[0]), then[0].slots, otherwise[0].slots)), term)
            ]
    if term.op in ("changed", "unknown", "load", "uninitialized") or (term.op == "call" and not term.args):
        return None
    found: list[Rotation] = []
    for operand in term.args:
        inner = rotations(terms, operand)
        if inner is None:
            return None
        found += inner
    return found


def _modulus(term: Term) -> Term | None:
    right = plain(term.args[1])
    if term.op == "%":
        return right
    if right.const is not None:
        count = int(right.const) + 1
        return number(count, types.INT) if count & (count - 1) == 0 else None
    return right.args[0] if right.op == "-" and right.args[1].const == 1 else None


def _bound(terms: Terms, counter: Term) -> Term | None:
    """The `n` of a loop `for (i = 0; i < n; ++i)`, where Params and constants settle it."""
    loop = counter.info.loop
    while loop is not None and counter.info.cell not in (loop.pending or ()):
        loop = loop.outer_loop
    test = plain(loop.condition) if loop and loop.condition else None
    if test is None or test.op != "<" or plain(counter.args[0]).const != 0:
        return None
    left, step = plain(test.args[0]), plain(changes(counter)[0])
    is_counted = left.op == "carried" and left.info.cell is counter.info.cell and step.op == "+"
    return test.args[1] if is_counted and step.args[1].const == 1 and terms.is_settled_by_params(test.args[1]) else None


def _toggled(counter: Term) -> Term | None:
    """The number of values of a variable that only flips between 0 and 1, or wraps around."""
    updates = [update for update, _ in _updates(counter)]
    is_toggle = all((u.op == "^" and u.args[1].const == 1) or (u.op == "-" and u.args[0].const == 1) for u in updates)
    if len(updates) == 1 and updates[0].op in ("&", "%") and updates[0].args[1].const is not None:
        return _modulus(updates[0])
    return number(2, types.INT) if updates and is_toggle else None


def _updates(counter: Term) -> list[tuple[Term, Term | None]]:
    """The new values that loops give a variable, each with the innermost condition under which it gets it."""
    found = []
    pending: list[tuple[Term, Term | None, bool]] = [(counter, None, True)]
    seen = set()
    while pending:
        term, test, holds = pending.pop()
        while term.op == "cast":
            term = term.args[0]
        if term in seen or term.const is not None:
            continue
        seen.add(term)
        if term.op == "select":
            pending += [(term.args[2], term.args[0], False), (term.args[1], term.args[0], True)]
        elif term.op in ("carried", "changed"):
            test = test if term.op == "changed" else None
            for inner in operands(term):
                pending.append((inner, test, holds))
        else:
            found.append((term, test if holds or test is None else Term("!", types.BOOL, (test,))))
    return found


def switches(terms: Terms, rotation: Rotation) -> list[Term]:
    """The conditions on Params without which a rotation's counter stays where it is."""
    counter = plain(rotation.selector.args[0]) if rotation.selector.op in ("&", "%") else rotation.selector
    if counter.op not in ("carried", "changed", "select") or rotation.selector.op == "select":
        return []
    needs = []
    for _, test in _updates(counter):
        own = [term for term in conjuncts(test) if terms.is_settled_by_params(term)] if test else []
        needs.append({terms.text(term): term for term in own if not terms.known(term)})
    return [term for text, term in needs[0].items() if all(text in own for own in needs)] if needs else []
