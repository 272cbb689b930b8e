// Arithmetic that keeps subnormal floats in a kernel that flushes them.
//
// On NVIDIA's GPUs each instruction says whether it flushes, and -ftz=true only
// sets that for C++'s float arithmetic. On AMD's it is a mode of the wave. So
// the kernel runs in the flushing mode, and an operation that must not flush
// becomes a pure call, which no pass looks into. switch-denormal-mode puts the
// operation back at the end, between two switches of the mode.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_IMPORT_MATH_SUBNORMALS_H
#define FORGE_PASSES_IMPORT_MATH_SUBNORMALS_H

#include "llvm/IR/IRBuilder.h"

namespace forge {

/// Marks a function whose own -ftz holds, whoever calls it.
constexpr llvm::StringLiteral OwnModeAttribute = "forge.own-denormal-mode";

/// Whether the mode must be switched around \p Call, which then stays a call.
bool changesDenormalMode(const llvm::CallInst &Call);

/// Whether \p F was compiled with -ftz=true.
bool flushesSubnormals(const llvm::Function &F);

/// No half is so small as to be a subnormal float.
bool isWidenedHalf(const llvm::Value *V);

/// Replaces \p I by a call of Builtin::Unflushed, if the mode matters to it.
/// The suffix is the instruction or intrinsic, and types after a colon.
void keepSubnormals(llvm::Instruction &I);

/// What \p Call stands for, on other operands. It is right only while the mode
/// keeps subnormals.
llvm::Value *buildUnflushed(llvm::IRBuilderBase &B, const llvm::CallInst &Call,
                            llvm::ArrayRef<llvm::Value *> Operands);

/// \p X, or a zero of its sign if it is subnormal, in either mode.
llvm::Value *flushSubnormal(llvm::IRBuilderBase &B, llvm::Value *X);

} // namespace forge

#endif
