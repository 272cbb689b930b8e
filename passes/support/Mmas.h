// Finds AMD's matrix instructions in LLVM IR.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_MMAS_H
#define FORGE_PASSES_SUPPORT_MMAS_H

#include "dialects/Builtins.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"

namespace forge {

inline bool isMma(const llvm::Instruction &I) {
  return builtinOf(I).isAmdMatrix();
}

inline bool hasMma(const llvm::BasicBlock &Block) {
  return llvm::any_of(Block, isMma);
}

inline bool hasMma(const llvm::Loop &L) {
  return llvm::any_of(L.blocks(), [](auto *Block) { return hasMma(*Block); });
}

inline bool hasMatrixInstructions(const llvm::Module &M) {
  return llvm::any_of(M, [](const llvm::Function &F) {
    return builtinOf(F).isAmdMatrix() && !F.use_empty();
  });
}

} // namespace forge

#endif
