// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

bool forge::isBarrier(const Instruction &I) {
  return match(&I, m_Intrinsic<Intrinsic::amdgcn_s_barrier>());
}

bool forge::isFenceOf(const Instruction *I, StringRef Scope) {
  auto *Fence = dyn_cast_if_present<FenceInst>(I);
  return Fence && Fence->getSyncScopeID() ==
                      Fence->getContext().getOrInsertSyncScopeID(Scope);
}

void forge::walkToBarriers(Instruction &First,
                           function_ref<void(Instruction &)> Visit) {
  SmallSetVector<Instruction *, 8> Starts;
  Starts.insert(&First);
  for (size_t Next = 0; Next < Starts.size(); ++Next)
    for (Instruction *I = Starts[Next]; I;
         I = isBarrier(*I) ? nullptr : I->getNextNode()) {
      Visit(*I);
      if (I->isTerminator())
        for (BasicBlock *To : successors(I))
          Starts.insert(&To->front());
    }
}

bool forge::mayBeGlobal(const Value *V) {
  return V->getType()->isPtrOrPtrVectorTy() &&
         !is_contained({AMDGPUAS::LOCAL_ADDRESS, AMDGPUAS::PRIVATE_ADDRESS,
                        AMDGPUAS::CONSTANT_ADDRESS},
                       V->getType()->getPointerAddressSpace());
}

bool forge::mayPublish(const Instruction &I) {
  if (isa<FenceInst>(I))
    return !isFenceOf(&I, "workgroup") && !isFenceOf(&I, "wavefront");
  if (I.isAtomic() || I.isVolatile())
    return true;
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return mayBeGlobal(Store->getPointerOperand());
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->mayWriteToMemory() &&
         (!Call->getIntrinsicID() || any_of(Call->args(), mayBeGlobal));
}

/// Whether every pointer made from \p Parameter is only loaded from.
static bool isOnlyRead(const Argument &Parameter) {
  SmallSetVector<const Value *, 16> Pointers;
  Pointers.insert(&Parameter);
  for (size_t I = 0; I < Pointers.size(); ++I)
    for (const User *U : Pointers[I]->users())
      if (isa<GetElementPtrInst, PHINode, SelectInst>(U))
        Pointers.insert(U);
      else if (!isa<LoadInst, ICmpInst>(U) && !isAsyncCopy(*U))
        return false;
  return true;
}

ObjectSet forge::findUnwrittenObjects(const Function &Kernel) {
  ObjectSet Unwritten;
  for (const GlobalVariable &Variable : Kernel.getParent()->globals())
    if (Variable.isConstant())
      Unwritten.insert(&Variable);
  for (const Argument &Parameter : Kernel.args())
    if (Parameter.hasNoAliasAttr() && isOnlyRead(Parameter))
      Unwritten.insert(&Parameter);
  return Unwritten;
}

bool forge::pointsInto(const Value *Pointer, const ObjectSet &Set) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
  return all_of(Objects, [&](auto *Object) { return Set.contains(Object); });
}
