"""Turn the declarations of one name, in a namespace, class or block, into the entity that it denotes."""

from __future__ import annotations

from typing import Any

from investigator.semantics import expressions, names, patterns, statics, types
from investigator.semantics import overloads as resolution
from investigator.semantics.scopes import (
    PRELUDE_PATH,
    Callee,
    Declared,
    Function,
    Overloads,
    Scope,
    Template,
    qualified_name,
)
from investigator.semantics.state import Evaluator, IllFormedError
from investigator.semantics.types import Class
from investigator.semantics.values import Term, number
from investigator.syntax import ir
from investigator.syntax.spelling import spell

_WIDER = [types.SCALARS[name] for name in ("uint32_t", "uint64_t", "int64_t")]  # for an enum that outgrows int


def build(ev: Evaluator, name: str, declared: list[Declared], owner: Class | None, memo: dict[Any, Any]) -> Any:
    first, scope = declared[0]
    if len(declared) == 1 and type(first) in (ir.Alias, ir.Variable) and first.template is None:
        return _plain(ev, name, first, scope)
    if any(type(entry.declaration) is ir.Function for entry in declared):
        return _overloads(ev, name, declared, owner)
    return _among_several(ev, name, declared, memo)


def _among_several(ev: Evaluator, name: str, declared: list[Declared], memo: dict[Any, Any]) -> Any:
    own = [d for d in declared if d.declaration.site.path != PRELUDE_PATH]
    if own and len(own) < len(declared) and any(getattr(d.declaration, "pattern", None) is None for d in own):
        declared = own  # the checkout's own declaration replaces the prelude's
    primaries = [d for d in declared if getattr(d.declaration, "pattern", None) is None]
    readable = [d for d in primaries if not isinstance(d.declaration, ir.Unparsed)]
    if not readable:
        if primaries:
            return _unread(ev, name, primaries[0].declaration)
        return ev.opaque(qualified_name(name, declared[0].scope))  # only specializations of an outside template
    defined = [d for d in readable if _is_definition(d.declaration, name)] or readable
    chosen = next((d for d in defined if getattr(d.declaration, "owner_templates", ()) == [[]]), defined[0])
    declaration, scope = chosen
    if isinstance(declaration, ir.Class) or getattr(declaration, "template", None) is not None:
        template = Template(chosen, declared)
        ev.templates.append(template)
        return template if template.parameters is not None else template.instance(())
    if isinstance(declaration, ir.Enum):
        enum = ev.remember(memo, declaration, enumeration, declaration, scope)
        return enum if name == declaration.name else enum.enumerators[name]
    if isinstance(declaration, ir.Using):
        return _used(ev, name, readable)
    return _plain(ev, name, declaration, scope)


def _plain(ev: Evaluator, name: str, declaration: ir.Alias | ir.Variable, scope: Scope) -> Any:
    """An alias or a variable that is no template."""
    try:
        if isinstance(declaration, ir.Alias):
            return expressions.evaluate_static(ev, declaration.type, scope)
        return statics.variable(ev, declaration, scope)
    except IllFormedError as error:
        if error.code == "cycle" or declaration.site.path == PRELUDE_PATH:
            raise
        return ev.undecided(name, f"{name} is ill-formed: {error.reason}", error.site or declaration.site)


def _unread(ev: Evaluator, name: str, region: ir.Unparsed) -> Any:
    return ev.undecided(name, f"{name} is declared in a region of {region.site.path} that does not parse", region.site)


def _is_definition(declaration: ir.Declaration, name: str) -> bool:
    if isinstance(declaration, ir.Class):
        return declaration.lower_members is not None
    if isinstance(declaration, ir.Enum):
        return bool(declaration.enumerators)
    if isinstance(declaration, ir.Alias):  # not `typedef struct A A;`
        return not (isinstance(declaration.type, ir.Name) and spell(declaration.type) == name)
    return isinstance(declaration, ir.Variable) and (declaration.init is not None or declaration.arguments is not None)


def _used(ev: Evaluator, name: str, usings: list[Declared]) -> Any:
    targets = [
        names.entity_named(ev, d.declaration.target, d.scope) for d in usings if isinstance(d.declaration, ir.Using)
    ]
    sets = [t.overloads if isinstance(t, Callee) else t for t in targets if isinstance(t, Callee | Overloads)]
    return join(name, sets) if sets else targets[0] if targets else None


def join(name: str, sets: list[Overloads]) -> Overloads:
    if len(sets) == 1:
        return sets[0]
    functions = list(dict.fromkeys(function for overloads in sets for function in overloads.functions))
    return Overloads(name, functions, next((s.builtin for s in sets if s.builtin), ""), any(s.unread for s in sets))


def _overloads(ev: Evaluator, name: str, declared: list[Declared], owner: Class | None) -> Overloads:
    overloads, has_using = Overloads(name, []), False
    for entry in declared:
        declaration = entry.declaration
        if isinstance(declaration, ir.Unparsed):
            overloads.unread = True
        elif not isinstance(declaration, ir.Function):
            has_using = True
        elif declaration.site.path == PRELUDE_PATH and declaration.lower_body is None:
            overloads.builtin = qualified_name(name, entry.scope)
        elif declaration.template == []:
            for function in resolution.specialized_by(ev, overloads.functions, entry):
                function.specializations.append(entry)
        else:
            _add(ev, overloads.functions, entry, owner)
    used = _used(ev, name, declared) if has_using and name != ir.CONSTRUCTOR else None
    if isinstance(used, Overloads):
        hidden = {_spelled(f.declaration) for f in overloads.functions} if owner else set()
        overloads.functions += [f for f in used.functions if _spelled(f.declaration) not in hidden]
        overloads.builtin = overloads.builtin or used.builtin
    return overloads


def _shape(function: ir.Function) -> tuple[Any, ...]:
    return len(function.parameters), tuple(p.kind for p in function.template or ()), "const" in function.marks


def _spelled(function: ir.Function) -> tuple[Any, ...]:
    heads = tuple(spell(p.type) for p in function.template or ())
    return _shape(function), heads, tuple(spell(p.type) for p in function.parameters), spell(function.result)


def _add(ev: Evaluator, functions: list[Function], entry: Declared, owner: Class | None) -> None:
    """Add a declaration as a new function, or to the one that it declares again."""
    declaration = entry.declaration
    is_outside = owner is not None and declaration.qualifier is not None
    if owner is None or is_outside:
        is_explicit = is_outside and not all(declaration.owner_templates)
        open_ones = [
            f for f in functions
            if _shape(f.declaration) == _shape(declaration)
            and (is_explicit or f.declaration.lower_body is None or declaration.lower_body is None)
        ]  # fmt: skip
        if not (is_outside and len(open_ones) == 1):
            alike = [f for f in open_ones if _spelled(f.declaration) == _spelled(declaration)]
            open_ones = alike or [f for f in open_ones if patterns.same_signature(ev, f.declarations[0], entry)]
        if open_ones:
            open_ones[0].redeclare(entry)
        if open_ones or is_outside:
            return
    functions.append(Function(entry, owner))


def enumeration(ev: Evaluator, declaration: ir.Enum, scope: Scope) -> types.Enum:
    base = declaration.base and types.bare(expressions.evaluate_type(ev, declaration.base, scope))
    is_fixed = base is not None or declaration.is_scoped
    enum = types.Enum(declaration, scope, qualified_name(declaration.name, scope), base or types.INT)
    inner = Scope({declaration.name: enum}, scope)
    following: Term = number(0, enum.underlying)
    values = []
    for name, initializer in declaration.enumerators:
        value = following if initializer is None else expressions.evaluate_constant(ev, initializer, inner)
        if value.const is None:
            inner.names[name] = enum.enumerators[name] = following = Term("cast", enum, (value,))
            continue
        values.append(value.const)
        if not is_fixed and types.wrap(value.const, enum.underlying) != value.const:
            enum.underlying = next((of for of in _WIDER if all(types.wrap(v, of) == v for v in values)), _WIDER[-1])
        inner.names[name] = number(value.const, enum.underlying, name)
        enum.enumerators[name] = number(value.const, enum, name)
        following = number(value.const + 1, enum.underlying)
    return enum
