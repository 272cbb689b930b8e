// Under -ftz=true, C++'s float arithmetic flushes subnormals, and nothing else
// does, also where the two alternate. rounding.cu has PTX's exact instructions.
// RUN: forge-cc -ftz=true %s -o %t
// RUN: %{run-on} families %t

#include "../Inputs/Check.cuh"
#include <cuda_bf16.h>

constexpr unsigned Tiny = 0x00200000;

#define PTX(Opcode, X)                                                         \
  [](float In) {                                                               \
    asm(Opcode ".f32 %0, %0;" : "+f"(In));                                     \
    return In;                                                                 \
  }(X)

__global__ void alternate(float X, float One, float *Sums, float *Out) {
  __shared__ float Shared;
  __nv_bfloat16 Narrow = __float2bfloat16(X);
  *Out++ = X * One;
  *Out++ = __fmaf_ieee_rn(X, One, X);
  *Out++ = X + X;
  *Out++ = __hadd(Narrow, Narrow);
  *Out++ = __hfma2({Narrow, Narrow}, {One, One}, {Narrow, Narrow}).y;
  *Out++ = PTX("ex2.approx", -129 * One);
  *Out++ = PTX("lg2.approx", X);
  *Out++ = PTX("sqrt.approx", X);
  *Out++ = PTX("rsqrt.approx", X);
  *Out++ = PTX("rcp.approx", One * 0x1p127f);
  Shared = X;
  // The second may be either kind of memory, for all that the compiler knows.
  atomicAdd(&Shared, X);
  atomicAdd(One > 0 ? &Shared : Sums, X);
  atomicAdd(One < 0 ? &Shared : Sums, X);
  atomicAdd(Sums + 1, X);
  __syncthreads();
  *Out++ = Shared;
  *Out++ = X * One;
  *Out++ = -X;
  *Out++ = fabsf(X);
  *Out++ = fmodf(X, One);
}

/// Each element of the product is 16 times A's.
__global__ void multiply(unsigned A, unsigned Ones, float *Out) {
  float D[4] = {};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, "
      "{%4, %4, %4, %4}, {%5, %5}, {%0, %1, %2, %3};"
      : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
      : "r"(A), "r"(Ones));
  Out[threadIdx.x] = D[threadIdx.x % 4];
}

int main() {
  auto Bits = [](float X) { return __builtin_bit_cast(unsigned, X); };
  float *Out = allocate<float>(32), *Sums = allocate<float>(2);
  alternate<<<1, 1>>>(0x1p-128f, 1, Sums, Out);
  finish();
  const unsigned Want[] = {0,
                           2 * Tiny,
                           0,
                           2 * Tiny,
                           2 * Tiny,
                           Tiny / 2,
                           Bits(-128),
                           Bits(0x1p-64f),
                           Bits(0x1p64f),
                           2 * Tiny,
                           3 * Tiny,
                           0,
                           1U << 31,
                           0,
                           0};
  for (int I = 0; I < 15; ++I)
    expect("alternate", I, Bits(Out[I]), Want[I]);
  for (int I = 0; I < 2; ++I)
    expect("global sum", I, Bits(Sums[I]), 0);

  multiply<<<1, 32>>>(0x00010001, 0x3f803f80, Out);
  finish();
  for (int T = 0; T < 32; ++T)
    expect("product", T, Bits(Out[T]), 16 << 16);
  return verdict();
}
