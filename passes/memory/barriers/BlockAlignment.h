// Whether all of a block's waves go through the same barriers, in LLVM IR after
// the optimiser. LLVM's own uniformity is only that of one wave.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_BARRIERS_BLOCKALIGNMENT_H
#define FORGE_PASSES_MEMORY_BARRIERS_BLOCKALIGNMENT_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/PostDominators.h"

namespace forge {

/// For a block, its successors by which some threads may leave the others,
/// never to reach a barrier again.
using EarlyExits = llvm::DenseMap<llvm::BasicBlock *,
                                  llvm::SmallVector<llvm::BasicBlock *, 1>>;

/// Empty if two threads may meet at different barriers, or in different
/// iterations. With \p Until, only up to their last run of that block.
std::optional<EarlyExits>
alignBarriers(llvm::Function &Kernel,
              const llvm::PostDominatorTree &PostDominators,
              llvm::BasicBlock *Until = nullptr);

/// Whether a thread that leaves so may first write to global memory. The
/// others' next barrier waits for that.
bool exitsPublish(const EarlyExits &Exits);

} // namespace forge

#endif
