"""What the pages under docs/ say of the fields in use, and where they contradict the source.

Invariant: a conflict needs a page that is about this header alone, and something that can be checked.
"""

from collections.abc import Iterator
from typing import NamedTuple

from investigator.facts.context import Context
from investigator.facts.fields.pages import Page
from investigator.findings import DocNote, Site
from investigator.semantics import classes, selection, types
from investigator.semantics.scopes import FieldInfo
from investigator.semantics.state import Evaluator
from investigator.semantics.types import Class
from investigator.syntax import ir
from investigator.syntax.spelling import spell
from investigator.trace import roles


class _Struct(NamedTuple):
    """A struct within Params."""

    prefix: str
    declaration: ir.Class
    fields: dict[str, FieldInfo]


def derive(context: Context) -> Iterator[DocNote]:
    pages = context.shared["sources"].pages
    run, ev = context.run, context.ev
    if not pages:
        return
    read: set[str] | None = None
    for role, cls in context.classes:
        member = selection.select(ev, cls).declaration
        for page in pages.get(member.site.path, ()) if member is not None and role != roles.PARAMS else ():
            structs = [s for s in _structs(ev, run.params, "") if s.declaration in member.members] if run.params else []
            key = ("doc notes", page.path, member, *((s.prefix, s.declaration) for s in structs))
            if key not in context.shared:
                context.shared[key] = list(_notes(context, page, cls.template.qualified_name, member, structs))
            read = read or {path for event in run.reads for path in event.subject}
            yield from (note for note in context.shared[key] if note.contradicts or note.subject in read)


def _structs(ev: Evaluator, cls: Class, prefix: str) -> Iterator[_Struct]:
    declaration, fields = selection.select(ev, cls).declaration, classes.layout(ev, cls).by_key
    if declaration is not None:
        yield _Struct(prefix, declaration, fields)
    for key, info in fields.items():
        if isinstance(info.type, Class) and not info.type.is_tuple and not info.type.template.is_api:
            yield from _structs(ev, info.type, f"{prefix}{key}.")


def _notes(context: Context, page: Page, symbol: str, member: ir.Class, structs: list[_Struct]) -> Iterator[DocNote]:
    is_sole = _is_sole_subject(context, page, member)
    described: dict[str, DocNote] = {}
    for row in page.field_rows:
        statement = "; ".join(f"{title}: {text}" for title, text in row.cells.items() if text)
        for name in row.names if statement else ():
            owners = [s for s in structs if name in s.fields and s.declaration.name == row.struct]
            if len(owners) == 1:
                path = owners[0].prefix + name
                described.setdefault(path, DocNote(path, statement, Site(page.path, row.line)))
    for name, listed in page.structs:
        is_checkable = is_sole and sum(other == name for other, _ in page.structs) == 1
        for struct in (s for s in structs if s.declaration.name == name):
            for field in listed:
                info, path, site = (
                    struct.fields.get(field.name),
                    struct.prefix + field.name,
                    Site(page.path, field.line),
                )
                if info is None or info.declaration is None:
                    if is_checkable and not struct.declaration.bases and field.name not in struct.declaration.words:
                        statement = f"the page lists {field.name} in {name}, which has no such field"
                        yield DocNote(symbol, statement, site, struct.declaration.site)
                elif is_checkable and _differ(field.type, info.declaration.type):
                    statement = f"the page gives the type {field.type}; the source, {spell(info.declaration.type)}"
                    yield DocNote(path, statement, site, info.declaration.site)
                elif field.comment:
                    described.setdefault(path, DocNote(path, field.comment, site))
    yield from described.values()
    if is_sole and member.pattern is None:
        yield from _template_conflicts(page, symbol, member)


def _is_sole_subject(context: Context, page: Page, member: ir.Class) -> bool:
    """Whether the page links to one header, in which no other class has a Params of its own."""
    rivals = [
        declaration
        for parsed, declarations in context.shared["unit"].declared
        for declaration, _ in declarations
        if declaration.site.path == member.site.path and isinstance(declaration, ir.Class)
        if declaration.site != member.site and "Params" in declaration.by_name
    ]
    return len(set(page.headers)) == 1 and not rivals


def _differ(documented: str, declared: ir.Node | None) -> bool:
    """Only scalars are compared: any other two spellings may name one type."""
    said, written = types.SCALARS.get(documented), types.SCALARS.get(spell(declared))
    return said is not None and written is not None and said is not written


def _template_conflicts(page: Page, symbol: str, member: ir.Class) -> Iterator[DocNote]:
    parameters = {parameter.name.rstrip("_"): parameter for parameter in member.template or ()}
    for row in page.template_rows:
        for name in row.names:
            parameter, site = parameters.get(name.rstrip("_")), Site(page.path, row.line)
            if parameter is None and name not in member.words:
                yield DocNote(
                    symbol, f"the page lists the template parameter {name}, which it lacks", site, member.site
                )
            elif parameter is not None and parameter.kind == "value" and _differ(row.type, parameter.type):
                statement = f"the page gives {name} the type {row.type}; the source, {spell(parameter.type)}"
                yield DocNote(symbol, statement, site, member.site)
