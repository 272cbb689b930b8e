// Tells which loops may never end. A trap ends every thread under CUDA, so it
// must be able to interrupt those.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_ENDLESSLOOPS_H
#define FORGE_PASSES_ABI_ENDLESSLOOPS_H

#include "passes/support/Traps.h"
#include "llvm/Analysis/LoopInfo.h"

namespace forge {

class LLVMPasses;

/// Whether \p F is the program's own code, and not the device library's.
bool canBeInterrupted(const llvm::Function &F);

bool hasTrap(const llvm::Module &M);

/// What C++'s forward progress guarantee lets a thread do for ever, or a call
/// that may do so.
bool isObservable(const llvm::Instruction &I);

bool contains(const llvm::Loop &L,
              llvm::function_ref<bool(const llvm::Instruction &)> IsWanted);

LoopEnd howLoopEnds(const llvm::Loop &L, LLVMPasses &Analyses);

} // namespace forge

#endif
