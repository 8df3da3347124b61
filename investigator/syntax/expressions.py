"""Lower tree-sitter's types and expressions to IR, mending the shapes that the grammar gets wrong."""

import re
import sys
from abc import ABC, abstractmethod
from functools import reduce

from tree_sitter import Node

from investigator.findings import Site
from investigator.syntax import ir
from investigator.syntax.angles import ANCHOR
from investigator.syntax.dialect import BRACES, CALL_OPERATOR, DECLTYPE, LAUNCH, SEQUENCE
from investigator.syntax.operators import PRECEDENCE
from investigator.vocabulary import VOCABULARY

_CASTS = frozenset(("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"))
_WORD_OPERATORS = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "xor": "^",
    "bitand": "&",
    "bitor": "|",
    "not_eq": "!=",
    "compl": "~",
}
_INTEGER = re.compile(r"(-?)(0x[\da-f]+|0b[01]+|\d+)([ulz]*)")
_ESCAPES = {"n": 10, "t": 9, "r": 13, "0": 0}
_IDENTIFIERS = frozenset(("identifier", "type_identifier", "field_identifier", "namespace_identifier"))
_SPACES = frozenset(VOCABULARY.dialect.address_spaces)


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def word_of(node: Node) -> str:
    """A name's text. Interned, it is found in a scope by identity."""
    return sys.intern(text_of(node))


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires."""
    child = node.child_by_field_name(name)
    if child is None:
        raise LoweringError(node.type)
    return child


class LoweringError(Exception):
    """A tree has a shape that the lowering does not know."""


def number(text: str) -> ir.Node:
    text = text.replace("'", "").lower().lstrip("+")
    found = _INTEGER.fullmatch(text)
    try:
        if found is None:
            is_hex = "0x" in text
            value = float.fromhex(text.rstrip("fl")) if is_hex else float(text.rstrip("flh"))
            return ir.Literal(value, {"f": "float", "l": "long double"}.get(text[-1], "double"))
        sign, digits, suffix = found.groups()
        is_decimal = digits[0] != "0" or digits == "0"
        size = int(digits, 0) if is_decimal or digits[1] in "xb" else int(digits, 8)
    except ValueError:
        return ir.Literal(text, "string")
    if "ll" in suffix:
        return ir.Literal(-size if sign else size, "unsigned long long" if "u" in suffix or size >> 63 else "long long")
    for name, limit in (("int", 1 << 31), ("unsigned int", 1 << 32), ("long", 1 << 63)):
        allowed = ("u" in suffix or not is_decimal) if name[0] == "u" else "u" not in suffix
        if size < limit and allowed and (name == "long" or "l" not in suffix):
            return ir.Literal(-size if sign else size, name)
    return ir.Literal(size, "unsigned long")


def _sized(words: list[str]) -> str:
    if "double" in words:
        return "long double"
    if words.count("long") == 2:
        return "unsigned long long" if "unsigned" in words else "long long"
    base = "char" if "char" in words else "short" if "short" in words else "long" if "long" in words else "int"
    return f"unsigned {base}" if "unsigned" in words else "signed char" if base == "char" else base


class ExpressionLowering(ABC):
    def __init__(self, path: str) -> None:
        self.path = path
        self._sites: dict[int, Site] = {}
        self._mended: set[ir.Node] = set()  # comparisons that were cut out of a false template

    @abstractmethod
    def lambda_(self, node: Node) -> ir.Node: ...

    def site(self, node: Node) -> Site:
        row = node.start_point[0]
        site = self._sites.get(row)
        if site is None:
            site = self._sites[row] = Site(self.path, row + 1)
        return site

    def lower(self, node: Node) -> ir.Node:
        kind = node.type
        if kind in _IDENTIFIERS:
            return self._identifier(node)
        method = getattr(self, f"_{kind}", None)
        if method is None:
            operands = [self.lower(c) for c in node.named_children if c.type.endswith(("expression", "argument_list"))]
            return ir.Unmodelled(kind.removesuffix("_expression"), operands, self.site(node))
        lowered: ir.Node = method(node)
        return lowered

    def optional(self, node: Node, name: str) -> ir.Node | None:
        child = node.child_by_field_name(name)
        return None if child is None else self.lower(child)

    def lower_all(self, node: Node) -> list[ir.Node]:
        return [self.lower(child) for child in node.named_children]

    def name(self, node: Node) -> ir.Name:
        lowered = self.lower(node)
        if isinstance(lowered, ir.Builtin):
            return ir.Name(lowered.name, self.site(node))
        if not isinstance(lowered, ir.Name):
            raise LoweringError(node.type)
        return lowered

    # Types

    def specified_type(self, node: Node, base: ir.Node | None = None) -> ir.Node:
        """The `type` child of a declaration or type descriptor, with the qualifiers beside it."""
        return self._qualify(base or self.lower(field(node, "type")), node)

    def _qualify(self, inner: ir.Node, node: Node) -> ir.Node:
        const, space = False, ""
        for child in node.children:
            if child.type == "type_qualifier":
                word = text_of(child).removeprefix("alignas(").removesuffix(")")
                const = const or word == "const"
                space = word if word in _SPACES or (word == "volatile" and not space) else space
        return ir.Qualified(inner, const, space) if const or space else inner

    def declare(self, base: ir.Node, declarator: Node | None) -> tuple[ir.Node, Node | None]:
        """Apply pointer, reference and array declarators; stop at a name or a parameter list."""
        while declarator is not None:
            kind = declarator.type.removeprefix("abstract_")
            if kind == "pointer_declarator":
                base = self._qualify(ir.Pointer(base), declarator)
            elif kind == "array_declarator":
                base = ir.Index(base, self.optional(declarator, "size"), self.site(declarator))
            elif kind == "reference_declarator":
                base = ir.Reference(base, declarator.children[0].type == "&&")
            elif kind not in ("parenthesized_declarator", "attributed_declarator"):
                break
            inner = declarator.child_by_field_name("declarator")
            if inner is None and kind not in ("pointer_declarator", "array_declarator"):
                inner = declarator.named_children[0] if declarator.named_child_count else None
            declarator = inner
        return base, declarator

    def _type_descriptor(self, node: Node) -> ir.Node:
        if node.child_count == 1:
            return self.lower(node.children[0])
        return self._reread(self.specified_type(node), node.child_by_field_name("declarator"))

    _parameter_declaration = _type_descriptor

    def _reread(self, base: ir.Node, declarator: Node | None) -> ir.Node:
        """A type and declarator that may really be an expression: `f(x)`, `a * b`, `v[1]`."""
        if declarator is not None and declarator.type in ("pointer_declarator", "reference_declarator"):
            right = self._declarator_as_value(declarator.named_children[-1])
            return ir.Binary(declarator.children[0].type, base, right, self.site(declarator))
        base, rest = self.declare(base, declarator)
        if rest is None:
            return base
        if rest.type.endswith("function_declarator"):
            callee = self._reread(base, rest.child_by_field_name("declarator"))
            return _call(callee, self.lower_all(field(rest, "parameters")), getattr(base, "site", self.site(rest)))
        if rest.type == "variadic_declarator":
            return ir.Expand(base)
        return _call(base, [self.lower(rest)], self.site(rest))  # `f(x)` read as a parenthesized declarator

    def _declarator_as_value(self, node: Node) -> ir.Node:
        if node.type == "function_declarator":
            callee = self._declarator_as_value(field(node, "declarator"))
            return _call(callee, self.lower_all(field(node, "parameters")), self.site(node))
        if node.type == "array_declarator":
            return ir.Index(
                self._declarator_as_value(field(node, "declarator")), self.optional(node, "size"), self.site(node)
            )
        return self.lower(node)

    def _variadic_parameter_declaration(self, node: Node) -> ir.Node:
        return ir.Expand(self.specified_type(node))

    def _primitive_type(self, node: Node) -> ir.Node:
        return ir.Builtin(word_of(node))

    def _sized_type_specifier(self, node: Node) -> ir.Node:
        return ir.Builtin(_sized(text_of(node).split()))

    def _placeholder_type_specifier(self, node: Node) -> ir.Node:
        return ir.Auto(text_of(node) != "auto")

    def _decltype(self, node: Node) -> ir.Node:
        inner = node.named_children[0]
        return ir.Auto(True) if inner.type == "auto" else ir.Decltype(self.unnamed(inner))

    def unnamed(self, node: Node) -> ir.Node:
        """For `decltype`, `(x)` is an expression, and not the variable that it names."""
        if node.type != "parenthesized_expression":
            return self.lower(node)
        return ir.Binary(",", ir.Literal(0, "int"), self.lower(node), self.site(node))

    def _dependent_type(self, node: Node) -> ir.Node:
        return self.lower(node.named_children[0])

    _dependent_name = _dependent_type

    def _struct_specifier(self, node: Node) -> ir.Node:
        return self.lower(field(node, "name"))

    _class_specifier = _enum_specifier = _union_specifier = _struct_specifier

    # Names

    def _identifier(self, node: Node) -> ir.Node:
        text = word_of(node)
        if text in ("true", "false"):
            return ir.Literal(int(text == "true"), "bool")
        return ir.Name("operator()" if text == CALL_OPERATOR else text, self.site(node))

    def _operator_name(self, node: Node) -> ir.Node:
        return ir.Name("".join(text_of(node).split()), self.site(node))

    def _destructor_name(self, node: Node) -> ir.Node:
        return ir.Name(ir.DESTRUCTOR, self.site(node))

    def _operator_cast(self, node: Node) -> ir.Node:
        return ir.Name(ir.CONVERSION, self.site(node))

    def _template_type(self, node: Node) -> ir.Node:
        name = self.name(field(node, "name"))
        name.args = self.lower_all(field(node, "arguments"))
        if name.args and type(first := name.args[0]) is ir.Name and first.name == ANCHOR:
            del name.args[0]
        return name.args[0] if name.name == DECLTYPE else name

    _template_function = _template_method = _template_type

    def _qualified_identifier(self, node: Node) -> ir.Node:
        scope: ir.Node | None = None
        while node.type == "qualified_identifier":
            part = node.child_by_field_name("scope")
            lowered = ir.GlobalScope() if part is None else self.lower(part)
            if isinstance(lowered, ir.Name):
                lowered.scope = scope
            scope, node = lowered, node.named_children[-1]
        name = self.name(node)
        name.scope = scope
        return name

    def _nested_namespace_specifier(self, node: Node) -> ir.Node:
        return self.path_name(text_of(node), self.site(node))

    def path_name(self, text: str, site: Site) -> ir.Name:
        first, *rest = ("".join(part.split()) for part in text.split("::"))
        name: ir.Node = ir.Name(first, site) if first else ir.GlobalScope()
        for part in rest:
            name = ir.Name(part, site, None, name)
        assert isinstance(name, ir.Name)
        return name

    # Literals

    def _number_literal(self, node: Node) -> ir.Node:
        return number(text_of(node))

    def _true(self, node: Node) -> ir.Node:
        return ir.Literal(int(node.type == "true"), "bool")

    _false = _true

    def _null(self, _: Node) -> ir.Node:
        return ir.Literal(None, "nullptr_t")

    def _char_literal(self, node: Node) -> ir.Node:
        inner = text_of(node).partition("'")[2][:-1]
        if len(inner) == 1 or (len(inner) == 2 and inner[0] == "\\"):
            return ir.Literal(_ESCAPES.get(inner[1:], ord(inner[-1])), "char")
        return ir.Unmodelled("character", [], self.site(node))

    def _string_literal(self, node: Node) -> ir.Node:
        return ir.Literal("".join(re.findall(r'"((?:\\.|[^"\\])*)"', text_of(node))), "string")

    _concatenated_string = _string_literal

    def _this(self, _: Node) -> ir.Node:
        return ir.This()

    # Operators

    def _parenthesized_expression(self, node: Node) -> ir.Node:
        inner = self.lower(node.named_children[0])
        self._mended.discard(inner)
        return inner

    def _binary_expression(self, node: Node) -> ir.Node:
        left, operator, right = node.children
        op = _WORD_OPERATORS.get(operator.type) or sys.intern(operator.type)
        if op == ">" and left.type == "binary_expression" and right.type == "parenthesized_expression":
            first = self.lower(left)
            if isinstance(first, ir.Binary) and first.op == "<":  # `get < 0 > (s)`
                call = self._call_rightmost(first.left, [first.right], ir.comma_list(self.lower(right)))
                if call is not None:
                    return call
            return self._combine(op, first, self.lower(right), self.site(operator))
        return self._combine(op, self.lower(left), self.lower(right), self.site(operator))

    _comma_expression = _binary_expression

    def _combine(self, op: str, left: ir.Node, right: ir.Node, site: Site) -> ir.Node:
        if self._mended and PRECEDENCE.get(op, 0) > PRECEDENCE["<"]:
            if left in self._mended and isinstance(left, ir.Binary):
                left.right = ir.Binary(op, left.right, right, site)
                return left
            if right in self._mended and isinstance(right, ir.Binary):
                right.left = ir.Binary(op, left, right.left, site)
                return right
        return ir.Binary(op, left, right, site)

    def _call_rightmost(self, operand: ir.Node, template_args: list[ir.Node], args: list[ir.Node]) -> ir.Node | None:
        """Turn the last name in `operand` into the template call that it begins."""
        if isinstance(operand, ir.Binary):
            right = self._call_rightmost(operand.right, template_args, args)
            return right and ir.Binary(operand.op, operand.left, right, operand.site)
        if isinstance(operand, ir.Unary):
            inner = self._call_rightmost(operand.operand, template_args, args)
            return inner and ir.Unary(operand.op, inner, operand.site)
        name = operand.member if isinstance(operand, ir.Field) else operand
        if not isinstance(name, ir.Name) or name.args is not None:
            return None
        name.args = template_args
        return ir.Call(operand, args, name.site)

    def _call_expression(self, node: Node) -> ir.Node:
        callee, args = self.lower(field(node, "function")), self.lower_all(field(node, "arguments"))
        name = callee.member if isinstance(callee, ir.Field) else callee
        if isinstance(name, ir.Name) and name.args:
            mended = self._mend_comparison(callee, name, args, field(node, "function"))
            if mended is not None:
                return mended
        if isinstance(callee, ir.Name) and callee.name == SEQUENCE and args:
            return reduce(lambda left, right: ir.Binary(",", left, right, self.site(node)), args)
        if isinstance(callee, ir.Call) and callee.args:
            config = callee.args[0]
            if isinstance(config, ir.Call) and isinstance(config.callee, ir.Name) and config.callee.name == LAUNCH:
                return ir.Call(callee.callee, args, callee.site, config.args)
        call = _call(callee, args, self.site(node))
        if type(call) is ir.Call and node.children[0].type == "parenthesized_expression":
            call.is_parenthesized = True
        return call

    def _mend_comparison(self, callee: ir.Node, name: ir.Name, args: list[ir.Node], source: Node) -> ir.Node | None:
        """`i < get<0>(s)` comes back as the template `i` with the argument `get < 0`."""
        assert name.args
        first = parent = name.args[0]
        while isinstance(first, ir.Binary) and PRECEDENCE.get(first.op, 0) < PRECEDENCE["<"]:
            parent, first = first, first.right
        if not isinstance(first, ir.Binary) or first.op != "<" or re.search(r"\([^()]*<[^>]*\)", text_of(source)):
            return None
        call = self._call_rightmost(first.left, [first.right, *name.args[1:]], args)
        if call is None:
            return None
        whole, name.args = name.args[0], None
        if parent is first:
            comparison = ir.Binary("<", callee, call, name.site)
            self._mended.add(comparison)
            return comparison
        assert isinstance(parent, ir.Binary) and isinstance(whole, ir.Binary)  # `i < n && get<0>(s)`
        parent.right = call
        leftmost = whole
        while isinstance(leftmost.left, ir.Binary) and PRECEDENCE[leftmost.left.op] < PRECEDENCE["<"]:
            leftmost = leftmost.left
        leftmost.left = ir.Binary("<", callee, leftmost.left, name.site)
        return whole

    def _argument_list(self, node: Node) -> ir.Node:
        return ir.Unmodelled("arguments", self.lower_all(node), self.site(node))

    def _field_expression(self, node: Node) -> ir.Node:
        base, operator, member = node.children
        return ir.Field(self.lower(base), self.name(member), operator.type == "->")

    def _subscript_expression(self, node: Node) -> ir.Node:
        return ir.Index(self.lower(node.children[0]), self.lower(node.children[1].named_children[0]), self.site(node))

    def _unary_expression(self, node: Node) -> ir.Node:
        first, second = node.children
        if first.is_named:
            return ir.Unary(f"p{second.type}", self.lower(first), self.site(node))
        return ir.Unary(_WORD_OPERATORS.get(first.type, first.type), self.lower(second), self.site(node))

    _pointer_expression = _update_expression = _unary_expression

    def _assignment_expression(self, node: Node) -> ir.Node:
        target, operator, value = node.children
        return ir.Assign(operator.type[:-1], self.lower(target), self.lower(value), self.site(node))

    def _conditional_expression(self, node: Node) -> ir.Node:
        condition = self.lower(field(node, "condition"))
        then = self.optional(node, "consequence") or condition
        return ir.Conditional(condition, then, self.lower(field(node, "alternative")), self.site(node))

    def _new_expression(self, node: Node) -> ir.Node:
        site, of, given = self.site(node), self.lower(field(node, "type")), node.child_by_field_name("arguments")
        placement = node.child_by_field_name("placement")
        operands = self.lower_all(placement) if placement and "nothrow" not in text_of(placement) else []
        if (extent := node.child_by_field_name("declarator")) is not None:
            return ir.Unmodelled("new", [*operands, self.lower(field(extent, "length"))], site)
        if len(operands) > 1:
            raise LoweringError(node.type)
        initializer: ir.Call | ir.Braces | None = None
        if given is not None:
            kind = ir.Braces if given.type == "initializer_list" else ir.Call
            initializer = kind(of, self.lower_all(given), site)
        return ir.New(of, initializer, next(iter(operands), None), site)

    def _delete_expression(self, node: Node) -> ir.Node:
        return ir.Unary("delete", self.lower(node.named_children[-1]), self.site(node))

    def _gnu_asm_expression(self, node: Node) -> ir.Node:
        if any(part.named_child_count for part in node.named_children if part.type.endswith("operand_list")):
            raise LoweringError(node.type)  # what it reads and writes is not followed
        return ir.Unmodelled("gnu_asm", [], self.site(node))

    def _compound_statement(self, node: Node) -> ir.Node:
        raise LoweringError(node.type)  # GNU's `({ ... })`

    def _cast_expression(self, node: Node) -> ir.Node:
        return ir.Cast(self.lower(field(node, "type")), self.lower(field(node, "value")), self.site(node))

    def _sizeof_expression(self, node: Node) -> ir.Node:
        operand = self.lower(node.named_children[0])
        if node.type == "alignof_expression":
            return ir.Sizeof("alignof", operand)
        if isinstance(operand, ir.Cast) and isinstance(operand.value, ir.Unary):  # `sizeof(T) * n`
            return ir.Binary(operand.value.op, ir.Sizeof("sizeof", operand.type), operand.value.operand, operand.site)
        return ir.Sizeof("sizeof..." if node.children[1].type == "..." else "sizeof", operand)

    _alignof_expression = _sizeof_expression

    def _parameter_pack_expansion(self, node: Node) -> ir.Node:
        return ir.Expand(self.lower(field(node, "pattern")))

    def _fold_expression(self, node: Node) -> ir.Node:
        left, right = (self.lower(side) if side.is_named else None for side in (node.children[1], node.children[-2]))
        return ir.Fold(node.children[2].type, left, right, self.site(node))

    def _initializer_list(self, node: Node) -> ir.Node:
        items = node.named_children
        if all(item.type != "initializer_pair" for item in items):
            return ir.Braces(None, [self.lower(item) for item in items], self.site(node))
        values = [self.lower(field(i, "value") if i.type == "initializer_pair" else i) for i in items]
        names = [text_of(field(i, "designator")).lstrip(". ") if i.type == "initializer_pair" else None for i in items]
        return ir.Braces(None, values, self.site(node), names)

    def _compound_literal_expression(self, node: Node) -> ir.Node:
        braces = self.lower(field(node, "value"))
        assert isinstance(braces, ir.Braces)
        braces.type, braces.site = self.lower(field(node, "type")), self.site(node)
        return braces

    def _lambda_expression(self, node: Node) -> ir.Node:
        return self.lambda_(node)


def _call(callee: ir.Node, args: list[ir.Node], site: Site) -> ir.Node:
    if isinstance(callee, ir.Name) and callee.name in _CASTS and callee.args and len(args) == 1:
        return ir.Cast(callee.args[0], args[0], site, callee.name)
    if isinstance(callee, ir.Name) and callee.name == BRACES:
        return ir.Braces(None, args, site)
    if isinstance(callee, ir.Name) and callee.name in ("sizeof", "alignof") and len(args) == 1:
        return ir.Sizeof("sizeof" if callee.name == "sizeof" else "alignof", args[0])
    return ir.Call(callee, args, site)
