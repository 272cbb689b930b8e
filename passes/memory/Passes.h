// The passes of this folder.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_PASSES_H
#define FORGE_PASSES_MEMORY_PASSES_H

#include "mlir/Pass/Pass.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/IR/Module.h"

namespace forge {

#define GEN_PASS_DECL
#include "passes/memory/Passes.h.inc"

void dropBarriers(llvm::Module &M);
void narrowBarriers(llvm::Module &M);
/// Whether overlapAsyncCopies has anything to move.
bool hasAsyncCopies(const llvm::Module &M);
void overlapAsyncCopies(llvm::Module &M);
void finishAsyncCopies(llvm::Module &M);
bool hasLoadsToPrefetch(llvm::Module &M);
void prefetchLoads(llvm::Module &M);
void lowerGuardedStores(llvm::Module &M);
void batchCopies(llvm::Module &M);
void foldLaneAddresses(llvm::Module &M);
void swizzleSharedMemory(llvm::Module &M);
/// Whether the launch's shared memory is known not to fit in the LDS.
bool overflowsLds(llvm::Module &M);
/// What spill-shared-memory does to a kernel that runs in clusters.
void distributeSharedMemory(llvm::Module &M);
void spillSharedMemory(llvm::Module &M);
/// Of each block, after that step.
unsigned workspaceBytes(const KernelConfig &Config);
void placeOwnWords(llvm::Module &M);

} // namespace forge

#endif
