"""Which job a class or a kernel's template slot has, by the vocabulary."""

from functools import cache
from typing import cast

from investigator.findings import Role
from investigator.semantics.scopes import Template
from investigator.semantics.templates import positional
from investigator.semantics.types import Class, Constant, Opaque, Pack, Type, bare
from investigator.syntax import ir
from investigator.vocabulary import VOCABULARY

KERNEL: Role = "kernel_specialization"
POLICY: Role = "policy_and_specialization"
MMAD: Role = "block_mmad"
SCHEDULER: Role = "block_scheduler"
EPILOGUE: Role = "optional_epilogue"
PROLOGUE: Role = "optional_prologue"
PARAMS: Role = "tilingdata_params_and_tiling_entry"
BLOCK_ROLES = (MMAD, SCHEDULER, EPILOGUE, PROLOGUE)


@cache
def role_by_name(qualified_name: str, path: str = "") -> Role | None:
    """The job that a class's own name gives it, or for a kernel its namespace or folder."""
    *namespaces, name = qualified_name.split("::")
    patterns = VOCABULARY.roles
    homes = [*namespaces[-1:], *path.split("/")[-2:-1]]
    is_in_kernels = any(patterns[KERNEL].home.search(home) for home in homes)
    if VOCABULARY.not_a_member.search(name):
        return None
    role = next((role for role, pattern in patterns.items() if pattern.name.search(name)), None)
    if is_in_kernels and (role is None or "Kernel" in name):
        return KERNEL
    return cast("Role | None", role)


def role_of_template(qualified_name: str, declaration: ir.Class) -> Role | None:
    """A class that is called a kernel and takes a BlockMmad is one, wherever it is defined."""
    takes_mmad = any(VOCABULARY.roles[MMAD].slot.search(parameter.name) for parameter in declaration.template or ())
    role = role_by_name(qualified_name, declaration.site.path)
    return KERNEL if role is None and takes_mmad and "Kernel" in declaration.name else role


def role_of(of: Type) -> Role | None:
    if type(of) is Class:
        memo = of.template.derived
        if "role" not in memo:
            memo["role"] = _own_role(of.template)
        own: Role | None
        own, may_inherit = memo["role"]
        for base in of.known_bases if may_inherit else ():
            own = own or role_of(base)
        return own
    if type(of) is Opaque and "{}" not in of.name and of.name.split("::")[0] not in VOCABULARY.sdk.namespaces:
        return role_by_name(of.name)
    return None


def _own_role(template: Template) -> tuple[Role | None, bool]:
    """A template's job, and whether it may have its bases' instead."""
    if template.is_prelude or template.is_api or template.primary.scope.owner is not None:
        return None, False
    role = role_of_template(template.qualified_name, template.primary.declaration)
    return role, role is None


def lives_among(template: Template, role: Role) -> bool:
    """Whether a class is defined in the role's namespace or folder, at any depth."""
    homes = [*template.qualified_name.split("::")[:-1], *template.primary.declaration.site.path.split("/")[:-1]]
    return any(VOCABULARY.roles[role].home.search(home) for home in homes)


def role_by_home(cls: Class) -> Role | None:
    """The job of a class that has none by name, if it is defined among the epilogues, prologues or schedulers."""
    template = cls.template
    homes = [*template.qualified_name.split("::")[-2:-1], *template.primary.declaration.site.path.split("/")[-2:-1]]
    is_part = template.primary.scope.owner is not None or any(VOCABULARY.part_homes.search(home) for home in homes)
    if is_part or VOCABULARY.not_a_member.search(template.name):
        return None
    return next((role for role in (PROLOGUE, SCHEDULER, EPILOGUE) if lives_among(template, role)), None)


def slots(kernel: Class) -> list[tuple[Role, Type]]:
    """The kernel's template arguments that are members, each with its job. Tuples are opened."""
    found: list[tuple[Role, Type]] = []
    fixed = VOCABULARY.slots.get(kernel.template.name, [])
    named = positional(kernel.template.parameters or [], kernel.args)
    by_name = [next((r for r in BLOCK_ROLES if VOCABULARY.roles[r].slot.search(name)), None) for name in named]
    for index, argument in enumerate(named.values()):
        slot = by_name[index] if MMAD in by_name or index >= len(fixed) else cast("Role | None", fixed[index] or None)
        is_tuple = isinstance(argument, Class) and argument.is_tuple
        items = (
            argument.items
            if isinstance(argument, Pack)
            else argument.args
            if isinstance(argument, Class) and is_tuple
            else (argument,)
        )
        for item in map(bare, items):
            role = _job(item, slot, items)
            if role is not None and type(item) is not Constant:
                found.append((role, item))
    bases = (base for base in kernel.known_bases if isinstance(base, Class) and role_of(base) == KERNEL)
    return found or next(map(slots, bases), [])


def _job(item: Type, slot: Role | None, neighbours: tuple[Type, ...]) -> Role | None:
    own = role_of(item)
    if slot is None:
        return own if own in BLOCK_ROLES else None
    if slot not in (EPILOGUE, PROLOGUE) or not isinstance(item, Class):
        return slot
    if len(neighbours) == 1:
        return PROLOGUE if own == PROLOGUE and not lives_among(item.template, EPILOGUE) else slot
    among = [n for n in neighbours if isinstance(n, Class) and lives_among(n.template, EPILOGUE)]
    if item in among:  # in a tuple, position proves nothing
        return PROLOGUE if own == PROLOGUE and len(among) > 1 else EPILOGUE
    return PROLOGUE if among or own == PROLOGUE else slot
