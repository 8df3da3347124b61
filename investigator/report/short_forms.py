"""Short forms of C++ names and specialization heads, for people. The export keeps the whole text."""

import re
from collections.abc import Iterable
from itertools import groupby

from investigator.report.export_model import CatalogItem
from investigator.report.markup import one_line

_NAME_RUN = re.compile(r"(?:(?<=<)|(?<=, ))\w+(?:, \w+){2,}(?=[,>])")
_SIGNATURE_WIDTH = 110
_FRAGILE = re.compile(r"[\"'#\n]|//")
_STD = re.compile(r"\b(?<!::)(?:AscendC::Std|Std|std)::")
_PARAMETER_NAME = re.compile(r"(\w+)\s*(?:=.*)?$", re.DOTALL)


def last_name(symbol: str) -> str:
    return symbol.rpartition("::")[2]


def parameter_names(declared: Iterable[str]) -> list[str]:
    """`class T = void` gives `T`."""
    names = map(_PARAMETER_NAME.search, declared)
    return [name[1] if name else f"<{position}>" for position, name in enumerate(names, 1)]


def short_head(head: str, parameters: Iterable[str]) -> str:
    """A specialization's head, less the runs of parameters that it only passes through."""
    names = set(parameters)

    def shortened(run: re.Match[str]) -> str:
        kept = groupby(run[0].split(", "), names.__contains__)
        return ", ".join("…" if is_parameter else ", ".join(same) for is_parameter, same in kept)

    return _NAME_RUN.sub(shortened, without_std(head))


def without_std(expression: str) -> str:
    return _STD.sub("", one_line(expression))


def catalog_head(item: CatalogItem) -> str:
    """Without its condition, which is shown beside it."""
    if not item.is_specialization:
        return last_name(item.symbol)
    head = short_head(item.head, parameter_names(item.template_parameters))
    return head.replace(f"enable_if_t<{without_std(item.condition)}>", "enable_if_t<…>")


def wrapped_signature(signature: str) -> str:
    """Broken after commas, so that it needs no scrolling. A line break could change a literal or a comment."""
    if _FRAGILE.search(signature):
        return signature
    first, *others = signature.replace("( ", "(").split(", ")
    lines = [first]
    for part in others:
        if len(lines[-1]) + len(part) > _SIGNATURE_WIDTH:
            lines[-1] += ","
            lines.append(f"    {part}")
        else:
            lines[-1] += f", {part}"
    return "\n".join(lines)
