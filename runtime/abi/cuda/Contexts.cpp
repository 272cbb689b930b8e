// The driver API that makes contexts, and chooses the thread's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/abi/cuda/Driver.h"

using namespace llvm;
using namespace forge;
using namespace forge::core;
using namespace forge::driver;
using cudart::ContextState, cudart::error, cudart::stateOf, cudart::store;

namespace {

/// Those below the thread's current one. It has no destructor, since global
/// destructors run after those of thread_local.
struct ContextStack {
  std::array<Context *, 64> Entries;
  size_t Size = 0;
};

thread_local ContextStack Below;

struct References {
  static References &get() {
    static References &Instance = *new References;
    return Instance;
  }

  std::mutex Lock;
  std::map<const ContextState *, unsigned> Counts;
};

} // namespace

/// Null if the thread has none.
static Expected<Context *> top() {
  Runtime &R = Runtime::get();
  if (!R.hasCurrent())
    return nullptr;
  Expected<Context &> Current = R.current();
  if (!Current)
    return Current.takeError();
  return &*Current;
}

static Error push(Context &New) {
  if (Below.Size == Below.Entries.size())
    return error(cudaErrorMemoryAllocation, "contexts are pushed too deeply");
  if (Error E = top().moveInto(Below.Entries[Below.Size]))
    return E;
  Error Result = Runtime::get().setCurrent(&New);
  Below.Size += !Result;
  return Result;
}

static Error pop() {
  return Runtime::get().setCurrent(Below.Size ? Below.Entries[--Below.Size]
                                              : nullptr);
}

static CUresult withContext(CUcontext Handle,
                            function_ref<Error(Context &)> Body) {
  return withRuntime([&] {
    Expected<Context &> Gpu = findContext(Handle);
    return Gpu ? Body(*Gpu) : Gpu.takeError();
  });
}

/// For the calls by which programs find out that a thread has no context.
static CUresult withTop(function_ref<Error(Context &)> Body) {
  return withRuntime([&] {
    Expected<Context *> Current = top();
    if (!Current)
      return Current.takeError();
    return *Current ? Body(**Current) : error(cudaErrorDeviceUninitialized);
  });
}

CUresult cuCtxPushCurrent(CUcontext Handle) {
  return withContext(Handle, push);
}

CUresult cuCtxPopCurrent(CUcontext *Result) {
  return withTop([&](Context &Old) {
    if (Result)
      *Result = handleOf(Old);
    return pop();
  });
}

CUresult cuCtxSetCurrent(CUcontext Handle) {
  if (!Handle)
    return withRuntime(pop);
  return withContext(
      Handle, [](Context &New) { return Runtime::get().setCurrent(&New); });
}

CUresult cuCtxGetCurrent(CUcontext *Result) {
  return withRuntime([&] {
    Expected<Context *> Current = top();
    return Current ? store(Result, *Current ? handleOf(**Current) : nullptr)
                   : Current.takeError();
  });
}

CUresult cuCtxGetDevice(CUdevice *Result) {
  return withTop([&](Context &Gpu) { return store(Result, Gpu.ordinal()); });
}

CUresult cuCtxCreate(CUcontext *Result, unsigned Flags, CUdevice Ordinal) {
  return withPrimary(Ordinal, [&](ContextState &Primary) {
    if (!Result || Flags & ~CU_CTX_FLAGS_MASK)
      return error(cudaErrorInvalidValue);
    ContextState &New = cudart::createContext(Primary);
    New.Flags = Flags;
    *Result = handleOf(New.Gpu);
    return push(New.Gpu);
  });
}

static CUresult refuseParameters() {
  return withRuntime([] {
    return error(cudaErrorNotSupported,
                 "cuCtxCreate: a context cannot have an execution affinity, or "
                 "share with graphics");
  });
}

CUresult cuCtxCreate_v3(CUcontext *Result, CUexecAffinityParam *, int Count,
                        unsigned Flags, CUdevice Ordinal) {
  return Count ? refuseParameters() : cuCtxCreate(Result, Flags, Ordinal);
}

CUresult cuCtxCreate_v4(CUcontext *Result, CUctxCreateParams *P, unsigned Flags,
                        CUdevice Ordinal) {
  return P && (P->numExecAffinityParams || P->cigParams)
             ? refuseParameters()
             : cuCtxCreate(Result, Flags, Ordinal);
}

CUresult cuCtxDestroy(CUcontext Handle) {
  return withContext(Handle, [](Context &Unused) {
    ContextState &Own = stateOf(Unused);
    if (&Own == &cudart::devices()[Unused.ordinal()])
      return error(cudaErrorDeviceUninitialized);
    Expected<Context *> Current = top();
    if (!Current)
      return Current.takeError();
    Error Result = Own.reset();
    Own.IsDestroyed = true;
    return *Current == &Unused ? joinErrors(std::move(Result), pop())
                               : std::move(Result);
  });
}

/// There is no cuCtxAttach, so each context has one user.
CUresult cuCtxDetach(CUcontext Handle) { return cuCtxDestroy(Handle); }

CUresult cuDevicePrimaryCtxRetain(CUcontext *Result, CUdevice Ordinal) {
  return withPrimary(Ordinal, [&](ContextState &Primary) {
    std::lock_guard Guard(References::get().Lock);
    References::get().Counts[&Primary] += Result != nullptr;
    return store(Result, handleOf(Primary.Gpu));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Ordinal) {
  return withPrimary(Ordinal, [](ContextState &Primary) -> Error {
    std::lock_guard Guard(References::get().Lock);
    unsigned &Count = References::get().Counts[&Primary];
    if (!Count)
      return error(cudaErrorDeviceUninitialized);
    return --Count || Primary.IsUsedByRuntime ? Error::success()
                                              : Primary.reset();
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice Ordinal) {
  return withPrimary(Ordinal,
                     [](ContextState &Primary) { return Primary.reset(); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice Ordinal, unsigned *Flags,
                                    int *IsActive) {
  return withPrimary(Ordinal, [&](ContextState &Primary) {
    std::lock_guard Guard(References::get().Lock);
    return joinErrors(store(Flags, Primary.Flags),
                      store(IsActive, References::get().Counts[&Primary] ||
                                          Primary.IsUsedByRuntime));
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice Ordinal, unsigned Flags) {
  return withPrimary(Ordinal, [&](ContextState &Primary) {
    return Flags & ~CU_CTX_FLAGS_MASK ? error(cudaErrorInvalidValue)
                                      : store(&Primary.Flags, Flags);
  });
}

CUresult cuCtxGetFlags(unsigned *Flags) {
  return withTop(
      [&](Context &Gpu) { return store(Flags, stateOf(Gpu).Flags); });
}

/// That of CUDA 3.2, the last to change what contexts are.
CUresult cuCtxGetApiVersion(CUcontext Handle, unsigned *Version) {
  auto Store = [&](Context &) { return store(Version, 3020); };
  return Handle ? withContext(Handle, Store) : withTop(Store);
}

CUresult cuCtxSynchronize() { return viaRuntime(cudaDeviceSynchronize); }

CUresult cuCtxSetLimit(CUlimit Limit, size_t Value) {
  return viaRuntime(cudaDeviceSetLimit, Limit, Value);
}

CUresult cuCtxGetLimit(size_t *Value, CUlimit Limit) {
  return viaRuntime(cudaDeviceGetLimit, Value, Limit);
}

CUresult cuCtxSetCacheConfig(CUfunc_cache Preference) {
  return viaRuntime(cudaDeviceSetCacheConfig, Preference);
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *Preference) {
  return viaRuntime(cudaDeviceGetCacheConfig, Preference);
}

CUresult cuCtxSetSharedMemConfig(CUsharedconfig Banks) {
  return viaRuntime(cudaDeviceSetSharedMemConfig, Banks);
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig *Banks) {
  return viaRuntime(cudaDeviceGetSharedMemConfig, Banks);
}

// As where no profiler is attached.

CUresult cuProfilerStart() { return CUDA_SUCCESS; }

CUresult cuProfilerStop() { return CUDA_SUCCESS; }

CUresult cuCtxGetStreamPriorityRange(int *Least, int *Greatest) {
  return viaRuntime(cudaDeviceGetStreamPriorityRange, Least, Greatest);
}

static CUresult findOrdinal(CUcontext Handle, int &Ordinal) {
  return withContext(
      Handle, [&](Context &Gpu) { return store(&Ordinal, Gpu.ordinal()); });
}

CUresult cuCtxEnablePeerAccess(CUcontext Peer, unsigned Flags) {
  int Ordinal = 0;
  if (CUresult Code = findOrdinal(Peer, Ordinal))
    return Code;
  return viaRuntime(cudaDeviceEnablePeerAccess, Ordinal, Flags);
}

CUresult cuCtxDisablePeerAccess(CUcontext Peer) {
  int Ordinal = 0;
  if (CUresult Code = findOrdinal(Peer, Ordinal))
    return Code;
  return viaRuntime(cudaDeviceDisablePeerAccess, Ordinal);
}
