// NVIDIA's atomicAdd of a float flushes subnormals in global memory, whatever
// -ftz says, and keeps them in shared memory. AMD's GPUs differ among
// themselves.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/AtomicSums.h"
#include "passes/abi/Passes.h"
#include "passes/import/math/Subnormals.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

/// Makes \p Sum a choice between two copies. Returns those.
static std::pair<AtomicRMWInst *, AtomicRMWInst *>
branchOn(Value *Condition, AtomicRMWInst &Sum) {
  Instruction *Then = nullptr, *Else = nullptr;
  SplitBlockAndInsertIfThenElse(Condition, Sum.getIterator(), &Then, &Else);
  PHINode *Old = IRBuilder<>(&Sum).CreatePHI(Sum.getType(), 2);
  auto CopyBefore = [&](Instruction *End) {
    auto *Copy = cast<AtomicRMWInst>(IRBuilder<>(End).Insert(Sum.clone()));
    Old->addIncoming(Copy, End->getParent());
    return Copy;
  };
  std::pair Copies = {CopyBefore(Then), CopyBefore(Else)};
  Sum.replaceAllUsesWith(Old);
  Sum.eraseFromParent();
  return Copies;
}

/// A relaxed sum that changes nothing, as that of a zero, need not write.
static void addByCompareAndSwap(AtomicRMWInst &Sum) {
  using forge::flushSubnormal;
  IRBuilder<> B(&Sum);
  Value *Address = Sum.getPointerOperand();
  LoadInst *First =
      B.CreateAlignedLoad(B.getInt32Ty(), Address, Sum.getAlign());
  First->setAtomic(AtomicOrdering::Monotonic, Sum.getSyncScopeID());
  BasicBlock *Loop = Sum.getParent()->splitBasicBlock(&Sum);
  BasicBlock *Swap = Loop->splitBasicBlock(&Sum);
  BasicBlock *Done = Swap->splitBasicBlock(&Sum);
  Loop->getTerminator()->eraseFromParent();
  Swap->getTerminator()->eraseFromParent();

  B.SetInsertPoint(Loop);
  PHINode *Old = B.CreatePHI(B.getInt32Ty(), 2);
  Value *OldFloat = B.CreateBitCast(Old, Sum.getType());
  Value *Total = flushSubnormal(B, OldFloat);
  Total = B.CreateFAdd(Total, flushSubnormal(B, Sum.getValOperand()));
  Value *New = B.CreateBitCast(flushSubnormal(B, Total), B.getInt32Ty());
  AtomicOrdering Order = Sum.getOrdering();
  B.CreateCondBr(Order == AtomicOrdering::Monotonic ? B.CreateICmpEQ(Old, New)
                                                    : B.getFalse(),
                 Done, Swap);

  B.SetInsertPoint(Swap);
  Value *Outcome = B.CreateAtomicCmpXchg(
      Address, Old, New, Sum.getAlign(), Order,
      AtomicCmpXchgInst::getStrongestFailureOrdering(Order),
      Sum.getSyncScopeID());
  Old->addIncoming(First, First->getParent());
  Old->addIncoming(B.CreateExtractValue(Outcome, 0), Swap);
  B.CreateCondBr(B.CreateExtractValue(Outcome, 1), Done, Loop);
  Sum.replaceAllUsesWith(OldFloat);
  Sum.eraseFromParent();
}

static void flushInGlobalMemory(AtomicRMWInst &Sum) {
  IRBuilder<> B(&Sum);
  Value *IsTiny = forge::isTinyTerm(B, Sum.getValOperand());
  addByCompareAndSwap(*branchOn(IsTiny, Sum).first);
}

static AtomicRMWInst &moveTo(unsigned AddressSpace, AtomicRMWInst &Sum) {
  IRBuilder<> B(&Sum);
  Sum.setOperand(0, B.CreateAddrSpaceCast(Sum.getPointerOperand(),
                                          B.getPtrTy(AddressSpace)));
  return Sum;
}

void forge::flushAtomicSums(Module &M) {
  SmallVector<AtomicRMWInst *> Sums;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Sum = dyn_cast<AtomicRMWInst>(&I);
          Sum && isFloatSum(*Sum) && !Sum->hasMetadata(NeedsNoFlush))
        Sums.push_back(Sum);
  for (AtomicRMWInst *Sum : Sums) {
    if (Sum->getPointerAddressSpace() == AMDGPUAS::GLOBAL_ADDRESS) {
      flushInGlobalMemory(*Sum);
    } else if (Sum->getPointerAddressSpace() == AMDGPUAS::FLAT_ADDRESS) {
      // A flat instruction may flush wherever it lands.
      auto [Shared, Global] =
          branchOn(IRBuilder<>(Sum).CreateIntrinsic(Intrinsic::amdgcn_is_shared,
                                                    {Sum->getPointerOperand()}),
                   *Sum);
      moveTo(AMDGPUAS::LOCAL_ADDRESS, *Shared);
      flushInGlobalMemory(moveTo(AMDGPUAS::GLOBAL_ADDRESS, *Global));
    }
  }
}
