// Rewrites a stretch of code as a loop that schedules each lane on its own.
//
// Each lane carries the number of the yield point that it has reached. In each
// iteration the lanes that may go on run up to their next one, and then all
// reconverge. No path between two yield points can wait, so no lane can hold up
// another.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_WAVES_PROGRESS_DISPATCHER_H
#define FORGE_PASSES_WAVES_PROGRESS_DISPATCHER_H

#include "dialects/MemoryOps.h"

namespace forge {

/// Code with one entry and one exit, apart from threads that end inside.
struct ScheduledRegion {
  /// The first op inside, a terminator, and the first op after.
  mlir::Operation *Begin, *End;
  /// Whether the unconditional calls can pair with others too.
  bool OutOfStep;
  /// End is the kernel's return, which other code reaches too.
  bool SharesEnd = false;
  /// Ops that wait for other lanes, in program order: those that only some of
  /// the warp reaches, and those that all of it does.
  llvm::SmallVector<mlir::Operation *> Conditional, Unconditional;
  /// The back edges of the loops that wait, or that contain a yield point,
  /// and the ways to a shared end.
  llvm::SmallVector<mlir::BlockOperand *> Edges;
  llvm::SmallVector<WaitOp, 1> Waits;
};

/// Returns the branch that enters the loop. Values that live across a yield
/// point then need repairDominance.
mlir::Operation *buildDispatcher(const ScheduledRegion &Region);

/// Replaces \p Wait with a loop that polls, and returns its back edge.
mlir::BlockOperand &expandWait(WaitOp Wait);

} // namespace forge

#endif
