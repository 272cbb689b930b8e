// The driver API's copies, fills, streams and entry points.
//
// RUN: forge-cc %s -lcuda --default-stream per-thread -o %t
// RUN: env FORGE_DEVICE=sim:gfx942,sim:gfx1100 %t | grep PASS
// RUN: export ROCM_PATH=%{build}/test/hip-stand-in
// RUN: export STAND_IN_GPUS=gfx90a,gfx90a
// RUN: %t | grep PASS

#include "Inputs/Driver.h"
#include <cstring>
#include <cudaTypedefs.h>

__global__ void addWhenOpen(volatile int *gate, int *to) {
  while (!*gate)
    ;
  ++*to;
}

static void testFillsAndBoxes() {
  CUdeviceptr memory, start;
  size_t pitch, bytes;
  OK(cuMemAllocPitch(&memory, &pitch, 8, 4, 4));
  OK(cuMemGetAddressRange(&start, &bytes, memory + 9));
  EXPECT(start == memory && bytes == 4 * pitch);
  FAILS(cuMemAlloc(&start, 0), INVALID_VALUE);
  FAILS(cuMemsetD32(memory + 2, 1, 1), INVALID_VALUE);
  OK(cuMemsetD32(memory, 0x04030201, pitch));
  OK(cuMemsetD2D16(memory + pitch + 2, pitch, 0x0605, 2, 2));
  OK(cuMemsetD8(memory + 2 * pitch, 9, 1));

  char rows[2][8] = {}, slices[2][8] = {};
  CUDA_MEMCPY2D copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = memory;
  copy.srcPitch = pitch;
  copy.srcY = 2;
  copy.dstMemoryType = CU_MEMORYTYPE_HOST;
  copy.dstHost = rows;
  copy.dstPitch = 8;
  copy.dstXInBytes = 1;
  copy.WidthInBytes = 7;
  copy.Height = 2;
  OK(cuMemcpy2D(&copy));
  EXPECT(!memcmp(rows,
                 "\0\11\2\5\6\5\6\3"
                 "\0\1\2\3\4\1\2\3",
                 16));

  CUDA_MEMCPY3D box = {};
  box.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  box.srcDevice = memory;
  box.srcPitch = pitch;
  box.srcHeight = 2;
  box.dstMemoryType = CU_MEMORYTYPE_HOST;
  box.dstHost = slices;
  box.dstPitch = box.WidthInBytes = 8;
  box.dstHeight = box.Height = 1;
  box.Depth = 2;
  OK(cuMemcpy3D(&box));
  EXPECT(!memcmp(slices,
                 "\1\2\3\4\1\2\3\4"
                 "\11\2\5\6\5\6\3\4",
                 16));
  OK(cuMemFree(memory));
}

static void testStreams() {
  static int seen;
  int *gate, one = 1;
  CUdeviceptr memory;
  CUstream first, second;
  CUevent added;
  CUfunction kernel;
  OK(cuMemHostAlloc(reinterpret_cast<void **>(&gate), 8, 0));
  OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
  OK(cudaStreamCreate(&second));
  OK(cuEventCreate(&added, CU_EVENT_DISABLE_TIMING));
  OK(cudaGetFuncBySymbol(&kernel, reinterpret_cast<void *>(addWhenOpen)));
  *gate = 0;
  OK(cuMemAllocAsync(&memory, 4, first));
  OK(cuMemcpyHtoDAsync(memory, &one, 4, first));

  CUgraph graph;
  CUgraphExec exec;
  void *arguments[] = {&gate, &memory};
  OK(cuStreamBeginCapture(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, first, arguments, nullptr));
  OK(cuStreamEndCapture(first, &graph));
  OK(cuGraphInstantiate(&exec, graph, 0));
  OK(cuGraphLaunch(exec, first));
  OK(cuGraphLaunch(exec, first));
  OK(cuEventRecord(added, first));
  OK(cuStreamWaitEvent(second, added, 0));
  OK(cuMemcpyDtoHAsync(gate + 1, memory, 4, second));
  OK(cuStreamAddCallback(
      second,
      [](CUstream, CUresult status, void *value) {
        seen = status + *static_cast<int *>(value);
      },
      gate + 1, 0));
  FAILS(cuEventQuery(added), NOT_READY);

  // Only the legacy stream waits for a blocking one.
  PFN_cuStreamQuery_v2000 legacy, perThread;
  OK(cuGetProcAddress("cuStreamQuery", reinterpret_cast<void **>(&legacy),
                      12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
  OK(cudaGetDriverEntryPoint("cuStreamQuery",
                             reinterpret_cast<void **>(&perThread),
                             cudaEnableDefault));
  FAILS(legacy(nullptr), NOT_READY);
  OK(perThread(nullptr));
  OK(cuStreamQuery(nullptr));
  *gate = 1;
  OK(cuStreamSynchronize(second));
  EXPECT(seen == 3);
}

static CUdriverProcAddressQueryResult lookUp(const char *name, int version,
                                             void *result) {
  CUdriverProcAddressQueryResult status;
  OK(cuGetProcAddress(name, static_cast<void **>(result), version, 0, &status));
  EXPECT(!*static_cast<void **>(result) == !!status);
  return status;
}

/// Each version of a function has its own parameters.
static void testVersions() {
  PFN_cuCtxCreate_v3020 second;
  PFN_cuCtxCreate_v12050 fourth;
  OK(lookUp("cuCtxCreate", 11000, &second));
  OK(lookUp("cuCtxCreate", 12090, &fourth));
  CUcontext contexts[2];
  CUdevice device = 0;
  OK(second(&contexts[0], 0, 0));
  OK(fourth(&contexts[1], nullptr, 0, 1));
  OK(cuCtxGetDevice(&device));
  EXPECT(device == 1);

  CUdeviceptr to, from;
  OK(cuMemAlloc(&to, 4));
  OK(cuCtxPopCurrent(nullptr));
  OK(cuMemAlloc(&from, 4));
  OK(cuMemsetD32(from, 77, 1));
  OK(cuMemcpyPeer(to, contexts[1], from, contexts[0], 4));
  EXPECT(valueAt(to) == 77);

  void *none;
  EXPECT(lookUp("cuMemAllocAsync", 11000, &none) ==
         CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  EXPECT(lookUp("cuTexRefCreate", 12000, &none) ==
         CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

static void testBusIds() {
  char text[16];
  CUdevice found = -1;
  OK(cuDeviceGetPCIBusId(text, sizeof(text), 0));
  OK(cuDeviceGetByPCIBusId(&found, text));
  EXPECT(found == 0);
  EXPECT(cuDeviceGetByPCIBusId(&found, "ff:1f.0") == CUDA_ERROR_INVALID_DEVICE);
  EXPECT(cuDeviceGetByPCIBusId(&found, "gpu") == CUDA_ERROR_INVALID_VALUE);
}

int main() {
  testFillsAndBoxes();
  testStreams();
  testVersions();
  testBusIds();
  puts("PASS");
}
