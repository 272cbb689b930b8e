// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_LDSPOLLS_H
#define FORGE_PASSES_SUPPORT_LDSPOLLS_H

#include "llvm/IR/Instructions.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace forge {

/// As the wait of every software barrier does.
inline bool pollsLds(const llvm::Instruction &I) {
  auto *Poll = llvm::dyn_cast<llvm::LoadInst>(&I);
  return Poll && Poll->isAtomic() &&
         Poll->getPointerAddressSpace() == llvm::AMDGPUAS::LOCAL_ADDRESS;
}

} // namespace forge

#endif
