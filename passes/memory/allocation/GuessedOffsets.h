// Where in an array a pointer probably is, if nothing can be proved of it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_ALLOCATION_GUESSEDOFFSETS_H
#define FORGE_PASSES_MEMORY_ALLOCATION_GUESSEDOFFSETS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Operator.h"

namespace forge {

/// Runs the address arithmetic in one lane of the first wave. A phi is taken
/// to be the number of a stage, unless it takes larger steps. Any other input
/// is 0.
class GuessedOffsets {
public:
  GuessedOffsets(const llvm::DataLayout &Layout, unsigned Lane, unsigned Stage)
      : Layout(Layout), Lane(Lane), Stage(Stage) {}

  /// A variable's address counts as 0.
  uint32_t of(llvm::Value *V);

private:
  uint64_t lookUp(llvm::Value *V, unsigned Depth);
  uint64_t compute(llvm::Operator &Op, unsigned Depth);

  const llvm::DataLayout &Layout;
  unsigned Lane, Stage;
  llvm::DenseMap<llvm::Value *, uint64_t> Known;
};

} // namespace forge

#endif
