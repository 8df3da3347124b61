"""Rewrite preprocessed Ascend C as text that tree-sitter-cpp reads correctly.

Nothing is lost that an answer needs, and no line moves. Address spaces and entry marks travel as
`alignas(mark)`, the one qualifier that the grammar lets carry a name.
"""

import re
from collections.abc import Callable

from investigator.vocabulary import VOCABULARY

LAUNCH = "__launch__"
CALL_OPERATOR = "__call_operator__"
PADDING = "__padding__"  # the name given to an unnamed bit-field
SEQUENCE = "__sequence__"  # makes a call of `(a, 0)...`, which the grammar lacks
BRACES = "__braces__"
DECLTYPE = "__decltype__"  # `__decltype__<T>` is T, where the grammar takes only a name

_KEPT = frozenset(VOCABULARY.dialect.address_spaces + VOCABULARY.dialect.entry_marks)
_DROPPED = frozenset(VOCABULARY.dialect.dropped)
_NESTED = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_QUALIFIED_TYPE = r"(?:const|alignas\(\w+\))\s[\w\s:*&()]+|[\w\s:]+[*&][*&\s]*"
_BUILTIN = r"(?:u?int\d+_t|int|long|unsigned|float|double|size_t|bool|char|short)\b"
_LONE_NAME = rf"\s*(?:::)?[A-Za-z_][\w:]*(?:<(?:[\w\s:,<>]|{_NESTED})*>[\w:]*)?\s*"
_INSTANTIATED_CLASS = r"(\s+)(?:class|struct)(\s+[\w:]+\s*<[^;{]*);"
_UNNAMED = re.compile(r"\b(?:u?int\d+_t|unsigned|int)\s*\Z")
_PLAIN_ARGUMENT = r"[^;{}()<>&|?,=]*"


def _newlines(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _qualifier(found: re.Match[str]) -> str:
    word, arguments = found[1], found[2] or ""
    if word in _KEPT:
        return f"alignas({word}{arguments})"
    return " " + _newlines(found) if word in _DROPPED else found[0]


def _attribute(found: re.Match[str]) -> str:
    return found[0] if re.search(r"packed|aligned", found[0]) else " " + _newlines(found)


def _bit_field(colon: re.Match[str]) -> str:
    is_unnamed = _UNNAMED.search(colon.string, max(colon.start() - 200, 0), colon.start())
    return f" {PADDING} :" if is_unnamed else ":"


# Each rule is tried only on a file that holds its trigger. A pattern that starts with plain text is far quicker.
_RULES: list[tuple[str, re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (trigger, re.compile(pattern), replacement)  # type: ignore[misc]
    for trigger, pattern, replacement in [
        ("aicore", r"\[\s*(?:host\s*,\s*)?aicore\s*(?:,\s*host\s*)?\]", _newlines),
        ("__", r"(__(?<!\w__)[a-zB]\w*)(\s*\([\w\s,]*\))?", _qualifier),
        ("__core_test__", r"if(?<!\wif)(?=\s*\(\s*__core_test__)", "if constexpr"),
        ("__attribute__", rf"__attribute__\s*{_NESTED}", _attribute),
        ("_Pragma", rf"_Pragma\s*{_NESTED}", _newlines),
        ("[[", r"\[\[[\w\s:,]+(?:\([^()]*\))?\]\]", _newlines),
        ("<<<", r"<<<(?<!operator<<<)([^;]*?)>>>(?=\s*\()", rf"({LAUNCH}(\1))"),
        (">>>", r">>>+", lambda found: " ".join(found[0])),
        # the grammar allows only a plain name as a type parameter's default
        ("template", rf"((?:class|typename)\b\s*\w*\s*=\s*)({_QUALIFIED_TYPE})(?=[,>])", rf"\1{DECLTYPE}<\2> "),
        ("template", r"template(?<=[.>]template)(?=\s+\w+\s*\()", ""),  # `x.template f(d)`
        # `x.f<1>(d)` would come back as two comparisons
        (">", rf"(\.(?<!\.\.)|->)(?=\s*[A-Za-z_]\w*\s*<{_PLAIN_ARGUMENT}>\s*\()", r"\1template "),
        ("operator", r"operator(\s*)\((\s*)\)", rf"{CALL_OPERATOR}\1\2"),
        ("typename", r"typename(?<!\wtypename)(?=\s+(?:::)?\w+\s*(?:::|<))", ""),
        # the grammar allows no braces as a default argument
        ("{", r"=(\s*)\{((?:[\w\s,:+*-]*\w)?\s*)\}(?=\s*[,)])", rf"=\1{BRACES}(\2)"),
        ("nullptr", r"\*(\s*=\s*nullptr\s*[,>])", r"* __unnamed__\1"),
        ("friend", r"\b((?:(?:constexpr|inline)\s+)+)friend\b", r"friend \1"),
        ("decltype", rf"decltype({_NESTED})(?=\s*[{{(])(?<!\(auto\))", rf"{DECLTYPE}<decltype\1>"),
        (")...", r"\{(?=\s*\([^;{}]*,\s*0\s*\)\s*\.\.\.)", "{" + SEQUENCE),
        (":", r":(?=\s*\d+\s*;)", _bit_field),
        ("extern", rf"extern(?<!\wextern)\s+template{_INSTANTIATED_CLASS}", _newlines),
        ("template", rf"template(?<!\wtemplate){_INSTANTIATED_CLASS}", rf"template\1void {DECLTYPE}<\2 >();"),
        ("{.", r"([{,]\s*\.\w+)(?=\s*\{)", r"\1 ="),
        # `(A) - B * C` would come back as a cast of `-B`
        (")", rf"\((?<![\w>]\()(?!{_BUILTIN})({_LONE_NAME})\)(?=\s*(?:&&|[-+*&][\s(])|[-+][\w(])", r"((\1))"),
    ]
]


def normalize(text: str) -> str:
    for trigger, pattern, replacement in _RULES:
        if trigger in text:
            text = pattern.sub(replacement, text)
    return text
