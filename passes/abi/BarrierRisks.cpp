// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/BarrierRisks.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

static bool isBarrier(const Instruction &I) {
  return match(&I, m_Intrinsic<Intrinsic::amdgcn_s_barrier>());
}

static bool callsFunction(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call);
}

static SmallVector<const Value *, 2> accessedPointers(const Instruction &I) {
  if (const Value *Pointer = getLoadStorePointerOperand(&I))
    return {Pointer};
  SmallVector<const Value *, 2> Pointers;
  // A call's last operand is the callee.
  if (I.mayReadOrWriteMemory() && !I.isLifetimeStartOrEnd())
    copy_if(drop_end(I.operand_values(), isa<CallInst>(I)),
            std::back_inserter(Pointers),
            [](const Value *V) { return V->getType()->isPointerTy(); });
  return Pointers;
}

static unsigned spaceOf(const Value *Pointer) {
  return Pointer->getType()->getPointerAddressSpace();
}

/// The values that depend on memory which another wave may have had to write.
static SetVector<const Value *> findSuspectValues(const Function &F) {
  SetVector<const Value *> Suspects;
  if (!isKernel(F))
    Suspects.insert_range(make_pointer_range(F.args()));
  for (const Instruction &I : instructions(F))
    if (callsFunction(I) || any_of(accessedPointers(I), [](const Value *P) {
          return spaceOf(P) != AMDGPUAS::CONSTANT_ADDRESS;
        }))
      Suspects.insert(&I);
  for (size_t Next = 0; Next < Suspects.size(); ++Next)
    Suspects.insert_range(Suspects[Next]->users());
  return Suspects;
}

namespace {

/// What a wave can do from one place on, until a barrier or the end of the
/// loop.
class Stretch {
public:
  Stretch(Instruction &Start, const Loop *Within,
          const SetVector<const Value *> &Suspects)
      : Suspects(Suspects) {
    SetVector<Instruction *> Starts;
    Starts.insert(&Start);
    for (size_t Next = 0; Next < Starts.size() && !isRisky(); ++Next) {
      BasicBlock *Block = Starts[Next]->getParent();
      if (!scanToEnd(*Starts[Next]))
        continue;
      for (BasicBlock *Successor : successors(Block))
        if (!Within || Within->contains(Successor))
          Starts.insert(&Successor->front());
        else
          Exits.push_back(Successor);
    }
  }

  bool isRisky() const { return HasEffect || (BranchesOnSuspect && MayFault); }

  SmallVector<BasicBlock *> Exits;

private:
  /// False if a barrier comes first.
  bool scanToEnd(const Instruction &From) {
    for (const Instruction *I = &From; I; I = I->getNextNode()) {
      if (isBarrier(*I))
        return false;
      HasEffect |= callsFunction(*I) ||
                   (isa<ReturnInst>(I) && !isKernel(*I->getFunction()));
      BranchesOnSuspect |= I->isTerminator() && Suspects.contains(I);
      for (const Value *Pointer : accessedPointers(*I))
        noteAccess(*I, Pointer);
    }
    return true;
  }

  /// An access beyond the LDS does nothing.
  void noteAccess(const Instruction &I, const Value *Pointer) {
    if (spaceOf(Pointer) == AMDGPUAS::LOCAL_ADDRESS)
      return;
    MayFault = true;
    HasEffect |=
        Suspects.contains(Pointer) ||
        (!isa<LoadInst>(I) && spaceOf(Pointer) != AMDGPUAS::PRIVATE_ADDRESS);
  }

  const SetVector<const Value *> &Suspects;
  bool HasEffect = false, BranchesOnSuspect = false, MayFault = false;
};

} // namespace

static bool staysInBlock(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  if (Call && (!isa<IntrinsicInst>(Call) || Call->doesNotReturn()))
    return false;
  return all_of(accessedPointers(I), [](const Value *Pointer) {
    return is_contained({AMDGPUAS::LOCAL_ADDRESS, AMDGPUAS::CONSTANT_ADDRESS},
                        spaceOf(Pointer));
  });
}

/// Where the arms of \p From's branch meet again, if they are single blocks
/// that stay in the block.
static BasicBlock *harmlessJoin(BasicBlock &From) {
  auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
  if (!Branch || Branch->isUnconditional())
    return nullptr;
  for (unsigned Side : {0, 1}) {
    BasicBlock *Arm = Branch->getSuccessor(Side),
               *Join = Branch->getSuccessor(1 - Side);
    if (Arm->getSingleSuccessor() == Join && Arm->getSinglePredecessor() &&
        Join->hasNPredecessors(2) && all_of(*Arm, staysInBlock))
      return Join;
  }
  return nullptr;
}

Instruction *forge::findFirstRisk(Instruction &Start) {
  for (Instruction *I = &Start;;) {
    if (!staysInBlock(*I))
      return I;
    if (!I->isTerminator())
      I = I->getNextNode();
    else if (BasicBlock *Join = harmlessJoin(*I->getParent()))
      I = &*Join->getFirstInsertionPt();
    else
      return I;
  }
}

SmallVector<Instruction *>
forge::findRisksAfterBarriers(Function &F, const LoopInfo &Loops) {
  SetVector<Instruction *> Places;
  for (Instruction &I : instructions(F))
    if (isBarrier(I)) {
      Instruction *After = I.getNextNode();
      while (isa<FenceInst>(After))
        After = After->getNextNode();
      Places.insert(After);
    }
  if (Places.empty())
    return {};
  SetVector<const Value *> Suspects = findSuspectValues(F);
  SmallVector<Instruction *> Risks;
  for (size_t Next = 0; Next < Places.size(); ++Next) {
    Instruction *Place = Places[Next];
    Stretch Ahead(*Place, Loops.getLoopFor(Place->getParent()), Suspects);
    if (Ahead.isRisky())
      Risks.push_back(Place);
    else
      for (BasicBlock *Exit : Ahead.Exits)
        Places.insert(&*Exit->getFirstInsertionPt());
  }
  return Risks;
}
