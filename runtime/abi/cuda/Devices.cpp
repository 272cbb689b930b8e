// The driver API that describes devices.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/abi/cuda/Driver.h"

using namespace llvm;
using namespace forge;
using namespace forge::core;
using namespace forge::driver;
using cudart::store;

/// No other call needs it first.
CUresult cuInit(unsigned Flags) {
  return withRuntime([&] { return cudart::require(!Flags); });
}

CUresult cuDriverGetVersion(int *Version) {
  return viaRuntime(cudaDriverGetVersion, Version);
}

CUresult cuDeviceGetCount(int *Count) {
  return viaRuntime(cudaGetDeviceCount, Count);
}

CUresult cuDeviceGet(CUdevice *Result, int Ordinal) {
  return withPrimary(
      Ordinal, [&](cudart::ContextState &) { return store(Result, Ordinal); });
}

static CUresult
withProperties(CUdevice Ordinal,
               function_ref<Error(const cudaDeviceProp &)> Body) {
  cudaDeviceProp P;
  if (CUresult Code = viaRuntime(cudaGetDeviceProperties, &P, Ordinal))
    return Code;
  return withRuntime([&] { return Body(P); });
}

CUresult cuDeviceGetName(char *Text, int Size, CUdevice Ordinal) {
  return withProperties(Ordinal, [&](const cudaDeviceProp &P) {
    return cudart::require(Text && Size > 0 &&
                           std::snprintf(Text, Size, "%s", P.name) >= 0);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid *Result, CUdevice Ordinal) {
  return withProperties(
      Ordinal, [&](const cudaDeviceProp &P) { return store(Result, P.uuid); });
}

CUresult cuDeviceGetUuid(CUuuid *Result, CUdevice Ordinal) {
  return cuDeviceGetUuid_v2(Result, Ordinal);
}

CUresult cuDeviceTotalMem(size_t *Bytes, CUdevice Ordinal) {
  return withProperties(Ordinal, [&](const cudaDeviceProp &P) {
    return store(Bytes, P.totalGlobalMem);
  });
}

CUresult cuDeviceComputeCapability(int *Major, int *Minor, CUdevice Ordinal) {
  return withProperties(Ordinal, [&](const cudaDeviceProp &P) {
    return joinErrors(store(Major, P.major), store(Minor, P.minor));
  });
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which,
                              CUdevice Ordinal) {
  if (Which != CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
    return viaRuntime(cudaDeviceGetAttribute, Value, Which, Ordinal);
  // HIP's is reported to fail on some machines, with no way to tell which. A
  // program that asks has another way.
  return withPrimary(Ordinal, [&](cudart::ContextState &Primary) {
    return store(Value, Primary.Gpu.device().properties().IsSimulator);
  });
}

CUresult cuDeviceGetPCIBusId(char *Text, int Size, CUdevice Ordinal) {
  return viaRuntime(cudaDeviceGetPCIBusId, Text, Size, Ordinal);
}

CUresult cuDeviceGetByPCIBusId(CUdevice *Ordinal, const char *Text) {
  return viaRuntime(cudaDeviceGetByPCIBusId, Ordinal, Text);
}

CUresult cuDeviceCanAccessPeer(int *Can, CUdevice Ordinal, CUdevice Peer) {
  return viaRuntime(cudaDeviceCanAccessPeer, Can, Ordinal, Peer);
}

CUresult cuDeviceGetP2PAttribute(int *Value, CUdevice_P2PAttribute Which,
                                 CUdevice Ordinal, CUdevice Peer) {
  return viaRuntime(cudaDeviceGetP2PAttribute, Value, Which, Ordinal, Peer);
}
