// The driver API that launches kernels and answers questions about them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/abi/cuda/Driver.h"

using namespace llvm;
using namespace forge;
using namespace forge::core;
using namespace forge::driver;
using cudart::error, cudart::store;

static Expected<const KernelSignature &> signatureOf(CUfunction Kernel) {
  std::optional<cudart::Symbol> Entry = cudart::Registry::get().find(Kernel);
  if (!Entry || Entry->What != cudart::Symbol::Kind::Kernel)
    return error(cudaErrorInvalidDeviceFunction);
  Expected<std::shared_ptr<const Source>> Input = Entry->Code->source();
  if (!Input)
    return Input.takeError();
  return (*Input)->findKernel(Entry->Name);
}

/// Points into the buffer of packed arguments that \p Extra names.
static Error unpack(CUfunction Kernel, void **Extra,
                    std::vector<void *> &Arguments) {
  char *Buffer = nullptr;
  size_t Bytes = 0;
  for (; Extra[0] != CU_LAUNCH_PARAM_END; Extra += 2)
    if (Extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      Buffer = static_cast<char *>(Extra[1]);
    else if (Extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && Extra[1])
      Bytes = *static_cast<size_t *>(Extra[1]);
    else
      return error(cudaErrorInvalidValue);
  Expected<const KernelSignature &> Signature = signatureOf(Kernel);
  if (!Signature)
    return Signature.takeError();
  for (const Parameter &Place : Signature->Parameters) {
    if (!Buffer || Place.Offset + Place.Bytes > Bytes)
      return error(cudaErrorInvalidValue);
    Arguments.push_back(Buffer + Place.Offset);
  }
  return Error::success();
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *Config, CUfunction Kernel,
                          void **Arguments, void **Extra) {
  if (!Config || (Arguments && Extra))
    return CUDA_ERROR_INVALID_VALUE;
  std::vector<void *> Unpacked;
  if (Extra)
    if (CUresult Code =
            withRuntime([&] { return unpack(Kernel, Extra, Unpacked); }))
      return Code;
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  cudaLaunchConfig_t Same = {
      {Config->gridDimX, Config->gridDimY, Config->gridDimZ},
      {Config->blockDimX, Config->blockDimY, Config->blockDimZ},
      Config->sharedMemBytes,
      Config->hStream,
      convert<cudaLaunchAttribute *>(Config->attrs),
      Config->numAttrs};
  return viaRuntime(cudaLaunchKernelExC, &Same, Kernel,
                    Extra ? Unpacked.data() : Arguments);
}

CUresult cuLaunchKernel(CUfunction Kernel, unsigned GridX, unsigned GridY,
                        unsigned GridZ, unsigned BlockX, unsigned BlockY,
                        unsigned BlockZ, unsigned SharedBytes, CUstream Queue,
                        void **Arguments, void **Extra) {
  CUlaunchConfig Config = {GridX,  GridY,  GridZ,       BlockX,
                           BlockY, BlockZ, SharedBytes, Queue};
  return cuLaunchKernelEx(&Config, Kernel, Arguments, Extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction Kernel, unsigned GridX,
                                   unsigned GridY, unsigned GridZ,
                                   unsigned BlockX, unsigned BlockY,
                                   unsigned BlockZ, unsigned SharedBytes,
                                   CUstream Queue, void **Arguments) {
  return viaRuntime(cudaLaunchCooperativeKernel, Kernel,
                    dim3(GridX, GridY, GridZ), dim3(BlockX, BlockY, BlockZ),
                    Arguments, SharedBytes, Queue);
}

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Which,
                            CUfunction Kernel) {
  cudaFuncAttributes All;
  if (CUresult Code = viaRuntime(cudaFuncGetAttributes, &All, Kernel))
    return Code;
  // In the order of CUfunction_attribute. The rest concern clusters.
  const int Values[CU_FUNC_ATTRIBUTE_MAX] = {All.maxThreadsPerBlock,
                                             int(All.sharedSizeBytes),
                                             int(All.constSizeBytes),
                                             int(All.localSizeBytes),
                                             All.numRegs,
                                             All.ptxVersion,
                                             All.binaryVersion,
                                             All.cacheModeCA,
                                             All.maxDynamicSharedSizeBytes,
                                             All.preferredShmemCarveout};
  if (!Value || unsigned(Which) >= std::size(Values))
    return CUDA_ERROR_INVALID_VALUE;
  *Value = Values[Which];
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction Kernel, size_t Index, size_t *Offset,
                            size_t *Bytes) {
  return withRuntime([&] {
    Expected<const KernelSignature &> Signature = signatureOf(Kernel);
    if (!Signature)
      return Signature.takeError();
    if (Index >= Signature->Parameters.size())
      return error(cudaErrorInvalidValue);
    if (Bytes)
      *Bytes = Signature->Parameters[Index].Bytes;
    return store(Offset, Signature->Parameters[Index].Offset);
  });
}

CUresult cuFuncSetAttribute(CUfunction Kernel, CUfunction_attribute Which,
                            int Value) {
  return viaRuntime(cudaFuncSetAttribute, Kernel, Which, Value);
}

CUresult cuFuncSetCacheConfig(CUfunction Kernel, CUfunc_cache Preference) {
  return viaRuntime(cudaFuncSetCacheConfig, Kernel, Preference);
}

CUresult cuFuncSetSharedMemConfig(CUfunction Kernel, CUsharedconfig Banks) {
  return viaRuntime(cudaFuncSetSharedMemConfig, Kernel, Banks);
}

/// Only cuLaunchGrid and its kin would read the shape, and Forge lacks them.
/// PyCUDA sets it before every launch.
CUresult cuFuncSetBlockShape(CUfunction Function, int X, int Y, int Z) {
  const char *Name = nullptr;
  return X > 0 && Y > 0 && Z > 0 ? cuFuncGetName(&Name, Function)
                                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetName(const char **Name, CUfunction Kernel) {
  return viaRuntime(cudaFuncGetName, Name, Kernel);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                     CUfunction Kernel,
                                                     int Threads,
                                                     size_t SharedBytes) {
  return viaRuntime(cudaOccupancyMaxActiveBlocksPerMultiprocessor, Blocks,
                    Kernel, Threads, SharedBytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, CUfunction Kernel, int Threads, size_t SharedBytes,
    unsigned Flags) {
  return viaRuntime(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                    Blocks, Kernel, Threads, SharedBytes, Flags);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *SharedBytes,
                                                 CUfunction Kernel, int Blocks,
                                                 int Threads) {
  return viaRuntime(cudaOccupancyAvailableDynamicSMemPerBlock, SharedBytes,
                    Kernel, Blocks, Threads);
}

/// The largest of the blocks that keep the most threads resident.
CUresult cuOccupancyMaxPotentialBlockSize(int *Blocks, int *Threads,
                                          CUfunction Kernel,
                                          CUoccupancyB2DSize SharedBytesFor,
                                          size_t SharedBytes, int Limit) {
  if (!Blocks || !Threads || Limit < 0)
    return CUDA_ERROR_INVALID_VALUE;
  int Full = 0, Units = 0, Most = 0;
  if (CUresult Code = withCurrent([&](Context &Gpu) -> Error {
        Full = Gpu.device().properties().LanesPerComputeUnit;
        Units = Gpu.device().properties().ComputeUnits;
        Expected<const KernelSignature &> Signature = signatureOf(Kernel);
        return Signature ? store(&Most, Signature->MaxThreads)
                         : Signature.takeError();
      }))
    return Code;
  *Blocks = *Threads = 0;
  int Best = 0;
  for (int Size = Limit ? std::min(Limit, Most) : Most; Size > 0 && Best < Full;
       Size = alignDown(Size - 1, WarpSize)) {
    int Resident = 0;
    if (CUresult Code = cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &Resident, Kernel, Size,
            SharedBytesFor ? SharedBytesFor(Size) : SharedBytes))
      return Code;
    if (Resident * Size > Best) {
      Best = Resident * Size;
      *Blocks = Resident * Units;
      *Threads = Size;
    }
  }
  return CUDA_SUCCESS;
}
