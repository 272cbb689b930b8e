// The offsets in one array that a pointer can have, in each work-item.
//
// A pipeline's stages are indexed by counters that wrap, which ScalarEvolution
// cannot bound. This runs the address arithmetic for a whole block, and each
// loop until its counters repeat.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_ALLOCATION_REACHABLEOFFSETS_H
#define FORGE_PASSES_MEMORY_ALLOCATION_REACHABLEOFFSETS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/GlobalVariable.h"
#include <map>
#include <set>

namespace forge {

class ReachableOffsets {
public:
  /// Sign-extended, for each work-item. It has one entry if all are equal.
  using Table = std::vector<int64_t>;
  /// Each work-item has its entry in one of these. Poison has none, and nor
  /// has the word that discards stores.
  using Tables = std::set<Table>;

  /// Integers need no \p Array.
  ReachableOffsets(llvm::Module &M, llvm::GlobalVariable *Array,
                   const llvm::LoopInfo &Loops);

  /// Empty if they are not known. Other variables lie far below the array.
  const std::optional<Tables> &of(llvm::Value *V);
  /// The first byte that an access of \p Bytes can touch, and the one after its
  /// last. If it never runs, the second is the smaller.
  std::optional<std::pair<int64_t, int64_t>> extentOf(llvm::Value *Pointer,
                                                      unsigned Bytes);

private:
  using Result = std::optional<Tables>;
  /// The values of one loop's instructions in some of its iterations.
  struct Iteration {
    const llvm::Loop *L;
    std::map<llvm::Value *, Result> Values;
  };

  const Result &in(Iteration &Now, llvm::Value *V);
  Result compute(Iteration &Now, llvm::Value *V);
  Result computeArithmetic(Iteration &Now, llvm::Instruction &I);
  Result ifUniform(const Result &Any) const;
  /// Together they stand for all. Empty while they are being found.
  std::vector<Iteration> &iterationsOf(const llvm::Loop *L);

  const llvm::DataLayout &Layout;
  const llvm::GlobalVariable *Array, *Discarded;
  const llvm::LoopInfo &Loops;
  unsigned WorkItems, WaveSize, Depth = 0;
  std::map<const llvm::Loop *, std::vector<Iteration>> Iterations;
  std::map<llvm::Value *, Result> Anywhere;
};

} // namespace forge

#endif
