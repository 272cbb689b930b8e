// A maximum or minimum of rounded and scaled floats, for every three of some
// special values.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100,gfx1201 %t
// RUN: env FORGE_DEVICE=sim:gfx942 FORGE_OPTIONS=--remarks %t 2>&1 | FileCheck %s

// CHECK: this extreme is taken before
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <cmath>
#include <cstring>
#include <cuda_fp16.h>

constexpr unsigned Count = 12, Triples = Count * Count * Count;

__host__ __device__ float scaled(const float *In, unsigned Index) {
  return __half2float(__float2half(In[Index % Count])) * 0.125f;
}

template <bool Least>
__global__ void extremes(const float *In, float *Out) {
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  float A = scaled(In, I), B = scaled(In, I / Count),
        C = scaled(In, I / Count / Count);
  Out[I] = Least ? fminf(fminf(A, B), C) : fmaxf(fmaxf(A, B), C);
}

/// As PTX's: a number beats a NaN, and -0 is less than +0.
static float extreme(bool Least, float A, float B) {
  if (std::isnan(A) || std::isnan(B))
    return std::isnan(A) ? B : A;
  return (A == B ? std::signbit(A) : A < B) == Least ? A : B;
}

int main() {
  float *In = allocate<float>(Count), *Out = allocate<float>(Triples);
  const float Special[Count] = {0,      -0.0f,    1e-10f, -1e-10f,
                                1e-7f,  1.0004f,  -3,     65520,
                                -1e30f, INFINITY, NAN,    __builtin_nansf("")};
  memcpy(In, Special, sizeof(Special));
  for (bool Least : {false, true}) {
    (Least ? extremes<true> : extremes<false>)<<<Count, Count * Count>>>(In,
                                                                         Out);
    finish();
    for (unsigned I = 0; I < Triples; ++I) {
      float Want =
          extreme(Least, extreme(Least, scaled(In, I), scaled(In, I / Count)),
                  scaled(In, I / Count / Count));
      EXPECT(std::isnan(Out[I]), std::isnan(Want));
      if (!std::isnan(Want)) {
        EXPECT(Out[I], Want);
        EXPECT(std::signbit(Out[I]), std::signbit(Want));
      }
    }
  }
  return verdict();
}
