// Gives up the padding of shared arrays where that lets more blocks be
// resident. Tiles of a power of two of bytes fill the LDS exactly, and padded
// ones often just miss.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_SWIZZLE_SHRINKARRAYS_H
#define FORGE_PASSES_MEMORY_SWIZZLE_SHRINKARRAYS_H

#include "passes/memory/swizzle/PartLayout.h"

namespace forge {

struct PartPlan {
  ArrayPart Part;
  /// The bytes that must stay together, or 0 if the part cannot be changed.
  unsigned Granule;
  std::optional<PartLayout> Layout;
};

using SpareBytes = llvm::MapVector<llvm::GlobalVariable *, uint32_t>;

/// Gives \p Plans, which must have every access to shared memory, layouts that
/// leave no gaps. Returns what each array then has to spare at its end, or
/// nothing if the plans are unchanged.
SpareBytes closeGaps(llvm::MutableArrayRef<PartPlan> Plans,
                     KernelAnalyses Facts);

void shrinkArrays(const SpareBytes &Spare);

} // namespace forge

#endif
