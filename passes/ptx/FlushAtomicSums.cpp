// NVIDIA's atomicAdd of a float flushes a subnormal term in global memory,
// whatever -ftz says, and keeps it in shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/ptx/Passes.h"
#include "passes/ptx/Subnormals.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

void forge::flushAtomicSums(Module &M) {
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      auto *Sum = dyn_cast<AtomicRMWInst>(&I);
      if (!Sum || Sum->getOperation() != AtomicRMWInst::FAdd ||
          !Sum->getType()->isFloatTy() ||
          Sum->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS)
        continue;
      IRBuilder<> B(Sum);
      Value *Term = flushSubnormal(B, Sum->getValOperand());
      if (Sum->getPointerAddressSpace() == AMDGPUAS::FLAT_ADDRESS)
        Term = B.CreateSelect(B.CreateIntrinsic(Intrinsic::amdgcn_is_shared,
                                                {Sum->getPointerOperand()}),
                              Sum->getValOperand(), Term);
      Sum->setOperand(1, Term);
    }
}
