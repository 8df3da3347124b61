"""Find the function that a virtual call reaches in an object whose whole type is known."""

from __future__ import annotations

from investigator.semantics import classes, overloads, selection, types
from investigator.semantics.scopes import FunctionInstance, Overloads
from investigator.semantics.state import Evaluator
from investigator.semantics.types import Class
from investigator.semantics.values import Place
from investigator.syntax import ir

_LIFETIME = (ir.CONSTRUCTOR, ir.DESTRUCTOR)  # in which a virtual call stays in the class


def overrider(ev: Evaluator, called: FunctionInstance, this: Place) -> FunctionInstance:
    whole, running = this.cell.type, ev.frame
    is_unfinished = running.function and running.function.declaration.name in _LIFETIME
    if is_unfinished and running.this is not None and running.this.cell is this.cell:
        whole = running.this.type
    if not isinstance(whole, Class) or not whole.is_polymorphic or called.declaration.template:
        return called
    assert called.function.owner is not None
    overridden = (each.function.declarations[0].declaration for each in _namesakes(ev, called.function.owner, called))
    return next(iter(_namesakes(ev, whole, called)), called) if any(map(ir.is_virtual, overridden)) else called


def _namesakes(ev: Evaluator, cls: Class, called: FunctionInstance) -> list[FunctionInstance]:
    """The methods of this name and signature in a class and its bases, nearest first."""
    found, name = [], called.declaration.name
    for ancestor in classes.ancestors(ev, cls):
        declaration = selection.select(ev, ancestor).declaration if isinstance(ancestor, Class) else None
        if isinstance(ancestor, Class) and declaration and name in declaration.by_name:
            member = classes.member(ev, ancestor, name)
            functions = member.functions if isinstance(member, Overloads) else []
            found += [overloads.instantiate(ev, f, {}) for f in functions if not f.declaration.template]
    return [each for each in found if _signature(each) == _signature(called)]


def _signature(instance: FunctionInstance) -> tuple[object, ...]:
    return instance.is_const, *(of if type(of) is types.Reference else types.bare(of) for of in instance.wanted)
