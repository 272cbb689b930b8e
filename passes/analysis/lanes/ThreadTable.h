// What an integer is in each thread of a block, computed at compile time.
//
// That is exact for the bits that follow from the thread's number alone. The
// rest is guessed, which is enough to foresee bank conflicts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ANALYSIS_LANES_THREADTABLE_H
#define FORGE_PASSES_ANALYSIS_LANES_THREADTABLE_H

#include "passes/analysis/lanes/Expression.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/Support/KnownBits.h"
#include <unordered_map>

namespace forge {

struct ValueHash {
  template <typename ValueT>
  size_t operator()(ValueT V) const {
    return llvm::DenseMapInfo<ValueT>::getHashValue(V);
  }
};

struct ThreadTable {
  /// Zero-extended. A power of two of them, which repeat over the block.
  std::vector<uint64_t> Entries = {0};
  uint64_t GuessedBits = ~0ULL;

  bool isExact() const { return !GuessedBits; }
  uint64_t operator[](unsigned Thread) const {
    return Entries[Thread & (Entries.size() - 1)];
  }
};

/// Unlike a DenseMap's, its entries stay where they are.
template <typename ValueT, typename Result>
using ValueCache = std::unordered_map<ValueT, Result, ValueHash>;

/// No value that it was asked about may be erased while it is in use.
template <typename ValueT>
class ThreadTables {
public:
  /// What to take for a phi, and all its values if it is no loop's.
  struct PhiGuess {
    ValueT Likeliest;
    llvm::SmallVector<ValueT, 2> All;
  };

  ThreadTables(unsigned Threads, unsigned WaveSize,
               std::function<PhiGuess(ValueT)> GuessPhi = nullptr)
      : Threads(Threads), WaveSize(WaveSize), GuessPhi(std::move(GuessPhi)) {}

  /// A pointer counts as its offset in its array. At most \p Budget new values
  /// are looked into.
  const ThreadTable &table(ValueT V, int Budget = 256) {
    return lookUp(V, Budget);
  }

  /// The most that a block has.
  const unsigned Threads;

private:
  const ThreadTable &lookUp(ValueT V, int &Budget);
  ThreadTable compute(ValueT V, int &Budget);
  ThreadTable computePhi(const PhiGuess &Guess, int &Budget);

  unsigned WaveSize;
  std::function<PhiGuess(ValueT)> GuessPhi;
  ValueCache<ValueT, ThreadTable> Tables;
};

/// For each lane, the bits of integer \p V that are the same in every warp.
std::array<llvm::KnownBits, WarpSize> knownInEachLane(mlir::Value V);

} // namespace forge

#endif
