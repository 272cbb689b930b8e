// An MMA's block scales, where its instruction cannot apply them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LAYOUT_BLOCKSCALES_H
#define FORGE_PASSES_FRAGMENTS_LAYOUT_BLOCKSCALES_H

#include "passes/fragments/Emitter.h"

namespace forge {

/// Multiplies the e2m1 elements of \p Mma by their scales, exactly, and then
/// has
/// \p Multiply add their products, in some format, to some sums.
mlir::Value
multiplyScaledOperands(Emitter &E, MmaOp Mma,
                       llvm::function_ref<mlir::Value(mlir::Value, mlir::Value,
                                                      Format, mlir::Value)>
                           Multiply);

/// Wider elements times a ue8m0 fit no format. So \p Multiply sums each block
/// of two operands from zero, and its sums are scaled and added to C.
mlir::Value sumScaledBlocks(
    Emitter &E, MmaOp Mma,
    llvm::function_ref<mlir::Value(mlir::Value, mlir::Value, mlir::Value)>
        Multiply);

} // namespace forge

#endif
