"""Generated template calls, in each place where code may stand, and specializations must parse as they were written.

    python tests/differential/angles.py [--calls 20000] [--seed 1]

The grammar cannot tell `<` from a comparison, and which reading it takes depends on the code around.
"""

import argparse
import random
import sys

from investigator.syntax import ir
from investigator.syntax.parser import ParsedFile

PLACES = [
    "@;", "if (a) { @; }", "if (a) @; else b = 1;", "x = @;", "auto x = @;", "return @;", "g(@);", "g(a, @, b);",
    "if (@) {}", "if (a && @) {}", "if (a < b && @) {}", "x = a ? @ : b;", "a ? b() : @;", "x = a + @ * 2;",
    "a || @;", "for (int i = 0; i < @; ++i) {}", "x = @ > 2;", "T x{@, a};", "T x(@);", "T x(a, @);", "x = !@;",
    "switch (a) { case 1: @; }", "while (a) { @; }", "x = v[@];", "g([&] { @; });", "x = (T)@;", "x = a << @;",
]  # fmt: skip


def template_arguments(chance, depth):
    def one():
        if depth and chance.random() < 0.45:
            name = chance.choice(["Int", "Shape", "tla::Int"]) + template_arguments(chance, depth - 1)
            return name + chance.choice(["", "", "", "", "::value", "::type"])
        return chance.choice(["256", "0", "true", "T", "N", "int", "ns::Tag"])

    return "<" + ", ".join(one() for _ in range(chance.choice([1, 1, 2, 3, 5]))) + ">"


def spelled(node):
    if isinstance(node, ir.Name):
        args = "" if node.args is None else f"<{', '.join(map(spelled, node.args))}>"
        return (f"{spelled(node.scope)}::" if node.scope else "") + node.name + args
    if isinstance(node, ir.Literal):
        return "true" if node.type == "bool" else str(node.value)
    return node.name if isinstance(node, ir.Builtin) else "?"


def targets(node):
    """The names `F` that are called below a node. `T x(F<1>(a))` keeps the call among its arguments."""
    if isinstance(node, ir.Lambda):
        node = node.function.body[1]
    if isinstance(node, ir.Switch):
        node = ir.Block([statement for _, statements in node.cases for statement in statements])
    if isinstance(node, ir.Call):
        name = node.callee.member if isinstance(node.callee, ir.Field) else node.callee
        if isinstance(name, ir.Name) and name.name == "F":
            yield spelled(ir.Name(name.name, name.site, name.args)), len(node.args)
    for child in ir.children(node):
        yield from targets(child)


def misread(count, seed):
    chance, faults = random.Random(seed), []
    for _ in range(count):
        name = "F" + template_arguments(chance, chance.randint(0, 3))
        args = chance.choice([[], ["a"], ["a"], ["1"], ["a", "b"], ["a.b"]])
        call = f"{chance.choice(['', '', '', 'ns::', 'o.', 'p->template '])}{name}({', '.join(args)})"
        statement = chance.choice(PLACES).replace("@", call)
        (function,) = ParsedFile("a.cpp", f"void f() {{ {statement} }}").declarations
        if list(targets(function.body[1])) != [(name, len(args))]:
            faults.append(statement)
    return sorted(faults, key=len)


def misread_heads(count, seed):
    """Specializations whose `enable_if` joins several traits."""
    chance, faults = random.Random(seed), []
    for _ in range(count):
        traits = [
            f"std::is{template_arguments(chance, chance.randint(0, 2))}{chance.choice(['', '', '::value'])}"
            for _ in range(chance.randint(2, 3))
        ]
        first = f"Policy{template_arguments(chance, 1)}"
        ending = chance.choice([">", ">::type"]) + chance.choice(["> {};", "> : Base<T> {};"])
        head = f"template <class T> struct S<{first}, T, std::enable_if<{chance.choice([' && ', ' || ']).join(traits)}"
        (declaration,) = ParsedFile("a.cpp", head + ending).declarations
        pattern = getattr(declaration, "pattern", None) or []
        tests = [(pattern[2].scope if pattern[2].name == "type" else pattern[2]).args[0]] if len(pattern) == 3 else []
        while tests and isinstance(tests[0], ir.Binary):
            tests[:1] = tests[0].left, tests[0].right
        if list(map(spelled, pattern[:1] + tests)) != [first, *traits]:
            faults.append(head + ending)
    return sorted(faults, key=len)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    faults = misread(options.calls, options.seed) + misread_heads(options.calls, options.seed)
    print(*faults, f"{len(faults)} of {options.calls} calls and as many heads misread", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
