"""Name the instantiations for which a fact holds, briefly.

A subset is named by the template-argument values that single it out (`TransA = true`), or else by
ranges of instantiation numbers. Sets are bit masks: bit 0 is instantiation 1.
"""

import re
from collections.abc import Iterable
from functools import reduce
from itertools import groupby
from operator import and_, or_

from investigator.findings import Candidate

_LONGEST_DESCRIPTION = 160
_PARAMETER_NAME = re.compile(r"(\w+)\s*(?:=.*)?$", re.DOTALL)


def numbers_of(mask: int) -> tuple[int, ...]:
    return tuple(index + 1 for index in range(mask.bit_length()) if mask >> index & 1)


def _ranges(numbers: Iterable[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


class Subsets:
    """The sets of one candidate's instantiations."""

    def __init__(self, candidate: Candidate) -> None:
        self.all = (1 << len(candidate.instantiations)) - 1
        self.parameters = _parameter_masks(candidate)
        self._masks: dict[tuple[int, ...], int] = {(): self.all}
        self._names: dict[int, str] = {self.all: ""}

    def mask(self, only: tuple[int, ...]) -> int:
        """The set that a `Fact.only` stands for."""
        mask = self._masks.get(only)
        if mask is None:
            mask = self._masks[only] = reduce(or_, (1 << index for index in only))
        return mask

    def applies_when(self, mask: int, condition: str = "") -> str:
        """The set and a further condition in words; empty for all instantiations, always."""
        name = self._names.get(mask)
        if name is None:
            name = self._names[mask] = self._name(mask)
        return f"{name}; {condition}" if name and condition else name or condition

    def _name(self, mask: int) -> str:
        by_arguments = self._by_arguments(mask)
        if by_arguments and len(by_arguments) <= _LONGEST_DESCRIPTION:
            return f"instantiations with {by_arguments}"
        return f"instantiation{'s' if mask.bit_count() > 1 else ''} {_ranges(numbers_of(mask))}"

    def _by_arguments(self, mask: int) -> str:
        """Conditions on arguments that hold for exactly this set, none of them needless; empty if there are none."""
        conditions: dict[str, int] = {}
        for name, values in self.parameters.items():
            met = {value: holders for value, holders in values.items() if holders & mask}
            if met:
                text = f"{name} = {next(iter(met))}" if len(met) == 1 else f"{name} in {{{', '.join(met)}}}"
                conditions[text] = reduce(or_, met.values())
        if reduce(and_, conditions.values(), self.all) != mask:
            return ""
        for text in sorted(conditions, key=len, reverse=True):
            if reduce(and_, (holders for other, holders in conditions.items() if other != text), self.all) == mask:
                del conditions[text]
        return " and ".join(conditions)


def _parameter_masks(candidate: Candidate) -> dict[str, dict[str, int]]:
    """For each template parameter of the entry: each value, and the instantiations that give it."""
    declared = candidate.entry.template_parameters
    parameters: dict[str, dict[str, int]] = {}
    for index, instantiation in enumerate(candidate.instantiations):
        arguments = instantiation.template_arguments
        # With a pack, or arguments left out, positions no longer line up with names.
        names = declared if len(declared) == len(arguments) else ("",) * len(arguments)
        for position, (parameter, value) in enumerate(zip(names, arguments, strict=True), 1):
            named = _PARAMETER_NAME.search(parameter)
            values = parameters.setdefault(named[1] if named else f"argument {position}", {})
            values[value] = values.get(value, 0) | 1 << index
    return parameters
