"""Walk once for the instantiations of an entry that differ only in arguments which make no difference to the walk.

Each such argument is replaced by a stand-in. One that breaks its rule is given up, and the walk is made again.

- A constant's value must never be read, and no template may have both the stand-in and another constant for one
  parameter: the two might be equal, yet would make different types.
- Of number types that differ only in name (`half` and `bfloat16_t`, say), none may be named, except to be compared in
  a constant expression that has one value for them all. The walk then cannot tell them from their stand-in.
"""

from collections import defaultdict
from functools import partial
from typing import Any

import msgspec
from msgspec import structs

from investigator.findings import Record
from investigator.semantics import overloads, templates, types
from investigator.semantics.scopes import FunctionInstance
from investigator.semantics.state import SILENT
from investigator.semantics.types import ALIKE, Constant, Type, ValueNeededError
from investigator.survey.candidates import Draft
from investigator.survey.instantiations import OpenUnit, Walk, drafts_of
from investigator.trace.walk import walk

MIN_FOR_TYPES = 8  # instantiations; a walk that names a type is found to be useless only at its end
_MARK_PREFIX = types.MARKS[0].encode()[:2]  # the same for all of them


def family_of(instance: FunctionInstance) -> tuple[str, ...]:
    """Equal for the instantiations of an entry that may be siblings."""
    return tuple("" if type(of) is Constant else types.show(ALIKE.get(of, of)) for of in instance.args)


class Siblings:
    """Drafts each of these instantiations of one entry, when asked for it."""

    def __init__(self, unit: OpenUnit, instances: list[FunctionInstance]) -> None:
        self._unit = unit
        self._waiting: dict[tuple[str, ...], list[FunctionInstance]] = defaultdict(list)  # by family
        for instance in instances:
            self._waiting[family_of(instance)].append(instance)
        self._ready: dict[FunctionInstance, list[Draft]] = {}
        is_regular = len({len(instance.args) for instance in instances}) == 1
        columns = [set(column) for column in zip(*(i.args for i in instances), strict=True)] if is_regular else []
        self._constants = _constant_stand_ins(columns)
        self._types = _type_stand_ins(columns) if len(instances) >= MIN_FOR_TYPES else set()

    def drafts(self, instance: FunctionInstance) -> list[Draft]:
        while instance not in self._ready and (args := self._general(instance)) != instance.args:
            try:
                self._walk_for(instance, args)
            except ValueNeededError as error:
                self._give_up(set(args).intersection(error.args) or set(args))
            except Exception:  # the ordinary walk reports it
                self._give_up(set(args))
        self._waiting[family_of(instance)].remove(instance)
        return self._ready.pop(instance) if instance in self._ready else drafts_of(self._unit, instance)

    def _give_up(self, stand_ins: set[Type]) -> None:
        self._constants = {at: kept for at, kept in self._constants.items() if kept not in stand_ins}
        self._unit.spent |= stand_ins

    def _general(self, instance: FunctionInstance) -> tuple[Type, ...]:
        """Its arguments, with the stand-ins. One that stands for types can stand for only one at a time."""
        args = list(instance.args)
        for at, of in enumerate(instance.args):
            if of in ALIKE and (stand_in := ALIKE[of]) in self._types and stand_in not in self._unit.spent:
                args[at] = stand_in if len(set(stand_in.options).intersection(instance.args)) == 1 else of
        return tuple([self._constants.get(at, of) for at, of in enumerate(args)])

    def _walk_for(self, instance: FunctionInstance, args: tuple[Type, ...]) -> None:
        ev, function = self._unit.ev, instance.function
        ev.begin(SILENT)
        ev.earlier_notes.clear()
        bound = templates.positional(function.declaration.template or [], args)
        trace = self._unit.new_trace(overloads.instantiate(ev, function, bound))
        walk(ev, trace, self._unit.cores)
        walked = Walk(self._unit, trace)
        siblings = [other for other in self._waiting[family_of(instance)] if self._general(other) == args]
        found = {other: walked.drafts(other) for other in siblings}
        notes = ev.earlier_notes.union(ev.notes, trace.notes, *(run.notes for run in trace.runs.values()))
        named = {ALIKE[of] for of in notes.intersection(ALIKE)}
        if broken := [of for of in args if of in named or (type(of) is Constant and of.mark and of.has_rival)]:
            raise ValueNeededError(*broken)
        for other, drafts in found.items():
            pairs = zip(args, other.args, strict=True)
            values = {types.show_argument(stand_in): types.show(own) for stand_in, own in pairs if stand_in is not own}
            self._ready[other] = [_filled_in(draft, values) for draft in drafts]


def _constant_stand_ins(columns: list[set[Type]]) -> dict[int, Type]:
    """By position, for each argument that is a constant of one type, and not always the same."""
    kinds = [{of.type if type(of) is Constant else None for of in column} for column in columns]
    varying = [(at, of) for at, (of, *others) in enumerate(kinds) if of and not others and len(columns[at]) > 1]
    marks = (mark for mark in types.MARKS if mark not in types.SCALARS)
    return {at: Constant(None, of, mark) for (at, of), mark in zip(varying, marks, strict=False)}


def _type_stand_ins(columns: list[set[Type]]) -> set[Type]:
    """Those with several options among the arguments, unless another argument may be built on one."""
    if not all(_is_simple(of) for column in columns for of in column):
        return set()
    return {of for of in ALIKE.values() if any(len(column.intersection(of.options)) > 1 for column in columns)}


def _is_simple(argument: Type) -> bool:
    """Whether it has no parts, and is not declared inside a template or a function."""
    if isinstance(argument, types.Class):
        return not argument.args and argument.template.primary.scope.namespace is not None
    return isinstance(argument, types.Basic | Constant | types.Opaque) and not types.parts_of(argument)


def _filled_in(draft: Draft, values: dict[str, str]) -> Draft:
    """With each stand-in's value in place of its mark."""
    fill = partial(_filled, values)
    draft.members, draft.instantiations = fill(draft.members), list(map(fill, draft.instantiations))
    draft.gaps = dict.fromkeys(map(fill, draft.gaps))
    draft.choices = {fill(key): mask for key, mask in draft.choices.items()}
    draft.facts = {fill(fact) if _is_marked(fact) else fact: mask for fact, mask in draft.facts.items()}
    return draft


def _filled(values: dict[str, str], value: Any) -> Any:
    if type(value) is str:
        for mark, text in () if value.isascii() else values.items():
            value = value.replace(mark, text)
    elif type(value) is tuple:
        return tuple([_filled(values, item) for item in value])
    elif isinstance(value, Record) and _is_marked(value):
        fields = structs.asdict(value)
        return structs.replace(value, **{name: _filled(values, item) for name, item in fields.items()})
    return value


def _is_marked(value: Record) -> bool:
    return _MARK_PREFIX in msgspec.msgpack.encode(value)
