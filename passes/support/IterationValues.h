// Computes a loop's values ahead of the iteration that they belong to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_ITERATIONVALUES_H
#define FORGE_PASSES_SUPPORT_ITERATIONVALUES_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"

namespace forge {

/// What the phis behind a loop's header receive, on one path through it.
using PathJoins = llvm::DenseMap<llvm::Value *, llvm::Value *>;

/// Copies the instructions of a loop with one latch for successive iterations,
/// each when it is first asked for.
class IterationCopier {
public:
  /// \p Start gives what each phi of the header holds in iteration 0.
  IterationCopier(const llvm::Loop &L, const PathJoins &Joins,
                  llvm::IRBuilderBase &B,
                  std::function<llvm::Value *(llvm::PHINode &)> Start)
      : L(L), Joins(Joins), B(B), Start(std::move(Start)) {}

  llvm::Value *at(unsigned Iteration, llvm::Value *V);
  void assume(unsigned Iteration, llvm::Value *V, llvm::Value *Known) {
    Copies[{V, Iteration}] = Known;
  }

private:
  const llvm::Loop &L;
  const PathJoins &Joins;
  llvm::IRBuilderBase &B;
  std::function<llvm::Value *(llvm::PHINode &)> Start;
  llvm::DenseMap<std::pair<llvm::Value *, unsigned>, llvm::Value *> Copies;
};

/// The loop is in simplified form. Each call emits its own copy of the
/// arithmetic, for early-cse to merge.
class IterationValues {
public:
  /// Or any greater number of iterations after the current one.
  enum : int { First = -1, Current, Next };

  explicit IterationValues(const llvm::Loop &L, PathJoins Joins = PathJoins())
      : L(L), Joins(std::move(Joins)) {}

  /// Whether arithmetic that cannot fault gives \p V from invariants and from
  /// what the header received.
  bool canCompute(llvm::Value *V, int Of);
  /// For the First, \p B is in the preheader, and else anywhere in the loop.
  /// A later one may never run, and a value is then arbitrary.
  llvm::Value *compute(llvm::IRBuilderBase &B, llvm::Value *V, int Of) const;

private:
  const llvm::Loop &L;
  PathJoins Joins;
  llvm::DenseMap<std::pair<llvm::Value *, int>, bool> Computable;
};

} // namespace forge

#endif
