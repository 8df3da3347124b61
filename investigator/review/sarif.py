"""Write results as SARIF 2.1.0, the format that code hosts and editors show beside the source."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

import msgspec

from investigator.report.markup import link_target, visible

Level = Literal["error", "warning", "note"]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


class Place(NamedTuple):
    path: str  # with forward slashes: from the project root, or absolute
    line: int | None = None


class SarifResult(NamedTuple):
    rule: str
    level: Level
    message: str
    place: Place | None = None
    related: tuple[tuple[Place, str], ...] = ()
    properties: Mapping[str, object] = {}


def sarif_log(command: str, rules: Mapping[str, str], results: Iterable[SarifResult]) -> str:
    """One run of `investigate <command>`. `rules` describes each code; a code that it lacks is described by itself."""
    from importlib.metadata import version  # slow to load, and `json_text` has no need of it

    listed = list(results)
    described = {**rules, **{result.rule: result.rule for result in listed if result.rule not in rules}}
    indexes = {rule: index for index, rule in enumerate(described)}
    driver = {
        "name": f"investigate {command}",
        "version": version("blaze-investigator"),
        "rules": [{"id": rule, "shortDescription": _message(text)} for rule, text in described.items()],
    }
    run = {"tool": {"driver": driver}, "results": [_result(result, indexes[result.rule]) for result in listed]}
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def json_text(value: object) -> str:
    """Indented JSON that a terminal prints as it is: what it would act on is written as an escape."""
    encoded = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    return visible(encoded, lambda character: f"\\u{ord(character):04x}")


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, braces mark a placeholder, and `[text](target)` a link."""
    doubled = text.replace("{", "{{").replace("}", "}}")
    return {"text": doubled.replace("](", "] (")}


def _location(place: Place) -> dict[str, Any]:
    path = PurePosixPath(place.path)
    artifact = {"uri": path.as_uri() if path.is_absolute() else link_target(place.path)}
    region = {"region": {"startLine": place.line}} if place.line and place.line > 0 else {}
    return {"physicalLocation": {"artifactLocation": artifact, **region}}


def _result(result: SarifResult, rule_index: int) -> dict[str, Any]:
    related = [
        {"id": number, **_location(place), "message": _message(text)}
        for number, (place, text) in enumerate(result.related, 1)
    ]
    optional = {
        "locations": [_location(result.place)] if result.place else [],
        "relatedLocations": related,
        "properties": dict(result.properties),
    }
    return {
        "ruleId": result.rule,
        "ruleIndex": rule_index,
        "level": result.level,
        "message": _message(result.message),
        **{key: value for key, value in optional.items() if value},
    }
