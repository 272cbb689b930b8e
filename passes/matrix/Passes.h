// The passes of this folder.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MATRIX_PASSES_H
#define FORGE_PASSES_MATRIX_PASSES_H

#include "mlir/Pass/Pass.h"
#include "llvm/IR/Module.h"

namespace forge {

#define GEN_PASS_DECL
#include "passes/matrix/Passes.h.inc"

void resolveMatrixPointers(llvm::Module &M);
void unrollProducts(llvm::Module &M);
void steerBackEnd(llvm::Module &M);
void keepSkips(llvm::Module &M);

} // namespace forge

#endif
