// Forge copes with what real HIP does, as far as the stand-in has learnt it.
// RUN: forge-cc %s -o %t
// RUN: export ROCM_PATH=%{build}/test/hip-stand-in

// RUN: env STAND_IN_GPUS=gfx1201 STAND_IN_ROCM=6.4.43483 %t cooperative 2>&1 \
// RUN:   | FileCheck %s --check-prefix=COOPERATIVE
// COOPERATIVE: forge: error: {{.*}} HIP has no cooperative launch on this gfx1201
// COOPERATIVE: PASS

// RUN: env STAND_IN_GPUS=gfx950 %t occupancy | grep PASS

// The GPU that is left out shifts CUDA's numbers against HIP's.
// RUN: env STAND_IN_GPUS=gfx90c,gfx942,gfx1036 STAND_IN_TRACE=1 %t hints 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HINTS
// HINTS: forge: hip:0 is a gfx90c, which Forge does not support
// HINTS-NEXT: prefetch 4096 bytes to 2
// HINTS-NEXT: prefetch 8 bytes to -1
// HINTS-NEXT: advice 3 on 64 bytes for 1
// HINTS-NEXT: advice 1 on 32 bytes for 1
// HINTS-NEXT: PASS

// RUN: env STAND_IN_GPUS=gfx942 STAND_IN_ROCM=7.0 %t fault | grep PASS
// RUN: not --crash env STAND_IN_GPUS=gfx942 STAND_IN_ROCM=6.3 %t fault

#include "expect.cuh"
#include <string>

__global__ void store(int *to) { *to = 1; }

static void testCooperative(int *memory) {
  int can = 1;
  OK(cudaDeviceGetAttribute(&can, cudaDevAttrCooperativeLaunch, 0));
  EXPECT(!can);
  void *arguments[] = {&memory};
  FAILS(cudaLaunchCooperativeKernel(store, 1, 1, arguments),
        cudaErrorNotSupported);
  store<<<1, 1>>>(memory);
  EXPECT(valueAt(memory) == 1);
}

// 160 KiB are 128 granules of 1280 bytes.
static void testOccupancy() {
  int blocks = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 64, 32000));
  EXPECT(blocks == 5);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 64, 32001));
  EXPECT(blocks == 4);
}

static void testHints(int *memory) {
  OK(cudaMemPrefetchAsync(memory, 4096, 1));
  OK(cudaMemPrefetchAsync_v2(memory, 8, {cudaMemLocationTypeHost}, 0));
  OK(cudaMemAdvise(memory, 64, cudaMemAdviseSetPreferredLocation, 0));
  OK(cudaMemAdvise(memory, 32, cudaMemAdviseSetReadMostly, 99));
  FAILS(cudaMemPrefetchAsync(memory, 4, 2), cudaErrorInvalidDevice);
  FAILS(cudaMemPrefetchAsync(memory, 4097, 0), cudaErrorInvalidValue);
}

// HIP does not recover, so a reset must not claim to have.
static void testFault() {
  store<<<1, 1>>>(nullptr);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  EXPECT(cudaDeviceReset() != cudaSuccess);
}

int main(int, char **arguments) {
  std::string mode = arguments[1];
  int *memory;
  OK(cudaMallocManaged(&memory, 4096));
  if (mode == "cooperative")
    testCooperative(memory);
  else if (mode == "occupancy")
    testOccupancy();
  else if (mode == "hints")
    testHints(memory);
  else
    testFault();
  puts("PASS");
}
