"""What each Params leaf drives, and in which unit."""

from typing import NamedTuple

from investigator.facts.context import Context, in_checkout
from investigator.facts.fields import patterns, switches
from investigator.facts.fields.dimensions import CORE, ELEMENTS, TILES, Dimensions
from investigator.facts.fields.wording import Sketch
from investigator.facts.fields.words import ARITHMETIC, meaning
from investigator.findings import Drive, Fact, Site, Unit, Unknown, Use
from investigator.semantics import types
from investigator.semantics.values import Guard, Term, enclosing
from investigator.syntax.operators import COMPARISONS
from investigator.trace.events import Event
from investigator.trace.terms import plain, source_name

MOST_USES = 3  # of one leaf
_TELLING: tuple[Drive, ...] = ("address", "tile", "core_split", "tail", "extent", "loop_bound", "offset")
_SLIGHT: tuple[Drive, ...] = ("branch", "argument")


class _Found(NamedTuple):
    term: Term | None  # None for the leaf alone
    site: Site
    is_exact: bool  # the operand is the leaf itself
    visits: list[Event]
    is_indirect: bool = False  # the operand is computed from the leaf and more


def derive(context: Context, shape: dict[str, str]) -> tuple[list[Fact], set[str]]:
    """The facts, and the entry arguments and tiling fields that are used without going through Params."""
    if _analyse not in context.of_run:
        context.of_run[_analyse] = _analyse(context, shape)
    facts, in_kernel = context.of_run[_analyse]
    return facts, in_kernel | Dimensions(context.trace.outside).sources


def _analyse(context: Context, shape: dict[str, str]) -> tuple[list[Fact], set[str]]:
    """The most telling uses of each leaf in one run, and the sources that it uses outside Params."""
    dimensions = Dimensions(context.trace.outside, context.run)
    finder = _Finder(context, dimensions)
    unknowns: list[Fact] = []
    uses: list[Fact] = []
    for path, of in {leaf.path: leaf.type for leaf in context.run.leaves}.items():
        drives = finder.found.get(path, {})
        kept = [drive for drive in _TELLING if drive in drives]
        kept += [drive for drive in _SLIGHT if drive in drives and (not kept or drives[drive].is_exact)][:1]
        unit = _unit(context, dimensions, path, of, path in shape) if kept else None
        for drive in kept[:MOST_USES]:
            term, site, _, visits, is_indirect = drives[drive]
            expression = path if term is None else Sketch(path, finder.origins).text(term, is_indirect)
            for when in dict.fromkeys(map(context.terms.when, _around(visits))):
                uses.append(Use(path, drive, expression, site, unit, when=when))
        if kept and unit is None and dimensions.is_contradictory(path):
            sites = tuple(dict.fromkeys(drives[drive].site for drive in kept))
            reason = "it is added to or compared with values of different units"
            unknowns.append(Unknown("field_semantics", reason, sites, path))
    return unknowns + uses, dimensions.sources


def _around(visits: list[Event]) -> list[Guard | None]:
    """For each core, the innermost guard that holds all the visits to a line."""
    found: dict[str, Guard | None] = {}
    for event in visits:
        known = found.setdefault(event.core, event.guard)
        if known is not event.guard:
            outer = set(enclosing(known))
            found[event.core] = next((guard for guard in enclosing(event.guard) if guard in outer), None)
    return list(found.values())


def _unit(context: Context, dimensions: Dimensions, path: str, of: types.Type, is_shape: bool) -> Unit | None:
    if isinstance(of, types.Pointer):
        return "address"
    if of is types.BOOL or isinstance(of, types.Enum):
        return "flag"
    if not isinstance(of, types.Basic) or not of.is_integer:
        return None
    if path in dimensions.leaves:
        return dimensions.unit(path)
    is_switch = dimensions.tested.get(path) and not is_shape
    is_doubtful = is_switch and of.size > 1 and switches.may_be_a_number(context, path)
    return "flag" if is_switch and not is_doubtful and not _is_a_number_elsewhere(context, dimensions, path) else None


def _is_a_number_elsewhere(context: Context, dimensions: Dimensions, path: str) -> bool:
    """Whether the entry gives the same value to another leaf, whose use shows that it measures something."""
    sources = {leaf.path: source_name(leaf.value) for leaf in context.run.leaves}
    return bool(sources[path]) and any(dimensions.unit(p) for p, source in sources.items() if source == sources[path])


class _Finder:
    """For each leaf and each thing that it drives, the first place where it does."""

    def __init__(self, context: Context, dimensions: Dimensions) -> None:
        self.run, self.terms, self.dimensions = context.run, context.terms, dimensions
        self.found: dict[str, dict[Drive, _Found]] = {}
        self.origins = patterns.Origins()
        self._offsets: list[tuple[Term, Term, Event]] = []
        run = self.run
        for events, read in ((run.calls, self._call), (run.operations, self._arithmetic), (run.branches, self._test)):
            for event in events:
                if not event.guard.dead:
                    read(event.subject, event)
        for event in run.loops:
            if not event.subject.dead and event.subject.condition is not None:
                self._test(event.subject.condition, event, "loop_bound")
        for event in run.stores:
            value = event.subject[1]
            if value.args and not event.guard.dead and (value := plain(value)).op in ("-", "select", "call"):
                self._arithmetic(value, event)
        self._indirect()
        self._addresses()

    def _note(self, operand: Term, drive: Drive, term: Term, event: Event) -> None:
        for path in self.origins.of(operand):
            drives = self.found.setdefault(path, {})
            known = drives.get(drive)
            if known is not None and known.site == event.site:
                known.visits.append(event)
            elif known is None or not known.is_exact:
                is_exact = plain(operand).op == "leaf"
                if (known is None or is_exact) and in_checkout(event.site):
                    drives[drive] = _Found(term, event.site, is_exact, [event])

    def _call(self, call: Term, event: Event) -> None:
        kind = meaning(call)
        if kind in ARITHMETIC:
            self._arithmetic(call, event)
            return
        last = len(call.args) - 1
        for index, argument in enumerate(call.args if kind not in ("hint", "assertion") else ()):
            if argument.const is not None or (argument.op == "call" and type(argument.type) is not types.Basic):
                continue
            is_extent = kind == "layout" or (kind == "slice" and index == last)
            for value in patterns.scalars(argument):
                if patterns.is_pointer(value):
                    self._note(value, "address", call, event)
                    if value.op == "+":
                        self._note(value.args[1], "offset", call, event)
                    self._offsets += [(added, call, event) for added in value.args[1:] if value.op == "+"]
                elif is_extent or kind not in ("slice", "byte_offset"):
                    self._note(value, "extent" if is_extent else "argument", call, event)
                else:
                    self._note(value, "offset", call, event)
                    self._offsets.append((value, call, event))

    def _arithmetic(self, term: Term, event: Event) -> None:
        marks, args = self.dimensions.marks, term.args
        if found := patterns.division(term):
            self._division(found, term, event)
        elif term.op == "-" and marks(args[0]) & TILES and patterns.division(plain(args[0])):
            self._note(args[1], "tail", term, event)  # so many of the last tiles
        elif term.op == "select":
            for arm, other in (args[1:], args[:0:-1]):
                if plain(arm).op == "leaf" and self._is_rest(plain(other)):
                    self._note(arm, "tail" if args[0].op == "==" else "tile", term, event)

    def _division(self, found: patterns.Division, term: Term, event: Event) -> None:
        dividend, divisor, is_remainder = found
        if divisor.const is not None:
            return
        is_extent = self.dimensions.dimension(dividend) == ELEMENTS
        if self.dimensions.marks(divisor) & CORE or (not is_extent and self._is_of_core(dividend)):
            self._note(divisor, "core_split", term, event)
        elif is_extent:
            is_tail = is_remainder and plain(dividend).op not in ("carried", "*")  # not a running position
            self._note(divisor, "tail" if is_tail else "tile", term, event)
        elif is_remainder:
            self._note(divisor, "offset", term, event)
        if is_extent and not is_remainder and plain(dividend).op == "leaf":
            self._note(dividend, "extent", term, event)

    def _is_of_core(self, term: Term) -> bool:
        """Whether it is the core index, or a digit of it."""
        while not self.dimensions.marks(term) & CORE:
            found = patterns.division(plain(term))
            if found is None:
                return False
            term = found.dividend
        return True

    def _is_rest(self, term: Term) -> bool:
        """Whether it is what whole tiles leave of an extent."""
        is_left = term.op == "%" or (term.op == "-" and plain(term.args[1]).op == "*")
        return is_left and self.dimensions.dimension(term) == ELEMENTS

    def _test(self, condition: Term, event: Event, drive: Drive = "branch") -> None:
        term = plain(condition)
        if term.op in ("!", "&&", "||"):
            for operand in term.args:
                self._test(operand, event, drive)
        elif term.op in COMPARISONS:
            for operand, other in (term.args, term.args[::-1]):
                if operand.const is None:
                    self._note(operand, "core_split" if self.dimensions.marks(other) & CORE else drive, term, event)
        else:
            self._note(term, "branch", term, event)

    def _indirect(self) -> None:
        """A leaf that only enters plain arithmetic is cited at the first offset that is computed from it."""
        pending = [path for path in self.dimensions.computed if self.found.get(path, {}).keys() <= {*_SLIGHT}]
        for value, call, event in self._offsets if pending else ():
            for path in self.terms.leaves(value).intersection(pending) if in_checkout(event.site) else ():
                use = self.found.setdefault(path, {}).setdefault("offset", _Found(call, event.site, False, [], True))
                use.visits.extend([event] * (use.site == event.site))

    def _addresses(self) -> None:
        """A pointer that no call takes is cited where it is read."""
        pointers = {leaf.path for leaf in self.run.leaves if isinstance(leaf.type, types.Pointer)}
        for event in self.run.reads:
            for path in (
                pointers.intersection(event.subject) if in_checkout(event.site) and not event.guard.dead else ()
            ):
                use = self.found.setdefault(path, {}).setdefault("address", _Found(None, event.site, False, []))
                use.visits.extend([event] * (use.term is None and use.site == event.site))
