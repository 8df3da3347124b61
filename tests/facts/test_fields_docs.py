"""Pages under docs/ that describe a field in use, or contradict the source."""

import pytest
from small_kernels import HEADER, candidate_of, line_at

PAGE = f"""\
# Small
> [Source](../../{HEADER})

## Template parameters
| Parameter | Type | Meaning |
|---|---|---|
| Width | int | columns |

## Params
```cpp
struct Params {{
    int64_t x = 0;
    long y; // never read
}};
```
| Field | Meaning |
|---|---|
| `x/y` | tile sizes |
"""


def notes_of(root, page):
    return candidate_of(root, "AscendC::Use(p.x); block(gm);", files={"docs/API/small.md": page}).docs


def test_a_field_in_use_is_cited(tmp_path):
    (note,) = notes_of(tmp_path, PAGE)
    assert (note.subject, note.statement, note.contradicts) == ("x", "Meaning: tile sizes", None)
    assert line_at(tmp_path, note.site) == "| `x/y` | tile sizes |"


def test_a_page_about_another_header_says_nothing(tmp_path):
    assert notes_of(tmp_path, PAGE.replace("kernel_small.h", "kernel_other.h")) == ()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("long y;", "long stride;", "no such field"),
        ("long y;", "uint8_t y;", "the type uint8_t"),
        ("| Width | int |", "| Height | int |", "template parameter Height"),
        ("| Width | int |", "| Width | bool |", "the type bool"),
    ],
)
def test_conflict(tmp_path, old, new, words):
    page = PAGE.replace(old, new)
    (conflict,) = [note for note in notes_of(tmp_path / "one", page) if note.contradicts]
    assert words in conflict.statement
    assert conflict.contradicts.path == HEADER
    of_two_headers = page.replace("\n\n", " [Other](../../other.h)\n\n", 1)
    assert not [note for note in notes_of(tmp_path / "two", of_two_headers) if note.contradicts]


def test_an_alias_may_name_the_same_type(tmp_path):
    assert not [note for note in notes_of(tmp_path, PAGE.replace("long y;", "Index y;")) if note.contradicts]
