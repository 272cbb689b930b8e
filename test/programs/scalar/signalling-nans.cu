// A minimum or maximum prefers a number to a NaN that signals, and takes no
// instruction to quiet its operands.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} all %t
// RUN: forge-cc --emit=nvvm %s -o %t.ll
// RUN: forge-opt %t.ll --arch=gfx942 --kernel=greater --emit=asm | FileCheck %s
// RUN: forge-opt %t.ll --arch=gfx1201 --kernel=greater --emit=asm | FileCheck %s

// CHECK: v_max_
// CHECK-NOT: v_max_

#include "../Inputs/Check.cuh"
#include <cstring>
#include <cuda_fp16.h>

__global__ void greater(float *Out, const float *X) {
  Out[threadIdx.x] = fmaxf(X[threadIdx.x], X[threadIdx.x ^ 1]);
}

__global__ void others(float *Out, const float *X, const half *Halves,
                       const double *Doubles) {
  const unsigned Own = threadIdx.x, Other = Own ^ 1;
  Out += 6 * Own;
  Out[0] = fminf(X[Own], X[Other]);
  Out[1] = fmaxf(fmaxf(X[Own], X[Other]), X[2]);
  Out[2] = fminf(fmaxf(X[0], 3), 7);
  Out[3] = __hmax(Halves[Own], Halves[Other]);
  Out[4] = fmin(Doubles[Own], Doubles[Other]);
  Out[5] = isnan(fmaxf(X[0], X[3]) + X[Own]) ? 3 : 0;
}

template <typename T, typename Bits>
T *nansAround(Bits Signalling) {
  T *Values = allocate<T>(4);
  Values[1] = 3;
  Values[2] = -5;
  for (int At : {0, 3})
    std::memcpy(static_cast<void *>(Values + At), &Signalling, sizeof(T));
  return Values;
}

int main() {
  float *Out = allocate<float>(12), *X = nansAround<float>(0x7f800001U);
  greater<<<1, 2>>>(Out, X);
  finish();
  EXPECT(Out[0], 3);
  EXPECT(Out[1], 3);
  others<<<1, 2>>>(Out, X, nansAround<half>(uint16_t(0xfc01)),
                   nansAround<double>(0x7ff0000000000001ULL));
  finish();
  for (int I = 0; I < 12; ++I)
    EXPECT(Out[I], 3);
  return verdict();
}
