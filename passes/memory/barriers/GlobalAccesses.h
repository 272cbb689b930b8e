// Which global accesses a barrier may have to order.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_MEMORY_BARRIERS_GLOBALACCESSES_H
#define FORGE_PASSES_MEMORY_BARRIERS_GLOBALACCESSES_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Function.h"

namespace forge {

bool isBarrier(const llvm::Instruction &I);
/// \p I may be null.
bool isFenceOf(const llvm::Instruction *I, llvm::StringRef Scope);
/// Visits what a thread can run from \p First on, up to and with its next
/// barrier.
void walkToBarriers(llvm::Instruction &First,
                    llvm::function_ref<void(llvm::Instruction &)> Visit);
bool mayBeGlobal(const llvm::Value *V);
/// Whether \p I may change global memory, or let this thread see a change.
bool mayPublish(const llvm::Instruction &I);

using ObjectSet = llvm::SmallPtrSet<const llvm::Value *, 8>;

/// Constants, and the __restrict__ parameters that are only read.
ObjectSet findUnwrittenObjects(const llvm::Function &Kernel);
bool pointsInto(const llvm::Value *Pointer, const ObjectSet &Set);

} // namespace forge

#endif
