// A pipelined GEMM. A pair defines ELEMENT and RESULT, the LAYOUT of A and B,
// BLOCK_N and BLOCK_K.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "native/direct.h"

using namespace native;

// As pair files spell them.
using f16 = Half;
using bf16 = BFloat;
using tf32 = float;
using f32 = float;
using i8 = Int8;
using i32 = int;
enum Layout { nn, nt };

constexpr unsigned BlockM = 128, BlockN = BLOCK_N,
                   Lanes = BlockN / 32 * WaveSize;
/// A tile's rows, in halves and in elements. RDNA 3 lacks the registers for
/// more.
constexpr unsigned Depth = CopiedOperands ? 32 : BLOCK_K * sizeof(ELEMENT) / 2;
constexpr unsigned BlockK = Depth * 2 / sizeof(ELEMENT), Stages = 64 / Depth;
constexpr bool ByColumn = LAYOUT == nn, IsFloat = sizeof(ELEMENT) == 4;

/// RDNA has no matrix instruction for floats. A lane has 8 rows by 16 columns.
struct FmaProduct {
  const unsigned FirstRow, FirstColumn;
  Float4 Sum[8][4] = {};

  template <unsigned Depth, bool, typename TileA, typename TileB>
  DEVICE void add(TileA &A, TileB &B) {
#pragma unroll 1
    for (unsigned Number = 0; Number < Depth / 8; ++Number) {
      Float4 Left[8];
      for (unsigned I = 0; I < 8; ++I)
        Left[I] = (Float4 &)A.chunk(FirstRow + I / 2 * 16,
                                    I % 2 * 8 + lane() / 4, Number);
#pragma unroll
      for (unsigned J = 0; J < 16; ++J) {
        auto Right = (Float4 &)B.chunk(FirstColumn + J / 4 * 16,
                                       lane() % 4 * 4 + J % 4, Number);
        for (unsigned K = 0; K < 4; ++K)
          for (unsigned I = 0; I < 8; ++I)
            Sum[I][J / 4][J % 4] += Left[I][K] * Right[K];
      }
    }
  }

  DEVICE void store(float *Block, unsigned Stride, unsigned RowLimit) const {
#pragma unroll
    for (unsigned I = 0; I < 8; ++I)
      if (unsigned Row = FirstRow + I * 8 + lane() / 4; Row < RowLimit)
        for (unsigned J = 0; J < 4; ++J)
          at<Float4>(Block + J * 16,
                     Row * Stride + FirstColumn + lane() % 4 * 4) = Sum[I][J];
  }
};

using Product = Conditional<IsFloat && WaveSize == 32, FmaProduct,
                            WaveProduct<64, 64, ELEMENT>>;
using CopyOfB =
    Conditional<!ByColumn, RowCopy<BlockN, Depth, Lanes>,
                Conditional<IsFloat, FloatColumnCopy<BlockN, Depth, Lanes>,
                            ColumnCopy<BlockN, Depth, Lanes>>>;

// Past the end, these copy the last tiles again rather than branch.
DEVICE void loadA(RowCopy<BlockM, Depth, Lanes> &Copy, const ELEMENT *A,
                  int FirstK, int K) {
  Copy.load(
      (const Half *)(A + __builtin_elementwise_min(FirstK, K - int(BlockK))));
}
DEVICE void loadB(CopyOfB &Copy, const ELEMENT *B, int FirstK, int N, int K) {
  using Unit = Conditional<ByColumn && IsFloat, float, Half>;
  Copy.load(
      (const Unit *)(B + __builtin_elementwise_min(FirstK, K - int(BlockK)) *
                             (ByColumn ? N : 1)));
}

/// One stage is in registers, and one or two in LDS.
DEVICE void addThroughRegisters(Product &Sums, const ELEMENT *A,
                                const ELEMENT *B, unsigned RowsLeft, int N,
                                int K) {
  SHARED Tile<BlockM, Depth> TilesA[Stages];
  SHARED Tile<BlockN, Depth, ByColumn> TilesB[Stages];
  const unsigned Stride = unsigned(K) / BlockK * Depth;
  RowCopy<BlockM, Depth, Lanes> CopyA(Stride, RowsLeft - 1);
  CopyOfB CopyB(ByColumn ? N : Stride);

  auto Load = [&](int FirstK) {
    loadA(CopyA, A, FirstK, K);
    loadB(CopyB, B, FirstK, N, K);
  };
  auto Advance = [&](int Stage, int FirstK) {
    CopyA.store(TilesA[Stage]);
    CopyB.store(TilesB[Stage]);
    Load(FirstK + BlockK);
    // Or the scheduler sinks the loads to save registers.
    __builtin_amdgcn_sched_barrier(0);
  };

  Load(0);
  if constexpr (Stages == 1) {
    for (int FirstK = 0; FirstK < K; FirstK += BlockK) {
      Advance(0, FirstK);
      barrier();
      Sums.add<Depth, false>(TilesA[0], TilesB[0]);
      barrier();
    }
    return;
  }
  Advance(0, 0);
  // Where the count starts changes LLVM's schedule, by up to 8% on CDNA.
  constexpr int Start = ByColumn ? BlockK : 0;
  for (int At = Start, Stage = 0; At < K + Start; At += BlockK, Stage ^= 1) {
    barrier();
    Advance(Stage ^ 1, At - Start + BlockK);
    Sums.add<Depth, CopiedOperands>(TilesA[Stage], TilesB[Stage]);
  }
}

// Where each was estimated to be the faster.
#if defined(__gfx950__) || defined(__GFX12__)
constexpr bool LoadsWholeLines = !IsFloat, Staggers = false;
#elif defined(__gfx942__)
constexpr bool LoadsWholeLines = !ByColumn || BlockN == 256,
               Staggers = BlockN == 128 && !ByColumn && !IsFloat;
#else
constexpr bool LoadsWholeLines = false, Staggers = false;
#endif

/// For rows of half a cache line, which L1 would not keep until the next tile:
/// two tiles load at once. If it Staggers, B's load a tile before A's. K is an
/// even number of tiles.
template <typename CopyB = CopyOfB>
DEVICE void addWholeLines(Product &Sums, const ELEMENT *A, const ELEMENT *B,
                          unsigned RowsLeft, int N, int K) {
  SHARED Tile<BlockM, Depth> TilesA[2];
  SHARED Tile<BlockN, Depth, ByColumn> TilesB[2];
  const unsigned Stride = unsigned(K) / BlockK * Depth;
  RowCopy<BlockM, Depth, Lanes> EvenA(Stride, RowsLeft - 1), OddA = EvenA;
  CopyB EvenB(ByColumn ? N : Stride), OddB = EvenB, LaterB = EvenB;
  auto LoadTwoOfA = [&](int FirstK) {
    loadA(EvenA, A, FirstK, K);
    loadA(OddA, A, FirstK + BlockK, K);
  };
  auto LoadTwoOfB = [&](CopyB &Second, int FirstK) {
    loadB(EvenB, B, FirstK, N, K);
    if (!ByColumn)
      loadB(Second, B, FirstK + BlockK, N, K);
  };
  auto StoreEven = [&](int FirstK) {
    EvenA.store(TilesA[0]);
    EvenB.store(TilesB[0]);
    if (ByColumn)
      loadB(EvenB, B, FirstK + BlockK, N, K);
    if constexpr (Staggers) {
      if (FirstK)
        OddB.take(LaterB);
      LoadTwoOfB(LaterB, FirstK + 2 * BlockK);
    }
  };
  auto Multiply = [&](int Stage) {
    // Or the scheduler sinks the loads to save registers.
    __builtin_amdgcn_sched_barrier(0);
    Sums.add<Depth, false>(TilesA[Stage], TilesB[Stage]);
  };

  LoadTwoOfA(0);
  LoadTwoOfB(OddB, 0);
  StoreEven(0);
  for (int Next = 2 * BlockK; Next <= K; Next += 2 * BlockK) {
    barrier();
    OddA.store(TilesA[1]);
    (ByColumn ? EvenB : OddB).store(TilesB[1]);
    LoadTwoOfA(Next);
    if (!Staggers)
      LoadTwoOfB(OddB, Next);
    Multiply(0);
    barrier();
    StoreEven(Next);
    Multiply(1);
  }
}

#ifdef __gfx950__
/// Three stages are in LDS, and the loads are spread among the products. M is a
/// multiple of BlockM.
DEVICE void addDirectly(Product &Sums, const ELEMENT *A, const ELEMENT *B,
                        int K) {
  SHARED DirectTile<BlockM, Depth, Lanes> TilesA[3];
  SHARED DirectTile<BlockN, Depth, Lanes> TilesB[3];
  const unsigned Stride = unsigned(K) / BlockK * Depth;
  auto Load = [&](int Stage, int FirstK, unsigned Number, unsigned Parts) {
    FirstK = __builtin_elementwise_min(FirstK, K - int(BlockK));
    TilesA[Stage].load((const Half *)(A + FirstK), Stride, Number, Parts);
    TilesB[Stage].load((const Half *)(B + FirstK), Stride, Number, Parts);
  };
  Load(0, 0, 0, 1);
  Load(1, BlockK, 0, 1);
  for (int FirstK = 0, Stage = 0, Free = 2; FirstK < K; FirstK += BlockK) {
    waitForLoads<TilesA[0].Loads + TilesB[0].Loads>();
    barrier();
    Sums.add<Depth, true>(TilesA[Stage], TilesB[Stage], [&](unsigned Number) {
      Load(Free, FirstK + 2 * BlockK, Number, Depth / StepK * 4);
    });
    Free = Stage;
    Stage = Stage == 2 ? 0 : Stage + 1;
  }
  waitForLoads<0>();
}
#endif

KERNEL(Lanes)
gemm(const ELEMENT *__restrict__ A, const ELEMENT *__restrict__ B,
     RESULT *__restrict__ C, int M, int N, int K) {
  const unsigned RowsLeft = M - blockY() * BlockM;
  A += blockY() * BlockM * K;
  B += blockX() * BlockN * (ByColumn ? 1 : K);
  Product Sums{wave() / (BlockN / 64) * 64, wave() % (BlockN / 64) * 64};
#ifdef __gfx950__
  // The smaller tile gains nothing by it, and floats are bound by the matrix
  // cores.
  if constexpr (BlockN == 256 && !ByColumn && !IsFloat)
    addDirectly(Sums, A, B, K);
  else
#endif
      if constexpr (Stages == 2 && LoadsWholeLines)
    addWholeLines(Sums, A, B, RowsLeft, N, K);
  else
    addThroughRegisters(Sums, A, B, RowsLeft, N, K);
  Sums.store(C + blockY() * BlockM * N + blockX() * BlockN, N, RowsLeft);
}
