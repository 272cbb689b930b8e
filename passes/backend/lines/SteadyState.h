// What a loop does in all iterations but a few at its start and its end. It is
// a guess, which the code that counts on it has to test.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_LINES_STEADYSTATE_H
#define FORGE_PASSES_BACKEND_LINES_STEADYSTATE_H

#include "passes/support/IterationValues.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/UniformityAnalysis.h"

namespace forge {

struct SteadyState {
  /// The most iterations for which its conditions are known ahead.
  static constexpr unsigned Horizon = 12;

  /// Empty unless \p L is a simplified innermost loop, and each branch on its
  /// likely path is uniform and known ahead.
  static std::optional<SteadyState> of(const llvm::Loop &L,
                                       const llvm::UniformityInfo &Uniformity);

  /// Of one iteration, in order, without phis and branches.
  llvm::SmallVector<llvm::Instruction *> Instructions;
  PathJoins Joins;
  /// Those of the branches, and those that stop copies at the end of K.
  llvm::SmallMapVector<llvm::Value *, bool, 4> Conditions;
};

} // namespace forge

#endif
