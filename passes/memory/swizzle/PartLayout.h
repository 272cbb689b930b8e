// A new layout for part of a shared array: its choice, and the addresses in it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_SWIZZLE_PARTLAYOUT_H
#define FORGE_PASSES_MEMORY_SWIZZLE_PARTLAYOUT_H

#include "passes/memory/allocation/ReachableOffsets.h"
#include "passes/memory/swizzle/AddressBuilder.h"
#include "passes/memory/swizzle/Padding.h"
#include "passes/memory/swizzle/Swizzle.h"

namespace forge {

struct KernelAnalyses {
  const Target &Gpu;
  const llvm::LoopInfo &Loops;
  llvm::ScalarEvolution &Evolution;
  SharedAddresses &Addresses;
  ReachableOffsets &Reachable;
};

/// A permutation of the part's offsets: first the one, then the other.
struct PartLayout {
  std::optional<Padding> Unpadded;
  SwizzleChoice Swizzled;
  /// Where in the array the part goes.
  uint32_t Start;

  /// Keeps at least \p Granule bytes together. Empty if the present layout is
  /// about as good as any.
  static std::optional<PartLayout>
  choose(const ArrayPart &Part, unsigned Granule, KernelAnalyses Facts);
  /// The best one that takes out \p Unpadded, however little that gains.
  static PartLayout without(std::optional<Padding> Unpadded,
                            const ArrayPart &Part, unsigned Granule,
                            KernelAnalyses Facts);

  /// Where the byte is that lay \p Extra bytes into \p Access.
  llvm::Value *pointerFor(const ArrayPart &Part, const SharedAccess &Access,
                          uint32_t Extra, KernelAnalyses Facts) const;
};

/// One that no access can reach, and that costs nothing to take out.
std::optional<Padding> findUnusedPadding(const ArrayPart &Part,
                                         KernelAnalyses Facts);

} // namespace forge

#endif
