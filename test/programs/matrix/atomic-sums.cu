// Twins share the atomics that add an accumulator to memory, but keep in order
// those that may meet.
// RUN: forge-cc %s -o %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s
// RUN: env FORGE_DEVICE=sim:gfx1100 FORGE_OPTIONS='--remarks --mapping=wide' %t 2>&1 | FileCheck %s

// CHECK: each twin does one of two atomics
// CHECK: PASS

#include "Inputs/Matrices.cuh"

__global__ void addUp(const half *A, const half *B, float *C, float *Last,
                      int Step) {
  Sums D = multiplied(A, B);
  const int Lane = threadIdx.x % 32;
  float *Own = C + Lane / 4 * 16 + Lane % 4 * 2;
#pragma unroll
  for (int E = 0; E < 8; ++E)
    atomicAdd(Own + E / 2 % 2 * 128 + E / 4 * 8 + E % 2, D.x[E]);
#pragma unroll
  for (int E = 0; E < 4; ++E)
    atomicExch(Last + threadIdx.x + E * Step, 3.0f - E);
}

int main() {
  half *A = smallIntegers(256), *B = smallIntegers(256);
  float *C = allocate<float>(256);
  float *Last = allocate<float>(64);
  std::fill_n(C, 256, 1.0f);
  std::fill_n(Last, 64, -1);
  addUp<<<1, 64>>>(A, B, C, Last, 0);
  expectMatrix(C, 16, 16, [&](int Row, int Column) {
    return 1 + 2 * dot(A + Row * 16, B + Column, 16, 16);
  });
  expectMatrix(Last, 1, 64, [](int, int) { return 0; });
  return verdict();
}
