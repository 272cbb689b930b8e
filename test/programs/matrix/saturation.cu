// A loop of saturating MMAs runs plain ones only while no sum can overflow.
// RUN: forge-cc -arch=sm_80 %s -o %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s
// RUN: %{run-on} gfx1100,gfx1201 %t

// CHECK: need not saturate for up to 2047 iterations
// CHECK: this MMA saturates: its sum is not known to start at zero
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <algorithm>
#include <climits>
#include <mma.h>
using namespace nvcuda::wmma;

/// Each iteration adds 4 * 16 * 128 * 128, which is 2^20.
template <bool FromZero>
__global__ void addProducts(const signed char *In, int *Out, int Start,
                            int Iterations) {
  fragment<matrix_a, 16, 16, 16, signed char, row_major> A;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> B;
  fragment<accumulator, 16, 16, 16, int> Sum;
  load_matrix_sync(A, In, 16);
  load_matrix_sync(B, In, 16);
  fill_fragment(Sum, FromZero ? 0 : Start);
  for (int I = 0; I < Iterations; ++I)
#pragma unroll
    for (int Step = 0; Step < 4; ++Step)
      mma_sync(Sum, A, B, Sum, /*satf=*/true);
  store_matrix_sync(Out, Sum, 16, mem_row_major);
}

int main() {
  auto *In = allocate<signed char>(256);
  int *Out = allocate(256);
  std::fill_n(In, 256, -128);
  for (int Iterations : {0, 3, 2047, 2048, 2050}) {
    addProducts<true><<<1, 32>>>(In, Out, 0, Iterations);
    finish();
    for (int I = 0; I < 256; ++I)
      EXPECT(Out[I], std::min<long>(long(Iterations) << 20, INT_MAX));
  }
  addProducts<false><<<1, 32>>>(In, Out, INT_MAX - 5, 2);
  finish();
  EXPECT(Out[77], INT_MAX);
  return verdict();
}
