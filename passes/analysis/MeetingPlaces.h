// Where a pass may add an op for which the whole warp must meet.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ANALYSIS_MEETINGPLACES_H
#define FORGE_PASSES_ANALYSIS_MEETINGPLACES_H

#include "passes/analysis/Uniformity.h"

namespace forge {

/// Control flow may rejoin where lanes cannot: some may have to go on, to the
/// store that the others are waiting for. A meeting there would never end.
class MeetingPlaces {
public:
  explicit MeetingPlaces(const Uniformity &Uniform);

  /// Also true of blocks that were made after the analysis.
  bool allows(mlir::Block *B) const { return !Parted.contains(B); }

private:
  llvm::DenseSet<mlir::Block *> Parted;
};

} // namespace forge

#endif
