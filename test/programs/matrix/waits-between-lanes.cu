// Half a warp waits for the other half, which signals after it has used an
// MMA's sums. No conversion of a fragment may come to stand in between.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100,gfx1201 %t

#include "Inputs/Matrices.cuh"

template <bool Loops>
__global__ void relay(const half *A, const half *B, volatile int *Flag,
                      float *Out, int Steps) {
  Sums D = multiplied(A, B);
  for (int Step = 1; Loops && Step < Steps; ++Step) {
    Left X;
    Right Y;
    load_matrix_sync(X, A, 16);
    load_matrix_sync(Y, B, 16);
    mma_sync(D, X, Y, D);
  }
  if (threadIdx.x >= 16)
    while (!*Flag)
      ;
  const int Row = threadIdx.x / 4, Column = threadIdx.x % 4 * 2;
#pragma unroll
  for (int E = 0; E < 8; ++E)
    Out[(Row + E / 2 % 2 * 8) * 16 + Column + E / 4 * 8 + E % 2] = D.x[E];
  *Flag = 1;
}

int main() {
  half *A = smallIntegers(256), *B = smallIntegers(256);
  float *Out = allocate<float>(256);
  int *Flag = allocate<int>(1);
  for (int Steps : {1, 3}) {
    *Flag = 0;
    (Steps > 1 ? relay<true> : relay<false>)<<<1, 32>>>(A, B, Flag, Out, Steps);
    expectMatrix(Out, 16, 16, [&](int Row, int Column) {
      return Steps * dot(A + Row * 16, B + Column, 16, 16);
    });
  }
  return verdict();
}
