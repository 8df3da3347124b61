"""Which overload and which routing specialization each Tensor API call reaches."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import astuple

from investigator.facts.choices import head_of
from investigator.facts.context import Context, in_checkout, symbol_of
from investigator.facts.movement.flow import ApiUse, Flow
from investigator.facts.movement.names import NAMES, folded, name_of
from investigator.facts.movement.views import Views
from investigator.findings import ApiCall, Fact, Limit, Site, Unknown
from investigator.semantics import selection, types
from investigator.semantics.state import Assertion
from investigator.semantics.types import Class
from investigator.semantics.values import Summary
from investigator.syntax import ir
from investigator.syntax.spelling import spell

ABSENT = "the Tensor API submodule is not in the checkout, so no call's overload or routing can be read"


class Route(NamedTuple):
    status: Literal["routed", "rejected", "unknown"]
    text: str = ""
    site: Site | None = None
    reason: str = ""
    refusal: Limit | None = None


def derive(flow: Flow) -> Iterator[Fact]:
    context = flow.context
    routed = [(use, _routes(context, use)) for use in flow.api_uses]
    routed += [(use, []) for use in flow.idle_uses if len(flow.cores) > 1]
    settled = {use.event.site for use, routes in routed if routes}
    absent: Site | None = None
    for use, routes in routed:
        call, site, guard, frame, core = astuple(use.event)
        if not routes and site not in settled:
            routes = [
                Route("unknown", reason=f"on the {core} core this operation does nothing, so it names no routing")
            ]
        overload = call.info.function.declaration.site if call.info.function else None
        for route in routes:
            if (flow.terms.is_dead(guard) and route.status != "rejected") or not in_checkout(site):
                continue
            arguments, when = _arguments(use), flow.conditions.when(guard)
            yield ApiCall(
                symbol_of(frame),
                call.info.name.lstrip("."),
                types.show(use.atom.operation) if use.atom else "",
                site,
                arguments,
                _effect(use),
                route.status,
                overload,
                route.text,
                route.site,
                route.reason,
                when=when,
            )
            if route.refusal:
                yield route.refusal
            if route.reason is ABSENT:
                absent = min(absent or site, site)
    if absent:
        yield Unknown("api_routing", ABSENT, (absent,))


def _routes(context: Context, use: ApiUse) -> list[Route]:
    info = use.event.subject.info
    if info.function is None:
        operation = use.atom.operation if use.atom else None
        has_api = isinstance(operation, Class) and operation.template.is_api
        return [Route("unknown", reason="its overload is undecided" if has_api else ABSENT)]
    if info.summary is None:
        return [Route("unknown", reason="its definition is not in the checkout")]
    key = (Route, info.function, use.event.core)
    if key not in context.shared:
        context.shared[key] = _read_notes(context, use, info.summary)
    found: list[Route] = context.shared[key]
    return found


def _read_notes(context: Context, use: ApiUse, summary: Summary) -> list[Route]:
    named = sorted((note for note in summary.notes if isinstance(note, Class)), key=types.show)
    chosen = [(cls, selection.select(context.ev, cls).declaration) for cls in named]
    rows = [(cls, row) for cls, row in chosen if not NAMES.traits.search(folded(cls.template.name))]
    operation = use.atom.operation if use.atom else None
    if isinstance(operation, Class) and not operation.template.is_api:
        home = named[0].template.primary.declaration.site.path if named else ""
        rows = [(cls, row) for cls, row in chosen if cls.args[:1] == (operation,) and row.site.path != home] or rows
    assertions = sorted((n for n in summary.notes if isinstance(n, Assertion)), key=lambda a: a.declaration.site)
    failed = [assertion for assertion in assertions if assertion.holds is False]
    if rows:
        return list(dict.fromkeys(_route(context, cls, row, assertions) for cls, row in rows))
    if failed:
        return [_rejected("", None, f"{name_of(operation) if operation else 'it'} is refused", failed[0])]
    vague = [a.type for a in use.event.subject.args if a.type.flags & types.VAGUE]
    cause = f": {types.why_undecided(vague[0])}" if vague else ""
    return [Route("unknown", reason=f"no routing specialization could be chosen{cause}")]


def _route(context: Context, cls: Class, row: ir.Class, assertions: list[Assertion]) -> Route:
    routines = [spell(member.type) for member in row.by_name.get("type", ()) if isinstance(member, ir.Alias)]
    text = " -> ".join([head_of(row), *routines])
    is_default = row.pattern is None
    if failed := [assertion for assertion in assertions if assertion.holds is False]:
        cause = "has no specialization, and its default fails" if is_default else "refuses these arguments"
        return _rejected(text, row.site, f"{types.show(cls)} {cause}", failed[0])
    if is_default and any(a.holds is None and a.declaration.site.path == row.site.path for a in assertions):
        return Route("unknown", text, None, f"{types.show(cls)} has no specialization, and its default may fail")
    return Route("routed", text, row.site)


def _rejected(text: str, site: Site | None, cause: str, assertion: Assertion) -> Route:
    declaration = assertion.declaration
    condition = spell(declaration.condition)
    reason = f"{cause}: {declaration.message or condition}"
    return Route(
        "rejected", text, site, reason, Limit("explicit_rejection", "routing", reason, condition, declaration.site)
    )


def _is_mmad(use: ApiUse) -> bool:
    return use.atom.is_mmad if use.atom else "mmad" in folded(use.event.subject.info.name)


def _form(views: Views) -> str:
    forms = (f"{v.memory} {v.layout.pattern.name if v.layout.pattern else ''} {v.dtype}" for v in views)
    return " or ".join(dict.fromkeys(form.replace("  ", " ").strip() for form in forms))


def _arguments(use: ApiUse) -> str:
    names = ("c", "a", "b", "bias") if _is_mmad(use) else ("dst", "src", "scale")
    return "; ".join([f"{name}: {_form(views)}" for name, views in zip(names, use.tensors, strict=False) if views])


def _effect(use: ApiUse) -> str:
    if use.atom and use.atom.ends:
        return " -> ".join(use.atom.ends)
    target, *sources = [views[0].memory if views else "" for views in use.tensors] or [""]
    if not target or not sources or not sources[0]:
        return ""
    if _is_mmad(use):
        return f"{' + '.join([' x '.join(sources[:2]), *filter(None, sources[2:])])} -> {target}"
    return f"{sources[0]} -> {target}"
