// The conditions that keep one value until a loop nears its end.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_LINES_STEADYSTATE_H
#define FORGE_PASSES_BACKEND_LINES_STEADYSTATE_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace forge {

/// Each with that value.
using SteadyConditions = llvm::SmallMapVector<llvm::Value *, bool, 4>;

/// Of a loop of one block: the test that ends it, and those that stop its
/// copies at the end of K. They are only expected to hold, and all of the
/// latter are \p Usable.
SteadyConditions
findSteadyConditions(const llvm::Loop &L,
                     llvm::function_ref<bool(llvm::Value *)> Usable);

} // namespace forge

#endif
