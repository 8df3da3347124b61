"""Types, and the other things that can be template arguments.

All are interned, so equal means identical, with one exception: opaque names, which `same` compares.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable
from ctypes import c_float
from functools import cached_property
from typing import TYPE_CHECKING, Any

from investigator.findings import Site
from investigator.vocabulary import VOCABULARY

if TYPE_CHECKING:
    from investigator.semantics.scopes import Scope, Template
    from investigator.syntax import ir

OPAQUE = 1  # holds a name from outside the checkout
VAGUE = 2  # holds something that could be any type or value
UNSURE = 4  # holds the type of a run-time result, which is not even known to equal itself
DEPENDENT = 8  # holds a template parameter of a pattern


class Type:
    flags = 0
    is_vague = False  # it could be any type or value
    is_polymorphic = False  # a class that is known to have a virtual method
    clashing_fields: frozenset[str] = frozenset()  # of a class: those whose cell cannot be told, as in two bases

    def __init__(self) -> None:
        self.derived: dict[Any, Any] = {}  # the types and constants built from this one
        self.split: tuple[Type, bool, str] = (self, False, "")

    def __repr__(self) -> str:
        return show(self)


def flags_of(parts: Iterable[Type]) -> int:
    flags = 0
    for part in parts:
        flags |= part.flags
    return flags


class Basic(Type):
    def __init__(self, name: str, size: int, kind: str, options: tuple[Basic, ...] = ()) -> None:
        super().__init__()
        self.name, self.size, self.kind = name, size, kind
        self.options = options  # the types that it stands in for
        self.is_integer = kind in ("signed", "unsigned", "bool")
        count = 2 if kind == "bool" else 1 << size * 8 if self.is_integer else 0
        self.least = -count // 2 if kind == "signed" else 0  # with `limit`, the range of an integer type
        self.limit = self.least + count


class Pointer(Type):
    def __init__(self, to: Type) -> None:
        super().__init__()
        self.to, self.flags = to, to.flags


class Reference(Type):
    def __init__(self, to: Type, rvalue: bool) -> None:
        super().__init__()
        self.to: Type = to
        self.rvalue: bool = rvalue
        self.flags, self.split = to.flags, to.split


class Qualified(Type):
    def __init__(self, base: Type, const: bool, space: str) -> None:
        super().__init__()
        self.base: Type = base
        self.const, self.space, self.flags = const, space, base.flags
        self.split = (base, const, space)


class Array(Type):
    def __init__(self, of: Type, length: Type | None) -> None:
        super().__init__()
        self.of, self.length, self.flags = of, length, of.flags | (length.flags if length else 0)
        self.count = int(length.value) if isinstance(length, Constant) else None


class Enum(Type):
    def __init__(self, declaration: ir.Enum, scope: Scope, name: str, underlying: Type) -> None:
        super().__init__()
        self.declaration, self.scope, self.name, self.underlying = declaration, scope, name, underlying
        self.enumerators: dict[str, Any] = {}


class Class(Type):
    """A class, or a class template with its arguments. Which definition it has is decided on demand."""

    def __init__(self, template: Template, args: tuple[Type, ...]) -> None:
        super().__init__()
        self.template, self.args = template, args
        self.flags = flags_of(args)
        self.memo: dict[Any, Any] = {}
        self.is_tuple: bool = template.is_tuple
        self.named_through: dict[Class, None] = {}  # each class of which it was looked up as a member type
        self.plain_members: dict[str, Any] = {}  # its own members that were found with no notes to replay
        self.known_bases: list[Type] = []  # filled when they are first evaluated
        self.ancestry: tuple[list[Type], Any] | None = None  # its ancestors and their notes, once settled
        self.is_union: bool = getattr(template.primary.declaration, "keyword", "") == "union"


class Constant(Type):
    """A number. With none it is a stand-in for any, and goes by its `mark` in the text of a class."""

    def __init__(self, value: float | None, of: Type, mark: str = "") -> None:
        super().__init__()
        self.type, self.mark = of, mark
        self.has_rival = False  # a template has had both this and another constant for one parameter
        if value is not None:
            self.value = value

    @cached_property
    def value(self) -> float:
        raise ValueNeededError(self)


class ValueNeededError(Exception):
    """What is being worked out depends on the values of these stand-ins; with none named, of any."""


def require_values(args: tuple[Type, ...]) -> None:
    for argument in args:
        if type(argument) is Constant and argument.mark:
            raise ValueNeededError(argument)


class Pack(Type):
    """The arguments of a template parameter pack, or the values of a function's."""

    def __init__(self, items: tuple[Any, ...]) -> None:  # without what other types have: most packs are short-lived
        self.items = items

    def __getattr__(self, name: str) -> Any:
        """For one that ill-formed code uses as a type."""
        if name not in ("split", "derived"):
            raise AttributeError(name)
        super().__init__()
        return getattr(self, name)


class Variable(Type):
    """A template parameter, standing for itself in a pattern."""

    flags, is_vague = DEPENDENT, True

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name


class Expansion(Type):
    """`pattern...` in a pattern."""

    flags, is_vague = DEPENDENT, True

    def __init__(self, pattern: Type) -> None:
        super().__init__()
        self.pattern = pattern


class Unique(Type):
    """A type or constant with identity and nothing else: a closure, a function, a named object."""

    def __init__(self, name: str, payload: Any = None) -> None:
        super().__init__()
        self.name, self.payload = name, payload


class Opaque(Type):
    """A type or value that the checkout does not define, or that could not be worked out.

    `name` may hold `{}` for each argument; otherwise the arguments are a template's.
    """

    def __init__(
        self, name: str, args: tuple[Type, ...] | None, flags: int, reason: str = "", site: Site | None = None
    ) -> None:
        super().__init__()
        require_values(args or ())
        self.name, self.args, self.reason, self.site = name, args, reason, site
        self.is_vague = bool(flags & (VAGUE | DEPENDENT))
        self.flags = OPAQUE | flags | flags_of(args or ())


SCALARS: dict[str, Basic] = {}
for _name, _scalar in VOCABULARY.scalars.items():
    SCALARS.update(dict.fromkeys([_name, *_scalar.spellings], Basic(_name, _scalar.size, _scalar.kind)))
VOID, BOOL, INT, SIZE, NULLPTR = (SCALARS[name] for name in ("void", "bool", "int", "size_t", "nullptr_t"))
UNKNOWN = Opaque("?", None, VAGUE | UNSURE, "it is the type of a result from outside the checkout")
FUNCTION = Unique("(function)")
MAX_TEXT = 2000  # of a class; nested arguments can double its length at each level
MARKS = [chr(code) for code in range(0xFDD0, 0xFDF0)]  # for stand-ins: Unicode keeps these for a program's own use
ALIKE: dict[Type, Basic] = {}  # for each of several number types that differ only in name, the stand-in for them all
for _mark, _names in zip(MARKS, VOCABULARY.alike_scalars, strict=False):
    _options = tuple(SCALARS[name] for name in _names)
    SCALARS[_mark] = Basic(_mark, _options[0].size, _options[0].kind, _options)
    ALIKE.update(dict.fromkeys(_options, SCALARS[_mark]))


def _interned(base: Type, key: Any, kind: type[Type], *arguments: Any) -> Any:
    found = base.derived.get(key)
    if found is None:
        found = base.derived[key] = kind(*arguments)
    return found


def pointer(to: Type) -> Type:
    found: Type = _interned(to, "*", Pointer, to)
    return found


def reference(to: Type, rvalue: bool = False) -> Type:
    if isinstance(to, Reference):
        return reference(to.to, rvalue and to.rvalue)
    found: Type = _interned(to, "&&" if rvalue else "&", Reference, to, rvalue)
    return found


def qualified(base: Type, const: bool, space: str = "") -> Type:
    if not (const or space) or type(base) is Reference:
        return base
    if type(base) is Qualified:
        return qualified(base.base, const or base.const, space or base.space)
    found: Type = _interned(base, (const, space), Qualified, base, const, space)
    return found


def array(of: Type, length: Type | None) -> Type:
    """Qualifiers of the elements become the array's."""
    base, const, space = split(of)
    holder = length if length is not None and length.flags else base  # so that it dies with its unit
    return qualified(_interned(holder, ("[]", base, length), Array, base, length), const, space)


def constant(value: float, of: Type) -> Constant:
    found: Constant = _interned(of, value, Constant, value, of)
    return found


def expansion(pattern: Type) -> Type:
    found: Type = _interned(pattern, "...", Expansion, pattern)
    return found


TRUE, FALSE = constant(1, BOOL), constant(0, BOOL)


def bare(of: Type) -> Type:
    """Without reference and qualifiers."""
    return of.split[0]


def split(of: Type) -> tuple[Type, bool, str]:
    """The bare type, whether it is const, and its address space."""
    return of.split


def decayed(of: Type) -> Type:
    base, const, space = of.split
    return pointer(qualified(base.of, const, space)) if type(base) is Array else base


def is_view(of: Type) -> bool:
    """Whether it is one of the SDK's tensor classes."""
    return isinstance(of, Opaque) and of.name.rpartition("::")[2] in VOCABULARY.sdk.views


def wrap(value: float, to: Type) -> float | None:
    """A number converted to an arithmetic type; None if the type's arithmetic is not modelled."""
    if type(to) is Enum:
        to = to.underlying
    if type(to) is not Basic:
        return None
    if type(value) is int and to.least <= value < to.limit:
        return value
    if to.kind == "bool":
        return int(bool(value))
    if not to.is_integer:
        return None if to.kind in ("void", "null") else c_float(value).value if to.size == 4 else float(value)
    if type(value) is float and not math.isfinite(value):
        return None
    return (int(value) - to.least) % (to.limit - to.least) + to.least


def promoted(of: Type) -> Type:
    if isinstance(of, Enum):
        of = of.underlying
    return INT if isinstance(of, Basic) and of.is_integer and of.size < INT.size else of


def common(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions."""
    a, b = promoted(left), promoted(right)
    if not (isinstance(a, Basic) and isinstance(b, Basic)):
        return a if a is b and not a.flags else UNKNOWN
    found = max(a, b, key=lambda t: (not t.is_integer, t.size, t.kind == "unsigned"))
    if found.is_integer and (a.name.endswith("long long") or b.name.endswith("long long")):
        return SCALARS["unsigned long long" if found.kind == "unsigned" else "long long"]
    return found


def parts_of(of: Type) -> tuple[Type, ...]:
    if type(of) is Class or type(of) is Opaque:
        return of.args or ()
    if type(of) is Pointer or type(of) is Reference:
        return (of.to,)
    if type(of) is Qualified:
        return (of.base,)
    if type(of) is Array:
        return (of.of, of.length) if of.length else (of.of,)
    return (of.pattern,) if type(of) is Expansion else ()


def first_opaque(of: Type) -> Opaque | None:
    """The outside name or failure that an undecided type goes back to."""
    if not of.flags & OPAQUE:
        return None
    if "cause" not in of.derived:
        found = [*([of] if isinstance(of, Opaque) else []), *filter(None, map(first_opaque, parts_of(of)))]
        of.derived["cause"] = next((o for o in found if o.reason), next(iter(found), None))
    cause: Opaque | None = of.derived["cause"]
    return cause


def why_undecided(of: Type) -> str:
    cause = first_opaque(of)
    if cause is None:
        return f"{show(of)} could not be decided"
    return cause.reason or f"{show(cause)} is defined outside the checkout"


def show(of: Type) -> str:
    """The type as C++ text."""
    match of:
        case Basic() | Enum() | Variable() | Unique():
            return of.name
        case Pointer():
            return f"{show(of.to)}*"
        case Reference():
            return show(of.to) + ("&&" if of.rvalue else "&")
        case Qualified(base=Pointer()):
            return " ".join(filter(None, (show(of.base), "const" * of.const, of.space)))
        case Qualified():
            return " ".join(filter(None, ("const" * of.const, of.space, show(of.base))))
        case Array():
            return f"{show(of.of)}[{show(of.length) if of.length else ''}]"
        case Constant():
            return show_number(of.value, of.type)
        case Expansion():
            return f"{show(of.pattern)}..."
        case Pack():
            return show_all(of.items)
        case Class():
            if "text" not in of.derived:
                arguments = f"<{show_all(of.args)}>" if of.template.parameters is not None else ""
                of.derived["text"] = _abridged(of.template.qualified_name + arguments)
            return str(of.derived["text"])
        case Opaque(args=None):
            return of.name
        case Opaque(args=tuple(args)):
            return of.name.format(*map(show, args)) if "{}" in of.name else f"{of.name}<{show_all(args)}>"
    return str(getattr(of, "qualified_name", "?"))


def _abridged(text: str) -> str:
    """A text that is cut says so, and ends in a digest, so that different types keep different texts."""
    if len(text) <= MAX_TEXT:
        return text
    if any(mark in text for mark in MARKS):
        raise ValueNeededError
    return f"{text[:MAX_TEXT]}... (abridged, {hashlib.blake2b(text.encode(), digest_size=6).hexdigest()})"


def show_all(items: Iterable[Type]) -> str:
    return ", ".join(map(show_argument, items))


def show_argument(of: Type) -> str:
    """For text that is only displayed, and so may hold a stand-in's mark."""
    return (type(of) is Constant and of.mark) or show(of)


def show_number(value: float, of: Type) -> str:
    if of is BOOL:
        return "true" if value else "false"
    if isinstance(of, Enum):
        names = [name for name, term in of.enumerators.items() if term.const == value]
        prefix = f"{of.declaration.name}::" if of.declaration.is_scoped else ""
        return prefix + names[0] if names else str(value)
    if of is SCALARS["float"]:  # with the fewest digits that give it back
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next((each for each in shorter if c_float(each).value == value), value)
    return str(value)
