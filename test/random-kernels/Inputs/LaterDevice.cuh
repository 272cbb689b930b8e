// The PTX of sm_90 and sm_120 that the generated kernels use. LaterModel.h has
// each function again.
#pragma once

#define PTX_OR_MODEL(Ptx, ...) asm volatile Ptx
#define STATEMENT(Name, Ptx)                                                   \
  __device__ inline void Name() { asm volatile(Ptx ::: "memory"); }

STATEMENT(fenceProxies, "fence.proxy.async;")
STATEMENT(beginGroupMmas, "wgmma.fence.sync.aligned;")
STATEMENT(finishGroupMmas,
          "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;")
STATEMENT(finishBulkStores,
          "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;")

/// Keeps the uses of a sum behind the wait for its wgmma.
__device__ inline void pin(float &Sum) {
  asm volatile("" : "+f"(Sum)::"memory");
}
__device__ inline void pin(unsigned &Sum) {
  asm volatile("" : "+r"(Sum)::"memory");
}

__device__ inline bool electOne() {
  unsigned IsElected;
  asm volatile(
      "{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
      : "=r"(IsElected));
  return IsElected;
}

__device__ inline void initCounting(unsigned long long *Object,
                                    unsigned Count) {
  mbarrierInit(Object, Count);
}

#define MBARRIER(Name, Ptx)                                                    \
  __device__ inline void Name(unsigned long long *Object,                      \
                              unsigned Number = 0) {                           \
    asm volatile(Ptx ::"r"(sharedAddress(Object)), "r"(Number) : "memory");    \
  }
MBARRIER(arrive, "mbarrier.arrive.shared.b64 _, [%0];")
MBARRIER(arriveExpecting, "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;")
MBARRIER(expectBytes, "mbarrier.expect_tx.shared.b64 [%0], %1;")
MBARRIER(waitForPhase,
         "{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], "
         "%1; @!p bra AGAIN; }")

__device__ inline void bulkLoad(unsigned *To, const unsigned *From,
                                unsigned Bytes, unsigned long long *Object) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1], %2, [%3];" ::"r"(sharedAddress(To)),
      "l"(From), "r"(Bytes), "r"(sharedAddress(Object))
      : "memory");
}

#define BULK_STORE(Name, Ptx)                                                  \
  __device__ inline void Name(unsigned *To, const unsigned *From,              \
                              unsigned Bytes) {                                \
    asm volatile(Ptx " [%0], [%1], %2;" ::"l"(To), "r"(sharedAddress(From)),   \
                 "r"(Bytes)                                                    \
                 : "memory");                                                  \
  }
BULK_STORE(bulkStore, "cp.async.bulk.global.shared::cta.bulk_group")
BULK_STORE(bulkAdd,
           "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32")
