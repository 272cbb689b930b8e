// Finds and opens libamdhip64.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_HIP_LIBRARY_H
#define FORGE_RUNTIME_HIP_LIBRARY_H

#include "runtime/hip/HipApi.h"

namespace forge::hip {

template <typename... Parameters>
struct EntryPoint {
  const char *Name;
  Status (*Call)(Parameters...) = nullptr;
};

template <typename>
struct EntryPointFor;
template <typename... Parameters>
struct EntryPointFor<void(Parameters...)> {
  using Type = EntryPoint<Parameters...>;
};

struct Library {
  /// The copy already in the process, else the system's ROCm, else the one
  /// packaged with Forge. It is opened once, and never closed.
  static llvm::Expected<const Library &> get();

  /// Zero if HIP answers that there is no GPU.
  llvm::Expected<unsigned> countDevices() const;
  /// See Releases.h.
  llvm::Expected<int> version() const;

  /// Turns a failing status into a DeviceError that names the call.
  llvm::Error check(Status Result, llvm::StringRef Function) const;

  template <typename... Parameters, typename... Arguments>
  llvm::Error call(EntryPoint<Parameters...> Function,
                   Arguments... Values) const {
    return check(Function.Call(Values...), Function.Name);
  }

  std::string Path;
  const char *(*ErrorString)(Status) = nullptr;
#define FORGE_ENTRY_POINT(Name, ...)                                           \
  EntryPointFor<void(__VA_ARGS__)>::Type Name{"hip" #Name};
  FORGE_HIP_FUNCTIONS(FORGE_ENTRY_POINT)
#undef FORGE_ENTRY_POINT
};

} // namespace forge::hip

#endif
