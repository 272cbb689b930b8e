// An empty assembly statement costs no instruction, and steers the back end.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_EMPTYASM_H
#define FORGE_PASSES_SUPPORT_EMPTYASM_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace forge {

/// \p V, which has whole words, in a type that a "v" constraint can hold.
inline llvm::Value *asRegisters(llvm::IRBuilderBase &B, llvm::Value *V) {
  unsigned Words = V->getType()->getPrimitiveSizeInBits() / 32;
  llvm::Type *Word = B.getInt32Ty();
  return B.CreateBitCast(V, Words > 1 ? llvm::FixedVectorType::get(Word, Words)
                                      : Word);
}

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

/// A 32-bit zero that LLVM cannot see. It is in a scalar register, so that what
/// is uniform stays so.
inline llvm::Value *createHiddenZero(llvm::IRBuilderBase &B) {
  return createEmptyAsm(B, B.getInt32Ty(), "=s,0", B.getInt32(0));
}

/// \p Words again, which LLVM can neither see through nor move past a side
/// effect.
inline llvm::Value *createOrderedAsm(llvm::IRBuilderBase &B,
                                     llvm::Value *Words) {
  llvm::Type *T = Words->getType();
  llvm::CallInst *Call =
      B.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(T, T, false),
                                        "", "=v,0", /*hasSideEffects=*/true),
                   Words);
  Call->setMemoryEffects(llvm::MemoryEffects::inaccessibleMemOnly());
  Call->setDoesNotThrow();
  return Call;
}

} // namespace forge

#endif
