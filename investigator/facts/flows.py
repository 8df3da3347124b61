"""Where each tiling field and argument lands in Params, and who reads it."""

from collections.abc import Iterator

from msgspec.structs import astuple

from investigator.facts.context import Context, in_checkout, symbol_of
from investigator.findings import Call, Constant, Fact, Field, Mapping, Read, Unknown
from investigator.semantics import types
from investigator.semantics.values import Cell, Term
from investigator.trace.events import Leaf
from investigator.trace.terms import Terms, operands, plain, source_name, subterms
from investigator.trace.walk import acting_class

MAX_NESTED_CONDITIONS = 6  # deeper choices are shown as one expression
_INEXACT = {"changed": "it is worked out in a loop", "element": "it is read from an array at an unknown index"}


def derive(context: Context) -> list[Fact]:
    return [*_fields(context), *context.of_the_run(_all_reads), *_calls(context), *_unknowns(context)]


def _all_reads(context: Context) -> list[Fact]:
    return list(dict.fromkeys([*_reads(context), *_indirect_reads(context)]))


def _fields(context: Context) -> Iterator[Fact]:
    run = context.run
    positions: dict[str, int] = {}
    for leaf in run.leaves:
        position = positions.setdefault(leaf.path, len(positions))
        yield Field(
            leaf.path, types.show(leaf.type), leaf.declared_at if in_checkout(leaf.declared_at) else None, position
        )
        if not leaf.guard.dead:
            yield from _origins(context.terms, leaf, leaf.value, "")


def _origins(terms: Terms, leaf: Leaf, value: Term, when: str, depth: int = 0) -> Iterator[Fact]:
    """A row per source of one leaf; a value chosen by an `if` gets the rows of each arm."""
    while (inner := plain(value)).op == "leaf":
        value = inner.args[0]
    expression, value = value, inner
    site = leaf.written_at if in_checkout(leaf.written_at) else None
    if value.op == "select":
        condition, then, otherwise = value.args
        decided = terms.known(condition)
        is_flag = terms.known(then) is not None and terms.known(otherwise) is not None
        if decided is not None:
            yield from _origins(terms, leaf, then if decided else otherwise, when, depth)
            return
        if not value.info and not is_flag and depth < MAX_NESTED_CONDITIONS and not _why_lost(condition):
            for arm, test in ((then, condition), (otherwise, Term("!", types.BOOL, (condition,)))):
                yield from _origins(terms, leaf, arm, " && ".join(filter(None, (when, terms.text(test, 3)))), depth + 1)
            return
    sources = sources_of(terms, value)
    for source in sources:
        yield Mapping(leaf.path, source, terms.text(expression), (site,) if site else (), when=when)
    lost = _why_lost(value)
    if lost:
        yield Unknown(
            "tiling_flow",
            f"its value could not be followed in full: {lost}",
            (site,) if site else (),
            leaf.path,
            when=when,
        )
    elif not sources and value.op == "uninitialized":
        yield Constant(leaf.path, "", "uninitialized", None, when=when)
    elif not sources:
        is_zeroed = value.op == "zero" or value.info == "zeroed"
        is_fixed = terms.known(value) is not None or value.op in ("external", "zero")
        origin = (
            "zeroed"
            if is_zeroed
            else "member_default"
            if site == leaf.declared_at
            else "passed"
            if is_fixed
            else "computed"
        )
        yield Constant(leaf.path, terms.text(value), origin, site, when=when)  # type: ignore[arg-type]


def _why_lost(value: Term) -> str:
    """Why a value may depend on more than its term shows; nothing if it does not."""
    for term in subterms(value, lambda _: False):
        if term.op == "unknown":
            return str(term.info[1] if isinstance(term.info, tuple) else term.info)
        if term.op in _INEXACT:
            return _INEXACT[term.op]
    return ""


def sources_of(terms: Terms, value: Term) -> list[str]:
    """The entry arguments and tiling fields that a value is computed from."""
    found, pending, seen = set(), [value], {value}
    while pending:
        term = pending.pop()
        name = source_name(term)
        inner = operands(term)
        if name is not None:
            found.add(name)
            continue
        if term.op == "select" and terms.known(inner[0]) is not None:
            inner = (inner[1] if terms.known(inner[0]) else inner[2],)
        elif term.op == "aggregate" and len(inner) > 1:
            inner = inner[:-1]
        pending += [operand for operand in inner if operand not in seen]
        seen.update(inner)
    return sorted(found)


def _reads(context: Context) -> Iterator[Fact]:
    run, terms = context.run, context.terms
    live: dict[tuple[str, object], bool] = {}  # whether a member that gets the leaf at that line is ever read
    names: dict[tuple[str, object], str] = {}
    for event in run.stores:
        cell, value = event.subject
        for path in terms.held(value) if not cell.leaves and plain(value).op == "leaf" else ():
            live[path, event.site] = live.get((path, event.site), False) or cell.is_read
            names[path, event.site] = cell.name
    for paths, site, guard, frame, _ in map(astuple, run.reads):
        while not in_checkout(site) and frame.site is not None and frame.caller is not None:
            site, frame = frame.site, frame.caller
        for path in paths:
            dead_member = names[path, site] if live.get((path, site)) is False else ""
            yield Read(path, symbol_of(frame), site, True, dead_member, when=terms.when(guard))


def _indirect_reads(context: Context) -> Iterator[Fact]:
    """Of a member that holds a leaf."""
    terms, seen = context.terms, set()
    held: dict[Term, list[str]] = {}
    for event in context.run.member_reads:
        if event.subject not in held:
            held[event.subject] = terms.held(event.subject)
        for path in held[event.subject]:
            site, when = event.site, terms.when(event.guard)
            if (path, site, when) not in seen and in_checkout(site):
                seen.add((path, site, when))
                yield Read(path, symbol_of(event.frame), site, False, when=when)


def _calls(context: Context) -> Iterator[Fact]:
    """The chain from the entry to the kernel, and from the kernel into each member."""
    run = context.run
    frames = []
    frame = run.call.frame if run.call else None
    while frame is not None and frame.caller is not None and frame.caller.function is not None:
        frames.append(frame)
        frame = frame.caller
    jobs = {cls: role for role, cls in context.classes}
    crossing = [
        entered
        for event in run.edges
        if (cls := acting_class(entered := event.subject)) in jobs
        and entered.caller
        and acting_class(entered.caller) is not cls
    ]
    for frame in (*reversed(frames), *crossing):
        if frame.function and frame.caller and in_checkout(frame.site) and frame.site:
            role = jobs.get(acting_class(frame))  # type: ignore[arg-type]
            yield Call(symbol_of(frame.caller), frame.function.name, frame.site, frame.function.declaration.site, role)


def _unknowns(context: Context) -> Iterator[Fact]:
    run, trace = context.run, context.trace
    read = {path for event in run.reads for path in event.subject}
    for event in run.escapes:
        cell, how, call = event.subject
        for path in sorted(_leaves_in(cell) - read):
            reason = f"{how} to {_callee(call)}" if call else how
            yield Unknown("tiling_flow", f"{reason}, and was not followed there", (event.site,), path)
    for (reason, _), site, guard, *_ in map(astuple, trace.outside.troubles + run.troubles):
        if not guard.undecided:
            yield Unknown(
                "tiling_flow", f"a statement could not be followed: {reason}", (site,) if in_checkout(site) else ()
            )
    for leaf in run.leaves:
        if leaf.type.is_vague:
            reason = f"its type is not settled, so its parts are not followed: {types.why_undecided(leaf.type)}"
            yield Unknown(
                "tiling_flow",
                reason,
                (leaf.declared_at,) if in_checkout(leaf.declared_at) and leaf.declared_at else (),
                leaf.path,
            )


def _leaves_in(cell: Cell) -> set[str]:
    found, pending = set[str](), [cell]
    for part in pending:
        if part.leaves:
            found.update(part.leaves)
        if part.fields:
            pending += part.fields.values()
    return found


def _callee(call: Term) -> str:
    name = types.show(call.info.template_args[0]).partition("<")[0] if call.info.name == "{}" else call.info.name
    return str(name).lstrip(".")
