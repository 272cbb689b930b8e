// The bytes that any of a block's threads may touch with an instruction.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_BARRIERS_FOOTPRINTS_H
#define FORGE_PASSES_MEMORY_BARRIERS_FOOTPRINTS_H

#include "passes/memory/allocation/ReachableOffsets.h"
#include "passes/memory/barriers/GlobalAccesses.h"

namespace forge {

class Footprints {
public:
  Footprints(llvm::Function &Kernel, const llvm::LoopInfo &Loops)
      : Loops(Loops), Unwritten(findUnwrittenObjects(Kernel)) {}

  /// Whether its order may matter to another wave.
  static bool isAccess(const llvm::Instruction &I);
  /// Whether one of \p Some may write what one of \p Others touches, or the
  /// reverse.
  bool conflict(llvm::ArrayRef<llvm::Instruction *> Some,
                llvm::ArrayRef<llvm::Instruction *> Others);

private:
  struct Extent {
    /// Null for all of the LDS.
    llvm::GlobalVariable *Array = nullptr;
    int64_t Begin = INT64_MIN, End = INT64_MAX;

    bool overlaps(const Extent &Other) const;
  };

  bool touchesGlobal(llvm::Instruction &I) const;
  Extent findExtent(llvm::Instruction &I);
  Extent extentOf(llvm::Instruction &I);

  const llvm::LoopInfo &Loops;
  ObjectSet Unwritten;
  std::map<llvm::GlobalVariable *, ReachableOffsets> Offsets;
  llvm::DenseMap<llvm::Instruction *, Extent> Extents;
};

} // namespace forge

#endif
