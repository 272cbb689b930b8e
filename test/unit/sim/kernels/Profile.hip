// Kernels for ProfileTest.cpp.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Hip.h"

KERNEL readLds(U32 Stride, U32 *Out) {
  extern SHARED U32 Dynamic[];
  *Out = Dynamic[thread() * Stride];
}

KERNEL write(U32 Stride, U32 *Out) { Out[thread() * Stride] = 1; }

/// Work stands between the load and its wait, or after both.
template <bool Overlapped>
DEVICE void loadAndWork(const U32 *In, U32 *Out) {
  U32 Value = In[thread()];
  if (!Overlapped)
    asm volatile("" : "+v"(Value));
  __builtin_amdgcn_sched_barrier(0);
  asm volatile(".rept 50\nv_mov_b32 v9, 0\n.endr" ::: "v9");
  __builtin_amdgcn_sched_barrier(0);
  Out[thread()] = Value;
}
KERNEL overlapped(const U32 *In, U32 *Out) { loadAndWork<true>(In, Out); }
KERNEL exposed(const U32 *In, U32 *Out) { loadAndWork<false>(In, Out); }

/// Wave 1 works as much as wave 0 does, after it or beside it.
KERNEL takeTurns(U32 Waits, U32 Rounds) {
  extern SHARED U32 Dynamic[];
  auto Poll = [] {
    return __scoped_atomic_load_n(Dynamic, __ATOMIC_RELAXED,
                                  __MEMORY_SCOPE_WRKGRP);
  };
  Dynamic[0] = 0;
  syncThreads();
  if (thread() >= WaveLanes && Waits)
    while (!Poll())
      __builtin_amdgcn_s_sleep(1);
  for (U32 Round = 0; Round < Rounds; ++Round)
    asm volatile(".rept 100\nv_mov_b32 v9, 0\n.endr" ::: "v9");
  __scoped_atomic_store_n(Dynamic, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
}

/// All waves work side by side, between barriers that are made of a counter.
KERNEL meetAtCounter(U32 Waits, U32 Rounds) {
  extern SHARED U32 Dynamic[];
  Dynamic[0] = 0;
  syncThreads();
  for (U32 Round = 1; Round <= Rounds; ++Round) {
    asm volatile(".rept 100\nv_rcp_f32 v9, v9\n.endr" ::: "v9");
    __scoped_atomic_fetch_add(Dynamic, 1, __ATOMIC_RELAXED,
                              __MEMORY_SCOPE_WRKGRP);
    while (__scoped_atomic_load_n(Dynamic, __ATOMIC_RELAXED,
                                  __MEMORY_SCOPE_WRKGRP) <
           Waits * Round * __builtin_amdgcn_workgroup_size_x())
      __builtin_amdgcn_s_sleep(1);
  }
}

KERNEL multiply(U32 Steps, float *Out) {
  Vector<float, 256 / WaveLanes> Sum = {};
  U32 Value = thread();
#pragma nounroll
  for (U32 Step = 0; Step < Steps; ++Step) {
    Value = __builtin_amdgcn_ds_swizzle(Value, 1 << 10 | 31);
    Vector<_Float16, 256 / WaveLanes> A = Value;
#ifdef __GFX9__
    Sum = __builtin_amdgcn_mfma_f32_16x16x16f16(A, A, Sum, 0, 0, 0);
#else
    Sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(A, A, Sum);
#endif
  }
  Out[thread()] = Sum[0] + __builtin_amdgcn_ds_swizzle(Value, 2 << 10 | 31);
}

KERNEL independent() {
  asm volatile(".rept 4000\nv_mov_b32 v9, v8\n.endr" ::: "v8", "v9");
}
KERNEL dependent() {
  asm volatile(".rept 4000\nv_mov_b32 v9, v9\n.endr" ::: "v9");
}

DEVICE inline void work() {
  asm volatile(".rept 1000\nv_mov_b32 v9, 0\n.endr" ::: "v9");
}
KERNEL meet() {
  if (__builtin_amdgcn_readfirstlane(thread()) == 0)
    work();
  syncThreads();
}
KERNEL workInOneBlock(U32 Busy) {
  if (block() == Busy)
    work();
}

/// Each load's address waits for the load before it. The data is all zeros.
KERNEL chase(U32 Stride, U32 *Data) {
  U32 At = thread() % 2;
#pragma nounroll
  for (U32 Step = 0; Step < 100; ++Step)
    At += Data[At] + Stride;
  asm volatile("" ::"v"(At));
}
