// NVIDIA's matrix operations while they are calls in LLVM IR.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_RAISE_MATRIXCALLS_H
#define FORGE_PASSES_FRAGMENTS_RAISE_MATRIXCALLS_H

#include "passes/fragments/raise/NvidiaOperations.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace forge {

inline std::optional<NvidiaOperation>
matrixOperationOf(const llvm::Instruction &I) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  std::optional<llvm::StringRef> Opcode =
      Call ? matrixOpcodeOf(Call->getCalledOperand()->getName()) : std::nullopt;
  return Opcode ? llvm::expectedToOptional(parseNvidiaOperation(*Opcode))
                : std::nullopt;
}

/// Without this, LLVM cannot count the iterations of their loops. Returns
/// whether there are any.
inline bool letMatrixOperationsReturn(llvm::Module &M) {
  bool Found = false;
  for (llvm::Function &F : M)
    if (matrixOpcodeOf(F.getName())) {
      F.setWillReturn();
      Found = true;
    }
  return Found;
}

} // namespace forge

#endif
