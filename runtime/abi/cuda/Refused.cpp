// The calls of both APIs that link and then fail by name. Programs make them
// only on request, or after asking what the device can do.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/abi/cuda/Driver.h"

using namespace llvm;
using namespace forge;

static cudaError_t refuse(StringRef Function) {
  // The first that the name contains.
  static constexpr std::pair<StringLiteral, StringLiteral> Reasons[] = {
      {"Conditional", "graphs cannot have conditional nodes"},
      {"TexRef", "there are no texture references; use a texture object"},
      {"SurfRef", "there are no surface references; use a surface object"},
      {"Graphics", "there is no graphics interop"},
      {"ExportTable", "NVIDIA's private interfaces are absent"},
      {"Ipc", "nothing can be shared with other processes"},
      {"Export", "nothing can be shared with other processes"},
      {"Import", "nothing can be shared with other processes"},
      {"", "this obsolete call is absent; use the one that replaced it"}};
  const auto *Reason =
      find_if(Reasons, [&](auto Row) { return Function.contains(Row.first); });
  return cudart::finish(
      cudart::error(cudaErrorNotSupported, Function + ": " + Reason->second));
}

// Their parameters are never read, so each is defined without any.
#define CUDA_REFUSED(Name)                                                     \
  cudaError_t refused##Name() __asm__(#Name);                                  \
  cudaError_t refused##Name() { return refuse(#Name); }
#include "runtime/abi/cudart/Functions.def"

#define CUDA_REFUSED(Name)                                                     \
  CUresult refused##Name() __asm__(#Name);                                     \
  CUresult refused##Name() { return driver::viaRuntime(refuse, #Name); }
#include "runtime/abi/cuda/Functions.def"
