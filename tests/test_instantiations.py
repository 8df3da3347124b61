"""Each launched instantiation keeps its own row and its own facts, whether or not it shares a walk."""

import pytest
from cpp import survey_of

from investigator.survey import instantiations, siblings

PROGRAM = """
template <int Mode, int Depth> struct Policy { static constexpr int MODE = Mode, DEPTH = Depth; };
template <class P> struct BlockMmad { using Used = P; void operator()(uint32_t) {} };
template <class P> struct Extra { static constexpr int value = 0; };
$top
namespace Kernel {
template <class BlockMmad_> struct Gemm {
    using P = typename BlockMmad_::Used;
    struct Params { uint32_t rows, depth; };
    void operator()(const Params& params) { BlockMmad_ mmad; mmad(params.rows); $body }
};
}
template <class T, int Mode, int Depth> __global__ __aicore__ void entry(uint32_t rows, uint32_t depth) {
    Kernel::Gemm<BlockMmad<Policy<Mode, Depth>>> kernel;
    kernel({rows, depth});
}
template <class T, int Depth> void both(uint32_t rows) {
    entry<T, 0, Depth><<<1>>>(rows, 16);
    entry<T, 1, Depth><<<1>>>(rows, 32);
}
void host(uint32_t rows) { both<half, 2>(rows); both<half, 4>(rows); both<float, 2>(rows); both<float, 4>(rows); }
"""
USE = "if constexpr ({}) {{ mmad(params.depth); }}"
CASES = {  # what the kernel does with the constants, and the walks that its eight instantiations then need
    "neither is read": ("", "", 2),
    "one is read": ("", USE.format("P::DEPTH == 4"), 4),
    "both are read": ("", USE.format("P::DEPTH + P::MODE == 5"), 8),
    "a specialization tests one": (
        "template <int D> struct Extra<Policy<1, D>> { static constexpr int value = 1; };",
        USE.format("Extra<P>::value"),
        4,
    ),
    "the type is compared with another": ("", USE.format("std::is_same_v<P, Policy<1, 4>>"), 8),
    "an explicit specialization names the type": (
        "template <> struct Extra<Policy<1, 4>> { static constexpr int value = 1; };",
        USE.format("Extra<P>::value"),
        8,
    ),
    "an overload takes the type": (
        "constexpr bool is_it(Policy<1, 4>) { return true; } constexpr bool is_it(...) { return false; }",
        USE.format("is_it(P{})"),
        8,
    ),
    "an assertion reads one": ("", 'static_assert(P::MODE == 0, "mode");', 4),
    "the SDK is given one": (
        "template <int M, int D> void wait(Policy<M, D>) { AscendC::CrossCoreWaitFlag<M>(1); }",
        "wait(P{});",
        4,
    ),
    "a fact names the type": ("", "P::missing();", 2),
}


def program(top="", body=""):
    return {"examples/a.cpp": PROGRAM.replace("$top", top).replace("$body", body)}


@pytest.mark.parametrize(("top", "body", "walks"), CASES.values(), ids=CASES)
def test_a_shared_walk_gives_what_separate_walks_give(tmp_path, monkeypatch, top, body, walks):
    last_walk = {}
    drafts = instantiations.Walk.drafts

    def noting(walk, instance):
        last_walk[instance] = walk
        return drafts(walk, instance)

    monkeypatch.setattr(instantiations.Walk, "drafts", noting)
    shared = survey_of(tmp_path / "shared", program(top, body))
    assert (len(last_walk), len(set(last_walk.values()))) == (8, walks)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))
    monkeypatch.setattr(siblings, "_stand_ins", lambda _: {})
    assert shared == survey_of(tmp_path / "separate", program(top, body))


def test_siblings_keep_their_own_launches_and_types(tmp_path):
    (candidate,) = survey_of(tmp_path, program()).candidates
    rows = candidate.instantiations
    for row in rows:
        _, mode, depth = row.template_arguments
        assert row.kernel_type == f"Kernel::Gemm<BlockMmad<Policy<{mode}, {depth}>>>"
    modes = {c.value: {rows[i].template_arguments[1] for i in c.only} for c in candidate.constants}
    assert modes == {"16": {"0"}, "32": {"1"}}


def launched(tmp_path, top, host):
    text = PROGRAM[: PROGRAM.index("template <class T, int Depth> void both")] + host
    text = text.replace("$top", top).replace("$body", "")
    (candidate,) = survey_of(tmp_path, {"examples/a.cpp": text}).candidates
    return [row.template_arguments[0] for row in candidate.instantiations]


def test_types_that_differ_only_past_the_cut_are_two_instantiations(tmp_path):
    top = f"struct {'Long' * 600} {{}}; template <class T> using Of = std::pair<{'Long' * 600}, T>;"
    first, second = launched(
        tmp_path, top, "void host() { entry<Of<half>, 0, 2><<<1>>>(1, 1); entry<Of<float>, 0, 2><<<1>>>(1, 1); }"
    )
    assert first != second
    assert "... (abridged, " in first


def test_member_types_of_different_instances_are_two_instantiations(tmp_path):
    host = "void host() { entry<Box<half>::Tag, 0, 2><<<1>>>(1, 1); entry<Box<float>::Tag, 0, 2><<<1>>>(1, 1); }"
    found = launched(tmp_path, "template <class T> struct Box { struct Tag {}; };", host)
    assert found == ["Box::Tag (in Box<float>)", "Box::Tag (in Box<half>)"]


def test_local_types_of_different_functions_are_two_instantiations(tmp_path):
    host = "".join(f"void {name}() {{ struct Tag {{}}; entry<Tag, 0, 2><<<1>>>(1, 1); }}\n" for name in "fg")
    assert launched(tmp_path, "", host) == ["Tag (type 1 of this name)", "Tag (type 2 of this name)"]
