// Turns a stack slot that a pass made for itself into SSA values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_PROMOTESLOT_H
#define FORGE_PASSES_SUPPORT_PROMOTESLOT_H

#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

namespace forge {

/// Erases \p Slot, which must only be loaded and stored, as its own type. This
/// looks back from each load to the nearest stores, whereas mem2reg would walk
/// the rest of the function for every slot.
inline void promoteSlot(llvm::AllocaInst &Slot) {
  llvm::SmallVector<llvm::Instruction *> Accesses;
  for (llvm::User *U : Slot.users())
    Accesses.push_back(llvm::cast<llvm::Instruction>(U));
  llvm::SSAUpdater Updater;
  llvm::LoadAndStorePromoter(Accesses, Updater).run(Accesses);
  Slot.eraseFromParent();
}

} // namespace forge

#endif
