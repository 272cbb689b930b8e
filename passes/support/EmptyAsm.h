// An empty assembly statement costs no instruction, and steers the back end.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_EMPTYASM_H
#define FORGE_PASSES_SUPPORT_EMPTYASM_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace forge {

/// One without a result stays where it is. Neither touches the kernel's memory.
inline llvm::CallInst *createEmptyAsm(llvm::IRBuilderBase &B,
                                      llvm::Type *Result,
                                      llvm::StringRef Constraints,
                                      llvm::ArrayRef<llvm::Value *> Operands) {
  auto Types = llvm::map_to_vector(Operands,
                                   [](llvm::Value *V) { return V->getType(); });
  llvm::CallInst *Call = B.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(Result, Types, false), "",
                           Constraints, /*hasSideEffects=*/Result->isVoidTy()),
      Operands);
  Call->setMemoryEffects(Result->isVoidTy()
                             ? llvm::MemoryEffects::inaccessibleMemOnly()
                             : llvm::MemoryEffects::none());
  Call->setDoesNotThrow();
  return Call;
}

} // namespace forge

#endif
