"""What the host hands to a launch: constants that reach Params, and the checks on the way there."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import structs

from investigator.facts.context import Context, in_checkout
from investigator.facts.fields import patterns
from investigator.facts.fields.wording import Renamed
from investigator.facts.fields.words import ARITHMETIC, meaning
from investigator.facts.flows import sources_of
from investigator.findings import Constant, Fact, Limit, Site
from investigator.semantics import types
from investigator.semantics.values import Term, enclosing, part_name
from investigator.syntax.operators import COMPARISONS, PRECEDENCE
from investigator.trace.launches import Launch
from investigator.trace.terms import Key, Valuation, key_of, label_of, plain, source_name, subterms

_ON_ONE_WAY = "the host takes the launch that this check guards"
_LARGEST_CHECK = 40  # terms


class Binding:
    """The host's values in one launch, under the entry's names."""

    def __init__(self, launch: Launch, names: list[str]) -> None:
        self.launch = launch
        self.values: dict[str, Term] = {}
        for name, value in zip(names, launch.args, strict=False):
            self._bind(name, value)

    def _bind(self, name: str, value: Term) -> None:
        value = self.values[name] = plain(value)
        if value.op == "aggregate":
            for key, part in zip(value.info, value.args, strict=False):
                self._bind(part_name(name, key), part)

    @cached_property
    def _names(self) -> dict[Key, str]:
        return {key_of(value): name for name, value in reversed(self.values.items()) if value.const is None}

    def name_of(self, term: Term) -> str | None:
        """The argument or tiling field that a host value becomes."""
        term = plain(term)
        name = self._names.get(key_of(term))
        if name is None and term.op == "field" and (whole := self.name_of(term.args[0])):
            return whole + ("" if term.info[0] == "[" else ".") + str(term.info)
        return name


class Passing:
    """How the entry's arguments get from the launches to Params."""

    def __init__(self, context: Context, launches: list[Launch]) -> None:
        entry = context.trace.entry
        groups = zip(entry.declaration.parameters, entry.parameters, strict=True)
        self.parameters = [(parameter, of) for parameter, group in groups for of in group]
        names = [parameter.name for parameter, _ in self.parameters]
        live = [launch for launch in launches if not launch.guard.dead]
        self.bindings = [Binding(launch, names) for launch in live or launches]
        self.leaves = list({(f.path, f.guard.site): f for f in context.run.leaves if not f.guard.dead}.values())
        self.lands_in: dict[str, dict[str, None]] = {}  # by source, the leaves computed from it
        self.copied_to: dict[str, dict[str, None]] = {}  # those that are it, unchanged
        for leaf in self.leaves:
            if leaf.value.const is None:
                name = source_name(leaf.value)
                for source in [name] if name else sources_of(context.terms, leaf.value):
                    self.lands_in.setdefault(source, {})[leaf.path] = None
                if name:
                    self.copied_to.setdefault(name, {})[leaf.path] = None


def derive(context: Context, passing: Passing, shape: dict[str, str]) -> Iterator[Fact]:
    live = [binding for binding in passing.bindings if not binding.launch.guard.dead]
    checks = [dict.fromkeys(_host_checks(context, passing, binding, shape)) for binding in live]
    for binding, own in zip(live, checks, strict=True):
        yield from _constants(passing, binding)
        for limit in own:
            is_on_every_way = len(checks) == 1 or all(limit in other for other in checks)
            yield limit if is_on_every_way else structs.replace(limit, shape_predicate="", when=_ON_ONE_WAY)


def _constants(passing: Passing, binding: Binding) -> Iterator[Constant]:
    fixed = {name: value for name, value in binding.values.items() if value.const is not None}
    site = next(filter(in_checkout, binding.launch.sites), None)
    known = Valuation(
        lambda term: term.op in ("argument", "field") and source_name(term) in fixed,
        lambda term: fixed[source_name(term) or ""].const,
    ).of
    paths = {path for name in fixed for path in passing.lands_in.get(name, ())}
    for leaf in passing.leaves:
        if leaf.path in paths and (value := known(leaf.value)) is not None:
            if not isinstance(leaf.type, types.Pointer):
                yield Constant(leaf.path, types.show_number(value, leaf.type), "launch", site)
            elif value == 0:
                yield Constant(leaf.path, "nullptr", "launch", site)


def _host_checks(context: Context, passing: Passing, binding: Binding, shape: dict[str, str]) -> Iterator[Limit]:
    """The earlier exits that lead to no launch."""
    for guard in reversed(list(enclosing(binding.launch.guard))):
        if guard.kind != "rest" or guard.condition is None or guard.site is None or not in_checkout(guard.site):
            continue
        if ("host tests", guard) not in context.shared:
            is_check = guard.site not in _dispatches(context)
            tests = [test for test in patterns.conjuncts(guard.condition) if is_check and _may_be_a_check(test)]
            parts = {key_of(part): part for test in tests for part in subterms(test, _is_atom)}
            context.shared["host tests", guard] = tests, [part for part in parts.values() if part.const is None]
        tests, values = context.shared["host tests", guard]
        if tests:
            names = tuple(map(binding.name_of, values))
            copies = tuple([tuple(passing.copied_to.get(name, ())) for name in names if name])
            key = ("host checks", guard, names, copies, *shape.items())
            if key not in context.shared:
                context.shared[key] = [_host_check(test, guard.site, passing, binding, shape) for test in tests]
            yield from filter(None, context.shared[key])


def _dispatches(context: Context) -> set[Site | None]:
    """The `if`s with a launch in an arm that jumps away: what follows is another case, not a checked one."""
    if "dispatches" not in context.shared:
        launches = (launch for group in context.shared["launches"].by_instance.values() for launch in group)
        context.shared["dispatches"] = {
            guard.site for launch in launches for guard in enclosing(launch.guard) if guard.kind == "branch"
        }
    found: set[Site | None] = context.shared["dispatches"]
    return found


def _is_operation(term: Term) -> bool:
    return term.op in PRECEDENCE or term.op == "!" or (term.op == "call" and meaning(term) in ARITHMETIC)


def _is_atom(term: Term) -> bool:
    return plain(term) is term and not _is_operation(term)


def _operands(test: Term, binding: Binding | None) -> list[Term] | None:
    """The values that a test is made of; None if it is too large to state."""
    found: list[Term] = []
    pending = [test]
    for _ in range(_LARGEST_CHECK):
        if not pending:
            return found
        term = plain(pending.pop())
        if _is_operation(term) and not (binding and binding.name_of(term)):
            pending += reversed(term.args)
        elif term.const is None:
            found.append(term)
    return None


def _may_be_a_check(test: Term) -> bool:
    """Whether it is about numbers, not about files, text or the run-time library's status."""
    operands = _operands(test, None)
    return bool(operands) and not any(
        term.op in ("string", "external") or isinstance(term.type, types.Pointer | types.Class)
        for term in operands or ()
    )


def _host_check(test: Term, site: Site, passing: Passing, binding: Binding, shape: dict[str, str]) -> Limit | None:
    operands = _operands(test, binding) or []
    names = [binding.name_of(term) for term in operands]
    if not any(names) and not _is_about_a_size(test, operands):
        return None
    if not all(name or _host_name(term) for name, term in zip(names, operands, strict=True)):
        return None

    def path_of(term: Term) -> str | None:
        """The leaf that holds it unchanged; the problem shape's, if several do."""
        own = passing.copied_to.get(binding.name_of(term) or "", {})
        return next((path for path in own if path in shape), next(iter(own), None))

    def text_of(term: Term) -> str | None:
        return path_of(term) or binding.name_of(term) or (_host_name(term) if term in operands else None)

    def axis_of(term: Term) -> str | None:
        return shape.get(path_of(term) or "")

    predicate = Renamed(text_of).text(test)
    over_shape = Renamed(axis_of).text(test) if all(map(axis_of, operands)) else ""
    paths = tuple(sorted(set(filter(None, map(path_of, operands)))))
    statement = f"this example's host code launches only if {predicate}"
    return Limit("observed_limit", "host_check", statement, predicate, site, paths, over_shape)


def _host_name(term: Term) -> str | None:
    if term.op == "field":
        return str(term.info) if term.info[0] != "[" else None
    if term.op == "unknown" and isinstance(term.info, tuple):
        return str(term.info[0]) or None
    return label_of(term) or None if term.op != "argument" else str(term.info)


def _is_about_a_size(test: Term, operands: list[Term]) -> bool:
    """A divisibility test is one, even where the variable cannot be followed into the launch."""
    return len(operands) == 1 and test.op in COMPARISONS and plain(test.args[0]).op == "%"
