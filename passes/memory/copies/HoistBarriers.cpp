// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/copies/HoistBarriers.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "passes/support/Rewrite.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

namespace {

/// What lies between a barrier and a place above it.
struct Passed {
  uint64_t Commits = 0, Pending = UINT64_MAX;

  /// False if the barrier must stay below \p I.
  bool add(Instruction &I) {
    switch (builtinOf(I).Kind) {
    case Builtin::AsyncCopy:
      return true;
    case Builtin::AsyncCommit:
      return ++Commits <= Pending;
    case Builtin::AsyncWait:
      Pending =
          std::min(Pending, cast<ConstantInt>(I.getOperand(0))->getZExtValue());
      return Pending && Commits <= Pending;
    default:
      return !I.mayReadOrWriteMemory() || isFenceOf(&I, "wavefront") ||
             match(&I, m_Intrinsic<Intrinsic::sideeffect>());
    }
  }
};

} // namespace

/// The highest place above \p Start that has a copy below it, and that runs
/// whenever \p Start does. Null if there is none.
static Instruction *findPlace(Instruction &Start, LLVMPasses &Passes) {
  Function &F = *Start.getFunction();
  auto &Dominators = Passes.get<DominatorTreeAnalysis>(F);
  auto &PostDominators = Passes.get<PostDominatorTreeAnalysis>(F);
  LoopInfo &Loops = Passes.get<LoopAnalysis>(F);
  Instruction *Place = nullptr;
  Passed Between;
  for (Instruction *From = &Start;;) {
    for (Instruction *I = From; (I = I->getPrevNode());) {
      if (!Between.add(*I))
        return Place;
      if (isAsyncCopy(*I))
        Place = I;
    }
    BasicBlock *Join = From->getParent();
    DomTreeNode *Node = Dominators[Join];
    BasicBlock *Fork =
        Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
    if (!Fork || Loops.isLoopHeader(Join) ||
        !PostDominators.dominates(Join, Fork))
      return Place;
    df_iterator_default_set<BasicBlock *> Seen;
    Seen.insert(Join);
    bool HasCopy = false;
    for (BasicBlock *Arm : depth_first_ext(Fork, Seen)) {
      if (Loops.getLoopFor(Arm) != Loops.getLoopFor(Join) ||
          any_of(successors(Arm),
                 [&](auto *To) { return Loops.isLoopHeader(To); }) ||
          (Arm != Fork &&
           !all_of(*Arm, [&](Instruction &I) { return Between.add(I); })))
        return Place;
      HasCopy |= Arm != Fork && any_of(*Arm, isAsyncCopy);
    }
    From = Fork->getTerminator();
    if (HasCopy)
      Place = From;
  }
}

void forge::hoistBarriersAboveCopies(Module &M) {
  if (callsOf(M, Builtin::AsyncCopy).empty())
    return;
  LLVMPasses Passes(M);
  for (CallInst *Barrier : callsOf(M, "llvm.amdgcn.s.barrier")) {
    Instruction *First = Barrier->getPrevNode(), *Last = Barrier->getNextNode();
    // See narrow-barriers.
    if (First && match(First, m_Intrinsic<Intrinsic::amdgcn_s_wait_dscnt>()))
      First = First->getPrevNode();
    if (!isFenceOf(First, "workgroup") || !isFenceOf(Last, "workgroup"))
      continue;
    if (Instruction *Place = findPlace(*First, Passes))
      Place->getParent()->splice(Place->getIterator(), Barrier->getParent(),
                                 First->getIterator(),
                                 std::next(Last->getIterator()));
  }
}
