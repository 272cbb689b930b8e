// Takes the padding out from between an array's rows, and puts it at the end.
//
// Padding that suits NVIDIA's warps can leave conflicts that no XOR removes.
// Rows whose length is a power of two can always be swizzled.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_SWIZZLE_PADDING_H
#define FORGE_PASSES_MEMORY_SWIZZLE_PADDING_H

#include "passes/memory/allocation/SharedArrays.h"
#include "llvm/IR/IRBuilder.h"

namespace forge {

/// A permutation of the offsets below Size.
struct Padding {
  /// The bytes from one row to the next.
  uint32_t Pitch;
  uint32_t Size;

  /// The bytes of a row that are not padding.
  uint32_t width() const { return llvm::bit_floor(Pitch); }
  /// Once it has moved to the end.
  uint32_t startOfPadding() const;

  /// The ways in which \p Part seems to be padded.
  static std::vector<Padding> candidates(const ArrayPart &Part);

  uint32_t remove(uint32_t Offset) const;
  llvm::Value *remove(llvm::IRBuilderBase &B, llvm::Value *Offset) const;
  /// Empty unless the access provably stays clear of the padding.
  std::optional<OffsetSum> remove(const OffsetSum &Offset,
                                  llvm::ScalarEvolution &Evolution) const;
};

} // namespace forge

#endif
