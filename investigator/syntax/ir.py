"""The per-file IR, built before any name lookup.

Types and expressions share one set of nodes, because the grammar cannot tell them apart: `N` may be
either, `f()` may be a call or a function type, `a[2]` an element or an array. Lookup decides later.
Class members and function bodies are lowered when first asked for. Nodes compare by identity.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any
from typing import Literal as OneOf

from msgspec import Struct
from msgspec.structs import astuple

from investigator.findings import Site
from investigator.syntax.macros import WORD


class Node(Struct, eq=False, gc=False):
    pass


# Types and expressions


class Name(Node):
    name: str
    site: Site
    args: "list[Node] | None" = None
    scope: Node | None = None


class GlobalScope(Node):
    """The empty qualifier of `::name`."""


class Literal(Node):
    value: int | float | str | None
    type: str


class Builtin(Node):
    name: str


class Auto(Node):
    is_decltype: bool = False


class Qualified(Node):
    inner: Node
    const: bool
    space: str  # an address space, or "volatile"


class Pointer(Node):
    inner: Node


class Reference(Node):
    inner: Node
    rvalue: bool


class Decltype(Node):
    operand: Node


class Index(Node):
    base: Node
    index: Node | None
    site: Site


class Call(Node):
    callee: Node
    args: list[Node]
    site: Site
    launch: list[Node] | None = None  # what stood in <<<...>>>
    is_parenthesized: bool = False  # `(f)(x)`, which looks for no `f` through its arguments
    is_statement: bool = False  # so its result is not used


class Braces(Node):
    type: Node | None
    items: list[Node]
    site: Site
    designators: list[str | None] | None = None


class Field(Node):
    base: Node
    member: Name
    arrow: bool


class This(Node):
    pass


class Unary(Node):
    op: str  # "++" and "--" are prefix; "p++" and "p--" postfix
    operand: Node
    site: Site


class Binary(Node):
    op: str
    left: Node
    right: Node
    site: Site


class Assign(Node):
    op: str  # empty for plain assignment
    target: Node
    value: Node
    site: Site


class Conditional(Node):
    condition: Node
    then: Node
    otherwise: Node
    site: Site


class Cast(Node):
    type: Node
    value: Node
    site: Site
    keyword: str = ""  # none for `(T)x`


class New(Node):
    type: Node
    initializer: Call | Braces | None
    place: Node | None  # of `new (place) T`
    site: Site


class Sizeof(Node):
    kind: OneOf["sizeof", "alignof", "sizeof..."]
    operand: Node


class Expand(Node):
    pattern: Node


class Fold(Node):
    op: str
    left: Node | None  # None where the ellipsis stands alone
    right: Node | None
    site: Site


class Lambda(Node):
    function: "Function"
    by_value: bool
    captures: "list[Variable]"  # by reference, or with an initializer
    copied: list[str]
    is_mutable: bool


class Unmodelled(Node):
    """An expression with no meaning here. Its operands are still walked."""

    what: str
    operands: list[Node]
    site: Site


# Statements; an expression or a declaration is one too


class Block(Node):
    statements: list[Node]
    declares: bool = False  # whether it needs a scope of its own

    def __post_init__(self) -> None:
        self.declares = any(isinstance(statement, Declaration) for statement in self.statements)


class If(Node):
    condition: Node
    then: Node
    otherwise: Node | None
    is_constexpr: bool
    site: Site


class Loop(Node):
    condition: Node | None
    step: Node | None
    body: Node
    site: Site
    tests_first: bool = True


class RangeLoop(Node):
    variable: Node
    range: Node
    body: Node
    site: Site


class Switch(Node):
    subject: Node
    cases: list[tuple[Node | None, list[Node]]]
    site: Site


class Jump(Node):
    kind: OneOf["return", "break", "continue", "throw"]
    value: Node | None
    site: Site


class Try(Node):
    body: Node
    handlers: list[Node]
    site: Site


# Declarations


class TemplateParameter(Node):
    name: str
    kind: OneOf["type", "value", "template"]
    is_pack: bool
    type: Node | None
    default: Node | None


Template = list[TemplateParameter]


class Parameter(Node):
    name: str
    type: Node
    default: Node | None
    is_pack: bool
    site: Site


class Declaration(Node):
    name: str
    site: Site


class Variable(Declaration):
    type: Node
    init: Node | None = None
    arguments: list[Node] | None = None  # of `T x(a, b)`
    is_static: bool = False
    is_constexpr: bool = False
    template: Template | None = None
    pattern: list[Node] | None = None
    qualifier: Node | None = None
    bindings: list[str] | None = None  # of `auto [a, b]`
    alignment: Node | None = None
    width: Node | None = None  # of a bit-field
    is_mutable: bool = False
    union: Node | None = None  # the anonymous one that it is in
    owner_templates: Sequence[Template] = ()


class Alias(Declaration):
    type: Node
    template: Template | None = None


class Using(Declaration):
    target: Name
    is_directive: bool


class Enum(Declaration):
    is_scoped: bool
    base: Node | None
    enumerators: list[tuple[str, Node | None]]


class StaticAssert(Declaration):
    condition: Node
    message: str


class Unparsed(Declaration):
    """A region that the grammar could not read."""

    text: str


class Namespace(Declaration):
    declarations: list[Declaration]
    is_inline: bool
    end_line: int


class ExplicitInstantiation(Declaration):
    target: Node


class Definition(Declaration, dict=True, gc=True):
    """A declaration whose inside is lowered on demand."""

    read_text: Callable[[], bytes]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.read_text().decode()))

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """For what others work out from its text alone."""
        return {}


class Access(Struct):
    """Filled as a class's bases and members are lowered."""

    default: str
    levels: dict[Node, str] = {}  # of those that are not public
    has_virtual_base: bool = False
    friends: list[Node | str] = []  # a type, a function template, or the name of another template


class Class(Definition):
    keyword: str
    access: Access
    bases: list[Node]
    lower_members: Callable[[bytes], list[Declaration]] | None  # those that hold a word; None if only declared
    template: Template | None = None
    pattern: list[Node] | None = None
    qualifier: Node | None = None
    alignment: Node | None = None
    is_packed: bool = False
    owner_templates: Sequence[Template] = ()

    @cached_property
    def members(self) -> list[Declaration]:
        return self.lower_members(b"") if self.lower_members else []

    @cached_property
    def has_anonymous_member(self) -> bool:
        return any(isinstance(member, Class) and member.keyword == "anonymous" for member in self.members)

    @cached_property
    def by_name(self) -> dict[str, list[Declaration]]:
        table: dict[str, list[Declaration]] = {}
        for member in self.members:
            for name in declared_names(member):
                table.setdefault(name, []).append(member)
        return table


CONSTRUCTOR = "(constructor)"
DESTRUCTOR = "(destructor)"
CONVERSION = "(conversion)"


class Function(Definition):
    result: Node | None
    parameters: list[Parameter]
    lower_body: Callable[[], tuple[list[tuple[Name, Node]], Block]] | None
    marks: tuple[str, ...] = ()  # static, constexpr, const, virtual, explicit, delete, default, __global__...
    template: Template | None = None
    owner_templates: Sequence[Template] = ()  # the class's, on a definition outside it
    pattern: list[Node] | None = None
    qualifier: Node | None = None
    is_variadic: bool = False
    first_line: int = 0

    @cached_property
    def body(self) -> tuple[list[tuple[Name, Node]], Block]:
        """Member initializers, and the statements."""
        return self.lower_body() if self.lower_body else ([], Block([]))


def is_virtual(member: Declaration) -> bool:
    """Whether it says so. One that overrides need not."""
    return isinstance(member, Function) and not {"virtual", "override", "final"}.isdisjoint(member.marks)


def declared_names(declaration: Declaration) -> list[str]:
    """The names that a declaration brings into its scope."""
    if isinstance(declaration, Enum) and not declaration.is_scoped:
        return [declaration.name, *(name for name, _ in declaration.enumerators)]
    return [declaration.name]


def flattened(declarations: list[Declaration], prefix: str = "") -> Iterator[tuple[str, Declaration]]:
    """A file's declarations with their qualified names, namespaces opened."""
    for declaration in declarations:
        if isinstance(declaration, Namespace):
            yield from flattened(
                declaration.declarations, prefix + f"{declaration.name}::" * (declaration.name[0] != "(")
            )
        else:
            yield prefix + declaration.name, declaration


def comma_list(node: Node) -> list[Node]:
    """The arguments that were read as one expression."""
    if isinstance(node, Binary) and node.op == ",":
        return [*comma_list(node.left), *comma_list(node.right)]
    return [node]


def children(node: Node) -> list[Node]:
    """The nodes directly inside a type or expression."""
    found: list[Node] = []
    for value in astuple(node):
        if type(value) in _KINDS:
            found.append(value)
        elif type(value) is list:
            found += [item for item in value if type(item) in _KINDS]
    return found


@lru_cache(maxsize=1 << 14)
def unqualified_names(node: Node, into_expansions: bool = True) -> tuple[str, ...]:
    """The names in a type or expression that ordinary lookup must find."""
    if not into_expansions and (
        isinstance(node, Expand | Fold) or (isinstance(node, Sizeof) and node.kind == "sizeof...")
    ):
        return ()
    inner = [node.base, *(node.member.args or ())] if isinstance(node, Field) else children(node)
    if isinstance(node, Lambda):
        inner.append(node.function.body[1])
    names = tuple(name for child in inner for name in unqualified_names(child, into_expansions))
    return (node.name, *names) if isinstance(node, Name) and node.scope is None else names


_KINDS = frozenset(kind for kind in list(globals().values()) if isinstance(kind, type) and issubclass(kind, Node))
