// Sums that threads keep in pairs of halves stay a fragment too, whether they
// are merged as pairs or as floats.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx950,gfx1100,gfx1201 %t
// RUN: forge-cc --emit=nvvm %s -o %t.ll
// RUN: forge-opt %t.ll --arch=gfx1201 --block=32 --stop-after=verify-raise --kernel=asFloats | FileCheck %s
// RUN: forge-opt %t.ll --arch=gfx1201 --block=32 --stop-after=verify-raise --kernel=asPairs | FileCheck %s

// CHECK: forge.mma
// CHECK-NOT: forge.unpack
// CHECK: forge.map
// CHECK-NOT: forge.unpack
// CHECK: llvm.cond_br

#include "Inputs/Matrices.cuh"

template <typename Merge>
__device__ void accumulate(const half *A, const half *B, const float *Factors,
                           half *Out, int Steps, Merge Merged) {
  const int Row = threadIdx.x / 4, Column = threadIdx.x % 4 * 2;
  half2 Own[4] = {};
  for (int Step = 0; Step < Steps; ++Step, Factors += 16) {
    Sums D = multiplied(A + Step * 256, B + Step * 256);
#pragma unroll
    for (int P = 0; P < 4; ++P)
      Own[P] = Merged(Own[P], Factors[Row + P % 2 * 8],
                      make_float2(D.x[2 * P], D.x[2 * P + 1]));
  }
#pragma unroll
  for (int P = 0; P < 4; ++P)
    *reinterpret_cast<half2 *>(Out + (Row + P % 2 * 8) * 16 + Column +
                               P / 2 * 8) = Own[P];
}

__global__ void asFloats(const half *A, const half *B, const float *Factors,
                         half *Out, int Steps) {
  accumulate(A, B, Factors, Out, Steps, [](half2 Old, float By, float2 New) {
    return __floats2half2_rn(By * __low2float(Old) + New.x,
                             By * __high2float(Old) + New.y);
  });
}

__global__ void asPairs(const half *A, const half *B, const float *Factors,
                        half *Out, int Steps) {
  accumulate(A, B, Factors, Out, Steps, [](half2 Old, float, float2 New) {
    return __hadd2(Old, __float22half2_rn(New));
  });
}

int main() {
  constexpr int Steps = 3;
  half *A = smallIntegers(Steps * 256), *B = smallIntegers(Steps * 256);
  half *Out = allocate<half>(256);
  float *Factors = allocate<float>(Steps * 16);
  for (int I = 0; I < Steps * 16; ++I)
    Factors[I] = rand() % 5 - 2;
  for (bool Scales : {true, false}) {
    (Scales ? asFloats : asPairs)<<<1, 32>>>(A, B, Factors, Out, Steps);
    finish();
    std::vector<float> Got(Out, Out + 256);
    expectMatrix(Got.data(), 16, 16, [&](int Row, int Column) {
      float Sum = 0;
      for (int Step = 0; Step < Steps; ++Step)
        Sum = Sum * (Scales ? Factors[Step * 16 + Row] : 1) +
              dot(A + Step * 256 + Row * 16, B + Step * 256 + Column, 16, 16);
      return Sum;
    });
  }
  return verdict();
}
