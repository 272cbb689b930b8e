// What the passes that make and lower traps share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_SUPPORT_TRAPS_H
#define FORGE_PASSES_SUPPORT_TRAPS_H

#include "passes/kernel/DeviceLibrary.h"
#include "llvm/IR/IRBuilder.h"

namespace forge {

/// Marks a function that no other wave's trap interrupts.
constexpr llvm::StringLiteral RunsToEndAttribute = "forge.runs-to-end";

/// The element type of the alloca that holds eliminate-recursion's frames.
/// Their arrays start as zero, so twins agree without all of it being filled.
constexpr llvm::StringLiteral CallStackTypeName = "forge.call.stack";

enum class LoopEnd : uint8_t {
  Known,
  /// It has no side effect, so C++ lets the compiler assume that it ends.
  Assumed,
  MayNever,
};

/// LLVM keeps this in place, and emits nothing for it. Until schedule-lanes,
/// its first operand is the LoopEnd of the loop that it is in. Later it marks a
/// loop that polls, and says whether that may wait for another kernel.
constexpr llvm::Intrinsic::ID LoopMark = llvm::Intrinsic::annotation;

constexpr llvm::StringLiteral TrapIntrinsics[] = {"llvm.trap", "llvm.debugtrap",
                                                  "llvm.ubsantrap"};

bool isTrap(const llvm::Instruction &I);

inline void createTrap(llvm::IRBuilder<> &B, TrapCause Cause) {
  B.CreateIntrinsic(llvm::Intrinsic::ubsantrap,
                    B.getInt8(static_cast<uint8_t>(Cause)));
}

/// Tells nobody. See lower-traps.
void endWave(llvm::IRBuilder<> &B);

/// Adds an unlikely block, for where \p Condition holds, and moves \p B into
/// it. The code after it goes on whether or not that block ran.
void startUnlikelyBlock(llvm::IRBuilder<> &B, llvm::Value *Condition);

/// The place after \p F's static allocas, which it gathers at the entry. Any
/// that a split of the entry block left behind would become dynamic.
llvm::BasicBlock::iterator afterStaticAllocas(llvm::Function &F);

} // namespace forge

#endif
