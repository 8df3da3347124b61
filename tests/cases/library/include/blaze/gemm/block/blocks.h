#pragma once
#include "blaze/gemm/policy/policies.h"
namespace Blaze::Gemm::Block {
template <class Policy, class A = half, class Enable = void>
class BlockMmad {
    static_assert(NEVER<Policy>, "no BlockMmad");  // @no_mmad
};
template <int STAGES, class Tag, class A>
class BlockMmad<Staged<STAGES, Tag>, A> {  // @staged_mmad
public:
    using DispatchPolicy = Staged<STAGES, Tag>;
    struct Params { GM_ADDR a; GM_ADDR c; uint32_t step; };
    __aicore__ void operator()(const Params& p) { AscendC::Mmad(p.a, p.c, p.step); }
};
struct BlockSchedulerRows {  // @rows
    struct Params { uint32_t tileM; uint32_t tileN; uint32_t window = 4; };
    __aicore__ int64_t Count(const Params& p) { return p.tileM * p.tileN; }
};
struct BlockPrologueUnpack { __aicore__ void operator()() {} };  // @unpack
}
