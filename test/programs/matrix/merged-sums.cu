// A product that starts from zero, and that threads scale and add to sums of
// their own, stays a fragment. So do sums whose place later holds halves.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1100,gfx1201 %t
// RUN: forge-cc --emit=nvvm %s -o %t.ll
// RUN: forge-opt %t.ll --arch=gfx1201 --block=32 --stop-after=verify-raise | FileCheck %s
// RUN: forge-opt %t.ll --arch=gfx1201 --block=32 --emit=asm | FileCheck %s --check-prefix=WAVE64
// RUN: forge-opt %t.ll --arch=gfx1100 --block=32 --emit=asm | FileCheck %s --check-prefix=WAVE32

// The factors are packed in the loop, which suits RDNA 4's wave64.
// WAVE64: .wavefront_size: 64
// WAVE32: .wavefront_size: 32

// CHECK: forge.mma
// CHECK-NOT: forge.unpack
// CHECK: forge.map
// CHECK-NOT: forge.unpack
// CHECK: llvm.cond_br

#include "Inputs/Matrices.cuh"

__global__ void merge(const half *A, const half *B, const float *Factors,
                      half *Out, int Steps) {
  const int Row = threadIdx.x / 4, Column = threadIdx.x % 4 * 2;
  union {
    unsigned Word;
    float Sum;
    half Rounded[2];
  } Own[8] = {};
  for (int Step = 0; Step < Steps; ++Step, Factors += 32) {
    Sums D = multiplied(A + Step * 256, B + Step * 256);
#pragma unroll
    for (int E = 0; E < 8; ++E)
      Own[E].Sum += D.x[E] * (Factors[Row + E / 2 % 2 * 8] *
                              Factors[16 + Column + E / 4 * 8 + E % 2]);
  }
#pragma unroll
  for (int E = 0; E < 8; E += 2) {
    Own[E].Rounded[0] = Own[E].Sum;
    Own[E].Rounded[1] = Own[E + 1].Sum;
    *reinterpret_cast<unsigned *>(Out + (Row + E / 2 % 2 * 8) * 16 + Column +
                                  E / 4 * 8) = Own[E].Word;
  }
}

int main() {
  constexpr int Steps = 3;
  half *A = smallIntegers(Steps * 256), *B = smallIntegers(Steps * 256);
  half *Out = allocate<half>(256);
  float *Factors = allocate<float>(Steps * 32);
  for (int I = 0; I < Steps * 32; ++I)
    Factors[I] = rand() % 5 - 2;
  merge<<<1, 32>>>(A, B, Factors, Out, Steps);
  finish();
  std::vector<float> Got(Out, Out + 256);
  expectMatrix(Got.data(), 16, 16, [&](int Row, int Column) {
    float Sum = 0;
    for (int Step = 0; Step < Steps; ++Step)
      Sum += dot(A + Step * 256 + Row * 16, B + Step * 256 + Column, 16, 16) *
             Factors[Step * 32 + Row] * Factors[Step * 32 + 16 + Column];
    return Sum;
  });
  return verdict();
}
