// Finds where threads add a fragment's elements to sums of their own, as
// attention does with each block's product, and quantised GEMMs with each
// group's. No MMA reads such a sum, so nothing else asks for it as a fragment.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_FORM_ACCUMULATIONS_H
#define FORGE_PASSES_FRAGMENTS_FORM_ACCUMULATIONS_H

#include "dialects/MatrixOps.h"
#include "passes/analysis/ControlFlow.h"
#include "passes/analysis/Uniformity.h"

namespace forge {

/// Puts a pack and an unpack behind each such addition in a loop, and returns
/// the packs.
llvm::SmallVector<PackOp> packAccumulations(mlir::LLVM::LLVMFuncOp Function,
                                            const Uniformity &Uniform,
                                            const ControlFlow &Flow);

} // namespace forge

#endif
