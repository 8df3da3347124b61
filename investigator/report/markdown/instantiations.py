"""A candidate's instantiations as whole combinations of template arguments and traits."""

from collections.abc import Iterator

from investigator.report import export_model as model
from investigator.report.combinations import Combination, Factor, factorize, merge_rows
from investigator.report.conditions import argument_names, arguments
from investigator.report.markdown.page import Blocks, Candidate, Page
from investigator.report.markdown.sharing import group_by
from investigator.report.markup import BREAK, clipped, code, codes, hollowed, joined, text, words

_MOST_LISTED = 6  # instantiations that are no product; more are merged where they can be
_MOST_FACTOR_ROWS = 16
_MOST_SUMMARY_LINES = 8
_LONGEST_ARGUMENT = 100
_UNKNOWN = "?"
_FAMILIES = {"topology": "kind", "numeric": "kind", "dtype": "tensors", "layout": "tensors", "transpose": "tensors"}
_TENSORS = ("a", "b", "c")


def _trait(row: model.Instantiation, axis: str) -> str:
    """Several values are all met by this one instantiation, as when the choice is made at run time."""
    return "/".join(row.traits.get(axis, ())) or _UNKNOWN


def kinds(witness: model.Witness) -> str:
    """Each distinct pair of topology and numeric kind."""
    pairs = ((_trait(row, "topology"), _trait(row, "numeric")) for row in witness.concrete_instantiation)
    return joined(_UNKNOWN if set(pair) == {_UNKNOWN} else codes(pair) for pair in pairs)


def dtypes_and_layouts(page: Page, candidate: Candidate) -> str:
    """One cell of the summary: whole combinations, or two lists when each dtype triple comes with each layout."""
    axes = [f"{what}.{tensor}" for what in ("dtype", "layout") for tensor in _TENSORS]
    rows = candidate.first.assembly_witness.concrete_instantiation
    combinations = list(dict.fromkeys(tuple(_trait(row, axis) for axis in axes) for row in rows))
    if all(value == _UNKNOWN for combination in combinations for value in combination):
        return _UNKNOWN
    dtypes = list(dict.fromkeys(combination[:3] for combination in combinations))
    layouts = list(dict.fromkeys(combination[3:] for combination in combinations))
    if len(dtypes) * len(layouts) == len(combinations):
        lines = [*_triples(dtypes), page.say("each_with") if len(dtypes) > 1 else "", *_triples(layouts)]
    else:
        lines = ["; ".join([*_triples([row[:3]]), *_triples([row[3:]])]) for row in combinations]
    if len(lines) > _MOST_SUMMARY_LINES:
        return page.say("many_combinations", count=len(combinations), link=page.candidate_link(candidate.id))
    return BREAK.join(filter(None, lines))


def _triples(triples: list[Combination]) -> Iterator[str]:
    for cells in merge_rows(triples):
        a, b, c = (cell[0] if len(cell) == 1 else f"{{{', '.join(cell)}}}" for cell in cells)
        yield code(f"{a} × {b} → {c}")


def instantiation_blocks(page: Page, evaluation: model.Evaluation) -> Blocks:
    """What all instantiations share, then how they differ."""
    witness = evaluation.assembly_witness
    rows = witness.concrete_instantiation
    if not rows:
        yield page.say("no_instantiation")
        return
    names = argument_names(witness)
    axes = list(dict.fromkeys(trait.axis for trait in evaluation.applicability_facts))
    combinations = [(*arguments(row, len(names)), *(_trait(row, axis) for axis in axes)) for row in rows]
    columns = [*names, *axes]
    values = list(zip(*combinations, strict=True))
    varying = [at for at in range(len(columns)) if len(set(values[at])) > 1]
    if fixed := [f"{name} = {combinations[0][at]}" for at, name in enumerate(names) if at not in varying]:
        yield page.say("fixed_arguments", arguments=codes(clipped(each, _LONGEST_ARGUMENT) for each in fixed))
    yield _traits(page, evaluation, {columns[at] for at in varying if at >= len(names)})
    # An argument and the trait that it sets often agree in every row: they share a column.
    alike = group_by(varying, values.__getitem__)
    titles = [codes((columns[at] for at in same), " = ") for same in alike.values()]
    differences = list(zip(*alike, strict=True)) or [()] * len(rows)
    factors = factorize(differences)
    if len(rows) > _MOST_LISTED or len(factors) > 1:
        yield from _product(page, titles, factors, len(rows))
    elif len(rows) > 1:
        number, launched = page.say.header("instantiations_header")
        yield page.linked_table(
            [number, *titles, launched],
            (
                (str(row.number), *map(_value, combination), page.cite_all(row.source_refs))
                for row, combination in zip(rows, differences, strict=True)
            ),
        )


def _value(value: str) -> str:
    return code(hollowed(value, _LONGEST_ARGUMENT))


def _traits(page: Page, evaluation: model.Evaluation, varying: set[str]) -> str:
    """A row for each family of axes. Values that vary are left to the combinations."""
    rows = []
    families = group_by(evaluation.applicability_facts, lambda t: _FAMILIES.get(t.axis.partition(".")[0], "operands"))
    for traits in families.values():
        parts = []
        for axis, on_axis in sorted(group_by(traits, lambda trait: trait.axis).items()):
            by_value = group_by(on_axis, lambda trait: trait.value)
            values = (
                words(code(value), page.when_any(evaluation.candidate_id, same)) for value, same in by_value.items()
            )
            parts.append("" if axis in varying else f"{text(axis)} {joined(values, ', ')}")
        varies = joined((text(trait.axis) for trait in traits if trait.axis in varying), ", ")
        parts.append(varies and page.say("varies", axes=varies))
        rows.append((joined(parts, "; "), page.cite_all(ref for trait in traits for ref in trait.source_refs[:1])))
    return page.table("traits_header", rows)


def _product(page: Page, titles: list[str], factors: list[Factor], count: int) -> Blocks:
    if len(factors) > 1:
        yield page.say("product", count=count, sizes=" × ".join(str(factor.size) for factor in factors))
    else:
        yield page.say("no_product", count=count)
    rows = [
        (str(factor.size), ", ".join(titles[at] for at in factor.columns), _factor_lines(page, factor))
        for factor in factors
    ]
    yield page.table("factors_header", rows)


def _factor_lines(page: Page, factor: Factor) -> str:
    def cell(values: tuple[str, ...]) -> str:
        listed = page.some(map(_value, values), _MOST_FACTOR_ROWS)
        return f"{{{listed}}}" if len(values) > 1 else listed

    return page.some((", ".join(map(cell, row)) for row in factor.rows), _MOST_FACTOR_ROWS, BREAK)
