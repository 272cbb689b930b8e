// A GEMM through one pair of tiles in LDS. The next tiles wait in registers
// meanwhile, and B is transposed on its way in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "native/matrix.h"

using namespace native;

constexpr unsigned Block = 128, BlockK = 32, Lanes = 4 * WaveSize;

KERNEL(Lanes)
wmmaShared(const Half *__restrict__ A, const Half *__restrict__ B,
           float *__restrict__ C, int M, int N, int K) {
  SHARED Tile<Block, BlockK> TileA;
  SHARED Tile<Block, BlockK, true> TileB;
  A += blockY() * Block * K;
  B += blockX() * Block;
  RowCopy<Block, BlockK, Lanes> CopyA(K);
  ColumnCopy<Block, BlockK, Lanes> CopyB(N);
  WaveProduct<64, 64> Product{wave() / 2 * 64, wave() % 2 * 64};

  CopyA.load(A);
  CopyB.load(B);
#ifdef __gfx950__
  // Two of A's tiles share their cache lines, and load together. Elsewhere the
  // registers for that cost more than it gains. K is an even number of tiles.
  auto OddA = CopyA;
  OddA.load(A + BlockK);
  auto Step = [&](auto &Held, int NextK) {
    Held.store(TileA);
    CopyB.store(TileB);
    barrier();
    if (NextK < K) {
      if (&Held == &OddA) {
        CopyA.load(A + NextK);
        OddA.load(A + NextK + BlockK);
      }
      CopyB.load(B + NextK * N);
    }
    Product.add<BlockK, false>(TileA, TileB);
    barrier();
  };
  for (int NextK = BlockK; NextK < K; NextK += 2 * BlockK) {
    Step(CopyA, NextK);
    Step(OddA, NextK + BlockK);
  }
#else
  for (int NextK = BlockK; NextK <= K; NextK += BlockK) {
    CopyA.store(TileA);
    CopyB.store(TileB);
    barrier();
    if (NextK < K) {
      CopyA.load(A + NextK);
      CopyB.load(B + NextK * N);
    }
    Product.add<BlockK, WaveSize == 32>(TileA, TileB);
    barrier();
  }
#endif
  Product.store(C + blockY() * Block * N + blockX() * Block, N);
}
