"""Walk once for the instantiations of an entry that differ only in constants which nothing reads.

Each such constant is replaced by a stand-in. What the walk finds then holds for any value, provided that the value
is never read, and that no template has both the stand-in and another constant for one parameter: the two might be
equal, yet would make different types. A stand-in that breaks either rule is given up.
"""

from typing import Any

import msgspec
from msgspec import structs

from investigator.findings import Record
from investigator.semantics import overloads, templates, types
from investigator.semantics.scopes import FunctionInstance
from investigator.semantics.state import SILENT
from investigator.semantics.types import Constant, Type, ValueNeededError
from investigator.survey.candidates import Draft
from investigator.survey.instantiations import OpenUnit, Walk, drafts_of
from investigator.trace.events import Trace

_MARK_PREFIX = types.MARKS[0].encode()[:2]  # the same for all of them


def family_of(instance: FunctionInstance) -> tuple[str, ...]:
    """Equal for the instantiations of an entry that may be siblings."""
    return tuple(types.show(argument) for argument in instance.args if type(argument) is not Constant)


class Siblings:
    """Drafts each of these instantiations of one entry, when asked for it."""

    def __init__(self, unit: OpenUnit, instances: list[FunctionInstance]) -> None:
        self._unit = unit
        self._families: dict[tuple[str, ...], dict[FunctionInstance, None]] = {}  # those not yet asked for
        for instance in instances:
            self._families.setdefault(family_of(instance), {})[instance] = None
        self._ready: dict[FunctionInstance, list[Draft]] = {}
        self._stand_ins = _stand_ins(instances)

    def drafts(self, instance: FunctionInstance) -> list[Draft]:
        while instance not in self._ready and self._stand_ins:
            try:
                self._walk_for(instance)
            except ValueNeededError as error:
                kept = {at: stand_in for at, stand_in in self._stand_ins.items() if stand_in not in error.args}
                self._stand_ins = kept if len(kept) < len(self._stand_ins) else {}
            except Exception:  # the ordinary walk reports it
                self._stand_ins = {}
        del self._families[family_of(instance)][instance]
        return self._ready.pop(instance) if instance in self._ready else drafts_of(self._unit, instance)

    def _general(self, instance: FunctionInstance) -> tuple[Type, ...]:
        return tuple([self._stand_ins.get(at, argument) for at, argument in enumerate(instance.args)])

    def _walk_for(self, instance: FunctionInstance) -> None:
        ev, function, args = self._unit.ev, instance.function, self._general(instance)
        ev.begin(SILENT)
        general = overloads.instantiate(ev, function, templates.positional(function.declaration.template or [], args))
        walk = Walk(self._unit, Trace(general))
        found = {
            other: walk.drafts(other) for other in self._families[family_of(instance)] if self._general(other) == args
        }
        if rivalled := [stand_in for stand_in in self._stand_ins.values() if stand_in.has_rival]:
            raise ValueNeededError(*rivalled)
        for other, drafts in found.items():
            values = {stand_in.mark: types.show(other.args[at]) for at, stand_in in self._stand_ins.items()}
            self._ready[other] = [_filled_in(draft, values) for draft in drafts]


def _stand_ins(instances: list[FunctionInstance]) -> dict[int, Constant]:
    """By position, for each argument that is a constant of one type, and not always the same."""
    if len({len(instance.args) for instance in instances}) > 1:
        return {}
    columns = [set(column) for column in zip(*(instance.args for instance in instances), strict=True)]
    kinds = [{a.type if type(a) is Constant else None for a in column} for column in columns]
    varying = [(at, of) for at, (of, *others) in enumerate(kinds) if of and not others and len(columns[at]) > 1]
    return {at: Constant(None, of, mark) for (at, of), mark in zip(varying, types.MARKS, strict=False)}


def _filled_in(draft: Draft, values: dict[str, str]) -> Draft:
    """With each stand-in's value in place of its mark."""

    def fill(value: Any) -> Any:
        if type(value) is str:
            for mark, text in () if value.isascii() else values.items():
                value = value.replace(mark, text)
        elif type(value) is tuple:
            return tuple(map(fill, value))
        elif isinstance(value, Record) and is_marked(value):
            return structs.replace(
                value, **dict(zip(value.__struct_fields__, map(fill, structs.astuple(value)), strict=True))
            )
        return value

    def is_marked(value: Any) -> bool:
        return _MARK_PREFIX in msgspec.msgpack.encode(value)

    draft.members, draft.instantiations = fill(draft.members), list(map(fill, draft.instantiations))
    draft.gaps = dict.fromkeys(map(fill, draft.gaps))
    draft.choices = {fill(key): mask for key, mask in draft.choices.items()}
    if is_marked(list(draft.facts)):
        draft.facts = {fill(fact): mask for fact, mask in draft.facts.items()}
    return draft
