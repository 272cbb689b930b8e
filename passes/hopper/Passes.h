// The passes of this folder.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_HOPPER_PASSES_H
#define FORGE_PASSES_HOPPER_PASSES_H

#include "mlir/Pass/Pass.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/IR/Module.h"

namespace forge {

#define GEN_PASS_DECL
#include "passes/hopper/Passes.h.inc"

void specialiseTensorCopies(llvm::Module &M);
/// What a lane can load straight into the LDS. Unless that is 0, a copy to
/// shared memory may still be in flight when its call returns.
unsigned directCopyBytes(const KernelConfig &Config);
/// Whether some shared memory is likely to be in global memory.
inline bool exceedsLds(const KernelConfig &Config) {
  return Config.DynamicSharedBytes > Config.Gpu->LdsBytes;
}
void expandBulkCopies(llvm::Module &M);

} // namespace forge

#endif
