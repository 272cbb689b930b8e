// The branches in which one thread of a warp, its leader, starts bulk copies.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_HOPPER_LEADERS_H
#define FORGE_PASSES_HOPPER_LEADERS_H

#include "passes/analysis/SingleLane.h"
#include "passes/support/WaveBuilder.h"

namespace forge {

bool isBulkCopy(mlir::Operation *Op);
bool isArrival(mlir::Operation *Op);
bool isCopyWait(mlir::Operation *Op);
bool hasBulkCopies(mlir::LLVM::LLVMFuncOp Function);

/// Whether the leader does nothing in there that involves another lane.
bool worksAlone(const SingleLaneRegion &Region);

/// The regions that start copies, and in which the leader works alone.
llvm::SmallVector<SingleLaneRegion> findLeaders(const GroupUniformity &Warp);

/// Puts a block on the edge, which takes over what the edge passes.
mlir::Block *splitEdge(mlir::BlockOperand &Edge);

/// Gives each way out a block of its own, outside the region, and returns their
/// terminators. A return is a way out, but a trap is none.
llvm::SmallVector<mlir::LLVM::BrOp> splitExits(const SingleLaneRegion &Region);

/// Whether the lane enters the region.
mlir::Value buildIsLeader(WaveBuilder &B, const SingleLaneRegion &Region);

} // namespace forge

#endif
