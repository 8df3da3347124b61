"""Entries, launches and specializations that the preprocessor left out, and what would show them."""

import itertools
import re
from typing import Literal, NamedTuple

from investigator.findings import HiddenCode, Site, SkippedEntry
from investigator.survey.sources import Sources
from investigator.syntax import conditions
from investigator.syntax.macros import Expander, Macro
from investigator.syntax.preprocessor import Skipped
from investigator.syntax.scanner import Code, Scanned

Hides = Literal["entry", "launch", "specialization"]
ARCH = "__NPU_ARCH__"
_SIGNS: dict[Hides, re.Pattern[str]] = {
    "entry": re.compile(r"__global__\b(?:\s*(?:__\w+\s*(?:\([\w\s,]*\))?|void\b|inline\b))*\s*(\w+)\s*\([^;{]*\{"),
    "launch": re.compile(r"<<<|\bICPU_RUN_KF\b"),
    "specialization": re.compile(r"\b(?:class|struct)\s+[\w:]+\s*<"),
}


class Examined(NamedTuple):
    hidden: list[HiddenCode]
    skipped: list[SkippedEntry]
    consulted: list[str]  # the headers that the arm includes


def examine(sources: Sources, arm: Skipped, macros: dict[str, Macro]) -> Examined:
    used = [macros[word] for part in arm.parts if isinstance(part, Code) for word in part.words.intersection(macros)]
    key = (arm.tests[-1], frozenset(arm.macros.values()), frozenset(used))
    if key not in sources.memo:
        consulted: list[str] = []
        signs = _signs(sources, arm, macros, consulted)
        flags = _revealing_flags(arm) if signs else {}
        hidden = [HiddenCode(name, hides, site, " ".join(flags.values())) for name in flags for hides, site, _ in signs]
        entries = [(name, site) for hides, site, name in signs if hides == "entry" and ARCH in arm.names and not flags]
        skipped = [SkippedEntry(name, site, "it is built only for another architecture") for name, site in entries]
        sources.memo[key] = Examined(hidden, skipped, consulted)
    found: Examined = sources.memo[key]
    return found


def _signs(
    sources: Sources, arm: Skipped, macros: dict[str, Macro], consulted: list[str]
) -> list[tuple[Hides, Site, str]]:
    """What an arm holds, directly or in a header that it includes."""
    found: list[tuple[Hides, Site, str]] = []
    for part in arm.parts:
        if isinstance(part, Code):
            text = Expander(macros).expand(part.text, part.words)
            for hides, pattern in _SIGNS.items():
                for sign in itertools.islice(pattern.finditer(text), None if hides == "entry" else 1):
                    line = part.line + text.count("\n", 0, sign.start(1) if hides == "entry" else sign.start())
                    found.append((hides, Site(arm.path, line), sign[1] if hides == "entry" else ""))
        elif part.keyword == "include" and len(part.text) > 2:
            path = sources.finder.find(arm.path, part.text[1:-1], part.text[0] == "<", False)
            consulted += [path] if isinstance(path, str) else []
            scanned = sources.preprocessor.scan(path) if isinstance(path, str) else None
            is_first = all(hides != "specialization" for hides, _, _ in found)
            parts = scanned.parts if isinstance(scanned, Scanned) and is_first else []
            if any(isinstance(p, Code) and _SIGNS["specialization"].search(p.text) for p in parts):
                found.append(("specialization", Site(arm.path, part.line), ""))
    return found


def _revealing_flags(arm: Skipped) -> dict[str, str]:
    """The fewest `-D` flags, for macros that nothing defines, under which the arm is taken."""
    undefined = sorted(name for name in arm.names - arm.macros.keys() if not name.startswith("__DAV_"))[:6]
    numbers = [int(digits) for test in arm.tests for digits in re.findall(r"\b\d+", test.text)]
    values = [
        *dict.fromkeys(map(str, [1, *numbers, *(n + 1 for n in numbers)])),
        *(name for name in arm.macros if name != ARCH),
    ][:12]
    for size in (1, 2):
        for names in itertools.combinations(undefined, size):
            for chosen in itertools.product(values, repeat=size):
                macros = arm.macros | {n: Macro(n, None, v) for n, v in zip(names, chosen, strict=True)}
                taken = [
                    t.keyword == "else" or conditions.evaluate(t.keyword, t.text, macros, lambda _: False).value
                    for t in arm.tests
                ]
                if taken[-1] and not any(taken[:-1]):
                    return {n: f"-D {n}" + (f"={v}" if v != "1" else "") for n, v in zip(names, chosen, strict=True)}
    return {}
