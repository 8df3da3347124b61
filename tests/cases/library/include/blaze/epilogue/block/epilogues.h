#pragma once
namespace Blaze::Epilogue::Block {
struct BlockEpilogueEmpty {};  // @empty
struct BlockEpilogueRelu { using Tag = int; __aicore__ void operator()() {} };  // @relu
struct Finalize { __aicore__ void operator()() {} };  // @finalize
}
