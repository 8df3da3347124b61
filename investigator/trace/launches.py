"""Find each template-argument list that host code or a unit test really launches.

A launch counts in any plain function, called or not, and in a template once that is instantiated. So the
plain functions are the roots, and the evaluator follows their calls. Names serve only to leave out code
that cannot lead to a launch; they bind nothing.
"""

import contextlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from investigator.findings import Site
from investigator.semantics import classes, expressions, invocation, lookup, memory, overloads, selection, types
from investigator.semantics.scopes import Callee, Declared, Function, FunctionInstance, Overloads, Scope
from investigator.semantics.state import Evaluator, Frame, IllFormedError, LimitError, Observer
from investigator.semantics.types import Class, Type
from investigator.semantics.unit import Unit
from investigator.semantics.values import Guard, Place, Term, alternatives
from investigator.syntax import ir
from investigator.syntax.parser import ParsedFile

MAX_INSTANTIATIONS = 4096  # of one entry


class Launch(NamedTuple):
    sites: tuple[Site, ...]  # the launch, then the calls that lead to it
    args: list[Any]
    config: list[Term]  # grid first
    guard: Guard
    frame: Frame


@dataclass
class Launches:
    by_instance: dict[FunctionInstance, list[Launch]] = field(default_factory=dict)
    visited: set[FunctionInstance] = field(default_factory=set)  # the host functions walked
    troubles: list[tuple[str, Site, str]] = field(default_factory=list)
    limits: list[tuple[str, Site]] = field(default_factory=list)  # each may hide launches


def is_entry(declaration: ir.Declaration) -> bool:
    return isinstance(declaration, ir.Function) and "__global__" in declaration.marks


def function_of(ev: Evaluator, declared: Declared) -> Function | None:
    """The function that a namespace-scope declaration declares."""
    assert declared.scope.namespace is not None
    found = lookup.qualified(ev, declared.scope.namespace, declared.declaration.name, lookup.EVERYWHERE)
    functions = found.functions if isinstance(found, Overloads) else []
    return next(
        (
            f
            for f in functions
            if any(d.declaration is declared.declaration for d in f.declarations + f.specializations)
        ),
        None,
    )


def entries(unit: Unit) -> list[Function]:
    """The entries that the unit defines."""
    found = (
        function_of(unit.evaluator, declared)
        for parsed, declarations in unit.declared
        if parsed.mentions("__global__")
        for declared in declarations
        if is_entry(declared.declaration)
    )
    return list(dict.fromkeys(function for function in found if function and function.declaration.lower_body))


def find_launches(unit: Unit) -> Launches:
    ev = unit.evaluator
    names, leading = _leading_to_entries(unit)
    finder = _Finder(ev, names)
    for declared in reversed(leading):
        try:
            for instance, this in _roots(ev, declared):
                if is_entry(instance.declaration):  # explicitly instantiated, for a launch in another unit
                    finder.found.by_instance.setdefault(instance, [])
                elif instance not in finder.found.visited:
                    finder.walk(instance, this)
            if isinstance(variable := declared.declaration, ir.Variable) and not _is_templated(variable):
                finder.initialize(declared)
        except IllFormedError as error:
            finder.troubled(error.reason, error.site or declared.declaration.site, error.code)
        except (LimitError, RecursionError) as error:
            finder.found.limits.append(
                (str(error) if isinstance(error, LimitError) else "past the nesting limit", declared.declaration.site)
            )
    used: list[Declared] = []
    while finder.instantiated or (used := used or finder.variables_used()):
        with contextlib.suppress(IllFormedError, LimitError, RecursionError):
            if not finder.instantiated:
                finder.initialize(used.pop())
            elif (instance := finder.instantiated.popleft()) not in finder.found.visited:
                finder.walk(instance, _any_object(ev, instance.function.owner))
    finder.note_lost_classes()
    return finder.found


def _is_templated(declaration: ir.Function | ir.Class | ir.Variable) -> bool:
    return bool(declaration.template) or any(declaration.owner_templates)


def _any_object(ev: Evaluator, cls: Class | None) -> Place | None:
    return None if cls is None else Place(cls, memory.new_cell(ev, cls, Term("argument", cls, (), "this")))


def _arguments_in(scope: Scope | None) -> list[str]:
    """The template arguments around a declaration."""
    return [*_arguments_in(scope.parent), *map(types.show_argument, scope.names.values())] if scope else []


def _leading_to_entries(unit: Unit) -> tuple[set[str], list[Declared]]:
    """The names through which an entry can be mentioned, and the declarations that mention one."""
    names = {
        d.declaration.name
        for parsed, ds in unit.declared
        if parsed.mentions("__global__")
        for d in ds
        if is_entry(d.declaration)
    }
    fresh, leading = set(names), {}
    while fresh:
        found = set()
        for parsed, declarations in unit.declared[1:]:
            for declared in declarations if _may_mention(parsed, fresh) else ():
                declaration = declared.declaration
                if not is_entry(declaration) and not fresh.isdisjoint(_words(declaration)):
                    leading[declaration] = declared
                    owner = getattr(declaration, "qualifier", None)
                    found.add(
                        owner.name
                        if isinstance(owner, ir.Name)
                        and declared in unit.evaluator.outside_definitions.get(declaration.name, ())
                        else declaration.name
                    )
        fresh = found - names - {"", "main"}
        names |= fresh
    return names, sorted(leading.values(), key=lambda declared: declared.scope.position)


def _may_mention(parsed: ParsedFile, names: set[str]) -> bool:
    return any(map(parsed.mentions, names)) if len(names) < 8 else not names.isdisjoint(parsed.words)


def _words(declaration: ir.Node) -> frozenset[str] | set[str]:
    if isinstance(declaration, ir.Definition):
        return declaration.words
    if isinstance(declaration, ir.Lambda):
        return declaration.function.words
    own = {declaration.name} if isinstance(declaration, ir.Name) else set()
    return own.union(*(_words(child) for child in ir.children(declaration)))


def _roots(ev: Evaluator, declared: Declared) -> Iterator[tuple[FunctionInstance, Place | None]]:
    """The plain functions that a declaration defines, and the one that it explicitly instantiates."""
    declaration, scope = declared
    ev.begin(Observer())
    if isinstance(declaration, ir.ExplicitInstantiation):
        named = expressions.evaluate_static(ev, declaration.target, scope)
        if isinstance(named, Callee) and len(named.overloads.functions) == 1:
            instance = overloads.deduce(ev, named.overloads.functions[0], named.template_args, None)[0]
            yield instance, None
        elif isinstance(named, Class) and (definition := selection.select(ev, named).declaration):
            yield from _methods(ev, named, list(definition.by_name))
    elif isinstance(declaration, ir.Class) and declaration.template is None and not _is_templated(declaration):
        assert scope.namespace is not None
        yield from _methods(
            ev, lookup.qualified(ev, scope.namespace, declaration.name, lookup.EVERYWHERE), list(declaration.by_name)
        )
    elif isinstance(declaration, ir.Function) and not _is_templated(declaration):
        function = function_of(ev, declared)
        if function is None and declaration.qualifier is not None:
            yield from _methods(ev, expressions.evaluate_static(ev, declaration.qualifier, scope), [declaration.name])
        elif function is not None and declaration.template == []:
            explicit = expressions.template_arguments(ev, declaration.pattern or [], scope)
            yield overloads.deduce(ev, function, explicit, None)[0], None
        elif function is not None and declaration.lower_body is not None:
            yield overloads.instantiate(ev, function, {}), None


def _methods(ev: Evaluator, cls: Any, names: list[str]) -> Iterator[tuple[FunctionInstance, Place | None]]:
    for name in filter(None, names) if isinstance(cls, Class) else ():
        found = classes.member(ev, cls, name)
        for function in found.functions if isinstance(found, Overloads) else ():
            if function.declaration.template is None and function.declaration.lower_body is not None:
                yield overloads.instantiate(ev, function, {}), _any_object(ev, cls)


class _Finder(Observer):
    walks_unreachable_code = True

    def __init__(self, ev: Evaluator, names: set[str]) -> None:
        self.ev, self.names = ev, names
        self.found = Launches()
        self.instantiated: deque[FunctionInstance] = deque()
        self._initialized: set[Declared] = set()
        self._counts: dict[Function, int] = {}
        self._searched: set[Term] = set()
        self._leads: dict[Any, bool] = {}
        self._handed_out: dict[Class, Site] = {}  # to code outside the checkout, which may call any method

    def walk(self, instance: FunctionInstance, this: Place | None) -> None:
        self.ev.begin(self)
        wanted = [(name, types.bare(of)) for _, _, name, of in instance.inputs]
        args = [Place(of, memory.new_cell(self.ev, of, Term("argument", of, (), name), name)) for name, of in wanted]
        invocation.enter(self.ev, instance, this, args, instance.declaration.site)

    def initialize(self, declared: Declared) -> None:
        """Run the initializer of a variable that stands outside any function."""
        variable, scope = declared
        if declared not in self._initialized and not self.names.isdisjoint(_words(variable)):
            self._initialized.add(declared)
            self.ev.begin(self)
            value = expressions.evaluate(self.ev, variable.init or variable, scope)
            self.note_functions(expressions.rvalue(self.ev, value))

    def variables_used(self) -> list[Declared]:
        """Those used since the last call whose initializers may run code, in reverse order of the source."""
        self.ev.begin(self)
        found = [note for note in self.ev.earlier_notes if type(note) is Declared and note not in self._initialized]
        self.ev.earlier_notes.clear()
        return sorted(found, key=lambda used: (used.declaration.site, _arguments_in(used.scope)), reverse=True)

    def _type_leads(self, of: Type) -> bool:
        if of not in self._leads:
            own = getattr(getattr(of, "template", of), "name", "") in self.names or isinstance(
                getattr(of, "payload", None), Callee
            )
            self._leads[of] = own or any(self._type_leads(part) for part in types.parts_of(of))
        return self._leads[of]

    def should_enter(self, function: FunctionInstance, this: Place | None, args: list[Any], site: Site) -> bool:
        declaration, owner = function.declaration, function.function.owner
        if declaration.name == "(lambda)" or not self.names.isdisjoint(declaration.words):
            return True
        if any(map(self._type_leads, function.args)) or (owner is not None and self._type_leads(owner)):
            return True
        if any(type(value) is Callee or isinstance(getattr(value, "type", None), types.Unique) for value in args):
            return True
        if any(isinstance(v, Place) and any(t.op == "function" for t in alternatives(v.cell.value)) for v in args):
            return True
        return overloads.declared_result(self.ev, function) is types.BOOL

    def entered(self, frame: Frame, args: list[Place]) -> bool:
        if frame.function is not None and not self.ev.guard.dead:
            self.found.visited.add(frame.function)
        return False

    def called(self, call: Term, args: list[Any]) -> None:
        for operand in call.args:
            self.note_functions(operand)
        if call.op == "call" and call.info.function is None:
            for of in (*(call.info.template_args or ()), *(operand.type for operand in call.args)):
                self._hand_out(of, call.info.site)

    def named(self, named: Type, site: Site) -> None:
        if isinstance(named, types.Opaque):
            self._hand_out(named, site)

    def _hand_out(self, of: Type, site: Site) -> None:
        if isinstance(of, Class) and of.template.name in self.names and of not in self._handed_out:
            self._handed_out[of] = site
            self.built(of, site)
        for part in types.parts_of(of) if not isinstance(of, Class) and self._type_leads(of) else ():
            self._hand_out(part, site)

    def note_lost_classes(self) -> None:
        owners = {instance.function.owner for instance in self.found.visited if self._mentions_leading(instance)}
        for cls, site in self._handed_out.items():
            if owners.isdisjoint(classes.ancestors(self.ev, cls)):
                self.found.limits.append((f"where {types.show(cls)} is handed to code outside the checkout", site))

    def built(self, cls: Class, site: Site) -> None:
        """Building an object instantiates its virtual methods."""
        declaration = selection.select(self.ev, cls).declaration if cls.template.name in self.names else None
        members = declaration.members if declaration else []
        virtual = [m.name for m in members if ir.is_virtual(m)]
        self.instantiated += [instance for instance, _ in _methods(self.ev, cls, virtual)]

    def _mentions_leading(self, function: FunctionInstance) -> bool:
        owner = function.function.owner
        return owner is not None and not self.names.isdisjoint(function.declaration.words - {owner.template.name})

    def closure_made(self, function: Function) -> None:
        if function.declaration.template is None and not self.names.isdisjoint(function.declaration.words):
            self.instantiated.append(overloads.instantiate(self.ev, function, {}))

    def note_functions(self, value: Term) -> None:
        """A host template whose address is stored is instantiated, so its launches count."""
        if value.op in ("aggregate", "select") or (value.op == "call" and value.info.name == "{}"):
            for part in value.args if value not in self._searched else ():
                self.note_functions(part)
            self._searched.add(value)
        elif value.op == "function" and isinstance(value.info, Callee):
            self.mentioned(value.info)

    def mentioned(self, callee: Callee) -> None:
        is_alone = len(callee.overloads.functions) == 1
        for function in callee.overloads.functions:
            declaration = function.declaration
            is_instance = callee.template_args or (function.owner and not declaration.template and is_alone)
            if is_instance and not is_entry(declaration) and declaration.lower_body and not self.ev.unevaluated:
                with contextlib.suppress(IllFormedError):
                    self.instantiated.append(overloads.deduce(self.ev, function, callee.template_args, None)[0])

    def launched(self, entry: FunctionInstance, args: list[Any], config: list[Term], site: Site) -> None:
        sites, frame = [site], self.ev.frame
        while frame.caller is not None and frame.caller.function is not None and frame.site is not None:
            sites.append(frame.site)
            frame = frame.caller
        if entry not in self.found.by_instance:
            self._counts[entry.function] = self._counts.get(entry.function, 0) + 1
            if self._counts[entry.function] > MAX_INSTANTIATIONS:
                raise LimitError(f"past the limit of {MAX_INSTANTIATIONS:,} instantiations of one entry")
        values = [expressions.rvalue(self.ev, argument) for argument in args]
        self.found.by_instance.setdefault(entry, []).append(
            Launch(tuple(sites), values, config, self.ev.guard, self.ev.frame)
        )

    def troubled(self, reason: str, site: Site, code: str) -> None:
        self.found.troubles.append((reason, site, code))

    def abandoned(self, statement: ir.Node, reason: str, site: Site) -> None:
        is_type = isinstance(statement, ir.Alias)  # it launches nothing, and its uses are followed
        if not self.ev.guard.dead and not is_type and not self.names.isdisjoint(_words(statement)):
            self.found.limits.append((f"at a statement that could not be followed: {reason}", site))
