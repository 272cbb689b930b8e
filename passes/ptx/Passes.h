// The passes of this folder.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_PTX_PASSES_H
#define FORGE_PASSES_PTX_PASSES_H

#include "llvm/IR/Module.h"

namespace forge {

void flushPassedFloats(llvm::Module &M);
void lowerInlinePtx(llvm::Module &M);
void lowerNvvmIntrinsics(llvm::Module &M);
void lowerLibdevice(llvm::Module &M);
void recoverSharedPointers(llvm::Module &M);
void linkMath(llvm::Module &M);
void flushAtomicSums(llvm::Module &M);
void switchDenormalMode(llvm::Module &M);
void keepNegativeZeros(llvm::Module &M);

} // namespace forge

#endif
