"""Limits that hold before anything runs: static_asserts and architecture guards."""

from collections.abc import Iterator

from investigator.facts.context import Context, in_checkout
from investigator.facts.fields.words import WORDS
from investigator.facts.members import rejection
from investigator.findings import Limit, Site
from investigator.semantics import classes, selection
from investigator.semantics.state import Assertion
from investigator.semantics.types import Class
from investigator.syntax import ir
from investigator.syntax.scanner import Directive, Scanned
from investigator.syntax.spelling import spell
from investigator.trace import roles
from investigator.vocabulary import VOCABULARY

_GRAVITY = {True: 0, None: 1, False: 2}


def derive(context: Context) -> Iterator[Limit]:
    yield from _static_asserts(context)
    entry = context.trace.entry
    places = [(entry.name, entry.declaration.site)]
    if context.run.call is not None:
        places.append(("the call of the kernel", context.run.call.site))
    for role, cls in context.classes:
        declaration = selection.select(context.ev, cls).declaration
        if declaration is not None and role != roles.PARAMS:
            places.append((cls.template.qualified_name, declaration.site))
    seen: set[Site] = set()
    for subject, site in places:
        key = ("architecture", subject, site)
        if key not in context.shared:
            context.shared[key] = _architecture(context, subject, site)
        if (limit := context.shared[key]) is not None and limit.site not in seen:
            seen.add(limit.site)
            yield limit


def _static_asserts(context: Context) -> Iterator[Limit]:
    """One row for each, with the gravest of its outcomes."""
    of_members = [note for cls in _member_classes(context) for note in classes.assertions(context.ev, cls)]
    reported = {note.declaration for note in of_members if note.holds is False}
    outcomes: dict[ir.StaticAssert, Assertion] = {}
    for note in (*of_members, *context.run.notes, *context.trace.notes):
        if type(note) is Assertion and note.declaration not in reported:
            known = outcomes.setdefault(note.declaration, note)
            if _GRAVITY[note.holds] > _GRAVITY[known.holds]:
                outcomes[note.declaration] = note
    rows = context.shared.setdefault("static_asserts", {})
    for note in outcomes.values():
        if note not in rows:
            rows[note] = _limit(note)
    yield from sorted(filter(None, map(rows.get, outcomes.values())), key=lambda row: (row.site, row.predicate))


def _member_classes(context: Context) -> list[Class]:
    kernel = context.run.kernel
    slots = [kernel, *(of for _, of in roles.slots(kernel))] if isinstance(kernel, Class) else []
    return list(dict.fromkeys([*(cls for _, cls in context.classes), *(of for of in slots if isinstance(of, Class))]))


def _limit(assertion: Assertion) -> Limit | None:
    declaration = assertion.declaration
    site, predicate, tables = declaration.site, spell(declaration.condition), WORDS.api_tables
    is_internal = VOCABULARY.paths.api.search(site.path) and not (
        tables.path.search(site.path) and tables.condition.search(predicate)
    )
    if is_internal or not in_checkout(site):
        return None
    if assertion.holds is False:
        return rejection(assertion)
    outcome = "these arguments meet it" if assertion.holds else "undecided for these arguments"
    return Limit("observed_limit", "static_assert", f"{declaration.message or predicate} ({outcome})", predicate, site)


def _architecture(context: Context, subject: str, site: Site) -> Limit | None:
    """What the conditionals around a line ask of the architecture."""
    scanned = context.shared["sources"].preprocessor.scan(site.path) if in_checkout(site) else None
    open_arms: list[list[Directive]] = []  # for each open conditional, its directives so far
    for part in scanned.parts if isinstance(scanned, Scanned) else ():
        if part.line > site.line:
            break
        if isinstance(part, Directive) and part.keyword.startswith("if"):
            open_arms.append([part])
        elif isinstance(part, Directive) and open_arms and part.keyword.startswith("el"):
            open_arms[-1].append(part)
        elif isinstance(part, Directive) and open_arms and part.keyword == "endif":
            open_arms.pop()
    guards = [arms for arms in open_arms if any(WORDS.architecture_macros.search(arm.text) for arm in arms)]
    tests = [
        _test_of(arm) if arm is arms[-1] else f"!({_test_of(arm)})"
        for arms in guards
        for arm in arms
        if arm.keyword != "else"
    ]
    if not tests:
        return None
    predicate = tests[0] if len(tests) == 1 else " && ".join(f"({test})" for test in tests)
    statement = f"{subject}, as written here, is compiled only when {predicate}"
    return Limit("observed_limit", "architecture", statement, predicate, Site(site.path, guards[-1][-1].line))


def _test_of(directive: Directive) -> str:
    text = " ".join(directive.text.split())
    if directive.keyword.endswith("def"):
        return f"{'!' * directive.keyword.endswith('ndef')}defined({text})"
    return text
