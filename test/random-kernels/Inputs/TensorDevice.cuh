// Tensor copies and clusters, as PTX. TensorModel.h has each function again.
#pragma once

// A copy of each rank. Its coordinates are the first operands.
#define OF_RANK(N, Coordinates, Before, Between, After, ...)                   \
  if constexpr (Rank == (N))                                                   \
    asm volatile(Before #N Between "[%5, {" Coordinates                        \
                                   "}]" After ::"r"(At[0]),                    \
                 "r"(At[1 % (N)]), "r"(At[2 % (N)]), "r"(At[3 % (N)]),         \
                 "r"(At[4 % (N)]), "l"(Of), __VA_ARGS__                        \
                 : "memory");
#define OF_ANY_RANK(...)                                                       \
  OF_RANK(1, "%0", __VA_ARGS__)                                                \
  OF_RANK(2, "%0, %1", __VA_ARGS__)                                            \
  OF_RANK(3, "%0, %1, %2", __VA_ARGS__)                                        \
  OF_RANK(4, "%0, %1, %2, %3", __VA_ARGS__)                                    \
  OF_RANK(5, "%0, %1, %2, %3, %4", __VA_ARGS__)

#define TO_SHARED "shared::cluster.global.mbarrier::complete_tx::bytes"
#define TENSOR_LOAD(Name, Modifier, Last)                                      \
  template <unsigned Rank>                                                     \
  __device__ void Name(unsigned *To, const Map *Of, const int (&At)[Rank],     \
                       unsigned long long *Object) {                           \
    OF_ANY_RANK("cp.async.bulk.tensor.", "d." TO_SHARED Modifier " [%6], ",    \
                ", [%7]" Last, "r"(sharedAddress(To)),                         \
                "r"(sharedAddress(Object)))                                    \
  }
TENSOR_LOAD(tensorLoad, "", ";")
TENSOR_LOAD(tensorLoadToBoth, ".multicast::cluster", ", 3;")

#define TENSOR_STORE(Name, Opcode, Modifier)                                   \
  template <unsigned Rank>                                                     \
  __device__ void Name(const Map *Of, const int (&At)[Rank],                   \
                       const unsigned *From) {                                 \
    OF_ANY_RANK(Opcode, "d.global.shared::cta" Modifier ".bulk_group ",        \
                ", [%6];", "r"(sharedAddress(From)))                           \
  }
TENSOR_STORE(tensorStore, "cp.async.bulk.tensor.", "")
TENSOR_STORE(tensorAdd, "cp.reduce.async.bulk.tensor.", ".add")

__device__ inline unsigned clusterRank() {
  unsigned Rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(Rank));
  return Rank;
}

STATEMENT(clusterArrive, "barrier.cluster.arrive;")
STATEMENT(clusterWait, "barrier.cluster.wait;")

__device__ inline unsigned *inBlock(unsigned *Own, unsigned Rank) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(Own) : "r"(Rank));
  return Own;
}

__device__ inline unsigned addressInBlock(const void *Own, unsigned Rank) {
  unsigned Address = sharedAddress(Own);
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(Address) : "r"(Rank));
  return Address;
}

__device__ inline void arriveInBlock(unsigned long long *Own, unsigned Rank) {
  asm volatile(
      "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(
          addressInBlock(Own, Rank))
      : "memory");
}

MBARRIER(waitForCluster,
         "{ .reg .pred p; AGAIN: "
         "mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%0], %1; "
         "@!p bra AGAIN; }")

__device__ inline void bulkSend(unsigned *To, const unsigned *From,
                                unsigned Bytes, unsigned long long *Object,
                                unsigned Rank) {
  asm volatile(
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "
      "[%0], [%1], %2, [%3];" ::"r"(addressInBlock(To, Rank)),
      "r"(sharedAddress(From)), "r"(Bytes), "r"(addressInBlock(Object, Rank))
      : "memory");
}

__device__ inline void bulkLoadToBoth(unsigned *To, const unsigned *From,
                                      unsigned Bytes,
                                      unsigned long long *Object) {
  asm volatile(
      "cp.async.bulk." TO_SHARED
      ".multicast::cluster [%0], [%1], %2, [%3], 3;" ::"r"(sharedAddress(To)),
      "l"(From), "r"(Bytes), "r"(sharedAddress(Object))
      : "memory");
}
