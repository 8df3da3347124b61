"""Each launched instantiation keeps its own row and its own facts, whether or not it shares a walk."""

import pytest
from cpp import survey_of

from investigator.facts.movement.names import NAMES
from investigator.semantics import types
from investigator.survey import checkout, instantiations, siblings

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


def walks_of(tmp_path, monkeypatch, files):
    """How many walks the instantiations take, having checked that separate walks give the same survey."""
    last_walk = {}
    drafts = instantiations.Walk.drafts

    def noting(walk, instance):
        last_walk[instance] = walk
        return drafts(walk, instance)

    monkeypatch.setattr(instantiations.Walk, "drafts", noting)
    monkeypatch.setattr(checkout, "FEW_UNITS", 0)  # one share
    shared = survey_of(tmp_path / "shared", files)
    count = len(set(last_walk.values()))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))
    monkeypatch.setattr(siblings.Siblings, "_general", lambda _, instance: instance.args)
    assert shared == survey_of(tmp_path / "separate", files)
    assert len(last_walk) == 2 * sum(len(candidate.instantiations) for candidate in shared.candidates)
    return count


@pytest.mark.parametrize(("top", "body", "walks"), CASES.values(), ids=CASES)
def test_constants_share_a_walk_unless_they_matter(tmp_path, monkeypatch, top, body, walks):
    assert walks_of(tmp_path, monkeypatch, program(top, body)) == walks


TYPED = """
template <class T> struct BlockMmad { void operator()(uint32_t) {} };
template <class T> constexpr bool wide() { return std::is_same<T, half>::value || std::is_same_v<bfloat16_t, T>; }
$top
namespace Kernel {
template <class BlockMmad_, class T, class U> struct Gemm {
    struct Params { uint32_t rows, depth; __gm__ T* out; };
    $members
    void operator()(const Params& params) { BlockMmad_ mmad; mmad(params.rows); $body }
};
}
template <class T, class U> __global__ __aicore__ void entry(uint32_t rows, uint32_t depth, __gm__ T* out) {
    Kernel::Gemm<BlockMmad<T>, T, U> kernel;
    kernel({rows, depth, out});
}
template <class U> void both(uint32_t n) { entry<half, U><<<1>>>(n, n, 0); entry<bfloat16_t, U><<<1>>>(n, n, 0); }
void host(uint32_t n) { both<fp8_e5m2_t>(n); both<fp8_e4m3fn_t>(n); both<fp4x2_e2m1_t>(n); both<fp4x2_e1m2_t>(n); }
"""
IS_HALF = "std::is_same_v<T, half>"
TYPED_CASES = {  # of eight instantiations: 2 walks if both kinds are shared, 4 if only U is
    "only passed on": ("", "", "AscendC::Use<T, U>(params.out, sizeof(T));", 2),
    "compared, with one answer": ("", "", USE.format("wide<T>() && !wide<U>()"), 2),
    "compared with qualifiers": ("", "", USE.format("std::is_one_of_v<const T, const half, const bfloat16_t>"), 2),
    "asserted, with one answer": ("", "static_assert(std::is_one_of_v<T, half, bfloat16_t>);", "", 2),
    "both compared, with one answer": ("", "", USE.format(f"({IS_HALF} && std::is_same_v<U, float>)"), 2),
    "compared": ("", "", USE.format(IS_HALF), 4),
    "compared at run time": ("", "", f"if ({IS_HALF}) {{ mmad(params.depth); }}", 4),
    "compared when qualified": ("", "", USE.format("std::is_same_v<const T, const half>"), 4),
    "compared as a pointer": ("", "", USE.format("std::is_same_v<T*, half*>"), 4),
    "compared with an alias": ("using Wide = half;", "", USE.format("std::is_same_v<T, Wide>"), 4),
    "compared in a member": ("", f"static constexpr bool H = {IS_HALF};", USE.format("H"), 4),
    "compared for a field": (
        "",
        f"std::conditional_t<{IS_HALF}, int8_t, int> f;",
        "mmad(params.depth / sizeof(f));",
        4,
    ),
    "asserted": ("", f"static_assert({IS_HALF});", "", 4),
    "asserted in a constant function": (
        f"template <class T> constexpr bool checked() {{ static_assert({IS_HALF}); return true; }}",
        "",
        USE.format("checked<T>()"),
        4,
    ),
    "specialized": (
        "template <class> constexpr int size = 0; template <> constexpr int size<half> = 1;",
        "",
        USE.format("size<T>"),
        4,
    ),
    "a member is specialized": ("template <> struct BlockMmad<half> { void operator()(uint32_t) {} };", "", "", 4),
    "a member is chosen by enable_if": (
        "template <class, class = void> struct Pick { static constexpr bool value = false; };"
        f"template <class T> struct Pick<T, std::enable_if_t<{IS_HALF}>> {{ static constexpr bool value = true; }};",
        "",
        USE.format("Pick<T>::value"),
        4,
    ),
    "overloaded": (
        "int pick(__gm__ half*, uint32_t n) { return n; } int pick(__gm__ void*, uint32_t) { return 1; }",
        "",
        "mmad(params.rows / pick(params.out, params.depth));",
        4,
    ),
    "met in a field that the host used first": (
        "struct Box { half held; }; template <class T> __global__ void tap(T); void early(Box* b) { tap(b->held); }",
        "",
        USE.format("std::is_same_v<T, decltype(((Box*)params.out)->held)>"),
        4,
    ),
    "both compared": ("", "", USE.format(f"({IS_HALF} && std::is_one_of_v<U, fp8_e5m2_t, fp4x2_e2m1_t>)"), 8),
}


@pytest.mark.parametrize(("top", "members", "body", "walks"), TYPED_CASES.values(), ids=TYPED_CASES)
def test_alike_types_share_a_walk_unless_they_matter(tmp_path, monkeypatch, top, members, body, walks):
    text = TYPED.replace("$top", top).replace("$members", members).replace("$body", body)
    assert walks_of(tmp_path, monkeypatch, {"examples/a.cpp": text}) == walks


def test_a_stand_in_that_one_entry_gave_up_is_not_used_for_the_next(tmp_path, monkeypatch):
    text = TYPED.replace("$top", "").replace("$members", f"static constexpr bool H = {IS_HALF};")
    text = text.replace("$body", USE.format("H"))
    second = text[text.index("template <class T, class U> __global__") :]
    for name in ("entry", "both", "host"):
        second = second.replace(name, f"{name}2")
    assert walks_of(tmp_path, monkeypatch, {"examples/a.cpp": text + second}) == 8


def test_nothing_in_the_vocabulary_tells_alike_types_apart():
    for stand_in in types.ALIKE.values():
        traits = {
            (of.size, of.kind, of.name in NAMES.packed_types, of.name in NAMES.scale_types)
            for of in (stand_in, *stand_in.options)
        }
        assert len(traits) == 1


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


def test_instantiations_that_run_the_same_lines_keep_their_own_constants(tmp_path):
    body = "for (uint32_t i = P::MODE; i < params.rows; ++i) { mmad((i + P::DEPTH) % params.depth); }"
    (candidate,) = survey_of(tmp_path, program("", body)).candidates
    assert {"(i + 2) % depth", "(i + 4) % depth"} <= {use.expression for use in candidate.uses}


@pytest.mark.parametrize("mode", [0, 1])
def test_a_use_that_a_constant_selects_is_kept_among_many_instantiations(tmp_path, mode):
    body = f"uint32_t end = params.depth; if constexpr (P::MODE == {mode}) {{ end = 8; }}"
    body += "for (uint32_t i = 0; i < params.rows; ++i) { for (uint32_t j = 0; j < end; ++j) { mmad(j); } }"
    files = program("", body)
    files["examples/a.cpp"] += "void many() {" + "".join(f"both<half, {n}>(1);" for n in range(8, 28)) + "}"
    (candidate,) = survey_of(tmp_path, files).candidates
    using = {index for use in candidate.uses if use.path == "depth" for index in use.only}
    assert len(candidate.instantiations) == 48
    assert len(using) == 24


def test_an_undecided_method_call_is_printed_after_its_object(tmp_path):
    files = program("", "")
    files["examples/a.cpp"] = files["examples/a.cpp"].replace("<Mode, Depth>", "<Mode, AscendC::Core().Depth(2)>")
    (candidate,) = survey_of(tmp_path, files).candidates
    assert candidate.instantiations[0].kernel_type == "Kernel::Gemm<BlockMmad<Policy<0, AscendC::Core().Depth(2)>>>"
