"""What one walk does to a variable outside any function reaches no other walk."""

import pytest
from cpp import survey_of

KERNEL = """
struct BlockMmad {};
namespace Kernel { template <class BlockMmad> struct Small {
    struct Params { long p; };
    void operator()(const Params&) {}
}; }
using K = Kernel::Small<BlockMmad>;
"""


def given(root, source):
    """The constants and the sources that `last` hands to the kernel. The other entries put it in a share with one."""
    others = "".join(f"__global__ void other{i}() {{ K{{}}({{0}}); }}\n" for i in range(2))
    (candidate,) = (
        c for c in survey_of(root, {"a.cpp": KERNEL + others + source}).candidates if c.entry.symbol == "last"
    )
    return [constant.value for constant in candidate.constants], [mapping.source for mapping in candidate.mappings]


@pytest.mark.parametrize(
    "source",
    [
        "long g; __global__ void first() { g = 5; K{}({1}); } __global__ void last() { K{}({g}); }",
        "long g; __global__ void first(long t) { g = t; K{}({1}); } __global__ void last() { K{}({g}); }",
        "K::Params g; __global__ void first(long t) { g.p = t; K{}(g); } __global__ void last() { K{}(g); }",
        "long g; __global__ void last() { K{}({g}); g = 7; }",
        "long g; void Elsewhere(); __global__ void last() { g = 1; Elsewhere(); K{}({g}); }",
        "long g; const long early = g; __global__ void last() { g = 1; K{}({early}); }",
    ],
)
def test_a_value_that_the_walk_did_not_write_is_not_stated(tmp_path, source):
    assert given(tmp_path, source) == ([], [])


@pytest.mark.parametrize(
    ("top", "body", "value"),
    [
        ("long g;", "g = 3; K{}({g});", "3"),
        ("long g; long Set(long x) { g = x; return x + 1; }", "g = 1; Set(2); K{}({g});", "2"),
        ("long g; long Add(long x) { return x + g; }", "g = 1; Add(0); g = 2; K{}({Add(3)});", "5"),
        ("long g; auto Set(long x) { return g = x; }", "g = 1; decltype(Set(2)) v = 0; K{}({g + v});", "1"),
        ("long g; long& same = g;", "g = 1; same = 2; K{}({g});", "2"),
        ("constexpr K::Params g{4}; __global__ void first() { K{}(g); }", "K{}({g.p + 1});", "5"),
    ],
)
def test_the_walks_own_writes_are_followed(tmp_path, top, body, value):
    assert given(tmp_path, f"{top} __global__ void last() {{ {body} }}") == ([value], [])


def test_a_host_function_that_is_not_entered_may_write_it(tmp_path):
    host = "long g; void Set() { g = 9; } int main() { g = 1; Set(); last<<<1, 0, 0>>>(g); }"
    assert given(tmp_path, "__global__ void last(long t) { K{}({t}); }" + host) == ([], ["t"])
