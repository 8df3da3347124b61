#pragma once
#include "blaze/epilogue/block/epilogues.h"
#include "blaze/gemm/block/blocks.h"
namespace Blaze::Gemm::Kernel {
template <class Tag, class M> constexpr bool IS = AscendC::Std::is_same_v<Tag, typename M::DispatchPolicy::ScheduleType>;

template <class Shape, class M, class E, class S, class Enable = void>
class GemmUniversal {
    static_assert(NEVER<M>, "no GemmUniversal");  // @no_kernel
};
template <class Shape, class M, class E, class S>
class GemmUniversal<Shape, M, E, S, AscendC::Std::enable_if_t<IS<Dense, M>>> {  // @dense
public:
    struct Params { Shape shape; typename M::Params mmad; typename S::Params sched; };  // @dense_params
    __aicore__ void operator()(const Params& params)
    {
        M mmad;
        S scheduler;
        for (int64_t i = 0; i < scheduler.Count(params.sched); ++i) { mmad(params.mmad); }
    }
};
// A base that makes a case's own kernel callable.
struct Idle {
    struct Params {};
    __aicore__ void operator()(const Params&) {}
};
}
