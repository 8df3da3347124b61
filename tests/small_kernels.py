"""A whole small project around a few lines of kernel code."""

from cpp import survey_of

HEADER = "include/blaze/gemm/kernel/kernel_small.h"
MAIN = "examples/small/small.cpp"
LIBRARY = """\
#include "kernel_operator.h"
namespace te = asc::te;
inline int64_t Pieces(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t SafePieces(int64_t a, int64_t b) { return b == 0 ? a : (a + b - 1) / b; }
@top
namespace Block {
template <class Policy> struct BlockMmad {
    template <class T> void operator()(T tensor) { te::copy(tensor, tensor); }
};
}
namespace Kernel {
template <class ProblemShape, class BlockMmad, int Width = 16> struct Small {
    struct Params {
        ProblemShape shape;
        GM_ADDR data;
        @fields
    };
    void operator()(const Params& p) {
        int64_t m = te::get<0>(p.shape), n = te::get<1>(p.shape), k = te::get<2>(p.shape);
        auto layout = te::make_frame_layout<te::nd_layout_ptn>(m, k);
        auto gm = te::make_tensor(te::make_mem_ptr<te::location::gm>(p.data), layout);
        BlockMmad block;
        @body
    }
    @members
};
}
"""
EXAMPLE = """\
#include "blaze/gemm/kernel/kernel_small.h"
struct Policy {};
using Shape = te::shape<int64_t, int64_t, int64_t, int64_t>;
using Small = Kernel::Small<Shape, Block::BlockMmad<Policy>>;
@entry
@host
"""
ENTRY = """\
__global__ __aicore__ void entry(GM_ADDR data, int64_t rows, int64_t cols, int64_t depth, int64_t x, int64_t y) {
    Small::Params params{{rows, cols, depth, 1}, data, x, y};
    Small{}(params);
}"""
DEFAULTS = {
    "top": "",
    "fields": "int64_t x; int64_t y;",
    "body": "block(gm);",
    "members": "",
    "entry": ENTRY,
    "host": "",
}


def files_of(**parts):
    files = {HEADER: LIBRARY, MAIN: EXAMPLE}
    for name, text in (DEFAULTS | parts).items():
        files = {path: source.replace(f"@{name}", text) for path, source in files.items()}
    return files


def candidate_of(root, body="block(gm);", files=None, **parts):
    (candidate,) = survey_of(root, files_of(body=body, **parts) | (files or {})).candidates
    return candidate


def line_at(root, site):
    return (root / site.path).read_text(encoding="utf-8").split("\n")[site.line - 1].strip()
