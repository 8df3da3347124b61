"""Read a tensor or pointer term: which memory it lies in, its element type, its layout and its address.

A term may stand for several views, since a branch or a loop may have chosen it.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from investigator.facts.movement.names import (
    NAMES,
    SPACES,
    LayoutPattern,
    dtype_of,
    meaning_of,
    memory_of,
    name_of,
    pattern_named,
    pattern_of,
    short,
)
from investigator.findings import Site
from investigator.semantics import objects, types
from investigator.semantics.types import Constant, Opaque, Type
from investigator.semantics.values import Term, number
from investigator.trace.terms import Terms, changes, plain

GM = "GM"
_START = number(0, types.INT)


class Layout(NamedTuple):
    pattern: LayoutPattern | None = None
    extents: tuple[Term, ...] = ()  # rows and columns, after any batch axis
    strides: Term | None = None


class Offset(NamedTuple):
    amount: Term
    dtype: str  # of the pointer that it is added to


class View(Struct, eq=False, frozen=True):
    memory: str
    dtype: str
    address: Term  # on chip, the offset in bytes or the object that owns the space; in GM, the Params leaf
    site: Site | None = None  # where it is made
    layout: Layout = Layout()
    offsets: tuple[Offset, ...] = ()
    corner: Term | None = None  # of its outermost slice
    tile: tuple[Term, ...] = ()  # the extents of its innermost slice
    is_listed: bool = False  # the leaf points to a list of addresses
    unless: tuple[Term, ...] = ()  # conditions under which the address is another leaf
    is_paired: bool = False  # a scale in L0 that goes by its operand's address

    @property
    def path(self) -> str:
        return str(self.address.info)


Views = tuple[View, ...]


class Viewer:
    """Memoized readings of one run's terms."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._views: dict[Term, Views] = {}
        self._keys: dict[Term, int] = {}
        self._shapes: dict[Any, int] = {}

    def views(self, term: Term) -> Views:
        found = self._views.get(term)
        if found is None:
            self._views[term] = ()
            is_number = type(term.type) is types.Basic and term.op != "cast"
            found = self._views[term] = () if is_number else self._read(term)
        return found

    def _read(self, term: Term) -> Views:
        op, args = term.op, term.args
        if op == "call":
            return self._call(term)
        if op == "carried":
            self._views[term] = first = self.views(args[0])
            later = changes(term)
            return _distinct([first, *map(self.views, later)]) if later else first
        if op == "cast":
            return self._cast(term)
        if op == "select":
            decided = self.terms.known(args[0])
            if decided is not None:
                return self.views(args[1] if decided else args[2])
            return self._either(*args)
        if op == "leaf":
            return (View(GM, _pointee(term.type), term),) if isinstance(term.type, types.Pointer) else ()
        if op == "changed":
            return _distinct(map(self.views, args))
        if op in ("element", "aggregate"):
            return self.views(args[0 if op == "element" else -1])
        if op in ("+", "-"):
            base, amount = args if self.views(args[0]) or op == "-" else args[::-1]
            return self._moved(base, amount if op == "+" else Term("neg", amount.type, (amount,)))
        if op == "load" and len(args) == 2 and self._is_subtensor(term):
            return self._moved(*args)
        if op == "load" and isinstance(term.type, types.Pointer):
            return self._listed(term, _pointee(term.type))
        return ()

    def _is_subtensor(self, subscript: Term) -> bool:
        """`tensor[i]` is a part of an SDK tensor, but an element of the Tensor API's."""
        base = plain(subscript.args[0])
        return name_of(subscript.type) in NAMES.tensor_types or (
            _is_call(base, "same") and bool(base.info.template_args)
        )

    def _either(self, condition: Term, *arms: Term) -> Views:
        then, otherwise = map(self.views, arms)
        if then and otherwise and then[0].memory == GM and then[0].address is not otherwise[0].address:
            opposite = Term("!", types.BOOL, (condition,))
            return (
                *(replace(view, unless=(*view.unless, opposite)) for view in then),
                *(replace(view, unless=(*view.unless, condition)) for view in otherwise),
            )
        return _distinct((then, otherwise))

    def _moved(self, base: Term, amount: Term) -> Views:
        if self.terms.known(amount) == 0:
            return self.views(base)
        return tuple([replace(view, offsets=(*view.offsets, Offset(amount, view.dtype))) for view in self.views(base)])

    def _cast(self, term: Term) -> Views:
        inner = self.views(term.args[0])
        if not isinstance(term.type, types.Pointer):
            return inner
        element, _, space = types.split(term.type.to)
        dtype = dtype_of(element)
        if inner:
            return tuple([view if dtype in (view.dtype, "") else replace(view, dtype=dtype) for view in inner])
        memory, address = SPACES.get(space), plain(term.args[0])
        if memory == GM:
            return self._listed(address, dtype)
        if memory and address.op == "+" and _is_call(plain(address.args[0]), "base"):
            return (View(memory, dtype, address.args[1], plain(address.args[0]).info.site),)
        if memory and address.op == "+" and (bases := self.views(plain(address.args[0]))):
            return tuple(
                [
                    replace(base, dtype=dtype, offsets=(*base.offsets, Offset(address.args[1], "uint8_t")))
                    for base in bases
                ]
            )
        if memory and _is_call(address, "base"):
            return (View(memory, dtype, _START, address.info.site),)
        return (View(memory, dtype, address),) if memory and isinstance(address.type, types.Basic) else ()

    def _listed(self, address: Term, dtype: str) -> Views:
        return tuple([View(GM, dtype, view.address, is_listed=True) for view in self.read_from(address)])

    def read_from(self, term: Term) -> Views:
        """The tensors in GM of which a term is one element."""
        if (term.op == "load" and not self._is_subtensor(term)) or _is_call(term, "read"):
            return tuple([view for view in self.views(term.args[0]) if view.memory == GM])
        return ()

    def _call(self, term: Term) -> Views:
        info, args = term.info, term.args
        meaning = meaning_of(info.name)
        if not args:
            return ()
        if meaning == "slice":
            return self._sliced(term)
        if meaning == "tensor":
            layout = self.layout(args[1]) if len(args) > 1 else Layout()
            return tuple([replace(view, layout=layout, site=info.site) for view in self.views(args[0])])
        if meaning == "pointer":
            return self._pointer(term)
        if meaning == "same":
            return self.views(args[0]) or _owned(term)
        if meaning == "recast" and info.template_args:
            return tuple([_recast(view, dtype_of(info.template_args[0]), info.site) for view in self.views(args[0])])
        if meaning == "listed" and info.template_args:
            lists = [view for given in plain(args[0]).args[:1] for view in self.views(given)]
            return tuple([View(GM, dtype_of(info.template_args[0]), view.address, is_listed=True) for view in lists])
        if meaning == "bind" and len(args) > 1:
            dtype = dtype_of(_first_argument(term.type))
            return tuple([replace(view, dtype=dtype or view.dtype, site=info.site) for view in self.views(args[1])])
        if (name_of(term.type) if info.name == "{}" else short(info.name)) in NAMES.tensor_types:
            position = plain(args[0])
            element = _first_argument(term.type) if info.name == "{}" else (*info.template_args, types.UNKNOWN)[0]
            if position.op == "external" and len(args) > 1 and (memory := memory_of(position.info)):
                return (View(memory, dtype_of(element), args[1], info.site),)
            return self.views(args[0])
        return ()

    def _sliced(self, term: Term) -> Views:
        views = self.views(term.args[0])
        if len(term.args) < 2 or not any(view.memory == GM for view in views):
            return views
        tile = extents_of(term.args[2]) if len(term.args) > 2 else ()
        return tuple([replace(view, corner=view.corner or term.args[1], tile=tile) for view in views])

    def _pointer(self, term: Term) -> Views:
        given, address = term.info.template_args, term.args[0]
        memory = memory_of(given[0]) if given else GM
        inner = self.views(address)
        if inner or memory in (GM, ""):
            return inner
        is_typed = len(given) > 1 and not isinstance(given[1], types.Pointer)
        return (View(memory, dtype_of(given[1]) if is_typed else _pointee(address.type), address, term.info.site),)

    def layout(self, term: Term) -> Layout:
        term = plain(term)
        if term.op == "select":
            decided = self.terms.known(term.args[0])
            then, otherwise = self.layout(term.args[1]), self.layout(term.args[2])
            if decided is not None:
                return then if decided else otherwise
            return Layout(then.pattern if then.pattern == otherwise.pattern else None)
        if term.op != "call" or not term.args:
            return Layout()
        meaning, given, args = meaning_of(term.info.name), term.info.template_args, term.args
        if term.info.name == ".operator()":
            return Layout(pattern_of(_first_argument(args[0].type)), args[1:])
        if meaning == "frame_layout" and given:
            return Layout(pattern_of(given[0]), args)
        if meaning == "strided_layout":
            is_named = given and given[0] is not args[0].type and not getattr(given[0], "is_tuple", False)
            strides = args[1] if len(args) > 1 else None
            pattern = pattern_of(given[0]) if is_named else _implied_pattern(args[0], args[-1])
            return Layout(pattern, extents_of(args[0]), strides)
        return Layout()

    def key(self, term: Term) -> int:
        """The same number for two terms that are computed alike, whichever slot of an array they index."""
        found = self._keys.get(term)
        if found is None:
            inner = plain(term)
            op, args, info = inner.op, inner.args, inner.info
            shape: Any
            if inner.const is not None:
                shape = (inner.const,)
            elif op == "carried":
                shape = (op, info.cell.name)
            elif op in ("leaf", "argument", "external", "unknown"):
                shape = (op, info)
            elif op == "uninitialized":
                shape = inner
            elif op == "element":
                shape = (op, info, self.key(args[0]))
            else:
                shape = (op, info.name if op == "call" else info if op == "field" else None, *map(self.key, args))
            found = self._keys[term] = self._shapes.setdefault(shape, len(self._shapes))
        return found


def items_of(term: Term) -> list[Term]:
    """A tuple's elements; nothing for any other term."""
    term = plain(term)
    return list(term.args[:-1]) if term.op == "aggregate" else []


def scalar(term: Term) -> Term:
    """An `Int<N>{}` as its number."""
    if objects.is_integral_constant(term.type):
        value = types.parts_of(term.type)[1]
        return (
            number(value.value, value.type) if isinstance(value, Constant) else Term("external", term.type, (), value)
        )
    return term


def extents_of(shape: Term) -> tuple[Term, ...]:
    """One extent per axis, from (m, n), ((m0, m1), (n0, n1)), or either of them after a batch extent."""
    axes = items_of(shape)
    if len(axes) == 2 and not items_of(axes[0]) and len(items_of(axes[1])) == 2:
        axes[1:] = items_of(axes[1])
    return tuple(map(_product, axes))


def _product(axis: Term) -> Term:
    factors = list(map(_product, items_of(axis))) or [scalar(axis)]
    result, *others = [factor for factor in factors if factor.const != 1] or factors[:1]
    for factor in others:
        result = Term("*", factor.type, (result, factor))
    return result


def _implied_pattern(shape: Term, strides: Term) -> LayoutPattern | None:
    """The pattern of a matrix whose rows or columns, or whose fractals' rows or columns, are contiguous."""
    axes, steps = items_of(shape), items_of(strides)
    if len(axes) != 2 or len(steps) != 2:
        return None
    if not any(map(items_of, axes)):
        rows, columns = (scalar(step).const == 1 for step in steps)
        return pattern_named("dn" if rows else "nd") if rows != columns else None
    if not all(len(items_of(part)) == 2 for part in (*axes, *steps)):
        return None
    height, width, down, across = (scalar(items_of(part)[0]).const for part in (*axes, *steps))
    if not height or not width or min(height, width) == 1:
        return None
    return (
        pattern_named("nz")
        if (down, across) == (width, 1)
        else pattern_named("zn")
        if (down, across) == (1, height)
        else None
    )


def _is_call(term: Term, meaning: str) -> bool:
    return term.op == "call" and meaning_of(term.info.name) == meaning


def _pointee(of: Type) -> str:
    return dtype_of(of.to) if isinstance(of, types.Pointer) else ""


def _first_argument(of: Type) -> Type:
    return next(iter(types.parts_of(of)), types.UNKNOWN)


def _owned(call: Term) -> Views:
    """What a `TBuf` or a `TQue` hands out."""
    owner, given = plain(call.args[0]), call.info.template_args
    memory = memory_of(_first_argument(owner.type)) if isinstance(owner.type, Opaque) else ""
    return (View(memory, dtype_of(given[0]), owner, call.info.site),) if memory and given else ()


def _recast(view: View, dtype: str, site: Site) -> View:
    """On chip, a part of a larger space that is given a type of its own is a buffer of its own."""
    if view.memory == GM or not view.offsets or not all(offset.dtype for offset in view.offsets):
        return replace(view, dtype=dtype)
    address = view.address if isinstance(view.address.type, types.Basic) else _START
    for amount, unit in view.offsets:
        step = Term("*", types.SIZE, (amount, number(types.SCALARS[unit].size, types.SIZE)))
        address = Term("+", types.SIZE, (address, step))
    return View(view.memory, dtype, address, site)


def _distinct(groups: Iterable[Views]) -> Views:
    found: dict[Any, View] = {}
    for views in groups:
        for view in views:
            found.setdefault(
                (view.address, view.dtype, view.site, bool(view.offsets), view.is_listed, view.unless), view
            )
    return tuple(found.values())
