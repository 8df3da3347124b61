"""Enter one translation unit's declarations into namespaces, in include order.

Only names are entered; what they mean is worked out when something looks them up.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from investigator.semantics import traits
from investigator.semantics.scopes import Declared, Namespace, Scope
from investigator.semantics.state import Evaluator
from investigator.semantics.types import SCALARS
from investigator.syntax import ir
from investigator.syntax.parser import ParsedFile
from investigator.syntax.preprocessor import LiveFile


class Unit:
    def __init__(self, roots: list[LiveFile], parse: Callable[[LiveFile, int], ParsedFile]) -> None:
        self.evaluator = Evaluator()
        self.declared: list[tuple[ParsedFile, list[Declared]]] = []  # each file's namespace-scope declarations
        self._parse = parse
        self._homes_of_files: dict[str, dict[Namespace, int]] = {}  # the namespaces that include each file, numbered
        self._position = 0
        root = self.evaluator.root
        root.builtins.update(SCALARS)
        self._namespace(root, "std").builtins.update({**SCALARS, **traits.TRAITS})
        self._namespace(root, "AscendC").builtins.update(SCALARS)
        for file in roots:
            self._enter_file(file, root)
        self._index_names()
        self.end_scope = Scope({}, None, None, root, self._position + 1)

    def release(self) -> None:
        """Cut the cycles among its entities, which are unusable from now on. The collector is several times slower."""
        ev = self.evaluator
        for table in ev.tables:
            table.clear()
        classes = [cls for template in ev.templates for cls in template.instances.values()]
        for each in (*classes, *ev.templates, *ev.opaques.values(), *self._namespaces(), self):
            vars(each).clear()

    def _namespaces(self) -> list[Namespace]:
        found = [self.evaluator.root]
        for namespace in found:
            found += namespace.children.values()
        return found

    def _index_names(self) -> None:
        for namespace in self._namespaces():
            for name in {*namespace.table, *namespace.children, *namespace.builtins}:
                self.evaluator.homes.setdefault(name, []).append(namespace)

    def _namespace(self, parent: Namespace, name: str) -> Namespace:
        if name not in parent.children:
            parent.children[name] = Namespace(name, parent)
            parent.children[name].position = self._position
        return parent.children[name]

    def _enter_file(self, file: LiveFile, namespace: Namespace) -> None:
        homes = self._homes_of_files.setdefault(file.path, {})
        parsed = self._parse(file, homes.setdefault(namespace, len(homes)))  # a node has one meaning in a unit
        declared: list[Declared] = []
        self.declared.append((parsed, declared))
        self.evaluator.packing[file.path] = file.packing
        includes = file.includes[::-1]
        self._enter(parsed.declarations, namespace, includes, declared)
        while includes:
            self._enter_file(includes.pop()[1], namespace)

    def _enter(
        self,
        declarations: list[ir.Declaration],
        namespace: Namespace,
        includes: list[tuple[int, LiveFile]],
        declared: list[Declared],
    ) -> None:
        for declaration in declarations:
            while includes and includes[-1][0] < declaration.site.line:
                self._enter_file(includes.pop()[1], namespace)
            self._position += 1
            if isinstance(declaration, ir.Namespace):
                is_new = declaration.name not in namespace.children
                inner = self._namespace(namespace, declaration.name)
                if declaration.is_inline and is_new:
                    namespace.directives.append((self._position, inner))
                self._enter(declaration.declarations, inner, includes, declared)
                while includes and includes[-1][0] < declaration.end_line:
                    self._enter_file(includes.pop()[1], inner)
            else:
                entry = Declared(declaration, Scope({}, None, None, namespace, self._position))
                declared.append(entry)
                self._declare(entry, namespace)

    def _declare(self, entry: Declared, namespace: Namespace) -> None:
        declaration = entry.declaration
        if isinstance(declaration, ir.Using) and declaration.is_directive:
            target = self._namespace_named(declaration.target, entry.scope)
            if target is not None and all(known is not target for _, known in namespace.directives):
                namespace.directives.append((self._position, target))
            return
        qualifier = getattr(declaration, "qualifier", None)
        if qualifier is not None:
            home = self._namespace_named(qualifier, entry.scope)
            if home is None:
                self.evaluator.outside_definitions.setdefault(declaration.name, []).append(entry)
                return
            namespace = entry.scope.namespace = home
        elif isinstance(declaration, ir.Unparsed):
            self.evaluator.outside_definitions.setdefault(declaration.name, []).append(entry)
            self._note_possible_rival(entry)
        for name in ir.declared_names(declaration):
            namespace.table.setdefault(name, []).append(entry)
            namespace.memo.pop(name, None)

    def _note_possible_rival(self, entry: Declared) -> None:
        """A region that does not parse may specialize any class template that its head names."""
        head = entry.declaration.text.partition("{")[0]
        named = re.search(r"\b(?!template\b)(\w+)\s*<", head.partition(">")[2] if head.startswith("template") else head)
        pending = [self.evaluator.root]
        for namespace in pending if named and not re.search(r"\)\s*(?:const\s*)?$|^\s*using\b", head) else ():
            pending += namespace.children.values()
            known = namespace.table.get(named[1], []) if named else []
            if named and named[1] != entry.declaration.name and any(isinstance(d.declaration, ir.Class) for d in known):
                known.append(entry)

    def _namespace_named(self, node: ir.Node, scope: Scope) -> Namespace | None:
        """The namespace that a qualifier names, found without settling any other name too early."""
        if isinstance(node, ir.GlobalScope):
            return self.evaluator.root
        if not isinstance(node, ir.Name) or node.args is not None:
            return None
        assert scope.namespace is not None
        outer = None if node.scope is None else self._namespace_named(node.scope, scope)
        for level in scope.namespace.chain if node.scope is None else [outer] if outer else []:
            for namespace in (level, *(target for _, target in level.directives)):
                if node.name in namespace.children:
                    return namespace.children[node.name]
                for declaration, home in namespace.table.get(node.name, ()):
                    is_alias = isinstance(declaration, ir.Alias) and home.position < scope.position
                    return self._namespace_named(declaration.type, home) if is_alias else None
        return None
