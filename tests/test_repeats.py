"""Two entries share a kernel's walk only where each still gets the facts of a walk of its own."""

import pytest
from cpp import survey_of

from investigator.survey import checkout
from investigator.trace import repeats

PROGRAM = """
struct Shape { uint32_t rows, depth; };
struct BlockMmad {
    Shape kept;
    BlockMmad(const Shape& shape) : kept(shape) {}
    void operator()(GM_ADDR a) { for (uint32_t i = 0; i < kept.rows / 16; ++i) { AscendC::Load(a + i * kept.depth); } }
};
namespace Kernel {
template <class BlockMmad_> struct Gemm {
    struct Params { Shape shape; GM_ADDR a; };
    bool is_skipped = false;
    void operator()(const Params& params) { if (!is_skipped) { BlockMmad_ mmad(params.shape); mmad(params.a); } }
    void Finish() { AscendC::PipeBarrier<PIPE_ALL>(); }
};
}
template <class K> __global__ void adapter(typename K::Params params) {
    K kernel;
    kernel(params);
}
template <class K> __global__ void adapter(typename K::Params $name, uint64_t extra) {
    K kernel;
    $body
}
void host(Kernel::Gemm<BlockMmad>::Params params) {
    adapter<Kernel::Gemm<BlockMmad>><<<1>>>(params);
    adapter<Kernel::Gemm<BlockMmad>><<<1>>>(params, 7);
}
"""
SECOND_ENTRIES = {
    "kernel(params);": True,
    "AscendC::SetSyncBaseAddr(extra); kernel(params);": True,
    "params.shape.rows = extra; kernel(params);": False,
    "kernel.is_skipped = true; kernel(params);": False,
    "if (extra) { kernel(params); }": False,
    "if ASCEND_IS_AIC { kernel(params); }": False,
    "kernel(params); kernel.Finish();": False,
    "kernel(params); AscendC::Load(params.a);": False,
    "kernel(given);": False,
}


@pytest.mark.parametrize("body", SECOND_ENTRIES)
def test_a_shared_walk_gives_the_facts_of_two(tmp_path, monkeypatch, body):
    program = PROGRAM.replace("$body", body).replace("$name", "given" if "given" in body else "params")
    files = {"a.cpp": program}
    monkeypatch.setattr(checkout, "FEW_UNITS", 0)  # one share
    outcomes, repeated = [], repeats.repeated
    monkeypatch.setattr(repeats, "repeated", lambda *arguments: outcomes.append(repeated(*arguments)) or outcomes[-1])
    shared = survey_of(tmp_path / "shared", files)
    monkeypatch.setattr(repeats, "repeated", lambda *_: False)
    assert outcomes == [SECOND_ENTRIES[body]]
    assert len(shared.candidates) == 2
    assert shared == survey_of(tmp_path / "apart", files)
