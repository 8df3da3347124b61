"""The launch ABI: each entry parameter beside its launch argument and its use on the device."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import astuple

from investigator.facts.context import Context, in_checkout
from investigator.facts.fields import patterns
from investigator.facts.fields.host_code import calls_in
from investigator.facts.fields.launching import Passing
from investigator.facts.fields.tilings import Carrier
from investigator.facts.fields.words import WORDS, meaning
from investigator.facts.movement.operands import operands_of
from investigator.findings import AbiElement, Fact, Limit, Site, Unknown
from investigator.semantics import sizes, types
from investigator.syntax import ir
from investigator.syntax.spelling import spell
from investigator.trace.launches import Launch
from investigator.trace.terms import label_of, plain, source_name

_MOST_PATHS = 6
_LONGEST_GRID = 120


class _Written(NamedTuple):
    """A launch in the words of the source."""

    grid: str
    arguments: tuple[str, ...]
    site: Site | None


def derive(
    context: Context,
    passing: Passing,
    tilings: list[Carrier],
    used: set[str],
    limits: list[Limit],
    null_tests: dict[str, list[Site]],
) -> Iterator[Fact]:
    written = [_as_written(context, binding.launch) for binding in passing.bindings]
    launch_sites = tuple(dict.fromkeys(launch.site for launch in written if launch.site))
    carried = {carrier.parameter: carrier for carrier in tilings}
    operands = operands_of(context).by_path
    for position, (parameter, declared) in enumerate(passing.parameters):
        name, of = parameter.name, types.bare(declared)
        paths = list(passing.lands_in.get(name, ()))
        is_data = isinstance(of, types.Pointer) and name not in carried
        direction, null_meaning = "input", ""
        tests: tuple[Site, ...] = ()
        if is_data:
            directions = {operands[path].direction for path in paths if path in operands} - {"unknown"}
            direction = "input_output" if len(directions) > 1 else next(iter(directions), "unknown")
            tests = tuple(dict.fromkeys(site for key in (name, *paths) for site in null_tests.get(key, ())))
            null_meaning = _null_meaning(name, paths, tests, limits)
        yield AbiElement(
            "parameter",
            name or f"#{position}",
            parameter.site,
            position,
            types.show(declared),
            " or ".join(dict.fromkeys(text for launch in written for text in launch.arguments[position:][:1])),
            _device_use(name, paths, carried.get(name), passing, used),
            direction,
            null_meaning,
            (*launch_sites, *tests[:1]),
        )
        if name in carried:
            yield _tiling(context, carried[name], parameter.site, position)
        if is_data and (scratch := [p for p in paths if p in operands and operands[p].role == "workspace"]):
            use = f"the kernel writes it and reads it back, as {', '.join(scratch)}"
            yield AbiElement("workspace", name, parameter.site, position, device_use=use, direction=direction)
    yield from _loose_tiling(context, passing, tilings)
    yield from _system_workspace(context)
    yield from _grids(context, passing, written)
    yield from _task_type(context)


def _as_written(context: Context, launch: Launch) -> _Written:
    """Launches of one entry that read the same are cited at the first of them, so that they make one row."""
    entry = context.trace.entry.function
    if ("launches as written", entry) not in context.shared:
        every = [
            other
            for instance, group in context.shared["launches"].by_instance.items()
            for other in (group if instance.function is entry else ())
        ]
        by_site = {other.sites[0]: other for other in every}
        spelled = [_spelled(context, by_site[site]) for site in sorted(by_site)]
        first = {written[:2]: written for written in reversed(spelled) if written}
        context.shared["launches as written", entry] = {w.site: first[w[:2]] for w in spelled if w}
    found: _Written | None = context.shared["launches as written", entry].get(launch.sites[0])
    if found is not None:
        return found
    grid, arguments = ([label_of(t) or context.terms.text(t) for t in terms] for terms in (launch.config, launch.args))
    return _Written("".join(grid[:1]), tuple(arguments), next(filter(in_checkout, launch.sites), None))


def _spelled(context: Context, launch: Launch) -> _Written | None:
    """None where the text does not line up with the values: a pack, or a macro that hides several launches."""
    function, site = launch.frame.function, launch.sites[0]
    spellings = {
        tuple(map(spell, nodes))
        for call in (calls_in(function.declaration) if function and in_checkout(site) else ())
        if call.site == site and len(nodes := _launched(call)) == len(launch.args) + 1
        if not any(isinstance(node, ir.Expand) for node in nodes)
    }
    return next((_Written(texts[0], texts[1:], site) for texts in spellings if len(spellings) == 1), None)


def _launched(call: ir.Call) -> list[ir.Node]:
    if call.launch:
        return [call.launch[0], *call.args]
    return call.args[1:] if getattr(call.callee, "name", "") == "__launch" else []


def _device_use(name: str, paths: list[str], carrier: Carrier | None, passing: Passing, used: set[str]) -> str:
    if carrier is not None:
        return f"carries the tiling data {carrier.variable}"
    paths = paths or [p for source, own in passing.lands_in.items() if source.startswith(f"{name}[") for p in own]
    if paths:
        more = f" and {len(paths) - _MOST_PATHS} more" if len(paths) > _MOST_PATHS else ""
        return f"lands in {', '.join(paths[:_MOST_PATHS])}{more}"
    if not passing.leaves:
        return "unknown: the kernel's Params were not identified"
    return "used outside Params" if name in used else "does not reach Params"


def find_null_tests(context: Context) -> dict[str, list[Site]]:
    """By leaf or entry argument, where device code branches on whether it is null."""
    found: dict[str, list[Site]] = {}
    origins = patterns.Origins()
    for event in (*context.trace.outside.branches, *context.run.branches):
        pending = [] if event.guard.dead or not in_checkout(event.site) else [event.subject]
        while pending:
            term = plain(pending.pop())
            if term.op in ("!", "&&", "||") or (term.op in ("==", "!=") and any(a.const == 0 for a in term.args)):
                pending += term.args
            elif patterns.is_pointer(term):
                for key in (term.info,) if term.op == "argument" else origins.of(term):
                    found.setdefault(key, []).append(event.site)
    return found


def _null_meaning(name: str, paths: list[str], tests: tuple[Site, ...], limits: list[Limit]) -> str:
    needs = {f"{key} != nullptr" for key in (name, *paths)} | {name, *paths}
    refusal = next((limit for limit in limits if limit.predicate in needs and not limit.when), None)
    if refusal is not None:
        return f"refused: {refusal.statement}"
    return "device code tests it, and takes another branch" if tests else ""


def _tiling(context: Context, carrier: Carrier, site: Site, position: int) -> AbiElement:
    size = sizes.measure(context.ev, carrier.type).size
    how = "passed by value" if carrier.is_by_value else f"read from memory through {carrier.parameter}"
    use = how + (f", {size} bytes" if size else "")
    return AbiElement("tiling", carrier.variable, site, position, types.show(carrier.type), "", use, "input")


def _loose_tiling(context: Context, passing: Passing, tilings: list[Carrier]) -> Iterator[AbiElement]:
    names = [
        parameter.name
        for parameter, of in passing.parameters
        if isinstance(types.bare(of), types.Basic | types.Enum) and parameter.name in passing.lands_in
    ]
    if names and not tilings:
        site = context.trace.entry.declaration.site
        yield AbiElement("tiling", ", ".join(names), site, device_use="passed as scalar arguments", direction="input")


def _system_workspace(context: Context) -> Iterator[AbiElement]:
    for call, site, guard, *_ in map(astuple, context.trace.outside.calls):
        if meaning(call) == "workspace" and call.args and not guard.dead and in_checkout(site):
            name = source_name(call.args[0]) or context.terms.text(call.args[0])
            yield AbiElement("workspace", name, site, device_use=f"given to {call.info.name}")


def _grids(context: Context, passing: Passing, written: list[_Written]) -> Iterator[AbiElement]:
    for binding, launch in zip(passing.bindings, written, strict=True):
        for grid in binding.launch.config[:1]:
            inner = plain(grid)
            if name := binding.name_of(grid):
                origin = f"the value that the entry also gets as {name}"
            elif inner.const is not None:
                origin = f"the constant {types.show_number(inner.const, inner.type)}"
            elif inner.op in ("unknown", "argument") or len(text := context.terms.text(grid)) > _LONGEST_GRID:
                origin = "a value of the host code"
            else:
                origin = f"computed on the host as {text}"
            if launch.site is not None:
                yield AbiElement("grid", "grid size", launch.site, launch_argument=launch.grid, device_use=origin)


def _task_type(context: Context) -> Iterator[Fact]:
    entry = context.trace.entry
    found = [
        AbiElement("task_type", mark, entry.declaration.site, device_use=WORDS.task_marks[mark.partition("(")[0]])
        for mark in sorted(entry.function.marks)
        if mark.partition("(")[0] in WORDS.task_marks
    ]
    for call, site, guard, *_ in map(astuple, context.trace.outside.calls):
        if meaning(call) == "task_type" and call.args and not guard.dead and in_checkout(site):
            name, use = context.terms.text(call.args[0]), f"set by {call.info.name}"
            found.append(AbiElement("task_type", name, site, device_use=use, when=context.terms.when(guard)))
    yield from found
    if not found:
        reason = "the entry states no task type, so the build decides which cores run it"
        yield Unknown("kernel_abi", reason, (entry.declaration.site,))
