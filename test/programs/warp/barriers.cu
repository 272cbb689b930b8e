// Counting barriers, named barriers and mbarrier objects.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: env FORGE_OPTIONS=--mapping=packed FORGE_SIM_SEED=5 %{run-on} gfx908 %t

#include "../Inputs/Check.cuh"
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline.h>

constexpr int Iterations = 4;

__global__ void countVotes(int *Out) {
  if (threadIdx.x >= 70)
    return;
  int *Own = Out + threadIdx.x * 5;
  Own[0] = __syncthreads_count(threadIdx.x % 3 == 0);
  Own[1] = __syncthreads_and(threadIdx.x < 70);
  Own[2] = __syncthreads_and(threadIdx.x != 69);
  Own[3] = __syncthreads_or(threadIdx.x == 69);
  Own[4] = __syncthreads_or(threadIdx.x > 69);
}

/// The LDS may have no word to spare, and a copy to its first is in flight.
__global__ void countInFullMemory(const int *In, int *Out) {
  extern __shared__ int Words[];
  if (threadIdx.x < 3)
    return;
  __pipeline_memcpy_async(Words + threadIdx.x - 3, In + threadIdx.x, 4);
  __pipeline_commit();
  int Count = __syncthreads_count(threadIdx.x % 3 == 0);
  __pipeline_wait_prior(0);
  Count += __syncthreads_count(threadIdx.x % 2);
  Out[threadIdx.x] = Words[0] + Count;
}

__device__ void sync(int Id, int Threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(Id), "r"(Threads) : "memory");
}

__device__ void arrive(int Id, int Threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(Id), "r"(Threads) : "memory");
}

/// As in FlashAttention-3, the first warp lets itself start, and so counts
/// twice.
__global__ void takeTurns(int *Out) {
  int Warp = threadIdx.x / 32;
  if (Warp == 0)
    arrive(1, 64);
  for (int I = 0; I < Iterations && Warp < 2; ++I) {
    sync(1 + Warp, 64);
    Out[threadIdx.x % 32] = 2 * Out[threadIdx.x % 32] + Warp;
    arrive(2 - Warp, 64);
  }
}

/// Each team has a producer warp, a consumer warp and two barriers.
__global__ void handOver(int *Out) {
  __shared__ int Slots[1024];
  int Team = threadIdx.x / 64, Total = 0;
  if (Team >= 7)
    return;
  for (int Step = 0; Step < Iterations; ++Step)
    if (threadIdx.x % 64 < 32) {
      Slots[threadIdx.x] = threadIdx.x + Step;
      arrive(1 + 2 * Team, 64);
      sync(2 + 2 * Team, 64);
    } else {
      sync(1 + 2 * Team, 64);
      Total += Slots[threadIdx.x ^ 63];
      arrive(2 + 2 * Team, 64);
    }
  Out[threadIdx.x] = Total;
}

__global__ void countInTeams(int *Out, int TeamSize) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0;"
               "bar.red.popc.u32 %0, %1, %2, p; }"
               : "=r"(Out[threadIdx.x])
               : "r"(1 + threadIdx.x / TeamSize), "r"(TeamSize),
                 "r"(int(threadIdx.x % 5 == 0)));
}

/// A quarter of the threads drop out after the first iteration.
__global__ void rotateWithMBarrier(int *Out) {
  __shared__ __mbarrier_t Barrier;
  __shared__ int Slots[2][1024];
  if (threadIdx.x == 0)
    __mbarrier_init(&Barrier, blockDim.x);
  __syncthreads();
  if (threadIdx.x % 4 == 3) {
    __mbarrier_arrive_and_drop(&Barrier);
    return;
  }
  int Value = threadIdx.x;
  for (int Step = 0; Step < Iterations; ++Step) {
    Slots[Step % 2][threadIdx.x] = Value;
    __mbarrier_token_t Token = __mbarrier_arrive(&Barrier);
    while (!__mbarrier_test_wait(&Barrier, Token)) {
    }
    Value = Slots[Step % 2][(threadIdx.x + 36) % blockDim.x];
  }
  Out[threadIdx.x] = Value;
}

__global__ void countPending(int *Out) {
  __shared__ __mbarrier_t Barrier;
  __mbarrier_init(&Barrier, 9);
  unsigned Address = __cvta_generic_to_shared(&Barrier);
  for (int I = 0; I < 2; ++I)
    asm volatile(
        "{ .reg .b64 s; mbarrier.arrive.noComplete.shared.b64 s, [%1], 3;"
        "mbarrier.pending_count.b64 %0, s; }"
        : "=r"(Out[I])
        : "r"(Address));
}

int main() {
  int *Out = allocate(1024);
  countVotes<<<1, 128>>>(Out);
  finish();
  const int Votes[] = {24, 1, 0, 1, 0};
  for (int I = 0; I < 70 * 5; ++I)
    expect("votes", I, Out[I], Votes[I % 5]);

  int *In = allocate(96);
  In[3] = 1000;
  CUDA(cudaFuncSetAttribute(
      countInFullMemory, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
  for (int Bytes : {1000, 32768, 2000, 65536}) {
    countInFullMemory<<<1, 96, Bytes>>>(In, Out);
    finish();
    for (int T = 3; T < 96; ++T)
      expect("full memory", T, Out[T], 1000 + 31 + 47);
  }

  for (int Threads : {128, 576}) {
    handOver<<<1, Threads>>>(Out);
    finish();
    for (int T = 0; T < Threads && T < 7 * 64; ++T)
      expect("hand over", T, Out[T], T % 64 / 32 * ((T ^ 63) * Iterations + 6));
    rotateWithMBarrier<<<1, Threads>>>(Out);
    finish();
    for (int T = 0; T < Threads; ++T)
      if (T % 4 != 3)
        expect("rotate", T, Out[T], (T + 36 * Iterations) % Threads);
  }

  for (int Threads : {64, 96}) {
    int *Turns = allocate(32);
    takeTurns<<<1, Threads>>>(Turns);
    finish();
    for (int T = 0; T < 32; ++T)
      expect("turns", T, Turns[T], 0b01010101);
  }

  for (int TeamSize : {32, 96, 192}) {
    countInTeams<<<1, 192>>>(Out, TeamSize);
    finish();
    for (int T = 0; T < 192; ++T) {
      int First = T - T % TeamSize;
      expect("teams", T, Out[T], (First + TeamSize + 4) / 5 - (First + 4) / 5);
    }
  }

  countPending<<<1, 1>>>(Out);
  finish();
  expect("pending", 0, Out[0], 9);
  expect("pending", 1, Out[1], 6);
  return verdict();
}
