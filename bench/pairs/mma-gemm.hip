// A pipelined GEMM of three stages: one in registers, and two in LDS.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "native/matrix.h"

using namespace native;

constexpr unsigned Block = 128, BlockK = 32, Lanes = 4 * WaveSize;

KERNEL(Lanes)
mmaGemm(const Half *__restrict__ A, const Half *__restrict__ B,
        Half *__restrict__ C, int M, int N, int K) {
  SHARED Tile<Block, BlockK> TilesA[2], TilesB[2];
  unsigned RowsLeft = M - blockY() * Block;
  A += blockY() * Block * K;
  B += blockX() * Block * K;
  RowCopy<Block, BlockK, Lanes> CopyA(K, RowsLeft - 1), CopyB(K);
  WaveProduct<64, 64> Product{wave() / 2 * 64, wave() % 2 * 64};

  // Past the end, it copies the last tiles again rather than branch.
  auto Load = [&](int FirstK) {
    FirstK = __builtin_elementwise_min(FirstK, K - int(BlockK));
    CopyA.load(A + FirstK);
    CopyB.load(B + FirstK);
  };
  auto Advance = [&](int Stage, int FirstK) {
    CopyA.store(TilesA[Stage]);
    CopyB.store(TilesB[Stage]);
    Load(FirstK + BlockK);
    // Or the scheduler sinks the loads to save registers.
    __builtin_amdgcn_sched_barrier(0);
  };

  Load(0);
  Advance(0, 0);
  for (int NextK = BlockK, Stage = 0; NextK <= K; NextK += BlockK, Stage ^= 1) {
    barrier();
    Advance(Stage ^ 1, NextK);
    Product.add<BlockK, CopiedOperands>(TilesA[Stage], TilesB[Stage]);
  }
  Product.store(C + blockY() * Block * N + blockX() * Block, N, RowsLeft);
}
