"""A diff as text, as JSON, as Markdown for a review comment, or as SARIF."""

from collections.abc import Callable
from itertools import groupby

from investigator.report.markup import BREAK, clipped, code, one_line, table, text
from investigator.review.comparable import Topic
from investigator.review.diff import Change, Diff, counts, described, some
from investigator.review.sarif import Place, SarifResult, json_text, sarif_log

_TITLES: dict[Topic, str] = {
    "setting": "Settings",
    "assembly": "Assemblies",
    "specialization": "Specializations",
    "params_field": "Params fields",
    "params_order": "Order of Params fields",
    "tiling_field": "Tiling fields",
    "mapping": "Mappings",
    "reader": "Readers",
    "route": "Routes",
    "limit": "Limits",
}
_MOST_IDS = 20
_MOST_MARKDOWN_ROWS = 30  # for each topic; a review comment has a size limit
_NO_CHANGES = "No changes."


def _place(change: Change) -> str:
    return f"{change.path}:{change.line}" if change.path else ""


def _vanished(diff: Diff) -> str:
    return f"IDs that vanished: {some(diff.vanished_ids, _MOST_IDS)}." if diff.vanished_ids else ""


def as_text(diff: Diff) -> str:
    lines = []
    for topic, changes in groupby(diff.changes, lambda change: change.topic):
        lines.append(_TITLES[topic])
        for change in changes:
            lines.append(f"  {change.sign} {described(change)}")
            if change.object_ids:
                lines.append("      " + one_line(f"{some(change.object_ids, 3)} {_place(change)}"))
        lines.append("")
    lines += filter(None, [one_line(_vanished(diff)), f"Changes: {counts(diff)}." if diff.changes else _NO_CHANGES])
    return "\n".join(lines)


def as_markdown(diff: Diff) -> str:
    blocks = ["## Blaze investigation diff", text(f"Changes: {counts(diff)}.") if diff.changes else _NO_CHANGES]
    for topic, group in groupby(diff.changes, lambda change: change.topic):
        changes = list(group)
        rows = (
            (change.change, code(clipped(change.name, 300)), *map(_values, (change.old, change.new, change.object_ids)),
             code(_place(change)))
            for change in changes[:_MOST_MARKDOWN_ROWS]
        )  # fmt: skip
        blocks += [f"### {_TITLES[topic]}", table(("Change", "What", "Old", "New", "In", "Where"), rows)]
        if more := len(changes[_MOST_MARKDOWN_ROWS:]):
            blocks.append(f"And {more} more: the text and JSON formats list them all.")
    return "\n\n".join(filter(None, [*blocks, text(_vanished(diff))]))


def _values(values: tuple[str, ...]) -> str:
    return some(tuple(code(clipped(value, 300)) for value in values), 3, BREAK)


def as_sarif(diff: Diff) -> str:
    results = (
        SarifResult(
            change.topic,
            "note",
            f"{change.change}: {described(change)}",
            Place(change.path, None if change.change == "removed" else change.line) if change.path else None,
            properties={"object_ids": change.object_ids},
        )
        for change in diff.changes
    )
    return sarif_log("diff", {topic: f"{title} changed." for topic, title in _TITLES.items()}, results)


FORMATS: dict[str, Callable[[Diff], str]] = {
    "text": as_text,
    "json": json_text,
    "markdown": as_markdown,
    "sarif": as_sarif,
}
