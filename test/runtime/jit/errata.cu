// clang-format off
// Sequences that LLVM 21 would emit, and that hardware gets wrong.
// RUN: forge-cc --emit=nvvm %s -o %t.ll
// RUN: forge-opt %t.ll --arch=gfx950 --block=32 --emit=asm | FileCheck %s --check-prefix=GFX950
// RUN: forge-opt %t.ll --arch=gfx1151 --block=32 --emit=asm | FileCheck %s --check-prefix=GFX1151

#include <mma.h>
using namespace nvcuda;

// Nothing else is pending at the fence.
// GFX950-LABEL: {{^}}writeBack:
// GFX950:      buffer_wbl2 sc1
// GFX950-NEXT: s_waitcnt vmcnt(0)
extern "C" __global__ void writeBack(int *Data) {
  Data[threadIdx.x] = 1;
  if (atomicAdd(Data + 64 + threadIdx.x, 1) == 7) {
    __threadfence();
    atomicExch(Data + 128, 1);
  }
}

// GFX950-LABEL: {{^}}unlikeMfmas:
// GFX950:      v_mfma_f32_16x16x32_f16
// GFX950:      s_nop
// GFX950-NEXT: v_mfma_f32_16x16x16_f16
extern "C" __global__ void unlikeMfmas(const half *In, float *Out, int Steps) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> A[3];
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> B[3];
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> Sum;
  wmma::fill_fragment(Sum, 0);
  for (int K = 0; K < 3; ++K) {
    wmma::load_matrix_sync(A[K], In + 16 * K, 96);
    wmma::load_matrix_sync(B[K], In + 16 * K + 48, 96);
  }
#pragma unroll 1
  while (Steps--)
    for (int K = 0; K < 3; ++K)
      wmma::mma_sync(Sum, A[K], B[K], Sum);
  wmma::store_matrix_sync(Out, Sum, 16, wmma::mem_row_major);
}

// GFX950-LABEL: {{^}}packedFma:
// GFX950-NOT: op_sel:
// GFX950:     v_pk_fma_f32
// GFX950-NOT: op_sel:
extern "C" __global__ void packedFma(float2 *Data) {
  float2 *Own = Data + 3 * threadIdx.x, A = Own[0], B = Own[1], C = Own[2];
  Own[0] = {fmaf(A.x, B.y, C.x), fmaf(A.y, B.y, C.y)};
}

// GFX950-LABEL: {{^}}storeAtL2:
// GFX950: global_store_dword {{.*}} sc1
// GFX950: global_store_dwordx4 {{.*}} sc1
extern "C" __global__ void storeAtL2(int *Word, int4 *Vector) {
  __stcg(Word, 1);
  __stcg(Vector, int4{1, 2, 3, 4});
}

// GFX1151-LABEL: {{^}}halfProducts:
// GFX1151-NOT: v_dot2
// GFX1151:     s_endpgm
extern "C" __global__ void halfProducts(const half2 *In, float *Sums) {
  float2 A = __half22float2(In[threadIdx.x]), B = __half22float2(In[threadIdx.x + 32]);
  float &Sum = Sums[threadIdx.x];
  Sum += A.x * B.x;
  Sum += A.y * B.y;
}
