// A failed assertion ends every wave of its launch, whatever they are doing,
// and nothing that is queued behind it runs.
//
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx90a,gfx942,gfx1030,gfx1201 %t
// RUN: env FORGE_OPTIONS=--mapping=wide %{run-on} gfx942 %t
// This HIP would abort the process if a survivor followed a stray address.
// RUN: env ROCM_PATH=%{build}/test/hip-stand-in STAND_IN_GPUS=gfx1100 \
// RUN:   STAND_IN_ROCM=6.3 %t 2>&1 | FileCheck %s --implicit-check-not=deadlock
// CHECK: PASS

#include "../Inputs/Check.cuh"
#include <cassert>
#include <cstring>

constexpr int Threads = 160, Words = 64;

// Registered anew after each reset, and so readable after a failure.
alignas(16) static int Seen[Words];

__global__ void countForEver(int *Out, int Step) {
  if (threadIdx.x == 0 && blockIdx.x == 0)
    assert(Step > 0);
  unsigned Sum = 1;
  for (int I = 0; I < Out[1] + 9; I += Step)
    Sum = Sum * 3 + I;
  Out[0] = Sum | 1;
}

template <bool First>
__global__ void bothArmsCanFail(int *Out, int Step) {
  auto Fail = [&] {
    Out[2] = 1;
    assert(Step > 0);
  };
  auto Loop = [&] {
    for (int I = 0; I < Out[1] + 9; I += Step)
      assert(Out[5 + (I & 7)] != -77);
  };
  if (First ? threadIdx.x == 0 : threadIdx.x > Step)
    First ? Fail() : Loop();
  else
    First ? Loop() : Fail();
}

// One arm never ends, and the other fails late in its loop.
template <bool First>
__global__ void bothArmsLoop(int *Out, int Step) {
  if (threadIdx.x % 2 == First) {
    for (int I = 0; I < Out[1] + 9; I += Step)
      assert(Out[5 + (I & 7)] != -77);
  } else {
    for (int I = 0; I < Out[1] + 40; ++I) {
      Out[2 + I % 3] = I;
      assert(I < 30 + Step);
    }
  }
}

__global__ void failAfterJoin(int *Out, int Step) {
  if (threadIdx.x % 32)
    for (int I = 0; I < 9; I += Step)
      atomicAdd(Out + 2, 1);
  assert(Step > 0);
  Out[0] = 1;
}

// The first lane of each warp leaves the loop at once, and the others never.
__global__ void failAfterLeaving(int *Out, int Step) {
  for (int I = 0; I < threadIdx.x % 32; I += Step)
    static_cast<volatile int *>(Out)[2] = I;
  if (Out[1] == Step)
    __trap();
}

__global__ void failPastPoll(int *Out, int Step) {
  if (threadIdx.x % 32)
    while (!static_cast<volatile int *>(Out)[1])
      ;
  if (Out[2] == Step)
    __trap();
}

// The two kernels differ in which arm comes first in the source.
template <bool First>
__global__ void loopInOtherArm(int *Out, int Step) {
  unsigned Sum = 1;
  if (First ? threadIdx.x == 0 : threadIdx.x > Step) {
    Out[2] = 1;
    if (First)
      assert(Step > 0);
    for (int I = 0; !First && I < Out[1] + 9; I += Step)
      Sum = Sum * 3 + I;
    Out[3] = Sum;
  } else {
    Out[4] = 1;
    if (!First)
      assert(Step > 0);
    for (int I = 0; First && I < Out[1] + 9; I += Step)
      Sum = Sum * 3 + I;
    Out[5 + threadIdx.x % 8] = Sum;
  }
}

__global__ void failInsideLoop(int *Out, int Step) {
  unsigned Sum = 1;
  for (unsigned I = 0; I != 7; I += 2 + Step) {
    assert(threadIdx.x != 37 || I < 600);
    for (int J = 0; J <= Out[1]; ++J)
      Sum = Sum * 3 + J;
  }
  Out[0] = Sum | 1;
}

// Half of each warp has left the first loop when one lane fails in it.
__global__ void failAfterOthersLeft(int *Out, int Step) {
  if (threadIdx.x % 2)
    for (int I = 0; I < Out[1] + threadIdx.x; ++I) {
      Out[2 + I % 8] = I;
      assert(threadIdx.x != 33 || I < 20 + Step);
    }
  unsigned Sum = 1;
  for (int I = 0; I < Out[1] + 9; I += Step)
    Sum = Sum * 3 + I;
  Out[0] = Sum | 1;
}

__global__ void neverReturn(int *Out, int Step) {
  for (int I = 0;; ++I) {
    Out[2 + threadIdx.x % 32] = I;
    assert(threadIdx.x != 70 || I < 20 + Step);
  }
}

__global__ void dieHoldingLock(int *Out, int Step) {
  __shared__ int Lock;
  if (threadIdx.x == 0)
    Lock = 0;
  __syncthreads();
  while (atomicCAS(&Lock, 0, 1))
    ;
  assert(Step > 0);
  atomicExch(&Lock, 0);
  Out[0] = 1;
}

__global__ void missBarrier(int *Out, int Step) {
  __shared__ int Offset;
  for (int Round = 0; Round <= Out[1] + 3; ++Round) {
    if (threadIdx.x == 1)
      Offset = 1 << 28;
    __syncthreads();
    if (threadIdx.x == 0) {
      assert(Step > 0);
      Offset = 0;
    }
    __syncthreads();
    Out[Offset] = 1;
    __syncthreads();
  }
}

__device__ __noinline__ unsigned spin(int Depth, int Step) {
  unsigned Sum = Depth ? spin(Depth - 1, Step) * spin(Depth / 2, Step) : 1;
  for (unsigned I = 0; I != 7; I += 2 + Step)
    Sum = Sum * 3 + (Sum >> 7);
  return Sum;
}

__global__ void loopInRecursion(int *Out, int Step) {
  assert(threadIdx.x != Threads - 1 || Step > 0);
  Out[0] = spin(Out[1] + 2, Step) | 1;
}

__device__ int serve(int *Out, int Depth, int Step) {
  if (Depth)
    return serve(Out, Depth - 1, Step) % 7;
  for (int I = 0; I < threadIdx.x % 32; I += Step)
    atomicAdd(Out + 2, 1);
  return Out[3];
}

// Only the first lane of each warp returns.
__global__ void failAfterReturn(int *Out, int Step) {
  assert(serve(Out, Out[1] + 2, Step) > Step);
  Out[0] = 1;
}

// The compare-and-swap does not decide when the loop ends.
__global__ void failPastSwaps(int *Out, int Step) {
  for (int I = 0; I < threadIdx.x % 32; I += Step)
    atomicCAS(Out + 2, I, 1);
  assert(Step > 0);
}

// The counter wraps past its bound.
__global__ void failPastWrap(int *Out, int Step) {
  for (unsigned I = 0; I < Step - threadIdx.x % 32; I += 1 << 16)
    atomicAdd(Out + 2, 1);
  assert(Step > 0);
}

// The last block starts only when most of the others have ended.
__global__ void failAllButLast(int *Out, int Step) {
  if (blockIdx.x < gridDim.x - 1 && Step == 0)
    __trap();
  Out[0] = 1;
}

__global__ void failOnceReleased(volatile int *Go, int Step) {
  while (!*Go)
    ;
  assert(Step > 0);
}

__global__ void mark(int *Out) { *Out = 1; }

static int *start() {
  CUDA(cudaDeviceReset());
  memset(Seen, 0, sizeof(Seen));
  CUDA(cudaHostRegister(Seen, sizeof(Seen), cudaHostRegisterMapped));
  return Seen;
}

static void expectEnd(const char *Name, void (*Kernel)(int *, int), int Blocks,
                      cudaError_t Status = cudaErrorAssert) {
  Kernel<<<Blocks, Threads>>>(start(), 0);
  expect(Name, 0, cudaDeviceSynchronize(), Status);
  expect(Name, 1, Seen[0], 0);
}

// The same work is queued behind an assertion that holds, and one that fails.
static void queueBehind(bool Holds) {
  int *Out = start(), *Source, Pageable = 0;
  CUDA(cudaMalloc(&Source, 256));
  CUDA(cudaMemset(Source, 1, 256));
  cudaStream_t Other;
  cudaEvent_t Checked;
  CUDA(cudaStreamCreateWithFlags(&Other, cudaStreamNonBlocking));
  CUDA(cudaEventCreate(&Checked));

  failOnceReleased<<<1, 1>>>(Out, Holds);
  mark<<<1, 1>>>(Out + 1);
  CUDA(cudaEventRecord(Checked));
  CUDA(cudaStreamWaitEvent(Other, Checked));
  mark<<<1, 1, 0, Other>>>(Out + 2);
  CUDA(cudaLaunchHostFunc(0, [](void *) { Seen[3] = 1; }, nullptr));
  CUDA(cudaStreamAddCallback(
      0, [](cudaStream_t, cudaError_t Status, void *) { Seen[4] = 1 + Status; },
      nullptr, 0));
  CUDA(cudaMemsetAsync(Out + 5, 2, 3));
  CUDA(cudaMemcpyAsync(Out + 8, Source, 32, cudaMemcpyDeviceToHost));
  CUDA(cudaMemcpy2DAsync(Out + 17, 12, Source, 64, 8, 2, cudaMemcpyDefault));
  *static_cast<volatile int *>(Out) = 1;
  cudaError_t Status = Holds ? cudaSuccess : cudaErrorAssert;
  EXPECT(cudaMemcpy(&Pageable, Source, 4, cudaMemcpyDeviceToHost), Status);
  EXPECT(cudaDeviceSynchronize(), Status);

  constexpr int Copied = 0x01010101;
  int Want[Words] = {1, 0, 0, 0, 1 + Status};
  if (Holds) {
    Want[1] = Want[2] = Want[3] = 1;
    Want[5] = 0x020202;
    for (int I : {8, 9, 10, 11, 12, 13, 14, 15, 17, 18, 20, 21})
      Want[I] = Copied;
  }
  // A reset waits for the streams that a failed call did not.
  CUDA(cudaDeviceReset());
  for (int I = 0; I < Words; ++I)
    expect("queued", I, Seen[I], Want[I]);
  EXPECT(Pageable, Holds ? Copied : 0);
}

int main() {
  expectEnd("countForEver", countForEver, 3);
  expectEnd("loopInElse", loopInOtherArm<true>, 1);
  expectEnd("loopInThen", loopInOtherArm<false>, 1);
  expectEnd("bothFailFirst", bothArmsCanFail<true>, 1);
  expectEnd("bothFailSecond", bothArmsCanFail<false>, 1);
  expectEnd("firstArmEndless", bothArmsLoop<true>, 1);
  expectEnd("secondArmEndless", bothArmsLoop<false>, 1);
  expectEnd("failAfterJoin", failAfterJoin, 1);
  expectEnd("failAfterLeaving", failAfterLeaving, 1, cudaErrorLaunchFailure);
  expectEnd("failPastPoll", failPastPoll, 1, cudaErrorLaunchFailure);
  expectEnd("failInsideLoop", failInsideLoop, 1);
  expectEnd("failAfterOthersLeft", failAfterOthersLeft, 1);
  expectEnd("neverReturn", neverReturn, 1);
  expectEnd("dieHoldingLock", dieHoldingLock, 1);
  expectEnd("missBarrier", missBarrier, 1);
  expectEnd("loopInRecursion", loopInRecursion, 1);
  expectEnd("failAfterReturn", failAfterReturn, 1);
  expectEnd("failPastSwaps", failPastSwaps, 1);
  expectEnd("failPastWrap", failPastWrap, 1);
  expectEnd("failAllButLast", failAllButLast, 500, cudaErrorLaunchFailure);
  queueBehind(true);
  queueBehind(false);
  return verdict();
}
