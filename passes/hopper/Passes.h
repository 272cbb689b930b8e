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
/// If so, a copy to shared memory may still be in flight when its call returns.
bool copiesStraightToLds(const KernelConfig &Config);
void expandBulkCopies(llvm::Module &M);

} // namespace forge

#endif
