"""Run the cases in cases/*.test. docs/testing.md describes their form."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from cpp import survey_of

from investigator.findings import Site

FOLDER = Path(__file__).parent / "cases"
LIBRARY = {
    path.relative_to(FOLDER / "library").as_posix(): path.read_text(encoding="utf-8")
    for path in (FOLDER / "library").rglob("*.h")
}
MAIN = "examples/demo/demo.cpp"
ROLES = {
    "kernel": "kernel_specialization",
    "policy": "policy_and_specialization",
    "mmad": "block_mmad",
    "scheduler": "block_scheduler",
    "epilogue": "optional_epilogue",
    "prologue": "optional_prologue",
    "params": "tilingdata_params_and_tiling_entry",
}
HEADING = re.compile(r"^\[(case|file|expect|twin|variant) ?([^\]\n]*)\]\n", re.MULTILINE)


@dataclass
class Case:
    name: str
    files: dict[str, str]
    expected: list[str] = field(default_factory=list)
    is_twin: bool = False


def statements(body):
    return [line for line in body.splitlines() if line.strip() and not line.startswith("# ")]


def edited(case, name, body, is_twin):
    """The case after each `OLD ==> NEW` line; the other lines are the new expectations."""
    variant = Case(f"{case.name}-{name}", dict(case.files), is_twin=is_twin)
    for line in statements(body):
        old, arrow, new = (part.strip().replace("\\n", "\n") for part in line.partition("==>"))
        if not arrow:
            variant.expected.append(line)
            continue
        assert any(old in text for text in case.files.values()), f"{variant.name}: nothing holds {old!r}"
        variant.files = {path: text.replace(old, new) for path, text in variant.files.items()}
    return variant


def read_cases(path):
    pieces = HEADING.split(path.read_text(encoding="utf-8"))[1:]
    cases = []
    for kind, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if kind == "case":
            case = Case(f"{path.stem}-{name}", {MAIN: f'#include "common.h"\n{body}'} if body.strip() else {})
            cases.append(case)
        elif kind == "file":
            case.files[name] = body
        elif kind == "expect":
            case.expected = statements(body)
        else:
            cases.append(edited(case, name or kind, body, kind == "twin"))
    return cases


class Outcome:
    """A survey, described in the words of the expectations."""

    def __init__(self, survey, files):
        self.survey = survey
        self.labels = {
            Site(path, number): found[1]
            for path, text in files.items()
            for number, line in enumerate(text.split("\n"), 1)
            if (found := re.search(r"(?://|/\*) (@\w+)", line))
        }

    def label(self, site):
        return self.labels.get(site, f"{site.path}:{site.line}")

    def member(self, member):
        return self.label(member.site) if member.status == "resolved" else member.status

    def describe(self, candidate):
        rows = candidate.instantiations
        return {
            "status": "partial" if candidate.gaps else "complete",
            "entry": candidate.entry.symbol,
            "witness": candidate.witness_kind,
            "rows": str(len(rows)),
            "args": "; ".join(", ".join(row.template_arguments) for row in rows),
            "launches": ",".join(sorted({self.label(site) for row in rows for site in row.launch_sites})),
            "refused": ",".join(self.label(row.refused_at) for row in rows if row.refused_at),
            "schedule": ",".join(m.schedule_type.rpartition("::")[2] for m in candidate.members if m.schedule_type),
            "rejects": ",".join(
                sorted(
                    {
                        self.label(limit.site)
                        for limit in candidate.limits
                        if limit.classification == "explicit_rejection" and limit.kind == "static_assert"
                    }
                )
            ),
        } | {
            word: ",".join(sorted(self.member(m) for m in candidate.members if m.role == role))
            for word, role in ROLES.items()
        }

    def facts(self, kind, path):
        return [fact for c in self.survey.candidates for fact in getattr(c, kind) if fact.path == path]

    def answer(self, question, subject):
        """Everything that the survey holds on one question."""
        survey = self.survey
        match question:
            case "sources":
                is_open = any(u.question == "tiling_flow" for u in self.facts("unknowns", subject))
                return {"unknown"} if is_open else {m.source for m in self.facts("mappings", subject)}
            case "seen":
                return {m.source for m in self.facts("mappings", subject)}
            case "constants":
                return {f"{c.origin}={c.value}" for c in self.facts("constants", subject)}
            case "reads":
                is_open = any(u.question == "tiling_flow" for u in self.facts("unknowns", subject))
                direct = {self.label(r.site) + "?" * bool(r.when) for r in self.facts("reads", subject) if r.direct}
                return direct | ({"unknown"} if is_open else set())
            case "later":
                return {self.label(r.site) for r in self.facts("reads", subject) if not r.direct}
            case "fields":
                return {leaf.path for c in survey.candidates for leaf in c.fields}
            case "skipped":
                return {entry.symbol for entry in survey.skipped_entries}
            case "hidden":
                return {f"{item.hides} {item.flag}" for item in survey.hidden}
            case "unread":
                return {item.name for item in survey.unread if item.kind == subject}
            case "open":
                return {u.question for c in survey.candidates for u in c.unknowns if u.question == subject}
        raise AssertionError(f"no such question: {question}")


def check_candidates(outcome, lines):
    """Each line describes one candidate, and no candidate is left over."""
    left = [outcome.describe(candidate) for candidate in outcome.survey.candidates]
    report = "\n".join(map(str, [*left, *(gap for c in outcome.survey.candidates for gap in c.gaps)]))
    for line in lines:
        status, *pairs = shlex.split(line)
        wanted = {"status": status} | dict(pair.split("=", 1) for pair in pairs)
        found = next((described for described in left if wanted.items() <= described.items()), None)
        assert found, f"no candidate is `{line}`:\n{report}"
        left.remove(found)
    assert not left, f"unexpected candidates:\n{report}"


CASES = [case for path in sorted(FOLDER.glob("*.test")) for case in read_cases(path)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, tmp_path, request):
    assert case.expected
    for line in case.expected:
        if line.startswith("known gap:"):
            request.applymarker(pytest.mark.xfail(reason=line, strict=True, raises=AssertionError))
    files = LIBRARY | case.files
    flags = [line.split() for line in case.expected if line.startswith("-")]
    build = {
        "defines": tuple(value for flag, value in flags if flag == "-D"),
        "include_dirs": tuple(value for flag, value in flags if flag == "-I"),
        "npu_arch": next((int(value) for flag, value in flags if flag == "--npu-arch"), 3510),
    }
    outcome = Outcome(survey_of(tmp_path, files, **build), files)
    lines = [line for line in case.expected if not line.startswith(("-", "known gap:"))]
    candidates = [line for line in lines if line.split()[0] in ("complete", "partial")]
    check_candidates(outcome, [] if "no candidates" in lines else candidates or ["complete"])
    for line in lines:
        if line not in candidates and line != "no candidates":
            asked, _, wanted = line.partition(":")
            question, _, subject = asked.partition(" ")
            answer = outcome.answer(question, subject)
            if wanted.endswith(" or unknown") and outcome.answer("open", "tiling_flow"):
                continue
            wanted = wanted.removesuffix(" or unknown")
            if "?" not in wanted:
                answer = {item.rstrip("?") for item in answer}
            assert answer == set(shlex.split(wanted)), line


def test_every_idiom_and_rule_has_a_twin_that_stays_undecided():
    twins = [case for case in CASES if case.is_twin]
    for twin in twins:
        assert re.search(r"partial|unknown|no candidates|open ", " ".join(twin.expected)), twin.name
    for path in [*FOLDER.glob("idioms_*.test"), *FOLDER.glob("rules_*.test")]:
        for name in re.findall(r"^\[case (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            assert any(twin.name.startswith(f"{path.stem}-{name}-") for twin in twins), name
