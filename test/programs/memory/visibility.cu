// The ways in which CUDA programs pass data between blocks. The simulator
// serves stale values wherever the machine code allows them, so each kernel
// first brings the old ones into its caches.
//
// RUN: forge-cc %s -o %t
// RUN: %{run-on} families %t

#include "../Inputs/Check.cuh"
#include <cooperative_groups.h>

constexpr int Blocks = 24, Threads = 128;

struct Board {
  int Values[Blocks], Flags[Blocks], Results[Blocks];
  alignas(128) int Lock;
  alignas(128) unsigned Arrived;
  alignas(128) int Total;
};

/// Always 0, but the compiler cannot know.
__device__ int glance(const int &Word) { return Word == -1; }

__global__ void volatileFlags(Board *B) {
  int Own = blockIdx.x, Before = 0;
  if (threadIdx.x)
    return;
  if (Own) {
    Before = glance(B->Values[Own - 1]);
    while (!*(volatile int *)&B->Flags[Own - 1])
      ;
    __threadfence();
    Before += B->Values[Own - 1];
  }
  B->Results[Own] = B->Values[Own] = Before + 1;
  __threadfence();
  *(volatile int *)&B->Flags[Own] = 1;
}

__global__ void lookBack(Board *B) {
  int Own = blockIdx.x, Before = 0;
  while (Own && !(Before = __ldcg(&B->Flags[Own - 1])))
    __threadfence_block();
  __syncthreads();
  __stcg(&B->Flags[Own], Before + 1);
  B->Results[Own] = Before + 1;
}

__global__ void plainUnlock(Board *B) {
  if (threadIdx.x)
    return;
  int One = 1 + glance(B->Total);
  while (atomicCAS(&B->Lock, 0, 1))
    ;
  __threadfence();
  int Place = B->Total;
  B->Results[Place] = B->Total = Place + One;
  __threadfence();
  B->Lock = 0;
}

__global__ void lastBlock(Board *B) {
  __shared__ bool IsLast;
  // Another wave stores, and this one releases on its behalf.
  if (threadIdx.x == Threads - 1)
    B->Values[blockIdx.x] = blockIdx.x + 1 + glance(B->Values[0]);
  __syncthreads();
  if (!threadIdx.x) {
    __threadfence();
    IsLast = atomicInc(&B->Arrived, Blocks) == Blocks - 1;
    __threadfence();
  }
  __syncthreads();
  if (int Index = Threads - 1 - threadIdx.x; IsLast && Index < Blocks)
    B->Results[Index] = B->Values[Index];
}

__global__ void gridSync(Board *B) {
  int Own = blockIdx.x, Other = Blocks - 1 - Own;
  if (threadIdx.x == Threads - 1)
    B->Values[Other] = Other + 1 + glance(B->Values[Own]);
  cooperative_groups::this_grid().sync();
  B->Results[Own] = B->Values[Own];
}

void check(const char *Name, void (*Kernel)(Board *)) {
  Board *B, Got;
  CUDA(cudaMalloc(&B, sizeof(Board)));
  CUDA(cudaMemset(B, 0, sizeof(Board)));
  void *Arguments[] = {&B};
  CUDA(cudaLaunchCooperativeKernel((void *)Kernel, Blocks, Threads, Arguments));
  CUDA(cudaMemcpy(&Got, B, sizeof(Board), cudaMemcpyDeviceToHost));
  for (int I = 0; I < Blocks; ++I)
    expect(Name, I, Got.Results[I], I + 1);
}

int main() {
  check("volatileFlags", volatileFlags);
  check("lookBack", lookBack);
  check("plainUnlock", plainUnlock);
  check("lastBlock", lastBlock);
  check("gridSync", gridSync);
  return verdict();
}
