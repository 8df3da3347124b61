import pytest
from cpp import survey_of
from tiny_matmul import tiny


def buffer(candidate, location, holds=""):
    (found,) = [b for b in candidate.buffers if b.location == location and b.holds.startswith(holds)]
    return found


def tensor(candidate, path):
    (found,) = [t for t in candidate.tensors if t.path == path]
    return found


def capacities(candidate):
    return {limit.predicate: limit.when for limit in candidate.limits if limit.kind == "capacity"}


def test_a_mask_gives_the_slots(tmp_path):
    found = buffer(tiny(tmp_path), "L1", "a (q)")
    assert found.slots == "slots, chosen by turn & (slots - 1)"
    assert (found.size, found.capacity) == ("rows * depth * 2 bytes, for a full tile", "AscendC::TOTAL_L1_SIZE")


def test_a_rotation_under_a_switch_says_so(tmp_path):
    found = buffer(tiny(tmp_path, slot="(params.flag == 2 ? turn & 1 : 0)"), "L1", "a (q)")
    assert found.slots == "2, chosen by turn & 1, when flag == 2; else 1"


def test_an_offset_from_outside_gives_none(tmp_path):
    assert buffer(tiny(tmp_path, slot="AscendC::Next()"), "L1", "a (q)").slots == ""


def test_half_of_l0c_holds_only_while_it_alternates(tmp_path):
    candidate = tiny(tmp_path)
    assert buffer(candidate, "L0C").slots == "2, chosen by bank & 1, when flag > 1; else 1"
    assert capacities(candidate)["TOTAL_L0C_SIZE / 2 + rows * 16 * 4 <= AscendC::TOTAL_L0C_SIZE"] == "flag > 1"


def test_a_constant_from_the_entry_leaves_one_slot(tmp_path):
    candidate = tiny(tmp_path, flag="1")
    assert buffer(candidate, "L0C").slots == "1"
    assert capacities(candidate)["rows * 16 * 4 <= AscendC::TOTAL_L0C_SIZE"] == ""


@pytest.mark.parametrize(
    ("fill", "offset"),
    [
        ("for (int i = 0; i < params.slots; ++i) { at[i] = i * params.depth; }", "at[] = i * depth"),
        ("at[0] = 0; at[1] = params.depth;", "at[] = 0 or depth"),
    ],
)
def test_an_array_of_offsets_shows_what_fills_it(tmp_path, fill, offset):
    before = "COPY(copy_gm_to_l1, ON(l1, float, at[turn & 1], Nd, 1, n), GM(float, params.s, Nd, 1, n));"
    found = buffer(tiny(tmp_path, start="uint64_t at[2] = {0, 0};" + fill, before=before), "L1", "input (s)")
    assert (found.offset, found.slots) == (offset, "2, chosen by turn & 1")


def test_an_extent_with_two_whole_values_gives_no_limit(tmp_path):
    before = """uint64_t width = round ? params.depth : params.slots;
                COPY(copy_gm_to_l1, ON(l1, float, 64, Nd, 1, width), GM(float, params.s, Nd, 1, n));"""
    candidate = tiny(tmp_path, before=before)
    assert buffer(candidate, "L1", "input (s)").size == "1 x width elements"
    assert not [predicate for predicate in capacities(candidate) if predicate.startswith("64")]


def test_tensors_get_their_roles_from_the_mmad(tmp_path):
    candidate = tiny(tmp_path, dtype="fp4x2_e2m1_t")
    assert {t.path: (t.role, t.direction, t.route) for t in candidate.tensors} == {
        "q": ("a", "input", ("GM", "L1", "L0A")),
        "p": ("b", "input", ("GM", "L1", "L0B")),
        "r": ("c", "output", ("L0C", "GM")),
    }
    a = tensor(candidate, "q")
    assert (a.shape, a.layout, a.offsets) == ("(shape.m, shape.k)", "ND", "tile at (round * rows, 0) in elements")
    assert a.packing.startswith("two 4-bit elements in each byte")


@pytest.mark.parametrize(
    ("address", "offsets"),
    [("params.r + n", "address + shape.n in bytes"), ("(__gm__ float*)params.r + n", "in elements of float")],
)
def test_an_offset_has_the_unit_of_its_pointer(tmp_path, address, offsets):
    assert tensor(tiny(tmp_path, c=f"GM(float, {address}, Nd, m, n)"), "r").offsets.endswith(offsets)


@pytest.mark.parametrize(
    ("before", "lifecycle"),
    [
        ("", "final"),
        ("SetAtomicAdd<float>();", "partial: it is added atomically"),
        ("if (params.flag) { SetAtomicAdd<float>(); }", "partial: on some paths"),
        ("SetAtomicAdd<float>(); SetAtomicNone();", "final"),
        ("SetAtomicAdd<float>(); if (params.flag) { SetAtomicNone(); }", "partial"),
    ],
)
def test_an_atomic_add_makes_the_output_partial(tmp_path, before, lifecycle):
    assert tensor(tiny(tmp_path, before=before), "r").lifecycle.startswith(lifecycle)


def test_a_lost_step_leaves_the_lifecycle_open(tmp_path):
    assert tensor(tiny(tmp_path, before="Mystery(gmC);"), "r").lifecycle == ""


def test_what_is_read_back_is_a_workspace(tmp_path):
    vector = """GlobalTensor<float> from, to;
        from.SetGlobalBuffer((__gm__ float*)params.r); to.SetGlobalBuffer((__gm__ float*)params.t);
        LocalTensor<float> ub{TPosition::VECIN, 0, 64};
        DataCopy(ub, from[n], 64); Add(ub, ub, ub[32], 32); DataCopy(to, ub, 32);"""
    candidate = tiny(tmp_path, vector=vector)
    workspace, c = tensor(candidate, "r"), tensor(candidate, "t")
    assert (workspace.role, workspace.direction) == ("workspace", "input_output")
    assert workspace.lifecycle.startswith("partial")
    assert (c.role, c.route, c.shape) == ("c", ("UB", "GM"), "")


def test_sync_events_by_core_and_pipe(tmp_path):
    candidate = tiny(
        tmp_path,
        before="""SetFlag<HardEvent::MTE2_MTE1>(turn & 1); asc_lock(pipe_t::PIPE_M, 3);
                  if (params.flag) { CrossCoreSetFlag<4, PIPE_FIX>(8); }""",
        vector="CrossCoreWaitFlag<4, PIPE_V>(8); SyncAll(); WaitFlag<HardEvent::M_MTE1>(0);",
    )
    assert [(s.core, s.operation, s.pipe, s.flag, s.when) for s in candidate.syncs] == [
        ("AIC", "SetFlag", "MTE2 -> MTE1", "turn & 1", ""),
        ("AIC", "asc_lock", "M", "3", ""),
        ("AIC", "CrossCoreSetFlag (mode 4)", "FIX", "8", "flag"),
        ("AIV", "CrossCoreWaitFlag (mode 4)", "V", "8", ""),
        ("AIV", "SyncAll", "", "", ""),
    ]


def test_a_sync_that_the_entry_turns_off_is_left_out(tmp_path):
    assert tiny(tmp_path, flag="0", before="if (params.flag) { PipeBarrier<PIPE_ALL>(); }").syncs == ()


SDK_KERNEL = """
#include "sync.h"
using namespace AscendC;
struct BlockMmad {};
namespace Kernel {
template <class BlockMmad_> struct Plain {
    struct Params { GM_ADDR x; GM_ADDR y; GM_ADDR z; };
    void operator()(const Params& params) {
        GlobalTensor<half> x, y; GlobalTensor<float> z;
        x.SetGlobalBuffer((__gm__ half*)params.x); y.SetGlobalBuffer((__gm__ half*)params.y);
        z.SetGlobalBuffer((__gm__ float*)params.z);
        TBuf<TPosition::A1> l1;
        auto first = l1.Get<uint8_t>()[0].ReinterpretCast<half>();
        auto second = l1.Get<uint8_t>()[512].ReinterpretCast<half>();
        LocalTensor<half> a{TPosition::A2, 0, 64}, b{TPosition::B2, 0, 64};
        LocalTensor<float> c{TPosition::CO1, 0, 64};
        DataCopy(first, x, 64); DataCopy(second, y, 64);
        LoadData(a, second, 64); LoadData(b, first, 64);
        Mmad(c, a, b, 64); Fixpipe(z, c, 64);
        Release(2);
    }
};
}
__global__ void entry(GM_ADDR x, GM_ADDR y, GM_ADDR z) { Kernel::Plain<BlockMmad>{}({x, y, z}); }
"""


def test_the_sdk_s_own_copies_are_followed_and_a_sync_helper_is_cited_at_its_use(tmp_path):
    helper = "inline void Release(int id) { asc_unlock(PIPE_FIX, id + 1); }"
    (candidate,) = survey_of(tmp_path, {"plain.cpp": SDK_KERNEL, "sync.h": helper}).candidates
    assert {t.path: t.role for t in candidate.tensors} == {"y": "a", "x": "b", "z": "c"}
    assert (candidate.api_calls, buffer(candidate, "L1", "a").offset) == ((), "512")
    (sync,) = candidate.syncs
    assert (sync.operation, sync.flag, sync.site.path) == ("asc_unlock in Release", "3", "plain.cpp")
