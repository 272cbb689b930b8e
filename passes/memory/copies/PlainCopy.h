// Copies to shared memory that are a load and a store.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_COPIES_PLAINCOPY_H
#define FORGE_PASSES_MEMORY_COPIES_PLAINCOPY_H

#include "passes/memory/allocation/SharedArrays.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

namespace forge {

/// Whether \p Load goes only to shared memory, either as it is or unpacked by a
/// little arithmetic, and all of that \p IsNear.
inline bool
isOnlyStored(const llvm::Instruction &Load,
             llvm::function_ref<bool(const llvm::Instruction &)> IsNear) {
  using namespace llvm;
  using namespace PatternMatch;
  constexpr size_t MostSteps = 64;
  SmallSetVector<const Instruction *, 8> Derived;
  Derived.insert(&Load);
  for (size_t I = 0; I < Derived.size(); ++I)
    for (const Use &U : Derived[I]->uses()) {
      const auto &User = *cast<Instruction>(U.getUser());
      if (!IsNear(User) || I == MostSteps)
        return false;
      if ((isa<StoreInst>(User) ||
           match(&User, m_Intrinsic<Intrinsic::masked_store>())) &&
          !User.isVolatile() && !User.isAtomic() && U.getOperandNo() == 0 &&
          isSharedPointer(User.getOperand(1)))
        continue;
      if (User.mayReadFromMemory() || !isSafeToSpeculativelyExecute(&User))
        return false;
      Derived.insert(&User);
    }
  return true;
}

} // namespace forge

#endif
