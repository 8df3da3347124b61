"""Load a brief as people type it, or say which key is wrong and what would be right."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TypeVar

from investigator.checkout import chips
from investigator.errors import InvestigatorError
from investigator.inquiry.brief import Brief, Partition, Requirement, Statement, Supplement
from investigator.inquiry.brief_values import DTYPES, LAYOUTS, NUMERICS, TOPOLOGIES, shape_condition
from investigator.inquiry.document import Value, read_document, word
from investigator.spelling import did_you_mean

T = TypeVar("T")
Declared = Mapping[str, str]  # requirement IDs, by their case-folded form

_ID = re.compile(r"\w[\w.-]{0,63}")
_VERDICT_KEY = re.compile(r"scenario|scene|(?<![a-z])routes?(?![a-z])|unsupported_points|recommend|device_verified")
_VERDICT_FIELD = re.compile(r"implementation_route|selected_scenario|unsupported_points", re.IGNORECASE)
_BRIEF_SYNONYMS = {"partitions": "demand_partitions"}
_RECORD_SYNONYMS = {
    "requirement_id": "id",
    "constraint_id": "id",
    "question_id": "id",
    "question": "text",
    "constraint": "text",
    "description": "text",
}
_REFERENCE_SYNONYMS = {"related_requirement_ids": "requirement_ids", "requirements": "requirement_ids"}
_PARTITION_SYNONYMS = {
    **_REFERENCE_SYNONYMS,
    "partition_id": "id",
    "dtypes": "dtype",
    "layouts": "layout",
    "extra_operand": "extra_operands",
}


def load_brief(path: Path) -> Brief:
    keys = read_document(path, "bad-brief").fields(Brief.__struct_fields__, _BRIEF_SYNONYMS)
    requirements = tuple(
        Requirement(name, _text_of(fields)) for name, fields in _records(keys["requirements"], "R", ("id", "text"))
    )
    declared = {requirement.id.casefold(): requirement.id for requirement in requirements}
    return Brief(
        request_summary=keys["request_summary"].prose() or None,
        project_contract_id=keys["project_contract_id"].text(),
        target_chip=_chip_value(keys["target_chip"], chips.normalize_chip),
        npu_arch=_chip_value(keys["npu_arch"], chips.normalize_arch),
        cann_version=keys["cann_version"].text(),
        math_contract=keys["math_contract"].lines(),
        tensor_roles_and_extra_io=keys["tensor_roles_and_extra_io"].lines(),
        runtime_compile_time_axes=keys["runtime_compile_time_axes"].lines(),
        requirements=requirements,
        demand_partitions=_partitions(keys["demand_partitions"], declared),
        hard_constraint_manifest=_statements(keys["hard_constraint_manifest"], "C", declared),
        required_source_questions=_statements(keys["required_source_questions"], "Q", declared),
        out_of_scope=keys["out_of_scope"].lines(),
        supplement_scope=_supplement(keys["supplement_scope"], declared),
    )


def _chip_value(value: Value, normalize: Callable[[str], str]) -> str | None:
    text = value.text()
    try:
        return normalize(text) if text else None
    except InvestigatorError as error:
        value.fail(error.message.replace("--npu-arch ", ""))


def _records(
    value: Value, prefix: str, allowed: Sequence[str], synonyms: Mapping[str, str] = _RECORD_SYNONYMS
) -> list[tuple[str, dict[str, Value]]]:
    """Each record's ID and fields. One without an ID gets the first free one."""
    records = [item.fields(allowed, synonyms) for item in _spelled_out(value, "text" in allowed)]
    taken: set[str] = set()
    for record in records:
        if name := record["id"].text():
            if not _ID.fullmatch(name):
                record["id"].fail(f'An ID is up to 64 letters, digits, "_", "-" and ".", such as {prefix}1.')
            if name.casefold() in taken:
                record["id"].fail(f'The ID "{name}" is used twice. Give each its own.')
            taken.add(name.casefold())
    free = (name for name in (f"{prefix}{number}" for number in count(1)) if name.casefold() not in taken)
    return [(record["id"].text() or next(free), record) for record in records]


def _spelled_out(value: Value, has_text: bool) -> Iterator[Value]:
    """Expand the short forms: bare text, `R1: text` and `P1: {...}`. An ID is told from a key by its digit."""
    for item in value.items():
        if isinstance(item.content, str) and has_text:
            yield replace(item, content={"text": item})
        elif isinstance(item.content, dict) and all(re.search(r"\d", key) for key in item.content):
            for name, body in item.content.items():
                fields = body.content if isinstance(body.content, dict) else {"text": body} if body else {}
                yield replace(body, content={"id": replace(body, content=name), **fields})
        else:
            yield item


def _text_of(fields: Mapping[str, Value]) -> str:
    return fields["text"].prose() or fields["text"].fail("Missing. Say what is asked, or remove the item.")


def _references(value: Value, declared: Declared) -> tuple[str, ...]:
    names = []
    for item in value.words():
        typed = item.prose()
        if typed.casefold() not in declared:
            item.fail(
                f'No requirement has the ID "{typed}".{did_you_mean(typed, declared.values())}\n'
                f"IDs under `requirements`: {', '.join(declared.values()) or 'none'}."
            )
        names.append(declared[typed.casefold()])
    return tuple(dict.fromkeys(names))


def _statements(value: Value, prefix: str, declared: Declared) -> tuple[Statement, ...]:
    records = _records(value, prefix, Statement.__struct_fields__, _RECORD_SYNONYMS | _REFERENCE_SYNONYMS)
    return tuple(
        Statement(name, _text_of(fields), _references(fields["requirement_ids"], declared)) for name, fields in records
    )


def _partitions(value: Value, declared: Declared) -> tuple[Partition, ...]:
    records = _records(value, "P", Partition.__struct_fields__, _PARTITION_SYNONYMS)
    return tuple(_partition(name, fields, declared) for name, fields in records)


def _partition(name: str, fields: Mapping[str, Value], declared: Declared) -> Partition:
    topology = tuple(sorted({item.choice(TOPOLOGIES) for item in fields["topology"].words()}))
    if "basic" in topology and "grouped" in topology:
        fields["topology"].fail("A list asks for all at once, and `basic` means not grouped. Use two partitions.")
    dtype = fields["dtype"]
    if dtype and isinstance(dtype.content, str):
        scalar = dtype.choice(DTYPES)
        dtype.fail(f"Say which operands have this type, for example {{a: {scalar}, b: {scalar}, c: {scalar}}}.")
    return Partition(
        id=name,
        requirement_ids=_references(fields["requirement_ids"], declared),
        topology=topology,
        numeric=_one(fields["numeric"]).choice(NUMERICS) if fields["numeric"] else None,
        dtype=_by_operand(dtype, ("a", "b", "c", "bias"), lambda item: item.choice(DTYPES)),
        layout=_by_operand(fields["layout"], ("a", "b", "c"), lambda item: item.choice(LAYOUTS)),
        transpose=_by_operand(fields["transpose"], ("a", "b"), Value.flag),
        bias=_one(fields["bias"]).flag() if fields["bias"] else None,
        shape=tuple(dict.fromkeys(map(shape_condition, fields["shape"].items()))),
        extra_operands=_steps(fields["extra_operands"]),
        prologue=_steps(fields["prologue"]),
        epilogue=_steps(fields["epilogue"]),
    )


def _one(value: Value) -> Value:
    if len(value.items()) > 1:
        value.fail("One instantiation has one value here. Write a partition for each.")
    return value


def _by_operand(value: Value, operands: Sequence[str], read: Callable[[Value], T]) -> dict[str, T]:
    """A single value holds for every operand."""
    if value and isinstance(value.content, str):
        return dict.fromkeys(operands, read(value))
    return {operand: read(_one(item)) for operand, item in value.fields(operands).items() if item}


def _steps(value: Value) -> tuple[str, ...]:
    steps = []
    for item in value.words():
        step = word(item.prose())
        if step in ("true", "yes"):
            item.fail("Name what is needed, such as gelu or per_token_scale, or write `none`.")
        steps.append("none" if step in ("false", "no") else step)
    if "none" in steps and len(set(steps)) > 1:
        value.fail("`none` asks for absence, so it cannot be combined with another value.")
    return tuple(dict.fromkeys(steps))


def _supplement(value: Value, declared: Declared) -> Supplement | None:
    refusal = "A supplement asks for source facts, and names no scenario or route. Remove it."
    for key, item in value.content.items() if isinstance(value.content, dict) else ():
        if _VERDICT_KEY.search(word(key)) or _VERDICT_FIELD.search(item.prose()):
            item.fail(refusal)
    if isinstance(value.content, list) and value:
        if len(value.items()) > 1:
            value.fail("A report takes one supplement. Merge them.")
        return _supplement(value.items()[0], declared)
    fields = value.fields(Supplement.__struct_fields__)
    if fields["attempt"].text() not in (None, "1"):
        fields["attempt"].fail("A report takes one supplement, so `attempt` is 1.")
    supplement = Supplement(
        requested_by=fields["requested_by"].text(),
        affected_requirement_ids=_references(fields["affected_requirement_ids"], declared),
        semantic_questions=fields["semantic_questions"].lines(),
        required_blaze_source_frontier=tuple(
            path.replace("\\", "/") for path in fields["required_blaze_source_frontier"].lines()
        ),
        why_decision_is_blocked=fields["why_decision_is_blocked"].prose() or None,
    )
    return None if supplement == Supplement() else supplement
