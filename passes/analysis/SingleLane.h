// The branches that at most one lane of a warp takes, as after elect.sync.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ANALYSIS_SINGLELANE_H
#define FORGE_PASSES_ANALYSIS_SINGLELANE_H

#include "passes/analysis/GroupUniformity.h"
#include "llvm/ADT/SetVector.h"

namespace forge {

struct SingleLaneRegion {
  mlir::LLVM::CondBrOp Branch;
  /// The successor by which the lane enters.
  unsigned Side;
  /// Those that the edge dominates, in topological order.
  llvm::SetVector<mlir::Block *> Blocks;
};

/// The outermost only.
llvm::SmallVector<SingleLaneRegion>
findSingleLaneRegions(const GroupUniformity &Warp);

} // namespace forge

#endif
