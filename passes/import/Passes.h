// Passes that bring NVVM IR from any front end into one plain form: a single
// function for AMDGPU, with its values in registers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_IMPORT_PASSES_H
#define FORGE_PASSES_IMPORT_PASSES_H

#include "llvm/IR/Module.h"

namespace forge {

/// The 80 of sm_80, if \p F says what it was compiled for. Until retarget.
std::optional<unsigned> getCapability(const llvm::Function &F);

void markConvergent(llvm::Module &M);
void stripAnnotations(llvm::Module &M);
void clampArithmetic(llvm::Module &M);
void prepareGlobals(llvm::Module &M);
void lowerParameters(llvm::Module &M);
void inlineCalls(llvm::Module &M);
void upgradeIntrinsics(llvm::Module &M);
void lowerFunctionPointers(llvm::Module &M);

void lowerExits(llvm::Module &M);
void lowerClusters(llvm::Module &M);
void lowerIds(llvm::Module &M);
void freezeLayout(llvm::Module &M);
void retarget(llvm::Module &M);
void simplify(llvm::Module &M);
void unrollLoops(llvm::Module &M);
void retileWgmma(llvm::Module &M);
void splitWgmma(llvm::Module &M);
void unswitchGuards(llvm::Module &M);
void chooseFusedProducts(llvm::Module &M);
void joinSplitPhis(llvm::Module &M);
void splitAggregates(llvm::Module &M);
void flushPassedFloats(llvm::Module &M);
void lowerInlinePtx(llvm::Module &M);
void lowerNvvmIntrinsics(llvm::Module &M);
void lowerLibdevice(llvm::Module &M);
void recoverSharedPointers(llvm::Module &M);
void linkMath(llvm::Module &M);
void fixIrreducibleFlow(llvm::Module &M);
bool isIrreducible(llvm::Function &F);
void expandSmallCopies(llvm::Module &M);

} // namespace forge

#endif
