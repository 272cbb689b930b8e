// A barrier does not wait for a wave that has trapped, so the other waves pass
// it and may read what that wave never wrote. This finds where they must stop,
// to store nothing and to follow no stray address. The same goes for a wave
// that starts behind a trap.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_BARRIERRISKS_H
#define FORGE_PASSES_ABI_BARRIERRISKS_H

#include "llvm/Analysis/LoopInfo.h"

namespace forge {

/// The instructions before which a wave must check for a trap. A loop that only
/// reads global memory, at addresses that it computes, gets none.
llvm::SmallVector<llvm::Instruction *>
findRisksAfterBarriers(llvm::Function &F, const llvm::LoopInfo &Loops);

/// How far all lanes can go from \p Start with no loop, and no effect outside
/// their block.
llvm::Instruction *findFirstRisk(llvm::Instruction &Start);

} // namespace forge

#endif
