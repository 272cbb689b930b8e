// How a loop's global loads use the cache lines that they touch. It is a guess,
// from running one wave's address arithmetic on likely sizes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_LINES_LINEUSE_H
#define FORGE_PASSES_BACKEND_LINES_LINEUSE_H

#include "passes/backend/lines/SteadyState.h"
#include "passes/target/Targets.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Instructions.h"

namespace forge {

/// Of the first-level cache, which fetches no less.
inline unsigned lineBytes(const Target &Gpu) {
  return Gpu.Generation & (CDNA1 | CDNA2) ? 64 : 128;
}

struct LineUse {
  llvm::LoadInst *Load;
  /// What it reads unless it is a copy that fills with zeros.
  llvm::Value *Address;
  /// Those that a wave touches, but for the lines of the loads before it.
  unsigned Lines;
  /// How many successive iterations read from each.
  unsigned Iterations;
};

using GuessedParameters = llvm::SmallVector<std::pair<llvm::Value *, uint64_t>>;

/// Those of a launch whose sizes are large, round and unrelated, and whose
/// arrays lie apart.
GuessedParameters guessParameters(llvm::Function &Kernel);

/// In the launch's first block.
llvm::SmallVector<LineUse> guessLineUses(const llvm::Loop &L,
                                         const SteadyState &Steady,
                                         const GuessedParameters &Parameters,
                                         const Target &Gpu,
                                         llvm::ScalarEvolution &Evolution);

} // namespace forge

#endif
