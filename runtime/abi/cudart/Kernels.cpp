// The runtime API that launches kernels and answers questions about them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/abi/cudart/Commands.h"
#include "runtime/core/LoadedKernel.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;
using namespace forge;
using namespace forge::core;
using namespace forge::cudart;

namespace {

/// A kernel on one device.
struct Kernel {
  KernelSettings settings() const {
    return stateOf(Gpu).Kernels.find(Stub).value_or(KernelSettings{&Gpu});
  }
  unsigned ldsBytes() const {
    return Gpu.device().properties().LdsBytesPerBlock;
  }
  /// Beyond the LDS, CUDA's opt-in is needed.
  bool allows(size_t DynamicBytes) const {
    return DynamicBytes <=
           settings().MaxDynamicSharedBytes.value_or(ldsBytes());
  }
  Expected<core::Module::Description> describe() const {
    return Code.describe(Entry.Name);
  }

  Context &Gpu;
  const void *Stub;
  Symbol Entry;
  core::Module &Code;
};

} // namespace

static Expected<Kernel> findKernel(Context &Gpu, const void *Stub) {
  std::optional<Symbol> Entry = Registry::get().find(Stub);
  if (!Entry || Entry->What != Symbol::Kind::Kernel)
    return error(cudaErrorInvalidDeviceFunction);
  Expected<core::Module &> Code = stateOf(Gpu).load(*Entry->Code);
  if (!Code)
    return Code.takeError();
  return Kernel{Gpu, Stub, *Entry, *Code};
}

static cudaError_t withKernel(const void *Stub,
                              function_ref<Error(const Kernel &)> Body) {
  return withDevice([&](Context &Gpu) {
    Expected<Kernel> Found = findKernel(Gpu, Stub);
    return Found ? Body(*Found) : Found.takeError();
  });
}

/// Many programs ignore a launch's status. So one that fails only under Forge
/// is explained, and is returned again by a later call. A kernel that does not
/// compile fails all that follows.
static Error reportLaunchFailure(Context &Gpu, Error Result, bool HasStatus) {
  bool FailsUnderCuda = false;
  CudaError Cause = toCudaError(handleErrors(
      std::move(Result),
      [&](std::unique_ptr<CudaError> Refused) {
        FailsUnderCuda = Refused->Code == cudaErrorInvalidValue;
        return Error(std::move(Refused));
      },
      [&](std::unique_ptr<DeviceError> Failed) {
        if (Failed->isKernelFault())
          return Gpu.check(Error(std::move(Failed)));
        if (Failed->Kind == Failure::NotSupported)
          return Gpu.poison(Error(std::move(Failed)));
        bool IsPlain = is_contained({Failure::InvalidConfiguration,
                                     Failure::CaptureInvalidated,
                                     Failure::CaptureImplicit},
                                    Failed->Kind);
        FailsUnderCuda = IsPlain || is_contained({Failure::OutOfResources,
                                                  Failure::InvalidClusterSize},
                                                 Failed->Kind);
        return error(codeOf(Failed->Kind), IsPlain ? "" : Failed->Message);
      }));
  if (!HasStatus && !FailsUnderCuda)
    stateOf(Gpu).noteDroppedLaunch(Cause.Code);
  return make_error<CudaError>(Cause);
}

static Expected<Launch> makeLaunch(const Kernel &K, const LaunchConfig &Config,
                                   void **Arguments) {
  if (!K.allows(Config.DynamicSharedBytes))
    return error(cudaErrorInvalidValue);
  Expected<Launch> Work = K.Code.makeLaunch(K.Entry.Name, Config, Arguments);
  if (Work)
    Work->Handle = K.Stub;
  return Work;
}

static Shape shapeOf(dim3 Size) { return {Size.x, Size.y, Size.z}; }

Expected<Launch> cudart::makeLaunch(Context &Gpu, const void *Stub, dim3 Grid,
                                    dim3 Block, void **Arguments,
                                    size_t SharedBytes) {
  Expected<Kernel> K = findKernel(Gpu, Stub);
  if (!K)
    return K.takeError();
  return ::makeLaunch(*K, {shapeOf(Grid), shapeOf(Block), SharedBytes},
                      Arguments);
}

static Error launch(const Stream &On, const void *Stub,
                    const LaunchConfig &Config, void **Arguments,
                    bool HasStatus) {
  Context &Gpu = *On.Owner;
  Expected<Context &> Current = Runtime::get().current();
  if (!Current)
    return Current.takeError();
  if (&*Current != &Gpu)
    return error(cudaErrorInvalidResourceHandle);
  Expected<Kernel> K = findKernel(Gpu, Stub);
  if (!K)
    return reportLaunchFailure(Gpu, K.takeError(), HasStatus);
  Expected<Launch> Work = makeLaunch(*K, Config, Arguments);
  if (Error E = Work ? Captures::get().submit(On, std::move(*Work))
                     : Work.takeError())
    return reportLaunchFailure(Gpu, std::move(E), HasStatus);
  return launchesBlock() ? Gpu.synchronize(On.Handle) : Error::success();
}

static cudaError_t launch(const void *Stub, const LaunchConfig &Config,
                          void **Arguments, cudaStream_t Handle) {
  bool HasStatus = !std::exchange(thisThread().LaunchHasNoStatus, false);
  return withStream(Handle, [&](const Stream &On) {
    Error Result = launch(On, Stub, Config, Arguments, HasStatus);
    if (Result)
      Captures::get().invalidate(On);
    return Result;
  });
}

cudaError_t cudaLaunchKernel(const void *Stub, dim3 Grid, dim3 Block,
                             void **Arguments, size_t SharedBytes,
                             cudaStream_t Stream) {
  return launch(Stub, {shapeOf(Grid), shapeOf(Block), SharedBytes}, Arguments,
                Stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void *Stub, dim3 Grid, dim3 Block,
                                        void **Arguments, size_t SharedBytes,
                                        cudaStream_t Stream) {
  return launch(
      Stub, {shapeOf(Grid), shapeOf(Block), SharedBytes, /*Cooperative=*/true},
      Arguments, Stream);
}

static Error checkLaunchAttribute(const cudaLaunchAttribute &Attribute) {
  switch (Attribute.id) {
  case cudaLaunchAttributeCooperative:
  case cudaLaunchAttributeClusterDimension:
  // These only steer caching and scheduling, or permit an overlap.
  case cudaLaunchAttributeIgnore:
  case cudaLaunchAttributeAccessPolicyWindow:
  case cudaLaunchAttributeSynchronizationPolicy:
  case cudaLaunchAttributeProgrammaticStreamSerialization:
  case cudaLaunchAttributePriority:
  case cudaLaunchAttributeMemSyncDomain:
  case cudaLaunchAttributeMemSyncDomainMap:
  case cudaLaunchAttributePreferredSharedMemoryCarveout:
  case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    return Error::success();
  default:
    return error(cudaErrorNotSupported, "launch attribute " +
                                            Twine(int(Attribute.id)) +
                                            " is not supported");
  }
}

static Expected<LaunchConfig> readConfig(const cudaLaunchConfig_t *Given) {
  if (!Given || (Given->numAttrs && !Given->attrs))
    return error(cudaErrorInvalidValue);
  LaunchConfig Config = {shapeOf(Given->gridDim), shapeOf(Given->blockDim),
                         Given->dynamicSmemBytes};
  for (const auto &Attribute : ArrayRef(Given->attrs, Given->numAttrs)) {
    if (Error E = checkLaunchAttribute(Attribute))
      return std::move(E);
    if (Attribute.id == cudaLaunchAttributeCooperative)
      Config.Cooperative = Attribute.val.cooperative;
    if (auto Size = Attribute.val.clusterDim;
        Attribute.id == cudaLaunchAttributeClusterDimension &&
        (Size.x || Size.y || Size.z))
      Config.Cluster = {Size.x, Size.y, Size.z};
  }
  return Config;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *Given,
                                const void *Stub, void **Arguments) {
  Expected<LaunchConfig> Config = readConfig(Given);
  return Config ? launch(Stub, *Config, Arguments, Given->stream)
                : finish(Config.takeError());
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *Result,
                                  const void *Stub) {
  return withKernel(Stub, [&](const Kernel &K) {
    Expected<core::Module::Description> Known = K.describe();
    if (!Known)
      return Known.takeError();
    auto [MaxThreads, Cluster, SharedBytes, Latest] = *Known;
    KernelSettings Settings = K.settings();
    cudaFuncAttributes Found = {};
    Found.sharedSizeBytes = SharedBytes;
    Found.maxThreadsPerBlock = MaxThreads;
    // Until there is code, as many as CUDA would let such a block have.
    Found.numRegs = Latest ? Latest->VectorRegisters
                           : std::min(255U, (64 << 10) / MaxThreads);
    Found.localSizeBytes = Latest ? Latest->ScratchBytes : 0;
    Found.ptxVersion = Found.binaryVersion = K.Entry.Code->computeCapability();
    Found.maxDynamicSharedSizeBytes = Settings.MaxDynamicSharedBytes.value_or(
        K.ldsBytes() - std::min<uint64_t>(K.ldsBytes(), SharedBytes));
    if (Cluster)
      std::tie(Found.requiredClusterWidth, Found.requiredClusterHeight,
               Found.requiredClusterDepth) = std::tuple_cat(*Cluster);
    Found.preferredShmemCarveout = Settings.PreferredCarveout;
    return store(Result, Found);
  });
}

/// What a block may opt in to on NVIDIA's GPUs of that capability.
static unsigned mostSharedBytes(unsigned Capability) {
  return Capability < 75                                             ? 96 << 10
         : Capability < 80                                           ? 64 << 10
         : Capability == 86 || Capability == 89 || Capability >= 120 ? 99 << 10
         : Capability < 90                                           ? 163 << 10
                           : MaxSharedBytes;
}

static Error checkDynamicSharedBytes(const Kernel &K, uint64_t Dynamic) {
  unsigned Capability = Registry::get().computeCapability();
  Expected<core::Module::Description> Known = K.describe();
  if (!Known)
    return Known.takeError();
  // Forge's words do not count: code that knows the size can do without them.
  uint64_t Static = Known->DeclaredSharedBytes,
           Most = std::max(mostSharedBytes(Capability), K.ldsBytes());
  // Compiling may drop a variable that is never read.
  if (Static + Dynamic > Most && Dynamic <= Most) {
    Expected<const CompiledKernel &> Compiled =
        K.Code.prepare(K.Entry.Name, std::nullopt);
    if (!Compiled)
      return Compiled.takeError();
    Static = std::min<uint64_t>(Static, Compiled->Facts.LdsBytes);
  }
  if (Static + Dynamic <= Most)
    return Error::success();
  return error(cudaErrorInvalidValue,
               formatv("{} asks for {} bytes of shared memory beside {} static "
                       "ones, but a block of sm_{} has {}",
                       demangle(K.Entry.Name), Dynamic, Static, Capability,
                       Most));
}

cudaError_t cudaFuncSetAttribute(const void *Stub, cudaFuncAttribute Which,
                                 int Value) {
  return withKernel(Stub, [&](const Kernel &K) -> Error {
    KernelSettings Settings = K.settings();
    if (Which == cudaFuncAttributeMaxDynamicSharedMemorySize && Value >= 0) {
      // Libraries set it before each launch.
      if (size_t(Value) > Settings.CheckedDynamicSharedBytes) {
        if (Error E = checkDynamicSharedBytes(K, Value))
          return E;
        Settings.CheckedDynamicSharedBytes = Value;
      }
      Settings.MaxDynamicSharedBytes = Value;
    } else if (Which == cudaFuncAttributePreferredSharedMemoryCarveout &&
               Value >= cudaSharedmemCarveoutDefault &&
               Value <= cudaSharedmemCarveoutMaxShared) {
      Settings.PreferredCarveout = Value;
    } else if (Which != cudaFuncAttributeNonPortableClusterSizeAllowed &&
               Which != cudaFuncAttributeClusterSchedulingPolicyPreference) {
      return error(cudaErrorInvalidValue);
    }
    stateOf(K.Gpu).Kernels.set(Stub, Settings);
    return Error::success();
  });
}

// LDS and the cache are separate on AMD's GPUs, so there is nothing to prefer.

cudaError_t cudaFuncSetCacheConfig(const void *Stub, cudaFuncCache) {
  return withKernel(Stub, [](const Kernel &) { return Error::success(); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void *Stub, cudaSharedMemConfig) {
  return withKernel(Stub, [](const Kernel &) { return Error::success(); });
}

cudaError_t cudaFuncGetName(const char **Name, const void *Stub) {
  return withKernel(
      Stub, [&](const Kernel &K) { return store(Name, K.Entry.Name.data()); });
}

/// The driver API takes the same handle.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t *Result, const void *Stub) {
  return withKernel(Stub, [&](const Kernel &) {
    return store(Result, static_cast<cudaFunction_t>(const_cast<void *>(Stub)));
  });
}

using Occupancy = core::Module::Occupancy;

static Expected<Occupancy> occupancy(const Kernel &K, int Threads,
                                     size_t SharedBytes,
                                     std::optional<Shape> Cluster = {}) {
  if (Threads <= 0)
    return error(cudaErrorInvalidValue);
  if (SharedBytes > K.ldsBytes() && !K.allows(SharedBytes))
    return Occupancy();
  return K.Code.occupancy(K.Entry.Name, Threads, SharedBytes, Cluster);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                          const void *Stub,
                                                          int Threads,
                                                          size_t SharedBytes) {
  return withKernel(Stub, [&](const Kernel &K) {
    Expected<Occupancy> Found = occupancy(K, Threads, SharedBytes);
    return Found ? store(Blocks, Found->Blocks) : Found.takeError();
  });
}

/// The one flag concerns NVIDIA's caching of global memory.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, const void *Stub, int Threads, size_t SharedBytes, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(Blocks, Stub, Threads,
                                                       SharedBytes);
}

/// The blocks that the device holds at once, were they not in clusters.
static Expected<unsigned> residentBlocks(const Kernel &K,
                                         const LaunchConfig &Config) {
  if (Config.Cluster &&
      (!volume(*Config.Cluster) || volume(*Config.Cluster) > MaxClusterBlocks))
    return error(cudaErrorInvalidClusterSize);
  Expected<Occupancy> Each = occupancy(
      K, volume(Config.Block), Config.DynamicSharedBytes, Config.Cluster);
  if (!Each)
    return Each.takeError();
  return Each->Blocks * K.Gpu.device().properties().ComputeUnits;
}

cudaError_t cudaOccupancyMaxActiveClusters(int *Clusters, const void *Stub,
                                           const cudaLaunchConfig_t *Given) {
  return withKernel(Stub, [&](const Kernel &K) {
    Expected<LaunchConfig> Config = readConfig(Given);
    if (!Config)
      return Config.takeError();
    Expected<core::Module::Description> Known = K.describe();
    if (!Known)
      return Known.takeError();
    if (!Config->Cluster)
      Config->Cluster = Known->Cluster;
    if (!Config->Cluster)
      return error(cudaErrorInvalidClusterSize);
    Expected<unsigned> Blocks = residentBlocks(K, *Config);
    return Blocks ? store(Clusters, *Blocks / Config->clusterBlocks())
                  : Blocks.takeError();
  });
}

cudaError_t
cudaOccupancyMaxPotentialClusterSize(int *Size, const void *Stub,
                                     const cudaLaunchConfig_t *Given) {
  return withKernel(Stub, [&](const Kernel &K) {
    constexpr unsigned Portable = 8;
    Expected<LaunchConfig> Config = readConfig(Given);
    if (!Config)
      return Config.takeError();
    // The call ignores the attribute. Each compute unit holds a block, so where
    // there are enough of them no code is needed.
    Config->Cluster.reset();
    Expected<core::Module::Description> Known = K.describe();
    if (!Known)
      return Known.takeError();
    if (K.Gpu.device().properties().ComputeUnits >= Portable &&
        volume(Config->Block) <= Known->MaxThreads &&
        K.allows(Config->DynamicSharedBytes))
      return store(Size, Portable);
    Expected<unsigned> Blocks = residentBlocks(K, *Config);
    return Blocks ? store(Size, std::min(*Blocks, Portable))
                  : Blocks.takeError();
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *SharedBytes,
                                                      const void *Stub,
                                                      int Blocks, int Threads) {
  return withKernel(Stub, [&](const Kernel &K) {
    Expected<Occupancy> Most = occupancy(K, Threads, 0);
    if (!Most)
      return Most.takeError();
    if (Blocks <= 0 || unsigned(Blocks) > Most->Blocks)
      return error(cudaErrorInvalidValue);
    // A multiple of the pieces in which each target hands out LDS.
    constexpr unsigned Granule = 2560;
    unsigned Share =
        Blocks == 1 ? K.ldsBytes() : alignDown(K.ldsBytes() / Blocks, Granule);
    return store(SharedBytes, Share - std::min(Share, Most->StaticLdsBytes));
  });
}
