// clang-format off
// PCIe carries only add, swap and compare-and-swap, so no other atomic may go to
// global memory where the GPU would drop it, or would narrow its scope.
// RUN: forge-cc --emit=nvvm %s -o %t.ll
// DEFINE: %{check} = --block=256 --emit=asm | FileCheck %s --implicit-check-not=_atomic_
// RUN: forge-opt %t.ll --arch=gfx90a %{check} --check-prefixes=CHECK,DROPS
// RUN: forge-opt %t.ll --arch=gfx1100 %{check} --check-prefixes=CHECK,DROPS
// RUN: forge-opt %t.ll --arch=gfx942 %{check} --check-prefixes=CHECK,NARROWS
// RUN: forge-opt %t.ll --arch=gfx1201 %{check} --check-prefixes=CHECK,NARROWS

#include <cuda/atomic>

#define KERNEL(Name, T, Update)                                                \
  extern "C" __global__ void Name(T *Base, T V) {                              \
    T *P = Base + threadIdx.x;                                                 \
    Update;                                                                    \
  }

// CHECK-LABEL: {{^}}maxLong:
// DROPS:   global_atomic_cmpswap
// NARROWS: global_atomic_{{s?}}max
KERNEL(maxLong, long long, atomicMax(P, V))
// CHECK-LABEL: {{^}}incBlock:
// DROPS:   global_atomic_cmpswap
// NARROWS: global_atomic_inc
KERNEL(incBlock, unsigned, atomicInc_block(P, V))
// CHECK-LABEL: {{^}}orSystem:
// CHECK: global_atomic_cmpswap
KERNEL(orSystem, int, atomicOr_system(P, V))
// CHECK-LABEL: {{^}}addFloatSystem:
// CHECK: global_atomic_cmpswap
KERNEL(addFloatSystem, float, atomicAdd_system(P, 2.5f))
// CHECK-LABEL: {{^}}subtractSystem:
// CHECK: global_atomic_add
KERNEL(subtractSystem, int, __scoped_atomic_fetch_sub(P, V, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM))

// The lanes of a wave still combine their updates of one address.
// CHECK-LABEL: {{^}}oneAddress:
// CHECK:   v_readlane
// DROPS:   global_atomic_cmpswap
// NARROWS: global_atomic_{{smax|max_i32}}
KERNEL(oneAddress, int, atomicMax(Base, *P))

// CHECK-LABEL: {{^}}inLds:
// CHECK: ds_xor_rtn_b32
KERNEL(inLds, int, __shared__ int Cells[256]; *P = atomicXor(Cells + *P, V))
