// LLVM 21 takes the stack pointer to count the bytes of a whole wave. Where
// private memory is a buffer it does, but alloca then returns it as a lane's
// address. With flat scratch it counts one lane's bytes, so alloca takes a
// wave's worth too much, and llvm.stacksave drops its low bits.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_DYNAMICALLOCAS_H
#define FORGE_PASSES_ABI_DYNAMICALLOCAS_H

#include "passes/target/Targets.h"
#include "llvm/IR/IRBuilder.h"

namespace forge {

bool hasFlatScratch(const Target &Gpu);

/// A lane's, as an i64.
llvm::Value *stackBytesInUse(llvm::IRBuilder<> &B, const Target &Gpu);

/// The most that an alloca takes beyond its size, after fix-dynamic-allocas.
uint64_t dynamicAllocaPadding(const Target &Gpu, uint64_t Alignment);

} // namespace forge

#endif
