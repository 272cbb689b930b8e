// Sparse and scaled MMAs join to fill an instruction, and each lane reads its
// metadata and scales from shared memory, after the thread's store of them.
// RUN: forge-cc -arch=sm_120a --emit=nvvm %s -o %t.bc
// DEFINE: %{lower} = forge-opt %t.bc --arch=gfx950 --block=32 --stop-after=lower-matrix
// RUN: %{lower} --kernel=sparse | FileCheck %s --check-prefixes=CHECK,SPARSE
// RUN: %{lower} --kernel=scaled | FileCheck %s --check-prefixes=CHECK,SCALED

// CHECK: llvm.store
// CHECK-NOT: llvm.load
// CHECK: llvm.fence syncscope("wavefront")
// CHECK-NOT: forge.wave_permute
// SPARSE: llvm.amdgcn.smfmac.f32.16x16x64.f16
// SCALED: llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4
// CHECK-NOT: llvm.amdgcn.{{.*}}mfma

#include "../../../examples/ptx.cuh"

__shared__ uint4 Tiles[6][32];
__shared__ uint32_t Words[96];

/// 16x16, in two steps along K.
template <typename Body>
__device__ void multiply(float *Out, int Start, Body Multiply) {
  Words[threadIdx.x] = Start;
  float D[2][4] = {};
#pragma unroll
  for (int Step = 0; Step < 2; ++Step) {
    uint32_t Word = Words[Start + Step * 32 + threadIdx.x], R[3][4];
#pragma unroll
    for (int I = 0; I < 3; ++I)
      loadMatrices(R[I], &Tiles[Step * 3 + I][threadIdx.x]);
    Multiply(D[0], R[2], R[0], Word);
    Multiply(D[1], R[2], R[1], Word);
  }
#pragma unroll
  for (int I = 0; I < 8; ++I)
    Out[I * 32 + threadIdx.x] = D[I / 4][I % 4];
}

#define MMA(Text)                                                              \
  [](float *D, uint32_t *A, uint32_t *B, uint32_t Word) {                      \
    asm(Text                                                                   \
        : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])                       \
        : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]), "r"(B[0]), "r"(B[1]),    \
          "r"(B[2]), "r"(B[3]), "r"(Word));                                    \
  }

__global__ void sparse(float *Out, int Start) {
  multiply(Out, Start,
           MMA("mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16."
               "f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, "
               "%1, %2, %3}, %12, 1;"));
}

__global__ void scaled(float *Out, int Start) {
  multiply(Out, Start,
           MMA("mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32."
               "e2m1.e2m1.f32.ue8m0 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
               "%3}, %12, {0, 1}, %12, {2, 0};"));
}
