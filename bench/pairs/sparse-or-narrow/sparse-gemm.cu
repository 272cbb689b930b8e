// A double-buffered GEMM whose A is 2:4 sparse. Its metadata is in CUTLASS's
// order: for each 32 columns, a word for each row and thread of a quad.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../../../examples/ptx.cuh"

constexpr int Side = 128, BlockK = 64, WarpM = 64, WarpN = 32, Threads = 256;

/// Rows of so many 16-byte chunks, swizzled for ldmatrix.
template <int RowChunks>
struct Tile {
  uint4 Chunks[Side * RowChunks];

  __device__ uint4 *at(int Row, int Chunk) {
    return Chunks + Row * RowChunks + (Chunk ^ Row * RowChunks / 8 % RowChunks);
  }
  __device__ void startCopy(const half *From, int Stride, bool IsInside) {
#pragma unroll
    for (int I = 0; I < Side * RowChunks / Threads; ++I) {
      int Row = (I * Threads + threadIdx.x) / RowChunks,
          Chunk = threadIdx.x % RowChunks;
      copyAsync(at(Row, Chunk), From + Row * Stride + Chunk * 8, IsInside);
    }
  }
};

struct Stage {
  Tile<BlockK / 16> A;
  Tile<BlockK / 8> B;
  uint32_t Metadata[BlockK / 32][Side];
};

template <int Selector>
__device__ __forceinline__ void mmaSparse(float (&D)[4], const uint32_t (&A)[4],
                                          const uint32_t (&B)[4],
                                          uint32_t Metadata) {
  asm volatile(
      "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, "
      "%3}, %12, %13;"
      : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
      : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]), "r"(B[0]), "r"(B[1]),
        "r"(B[2]), "r"(B[3]), "r"(Metadata), "n"(Selector));
}

extern "C" __global__ void __launch_bounds__(Threads)
    sparseGemm(const half *__restrict__ A, const half *__restrict__ B,
               const uint32_t *__restrict__ Metadata, half *__restrict__ C,
               int M, int N, int K) {
  extern __shared__ __align__(128) Stage Stages[];
  const int Lane = threadIdx.x % 32, Warp = threadIdx.x / 32;
  const int BlockRow = blockIdx.y * Side, BlockColumn = blockIdx.x * Side;
  const int WarpRow = Warp % 2 * WarpM, WarpColumn = Warp / 2 * WarpN;
  auto StartCopies = [&](Stage &To, int FirstK) {
    To.A.startCopy(A + (size_t(BlockRow) * K + FirstK) / 2, K / 2, FirstK < K);
    To.B.startCopy(B + size_t(BlockColumn) * K + FirstK, K, FirstK < K);
    int Step = threadIdx.x / Side, Word = threadIdx.x % Side;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(
                     sharedAddress(&To.Metadata[Step][Word])),
                 "l"(Metadata + (FirstK / 32 + Step) * M + BlockRow + Word),
                 "r"(FirstK < K ? 4 : 0));
    commitCopies();
  };

  float Sum[WarpM / 16][WarpN / 8][4] = {};
  StartCopies(Stages[0], 0);
#pragma unroll 1
  for (int FirstK = 0, Current = 0; FirstK < K;
       FirstK += BlockK, Current ^= 1) {
    waitForCopies<0>();
    __syncthreads();
    StartCopies(Stages[Current ^ 1], FirstK + BlockK);
    Stage &Now = Stages[Current];
#pragma unroll
    for (int Step = 0; Step < BlockK / 32; ++Step) {
      uint32_t FragA[WarpM / 16][4], FragB[WarpN / 8][4];
#pragma unroll
      for (int I = 0; I < WarpM / 16; ++I)
        loadMatrices(FragA[I], Now.A.at(WarpRow + I * 16 + Lane % 16,
                                        Step * 2 + Lane / 16));
#pragma unroll
      for (int J = 0; J < WarpN / 8; ++J)
        loadMatrices(FragB[J], Now.B.at(WarpColumn + J * 8 + Lane % 8,
                                        Step * 4 + Lane / 8));
      // Two threads of a quad have a tile's metadata, and the other two the
      // next's.
#pragma unroll
      for (int I = 0; I < WarpM / 16; I += 2) {
        uint32_t Word = Now.Metadata[Step][WarpRow + I * 16 + Lane];
#pragma unroll
        for (int J = 0; J < WarpN / 8; ++J) {
          mmaSparse<0>(Sum[I][J], FragA[I], FragB[J], Word);
          mmaSparse<1>(Sum[I + 1][J], FragA[I + 1], FragB[J], Word);
        }
      }
    }
  }
  waitForCopies<0>();

#pragma unroll
  for (int I = 0; I < WarpM / 8; ++I) {
    half *Out = C + size_t(BlockRow + WarpRow + I * 8 + Lane / 4) * N +
                BlockColumn + WarpColumn + Lane % 4 * 2;
#pragma unroll
    for (int J = 0; J < WarpN / 8; ++J) {
      const float *Pair = &Sum[I / 2][J][I % 2 * 2];
      *reinterpret_cast<half2 *>(Out + J * 8) =
          __floats2half2_rn(Pair[0], Pair[1]);
    }
  }
}
