// Passes that give the lowered kernel AMD's ABI and its device-side runtime.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_PASSES_H
#define FORGE_PASSES_ABI_PASSES_H

#include "llvm/IR/Module.h"

namespace forge {

/// Runs before the warp passes, so that their rules cover the library's code.
void linkDeviceLibrary(llvm::Module &M);

void eliminateRecursion(llvm::Module &M);
/// Tells schedule-lanes which loops could keep a lane from its trap.
void markEndlessLoops(llvm::Module &M);

void lowerSpecialRegisters(llvm::Module &M);
void lowerVariables(llvm::Module &M);
void batchAtomicSums(llvm::Module &M);
void flushAtomicSums(llvm::Module &M);
void lowerAtomics(llvm::Module &M);
void lowerKernelAbi(llvm::Module &M);
void checkLeftovers(llvm::Module &M);
void checkStack(llvm::Module &M);
void fixDynamicAllocas(llvm::Module &M);
void lowerTraps(llvm::Module &M);
void propagateTraps(llvm::Module &M);
void rejoinTraps(llvm::Module &M);

} // namespace forge

#endif
