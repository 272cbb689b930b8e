// The loads and stores of fragments, behind one interface.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LAYOUT_ACCESS_H
#define FORGE_PASSES_FRAGMENTS_LAYOUT_ACCESS_H

#include "dialects/MatrixOps.h"
#include "passes/analysis/lanes/ThreadTable.h"
#include "passes/kernel/KernelConfig.h"

namespace forge {

/// What a load or store's speed depends on, besides its layout.
struct AccessPattern {
  unsigned ElementBits;
  /// Neighbours in memory are neighbours in a column of the fragment.
  bool ColumnMajor;
  /// The most elements that one instruction can move.
  unsigned LongestRun;
  bool Shared, IsStore;
  /// The bytes between rows of memory, or 0 if unknown or given by the lanes.
  int64_t StrideBytes;
  /// For an ldmatrix, where each row of each tile is likely to lie, from the
  /// first. Empty if that is not known.
  std::vector<uint32_t> TileRowOffsets = {};
  unsigned TilesAcross = 0;

  /// Empty if \p Op is no fragment load or store.
  static std::optional<AccessPattern> of(mlir::Operation *Op);

  void guessRowOffsets(LdMatrixOp Load, ThreadTables<mlir::Value> &Addresses);

  /// Whether the GPU has an LDS read that transposes such elements.
  bool canTranspose(const KernelConfig &Config) const;

  auto operator<=>(const AccessPattern &) const = default;
};

/// The instructions that one load or store becomes, in one layout.
struct AccessPlan {
  AccessPlan(const AccessPattern &Access, const LinearLayout &Layout,
             const KernelConfig &Config);

  /// The register bits that one instruction covers, and those that count the
  /// instructions.
  llvm::SmallVector<Coord> Within, Between;
  /// The element whose address each lane gives the first instruction.
  llvm::SmallVector<Coord, 64> Starts;
  bool Transposes = false;
  /// What one lane moves with one instruction.
  unsigned Bits;

  unsigned count() const { return 1U << Between.size(); }
};

/// In the units of ConversionPlan::Cost.
unsigned accessCost(const AccessPattern &Access, const LinearLayout &Layout,
                    const KernelConfig &Config);

} // namespace forge

#endif
