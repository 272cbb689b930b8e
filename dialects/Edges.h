// The values that branches pass to a block's arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_DIALECTS_EDGES_H
#define FORGE_DIALECTS_EDGES_H

#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace forge {

mlir::SuccessorOperands passedAlong(mlir::BlockOperand &Edge);

/// What each edge into the argument's block passes for it.
llvm::SmallVector<mlir::Value> incomingValues(mlir::BlockArgument Argument);

/// The argument that \p Operand of a branch is passed for, or null.
mlir::BlockArgument receiverOf(mlir::OpOperand &Operand);

/// Adds an argument that gets just what \p Argument does.
mlir::BlockArgument duplicateArgument(mlir::BlockArgument Argument);

/// Replaces what each edge passes for \p Argument. \p Replace may add
/// arguments.
void replaceIncoming(mlir::BlockArgument Argument,
                     llvm::function_ref<mlir::Value(mlir::Value)> Replace);

} // namespace forge

#endif
