// CUDA's built-in functions and those of Device.cuh, in plain C++, from the PTX
// ISA. It shares nothing with Forge.
#pragma once
#include "Threads.h"
#include <cstring>

#define __global__
#define __device__
#define __grid_constant__
// Each block has a host thread.
#define __shared__ static thread_local
#define __align__(Bytes) __attribute__((aligned(Bytes)))
#define DYNAMIC_SHARED(Name) unsigned *Name = DynamicWords

namespace model {

__align__(32) inline thread_local unsigned DynamicWords[28672];

inline const Index &threadIdx = ThreadIndex, &blockIdx = BlockIndex,
                   &blockDim = BlockShape;

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
using half = _Float16;

inline Block &block() { return *Block::Current; }
inline unsigned lane() { return block().Running % 32; }

// Arithmetic.

inline unsigned __float_as_uint(float X) {
  return __builtin_bit_cast(unsigned, X);
}
inline float fminf(float X, float Y) {
  return X != X || Y < X || (Y == X && __builtin_signbit(Y)) ? Y : X;
}
inline float fmaxf(float X, float Y) { return -fminf(-X, -Y); }
inline float fabsf(float X) { return __builtin_fabsf(X); }
inline float sqrtf(float X) { return __builtin_sqrtf(X); }
inline float floorf(float X) { return __builtin_floorf(X); }
inline float rintf(float X) { return __builtin_rintf(X); }
inline float fmaf(float X, float Y, float Z) { return __builtin_fmaf(X, Y, Z); }
inline float __fmul_rn(float X, float Y) { return X * Y; }
inline int __float2int_rz(float X) {
  return X != X ? 0 : X >= 0x1p31f ? 0x7fffffff : int(fmaxf(X, -0x1p31f));
}
inline unsigned min(unsigned X, unsigned Y) { return X < Y ? X : Y; }
inline unsigned max(unsigned X, unsigned Y) { return X < Y ? Y : X; }

inline unsigned packHalves(float Low, float High) {
  return __builtin_bit_cast(unsigned short, half(Low)) |
         unsigned(__builtin_bit_cast(unsigned short, half(High))) << 16;
}
inline float halfOf(unsigned Pair, unsigned Index) {
  return __builtin_bit_cast(half, (unsigned short)(Pair >> 16 * Index));
}

// Atomics. A thread is never interrupted.

template <typename T>
T atomicExch(T *Address, T New) {
  T Old = *Address;
  *Address = New;
  return Old;
}
template <typename T>
T atomicAdd(T *At, T V) {
  return atomicExch(At, *At + V);
}
#define ATOMIC(Name, New)                                                      \
  inline unsigned Name(unsigned *At, unsigned V) {                             \
    return atomicExch<unsigned>(At, New);                                      \
  }
ATOMIC(atomicExch, V)
ATOMIC(atomicSub, *At - V)
ATOMIC(atomicAnd, *At &V)
ATOMIC(atomicOr, *At | V)
ATOMIC(atomicXor, *At ^ V)
ATOMIC(atomicMin, min(*At, V))
ATOMIC(atomicMax, max(*At, V))
ATOMIC(atomicInc, *At >= V ? 0 : *At + 1)
ATOMIC(atomicDec, *At == 0 || *At > V ? V : *At - 1)
inline unsigned atomicCAS(unsigned *At, unsigned Expected, unsigned New) {
  return atomicExch(At, *At == Expected ? New : *At);
}
inline void __threadfence_block() {}

// Barriers.

inline void __syncthreads() { block().synchronize(0, 0); }
inline int __syncthreads_count(int Vote) {
  return block().synchronize(0, 0, Vote);
}
inline int __syncthreads_or(int Vote) { return __syncthreads_count(Vote) != 0; }
inline int __syncthreads_and(int Vote) { return !__syncthreads_count(!Vote); }
inline void barrierSync(unsigned Id, unsigned Threads = 0) {
  block().synchronize(Id, Threads);
}
inline void barrierArrive(unsigned Id, unsigned Threads) {
  block().arrive(Id, Threads);
}

/// The count is in the upper half, and all arrivals so far in the lower.
inline void mbarrierInit(unsigned long long *Object, unsigned Count) {
  *Object = (unsigned long long)Count << 32;
}
inline void mbarrierArriveAndWait(unsigned long long *Object) {
  auto Phase = [&] { return unsigned(*Object) / (*Object >> 32); };
  auto Own = Phase();
  ++*Object;
  block().waitUntil([&] { return Phase() != Own; });
}

inline void waitUntilSet(const unsigned *Flag) {
  block().waitUntil([&] { return *Flag != 0; });
}

// Warp operations.

enum Kind { Sync, Vote, Match, Reduce, Up, Down, Butterfly, Indexed, Matrix };

inline void __syncwarp(unsigned Mask = ~0U) { block().meet(Sync, Mask, {}); }

template <typename Fold>
unsigned foldLanes(Kind What, unsigned Mask, unsigned V, Fold Combine) {
  const Meeting &All = block().meet(What, Mask, {{V}});
  unsigned Total = 0;
  for (unsigned L = 0; L < 32; ++L)
    if (All.Present >> L & 1)
      Total = Combine(Total, All.Offers[L].Words[0], L);
  return Total;
}
#define FOLD(Name, What, Next)                                                 \
  inline unsigned Name(unsigned Mask, unsigned V) {                            \
    return foldLanes(                                                          \
        What, Mask, V,                                                         \
        [&](unsigned Total, unsigned Other, unsigned L) { return Next; });     \
  }
FOLD(__ballot_sync, Vote, Total | unsigned(Other != 0) << L)
FOLD(__any_sync, Vote, unsigned(Total || Other))
FOLD(__match_any_sync, Match, Total | unsigned(Other == V) << L)
FOLD(__reduce_add_sync, Reduce, Total + Other)
FOLD(__reduce_max_sync, Reduce, max(Total, Other))

/// A lane that takes no part gives a value that no kernel may depend on.
inline unsigned shuffle(Kind Mode, unsigned Mask, unsigned V, int Source,
                        bool InRange) {
  const Meeting &All = block().meet(Mode, Mask, {{V}});
  if (!InRange)
    return V;
  return All.Present >> Source & 1 ? All.Offers[Source].Words[0] : 0xdeadbeef;
}
inline unsigned __shfl_sync(unsigned Mask, unsigned V, unsigned Lane,
                            unsigned Width = 32) {
  return shuffle(Indexed, Mask, V, lane() / Width * Width + Lane % Width, true);
}
inline unsigned __shfl_up_sync(unsigned Mask, unsigned V, unsigned Delta,
                               unsigned Width = 32) {
  return shuffle(Up, Mask, V, lane() - Delta, lane() % Width >= Delta);
}
inline unsigned __shfl_down_sync(unsigned Mask, unsigned V, unsigned Delta,
                                 unsigned Width = 32) {
  return shuffle(Down, Mask, V, lane() + Delta, lane() % Width + Delta < Width);
}
inline unsigned __shfl_xor_sync(unsigned Mask, unsigned V, unsigned Bits) {
  return shuffle(Butterfly, Mask, V, lane() ^ Bits, true);
}
inline float __shfl_xor_sync(unsigned Mask, float V, unsigned Bits) {
  return __builtin_bit_cast(float,
                            __shfl_xor_sync(Mask, __float_as_uint(V), Bits));
}

// cp.async, which spoils its destination until its wait.

template <unsigned Bytes>
void copyAsync(void *To, const void *From, unsigned Read = Bytes) {
  memset(To, 0xee, Bytes);
  block().thread().Copies.back().push_back([=] {
    memset(To, 0, Bytes);
    memcpy(To, From, Read);
  });
}
inline void commitCopies() { block().thread().Copies.emplace_back(); }
template <unsigned Pending>
void waitForCopies() {
  for (auto &Groups = block().thread().Copies; Groups.size() > Pending + 1;
       Groups.erase(Groups.begin()))
    for (auto &Copy : Groups.front())
      Copy();
}

} // namespace model
