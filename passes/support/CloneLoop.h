// Two versions of a loop, and the choice between them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_CLONELOOP_H
#define FORGE_PASSES_SUPPORT_CLONELOOP_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace forge {

/// Makes a copy of \p L, which runs in its place unless \p Condition holds. The
/// loop is in simplified and LCSSA form. No analysis is updated.
inline void cloneLoopUnless(llvm::Loop &L, llvm::Value *Condition,
                            llvm::ValueToValueMapTy &Copies,
                            llvm::MDNode *Weights = nullptr) {
  using namespace llvm;
  BasicBlock *Preheader = L.getLoopPreheader();
  SmallVector<BasicBlock *> NewBlocks;
  for (BasicBlock *Block : L.blocks())
    Copies[Block] = NewBlocks.emplace_back(
        CloneBasicBlock(Block, Copies, ".copy", Block->getParent()));
  remapInstructionsInBlocks(NewBlocks, Copies);
  for (BasicBlock *Block : L.blocks())
    for (BasicBlock *Exit : successors(Block))
      if (!L.contains(Exit))
        for (PHINode &Phi : Exit->phis()) {
          Value *Old = Phi.getIncomingValueForBlock(Block);
          Value *Copy = Copies.lookup(Old);
          Phi.addIncoming(Copy ? Copy : Old, cast<BasicBlock>(Copies[Block]));
        }
  IRBuilder<>(Preheader->getTerminator())
      .CreateCondBr(Condition, L.getHeader(), NewBlocks.front(), Weights);
  Preheader->getTerminator()->eraseFromParent();
}

} // namespace forge

#endif
