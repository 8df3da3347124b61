"""Scopes, and the entities that names denote."""

from __future__ import annotations

from typing import Any, NamedTuple

from msgspec import Struct

from investigator.semantics.types import UNKNOWN, Class, Opaque, Type
from investigator.semantics.values import Place
from investigator.syntax import ir
from investigator.vocabulary import VOCABULARY

PRELUDE_PATH = "(prelude)"


class Scope(Struct, eq=False):
    """A block, a template's parameters, a class, or a namespace as seen from one point of the unit."""

    names: dict[str, Any]
    parent: Scope | None
    owner: Class | None = None
    namespace: Namespace | None = None
    position: int = 0  # a namespace's later declarations are not visible
    directives: list[Namespace] | None = None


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


def qualified_name(name: str, scope: Scope) -> str:
    """A declaration's name with its namespaces and classes, and no template arguments."""
    while scope.parent is not None and scope.owner is None:
        scope = scope.parent
    outer = scope.owner.template.qualified_name if scope.owner else scope.namespace and scope.namespace.qualified_name
    return f"{outer}::{name}" if outer else name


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
        self.memo: dict[Any, Any] = {}
        path = primary.declaration.site.path
        self.is_prelude = path == PRELUDE_PATH
        self.is_tuple = self.is_prelude and self.name == "tuple"
        self.is_api = bool(VOCABULARY.paths.api.search(path))
        self.is_routing = self.is_api and bool(VOCABULARY.routing.search(self.name))

    def instance(self, args: tuple[Type, ...]) -> Class:
        found = self.instances.get(args)
        if found is None:
            found = self.instances[args] = Class(self, args)
        return found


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
        self.is_api = bool(VOCABULARY.paths.api.search(self.declaration.site.path))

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
        every = (*args, *(function.owner.args if function.owner else ()))
        self.is_vague = any(isinstance(a, Opaque) and a.is_vague and a is not UNKNOWN for a in every)
        self.known: tuple[dict[int, Any], ...] = ({}, {}, {})  # by core type: see Frame.known
        self.memo: dict[Any, Any] = {}


class Overloads:
    def __init__(self, name: str, functions: list[Function], builtin: str = "", unread: bool = False) -> None:
        self.name = name
        self.functions = functions
        self.builtin = builtin  # the qualified name under which the prelude declares it
        self.unread = unread  # a region that did not parse may hold another
        self.memo: dict[Any, Any] = {}


class Callee(Struct, eq=False):
    """Overloads as an expression names them."""

    overloads: Overloads
    template_args: tuple[Type, ...] | None = None
    this: Place | None = None
    is_unqualified: bool = False


class FieldInfo(Struct, eq=False):
    key: str  # in a cell's fields
    type: Type
    declaration: ir.Variable | None
    scope: Scope | None
    owner: Class
