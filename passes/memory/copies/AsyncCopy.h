// cp.async on LLVM IR, from lower-async-copies to finish-async-copies:
//
//   forge.async.copy(destination, source, bytes, guard)
//   forge.async.commit()
//   forge.async.wait(pending)
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_COPIES_ASYNCCOPY_H
#define FORGE_PASSES_MEMORY_COPIES_ASYNCCOPY_H

#include "dialects/Builtins.h"

namespace forge {

/// What a copy that reads nothing loads instead. A branch would make the wave
/// wait for the data.
constexpr llvm::StringLiteral ZerosName = "forge.zeros";

/// Also as lower-guarded-stores keeps it in a register.
inline bool isZeros(const llvm::Value *Address) {
  const auto *Kept = llvm::dyn_cast<llvm::CallInst>(Address);
  if (Kept && Kept->isInlineAsm() && Kept->arg_size() == 1)
    Address = Kept->getArgOperand(0);
  return Address->getName() == ZerosName;
}

inline bool isAsyncCopy(const llvm::Value &V) {
  return builtinOf(V) == Builtin::AsyncCopy;
}

/// The load that starts \p Copy.
inline llvm::LoadInst *loadSource(llvm::IRBuilderBase &B,
                                  llvm::CallInst &Copy) {
  unsigned Bytes =
      llvm::cast<llvm::ConstantInt>(Copy.getArgOperand(2))->getZExtValue();
  B.SetCurrentDebugLocation(Copy.getDebugLoc());
  return B.CreateAlignedLoad(
      llvm::FixedVectorType::get(B.getInt32Ty(), Bytes / 4),
      Copy.getArgOperand(1), llvm::Align(Bytes));
}

/// A masked store, until lower-guarded-stores.
inline llvm::Instruction *storeIf(llvm::IRBuilderBase &B, llvm::Value *Guard,
                                  llvm::Value *Data, llvm::Value *Pointer) {
  auto *Words = llvm::cast<llvm::FixedVectorType>(Data->getType());
  llvm::Align Alignment(Words->getNumElements() * 4);
  if (Guard == B.getTrue())
    return B.CreateAlignedStore(Data, Pointer, Alignment);
  return B.CreateMaskedStore(
      Data, Pointer, Alignment,
      B.CreateVectorSplat(Words->getNumElements(), Guard));
}

} // namespace forge

#endif
