// Removes checks that the optimiser had to see but the hardware does not need:
// v_cvt saturates to 32 bits by itself, sums and products flush their own
// operands, and a generic pointer that is cast to shared memory is never null.
// It runs last, when nothing is left to exploit the poison that it brings back.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/import/math/Subnormals.h"
#include "passes/kernel/Diagnostics.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

/// Whether \p V, through any moves, reaches only what flushes its operands.
static bool isFlushedByUsers(const Value &V,
                             SmallPtrSetImpl<const Value *> &Seen) {
  using namespace PatternMatch;
  return !Seen.insert(&V).second || all_of(V.users(), [&](const User *U) {
    if (isa<InsertElementInst, ExtractElementInst, ShuffleVectorInst, PHINode>(
            U))
      return isFlushedByUsers(*U, Seen);
    return match(U, m_FAdd(m_Value(), m_Value())) ||
           match(U, m_FSub(m_Value(), m_Value())) ||
           match(U, m_FMul(m_Value(), m_Value())) ||
           match(U, m_Intrinsic<Intrinsic::fma>());
  });
}

static Value *withoutGuard(Instruction &I) {
  SmallPtrSet<const Value *, 8> Seen;
  if (auto *Flush = dyn_cast<IntrinsicInst>(&I);
      Flush && Flush->getIntrinsicID() == Intrinsic::canonicalize &&
      (isFlushedByUsers(I, Seen) || forge::isWidenedHalf(I.getOperand(0))))
    return Flush->getArgOperand(0);

  IRBuilder<> B(&I);
  if (auto *Cast = dyn_cast<AddrSpaceCastInst>(&I);
      Cast && Cast->getSrcTy() == B.getPtrTy() &&
      Cast->getDestAddressSpace() == AMDGPUAS::LOCAL_ADDRESS)
    return B.CreateIntrinsic(I.getType(),
                             Intrinsic::amdgcn_addrspacecast_nonnull,
                             Cast->getPointerOperand());

  auto *Convert = dyn_cast<IntrinsicInst>(&I);
  if (!Convert || !I.getType()->isIntOrIntVectorTy(32))
    return nullptr;
  bool IsSigned = Convert->getIntrinsicID() == Intrinsic::fptosi_sat;
  if (!IsSigned && Convert->getIntrinsicID() != Intrinsic::fptoui_sat)
    return nullptr;
  Value *Source = Convert->getArgOperand(0);
  if (Source->getType()->getScalarSizeInBits() < 32)
    return nullptr;
  return B.CreateFreeze(
      B.CreateCast(IsSigned ? Instruction::FPToSI : Instruction::FPToUI, Source,
                   I.getType()));
}

void forge::dropRedundantGuards(Module &M) {
  for (Function &F : M) {
    // Outside IEEE mode v_max and v_min prefer a number to a signalling NaN
    // too, as CUDA's do, so their operands need not be quieted.
    if (!F.isDeclaration())
      F.addFnAttr("amdgpu-ieee", "false");
    unsigned Dropped = 0;
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (Value *Plain = withoutGuard(I)) {
        I.replaceAllUsesWith(Plain);
        I.eraseFromParent();
        ++Dropped;
      }
    if (Dropped)
      report(Severity::Remark, F,
             Twine(Dropped) +
                 " values need no flush, and no check of range or of null");
  }
}
