// Follows the sums of a wgmma to the other wgmmas that continue them, and to
// the code that reads them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_IMPORT_PTX_MATRIX_SUMWEB_H
#define FORGE_PASSES_IMPORT_PTX_MATRIX_SUMWEB_H

#include "passes/import/ptx/matrix/WarpMatrix.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace forge::ptx {

/// Where a warpgroup's threads are together. They must all run the same wgmma
/// instructions, and so agree on a branch whose ways lead to different ones. On
/// any other they may part.
class GroupFlow {
public:
  explicit GroupFlow(llvm::Function &F);

  bool isTogetherIn(llvm::BasicBlock *Block) const {
    return !Parted.contains(Block);
  }
  /// Whether all take the same of its values.
  bool agreesOn(llvm::PHINode &Phi) const;

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;

private:
  llvm::DenseSet<llvm::BasicBlock *> Parted;
  /// For a block where they meet again, each set of blocks that they come from.
  llvm::DenseMap<llvm::BasicBlock *,
                 llvm::SmallVector<llvm::SmallVector<llvm::BasicBlock *>>>
      Joins;
};

/// Sums that only go whole from wgmma to wgmma, and start from one constant.
class SumWeb {
public:
  SumWeb(llvm::CallInst &Start, const GroupFlow &Flow);

  /// A wgmma's results, or one block's phis.
  struct Exit {
    /// As i32s.
    Words words(llvm::IRBuilderBase &B) const;

    llvm::CallInst *Call = nullptr;
    Words Phis;
    /// The other code's uses, with their places among the sums.
    llvm::SmallVector<std::pair<llvm::Use *, unsigned>> Readers;
    /// The whole warpgroup comes here before them, outside the innermost loop.
    llvm::Instruction *Place = nullptr;
  };

  llvm::SmallSetVector<llvm::CallInst *, 8> Calls;
  /// Those that other code reads.
  std::vector<Exit> Exits;
  /// Why the sums are no such web, or else empty.
  llvm::StringRef Obstacle;

private:
  void require(bool Holds, llvm::StringRef Otherwise);
  void addCall(llvm::CallInst &Call);
  /// \p User is a wgmma, or a block whose phis take \p Sum from \p From.
  void addInput(llvm::Value *User, llvm::BasicBlock *From, llvm::Value *Sum,
                unsigned Slot);
  void addDefinition(llvm::Value *Sum, unsigned Slot);
  void addUses(llvm::Value *Sum, unsigned Slot);
  void place(Exit &Out);

  const GroupFlow &Flow;
  unsigned Slots;
  /// Values with their places among the sums.
  llvm::SmallVector<std::pair<llvm::Value *, unsigned>> Pending;
  /// By their wgmma or block.
  llvm::MapVector<llvm::Value *, Exit> Groups;
  /// The one group that each such user takes, or null for the constant.
  llvm::DenseMap<std::pair<llvm::Value *, llvm::BasicBlock *>, llvm::Value *>
      Inputs;
  llvm::Constant *Initial = nullptr;
};

} // namespace forge::ptx

#endif
