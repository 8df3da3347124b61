"""Say briefly under which conditions a fact holds, when the export lists it once for each.

An `applies_when` names some instantiations, a further condition, or both. A fact that is listed for
`TransB = true` and again for `TransB = false` holds for every instantiation, and needs no condition.

Invariant: the result is never wider than its parts. Words that are not understood are kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from investigator.report.export_model import Instantiation, Witness
from investigator.report.short_forms import parameter_names

_BY_ARGUMENTS = "instantiations with "
_BY_NUMBERS = re.compile(r"instantiations? (\d{1,6}(?:(?:-|, )\d{1,6})*)")


def argument_names(witness: Witness) -> list[str]:
    """With a pack, or arguments left out, positions no longer line up with names: then the list is one column."""
    declared = witness.template_parameters
    if any(len(row.template_arguments) != len(declared) for row in witness.concrete_instantiation):
        return ["<...>"]
    return parameter_names(declared)


def arguments(row: Instantiation, columns: int) -> tuple[str, ...]:
    return row.template_arguments if len(row.template_arguments) == columns else (", ".join(row.template_arguments),)


def brief_condition(condition: str) -> str:
    return condition.removeprefix(_BY_ARGUMENTS)


class Conditions:
    """The conditions of one candidate's facts; with no witness, no subset is understood."""

    def __init__(self, witness: Witness | None) -> None:
        names = argument_names(witness) if witness else []
        rows = witness.concrete_instantiation if witness else ()
        self._all = frozenset(row.number for row in rows)
        self._holders: defaultdict[str, defaultdict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for row in rows:
            for name, value in zip(names, arguments(row, len(names)), strict=True):
                self._holders[name][value].add(row.number)
        self._subsets: dict[str, frozenset[int]] = {}

    def either(self, conditions: Iterable[str]) -> str:
        """One condition that holds when any of them does; empty for always."""
        by_rest: defaultdict[str, dict[str, frozenset[int]]] = defaultdict(dict)
        for condition in conditions:
            if not condition:
                return ""
            scope, _, rest = condition.partition("; ")
            if subset := self._subset(scope):
                by_rest[rest][condition] = subset
            else:
                by_rest[condition][condition] = self._all
        parts = []
        for rest, subsets in by_rest.items():
            covers_all = frozenset[int]().union(*subsets.values()) == self._all
            parts += [rest] if covers_all else list(subsets)
        briefly = [brief_condition(part) for part in parts]
        return "" if "" in briefly else " or ".join(f"({part})" if len(briefly) > 1 else part for part in briefly)

    def _subset(self, scope: str) -> frozenset[int]:
        """Empty when the words name no instantiations."""
        if scope not in self._subsets:
            subset: frozenset[int] = frozenset()
            if numbered := _BY_NUMBERS.fullmatch(scope):
                spans = [[int(end) for end in span.split("-")] for span in numbered[1].split(", ")]
                subset = frozenset(n for n in self._all if any(span[0] <= n <= span[-1] for span in spans))
            elif scope.startswith(_BY_ARGUMENTS):
                subset = self._all.intersection(*map(self._meeting, brief_condition(scope).split(" and ")))
            self._subsets[scope] = subset
        return self._subsets[scope]

    def _meeting(self, test: str) -> set[int]:
        """The instantiations for which `T = half` or `T in {half, float}` holds."""
        name, _, claim = test.partition(" ")
        values: dict[str, set[int]] = self._holders.get(name, {})
        if claim.startswith("= "):
            return values.get(claim[2:], set())
        listed = [value for value in values if f", {value}, " in f", {claim[4:-1]}, "]
        is_exact = claim == f"in {{{', '.join(listed)}}}"
        return set().union(*(values[value] for value in listed)) if is_exact else set()
