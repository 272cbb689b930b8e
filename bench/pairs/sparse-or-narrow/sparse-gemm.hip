// A GEMM whose A is 2:4 sparse. A chunk of A stands for 16 columns, and has 16
// bits of positions. Those of a row of four tiles lie together, so that each
// lane loads its own: [K / 64][M / 64][chunk][row][tile].
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../native/matrix.h"

using namespace native;

constexpr unsigned Side = 128, BlockK = 64, Lanes = 4 * WaveSize;
using Positions = Vector<unsigned, 2>;

#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)

template <unsigned Tile>
DEVICE Sums multiplySparse(Chunk Kept, Chunk Low, Chunk High, Positions Of,
                           Sums Total) {
  Vector<Half, 16> Both;
  Both.lo = Low;
  Both.hi = High;
  unsigned Word = Of[Tile / 2];
#if defined(__gfx942__)
  Total = __builtin_amdgcn_smfmac_f32_16x16x32_f16(Kept.lo, Low, Total, Word, 0,
                                                   Tile % 2 * 2);
  return __builtin_amdgcn_smfmac_f32_16x16x32_f16(Kept.hi, High, Total, Word, 0,
                                                  Tile % 2 * 2 + 1);
#elif defined(__gfx950__)
  return __builtin_amdgcn_smfmac_f32_16x16x64_f16(Kept, Both, Total, Word, 0,
                                                  Tile % 2);
#else
  return __builtin_amdgcn_swmmac_f32_16x16x32_f16_w32(Kept, Both, Total,
                                                      Word >> Tile % 2 * 16);
#endif
}

/// The chunk of a row of B that goes to that place in LDS, so that a lane reads
/// the two that its chunk of A meets in two successive steps.
DEVICE unsigned chunkOfB(unsigned Place) {
#ifdef __gfx950__
  return Place;
#else
  constexpr unsigned Groups = WaveSize / 16;
  return Place / (2 * Groups) * 2 * Groups + Place % Groups * 2 +
         Place / Groups % 2;
#endif
}

/// A must be the left operand, so a lane has one column of each tile. B's rows
/// are dealt out to the four tiles in turn, which makes those neighbours.
KERNEL(Lanes)
sparseGemm(const Half *__restrict__ A, const Half *__restrict__ B,
           const Positions *__restrict__ AllPositions, Half *__restrict__ C,
           int M, int N, int K) {
  constexpr unsigned Steps = BlockK / 2 / StepK;
  SHARED Tile<Side, BlockK / 2> TileA;
  SHARED Tile<Side, BlockK> TileB;
  const unsigned FirstRow = wave() / 2 * 64, FirstColumn = wave() % 2 * 64;
  A += blockY() * Side * K / 2;
  B += blockX() * Side * K;
  AllPositions += blockY() * Side + FirstRow;
  RowCopy<Side, BlockK / 2, Lanes> CopyA(K / 2);
  RowCopy<Side, BlockK, Lanes> CopyB([=](unsigned Row, unsigned Place) {
    return (Row / 64 * 64 + Row % 16 * 4 + Row / 16 % 4) * K +
           chunkOfB(Place) * 8;
  });
  Positions Next[Steps];
  auto Load = [&](int FirstK) {
    FirstK = __builtin_elementwise_min(FirstK, K - int(BlockK));
    CopyA.load(A + FirstK / 2);
    CopyB.load(B + FirstK);
    for (unsigned Step = 0; Step < Steps; ++Step)
      Next[Step] = at<Positions>(AllPositions + FirstK / BlockK * M,
                                 Step * WaveSize + lane());
  };

  Sums Sum[4][4] = {};
  Load(0);
  for (int FirstK = 0; FirstK < K; FirstK += BlockK) {
    CopyA.store(TileA);
    CopyB.store(TileB);
    Positions Now[Steps];
    for (unsigned Step = 0; Step < Steps; ++Step)
      Now[Step] = Next[Step];
    Load(FirstK + BlockK);
    __builtin_amdgcn_sched_barrier(0);
    barrier();
#pragma unroll
    for (unsigned Step = 0; Step < Steps; ++Step) {
      Chunk Kept[4];
      for (unsigned I = 0; I < 4; ++I)
        Kept[I] = TileA.left(FirstRow + I * 16, Step);
#pragma unroll
      for (unsigned J = 0; J < 4; ++J) {
        Chunk Low = TileB.right(FirstColumn + J * 16, 2 * Step),
              High = TileB.right(FirstColumn + J * 16, 2 * Step + 1);
        Sum[0][J] = multiplySparse<0>(Kept[0], Low, High, Now[Step], Sum[0][J]);
        Sum[1][J] = multiplySparse<1>(Kept[1], Low, High, Now[Step], Sum[1][J]);
        Sum[2][J] = multiplySparse<2>(Kept[2], Low, High, Now[Step], Sum[2][J]);
        Sum[3][J] = multiplySparse<3>(Kept[3], Low, High, Now[Step], Sum[3][J]);
      }
    }
    barrier();
  }

  C += (blockY() * Side + FirstRow) * N + blockX() * Side + FirstColumn;
#pragma unroll
  for (unsigned I = 0; I < 4; ++I)
    for (unsigned R = 0; R < LaneSums; ++R)
      at<Half4>(C + (I * 16 + R) * N, firstSum() * N + rightRow() * 4) =
          __builtin_convertvector(
              Float4{Sum[I][0][R], Sum[I][1][R], Sum[I][2][R], Sum[I][3][R]},
              Half4);
}

#else

/// Eight columns of A, from two words of kept elements.
DEVICE Chunk expand(Vector<unsigned, 2> Kept, unsigned Nibbles) {
  Vector<unsigned long, 2> Dense;
  for (unsigned I = 0; I < 2; ++I, Nibbles >>= 4)
    Dense[I] = (Kept[I] & 0xffffUL) << (Nibbles & 3) * 16 |
               (unsigned long)(Kept[I] >> 16) << (Nibbles & 12) * 4;
  return __builtin_bit_cast(Chunk, Dense);
}

/// Without a sparse instruction, A is expanded on its way to LDS.
KERNEL(Lanes)
sparseGemm(const Half *__restrict__ A, const Half *__restrict__ B,
           const unsigned short *__restrict__ AllPositions,
           Half *__restrict__ C, int M, int N, int K) {
  constexpr unsigned RowsAtOnce = Lanes / 4, Count = Side / RowsAtOnce;
  SHARED Tile<Side, BlockK> TileA, TileB;
  const unsigned Row = laneInBlock() / 4, Number = laneInBlock() % 4;
  A += blockY() * Side * K / 2;
  B += blockX() * Side * K;
  AllPositions += blockY() * Side * 4;
  RowCopy<Side, BlockK, Lanes> CopyB(K);
  Vector<unsigned, 4> Kept[Count];
  unsigned short Nibbles[Count];
  auto Load = [&](int FirstK) {
    FirstK = __builtin_elementwise_min(FirstK, K - int(BlockK));
    for (unsigned I = 0; I < Count; ++I) {
      unsigned First = I * RowsAtOnce;
      Kept[I] = at<Vector<unsigned, 4>>(A + (First * K + FirstK) / 2,
                                        Row * K / 2 + Number * 8);
      Nibbles[I] = at<unsigned short>(AllPositions + FirstK / 16 * M +
                                          First / 64 * 256 + First / 16 % 4,
                                      Number * 64 + Row % 16 * 4 + Row / 16);
    }
    CopyB.load(B + FirstK);
  };

  WaveProduct<64, 64> Product{wave() / 2 * 64, wave() % 2 * 64};
  Load(0);
  for (int FirstK = 0; FirstK < K; FirstK += BlockK) {
    for (unsigned I = 0; I < Count; ++I) {
      unsigned First = I * RowsAtOnce + Row / 16 * 16;
      TileA.chunk(First, Row % 16, 2 * Number) = expand(Kept[I].lo, Nibbles[I]);
      TileA.chunk(First, Row % 16, 2 * Number + 1) =
          expand(Kept[I].hi, Nibbles[I] >> 8);
    }
    CopyB.store(TileB);
    Load(FirstK + BlockK);
    __builtin_amdgcn_sched_barrier(0);
    barrier();
    Product.add<BlockK, CopiedOperands>(TileA, TileB);
    barrier();
  }
  Product.store(C + blockY() * Side * N + blockX() * Side, N);
}

#endif
