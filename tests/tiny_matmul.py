"""A small matmul kernel over a tiny Tensor API, with its steps open to change."""

from cpp import survey_of

TENSOR_API = """
namespace asc::te {
namespace location { struct gm {}; struct l1 {}; struct l0a {}; struct l0b {}; struct l0c {}; struct bias {};
                     struct ub {}; struct l0scalea {}; struct l0scaleb {}; }
struct nd_ext_layout_ptn {}; struct dn_ext_layout_ptn {}; struct nz_layout_ptn {}; struct zn_layout_ptn {};
template <class L, class T> struct pointer {};
template <class P> struct layout {};
template <class L, class P> struct tensor {
    template <class C, class S> tensor slice(const C&, const S&) const { return *this; }
};
template <class L, class T> auto make_mem_ptr(uint64_t) { return pointer<L, T>{}; }
template <class L, class T> auto make_mem_ptr(__gm__ T*) { return pointer<L, T>{}; }
template <class P, class... Ts> auto make_frame_layout(Ts...) { return layout<P>{}; }
template <class L, class T, class P> auto make_tensor(pointer<L, T>, layout<P>) { return tensor<L, P>{}; }

template <class...> constexpr bool never = false;
struct ignore { template <class T> static void run(const T&) { static_assert(never<T>, "no such format"); } };
struct to_fractal { template <class T> static void run(const T&) {} };
struct as_it_is { template <class T> static void run(const T&) {} };
template <class Dst, class Src> struct load_routing { using type = ignore; };  // @default
template <> struct load_routing<nz_layout_ptn, nd_ext_layout_ptn> { using type = to_fractal; };  // @nd
template <class P> struct load_routing<P, P> { using type = as_it_is; };  // @same
template <class P> struct move_routing { using type = as_it_is; };  // @move

struct copy_gm_to_l1 {
    template <class A, class D, class B, class S> static void run(const tensor<A, D>& dst, const tensor<B, S>&) {
        if ASCEND_IS_AIC { load_routing<D, S>::type::run(dst); }
    }
};
struct mover {
    template <class A, class D, class... Ts> static void run(const tensor<A, D>& dst, const Ts&...) {
        move_routing<D>::type::run(dst);
    }
};
struct copy_l1_to_l0a : mover {}; struct copy_l1_to_l0b : mover {}; struct copy_l0c_to_gm : mover {};
struct mmad_operation : mover {};
template <class Op> struct copy_traits { using type = Op; };
template <class Op> struct atom {};
template <class Op> auto make_copy(const Op&) { return atom<Op>{}; }
template <class Op> auto make_mmad(const Op&) { return atom<Op>{}; }
template <class Op, class... Ts> void copy(const atom<Op>&, const Ts&... ts) {  // @copy
    copy_traits<Op>::type::run(ts...);
}
template <class Op, class... Ts> void mmad(const atom<Op>&, const Ts&... ts) { Op::run(ts...); }
}
"""

KERNEL = """
#include "tensor_api/tensor.h"
using namespace AscendC;
namespace te = asc::te;
using Nd = te::nd_ext_layout_ptn; using Dn = te::dn_ext_layout_ptn;
using Nz = te::nz_layout_ptn; using Zn = te::zn_layout_ptn;
#define GM(T, address, P, ...) te::make_tensor( \\
    te::make_mem_ptr<te::location::gm>((__gm__ T*)(address)), te::make_frame_layout<P>(__VA_ARGS__))
#define ON(where, T, offset, P, ...) te::make_tensor( \\
    te::make_mem_ptr<te::location::where, T>(offset), te::make_frame_layout<P>(__VA_ARGS__))
#define COPY(operation, ...) te::copy(te::make_copy(te::operation{}), __VA_ARGS__)
#define MMAD(...) te::mmad(te::make_mmad(te::mmad_operation{}), __VA_ARGS__)
$top
struct BlockMmad {};
namespace Kernel {
template <class BlockMmad_> struct Tiny {
    using In = $dtype;
    struct Shape { int64_t m, n, k, b; };
    struct Params { Shape shape; GM_ADDR p; GM_ADDR q; GM_ADDR r; GM_ADDR s; GM_ADDR t;
                    uint32_t rows, depth, slots, flag; };
    void operator()(const Params& params) {
        int64_t m = params.shape.m, n = params.shape.n, k = params.shape.k;
        if ASCEND_IS_AIC {
            uint64_t turn = 0, bank = 0;
            $start
            for (int64_t round = 0; round < $rounds; ++round) {
                $round
                auto gmA = $a;
                auto gmB = $b;
                auto gmC = $c;
                uint64_t rows = round == 7 ? m - round * params.rows : params.rows;
                auto l0c = ON(l0c, float, (bank & 1) * (TOTAL_L0C_SIZE / 2), Nz, rows, 16);
                auto l1a = ON(l1, In, $slot * params.rows * params.depth * 2, Nz, rows, params.depth);
                auto l1b = ON(l1, In, TOTAL_L1_SIZE / 2, Nz, params.depth, 16);
                auto l0a = ON(l0a, In, 0, Nz, rows, params.depth);
                auto l0b = ON(l0b, In, 0, Zn, params.depth, 16);
                auto tile = gmA.slice(te::make_coord(round * params.rows, 0), te::make_shape(rows, k));
                COPY(copy_gm_to_l1, l1a, tile);  // @a
                COPY(copy_gm_to_l1, l1b, gmB);  // @b
                COPY(copy_l1_to_l0a, l0a, l1a);
                COPY(copy_l1_to_l0b, l0b, l1b);
                $before
                MMAD(l0c, l0a, l0b);  // @mmad
                $out
                ++turn;
                if (params.flag > 1) { ++bank; }
            }
        }
        if ASCEND_IS_AIV { $vector }
    }
};
}
__global__ void entry(GM_ADDR p, GM_ADDR q, GM_ADDR r, GM_ADDR s, GM_ADDR t, int64_t size, uint32_t flag) {
    Kernel::Tiny<BlockMmad>::Params params{{size, size, size, $batch}, p, q, r, s, t, flag, flag, flag, $flag};
    Kernel::Tiny<BlockMmad> kernel;
    kernel(params);
}
"""

DEFAULTS = {
    "top": "",
    "dtype": "half",
    "start": "",
    "rounds": "m / params.rows",
    "round": "",
    "a": "GM(In, params.q, Nd, m, k)",
    "b": "GM(In, params.p, Nd, k, n)",
    "c": "GM(float, params.r, Nd, m, n)",
    "slot": "(turn & (params.slots - 1))",
    "before": "",
    "out": "COPY(copy_l0c_to_gm, gmC, l0c);",
    "vector": "",
    "batch": "1",
    "flag": "flag",
}


def tiny(root, has_api=False, **changes):
    """The candidate for the kernel with these steps changed."""
    files = {"examples/tiny.cpp": _program(changes)}
    if has_api:
        files["include/tensor_api/tensor.h"] = TENSOR_API
    (candidate,) = survey_of(root, files, include_dirs=("include",) if has_api else ()).candidates
    return candidate


def _program(changes):
    text, steps = KERNEL, DEFAULTS | changes
    for name in sorted(steps, key=len, reverse=True):
        text = text.replace(f"${name}", " ".join(steps[name].split()))
    return text


def line_of(mark, text=KERNEL):
    return next(number for number, line in enumerate(text.split("\n"), 1) if line.endswith(f"// @{mark}"))
