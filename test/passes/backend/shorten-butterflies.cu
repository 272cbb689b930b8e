// On gfx950 a sum takes both results of a swap of lanes. A difference has to
// choose its partner's.
// RUN: forge-cc --emit=nvvm %s -o %t.bc
// RUN: forge-opt %t.bc --arch=gfx950 --block=64 --kernel=sum --emit=asm \
// RUN:   | FileCheck %s --implicit-check-not=v_cndmask
// RUN: forge-opt %t.bc --arch=gfx950 --block=64 --kernel=difference --emit=asm \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CHOOSES

// CHECK: v_permlane16_swap
// CHOOSES: v_cndmask
__global__ void sum(float *X) {
  X[threadIdx.x] += __shfl_xor_sync(~0U, X[threadIdx.x], 16);
}

__global__ void difference(float *X) {
  X[threadIdx.x] -= __shfl_xor_sync(~0U, X[threadIdx.x], 16);
}
