"""The library's kernels, policies and blocks, from declarations alone."""

import re
from collections.abc import Iterator

from investigator.facts.choices import condition_of
from investigator.findings import CatalogItem, Role
from investigator.survey.reading import note_reading
from investigator.survey.results import JobResult
from investigator.survey.sources import Sources
from investigator.syntax import ir
from investigator.syntax.spelling import spell, spell_head
from investigator.trace import roles
from investigator.vocabulary import VOCABULARY

_POLICY_HOME = re.compile(r"(?:^|/)policy/|polic(?:y|ies)\.\w+$")
_HOMES = re.compile(r"(?:^|/)(?:kernel|block|epilogue|prologue|policy)/[^/]+$|polic(?:y|ies)\.\w+$")


def is_catalogued(path: str) -> bool:
    return (
        bool(_HOMES.search(path)) and not VOCABULARY.paths.api.search(path) and not VOCABULARY.paths.tests.search(path)
    )


def catalogue_header(sources: Sources, path: str) -> JobResult:
    result = JobResult()
    preprocessed = sources.preprocess(path)
    if preprocessed.files:
        result.catalog = list(_items(sources.parse(preprocessed.root).declarations))
    note_reading(result, sources, preprocessed, preprocessed.files[:1])
    return result


def _items(declarations: list[ir.Declaration]) -> Iterator[CatalogItem]:
    for symbol, declaration in ir.flattened(declarations):
        if not isinstance(declaration, ir.Class) or declaration.lower_members is None:
            continue
        role = _role(declaration, symbol)
        if role is not None:
            condition = spell(next(filter(None, map(condition_of, declaration.pattern or ())), None))
            parameters = tuple(parameter.name for parameter in declaration.template or ())
            head, is_specialization = spell_head(declaration), declaration.pattern is not None
            yield CatalogItem(
                role, symbol, declaration.site, head, is_specialization, condition, parameters, _params(declaration)
            )


def _role(declaration: ir.Class, symbol: str) -> Role | None:
    path = declaration.site.path
    role = roles.role_by_name(symbol, path)
    if role == roles.KERNEL:
        slots = (parameter.name for parameter in declaration.template or ())
        has_slot = any(VOCABULARY.roles[job].slot.search(name) for name in slots for job in roles.BLOCK_ROLES)
        return role if has_slot or VOCABULARY.roles[role].name.search(declaration.name) else None
    if role is None and _POLICY_HOME.search(path):
        return roles.POLICY if declaration.members or declaration.bases else None
    return role


def _params(declaration: ir.Class) -> tuple[tuple[str, str, int], ...]:
    found = _members_named(declaration, "Params")
    if found and isinstance(found[0], ir.Alias) and isinstance(found[0].type, ir.Name) and found[0].type.scope is None:
        found = _members_named(declaration, found[0].type.name)
    fields = [
        m for c in found if isinstance(c, ir.Class) for m in c.members if isinstance(m, ir.Variable) and not m.is_static
    ]
    return tuple((field.name, spell(field.type), field.site.line) for field in fields)


def _members_named(declaration: ir.Class, name: str) -> list[ir.Declaration]:
    """Without lowering the class's other members."""
    assert declaration.lower_members is not None
    return [member for member in declaration.lower_members(name.encode()) if member.name == name]
