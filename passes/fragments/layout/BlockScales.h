// An MMA's block scales, where its instruction cannot apply them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LAYOUT_BLOCKSCALES_H
#define FORGE_PASSES_FRAGMENTS_LAYOUT_BLOCKSCALES_H

#include "passes/fragments/Emitter.h"

namespace forge {

/// The e2m1 elements of \p Operand times their ue4m3 \p Scales, which are exact
/// as halves.
mlir::Value scaledToHalves(Emitter &E, mlir::Value Operand, GatherOp Scales);

/// A ue8m0 has too wide a range to be applied before the MMA. So \p Multiply
/// sums each block of two operands from zero, and its sums are scaled and added
/// to C.
mlir::Value sumScaledBlocks(
    Emitter &E, MmaOp Mma,
    llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> Multiply);

} // namespace forge

#endif
