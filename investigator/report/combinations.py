"""Write a set of whole combinations briefly, without adding or losing one.

192 rows that are every pairing of 4 dtype triples, 6 layouts and 8 modes become three factors of 4, 6
and 8 rows. Columns that do not vary freely stay in one factor.

Invariant: taking one row of each factor, and one value of each of its cells, gives exactly the input.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

Combination = tuple[str, ...]
Cells = tuple[tuple[str, ...], ...]


class Factor(NamedTuple):
    columns: tuple[int, ...]
    rows: tuple[Cells, ...]  # a cell lists the values that its column may take in that row
    size: int  # the number of combinations that the rows stand for


def factorize(rows: Iterable[Combination]) -> list[Factor]:
    """Independent factors in column order. A column that never varies is a factor of size 1."""
    distinct = list(dict.fromkeys(rows))
    if not distinct:
        return []
    return [_factor(distinct, columns) for columns in sorted(_independent_groups(distinct))]


def _count(rows: list[Combination], columns: Sequence[int]) -> int:
    return len(set(map(itemgetter(*columns), rows))) if columns else 1


def _independent_groups(rows: list[Combination]) -> list[tuple[int, ...]]:
    sizes = [_count(rows, [column]) for column in range(len(rows[0]))]
    varying = [column for column, size in enumerate(sizes) if size > 1]
    tied: dict[int, tuple[int, ...]] = {column: (column,) for column in range(len(sizes))}
    for left, right in combinations(varying, 2):
        if tied[left] != tied[right] and _count(rows, [left, right]) < sizes[left] * sizes[right]:
            merged = tuple(sorted(tied[left] + tied[right]))
            tied.update(dict.fromkeys(merged, merged))
    # Columns may be free in pairs and still tied as a whole, so each group is tried against all the rest.
    free: list[tuple[int, ...]] = []
    bound: list[int] = []
    for group in dict.fromkeys(tied.values()):
        rest = [column for column in varying if column not in group]
        if sizes[group[0]] == 1 or _count(rows, group) * _count(rows, rest) == len(rows):
            free.append(group)
        else:
            bound += group
    return [*free, tuple(sorted(bound))] if bound else free


def _factor(rows: list[Combination], columns: tuple[int, ...]) -> Factor:
    own = list(dict.fromkeys(tuple(row[column] for column in columns) for row in rows))
    return Factor(columns, merge_rows(own), len(own))


def merge_rows(rows: Sequence[Combination]) -> tuple[Cells, ...]:
    """Distinct rows, with those that differ in one column alone written as one."""
    cells: list[Cells] = [tuple((value,) for value in row) for row in rows]
    for at in reversed(range(len(rows[0]))):
        merged: defaultdict[tuple[Cells, Cells], list[str]] = defaultdict(list)
        for row in cells:
            merged[row[:at], row[at + 1 :]] += row[at]
        cells = [(*before, tuple(sorted(values)), *after) for (before, after), values in merged.items()]
    return tuple(cells)
