"""What each Params leaf drives, and in which unit."""

from collections.abc import Iterator
from typing import NamedTuple

from investigator.facts.context import Context, in_checkout
from investigator.facts.fields import patterns
from investigator.facts.fields.dimensions import CORE, ELEMENTS, TILES, Dimensions
from investigator.facts.fields.wording import Sketch
from investigator.facts.fields.words import ARITHMETIC, meaning
from investigator.findings import Drive, Fact, Site, Unit, Unknown, Use
from investigator.semantics import selection, types
from investigator.semantics.values import Guard, Term
from investigator.syntax import ir
from investigator.syntax.operators import COMPARISONS
from investigator.trace.events import Event
from investigator.trace.terms import plain

MOST_USES = 3  # of one leaf
_TELLING: tuple[Drive, ...] = ("address", "tile", "core_split", "tail", "extent", "loop_bound", "offset")
_SLIGHT: tuple[Drive, ...] = ("branch", "argument")


class _Found(NamedTuple):
    term: Term
    site: Site
    is_exact: bool  # the operand is the leaf itself
    guards: list[Guard]  # of each visit to the site


def derive(context: Context, dimensions: Dimensions, shape: dict[str, str]) -> Iterator[Fact]:
    finder = _Finder(context, dimensions)
    for path, of in {leaf.path: leaf.type for leaf in context.run.leaves}.items():
        drives = finder.found.get(path)
        if not drives:
            continue
        unit = _unit(context, dimensions, path, of, path in shape)
        kept = [drive for drive in _TELLING if drive in drives]
        kept += [drive for drive in _SLIGHT if drive in drives and (not kept or drives[drive].is_exact)][:1]
        for drive in kept[:MOST_USES]:
            term, site, _, guards = drives[drive]
            expression = Sketch(path, finder.origins).text(term)
            for when in dict.fromkeys(map(context.terms.when, guards)):
                yield Use(path, drive, expression, site, unit, when=when)
        if unit is None and dimensions.is_contradictory(path):
            sites = tuple(dict.fromkeys(drives[drive].site for drive in kept))
            yield Unknown("field_semantics", "it is added to or compared with values of different units", sites, path)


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
    return "flag" if is_switch and (of.size == 1 or not _may_be_used_elsewhere(context, path)) else None


def _may_be_used_elsewhere(context: Context, path: str) -> bool:
    """Whether code that this run did not follow may compute with a field that it only tests."""
    if any(not event.guard.dead for event in context.run.troubles):
        return True
    name = path.rpartition(".")[2]
    entered = {event.subject.function.declaration.name for event in context.run.edges}
    for _, cls in context.classes:
        declaration = selection.select(context.ev, cls).declaration
        for member in declaration.members if declaration else ():
            if isinstance(member, ir.Function) and member.name not in entered and name in member.words:
                return True
    return False


class _Finder:
    """For each leaf and each thing that it drives, the first place where it does."""

    def __init__(self, context: Context, dimensions: Dimensions) -> None:
        self.run, self.terms, self.dimensions = context.run, context.terms, dimensions
        self.found: dict[str, dict[Drive, _Found]] = {}
        self.origins = patterns.Origins()
        self._offsets: list[Term] = []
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
        self._from_reads()

    def _note(self, operand: Term, drive: Drive, term: Term, event: Event) -> None:
        for path in self.origins.of(operand):
            drives = self.found.setdefault(path, {})
            known = drives.get(drive)
            if known is not None and known.site == event.site:
                known.guards.append(event.guard)
            elif known is None or not known.is_exact:
                is_exact = plain(operand).op == "leaf"
                if (known is None or is_exact) and in_checkout(event.site):
                    drives[drive] = _Found(term, event.site, is_exact, [event.guard])

    def _call(self, call: Term, event: Event) -> None:
        kind = meaning(call)
        if kind in ARITHMETIC:
            self._arithmetic(call, event)
            return
        last = len(call.args) - 1
        for index, argument in enumerate(call.args if kind not in ("hint", "assertion") else ()):
            if argument.const is not None or (argument.op == "call" and argument.type.__class__ is not types.Basic):
                continue
            is_extent = kind == "layout" or (kind == "slice" and index == last)
            for value in patterns.scalars(argument):
                if patterns.is_pointer(value):
                    self._note(value, "address", call, event)
                    self._offsets += value.args[1:] if value.op == "+" else ()
                elif is_extent or kind not in ("slice", "byte_offset"):
                    self._note(value, "extent" if is_extent else "argument", call, event)
                else:
                    self._note(value, "offset", call, event)
                    self._offsets.append(value)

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
            self._note(divisor, "tail" if is_remainder else "tile", term, event)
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

    def _from_reads(self) -> None:
        """A leaf that only enters plain arithmetic, which no event records, is cited where it is read."""
        in_offsets: set[str] | None = None
        for event in self.run.reads:
            for path in () if event.guard.dead else event.subject:
                drives = self.found.get(path, {})
                terms = self.dimensions.parents.get(path)
                if not terms or any(drive in _TELLING and use.site != event.site for drive, use in drives.items()):
                    continue
                term = next((term for term in terms if term.op not in COMPARISONS), None)
                if term is None or self.dimensions.is_contradictory(path):
                    continue
                own = next((a for a in term.args if plain(a).op == "leaf" and plain(a).info == path), None)
                if own is None or any(use.term is not term for d, use in drives.items() if d in _TELLING):
                    continue
                if patterns.is_pointer(own):
                    self._note(own, "address", term, event)
                elif self.dimensions.marks(own) & CORE:
                    self._note(own, "core_split", term, event)
                else:
                    if in_offsets is None:
                        in_offsets = set().union(*map(self.terms.leaves, self._offsets))
                    if path in in_offsets:
                        self._note(own, "offset", term, event)
