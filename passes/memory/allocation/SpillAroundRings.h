// Spilling for accesses whose range no analysis finds, as those through the
// descriptors of wgmma. A guess of where they lie decides which bytes leave the
// LDS. Each run of them then gets a version for either side, behind a check.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_ALLOCATION_SPILLAROUNDRINGS_H
#define FORGE_PASSES_MEMORY_ALLOCATION_SPILLAROUNDRINGS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/GlobalVariable.h"

namespace forge {

/// The bytes of the dynamic array that are in the workspace. In the LDS, those
/// that follow close the gap.
struct SpilledRange {
  unsigned Begin, End;

  unsigned size() const { return End - Begin; }
};

/// \p IsUnknown tells the pointers that may reach any byte. Gives nothing, and
/// changes nothing, unless a loop of MMAs has a run of those.
std::optional<SpilledRange>
spillAroundRings(llvm::GlobalVariable &Array, unsigned MostResident,
                 const llvm::LoopInfo &Loops,
                 llvm::function_ref<bool(llvm::Use &)> IsUnknown);

/// Where that has proved an access to be. One in the LDS has its final address.
enum class CheckedSide { Unchecked, Lds, Workspace };
CheckedSide checkedSide(const llvm::Instruction &Access);

/// Gives each statement with LdsAddressAttribute its value.
void resolveLdsAddresses(llvm::GlobalVariable &Array, SpilledRange Spilled);

} // namespace forge

#endif
