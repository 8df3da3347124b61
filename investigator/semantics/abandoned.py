"""Forget what a statement that could not be followed may have written."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from investigator.findings import Site
from investigator.semantics import classes, memory, names
from investigator.semantics.scopes import Scope
from investigator.semantics.state import SILENT, Evaluator, IllFormedError
from investigator.semantics.types import Class
from investigator.semantics.values import Place
from investigator.syntax import ir


def forget_writes(ev: Evaluator, statement: ir.Node, scope: Scope, reason: str, site: Site) -> None:
    observer, ev.observer = ev.observer, SILENT
    try:
        for node, is_assigned in _operands(statement):
            with suppress(IllFormedError):
                place = names.target(ev, node, scope)
                if type(place) is Place and not place.const and (is_assigned or _may_be_output(ev, place)):
                    memory.scramble(ev, place.cell, f"a statement could not be followed: {reason}", site)
    finally:
        ev.observer = observer


def forget_arguments(ev: Evaluator, args: list[Any], reason: str, site: Site) -> None:
    """Of a call that reaches no known function."""
    for place in args:
        if type(place) is Place and type(place.type) is not Class and not place.const and _may_be_output(ev, place):
            memory.scramble(ev, place.cell, reason, site)


def _may_be_output(ev: Evaluator, place: Place) -> bool:
    """A call is taken to leave a tensor or a computed number as it is, unless it is given the address."""
    if type(place.type) is Class:
        return place.type.is_tuple or classes.layout(ev, place.type).is_aggregate
    return place.cell.value.const is not None and not place.cell.is_member


def _operands(node: ir.Node) -> Iterator[tuple[ir.Node, bool]]:
    """The variables and fields that a statement assigns, and those that it gives to a call."""
    if isinstance(node, ir.Assign):
        yield from ((part, True) for part in _variable_part(node.target))
    elif isinstance(node, ir.Call):
        given = (*node.args, *([node.callee.base] if isinstance(node.callee, ir.Field) else []))
        for operand in given:
            is_address = isinstance(operand, ir.Unary) and operand.op == "&"
            yield from ((part, is_address) for part in _variable_part(operand))
    for child in ir.children(node):
        yield from _operands(child)


def _variable_part(node: ir.Node) -> Iterator[ir.Node]:
    """The longest `a.b.c` that an lvalue starts with."""
    inner = node
    while isinstance(inner, ir.Field):
        inner = inner.base
    if isinstance(inner, ir.This) or (isinstance(inner, ir.Name) and inner.scope is None and inner.args is None):
        yield node
    elif isinstance(inner, ir.Index | ir.Unary):
        yield from _variable_part(ir.children(inner)[0])
