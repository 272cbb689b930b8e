// What the passes for atomicAdd of a float share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_ATOMICSUMS_H
#define FORGE_PASSES_ABI_ATOMICSUMS_H

#include "llvm/IR/IRBuilder.h"

namespace forge {

/// Metadata of a sum whose term is known not to be tiny.
constexpr llvm::StringLiteral NeedsNoFlush = "forge.no.flush";

inline bool isFloatSum(const llvm::AtomicRMWInst &Update) {
  return Update.getOperation() == llvm::AtomicRMWInst::FAdd &&
         Update.getType()->isFloatTy();
}

/// A term from 2^-100 up absorbs any subnormal, and cancels to none.
inline llvm::Value *isTinyTerm(llvm::IRBuilderBase &B, llvm::Value *Term) {
  return B.CreateFCmpOLT(B.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, Term),
                         llvm::ConstantFP::get(Term->getType(), 0x1p-100));
}

} // namespace forge

#endif
