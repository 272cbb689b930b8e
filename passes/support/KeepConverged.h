// Keeps LLVM from copying a block into the arms of a divergent branch before
// it. The lanes would then run its accesses at different times, which is wrong
// where they make them for each other. A fence alone can be copied.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_KEEPCONVERGED_H
#define FORGE_PASSES_SUPPORT_KEEPCONVERGED_H

#include "passes/support/IntBuilder.h"
#include "passes/support/OpKinds.h"

namespace forge {

/// markConvergent makes this call convergent. It becomes no instruction.
inline void keepConverged(mlir::Block &B) {
  constexpr llvm::StringLiteral Mark = "llvm.sideeffect";
  if (calleeName(&B.front()) != Mark)
    IntBuilder(&B.front()).intrinsic(Mark, nullptr);
}

} // namespace forge

#endif
