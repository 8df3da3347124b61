"""Lower tree-sitter's declarations to IR. Class members and function bodies wait until asked for."""

import re
import sys
from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from investigator.syntax import ir
from investigator.syntax.expressions import LoweringError, field, text_of, word_of
from investigator.syntax.recovery import MARKER, unparsed
from investigator.syntax.statements import StatementLowering

_TYPE_DEFINITIONS = ("class_specifier", "struct_specifier", "union_specifier", "enum_specifier")
_MARK_KINDS = frozenset(
    (
        "type_qualifier",
        "storage_class_specifier",
        "virtual",
        "explicit_function_specifier",
        "virtual_specifier",
        "ref_qualifier",
    )
)
_CLAUSES = {"delete_method_clause": "delete", "default_method_clause": "default", "pure_virtual_clause": "virtual"}
_FRIEND = re.compile(r"(\w+)\s*(<[^()]*>)?\s*\(|\b(?:class|struct|union)\s+(?:\w*::)*(\w+)")


class Lowering(StatementLowering):
    def __init__(self, path: str, unparsed: list[str]) -> None:
        super().__init__(path)
        self._unparsed = unparsed

    def declarations(self, parent: Node) -> list[ir.Declaration]:
        return [declaration for child in parent.named_children for declaration in self._or_unparsed(child)]

    def _or_unparsed(self, node: Node) -> list[ir.Declaration]:
        try:
            return self.declaration(node)
        except (LoweringError, IndexError, ValueError, RecursionError):
            return [unparsed(self.site(node), text_of(node))]

    def _members(self, body: Node, access: ir.Access, word: bytes) -> list[ir.Declaration]:
        found: list[ir.Declaration] = []
        level, access.friends = access.default, []
        for child in body.named_children:
            if child.type == "access_specifier":
                level = text_of(child)
            members = self._or_unparsed(child) if not word or word in (child.text or b"") else []
            inner = child.named_children[-1] if child.type == "template_declaration" else child
            if inner.type == "friend_declaration" and inner.named_child_count:
                access.friends += self._friend(inner, None if inner is child else child)
            found += members
            if level != "public":
                access.levels.update(dict.fromkeys(members, level))
        return found

    def _friend(self, node: Node, template: Node | None) -> list[ir.Node | str]:
        """Only templates are substituted, so a function that is none is left out."""
        named, inner = _FRIEND.search(text_of(node)), node.named_children[-1]
        if named is None or (named[3] and "<" in text_of(node)):
            return [self.lower(inner)]
        if template is not None and inner.type in ("declaration", "function_definition"):
            return [*self.declaration(inner, heads=[self._head(template)])]
        return [named[1] or named[3]] if template or named[2] or named[3] else []

    def _head(self, template: Node) -> ir.Template:
        return [self._template_parameter(p) for p in field(template, "parameters").named_children]

    def declaration(
        self, node: Node, is_local: bool = False, heads: Sequence[ir.Template] = ()
    ) -> list[ir.Declaration]:
        template = heads[-1] if heads else None
        match node.type:
            case "declaration" | "field_declaration" | "function_definition" | "type_definition":
                return self._declarators(node, is_local, heads)
            case "template_declaration":
                head = self._head(node)
                found = self.declaration(node.named_children[-1], is_local, [*heads, head])
                for declaration in found:
                    if isinstance(declaration, ir.Function):
                        declaration.first_line = self.site(node).line
                return found
            case "alias_declaration":
                return [
                    ir.Alias(word_of(field(node, "name")), self.site(node), self.lower(field(node, "type")), template)
                ]
            case "class_specifier" | "struct_specifier" | "union_specifier":
                return self._class(node, heads)
            case "enum_specifier":
                return [self._enum(node)]
            case "namespace_definition":
                return [self._namespace(node)]
            case "namespace_alias_definition":
                return [ir.Alias(text_of(field(node, "name")), self.site(node), self.lower(node.named_children[-1]))]
            case "using_declaration":
                target = self.name(node.named_children[-1])
                is_directive = node.children[1].type == "namespace"
                inherits = isinstance(target.scope, ir.Name) and target.scope.name == target.name
                name = "" if is_directive else ir.CONSTRUCTOR if inherits else target.name
                return [ir.Using(name, self.site(node), target, is_directive)]
            case "linkage_specification":
                body = field(node, "body")
                return self.declarations(body) if body.type == "declaration_list" else self.declaration(body)
            case "static_assert_declaration":
                condition, literal = self.lower(field(node, "condition")), self.optional(node, "message")
                message = str(literal.value) if isinstance(literal, ir.Literal) else ""
                if isinstance(condition, ir.Name) and condition.name == MARKER and message.isdecimal():
                    return [unparsed(self.site(node), "".join(self._unparsed[int(message) :][:1]))]
                return [ir.StaticAssert("", self.site(node), condition, message)]
            case "template_instantiation":
                declarator = self.declare(ir.Auto(), field(node, "declarator"))[1]
                if declarator is not None and declarator.type == "function_declarator":
                    return [ir.ExplicitInstantiation("", self.site(node), self.lower(field(declarator, "declarator")))]
            case "friend_declaration":
                inner = node.named_children[-1]
                if inner.type == "function_definition":
                    return [self._function(inner, field(inner, "declarator"), heads, ("friend", "static"))]
            case "expression_statement" if node.named_child_count:  # the use of a macro that nothing defines
                return [unparsed(self.site(node), text_of(node))]
        return []

    def _namespace(self, node: Node) -> ir.Declaration:
        name = node.child_by_field_name("name")
        inner, site = self.declarations(field(node, "body")), self.site(node)
        is_inline = name is None or node.children[0].type == "inline"
        for part in reversed(["(anonymous)"] if name is None else text_of(name).split("::")):
            inner = [ir.Namespace(part.split()[-1], site, inner, is_inline, node.end_point[0] + 1)]
        return inner[0]

    def _enum(self, node: Node) -> ir.Enum:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        items = [] if body is None else body.named_children
        enumerators = [(text_of(field(item, "name")), self.optional(item, "value")) for item in items]
        is_scoped = node.children[1].type in ("class", "struct")
        return ir.Enum(
            self._type_name(name, node).name, self.site(node), is_scoped, self.optional(node, "base"), enumerators
        )

    def _type_name(self, name: Node | None, owner: Node) -> ir.Name:
        if name is not None:
            return self.name(name)
        words = re.findall(r"(\w+)\s*[;,=}]", text_of(owner))
        return ir.Name(f"(unnamed with {words[0] if words else 'nothing'})", self.site(owner))

    def _class(self, node: Node, heads: Sequence[ir.Template]) -> list[ir.Declaration]:
        name, body = self._type_name(node.child_by_field_name("name"), node), node.child_by_field_name("body")
        keyword = node.children[0].type
        access = ir.Access("private" if keyword == "class" else "public")
        members = None if body is None else partial(self._members, body, access)
        site, read = self.site(node), lambda: node.text or b""
        found = ir.Class(name.name, site, read, keyword, access, [], members, None, name.args, name.scope)
        _share_heads(found, heads)
        for child in node.named_children:
            if child.type == "base_class_clause":
                self._bases(child, found)
            elif child.type in ("alignas_qualifier", "attribute_specifier"):
                found.is_packed = found.is_packed or "packed" in text_of(child)
                found.alignment = self._alignment(child) or found.alignment
        return [found]

    def _bases(self, clause: Node, owner: ir.Class) -> None:
        level = owner.access.default
        for base in clause.children:
            owner.access.has_virtual_base |= base.type == "virtual"
            if base.type in (",", "access_specifier"):
                level = text_of(base) if base.is_named else owner.access.default
            elif base.type == "..." or base.is_named:
                owner.bases.append(self.lower(base) if base.is_named else ir.Expand(owner.bases.pop()))
                if level != "public":
                    owner.access.levels[owner.bases[-1]] = level

    def _alignment(self, node: Node) -> ir.Node | None:
        if node.type == "alignas_qualifier":
            return None if text_of(node).startswith("alignas(__") else self.lower(node.named_children[0])
        if node.type == "type_qualifier":
            return self._alignment(node.children[0])
        if node.type == "attribute_specifier":
            for item in self.lower_all(node.named_children[0]):
                if isinstance(item, ir.Call) and isinstance(item.callee, ir.Name) and "aligned" in item.callee.name:
                    return item.args[0]
        return None

    def _template_parameter(self, node: Node) -> ir.TemplateParameter:
        if node.type == "template_template_parameter_declaration":
            parameter = self._template_parameter(node.named_children[-1])
            parameter.kind = "template"
            return parameter
        if "type_parameter" in node.type:
            default = node.child_by_field_name("default_type")
            names = [word_of(c) for c in node.named_children if c.type == "type_identifier" and c != default]
            is_pack = node.type.startswith("variadic")
            return ir.TemplateParameter(
                "".join(names), "type", is_pack, None, None if default is None else self.lower(default)
            )
        value = self._parameter(node)
        return ir.TemplateParameter(value.name, "value", value.is_pack, value.type, value.default)

    def _parameter(self, node: Node) -> ir.Parameter:
        declared, rest = self.declare(self.specified_type(node), node.child_by_field_name("declarator"))
        if rest is not None and rest.type.endswith("function_declarator"):
            inner = rest.child_by_field_name("declarator")
            declared, rest = ir.Builtin("(function)"), self.declare(declared, inner)[1]
        is_pack = rest is not None and rest.type == "variadic_declarator"
        name = "" if rest is None else sys.intern(text_of(rest).lstrip(". \n"))
        return ir.Parameter(name, declared, self.optional(node, "default_value"), is_pack, self.site(rest or node))

    def _declarators(self, node: Node, is_local: bool, heads: Sequence[ir.Template]) -> list[ir.Declaration]:
        found: list[ir.Declaration] = []
        specifier, base = node.child_by_field_name("type"), None
        declarators = node.children_by_field_name("declarator")
        if (
            specifier
            and specifier.type in _TYPE_DEFINITIONS
            and (specifier.child_by_field_name("body") or not declarators)
        ):
            (defined,) = found = self.declaration(specifier, is_local, heads)
            base = ir.Name(defined.name, defined.site)
            if not declarators and defined.name.startswith("(unnamed") and isinstance(defined, ir.Class):
                found += defined.members  # an anonymous union's fields belong to its scope
                for member in defined.members if defined.keyword == "union" else ():
                    if isinstance(member, ir.Variable):
                        member.union = defined
                defined.keyword = "anonymous"
        for declarator in declarators:
            if node.type == "type_definition":
                declared, rest = self.declare(self.specified_type(node, base), declarator)
                if rest is not None and rest.type == "function_declarator":
                    declared, rest = ir.Builtin("(function)"), self.declare(declared, field(rest, "declarator"))[1]
                found.append(ir.Alias("" if rest is None else text_of(rest), self.site(node), declared))
            elif node.type == "function_definition" or (not is_local and self._declares_function(node, declarator)):
                found.append(self._function(node, _without_value(declarator), heads))
                if _has_empty_body(node, declarator):
                    found[-1].lower_body = lambda: ([], ir.Block([]))  # type: ignore[attr-defined]
            else:
                found.append(self._variable(node, declarator, base, heads))
        return found

    def _declares_function(self, node: Node, declarator: Node) -> bool:
        rest = self.declare(ir.Auto(), _without_value(declarator))[1]
        if rest is None or node.child_by_field_name("type") is None:
            return True
        return rest.type == "function_declarator" and field(rest, "declarator").type != "parenthesized_declarator"

    def _variable(
        self, node: Node, declarator: Node, base: ir.Node | None, heads: Sequence[ir.Template]
    ) -> ir.Variable:
        variable = self.variable(self.specified_type(node, base), declarator, node)
        marks = _marks(node)
        variable.is_static, variable.is_constexpr = "static" in marks, "constexpr" in marks
        variable.is_mutable = "mutable" in marks
        _share_heads(variable, heads)
        if node.type == "field_declaration":
            following = declarator.next_named_sibling
            if following is not None and following.type == "bitfield_clause":
                variable.width = self.lower(following.named_children[0])
            elif following in node.children_by_field_name("default_value") and following is not None:
                variable.init = self.lower(following)
            variable.alignment = next(filter(None, map(self._alignment, node.named_children)), None)
        return variable

    def _function(
        self, node: Node, declarator: Node, heads: Sequence[ir.Template], marks: tuple[str, ...] = ()
    ) -> ir.Function:
        has_result = node.child_by_field_name("type") is not None
        result, signature = self.declare(self.specified_type(node) if has_result else ir.Auto(), declarator)
        if signature is None:
            raise LoweringError(node.type)
        if signature.type == "function_declarator":
            name = self.name(field(signature, "declarator"))
            if not has_result and name.name != ir.DESTRUCTOR:
                name = ir.Name(ir.CONSTRUCTOR, name.site, None, name.scope)
        else:  # a conversion operator
            name, cast = self.name(signature), signature
            while cast.type == "qualified_identifier":
                cast = field(cast, "name")
            result, signature = self.declare(self.specified_type(cast), field(cast, "declarator"))
            has_result = True
        function = self._callable(name, node, signature, result if has_result else None)
        function.marks += (*marks, *(mark for mark in _marks(node) if mark != "const"))
        function.pattern, function.qualifier = name.args, name.scope
        _share_heads(function, heads)
        return function

    def _callable(self, name: ir.Name, node: Node, signature: Node | None, result: ir.Node | None) -> ir.Function:
        body = node.child_by_field_name("body")
        lower_body = None if body is None else partial(self._body, node, body)
        function = ir.Function(name.name, name.site, lambda: node.text or b"", result, [], lower_body)
        function.first_line = self.site(node).line
        if signature is not None:
            parameters = field(signature, "parameters")
            function.is_variadic = any(child.type == "..." for child in parameters.children)
            function.parameters = [self._parameter(p) for p in parameters.named_children if p.text != b"void"]
            function.marks = _marks(signature)
            for child in signature.named_children:
                if child.type == "trailing_return_type":
                    function.result = self.lower(child.named_children[0])
        return function

    def _body(self, node: Node, body: Node) -> tuple[list[tuple[ir.Name, ir.Node]], ir.Block]:
        try:
            return self._initializers(node), self.block(body)
        except (LoweringError, IndexError, ValueError):
            return [], ir.Block([unparsed(self.site(node), text_of(node))])

    def _initializers(self, node: Node) -> list[tuple[ir.Name, ir.Node]]:
        found: list[tuple[ir.Name, ir.Node]] = []
        for child in node.named_children:
            for item in child.named_children if child.type == "field_initializer_list" else ():
                name, value = self.name(item.named_children[0]), item.named_children[-1]
                is_call = value.type == "argument_list"
                given = ir.Call(name, self.lower_all(value), name.site) if is_call else self.lower(value)
                found.append((name, ir.Expand(given) if item.children[-1].type == "..." else given))
        return found

    def lambda_(self, node: Node) -> ir.Node:
        function = self._callable(
            ir.Name("(lambda)", self.site(node)), node, node.child_by_field_name("declarator"), ir.Auto()
        )
        is_mutable, function.marks = "mutable" in function.marks, ("constexpr",)
        for number, parameter in enumerate(function.parameters):
            holder: ir.Node = parameter
            attribute = "type"
            while isinstance(getattr(holder, attribute), ir.Qualified | ir.Reference | ir.Pointer):
                holder, attribute = getattr(holder, attribute), "inner"
            if isinstance(getattr(holder, attribute), ir.Auto):
                setattr(holder, attribute, ir.Name(f"(auto {number})", parameter.site))
                invented = ir.TemplateParameter(f"(auto {number})", "type", parameter.is_pack, None, None)
                function.template = [*(function.template or ()), invented]
        captures = field(node, "captures")
        if "*this" in "".join(text_of(captures).split()):
            raise LoweringError("a copy of *this")
        variables, copied = [], []
        for capture in captures.named_children:
            is_reference = text_of(capture).startswith("&") or getattr(capture.prev_sibling, "type", "") == "&"
            declared = ir.Reference(ir.Auto(), False) if is_reference else ir.Auto()
            if capture.type == "lambda_capture_initializer":
                value = self.lower(field(capture, "right"))
                variables.append(ir.Variable(text_of(field(capture, "left")), function.site, declared, value))
            elif capture.type == "identifier" and not is_reference:
                copied.append(word_of(capture))
            elif capture.type == "identifier":
                variables.append(ir.Variable(text_of(capture), function.site, declared, self.lower(capture)))
        by_value = any(capture.text == b"=" for capture in captures.named_children)
        return ir.Lambda(function, by_value, variables, copied, is_mutable)


def _share_heads(declaration: ir.Function | ir.Class | ir.Variable, heads: Sequence[ir.Template]) -> None:
    """Outside its class, a member's first `template <...>` heads are those of the classes that it names."""
    owner, count = declaration.qualifier, 0
    while isinstance(owner, ir.Name):
        count += owner.args is not None
        owner = owner.scope
    declaration.owner_templates = heads[:count]
    declaration.template = heads[-1] if len(heads) > count else None


def _without_value(declarator: Node) -> Node:
    return field(declarator, "declarator") if declarator.type == "init_declarator" else declarator


def _has_empty_body(node: Node, declarator: Node) -> bool:
    """`void f() {};` comes back as a declaration with an initializer."""
    value = declarator.child_by_field_name("value") or node.child_by_field_name("default_value")
    return value is not None and value.type == "initializer_list"


def _marks(node: Node) -> tuple[str, ...]:
    marks = []
    for child in node.children:
        kind = child.type
        if kind in _MARK_KINDS:
            text = text_of(child)
            marks.append(text[len("alignas(") : -1] if text.startswith("alignas(") else text)
        elif kind in _CLAUSES:
            marks.append(_CLAUSES[kind])
    return tuple(marks)
