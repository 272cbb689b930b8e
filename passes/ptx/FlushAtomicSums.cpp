// NVIDIA's atomicAdd of a float flushes a subnormal term in global memory,
// whatever -ftz says, and keeps it in shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/ptx/Passes.h"
#include "passes/ptx/Subnormals.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

static void flushTerm(AtomicRMWInst &Sum) {
  IRBuilder<> B(&Sum);
  Sum.setOperand(1, forge::flushSubnormal(B, Sum.getValOperand()));
}

/// AMD's flat instruction may flush wherever it lands.
static void splitByMemory(AtomicRMWInst &Sum) {
  IRBuilder<> B(&Sum);
  Value *Pointer = Sum.getPointerOperand();
  Instruction *IfShared = nullptr, *IfGlobal = nullptr;
  SplitBlockAndInsertIfThenElse(
      B.CreateIntrinsic(Intrinsic::amdgcn_is_shared, {Pointer}),
      Sum.getIterator(), &IfShared, &IfGlobal);
  B.SetInsertPoint(&Sum);
  PHINode *Old = B.CreatePHI(Sum.getType(), 2);
  for (Instruction *End : {IfShared, IfGlobal}) {
    B.SetInsertPoint(End);
    auto *Copy = cast<AtomicRMWInst>(Sum.clone());
    Copy->setOperand(
        0,
        B.CreateAddrSpaceCast(
            Pointer, B.getPtrTy(End == IfShared ? AMDGPUAS::LOCAL_ADDRESS
                                                : AMDGPUAS::GLOBAL_ADDRESS)));
    Old->addIncoming(B.Insert(Copy), End->getParent());
    if (End == IfGlobal)
      flushTerm(*Copy);
  }
  Sum.replaceAllUsesWith(Old);
  Sum.eraseFromParent();
}

void forge::flushAtomicSums(Module &M) {
  SmallVector<AtomicRMWInst *> Sums;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Sum = dyn_cast<AtomicRMWInst>(&I);
          Sum && Sum->getOperation() == AtomicRMWInst::FAdd &&
          Sum->getType()->isFloatTy())
        Sums.push_back(Sum);
  for (AtomicRMWInst *Sum : Sums)
    if (Sum->getPointerAddressSpace() == AMDGPUAS::FLAT_ADDRESS)
      splitByMemory(*Sum);
    else if (Sum->getPointerAddressSpace() == AMDGPUAS::GLOBAL_ADDRESS)
      flushTerm(*Sum);
}
