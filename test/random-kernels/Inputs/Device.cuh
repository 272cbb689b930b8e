// The PTX that the generated kernels use. Model.h has each function again.
#pragma once
#include "Launch.h"
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

#define DYNAMIC_SHARED(Name) extern __shared__ __align__(32) unsigned Name[]

__device__ inline unsigned sharedAddress(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

__device__ inline unsigned packHalves(float Low, float High) {
  __half2 Pair = __floats2half2_rn(Low, High);
  return *reinterpret_cast<unsigned *>(&Pair);
}

__device__ inline float halfOf(unsigned Pair, unsigned Index) {
  return __half2float(__ushort_as_half(Pair >> 16 * Index));
}

__device__ inline void barrierSync(unsigned Id) {
  asm volatile("barrier.sync %0;" ::"r"(Id) : "memory");
}
__device__ inline void barrierSync(unsigned Id, unsigned Threads) {
  asm volatile("barrier.sync %0, %1;" ::"r"(Id), "r"(Threads) : "memory");
}
__device__ inline void barrierArrive(unsigned Id, unsigned Threads) {
  asm volatile("barrier.arrive %0, %1;" ::"r"(Id), "r"(Threads) : "memory");
}

__device__ inline void mbarrierInit(unsigned long long *Object,
                                    unsigned Count) {
  asm volatile(
      "mbarrier.init.shared.b64 [%0], %1;" ::"r"(sharedAddress(Object)),
      "r"(Count)
      : "memory");
}
__device__ inline void mbarrierArriveAndWait(unsigned long long *Object) {
  unsigned long long State;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];"
               : "=l"(State)
               : "r"(sharedAddress(Object))
               : "memory");
  for (unsigned Done = 0; !Done;)
    asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; "
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(Done)
                 : "r"(sharedAddress(Object)), "l"(State)
                 : "memory");
}

__device__ inline void waitUntilSet(volatile unsigned *Flag) {
  while (!*Flag) {
  }
}

template <unsigned Bytes>
__device__ void copyAsync(void *To, const void *From, unsigned Read = Bytes) {
  asm volatile(
      "cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(sharedAddress(To)),
      "l"(From), "n"(Bytes), "r"(Read)
      : "memory");
}
__device__ inline void commitCopies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}
template <unsigned Pending>
__device__ void waitForCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

#define LDMATRIX(Modifiers, Registers, ...)                                    \
  asm volatile("ldmatrix.sync.aligned.m8n8" Modifiers ".shared.b16 " Registers \
               : __VA_ARGS__                                                   \
               : "r"(sharedAddress(Row))                                       \
               : "memory")
#define TWO "{%0, %1}, [%2];", "=r"(R[0]), "=r"(R[1])
#define FOUR                                                                   \
  "{%0, %1, %2, %3}, [%4];", "=r"(R[0]), "=r"(R[1]), "=r"(R[2]), "=r"(R[3])
#define EXPAND(Macro, ...) Macro(__VA_ARGS__)

template <unsigned Count, bool Transposed>
__device__ void loadMatrices(unsigned *R, const void *Row) {
  if constexpr (Count == 2 && Transposed)
    EXPAND(LDMATRIX, ".x2.trans", TWO);
  else if constexpr (Count == 2)
    EXPAND(LDMATRIX, ".x2", TWO);
  else if constexpr (Transposed)
    EXPAND(LDMATRIX, ".x4.trans", FOUR);
  else
    EXPAND(LDMATRIX, ".x4", FOUR);
}

#define MMA(Name, Sum, Constraint, Shape, Types)                               \
  __device__ inline void Name(Sum *C, const unsigned *A, const unsigned *B) {  \
    asm volatile("mma.sync.aligned." Shape ".row.col." Types                   \
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "             \
                 "{%0, %1, %2, %3};"                                           \
                 : Constraint(C[0]), Constraint(C[1]), Constraint(C[2]),       \
                   Constraint(C[3])                                            \
                 : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]), "r"(B[0]),      \
                   "r"(B[1]));                                                 \
  }
MMA(mmaHalf, float, "+f", "m16n8k16", "f32.f16.f16.f32")
MMA(mmaBFloat, float, "+f", "m16n8k16", "f32.bf16.bf16.f32")
MMA(mmaTf32, float, "+f", "m16n8k8", "f32.tf32.tf32.f32")
MMA(mmaBytes, int, "+r", "m16n8k32", "s32.s8.s8.s32")

__device__ inline void mmaToHalf(unsigned *C, const unsigned *A,
                                 const unsigned *B) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, "
               "{%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
               : "+r"(C[0]), "+r"(C[1])
               : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]), "r"(B[0]),
                 "r"(B[1]));
}
