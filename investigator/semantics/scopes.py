"""Scopes, and the entities that names denote."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, cached_property
from inspect import CO_VARARGS
from typing import Any, NamedTuple

from msgspec import Struct

from investigator.semantics.types import UNKNOWN, Basic, Class, Constant, Opaque, Reference, Type
from investigator.semantics.values import Place
from investigator.syntax import ir
from investigator.syntax.spelling import spell
from investigator.vocabulary import VOCABULARY

PRELUDE_PATH = "(prelude)"
Input = tuple[int, int, str, Type]  # an argument's position; its parameter's index, name and type


class Scope(Struct, eq=False):
    """A block, a template's parameters, a class, or a namespace as seen from one point of the unit."""

    names: dict[str, Any]
    parent: Scope | None
    owner: Class | None = None
    namespace: Namespace | None = None
    position: int = 0  # a namespace's later declarations are not visible
    directives: list[Namespace] | None = None
    has_types: bool = False  # local ones, which a qualifier must find even behind a variable of the same name

    def block(self) -> Scope:
        """A block inside this one. It starts with a copy of these names, so any local is found in one step."""
        return Scope(self.names.copy(), self if self.has_types else self.parent, None, None, 0, self.directives)


class Declared(NamedTuple):
    declaration: Any
    scope: Scope


class Namespace:
    def __init__(self, name: str, parent: Namespace | None) -> None:
        self.name, self.parent = name, parent
        outer = parent.qualified_name if parent else ""
        self.qualified_name: str = outer if name.startswith("(") else f"{outer}::{name}".lstrip(":")
        self.children: dict[str, Namespace] = {}
        self.position = 0
        self.table: dict[str, list[Declared]] = {}
        self.builtins: dict[str, Any] = {}
        self.directives: list[tuple[int, Namespace]] = []
        self.memo: dict[Any, Any] = {}
        self.chain: list[Namespace] = [self, *(parent.chain if parent else ())]
        self.is_open = parent is None or self.qualified_name.split("::")[0] in VOCABULARY.sdk.namespaces


TYPE_OR_NAMESPACE = (Type, Namespace)  # what may stand before `::`


def qualified_name(name: str, scope: Scope) -> str:
    """A declaration's name with its namespaces and classes, and no template arguments."""
    while scope.parent is not None and scope.owner is None:
        scope = scope.parent
    outer = scope.owner.template.qualified_name if scope.owner else scope.namespace and scope.namespace.qualified_name
    return f"{outer}::{name}" if outer else name


@cache
def _is_api(path: str) -> bool:
    return bool(VOCABULARY.paths.api.search(path))


class Template(Type):
    """A class, alias or variable template with its specializations; also a plain class, with no parameters."""

    def __init__(self, primary: Declared, declarations: list[Declared]) -> None:
        super().__init__()
        self.primary = primary
        self.name: str = primary.declaration.name
        self.qualified_name = qualified_name(self.name, primary.scope)
        self.parameters: ir.Template | None = primary.declaration.template
        self.declarations = [d for d in declarations if getattr(d.declaration, "pattern", None) is None]
        special = [d for d in declarations if getattr(d.declaration, "pattern", None) is not None]
        self.specializations = [d for d in special if type(d.declaration) is type(primary.declaration)]
        self.unread = [d.declaration for d in declarations if isinstance(d.declaration, ir.Unparsed)]
        self.unread += [d.declaration for d in special if type(d.declaration) is not type(primary.declaration)]
        self.instances: dict[tuple[Type, ...], Class] = {}
        self._constants: dict[int, Constant] = {}  # the first given at each position
        self.memo: dict[Any, Any] = {}
        path = primary.declaration.site.path
        self.is_prelude = path == PRELUDE_PATH
        self.only_compares = self.is_prelude and self.name in VOCABULARY.comparisons
        self.references = [i for i, p in enumerate(self.parameters or ()) if type(p.type) is ir.Reference]
        self.is_tuple = self.is_prelude and self.name == "tuple"
        self.is_api = _is_api(path)
        self.is_routing = self.is_api and bool(VOCABULARY.routing.search(self.name))

    def instance(self, args: tuple[Type, ...]) -> Class:
        found = self.instances.get(args)
        if found is None:
            found = self.instances[args] = Class(self, args)
            for position, argument in enumerate(args):
                if (
                    type(argument) is Constant
                    and (first := self._constants.setdefault(position, argument)) is not argument
                ):
                    first.has_rival = argument.has_rival = True
        return found


class Trait(Type):
    """A standard trait that is built in."""

    def __init__(self, name: str, compute: Callable[..., Type], like: Callable[..., Any]) -> None:
        """`like` takes the evaluator and then the trait's arguments."""
        super().__init__()
        code = like.__code__
        most = sys.maxsize if code.co_flags & CO_VARARGS else code.co_argcount
        self.defaults: tuple[Type, ...] = like.__defaults__ or ()
        self.arity = range(code.co_argcount - 1 - len(self.defaults), most)
        self.qualified_name, self.compute = f"std::{name}", compute
        self.only_compares = name in VOCABULARY.comparisons


class Function:
    """A function or function template: its definition, and the declarations that may hold its defaults."""

    def __init__(self, declared: Declared, owner: Class | None) -> None:
        self.declaration: ir.Function = declared.declaration
        self.scope = declared.scope
        self.owner = owner
        self.declarations = [declared]
        self.specializations: list[Declared] = []
        self.instances: dict[tuple[Type, ...], FunctionInstance] = {}
        self.memo: dict[Any, Any] = {}
        self.marks = set(self.declaration.marks)
        self.is_api = _is_api(self.declaration.site.path)

    def redeclare(self, declared: Declared) -> None:
        self.declarations.append(declared)
        self.marks.update(declared.declaration.marks)
        if declared.declaration.lower_body is not None:
            self.declaration, self.scope = declared

    @property
    def qualified_name(self) -> str:
        name = self.declaration.name
        if self.owner is not None:
            own = self.owner.template.name
            name = {ir.CONSTRUCTOR: own, ir.DESTRUCTOR: f"~{own}", ir.CONVERSION: "operator"}.get(name, name)
        return qualified_name(name, self.scope)


class FunctionInstance:
    """A function with its template arguments. Each parameter has one type, or several if it is a pack."""

    def __init__(
        self, function: Function, args: tuple[Type, ...], declared: Declared, parameters: list[list[Type]]
    ) -> None:
        self.function, self.args, self.parameters = function, args, parameters
        self.declaration: ir.Function = declared.declaration
        self.scope = declared.scope
        self.name = function.qualified_name
        self.is_const = "const" in function.marks
        self.is_vague = False
        for argument in args + function.owner.args if function.owner else args:
            self.is_vague |= type(argument) is Opaque and argument.is_vague and argument is not UNKNOWN
        self.wanted: list[Type] = []  # the type of each argument
        self.inputs: list[Input] = []
        self.packs: list[tuple[str, slice]] = []  # each parameter pack's arguments
        for index, parameter in enumerate(self.declaration.parameters):
            first = len(self.wanted)
            for of in parameters[index]:
                self.inputs.append((len(self.wanted), index, parameter.name, of))
                self.wanted.append(of)
            if parameter.is_pack:
                self.packs.append((parameter.name, slice(first, len(self.wanted))))
        self.is_arithmetic = bool(self.wanted) and all(map(_is_number, self.wanted)) and self._is_free_function()
        self.walks = 0  # in progress
        self.known: tuple[dict[int, Any], ...] = ({}, {}, {})  # by core type: see Frame.known
        self.memo: dict[Any, Any] = {}

    def _is_free_function(self) -> bool:
        """Whether it gives a result, and belongs to no object."""
        function, result = self.function, self.declaration.result
        is_void = isinstance(result, ir.Builtin) and result.name == "void"
        is_free = function.owner is None or "static" in function.marks
        return is_free and not is_void and self.declaration.name != "(lambda)"


def _is_number(parameter: Type) -> bool:
    """Whether a parameter takes a number that it cannot write."""
    of, const, _ = parameter.split
    return (type(of) is Basic or of is UNKNOWN) and (const or type(parameter) is not Reference)


class Overloads:
    def __init__(self, name: str, functions: list[Function], builtin: str = "", unread: bool = False) -> None:
        self.name = name
        self.functions = functions
        self.builtin = builtin  # the qualified name under which the prelude declares it
        self.unread = unread  # a region that did not parse may hold another
        self.memo: dict[Any, Any] = {}

    @cached_property
    def is_api(self) -> bool:
        """Whether none of them is the checkout's own, the Tensor API aside."""
        return all(function.is_api for function in self.functions)

    @cached_property
    def has_forwarder(self) -> bool:
        """Whether a template among them starts with a reference that is not const."""
        first = (p.type for f in self.functions if f.declaration.template for p in f.declaration.parameters[:1])
        return any(type(written) is ir.Reference and type(written.inner) is ir.Name for written in first)

    @cached_property
    def has_ref_qualifier(self) -> bool:
        return any("&" in function.marks or "&&" in function.marks for function in self.functions)

    def for_object(self, is_rvalue: bool) -> Overloads:
        """The methods whose ref-qualifier admits the object."""
        if is_rvalue:
            return Overloads(self.name, [f for f in self.functions if "&" not in f.marks or "const" in f.marks])
        return Overloads(self.name, [f for f in self.functions if "&&" not in f.marks])

    @cached_property
    def of_lists(self) -> Overloads:
        """Of constructors, those that take an `initializer_list`, which braces prefer."""
        first = ((f, f.declaration.parameters[0].type) for f in self.functions if f.declaration.parameters)
        return Overloads(self.name, [f for f, written in first if "initializer_list<" in spell(written)])

    @cached_property
    def implicit(self) -> Overloads:
        """Of constructors, those that may convert a value unasked."""
        kept = [function for function in self.functions if "explicit" not in function.marks]
        return self if len(kept) in (0, len(self.functions)) else Overloads(self.name, kept, self.builtin, self.unread)


class Callee(Struct, eq=False):
    """Overloads as an expression names them."""

    overloads: Overloads
    template_args: tuple[Type, ...] | None = None
    this: Place | None = None
    is_unqualified: bool = False
    may_be_virtual: bool = False  # no class was named before it
    is_pointer: bool = False  # its type chose among the overloads, and function types are not modelled


class FieldInfo(Struct, eq=False):
    key: str  # in a cell's fields
    type: Type
    declaration: ir.Variable | None
    scope: Scope | None
    owner: Class
    bits: int = 0  # of a bit-field; -1 if its width is not known
    is_mutable: bool = False
    overlaps: tuple[FieldInfo, ...] = ()  # the other fields of its union
