// Removes checks that the optimiser had to see but the hardware does not need:
// v_cvt saturates to 32 bits by itself, sums and products flush their own
// operands, and a generic pointer that is cast to shared memory is never null.
// It runs last, when nothing is left to exploit the poison that it brings back.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

static bool followsDenormalMode(const User *U) {
  using namespace PatternMatch;
  return match(U, m_FAdd(m_Value(), m_Value())) ||
         match(U, m_FSub(m_Value(), m_Value())) ||
         match(U, m_FMul(m_Value(), m_Value())) ||
         match(U, m_Intrinsic<Intrinsic::fma>());
}

/// No half is so small as to be a subnormal float.
static bool isWidenedHalf(const Value *V) {
  const auto *Widened = dyn_cast<FPExtInst>(V);
  return Widened && Widened->getSrcTy()->getScalarType()->isHalfTy();
}

static Value *withoutGuard(Instruction &I) {
  if (auto *Flush = dyn_cast<IntrinsicInst>(&I);
      Flush && Flush->getIntrinsicID() == Intrinsic::canonicalize &&
      (all_of(I.users(), followsDenormalMode) ||
       isWidenedHalf(I.getOperand(0))))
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
