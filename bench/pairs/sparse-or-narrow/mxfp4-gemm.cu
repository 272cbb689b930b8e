// A multi-stage GEMM of MXFP4 for sm_120a: e2m1 elements, and a power of two
// for each 32 of a row. A word of scales has four of a row, in [K / 128][rows].
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../../../examples/ptx.cuh"

constexpr int Side = 128, WarpSide = 64, Threads = 128, Stages = 3;
/// A tile has 128 columns.
constexpr int RowBytes = 64, RowChunks = RowBytes / 16;

struct Operand {
  uint4 Chunks[Side * RowChunks];
  uint32_t Scales[Side];

  __device__ uint4 *chunkAt(int Row, int Chunk) {
    return Chunks + Row * RowChunks + (Chunk ^ Row / 2 % RowChunks);
  }

  __device__ void startCopy(const uint4 *Matrix, const uint32_t *AllScales,
                            int Rows, int K, int Tile) {
    bool IsInside = Tile < K / 128;
#pragma unroll
    for (int I = 0; I < Side * RowChunks / Threads; ++I) {
      int Row = (I * Threads + threadIdx.x) / RowChunks,
          Chunk = threadIdx.x % RowChunks;
      copyAsync(chunkAt(Row, Chunk),
                Matrix + Row * (K / 32) + Tile * RowChunks + Chunk, IsInside);
    }
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(
                     sharedAddress(Scales + threadIdx.x)),
                 "l"(AllScales + Tile * Rows + threadIdx.x),
                 "r"(IsInside ? 4 : 0));
  }
};

/// Each word of scales is taken from that Byte on, and from the threads named.
__device__ __forceinline__ void mma(float (&D)[4], const uint32_t (&A)[4],
                                    const uint32_t *B, uint32_t ScalesOfA,
                                    uint16_t PairOfA, uint32_t ScalesOfB,
                                    uint16_t ThreadOfB, uint16_t Byte) {
  asm volatile(
      "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1."
      "f32.ue8m0 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, "
      "%10, {%14, %11}, %12, {%14, %13};"
      : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
      : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]), "r"(B[0]), "r"(B[1]),
        "r"(ScalesOfA), "h"(PairOfA), "r"(ScalesOfB), "h"(ThreadOfB),
        "h"(Byte));
}

extern "C" __global__ void __launch_bounds__(Threads)
    mxfp4Gemm(const uint4 *__restrict__ A, const uint4 *__restrict__ B,
              const uint32_t *__restrict__ ScalesOfA,
              const uint32_t *__restrict__ ScalesOfB, half *__restrict__ C,
              int M, int N, int K) {
  extern __shared__ __align__(128) Operand Tiles[][2];
  const int Lane = threadIdx.x % 32, Warp = threadIdx.x / 32;
  const int BlockRow = blockIdx.y * Side, BlockColumn = blockIdx.x * Side;
  const int WarpRow = Warp % 2 * WarpSide, WarpColumn = Warp / 2 * WarpSide;
  auto StartCopies = [&](int Stage, int Tile) {
    Tiles[Stage][0].startCopy(A + size_t(BlockRow) * (K / 32),
                              ScalesOfA + BlockRow, M, K, Tile);
    Tiles[Stage][1].startCopy(B + size_t(BlockColumn) * (K / 32),
                              ScalesOfB + BlockColumn, N, K, Tile);
    commitCopies();
  };
#pragma unroll
  for (int Stage = 0; Stage < Stages - 1; ++Stage)
    StartCopies(Stage, Stage);

  float Sum[WarpSide / 16][WarpSide / 8][4] = {};
  int ReadStage = 0, WriteStage = Stages - 1;
#pragma unroll 1
  for (int Tile = 0; Tile < K / 128; ++Tile) {
    waitForCopies<Stages - 2>();
    __syncthreads();
    StartCopies(WriteStage, Tile + Stages - 1);
    auto &[OfA, OfB] = Tiles[ReadStage];
    // The four threads of a quad have the scales of 32 rows between them.
    uint32_t RowScales[2], ColumnScales[2];
#pragma unroll
    for (int I = 0; I < 2; ++I) {
      int Own = I * 32 + Lane % 4 * 8 + Lane / 4;
      RowScales[I] = OfA.Scales[WarpRow + Own];
      ColumnScales[I] = OfB.Scales[WarpColumn + Own];
    }
#pragma unroll
    for (int Step = 0; Step < 2; ++Step) {
      uint32_t FragA[4][4], FragB[4][4];
#pragma unroll
      for (int I = 0; I < 4; ++I) {
        loadMatrices(FragA[I], OfA.chunkAt(WarpRow + I * 16 + Lane % 16,
                                           Step * 2 + Lane / 16));
        loadMatrices(FragB[I],
                     OfB.chunkAt(WarpColumn + I * 16 + Lane / 16 * 8 + Lane % 8,
                                 Step * 2 + Lane / 8 % 2));
      }
#pragma unroll
      for (int I = 0; I < 4; ++I)
#pragma unroll
        for (int J = 0; J < 8; ++J)
          mma(Sum[I][J], FragA[I], FragB[J / 2] + J % 2 * 2, RowScales[I / 2],
              I % 2, ColumnScales[J / 4], J % 4, Step * 2);
    }
    WriteStage = ReadStage;
    ReadStage = ReadStage == Stages - 1 ? 0 : ReadStage + 1;
  }
  waitForCopies<0>();

#pragma unroll
  for (int I = 0; I < WarpSide / 8; ++I) {
    half *Out = C + size_t(BlockRow + WarpRow + I * 8 + Lane / 4) * N +
                BlockColumn + WarpColumn + Lane % 4 * 2;
#pragma unroll
    for (int J = 0; J < WarpSide / 8; ++J) {
      const float *Pair = &Sum[I / 2][J][I % 2 * 2];
      *reinterpret_cast<half2 *>(Out + J * 8) =
          __floats2half2_rn(Pair[0], Pair[1]);
    }
  }
}
