"""Spell each instantiation's template arguments so that no two instantiations of an entry read the same."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from investigator.semantics import types
from investigator.semantics.scopes import FunctionInstance, Scope
from investigator.semantics.types import Class, Enum, Type

Texts = tuple[str, ...]


def distinct_arguments(instances: Iterable[FunctionInstance]) -> dict[FunctionInstance, Texts]:
    """A member type's text leaves out its class's arguments, and a local type's its function's, so texts can clash."""
    found = {instance: tuple(map(types.show, instance.args)) for instance in instances}
    _tell_apart(found, lambda of, _: ", ".join(dict.fromkeys(f"in {types.show(owner)}" for owner in _owners(of))))
    _tell_apart(found, lambda _, number: f"type {number} of this name")
    return found


def _tell_apart(found: dict[FunctionInstance, Texts], remark: Callable[[Type, int], str]) -> None:
    namesakes: dict[object, dict[Type, int]] = defaultdict(dict)  # the arguments that one text stands for
    for instance, texts in found.items():
        for position, (of, text) in enumerate(zip(instance.args, texts, strict=True)):
            known = namesakes[instance.function, position, text]
            known.setdefault(of, len(known) + 1)
    for instance, texts in found.items():
        spelled = []
        for position, (of, text) in enumerate(zip(instance.args, texts, strict=True)):
            known = namesakes[instance.function, position, text]
            note = remark(of, known[of]) if len(known) > 1 else ""
            spelled.append(f"{text} ({note})" if note else text)
        found[instance] = tuple(spelled)


def _owners(of: Type) -> Iterator[Class]:
    """The template instances whose member types a type is made of."""
    parts = [of]
    for part in parts:
        scope: Scope | None = (
            part.template.primary.scope if isinstance(part, Class) else part.scope if isinstance(part, Enum) else None
        )
        owners = [scope.owner] if scope is not None and scope.owner is not None else []
        yield from (owner for owner in owners if owner.args)
        parts += [inner for inner in dict.fromkeys((*owners, *types.parts_of(part))) if inner not in parts]
