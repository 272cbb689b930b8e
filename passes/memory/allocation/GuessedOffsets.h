// Where in an array a pointer probably is, if nothing can be proved of it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_ALLOCATION_GUESSEDOFFSETS_H
#define FORGE_PASSES_MEMORY_ALLOCATION_GUESSEDOFFSETS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Operator.h"

namespace forge {

/// Who computes an address, and when.
struct Occasion {
  /// The hardware's lane, and the first work-item of its wave.
  unsigned Lane = 0, Wave = 0;
  /// Of a ring, and of a loop that takes larger steps than one.
  unsigned Stage = 0, Round = 0;
};

/// Runs the address arithmetic. A phi is taken to be the number of a stage,
/// unless it takes larger steps. Any other input is 0.
class GuessedOffsets {
public:
  GuessedOffsets(const llvm::DataLayout &Layout, Occasion When)
      : Layout(Layout), When(When) {}

  /// A variable's address counts as 0.
  uint32_t of(llvm::Value *V) { return wholeOf(V); }
  uint64_t wholeOf(llvm::Value *V) { return lookUp(V, 0); }
  /// Replaces the guess for an input.
  void assume(llvm::Value *V, uint64_t Number) { Known[V] = Number; }

private:
  uint64_t lookUp(llvm::Value *V, unsigned Depth);
  uint64_t compute(llvm::Operator &Op, unsigned Depth);

  const llvm::DataLayout &Layout;
  Occasion When;
  llvm::DenseMap<llvm::Value *, uint64_t> Known;
};

} // namespace forge

#endif
