"""Where host functions write a tiling struct, found from declared types without running them.

Invariant: a write counts only if the type of the object written is resolved to the struct itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from investigator.checkout.tree import SourceTree
from investigator.facts.context import Context
from investigator.facts.fields.words import WORDS
from investigator.findings import Site
from investigator.semantics import classes, expressions, types
from investigator.semantics.scopes import Scope, qualified_name
from investigator.semantics.state import SILENT, Evaluator, IllFormedError, LimitError
from investigator.semantics.types import Class, Type
from investigator.syntax import ir
from investigator.vocabulary import VOCABULARY

_TELLING = (ir.Alias, ir.Class, ir.Variable, ir.Assign, ir.Jump, ir.Braces)


class Producer(NamedTuple):
    """A function that returns the struct, or can write it through a parameter."""

    name: str  # qualified
    declaration: ir.Function


@dataclass
class HostCode:
    writes: dict[str, dict[Site, None]] = field(default_factory=dict)  # by dotted field; a struct's covers its parts
    producers: list[Producer] = field(default_factory=list)
    grids: dict[Site, list[str]] = field(default_factory=dict)  # by launch, the fields that its grid is made of


class _Typed(NamedTuple):
    type: Type
    path: str | None  # within the struct; empty for the whole, None outside it


def host_code(context: Context, tiling: Class) -> HostCode:
    key = ("host code", tiling)
    if key not in context.shared:
        ev = context.ev
        reader = _Reader(ev, tiling, context.shared["sources"].tree)
        kept = ev.entities, ev.closed, ev.external_names, ev.undeclared  # this reading must leave no trace in the walks
        ev.entities, ev.closed, ev.external_names, ev.undeclared = dict(ev.entities), dict(ev.closed), set(), {}
        ev.begin(SILENT)
        try:
            for parsed, declarations in context.shared["unit"].declared[1:]:
                if declarations and (parsed.mentions("__global__") or not _is_library(parsed.path)):
                    for declaration, scope in declarations:
                        reader.read(declaration, scope)
        finally:
            ev.entities, ev.closed, ev.external_names, ev.undeclared = kept
        reader.keep_writers()
        context.shared[key] = reader.found
    found: HostCode = context.shared[key]
    return found


@cache
def _is_library(path: str) -> bool:
    return bool(VOCABULARY.paths.library.search(path) or VOCABULARY.paths.api.search(path))


def calls_in(function: ir.Function) -> list[ir.Call]:
    if calls_in not in function.memo:
        function.memo[calls_in] = [node for node in nodes_in(function.body[1]) if isinstance(node, ir.Call)]
    found: list[ir.Call] = function.memo[calls_in]
    return found


def nodes_in(node: ir.Node) -> Iterator[ir.Node]:
    """A statement or expression and all inside it, in source order."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(_inside(node))


def _inside(node: ir.Node) -> list[ir.Node]:
    if isinstance(node, ir.Switch):
        return [node.subject, *(statement for _, statements in node.cases for statement in statements)]
    if isinstance(node, ir.Lambda):
        return [node.function.body[1]]
    return [] if isinstance(node, ir.Name | ir.Definition) else ir.children(node)


class _Step(NamedTuple):
    """A node that may declare or write something; for a block or lambda, with the steps inside it."""

    node: ir.Node
    inner: list["_Step"]


def _steps(nodes: list[ir.Node]) -> list[_Step]:
    found = []
    for node in nodes:
        inner = _steps(_inside(node))
        if isinstance(node, ir.Lambda) or (isinstance(node, ir.Block) and node.declares):
            found.append(_Step(node, inner))
        else:
            is_step = isinstance(node, _TELLING) or bool(getattr(node, "launch", None))
            found += [_Step(node, []), *inner] if is_step else inner
    return found


class _Reader:
    def __init__(self, ev: Evaluator, tiling: Class, tree: SourceTree) -> None:
        self.ev, self.tiling, self.tree = ev, tiling, tree
        self._lines: dict[str, list[str]] = {}
        self.found = HostCode()
        self.names = {tiling.template.name, *_field_names(ev, tiling)}
        self._result: _Typed | None = None
        self._writing: ir.Function | None = None  # the function being read
        self._writers: set[ir.Function] = set()

    def read(self, declaration: ir.Node, scope: Scope, outer: dict[str, Any] | None = None, prefix: str = "") -> None:
        if not isinstance(declaration, ir.Definition) or self.names.isdisjoint(declaration.words):
            return
        if isinstance(declaration, ir.Function) and self._is_device_code(declaration):
            return
        heads = [*getattr(declaration, "owner_templates", ()), getattr(declaration, "template", None) or []]
        unbound = {p.name: self.ev.undecided(p.name, "a template parameter") for head in heads for p in head}
        scope = Scope(unbound, scope)
        if isinstance(declaration, ir.Class):
            members = self._members(declaration, scope)
            for member in declaration.members:
                self.read(member, scope, members, f"{prefix}{declaration.name}::")
        elif isinstance(declaration, ir.Function) and declaration.lower_body is not None:
            if isinstance(declaration.qualifier, ir.Name):
                prefix = f"{declaration.qualifier.name}::"
                outer = self._members_of(declaration.qualifier, scope)
            self._function(declaration, scope, dict(outer or {}), prefix)

    def _is_device_code(self, function: ir.Function) -> bool:
        path, line = function.site.path, function.site.line
        if path not in self._lines:
            self._lines[path] = self.tree.text(path).split("\n")
        head = " ".join(self._lines[path][(function.first_line or line) - 1 : line])
        return "__global__" in function.marks or bool(WORDS.device_marks.search(head))

    def _members(self, declaration: ir.Class, scope: Scope) -> dict[str, Any]:
        variables: dict[str, Any] = {}
        for member in declaration.members:
            if isinstance(member, ir.Variable):
                variables[member.name] = member.type, scope
            elif isinstance(member, ir.Alias | ir.Class):
                self._declare_type(member, scope)
        return variables

    def _members_of(self, owner: ir.Name, scope: Scope) -> dict[str, Any]:
        cls = self._type(owner, scope)
        fields = classes.layout(self.ev, cls).by_key if isinstance(cls, Class) else {}
        return {key: self._typed(info.type) for key, info in fields.items()}

    def _declare_type(self, node: ir.Alias | ir.Class, scope: Scope) -> None:
        is_plain_alias = isinstance(node, ir.Alias) and node.template is None
        scope.names[node.name] = self._type(node.type, scope) if is_plain_alias else types.UNKNOWN  # type: ignore[union-attr]

    def _function(self, declaration: ir.Function, scope: Scope, variables: dict[str, Any], prefix: str) -> None:
        self._result = self._declared(declaration.result, scope) if declaration.result else None
        produces = self._is_whole(self._result)
        for parameter in declaration.parameters:
            variables[parameter.name] = parameter.type, scope
            if isinstance(parameter.type, ir.Reference | ir.Pointer) and not _is_const(parameter.type.inner):
                produces |= self._is_whole(self._declared(parameter.type, scope))
        if produces:
            self.found.producers.append(Producer(qualified_name(prefix + declaration.name, scope), declaration))
        self._writing = declaration
        if _Step not in declaration.memo:
            declaration.memo[_Step] = _steps([declaration.body[1]])
        self._walk(declaration.memo[_Step], scope, variables)

    def keep_writers(self) -> None:
        """A producer must write a field itself, or name a function that leads to one that does."""
        names = {function.name for function in self._writers}
        while more := [p for p in self.found.producers if p.declaration not in self._writers and _names(p, names)]:
            self._writers.update(producer.declaration for producer in more)
            names.update(producer.declaration.name for producer in more)
        self.found.producers = [producer for producer in self.found.producers if producer.declaration in self._writers]

    def _walk(self, steps: list[_Step], scope: Scope, variables: dict[str, Any]) -> None:
        for node, inner in steps:
            if type(node) is ir.Block:
                self._walk(inner, Scope({}, scope), dict(variables))
            elif type(node) is ir.Lambda:
                self._walk(inner, scope, variables | {p.name: (p.type, scope) for p in node.function.parameters})
            else:
                self._step(node, scope, variables)

    def _step(self, node: ir.Node, scope: Scope, variables: dict[str, Any]) -> None:
        match node:
            case ir.Alias() | ir.Class():
                self._declare_type(node, scope)
            case ir.Variable():
                self._variable(node, scope, variables)
            case ir.Assign():
                target = self._of(node.target, variables)
                if target and (target.path or isinstance(node.value, ir.Braces)):
                    self._write(target, node.value if not node.op else None, node.site)
            case ir.Jump(value=ir.Braces(type=None) as braces) if self._result:
                self._write(self._result, braces, node.site)
            case ir.Braces(type=ir.Name() as named) if node.items:
                self._write(self._declared(named, scope), node, node.site)
            case ir.Call(launch=[grid, *_]):
                typed = (self._of(inner, variables) for inner in nodes_in(grid) if isinstance(inner, ir.Field))
                self.found.grids[node.site] = [t.path for t in typed if t and t.path and not isinstance(t.type, Class)]

    def _variable(self, node: ir.Variable, scope: Scope, variables: dict[str, Any]) -> None:
        is_deduced = expressions.has_placeholder(node.type)
        if node.init is not None and (is_deduced or isinstance(node.type, ir.Reference)):
            given = self._of(node.init, variables)
            if isinstance(node.init, ir.Braces | ir.Cast) and node.init.type is not None:
                given = self._declared(node.init.type, scope)
            if (
                given is not None
                and not isinstance(node.type, ir.Reference)
                and not isinstance(given.type, types.Pointer)
            ):
                given = self._typed(given.type)  # a copy of a part is no longer that part
            variables[node.name] = given or (None if is_deduced else (node.type, scope))
            return
        variables[node.name] = None if is_deduced else (node.type, scope)
        variables.update(dict.fromkeys(node.bindings or ()))
        if isinstance(node.init, ir.Braces) and node.init.items and node.init.type is None:
            self._write(self._declared(node.type, scope), node.init, node.site)

    def _write(self, target: _Typed | None, value: ir.Node | None, site: Site) -> None:
        if target is None or target.path is None:
            return
        layout = classes.layout(self.ev, target.type) if isinstance(target.type, Class) else None
        if not isinstance(value, ir.Braces) or layout is None:
            self.found.writes.setdefault(target.path, {})[site] = None
            self._writers.update(filter(None, [self._writing]))
        elif layout.is_aggregate and not layout.bases:
            keys = value.designators or list(layout.by_key)
            for key, item in zip(keys, value.items, strict=False):
                part = self._part(target, key or "")
                if part is None or (isinstance(part.type, Class | types.Array) and isinstance(item, ir.Literal)):
                    break  # braces are elided, so positions no longer line up
                self._write(part, item, getattr(item, "site", site))

    # Types of expressions

    def _of(self, node: ir.Node, variables: dict[str, Any]) -> _Typed | None:
        match node:
            case ir.Name(scope=None):
                held = variables.get(node.name)
                return held if held is None or isinstance(held, _Typed) else self._declared(*held)
            case ir.Field(base=ir.This()):
                return self._of(node.member, variables)
            case ir.Field():
                return self._part(self._of(node.base, variables), node.member.name)
            case ir.Unary(op="*" | "&"):
                return self._of(node.operand, variables)
            case ir.Index():
                return self._of(node.base, variables)
        return None

    def _part(self, whole: _Typed | None, key: str) -> _Typed | None:
        if whole is None or not isinstance(whole.type, Class):
            return None
        info = classes.layout(self.ev, whole.type).by_key.get(key)
        if info is None:
            return None
        return (
            self._typed(info.type)
            if whole.path is None
            else _Typed(types.bare(info.type), f"{whole.path}.{key}".lstrip("."))
        )

    def _declared(self, node: ir.Node, scope: Scope) -> _Typed | None:
        return self._typed(self._type(node, scope))

    def _typed(self, of: Type) -> _Typed:
        of = types.bare(of)
        of = types.bare(of.to) if isinstance(of, types.Pointer) else of
        return _Typed(of, "" if of is self.tiling else None)

    def _type(self, node: ir.Node, scope: Scope) -> Type:
        if expressions.has_placeholder(node):
            return types.UNKNOWN
        try:
            return expressions.evaluate_type(self.ev, node, scope)
        except (IllFormedError, LimitError):
            return types.UNKNOWN

    @staticmethod
    def _is_whole(typed: _Typed | None) -> bool:
        return typed is not None and typed.path == ""


def _field_names(ev: Evaluator, cls: Class) -> Iterator[str]:
    for key, info in classes.layout(ev, cls).by_key.items():
        yield key
        yield from _field_names(ev, info.type) if isinstance(info.type, Class) else ()


def _names(producer: Producer, functions: set[str]) -> bool:
    callees = (call.callee for call in calls_in(producer.declaration))
    return any(getattr(getattr(callee, "member", callee), "name", "") in functions for callee in callees)


def _is_const(node: ir.Node) -> bool:
    return isinstance(node, ir.Qualified) and node.const
