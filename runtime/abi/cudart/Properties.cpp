// Describes an AMD GPU in CUDA's terms: device properties and attributes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/abi/cudart/Api.h"
#include "runtime/abi/cudart/texture/Arrays.h"
#include "llvm/Support/MD5.h"

using namespace llvm;
using namespace forge;
using namespace forge::core;
using namespace forge::cudart;

namespace {

struct TextureLimit {
  cudaDeviceAttr Name;
  /// In cudaDeviceProp.
  size_t Offset;
  int Value;
};

// Sizes such as NVIDIA's GPUs report. Forge allows at least these.
// clang-format off
constexpr TextureLimit TextureLimits[] = {
#define LIMIT(Field, Index, Name, Value) \
  {cudaDevAttrMax##Name, offsetof(cudaDeviceProp, max##Field) + (Index) * sizeof(int), Value}
#define AXIS(Kind, Index, Axis, Value) LIMIT(Kind, Index, Kind##Axis, Value)
#define SHAPES(Of) \
  AXIS(Of##2D, 0, Width, MaxTextureSize), AXIS(Of##2D, 1, Height, 65536), \
  AXIS(Of##3D, 0, Width, 16384), AXIS(Of##3D, 1, Height, 16384), AXIS(Of##3D, 2, Depth, 16384), \
  AXIS(Of##1DLayered, 0, Width, 32768), AXIS(Of##1DLayered, 1, Layers, 2048), \
  AXIS(Of##2DLayered, 0, Width, 32768), AXIS(Of##2DLayered, 1, Height, 32768), AXIS(Of##2DLayered, 2, Layers, 2048), \
  AXIS(Of##Cubemap, 0, Width, 32768), \
  AXIS(Of##CubemapLayered, 0, Width, 32768), AXIS(Of##CubemapLayered, 1, Layers, 2046)
  SHAPES(Texture), SHAPES(Surface),
  AXIS(Texture1D, 0, Width, MaxTextureSize), AXIS(Surface1D, 0, Width, 32768),
  AXIS(Texture1DLinear, 0, Width, MaxLinearTextureSize),
  AXIS(Texture2DLinear, 0, Width, MaxTextureSize), AXIS(Texture2DLinear, 1, Height, 65000),
  AXIS(Texture2DLinear, 2, Pitch, 2097120),
  AXIS(Texture2DGather, 0, Width, 32768), AXIS(Texture2DGather, 1, Height, 32768),
  LIMIT(Texture1DMipmap, 0, Texture1DMipmappedWidth, 32768),
  LIMIT(Texture2DMipmap, 0, Texture2DMipmappedWidth, 32768),
  LIMIT(Texture2DMipmap, 1, Texture2DMipmappedHeight, 32768),
  LIMIT(Texture3DAlt, 0, Texture3DWidthAlt, 8192), LIMIT(Texture3DAlt, 1, Texture3DHeightAlt, 8192),
  LIMIT(Texture3DAlt, 2, Texture3DDepthAlt, 32768),
#undef SHAPES
#undef AXIS
#undef LIMIT
};
// clang-format on

} // namespace

/// What is left at zero, Forge does not provide.
static cudaDeviceProp describe(const Context &Gpu) {
  const DeviceProperties &Real = Gpu.device().properties();
  cudaDeviceProp P = {};
  Real.Name.copy(P.name, sizeof(P.name) - 1);
  MD5::MD5Result Identity = MD5::hash(arrayRefFromStringRef(
      formatv("{} {} {}", Real.Name, Real.PciBus, Gpu.ordinal()).str()));
  copy(Identity, P.uuid.bytes);
  unsigned Capability = Registry::get().computeCapability();
  P.major = Capability / 10;
  P.minor = Capability % 10;

  // CUDA's machine.
  P.warpSize = WarpSize;
  P.maxThreadsPerBlock = MaxBlockThreads;
  copy(ArrayRef{1024, 1024, 64}, P.maxThreadsDim);
  copy(ArrayRef{INT_MAX, 65535, 65535}, P.maxGridSize);
  P.regsPerBlock = P.regsPerMultiprocessor = 65536;
  P.totalConstMem = 65536;
  P.memPitch = INT_MAX;
  P.textureAlignment = P.surfaceAlignment = 256;
  P.texturePitchAlignment = 32;
  P.maxBlocksPerMultiProcessor = 32;
  P.singleToDoublePrecisionPerfRatio = 2;
  P.asyncEngineCount = 2;
  for (auto [Name, Offset, Value] : TextureLimits)
    std::memcpy(reinterpret_cast<char *>(&P) + Offset, &Value, sizeof(Value));

  // The real GPU.
  P.totalGlobalMem = Real.MemoryBytes;
  P.multiProcessorCount = Real.ComputeUnits;
  P.maxThreadsPerMultiProcessor = Real.LanesPerComputeUnit;
  P.sharedMemPerBlock = P.sharedMemPerBlockOptin =
      P.sharedMemPerMultiprocessor = Real.LdsBytesPerBlock;
  P.clockRate = Real.ClockKHz;
  P.memoryClockRate = Real.MemoryClockKHz;
  P.memoryBusWidth = Real.MemoryBusBits;
  P.l2CacheSize = Real.L2CacheBytes;
  P.cooperativeLaunch = Real.HasCooperativeLaunch;
  P.pciDomainID = Real.PciDomain;
  P.pciBusID = Real.PciBus;
  P.pciDeviceID = Real.PciDevice;

  // What the runtime provides.
  P.clusterLaunch = Capability >= 90;
  P.deviceOverlap = P.concurrentKernels = 1;
  P.unifiedAddressing = P.managedMemory = P.concurrentManagedAccess = 1;
  P.canMapHostMemory = P.hostRegisterSupported = P.memoryPoolsSupported = 1;
  P.globalL1CacheSupported = P.localL1CacheSupported = 1;
  return P;
}

static Expected<int> attribute(const cudaDeviceProp &P, cudaDeviceAttr Which) {
#define ROW(Name, Field)                                                       \
  {                                                                            \
    cudaDevAttr##Name, int(P.Field)                                            \
  }
  const std::pair<cudaDeviceAttr, int> Values[] = {
      ROW(ComputeCapabilityMajor, major),
      ROW(ComputeCapabilityMinor, minor),
      ROW(WarpSize, warpSize),
      ROW(MaxThreadsPerBlock, maxThreadsPerBlock),
      ROW(MaxBlockDimX, maxThreadsDim[0]),
      ROW(MaxBlockDimY, maxThreadsDim[1]),
      ROW(MaxBlockDimZ, maxThreadsDim[2]),
      ROW(MaxGridDimX, maxGridSize[0]),
      ROW(MaxGridDimY, maxGridSize[1]),
      ROW(MaxGridDimZ, maxGridSize[2]),
      ROW(MaxRegistersPerBlock, regsPerBlock),
      ROW(MaxRegistersPerMultiprocessor, regsPerMultiprocessor),
      ROW(TotalConstantMemory, totalConstMem),
      ROW(MaxPitch, memPitch),
      ROW(TextureAlignment, textureAlignment),
      ROW(SurfaceAlignment, surfaceAlignment),
      ROW(TexturePitchAlignment, texturePitchAlignment),
      ROW(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor),
      ROW(SingleToDoublePrecisionPerfRatio, singleToDoublePrecisionPerfRatio),
      ROW(AsyncEngineCount, asyncEngineCount),
      ROW(MultiProcessorCount, multiProcessorCount),
      ROW(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
      ROW(MaxSharedMemoryPerBlock, sharedMemPerBlock),
      ROW(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin),
      ROW(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor),
      ROW(ClockRate, clockRate),
      ROW(MemoryClockRate, memoryClockRate),
      ROW(GlobalMemoryBusWidth, memoryBusWidth),
      ROW(L2CacheSize, l2CacheSize),
      ROW(PciDomainId, pciDomainID),
      ROW(PciBusId, pciBusID),
      ROW(PciDeviceId, pciDeviceID),
      ROW(GpuOverlap, deviceOverlap),
      ROW(ConcurrentKernels, concurrentKernels),
      ROW(ClusterLaunch, clusterLaunch),
      ROW(CooperativeLaunch, cooperativeLaunch),
      ROW(UnifiedAddressing, unifiedAddressing),
      ROW(ManagedMemory, managedMemory),
      ROW(ConcurrentManagedAccess, concurrentManagedAccess),
      ROW(CanMapHostMemory, canMapHostMemory),
      ROW(HostRegisterSupported, hostRegisterSupported),
      ROW(MemoryPoolsSupported, memoryPoolsSupported),
      ROW(GlobalL1CacheSupported, globalL1CacheSupported),
      ROW(LocalL1CacheSupported, localL1CacheSupported),
  };
#undef ROW
  for (auto [Name, Value] : Values)
    if (Name == Which)
      return Value;
  for (auto [Name, Offset, Value] : TextureLimits)
    if (Name == Which)
      return Value;
  if (Which <= 0 || Which >= cudaDevAttrMax)
    return error(cudaErrorInvalidValue);
  return 0;
}

static cudaError_t
withProperties(int Ordinal, function_ref<Error(const cudaDeviceProp &)> Body) {
  return withRuntime([&](Runtime &) {
    Expected<Context &> Gpu = findDevice(Ordinal);
    return Gpu ? Body(describe(*Gpu)) : Gpu.takeError();
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Result, int Ordinal) {
  return withProperties(
      Ordinal, [&](const cudaDeviceProp &P) { return store(Result, P); });
}

cudaError_t cudaDeviceGetAttribute(int *Value, cudaDeviceAttr Which,
                                   int Ordinal) {
  return withProperties(Ordinal, [&](const cudaDeviceProp &P) {
    return store(Value, attribute(P, Which));
  });
}

cudaError_t cudaDeviceGetPCIBusId(char *Text, int Size, int Ordinal) {
  return withProperties(Ordinal, [&](const cudaDeviceProp &P) {
    return require(Text && Size > 0 &&
                   std::snprintf(Text, Size, "%04x:%02x:%02x.0", P.pciDomainID,
                                 P.pciBusID, P.pciDeviceID) < Size);
  });
}

/// As [domain:]bus:device[.function].
cudaError_t cudaDeviceGetByPCIBusId(int *Ordinal, const char *Text) {
  SmallVector<StringRef> Parts = {"0"};
  StringRef(Text).split('.').first.split(Parts, ':');
  std::array<int, 3> Wanted;
  if (!Ordinal || Parts.size() < 3 || Parts.size() > 4 ||
      !all_of_zip(ArrayRef(Parts).take_back(3), Wanted,
                  [](StringRef Part, int &Number) {
                    return to_integer(Part, Number, 16);
                  }))
    return finish(error(cudaErrorInvalidValue));
  // The first ordinal that is no device's ends the search, with its error.
  for (int Next = 0;; ++Next) {
    cudaDeviceProp P;
    if (cudaError_t Code = cudaGetDeviceProperties(&P, Next))
      return Code;
    if (Wanted == std::array{P.pciDomainID, P.pciBusID, P.pciDeviceID})
      return finish(store(Ordinal, Next));
  }
}
