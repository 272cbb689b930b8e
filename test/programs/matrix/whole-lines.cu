// A loop over K whose iterations load together, for every count of iterations
// and every place in a line at which it can start. The rows end where their
// allocation does, so the simulator would see a load too many.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1100,gfx1201 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s

// CHECK: 4 iterations load together
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int Side = 16, Pitch = 320;

__global__ void multiply(const half *A, const half *B, float *Out, int K) {
  __shared__ __align__(32) uint4 Tiles[2][32];
  int Own = threadIdx.x / 2 * Pitch + threadIdx.x % 2 * 8;
  fragment<accumulator, Side, Side, Side, float> Sum;
  fill_fragment(Sum, 0);
#pragma unroll 1
  for (int I = 0; I < K; I += Side) {
    Tiles[0][threadIdx.x] = *reinterpret_cast<const uint4 *>(A + Own + I);
    Tiles[1][threadIdx.x] = *reinterpret_cast<const uint4 *>(B + Own + I);
    __syncthreads();
    fragment<matrix_a, Side, Side, Side, half, row_major> Left;
    fragment<matrix_b, Side, Side, Side, half, col_major> Right;
    load_matrix_sync(Left, reinterpret_cast<half *>(Tiles[0]), Side);
    load_matrix_sync(Right, reinterpret_cast<half *>(Tiles[1]), Side);
    mma_sync(Sum, Left, Right, Sum);
    __syncthreads();
  }
  store_matrix_sync(Out, Sum, Side, mem_row_major);
}

static half *randomRows(int Count) {
  half *Rows = allocate<half>(Count);
  for (int I = 0; I < Count; ++I)
    Rows[I] = rand() % 9 - 4;
  return Rows;
}

int main() {
  float *Out = allocate<float>(Side * Side);
  for (int Start = 0; Start < 4 * Side; Start += Side)
    for (int K = 0; K <= Pitch; K += Side) {
      int Count = Start + (Side - 1) * Pitch + K;
      const half *A = randomRows(Count) + Start, *B = randomRows(Count) + Start;
      multiply<<<1, 32>>>(A, B, Out, K);
      finish();
      for (int I = 0; I < Side * Side; ++I) {
        float Sum = 0;
        for (int J = 0; J < K; ++J)
          Sum +=
              float(A[I / Side * Pitch + J]) * float(B[I % Side * Pitch + J]);
        EXPECT(Out[I], Sum);
      }
    }
  return verdict();
}
