#pragma once
namespace Blaze::Gemm {
template <class> constexpr bool NEVER = false;
struct Dense {};
struct Split {};
struct Fused {};
struct Extent { int64_t m, n, k; };
template <int STAGES = 1, class Tag = Dense>
struct Staged {  // @staged
    using ScheduleType = Tag;
    static constexpr int stages = STAGES;
};
}
