#pragma once
#include "kernel_operator.h"
#include "blaze/gemm/kernel/kernels.h"
using namespace Blaze::Gemm;
namespace Epi = Blaze::Epilogue::Block;
using Rows = Block::BlockSchedulerRows;
using Mmad = Block::BlockMmad<Staged<>>;
template <class Tag> using Tagged = Block::BlockMmad<Staged<1, Tag>>;
template <class M = Mmad, class E = void, class S = Rows> using KernelOf = Kernel::GemmUniversal<Extent, M, E, S>;
using Plain = KernelOf<>;
#define ENTRY __global__ __aicore__
struct Tiling { uint32_t m, n, k, baseM, baseN; };
template <class K> __aicore__ void Run() { typename K::Params params{}; K{}(params); }
