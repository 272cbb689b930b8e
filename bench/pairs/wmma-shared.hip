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
  Product.store(C + blockY() * Block * N + blockX() * Block, N);
}
