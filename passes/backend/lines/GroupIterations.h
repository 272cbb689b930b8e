// Gives a loop a second version for its steady state, in which the iterations
// that share cache lines are one, and load together.
//
//   loop: while p[i] and p[i + 1] share a line, and neither is the last:
//           x = load p[i]; y = load p[i + 1]; use x; use y; i += 2
//         x = load p[i]; use x; i += 1
//
// Nothing is loaded that the kernel would not load.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_LINES_GROUPITERATIONS_H
#define FORGE_PASSES_BACKEND_LINES_GROUPITERATIONS_H

#include "passes/backend/lines/LineUse.h"
#include "passes/backend/lines/SteadyState.h"

namespace forge {

struct Grouping {
  /// It checks up to three groups ahead.
  static constexpr unsigned MostIterations = SteadyState::Horizon / 3;

  llvm::Loop *L;
  SteadyState Steady;
  /// The iterations that become one.
  unsigned Count;
  /// Their addresses are known for twice as many, and their memory does not
  /// change.
  llvm::SmallVector<LineUse> Uses;
  /// Their memory may still change in the loop's first iteration.
  bool RunsFirstAlone = true;
};

/// No analysis is updated.
void groupIterations(const Grouping &Chosen);

} // namespace forge

#endif
