"""Renaming, reformatting, moving lines and adding unrelated namesakes change no answer."""

import re
import tempfile
from functools import cache
from pathlib import Path

from hypothesis import Phase, given, settings, strategies

from investigator.findings import Build, Site
from investigator.survey import survey
from robustness.harness import MADE_UP, answers, files_of, write_files

FILES = {path: text.decode() for path, text in files_of(MADE_UP).items()}
SOURCE = "\n".join(FILES.values())
FIELDS = sorted(set(re.findall(r"\b(?:u?int\d+_t|GM_ADDR) ([a-z]\w+)[;,]", SOURCE)) - {"size"})
TYPES = sorted(set(re.findall(r"\bstruct ((?:Schedule|Matmul)[A-Z]\w+)", SOURCE)))


@cache
def original():
    return answers(survey(MADE_UP, Build()))


def seeded(test):
    quick = settings(max_examples=3, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
    return quick(given(random=strategies.randoms(use_true_random=True))(test))


def survey_files(files):
    with tempfile.TemporaryDirectory() as folder:
        return survey(write_files(Path(folder), files), Build())


def renamed(text, names):
    return re.sub(r"(?m)^#include.*|\w+", lambda word: names.get(word[0], word[0]), text)


@seeded
def test_names_swapped_among_themselves(random):
    names = {
        old: new for group in (FIELDS, TYPES) for old, new in zip(group, random.sample(group, len(group)), strict=True)
    }
    found = survey_files({path: renamed(text, names) for path, text in FILES.items()})
    back = {new: old for old, new in names.items()}
    assert answers(found, name=lambda text: renamed(text, back)) == original()


def check_relined(rewrite):
    """`rewrite` turns one line of code into several; directives and comments stay."""
    files, origins = {}, {}
    for path, text in FILES.items():
        lines, is_continued = [], False
        for number, line in enumerate(text.split("\n"), 1):
            is_fixed = is_continued or re.search(r'#|//|/\*|"', line)
            for piece in [line] if is_fixed else rewrite(line).split("\n"):
                lines.append(piece)
                origins[Site(path, len(lines))] = Site(path, number)
            is_continued = line.endswith("\\")
        files[path] = "\n".join(lines)
    assert answers(survey_files(files), origins.get) == original()


@seeded
def test_reformatting(random):
    gaps = ("", "", "", " ", "\n", " /* ) */ ")
    around = r"<<<|>>>|::|->|[,;(){}\[\]]|(?<=[a-z])\.(?=[a-z])| "
    check_relined(lambda line: re.sub(around, lambda t: random.choice(gaps) + t[0] + random.choice(gaps), line))


@seeded
def test_moving_lines(random):
    fillers = ("", "", "\n\n", "// class GemmUniversal {\n", "/* k<<<1>>>(\n\n#endif */\n", "#if 0\n} it's\n#endif\n")
    check_relined(lambda line: random.choice(fillers) + line)


@seeded
def test_unrelated_namesakes(random):
    classes = sorted(set(re.findall(r"\b(?:class|struct) (\w+[a-z])\b", SOURCE)))

    def namesakes():
        return " ".join(f"struct {name} {{ int {random.choice(FIELDS)}; }};" for name in random.sample(classes, 8))

    files = {
        path: f"{text}\nnamespace Elsewhere{i} {{ {namesakes()} }}\n" for i, (path, text) in enumerate(FILES.items())
    }
    for space in ("Blaze::Gemm", "Blaze::Gemm::Block", "Blaze::Gemm::Kernel"):
        files[f"include/blaze/gemm/kernel/unused_{len(files)}.h"] = f"namespace {space} {{ {namesakes()} }}\n"
    for path in random.sample(sorted(path for path in FILES if path.startswith("include/")), 4):
        files[f"old/{Path(path).name}"] = f"namespace Blaze::Gemm {{ {namesakes()} }}\n"
    assert answers(survey_files(files)) == original()
