// The passes of this folder.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_PASSES_H
#define FORGE_PASSES_FRAGMENTS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "llvm/IR/Module.h"

namespace forge {

#define GEN_PASS_DECL
#include "passes/fragments/Passes.h.inc"

void resolveMatrixPointers(llvm::Module &M);
void versionSaturation(llvm::Module &M);
void unrollProducts(llvm::Module &M);

} // namespace forge

#endif
