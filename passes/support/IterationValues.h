// Computes a loop's values ahead of the iteration that they belong to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_ITERATIONVALUES_H
#define FORGE_PASSES_SUPPORT_ITERATIONVALUES_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"

namespace forge {

/// The loop is in simplified form. Each call emits its own copy of the
/// arithmetic, for early-cse to merge.
class IterationValues {
public:
  enum Iteration { First, Current, Next };

  explicit IterationValues(const llvm::Loop &L) : L(L) {}

  /// Whether arithmetic that cannot fault gives \p V from invariants and from
  /// what the header received.
  bool canCompute(llvm::Value *V, Iteration Of);
  /// For the First, \p B is in the preheader, and else anywhere in the loop.
  /// The Next may be one that never runs, in which a value is arbitrary.
  llvm::Value *compute(llvm::IRBuilderBase &B, llvm::Value *V, Iteration Of);

private:
  using Key = std::pair<llvm::Value *, unsigned>;
  using Copies = llvm::DenseMap<Key, llvm::Value *>;

  llvm::Value *copy(llvm::IRBuilderBase &B, llvm::Value *V, Iteration Of,
                    Copies &Made);

  const llvm::Loop &L;
  llvm::DenseMap<Key, bool> Computable;
};

} // namespace forge

#endif
