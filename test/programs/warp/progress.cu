// Threads that wait for each other make progress, whatever wave they share.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1100 %t
// RUN: env FORGE_OPTIONS=--mapping=packed FORGE_SIM_SEED=3 %{run-on} gfx90a %t

#include "../Inputs/Check.cuh"

__global__ void multiplyByCas(unsigned *Product) {
  unsigned Old = *Product, Assumed;
  do {
    Assumed = Old;
    Old = atomicCAS(Product, Assumed, Assumed * 3);
  } while (Old != Assumed);
}

__device__ void increment(volatile int *Counter) {
  __threadfence();
  *Counter = *Counter + 1;
  __threadfence();
}

__global__ void lockThenWork(int *Lock, int *Counter) {
  while (atomicCAS(Lock, 0, 1) != 0) {
  }
  increment(Counter);
  atomicExch(Lock, 0);
}

/// Those that do not take part share the return with those that do.
__global__ void leaveOrLock(int *Lock, int *Counter, unsigned Count) {
  if (threadIdx.x >= Count)
    return;
  for (unsigned I = 0; I < Count; I += 16)
    atomicAdd(Counter + 1, 1);
  while (atomicCAS(Lock, 0, 1) != 0) {
  }
  increment(Counter);
  atomicExch(Lock, 0);
}

/// The form that was safe before Volta, until a compiler restructures it.
__global__ void workInsideLoop(int *Lock, int *Counter) {
  for (bool Done = false; !Done;)
    if (atomicExch(Lock, 1) == 0) {
      increment(Counter);
      atomicExch(Lock, 0);
      Done = true;
    }
}

/// The last thread goes first, and a shuffle then needs all lanes back.
__global__ void takeTurns(volatile int *Turn, int *Order) {
  int Own = blockDim.x - 1 - threadIdx.x;
  while (*Turn != Own)
    __nanosleep(20);
  int Seen = *Turn;
  __threadfence_block();
  *Turn = Seen + 1;
  Order[threadIdx.x] = __shfl_xor_sync(~0U, Seen, 1);
}

__global__ void waitInOneArm(volatile int *Flags, int *Out) {
  unsigned Pair = threadIdx.x / 2;
  if (threadIdx.x % 2 == Pair % 2) {
    while (!Flags[Pair]) {
    }
    Out[Pair] = Flags[Pair];
  } else {
    Flags[Pair] = Pair + 1;
  }
}

/// A cycle with two entries.
__global__ void lockWithGoto(int *Lock, int *Counter, int *Tries) {
  if (threadIdx.x % 3 == 0)
    goto Count;
Try:
  if (atomicCAS(Lock, 0, 1) == 0) {
    increment(Counter);
    atomicExch(Lock, 0);
    return;
  }
Count:
  ++Tries[threadIdx.x];
  goto Try;
}

/// Even warps produce and odd warps consume, each at barriers of its own.
__global__ void barriersPerWarp(int *Out, int Rounds) {
  __shared__ int Slots[1024];
  int Total = 0;
  if (threadIdx.x / 32 % 2 == 0) {
    for (int Round = 0; Round < Rounds; ++Round) {
      Slots[threadIdx.x] = threadIdx.x + Round;
      __syncthreads();
      __syncthreads();
    }
  } else {
    for (int Round = 0; Round < Rounds; ++Round) {
      __syncthreads();
      Total += Slots[(threadIdx.x + 32) % blockDim.x];
      __syncthreads();
    }
  }
  Out[threadIdx.x] = Total;
}

__global__ void produceAndExit(int *Out) {
  __shared__ int Slots[32];
  if (threadIdx.x / 32 == 1) {
    Slots[threadIdx.x % 32] = threadIdx.x;
    return;
  }
  __syncthreads();
  Out[threadIdx.x] = Slots[threadIdx.x % 32];
}

/// Each thread waits for the one before it, and keeps what it polls in memory.
template <bool InShared>
__global__ void waitThroughMemory(volatile int *Values, int Slots) {
  __shared__ int Shared[64][4];
  int Local[4], *Seen = InShared ? Shared[threadIdx.x] : Local;
  for (int I = 0; I < 4; ++I)
    Seen[I] = threadIdx.x == 0;
  for (int Turn = 0; !Seen[Slots - 1]; Turn = (Turn + 1) % Slots)
    Seen[Turn] = Values[threadIdx.x - 1];
  Values[threadIdx.x] = Seen[Slots - 1] + 1;
}

int main() {
  unsigned *Product = allocate<unsigned>(1), Power = *Product = 1;
  multiplyByCas<<<1, 1024>>>(Product);
  finish();
  for (int I = 0; I < 1024; ++I)
    Power *= 3;
  expect("product", 0, *Product, Power);

  int *Lock = allocate(1), *Counter = allocate(1);
  lockThenWork<<<2, 32>>>(Lock, Counter);
  lockThenWork<<<1, 80>>>(Lock, Counter);
  workInsideLoop<<<2, 64>>>(Lock, Counter);
  lockWithGoto<<<1, 64>>>(Lock, Counter, allocate(64));
  finish();
  expect("locked", 0, *Counter, 64 + 80 + 128 + 64);

  int *Out = allocate(1024);
  takeTurns<<<1, 96>>>(allocate(1), Out);
  finish();
  for (int T = 0; T < 96; ++T)
    expect("turns", T, Out[T], 95 - (T ^ 1));

  for (int Threads : {64, 544}) {
    int *Counter = allocate(2);
    leaveOrLock<<<1, Threads>>>(allocate(1), Counter, 47);
    finish();
    expect("leave or lock", Threads, *Counter, 47);
  }

  waitInOneArm<<<1, 64>>>(allocate(32), Out);
  finish();
  for (int Pair = 0; Pair < 32; ++Pair)
    expect("one arm", Pair, Out[Pair], Pair + 1);

  for (auto Kernel : {waitThroughMemory<false>, waitThroughMemory<true>}) {
    int *Values = allocate(64);
    Kernel<<<1, 64>>>(Values, 3);
    finish();
    for (int T = 0; T < 64; ++T)
      expect("through memory", T, Values[T], T + 2);
  }

  for (int Threads : {128, 1024}) {
    barriersPerWarp<<<1, Threads>>>(Out, 3);
    finish();
    for (int T = 0; T < Threads; ++T)
      expect("per warp", T, Out[T], T / 32 % 2 * ((T + 32) % Threads * 3 + 3));
    produceAndExit<<<1, Threads>>>(Out);
    finish();
    for (int T = 0; T < Threads; ++T)
      if (T / 32 != 1)
        expect("exited", T, Out[T], 32 + T % 32);
  }
  return verdict();
}
