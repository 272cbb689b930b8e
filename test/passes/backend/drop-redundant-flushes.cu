// Under -ftz=true, an FMA flushes its own operands. A product with 1, which
// becomes no instruction, still needs its flush.
// RUN: forge-cc --emit=nvvm -ftz=true %s -o %t.bc
// RUN: forge-opt %t.bc --arch=gfx942 --kernel=fused --emit=asm \
// RUN:   | FileCheck %s --check-prefix=FUSED --implicit-check-not=v_max
// RUN: forge-opt %t.bc --arch=gfx942 --kernel=timesOne --emit=asm | FileCheck %s --check-prefix=ONE

// FUSED: v_{{(pk_)?}}fma
__global__ void fused(float *X, const float *Y, const float *Z) {
  X[threadIdx.x] = __fmaf_rn(X[threadIdx.x], Y[threadIdx.x], Z[threadIdx.x]);
}

// ONE: v_max_f32
__global__ void timesOne(float *X) {
  X[threadIdx.x] = __fmul_rn(X[threadIdx.x], 1);
}

// RUN: forge-opt %t.bc --arch=gfx942 --kernel=carried --emit=asm \
// RUN:   | FileCheck %s --check-prefix=FUSED --implicit-check-not=v_max
__global__ void carried(float2 *X, const float2 *Y, int Steps) {
  float2 Sum = X[threadIdx.x];
  const float Factor = Y->x;
  for (int Step = 0; Step < Steps; ++Step) {
    const float2 Term = Y[Step * 32 + threadIdx.x];
    Sum = {__fmaf_rn(Factor, Sum.x, Term.x), __fmaf_rn(Factor, Sum.y, Term.y)};
  }
  X[threadIdx.x] = {Sum.x + Factor, Sum.y + Factor};
}
