// Checks that a function of one thread gives on the device what it gives on the
// host.
#pragma once
#include "../../Inputs/Check.cuh"

/// Of the thread's number, and of a value that all threads share.
using ThreadFunction = unsigned(unsigned, unsigned);

template <ThreadFunction Function>
__global__ void callInEachThread(unsigned *Out, unsigned Uniform) {
  Out[threadIdx.x] = Function(threadIdx.x, Uniform);
}

template <ThreadFunction Function>
void expectSameAsHost(const char *Name) {
  constexpr unsigned Threads = 128, Uniform = 3;
  unsigned *Out = allocate<unsigned>(Threads);
  callInEachThread<Function><<<1, Threads>>>(Out, Uniform);
  finish();
  for (unsigned T = 0; T < Threads; ++T)
    expect(Name, T, Out[T], Function(T, Uniform));
}

#define EXPECT_SAME_AS_HOST(Function) expectSameAsHost<Function>(#Function)
