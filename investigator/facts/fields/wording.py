"""Short texts for terms, close to how the source spells them."""

from collections.abc import Callable

from investigator.facts.fields.patterns import Origins
from investigator.facts.fields.words import short_name
from investigator.semantics import types
from investigator.semantics.values import Term
from investigator.syntax.operators import COMPARISONS, PRECEDENCE, TIGHTEST
from investigator.trace.terms import Terms, label_of, plain

_DEPTH = 3


class Sketch:
    """One operation on a leaf. Leaves go by their paths, and the other operands by their variables' names."""

    def __init__(self, path: str, origins: Origins) -> None:
        self.path, self.origins = path, origins
        self._is_named = False
        self._carrier = ""

    def text(self, term: Term, is_indirect: bool = False) -> str:
        text = self._of(term, 0, 0)
        if term.op in COMPARISONS and term.label:
            text = f"{term.label} = {text}"
        if is_indirect and not self._is_named:
            return f"{text}, with an offset that depends on {self.path}"
        return text if self._is_named else f"{text}, where {self._carrier or 'an operand'} comes from {self.path}"

    def _of(self, term: Term, context: int, depth: int) -> str:
        label, term = label_of(term), plain(term)
        op, args = term.op, term.args
        if term.const is not None:
            return "nullptr" if op == "null" else types.show_number(term.const, term.type)
        if op == "leaf":
            self._is_named |= term.info == self.path
            return str(term.info)
        if op in ("carried", "changed"):
            label = term.info if op == "changed" else term.info.cell.name
        is_near = op == "aggregate" or (op != "select" and any(self._is_leaf(operand) for operand in args))
        if depth > _DEPTH or op in ("carried", "changed") or (depth and (label or op == "select") and not is_near):
            if self.path in self.origins.of(term):
                self._carrier = self._carrier or label
            return label or "..."
        return self._operation(term, context, depth + 1) or label or "..."

    def _is_leaf(self, term: Term) -> bool:
        term = plain(term)
        return term.op == "leaf" and term.info == self.path

    def _operation(self, term: Term, context: int, depth: int) -> str:
        op, args = term.op, term.args
        if op in PRECEDENCE and len(args) == 2:
            level = PRECEDENCE[op]
            left, right = (TIGHTEST, TIGHTEST) if op in ("&", "|", "^", "<<", ">>") else (level, level + 1)
            text = f"{self._of(args[0], left, depth)} {op} {self._of(args[1], right, depth)}"
            return f"({text})" if level < context else text
        if op == "select":
            return "{} ? {} : {}".format(*(self._of(operand, 2, depth) for operand in args))
        if op in ("!", "~", "neg"):
            return op.replace("neg", "-") + self._of(args[0], TIGHTEST, depth)
        if op == "aggregate":
            return f"({', '.join(self._of(part, 0, depth) for part in args[:-1])})"
        if op != "call":
            return types.show(term.info) if op == "external" else str(term.info) if op == "argument" else ""
        name = term.info.name
        if name[0] == ".":
            owner = label_of(args[0]) or (_type_name(args[0].type) + "{}").replace("?{}", "(...)")
            name, args = owner + ("" if name == ".operator()" else name), args[1:]
        else:
            name = _type_name(term.type) if name == "{}" else short_name(name)
        return f"{name}({', '.join(self._of(argument, 0, depth) for argument in args)})"


def _type_name(of: types.Type) -> str:
    return of.template.name if isinstance(of, types.Class) else short_name(types.show(of))


class Renamed(Terms):
    """Texts in which some values go by other names."""

    def __init__(self, name_of: Callable[[Term], str | None]) -> None:
        super().__init__()
        self._name_of = name_of

    def _render(self, term: Term) -> tuple[str, int]:
        name = self._name_of(term)
        return super()._render(term) if name is None else (name, TIGHTEST)
