// The frame of each call of the driver API. That is a layer over the runtime
// API: their handles are the same, and so are most of their numbers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_ABI_CUDA_DRIVER_H
#define FORGE_RUNTIME_ABI_CUDA_DRIVER_H

#include "runtime/abi/cudart/Commands.h"
#include <cuda.h>

// Of cudaProfiler.h, which the toolchain lacks.
extern "C" CUresult cuProfilerStart(), cuProfilerStop();

namespace forge::driver {

/// It leaves the runtime API's last error alone.
CUresult inDriver(llvm::function_ref<cudaError_t()> Body);

template <typename To, typename From>
To convert(From Value) {
  if constexpr (std::is_convertible_v<From, To>) {
    return Value;
  } else if constexpr (std::is_pointer_v<From> && std::is_pointer_v<To>) {
    return reinterpret_cast<To>(Value);
  } else {
    static_assert(sizeof(To) == sizeof(From));
    return std::bit_cast<To>(Value);
  }
}

/// Calls a function of the runtime API, with each argument as its own type.
template <typename... Parameters, typename... Arguments>
CUresult viaRuntime(cudaError_t (*Function)(Parameters...),
                    Arguments... Values) {
  return inDriver([&] { return Function(convert<Parameters>(Values)...); });
}

inline CUresult withRuntime(llvm::function_ref<llvm::Error()> Body) {
  return inDriver([&] {
    return cudart::withRuntime([&](core::Runtime &) { return Body(); });
  });
}

/// A call in the thread's current context.
inline CUresult
withCurrent(llvm::function_ref<llvm::Error(core::Context &)> Body) {
  return viaRuntime(cudart::withDevice, Body);
}

/// A call that concerns the device's primary context.
CUresult
withPrimary(CUdevice Ordinal,
            llvm::function_ref<llvm::Error(cudart::ContextState &)> Body);

llvm::Expected<core::Context &> findContext(CUcontext Handle);
inline CUcontext handleOf(const core::Context &Gpu) {
  return reinterpret_cast<CUcontext>(&cudart::stateOf(Gpu));
}

inline void *pointerTo(CUdeviceptr Address) { return convert<void *>(Address); }

} // namespace forge::driver

#endif
