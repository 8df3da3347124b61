"""Lower tree-sitter's statements to IR."""

from abc import abstractmethod

from tree_sitter import Node

from investigator.syntax import ir
from investigator.syntax.expressions import ExpressionLowering, LoweringError, field, text_of
from investigator.syntax.recovery import unparsed


class StatementLowering(ExpressionLowering):
    @abstractmethod
    def declaration(self, node: Node, is_local: bool = False) -> list[ir.Declaration]: ...

    def block(self, node: Node) -> ir.Block:
        if node.type != "compound_statement":
            return ir.Block(self.statement(node))
        return ir.Block([lowered for child in node.named_children for lowered in self.statement(child)])

    def statement(self, node: Node) -> list[ir.Node]:
        try:
            return self._statement(node)
        except (LoweringError, IndexError, ValueError):
            return [unparsed(self.site(node), text_of(node))]

    def _statement(self, node: Node) -> list[ir.Node]:
        match node.type:
            case "expression_statement":
                return list(map(_as_statement, self.lower_all(node)))
            case "compound_statement":
                return [self.block(node)]
            case "if_statement":
                setup, condition = self._condition(field(node, "condition"))
                alternative = node.child_by_field_name("alternative")
                otherwise = None if alternative is None else self.block(alternative.named_children[-1])
                is_constexpr = node.children[1].type == "constexpr"
                then = self.block(field(node, "consequence"))
                return _scoped(setup, ir.If(condition, then, otherwise, is_constexpr, self.site(node)))
            case "for_statement":
                first = node.child_by_field_name("initializer")
                setup = (
                    []
                    if first is None
                    else self.statement(first)
                    if first.type == "declaration"
                    else [self.lower(first)]
                )
                test, step = self.optional(node, "condition"), self.optional(node, "update")
                return _scoped(setup, ir.Loop(test, step, self.block(field(node, "body")), self.site(node)))
            case "while_statement":
                setup, condition = self._condition(field(node, "condition"))
                return _scoped(setup, ir.Loop(condition, None, self.block(field(node, "body")), self.site(node)))
            case "do_statement":
                body = self.block(field(node, "body"))
                return [ir.Loop(self.lower(field(node, "condition")), None, body, self.site(node), tests_first=False)]
            case "for_range_loop":
                variable = self.variable(self.specified_type(node), field(node, "declarator"), node)
                return [
                    ir.RangeLoop(
                        variable, self.lower(field(node, "right")), self.block(field(node, "body")), self.site(node)
                    )
                ]
            case "switch_statement":
                setup, subject = self._condition(field(node, "condition"))
                cases = [
                    self._case(case) for case in field(node, "body").named_children if case.type == "case_statement"
                ]
                return _scoped(setup, ir.Switch(subject, cases, self.site(node)))
            case "return_statement":
                return [ir.Jump("return", next(iter(self.lower_all(node)), None), self.site(node))]
            case "throw_statement":
                return [ir.Jump("throw", next(iter(self.lower_all(node)), None), self.site(node))]
            case "break_statement":
                return [ir.Jump("break", None, self.site(node))]
            case "continue_statement":
                return [ir.Jump("continue", None, self.site(node))]
            case "try_statement":
                handlers: list[ir.Node] = [
                    self.block(field(c, "body")) for c in node.children if c.type == "catch_clause"
                ]
                return [ir.Try(self.block(field(node, "body")), handlers, self.site(node))]
            case "labeled_statement":  # a jump may have skipped or repeated any write of the block
                skipped = ir.Unparsed("", self.site(node), text_of(node.parent or node))
                return [skipped, *self.statement(node.named_children[-1])]
            case "attributed_statement":
                return self.statement(node.named_children[-1])
            case "goto_statement" | "case_statement":  # a label below its switch's own level
                raise LoweringError(node.type)
        declared = self.declaration(node, is_local=True)
        if any(isinstance(item, ir.Namespace | ir.ExplicitInstantiation) for item in declared):
            raise LoweringError(node.type)  # neither may stand in a function
        return [*declared]

    def _case(self, node: Node) -> tuple[ir.Node | None, list[ir.Node]]:
        label = self.optional(node, "value")
        return label, [s for child in node.named_children[label is not None :] for s in self.statement(child)]

    def _condition(self, clause: Node) -> tuple[list[ir.Node], ir.Node]:
        initializer, value = clause.child_by_field_name("initializer"), field(clause, "value")
        setup = [] if initializer is None else self.statement(initializer.named_children[0])
        if value.type != "declaration":
            return setup, self.lower(value)
        variable = self.variable(self.specified_type(value), field(value, "declarator"), value)
        variable.init = self.optional(value, "value")
        return [*setup, variable], ir.Name(variable.name, variable.site)

    def variable(self, base: ir.Node, declarator: Node, owner: Node) -> ir.Variable:
        """The variable that one declarator declares, with its initializer."""
        value = declarator.child_by_field_name("value")
        declared, rest = self.declare(base, field(declarator, "declarator") if value is not None else declarator)
        variable = ir.Variable("", self.site(rest or owner), declared)
        if rest is not None and rest.type == "function_declarator":  # `T x(y);`, or a function pointer
            inner = field(rest, "declarator")
            if inner.type == "parenthesized_declarator":
                pointers, rest = self.declare(ir.Builtin("(function)"), inner)
                variable.type = (
                    ir.Index(ir.Builtin("(function)"), None, variable.site)
                    if isinstance(pointers, ir.Index)
                    else ir.Auto()
                )
            else:
                variable.arguments, rest = self.lower_all(field(rest, "parameters")), inner
        if rest is not None and rest.type == "structured_binding_declarator":
            variable.bindings = [text_of(name) for name in rest.named_children]
        elif rest is not None:
            name = self.name(rest)
            variable.name, variable.pattern, variable.qualifier = name.name, name.args, name.scope
        if value is not None and value.type == "argument_list":
            variable.arguments = self.lower_all(value)
        elif value is not None:
            variable.init = self.lower(value)
            if getattr(declared, "is_decltype", False):
                variable.init = self.unnamed(value)
            elif type(declared) is ir.Auto and value.type == "initializer_list" and value.prev_sibling != rest:
                variable.init = ir.Unmodelled("an initializer_list", self.lower_all(value), variable.site)  # `= {x}`
        return variable


def _as_statement(node: ir.Node) -> ir.Node:
    if type(node) is ir.Call:
        node.is_statement = True
    return node


def _scoped(setup: list[ir.Node], statement: ir.Node) -> list[ir.Node]:
    return [ir.Block([*setup, statement])] if setup else [statement]
