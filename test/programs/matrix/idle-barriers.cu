// Warps pass tiles to each other through two buffers, with a barrier after each
// step. Only those behind the stores order anything.
// RUN: forge-cc %s -o %t
// RUN: env FORGE_SIM_SEED=1 %{run-on} gfx942,gfx1100,gfx1201 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s

// CHECK: this barrier orders nothing
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int Warps = 4, Side = 16, TileSize = Side * Side, Rounds = 6;

__global__ void sumProducts(const half *In, float *Out, int Count) {
  __shared__ __align__(32) half Tiles[2][Warps * TileSize];
  int Warp = threadIdx.x / 32;
  fragment<accumulator, Side, Side, Side, float> Sum;
  fill_fragment(Sum, 0);
#pragma unroll 1
  for (int Round = 0; Round < Count; Round += 2)
#pragma unroll
    for (int Buffer = 0; Buffer < 2; ++Buffer) {
      reinterpret_cast<uint4 *>(Tiles[Buffer])[threadIdx.x] =
          reinterpret_cast<const uint4 *>(
              In)[(Round + Buffer) * Warps * 32 + threadIdx.x];
      __syncthreads();
      fragment<matrix_a, Side, Side, Side, half, row_major> A;
      fragment<matrix_b, Side, Side, Side, half, row_major> B;
      load_matrix_sync(A, Tiles[Buffer] + (Warp ^ 1) * TileSize, Side);
      load_matrix_sync(B, Tiles[Buffer] + (Warp ^ 2) * TileSize, Side);
      mma_sync(Sum, A, B, Sum);
      __syncthreads();
    }
  store_matrix_sync(Out + Warp * TileSize, Sum, Side, mem_row_major);
}

int main() {
  half *In = allocate<half>(Rounds * Warps * TileSize);
  float *Out = allocate<float>(Warps * TileSize);
  for (int I = 0; I < Rounds * Warps * TileSize; ++I)
    In[I] = rand() % 9 - 4;
  sumProducts<<<1, Warps * 32>>>(In, Out, Rounds);
  finish();
  for (int I = 0; I < Warps * TileSize; ++I) {
    int Warp = I / TileSize, Row = I / Side % Side, Column = I % Side;
    float Sum = 0;
    for (int Round = 0; Round < Rounds; ++Round) {
      const half *A = In + (Round * Warps + (Warp ^ 1)) * TileSize,
                 *B = In + (Round * Warps + (Warp ^ 2)) * TileSize;
      for (int K = 0; K < Side; ++K)
        Sum += float(A[Row * Side + K]) * float(B[K * Side + Column]);
    }
    EXPECT(Out[I], Sum);
  }
  return verdict();
}
