"""The structs through which an entry gets its tiling: their layout, who fills them, and where each field goes."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from investigator.facts.context import Context
from investigator.facts.fields.conditions import callers
from investigator.facts.fields.host_code import Producer, calls_in, host_code
from investigator.facts.fields.launching import Passing
from investigator.findings import Fact, Site, Tiling, TilingField, Unknown
from investigator.semantics import classes, selection, sizes, types
from investigator.semantics.state import Evaluator
from investigator.semantics.types import Class, Type
from investigator.semantics.values import Term
from investigator.syntax import ir
from investigator.syntax.spelling import spell, spell_signature
from investigator.trace.terms import plain, source_name, subterms


class Carrier(NamedTuple):
    """One struct, and the entry parameter that brings it."""

    type: Class
    variable: str
    parameter: str
    is_by_value: bool


def carriers(context: Context, passing: Passing) -> list[Carrier]:
    found: dict[str, Carrier] = {}
    for parameter, declared in passing.parameters:
        of = types.bare(declared)
        if isinstance(of, Class) and _is_struct(context.ev, of):
            found[parameter.name] = Carrier(of, parameter.name, parameter.name, True)
    outside = context.trace.outside
    values = [leaf.value for leaf in passing.leaves] + [event.subject for event in outside.branches]
    for value in values:
        for term in subterms(value) if value.args else ():
            if term.op == "load" and isinstance(term.type, Class) and _is_struct(context.ev, term.type):
                name = source_name(term)
                pointer = next((t.info for t in subterms(term.args[0]) if t.op == "argument"), None)
                if name and pointer:
                    found.setdefault(name, Carrier(term.type, name, pointer, False))
    loaded = {carrier.parameter for carrier in found.values()}
    for parameter, declared in passing.parameters:
        of = types.bare(declared)
        to = types.bare(of.to) if isinstance(of, types.Pointer) else None
        if parameter.name not in loaded and isinstance(to, Class) and _is_struct(context.ev, to):
            found[parameter.name] = Carrier(to, parameter.name, parameter.name, False)
    return list(found.values())


def _is_struct(ev: Evaluator, cls: Class) -> bool:
    is_own = not (cls.template.is_prelude or cls.template.is_api)
    return is_own and selection.select(ev, cls).declaration is not None and bool(classes.layout(ev, cls).by_key)


def derive(context: Context, passing: Passing, found: list[Carrier], used: set[str]) -> Iterator[Fact]:
    for carrier in found:
        cls, host = carrier.type, host_code(context, carrier.type)
        site = selection.select(context.ev, cls).declaration.site
        if ("slots", cls) not in context.shared:
            context.shared["slots", cls] = list(_slots(context.ev, cls, "", 0))
        in_grid = _in_grid(passing, carrier, host.grids)
        by_source = _destinations(passing, carrier, used)
        is_followed = bool(passing.leaves)
        fields = []
        for slot in context.shared["slots", cls]:
            wholes = _wholes(slot.name)
            writes = sorted({site for name in wholes for site in host.writes.get(name, ())})
            places = [place for name in wholes for place in by_source.get(name, ())]
            places += ["launch"] * (slot.name in in_grid) + ["entry"] * (not is_followed)
            fields.append(
                structs.replace(slot, host_assignments=tuple(writes), destinations=tuple(dict.fromkeys(places)))
            )
        entries = _host_entries(context, passing, carrier, host.producers)
        size = sizes.measure(context.ev, cls).size
        signature, entry_site = (
            (_signature(entries[0]), entries[0].declaration.site) if len(entries) == 1 else (None, None)
        )
        yield Tiling(types.show(cls), carrier.variable, site, size, tuple(fields), signature, entry_site)
        if len(entries) > 1:
            reason = f"several host functions fill {carrier.variable}, and which is its tiling entry is not settled"
            yield Unknown("tiling_flow", reason, tuple(producer.declaration.site for producer in entries))
        if size is None:
            reason = f"the layout of {types.show(cls)} is not settled: a field or base has no known size"
            yield Unknown("tiling_flow", reason, (site,))
        if not is_followed:
            reason = f"the fields of {carrier.variable} were not followed beyond the entry: no Params was identified"
            yield Unknown("tiling_flow", reason, (site,))


def _slots(ev: Evaluator, cls: Class, prefix: str, start: int | None) -> Iterator[TilingField]:
    """The fields in order, with those of nested structs in their place."""
    offsets = sizes.measure(ev, cls).offsets
    for key, info in classes.layout(ev, cls).by_key.items():
        of: Type = types.bare(info.type)
        offset = start + offsets[key] if start is not None and key in offsets else None
        declaration = info.declaration
        if declaration is None:
            continue
        init = declaration.init
        if isinstance(of, Class) and _is_struct(ev, of):
            inner = _slots(ev, of, f"{prefix}{key}.", offset)
            is_overridden = init is not None and getattr(init, "items", True)
            yield from (
                structs.replace(s, default=f"as in {key} = {spell(init)}") if is_overridden else s for s in inner
            )
            continue
        if isinstance(init, ir.Braces) and len(init.items) == 1 and isinstance(of, types.Basic | types.Enum):
            init = init.items[0]
        yield TilingField(
            prefix + key, types.show(info.type), offset, spell(init) if init else None, declaration.site, (), ()
        )


def _wholes(name: str) -> list[str]:
    """A field, and each struct that holds it; the outermost has no name."""
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), -1, -1)]


def _destinations(passing: Passing, carrier: Carrier, used: set[str]) -> dict[str, list[str]]:
    """By field, where it goes. What is given for a struct holds for each of its fields."""
    found: dict[str, list[str]] = {}
    sources = [*passing.lands_in.items(), *((source, {"entry": None}) for source in sorted(used))]
    for source, places in sources:
        head, _, rest = source.partition("[")[0].partition(".")
        if head == carrier.variable or (source == carrier.parameter and "entry" not in places):
            found.setdefault(rest, []).extend(places)
    return found


def _in_grid(passing: Passing, carrier: Carrier, by_site: dict[Site, list[str]]) -> set[str]:
    """The fields whose host value also gives the grid size."""
    names: set[str] = set()
    for binding in passing.bindings:
        names.update(by_site.get(binding.launch.sites[0], ()))
        for grid in binding.launch.config[:1]:
            name = binding.name_of(grid) or ""
            names.update([name.partition(".")[2]] if name.startswith(f"{carrier.variable}.") else ())
    return names


def _host_entries(context: Context, passing: Passing, carrier: Carrier, producers: list[Producer]) -> list[Producer]:
    """The functions that fill the struct and that the launching code itself calls."""
    found: dict[Producer, None] = {}
    for binding in passing.bindings if producers else ():
        launching = [frame.function.declaration for frame in callers(binding.launch.frame) if frame.function]
        calls = [call for declaration in launching for call in calls_in(declaration)]
        called = [
            producer
            for producer in producers
            if producer.declaration not in launching and any(_may_call(call, producer.declaration) for call in calls)
        ]
        writers = _writers(binding.values.get(carrier.parameter)) if len(called) > 1 else []
        seen = [producer for producer in called if any(producer.name in writer.split() for writer in writers)]
        found.update(dict.fromkeys(seen or called))
    return list(found)


def _may_call(call: ir.Call, function: ir.Function) -> bool:
    named = call.callee.member if isinstance(call.callee, ir.Field) else call.callee
    if getattr(named, "name", None) != function.name:
        return False
    return sum(p.default is None for p in function.parameters) <= len(call.args) <= len(function.parameters)


def _writers(value: Term | None) -> list[str]:
    """What the walk of the host code says last wrote or returned a value."""
    value = value and plain(value)
    parts = () if value is None else value.args[:-1] if value.op == "aggregate" else (value,)
    return [
        term.info.name if term.op == "call" else term.info[1]
        for term in map(plain, parts)
        if term.op == "call" or (term.op == "unknown" and isinstance(term.info, tuple))
    ]


def _signature(producer: Producer) -> str:
    name = producer.declaration.name
    return spell_signature(producer.declaration).replace(f" {name}(", f" {producer.name}(", 1)
