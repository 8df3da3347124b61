"""A resolution as a tree; diagnostics as compiler messages, a table or SARIF."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from investigator.findings import Diagnostic, Resolution, Site
from investigator.lookup.results import Node, Row, Table
from investigator.report.markup import one_line
from investigator.review.sarif import Place, SarifResult, sarif_log

HYPOTHETICAL = "no witness, and not evidence"


def resolution_tree(resolution: Resolution) -> Node:
    choice = resolution.choice
    bindings = [Node("binds", f"{name} = {value}") for name, value in (choice.bindings if choice else ())]
    if resolution.status == "resolved" and resolution.site is None:
        children = [Node("would select", "nothing", "it is no class of the checkout")]
    elif resolution.specialization:
        children = [_node("would select", resolution.specialization, resolution.site, *bindings)]
    else:
        children = [_node(resolution.status, resolution.reason, resolution.site)]
    for rival in choice.rivals if choice else ():
        loss = _node(rival.verdict, rival.reason, None if rival.reason_site == rival.site else rival.reason_site)
        children.append(_node("rival", rival.pattern, rival.site, loss))
    children += [
        Node("would trip", limit.predicate, limit.statement, limit.when, limit.site.path, limit.site.line)
        for limit in resolution.tripped_asserts
    ]
    return Node("hypothetical", resolution.concrete_type, HYPOTHETICAL, children=tuple(children))


def _node(kind: str, name: str, site: Site | None, *children: Node) -> Node:
    return Node(kind, name, path=site.path if site else None, line=site.line if site else None, children=children)


def verdict(diagnostics: Sequence[Diagnostic]) -> str:
    counts = Counter[str](diagnostic.severity for diagnostic in diagnostics)
    return ", ".join(f"{counts[each]} {each}{'' if counts[each] == 1 else 's'}" for each in ("error", "note")) + "."


def as_messages(diagnostics: Sequence[Diagnostic], shown: Callable[[Path], str]) -> str:
    """A line for each diagnostic, and an indented one for each of its details."""
    lines = []
    for each in diagnostics:
        lines.append(one_line(f"{_at(each.site, shown)}: {each.severity}: {each.message} [{each.code}]"))
        lines += ["  " + one_line(f"{_at(site, shown)}: note: {text}") for site, text in each.details]
    return "\n".join([*lines, verdict(diagnostics)])


def _at(site: Site, shown: Callable[[Path], str]) -> str:
    return f"{shown(Path(site.path))}:{site.line}" if site.line > 0 else shown(Path(site.path))


def as_table(diagnostics: Sequence[Diagnostic], root: Path) -> Table:
    """A row for each diagnostic, followed by a `detail` row for each of its details."""
    rows: list[Row] = []
    for each in diagnostics:
        rows.append((each.severity, each.code, each.message, *_place(each.site, root)))
        rows += [("detail", each.code, text, *_place(site, root)) for site, text in each.details]
    return Table(("severity", "code", "message", "path", "line"), rows)


def as_sarif(diagnostics: Sequence[Diagnostic], root: Path) -> str:
    results = (
        SarifResult(
            each.code,
            each.severity,
            each.message,
            _place(each.site, root),
            tuple((_place(site, root), text) for site, text in each.details),
        )
        for each in diagnostics
    )
    return sarif_log("check", {}, results)


def _place(site: Site, root: Path) -> Place:
    path = Path(site.path)
    return Place((path.relative_to(root) if path.is_relative_to(root) else path).as_posix(), site.line)
