// A warpgroup's MMA, and how each of its four warps computes a part of it with
// ldmatrix and mma.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_IMPORT_PTX_MATRIX_GROUPMMA_H
#define FORGE_PASSES_IMPORT_PTX_MATRIX_GROUPMMA_H

#include "passes/import/ptx/matrix/WarpMatrix.h"

namespace forge::ptx {

/// No swizzle repeats later.
constexpr uint32_t PatternBytes = 1024;

struct GroupMma {
  /// Whether retile-wgmma could give its warps other parts.
  bool canBeRetiled() const;
  /// A call that stands for it until split-wgmma.
  Words defer(llvm::IRBuilderBase &B) const;
  static GroupMma ofDeferred(llvm::CallInst &Call);
  /// \p Thread is the number in the block.
  Words expand(llvm::IRBuilderBase &B, llvm::Value *Thread) const;

  /// The first operands of such a call. The sums follow.
  enum Operand : uint8_t {
    WaysOperand,
    AccumulatesOperand,
    AOperand,
    BOperand,
    FirstSum
  };

  MmaTypes Types;
  unsigned N = 0;
  /// So many warps share their rows, and divide the columns. Part p of warp w's
  /// sums then has the rows of warp w ^ p, and the columns of part w % Ways.
  unsigned Ways = 1;
  bool Negates = false, TransposesA = false, TransposesB = false;
  /// The descriptors. Without one for A, its registers.
  llvm::Value *OfA = nullptr, *OfB = nullptr;
  Words A, Sums;
  llvm::Value *Accumulates = nullptr;
  /// One if A is sparse.
  llvm::SmallVector<Supplied, 1> Metadata;
};

} // namespace forge::ptx

#endif
