// Deep recursion gives the right result or an error, never corruption.
//
// RUN: forge-cc %s -o %t
// RUN: %{run-on} families %t 2> %t.err
// RUN: FileCheck %s --check-prefix=OVERFLOW < %t.err
// OVERFLOW: forge: error: a thread's stack overflowed, {{.*}} cudaLimitStackSize

// DEFINE: %{hip} = env ROCM_PATH=%{build}/test/hip-stand-in STAND_IN_GPUS=gfx90a
// RUN: %{hip} STAND_IN_ROCM=6.4.43483 %t | grep PASS
// RUN: %{hip} STAND_IN_ROCM=6.4.43482 %t cut 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: forge: error: a thread's stack overflowed
// CUT: forge: error: kernel 'largeFrame{{.*}} HIP would cut its stack to 16384
// CUT: PASS

#include "../Inputs/Check.cuh"

constexpr int Threads = 70;

__host__ __device__ unsigned descend(int Depth, const unsigned *Above) {
  unsigned Own[8];
  for (int I = 0; I < 8; ++I)
    Own[I] = Above[(I + Depth) % 8] * 5 + I;
  return Depth ? descend(Depth - 1, Own) * 3 + Own[Depth % 8] : Own[1];
}

__host__ __device__ unsigned deepFrom(unsigned Seed, int Depth) {
  unsigned First[8] = {Seed, 1, 2, 3};
  return descend(Depth, First);
}

__host__ __device__ unsigned largeFrom(unsigned Seed, int Count) {
  unsigned Table[6000];
  for (int I = 0; I < Count; ++I)
    Table[I * 97 % 6000] = Table[I] = Seed + I;
  return descend(Count % 7, Table + Seed % 8);
}

__host__ __device__ unsigned growingFrom(unsigned Seed, int Words) {
  unsigned Sum = 0;
  volatile unsigned *Rows[2];
  for (int R = 0; R < 2; ++R) {
    Rows[R] = static_cast<unsigned *>(__builtin_alloca(4 * (Words + Seed % 3)));
    for (int I = 0; I < Words; I += 7)
      Rows[R][I] = Seed * R + I;
  }
  for (int I = 0; I < Words; I += 7)
    Sum = Sum * 3 + Rows[0][I] + 2 * Rows[1][I];
  return Sum + deepFrom(Seed, 2) + Rows[1][0];
}

// Each call must give its memory back.
__host__ __device__ unsigned growingOften(unsigned Seed, int Words) {
  volatile unsigned Kept[5] = {Seed, 1, 2, 3, 4};
  for (int Round = 0; Round < 10 + Seed % 2; ++Round)
    Kept[Round % 5] = Kept[(Round + 4) % 5] + growingFrom(Seed + Round, Words);
  return Kept[0] + Kept[4];
}

// The optimiser makes this a loop, and leaves the kernel no stack to check.
__host__ __device__ unsigned countDown(unsigned Seed, int Depth) {
  return Depth ? 3 + countDown(Seed, Depth - 1) : Seed;
}

__global__ void flattened(unsigned *Out, int N) {
  Out[threadIdx.x] = countDown(threadIdx.x, N);
}
__global__ void deep(unsigned *Out, int N) {
  Out[threadIdx.x] = deepFrom(threadIdx.x, N);
}
__global__ void largeFrame(unsigned *Out, int N) {
  Out[threadIdx.x] = largeFrom(threadIdx.x, N);
}
__global__ void growing(unsigned *Out, int N) {
  Out[threadIdx.x] = growingOften(threadIdx.x, N);
}

static void check(void (*Kernel)(unsigned *, int),
                  unsigned (*OnHost)(unsigned, int), int N, size_t Limit,
                  cudaError_t Status) {
  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, Limit));
  unsigned *Out = allocate<unsigned>(Threads);
  Kernel<<<1, Threads>>>(Out, N);
  expect("status", N, cudaDeviceSynchronize(), Status);
  if (Status != cudaSuccess)
    return CUDA(cudaDeviceReset());
  for (int T = 0; T < Threads; ++T)
    expect("result", N, Out[T], OnHost(T, N));
}

int main(int IsCut, char **) {
  constexpr cudaError_t Overflow = cudaErrorIllegalAddress;
  check(flattened, countDown, 5000, 1024, cudaSuccess);
  check(deep, deepFrom, 30, 1024, cudaSuccess);
  check(deep, deepFrom, 500, 32 << 10, IsCut > 1 ? Overflow : cudaSuccess);
  check(deep, deepFrom, 5000, 1024, Overflow);
  check(growing, growingOften, 500, 1024, cudaSuccess);
  check(growing, growingOften, 1 << 26, 8 << 10, Overflow);
  check(largeFrame, largeFrom, 40, 24 << 10,
        IsCut > 1 ? cudaErrorNotSupported : cudaSuccess);

  size_t Granted = 0;
  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 512 << 10));
  CUDA(cudaDeviceGetLimit(&Granted, cudaLimitStackSize));
  EXPECT(Granted, IsCut > 1 ? 16 << 10 : (128 << 10) - 16);
  return verdict();
}
