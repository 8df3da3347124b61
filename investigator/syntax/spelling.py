"""Write IR back as C++ text, in one normal form whatever the source's layout."""

from collections.abc import Iterable

from investigator.syntax import ir
from investigator.syntax.operators import PRECEDENCE, TIGHTEST


def spell_all(nodes: Iterable[ir.Node]) -> str:
    return ", ".join(spell(node, 1) for node in nodes)


def spell(node: ir.Node | None, context: int = 0) -> str:
    """The text of a type or expression, parenthesized if it binds less tightly than `context`."""
    match node:
        case ir.Name():
            scope = "" if node.scope is None else f"{spell(node.scope)}::"
            return scope + node.name + ("" if node.args is None else f"<{spell_all(node.args)}>")
        case ir.Literal(type="bool"):
            return "true" if node.value else "false"
        case ir.Literal():
            return "nullptr" if node.value is None else f'"{node.value}"' if node.type == "string" else str(node.value)
        case ir.Builtin():
            return node.name
        case ir.Auto():
            return "decltype(auto)" if node.is_decltype else "auto"
        case ir.Qualified():
            return " ".join(filter(None, ("const" * node.const, node.space, spell(node.inner))))
        case ir.Pointer():
            return f"{spell(node.inner)}*"
        case ir.Reference():
            return spell(node.inner) + ("&&" if node.rvalue else "&")
        case ir.Decltype():
            return f"decltype({spell(node.operand)})"
        case ir.Index():
            return f"{spell(node.base, TIGHTEST)}[{spell(node.index)}]"
        case ir.Call():
            return f"{spell(node.callee, TIGHTEST)}({spell_all(node.args)})"
        case ir.Braces():
            return f"{spell(node.type)}{{{spell_all(node.items)}}}"
        case ir.Field():
            return spell(node.base, TIGHTEST) + ("->" if node.arrow else ".") + spell(node.member)
        case ir.This():
            return "this"
        case ir.Unary():
            operand = spell(node.operand, TIGHTEST)
            return operand + node.op[1:] if node.op[0] == "p" else node.op + operand
        case ir.Binary():
            level = PRECEDENCE.get(node.op, 0)
            text = f"{spell(node.left, level)} {node.op} {spell(node.right, level + 1)}"
            return f"({text})" if level < context else text
        case ir.Assign():
            return f"{spell(node.target)} {node.op}= {spell(node.value)}"
        case ir.Conditional():
            text = f"{spell(node.condition, 2)} ? {spell(node.then, 1)} : {spell(node.otherwise, 1)}"
            return f"({text})" if context > 1 else text
        case ir.Cast():
            return f"static_cast<{spell(node.type)}>({spell(node.value)})"
        case ir.New():
            return f"new {spell(node.initializer or node.type)}"
        case ir.Sizeof():
            return f"{node.kind}({spell(node.operand)})"
        case ir.Expand():
            return f"{spell(node.pattern)}..."
        case ir.Fold():
            return "(" + f" {node.op} ".join(filter(None, (spell(node.left), "...", spell(node.right)))) + ")"
        case ir.Lambda():
            return "[lambda]"
        case ir.Unmodelled():
            return node.what
    return ""


def spell_head(declaration: ir.Class) -> str:
    """A class's name with its specialization pattern, or with its own template parameters."""
    if declaration.pattern is not None:
        return f"{declaration.name}<{spell_all(declaration.pattern)}>"
    if declaration.template is None:
        return declaration.name
    return f"{declaration.name}<{', '.join((p.name or '_') + '...' * p.is_pack for p in declaration.template)}>"


def spell_signature(function: ir.Function) -> str:
    parameters = ", ".join(f"{spell(p.type)}{'...' * p.is_pack} {p.name}".strip() for p in function.parameters)
    return f"{spell(function.result)} {function.name}({parameters})".strip()
