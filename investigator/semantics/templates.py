"""Bind arguments to a template's parameters, and give a template-id its meaning."""

from __future__ import annotations

from functools import partial
from typing import Any

from investigator.findings import Site
from investigator.semantics import expressions, selection, statics, types
from investigator.semantics.scopes import Declared, Scope, Template, Trait
from investigator.semantics.state import ComparedError, Evaluator, IllFormedError
from investigator.semantics.types import DEPENDENT, VAGUE, Class, Constant, Expansion, Opaque, Pack, Type, Variable
from investigator.semantics.values import Place
from investigator.syntax import ir
from investigator.vocabulary import VOCABULARY

_NO_TYPES = frozenset((Constant, Template))


def arguments_for(ev: Evaluator, template: Any, nodes: list[ir.Node], scope: Scope) -> tuple[Type, ...]:
    """A template-id's arguments. A comparison gets a stand-in as one of the types that it stands for."""
    if type(template) is Template and template.references:
        return expressions.evaluate_static(ev, nodes, scope, partial(_with_objects, template.references))  # type: ignore[no-any-return]
    if not getattr(template, "only_compares", False):
        return expressions.template_arguments(ev, nodes, scope)
    args = []
    for argument in expressions.evaluate_static(ev, nodes, scope, _compared):
        of, const, space = argument.split if type(argument) is types.Qualified else (argument, False, "")
        if type(of) is types.Basic and of.options and of not in ev.options:
            raise ComparedError(of)
        args.append(types.qualified(ev.options.get(of, of), const, space))
    return tuple(args)


def _with_objects(positions: list[int], ev: Evaluator, nodes: list[ir.Node], scope: Scope) -> tuple[Type, ...]:
    """A reference parameter gets the object, even a number whose value is known."""
    return tuple(
        expressions.object_argument(value)
        if position in positions and type(value) is Place and type(value.type) is types.Basic
        else expressions.as_argument(ev, value)
        for position, value in enumerate(expressions.arguments(ev, nodes, scope))
    )


def _compared(ev: Evaluator, nodes: list[ir.Node], scope: Scope) -> tuple[Type, ...]:
    """A number type that is spelled out only to be compared leaves no note."""
    found: tuple[Type, ...] = ()
    for node in nodes:
        named = node.inner if type(node) is ir.Qualified else node
        spelled = types.SCALARS.get(named.name) if type(named) is ir.Name else None
        is_new = spelled in types.ALIKE and spelled not in ev.notes
        found += expressions.template_arguments(ev, [node], scope)
        if is_new and ev.entities.get(named) == (spelled, {spelled}):
            ev.notes.discard(spelled)
    return found


def apply(ev: Evaluator, entity: Any, args: tuple[Type, ...], site: Site) -> Any:
    """`entity<args>`."""
    if type(entity) is Trait:
        if types.flags_of(args) & DEPENDENT:
            return ev.opaque(
                entity.qualified_name, (*args, *entity.defaults[len(args) - entity.arity.start :]), DEPENDENT
            )
        if len(args) not in entity.arity:
            raise IllFormedError(f"wrong number of arguments for {entity.qualified_name}", site, "arity")
        return entity.compute(ev, *args)
    if type(entity) is Class:  # the injected class name
        entity = entity.template
    if type(entity) is Template and entity.parameters is not None:
        return ev.remember(entity.memo, args, _instantiate, entity, args, site)
    if isinstance(entity, Variable):
        return ev.opaque("{}<" + ", ".join(["{}"] * len(args)) + ">", (entity, *args), DEPENDENT)
    if isinstance(entity, Opaque):
        if entity.args is not None:
            return ev.opaque("{}<" + ", ".join(["{}"] * len(args)) + ">", (entity, *args), VAGUE)
        is_vague = entity.is_vague or VOCABULARY.sdk.computed.search(entity.name)
        return ev.opaque(entity.name, args, VAGUE if is_vague else 0, entity.reason, entity.site)
    raise IllFormedError(
        f"{getattr(entity, 'name', 'the name')} is not a template, but has template arguments", site, "not-a-template"
    )


def _instantiate(ev: Evaluator, template: Template, args: tuple[Type, ...], site: Site) -> Any:
    declaration, scope = template.primary
    assert template.parameters is not None
    bound = bind(ev, template, args, site)
    if bound is None:  # a pack expansion meets a fixed parameter
        return (
            template.instance(args)
            if isinstance(declaration, ir.Class)
            else ev.opaque(template.qualified_name, args, DEPENDENT)
        )
    if isinstance(declaration, ir.Alias):
        named = expressions.evaluate_type(ev, declaration.type, Scope(bound, scope))
        may_fail = any(isinstance(a, Opaque) and a.name.startswith("{}::") and not a.flags & DEPENDENT for a in args)
        return ev.opaque(template.qualified_name, args, VAGUE) if named is types.VOID and may_fail else named  # void_t
    full = flatten(bound)
    if isinstance(declaration, ir.Class):
        return template.instance(full)
    if types.flags_of(full) & DEPENDENT:
        return ev.opaque(template.qualified_name, full, DEPENDENT)
    chosen = selection.choose(ev, template, full, None)
    if chosen.declaration is None:
        return ev.opaque(template.qualified_name, full, VAGUE, chosen.reason, site)
    return statics.variable(ev, chosen.declaration, chosen.scope)


def key_of(parameter: ir.TemplateParameter, index: int) -> str:
    return parameter.name or f"#{index}"


def flatten(bound: dict[str, Any]) -> tuple[Type, ...]:
    found: list[Type] = []
    for value in bound.values():
        found += value.items if type(value) is Pack else (value,)
    return tuple(found)


def positional(parameters: ir.Template, args: tuple[Type, ...]) -> dict[str, Any]:
    """Name a complete argument list."""
    return {
        key_of(p, i): Pack(args[i:]) if p.is_pack else args[i]
        for i, p in enumerate(parameters)
        if p.is_pack or i < len(args)
    }


def bind(ev: Evaluator, template: Template, args: tuple[Type, ...], site: Site) -> dict[str, Any] | None:
    """Each parameter's argument, defaults filled in and constants converted."""
    parameters = template.parameters or []
    bound: dict[str, Any] = {}
    scope = Scope(bound, template.primary.scope)
    for index, parameter in enumerate(parameters):
        if parameter.is_pack:
            bound[key_of(parameter, index)] = Pack(tuple(fit(ev, parameter, a, scope, site) for a in args[index:]))
            return bound
        if index >= len(args):
            argument = default(ev, template.declarations, index, list(bound.values()))
            if argument is None:
                raise IllFormedError(f"too few template arguments for {template.qualified_name}", site)
        elif isinstance(args[index], Expansion):
            return None
        else:
            argument = args[index]
        bound[key_of(parameter, index)] = fit(ev, parameter, argument, scope, site)
    if len(args) > len(parameters):
        raise IllFormedError(f"too many template arguments for {template.qualified_name}", site)
    return bound


def default(ev: Evaluator, declarations: list[Declared], index: int, earlier: list[Any]) -> Type | None:
    """A parameter's default, from whichever declaration gives it."""
    for declaration, scope in declarations:
        head = getattr(declaration, "template", None) or []
        if index < len(head) and head[index].default is not None:
            names = {key_of(p, i): value for i, (p, value) in enumerate(zip(head, earlier, strict=False))}
            return expressions.template_arguments(ev, [head[index].default], Scope(names, scope))[0]
    return None


def fit(ev: Evaluator, parameter: ir.TemplateParameter, argument: Type, scope: Scope, site: Site) -> Type:
    """Check an argument's kind, and convert a constant to its parameter's type."""
    if parameter.kind == "template":
        return argument.template if isinstance(argument, Class) else argument
    if parameter.kind == "type":
        if type(argument) in _NO_TYPES or (type(argument) is types.Unique and argument.payload is not None):
            raise IllFormedError(f"{types.show(argument)} is given for the type parameter {parameter.name}", site)
        return argument
    assert parameter.type is not None
    wanted = (
        None
        if isinstance(parameter.type, ir.Auto)
        else types.bare(expressions.evaluate_type(ev, parameter.type, scope))
    )
    if isinstance(argument, Constant):
        if wanted is None or wanted is argument.type:
            return argument
        value = types.wrap(argument.value, wanted)
        return argument if value is None else types.constant(value, wanted)
    if (
        isinstance(argument, types.Unique)
        and isinstance(wanted, types.Basic)
        and type(parameter.type) is not ir.Reference
    ):
        return expressions.constant_of_object(ev, argument, wanted, site)
    if not isinstance(argument, Opaque | Variable | Expansion | types.Unique):
        raise IllFormedError(f"the type {types.show(argument)} is given for the value parameter {parameter.name}", site)
    return argument
