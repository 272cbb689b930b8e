// What a kernel's source tells of it, for queries that must compile nothing.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_JIT_OUTLINE_H
#define FORGE_RUNTIME_CORE_JIT_OUTLINE_H

#include "runtime/core/jit/Source.h"

namespace forge {

struct KernelOutline {
  /// Compiling may drop some that are never read, and add Forge's own words.
  uint64_t DeclaredSharedBytes = 0;
  /// It reads threadIdx.y but not z, so its blocks probably have several rows.
  /// Code that reads all three is written for any shape.
  bool HasRows = false;
  bool HasDynamicShared = false;
  /// It has warp operations, MMAs or volatile accesses. Such code is much
  /// slower unless it knows which threads form a warp, and so its block's
  /// shape.
  bool WorksByWarps = false;
};

llvm::Expected<KernelOutline> outlineKernel(const Source &Input,
                                            llvm::StringRef Kernel);

} // namespace forge

#endif
