// Puts off the LDS store of each cp.async, so that the work in between hides
// the latency of its load. The data waits in registers.
//
// No thread may read a copy's destination before a wait that covers it, so the
// store can pass barriers and other accesses. It goes as far as that wait, but
// not past the start of the next batch of copies, which needs the registers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/Diagnostics.h"
#include "passes/memory/Passes.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "passes/support/PromoteSlot.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace forge;

/// Each takes up to four registers.
constexpr unsigned MaxCopiesInFlight = 16;
/// About what hides a load, in the units of workOf().
constexpr unsigned EnoughWork = 512;

/// A rough measure of how much latency \p I hides. Integer arithmetic is mostly
/// addresses, which have yet to be folded and hoisted.
static unsigned workOf(const Instruction &I) {
  if (isa<LoadInst>(I) || isAsyncCopy(I))
    return 2;
  // MMAs are the dearest of the convergent calls.
  if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isConvergent())
    return I.getType()->isVectorTy() ? 16 : 1;
  return isa<FPMathOperator>(I) || isa<CallInst>(I);
}

/// Whether \p I can start a group of copies or complete one.
static bool mayCommitOrWait(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && !Call->getIntrinsicID() && !Call->onlyReadsMemory() &&
         !isAsyncCopy(I);
}

namespace {

/// What can have happened since a copy started, on any path.
struct Progress {
  unsigned Commits = 0, Copies = 0;
  /// After a wait, further copies are a new batch.
  bool Waited = false;

  void merge(const Progress &Other) {
    Commits = std::max(Commits, Other.Commits);
    Copies = std::max(Copies, Other.Copies);
    Waited |= Other.Waited;
  }
  /// False if the store must come before \p I.
  bool pass(Instruction &I, bool IsInInnerLoop);
};

/// Where a store goes. Every path from the copy comes to one of the places.
struct Cut {
  SmallVector<Instruction *> Places;
  /// The work passed.
  unsigned Distance = 0;
};

/// Follows the paths from one copy, in reverse post-order. The function has no
/// critical edge.
class Sinker {
public:
  Sinker(CallInst &Copy, ArrayRef<BasicBlock *> Order, LoopInfo &Loops)
      : Copy(Copy), Order(Order), Loops(Loops),
        L(Loops.getLoopFor(Copy.getParent())) {}

  Cut run();

private:
  std::optional<Progress> advance(Instruction &From, Progress Start);
  void consider(Instruction &Place);

  CallInst &Copy;
  ArrayRef<BasicBlock *> Order;
  LoopInfo &Loops;
  Loop *L;
  /// The edges from a block that was passed to one that was not.
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> OpenEdges;
  unsigned Distance = 0;
  bool IsInNextIteration = false;
  Cut Best;
};

} // namespace

bool Progress::pass(Instruction &I, bool IsInInnerLoop) {
  switch (builtinOf(I).Kind) {
  case Builtin::AsyncCopy:
    return ++Copies < MaxCopiesInFlight && !Waited && !IsInInnerLoop;
  case Builtin::AsyncCommit:
    ++Commits;
    return !IsInInnerLoop;
  case Builtin::AsyncWait: {
    uint64_t Pending = cast<ConstantInt>(I.getOperand(0))->getZExtValue();
    Waited = true;
    return Pending > 0 && Commits <= Pending;
  }
  default:
    return !mayCommitOrWait(I);
  }
}

void Sinker::consider(Instruction &Place) {
  Cut Here{{&Place}, Distance};
  for (auto [From, To] : OpenEdges)
    Here.Places.push_back(To && To->getUniquePredecessor()
                              ? &*To->getFirstNonPHIIt()
                              : From->getTerminator());
  // Further places cost code and registers. They pay only where the store would
  // otherwise wait for most of the load, or where they leave the loop.
  auto InLoop = [&](const Cut &C) {
    return count_if(C.Places, [&](Instruction *I) { return L->contains(I); });
  };
  if (Best.Places.empty() || Here.Places.size() <= Best.Places.size() ||
      (Best.Distance < EnoughWork / 4 && Here.Distance > 2 * Best.Distance) ||
      (IsInNextIteration && Here.Distance > Best.Distance &&
       InLoop(Here) <= InLoop(Best)))
    Best = Here;
}

/// Goes on from \p From, within one iteration of the copy's loop. Returns the
/// progress at the latch's end, if it gets there.
std::optional<Progress> Sinker::advance(Instruction &From, Progress Start) {
  DenseMap<BasicBlock *, Progress> Reached{{From.getParent(), Start}};
  for (BasicBlock *Block : Order) {
    if (!Reached.contains(Block))
      continue;
    Progress P = Reached.at(Block);
    bool IsInInnerLoop = Loops.getLoopFor(Block) != L;
    erase_if(OpenEdges, [&](auto Edge) { return Edge.second == Block; });
    auto First = Block == From.getParent() ? From.getIterator()
                                           : Block->getFirstNonPHIIt();
    for (Instruction &I : make_range(First, Block->end())) {
      bool Stops = !P.pass(I, IsInInnerLoop);
      if (!IsInInnerLoop && (Stops || I.isTerminator()))
        consider(I);
      if (Stops)
        return std::nullopt;
      Distance += workOf(I);
    }

    if (L && Block == L->getLoopLatch())
      return P;
    // The function ends here.
    if (succ_empty(Block))
      OpenEdges.emplace_back(Block, nullptr);
    for (BasicBlock *Next : successors(Block)) {
      if (IsInInnerLoop && Loops.isLoopHeader(Next) &&
          Loops.getLoopFor(Next)->contains(Block))
        continue;
      if (L && Next == L->getHeader())
        return std::nullopt;
      OpenEdges.emplace_back(Block, Next);
      if (!L || L->contains(Next))
        Reached[Next].merge(P);
    }
  }
  return std::nullopt;
}

Cut Sinker::run() {
  std::optional<Progress> AtLatch = advance(*Copy.getNextNode(), {});
  if (AtLatch && Best.Distance < EnoughWork) {
    Cut InThisIteration = Best;
    IsInNextIteration = true;
    AtLatch->Waited = true;
    advance(*L->getHeader()->getFirstNonPHIIt(), *AtLatch);
    // At the loop's end, the store can run beside this iteration's MMAs, and
    // does not hold up the barrier at its start.
    if (builtinOf(*Best.Places.front()) == Builtin::AsyncWait &&
        InThisIteration.Distance >= EnoughWork / 4 &&
        Best.Distance < InThisIteration.Distance + EnoughWork / 2)
      return InThisIteration;
  }
  return Best;
}

/// Left alone, the scheduler draws a load and its store together again, to save
/// registers.
static void pinSchedule(IRBuilderBase &B) {
  B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier, {B.getInt32(0)});
}

/// Loads the data of \p Copies, of one block, and stores it at each of \p Where
/// if they have run. The state goes in \p Slots.
static void defer(ArrayRef<CallInst *> Copies, ArrayRef<Instruction *> Where,
                  SmallVectorImpl<AllocaInst *> &Slots) {
  BasicBlock &Entry = Copies.front()->getFunction()->getEntryBlock();
  IRBuilder<> B(Entry.getContext());
  // What a slot holds while no copy is pending.
  auto Idle = [&](AllocaInst *Slot) -> Value * {
    Type *T = Slot->getAllocatedType();
    return T->isIntegerTy(1) ? cast<Value>(B.getFalse()) : PoisonValue::get(T);
  };
  SmallDenseMap<Value *, AllocaInst *> SlotOf;
  SmallVector<AllocaInst *> Own;
  SmallVector<std::array<Value *, 3>> Stores;
  for (CallInst *Copy : Copies) {
    // After the call, which can itself be where an earlier copy is stored.
    B.SetInsertPoint(Copy->getNextNode());
    Stores.push_back(
        {Copy->getArgOperand(3), loadSource(B, *Copy), Copy->getArgOperand(0)});
  }
  for (const auto &Operands : Stores)
    for (Value *V : Operands)
      if (AllocaInst *&Slot = SlotOf[V]; !Slot) {
        IRBuilder<> AtEntry(&Entry, Entry.begin());
        Slot = Own.emplace_back(AtEntry.CreateAlloca(V->getType()));
        AtEntry.CreateStore(Idle(Slot), Slot);
        B.CreateStore(V, Slot);
      }
  pinSchedule(B);

  for (Instruction *Place : Where) {
    B.SetInsertPoint(Place);
    SmallDenseMap<AllocaInst *, Value *> Saved;
    for (AllocaInst *Slot : Own) {
      Saved[Slot] = B.CreateLoad(Slot->getAllocatedType(), Slot);
      B.CreateStore(Idle(Slot), Slot);
    }
    pinSchedule(B);
    for (auto [Guard, Data, Pointer] : Stores)
      storeIf(B, Saved[SlotOf[Guard]], Saved[SlotOf[Data]],
              Saved[SlotOf[Pointer]])
          ->setDebugLoc(cast<Instruction>(Data)->getDebugLoc());
  }
  append_range(Slots, Own);
}

/// Whether \p Block lies behind an edge that is expected not to be taken.
static bool isUnlikely(BasicBlock *Block, const DominatorTree &Dominators) {
  constexpr uint64_t Odds = 1000;
  for (auto *Node = Dominators.getNode(Block)->getIDom(); Node;
       Node = Node->getIDom()) {
    Instruction &Branch = *Node->getBlock()->getTerminator();
    if (uint64_t IfTrue = 0, IfFalse = 0;
        isa<BranchInst>(Branch) &&
        extractBranchWeights(Branch, IfTrue, IfFalse) &&
        std::max(IfTrue, IfFalse) > Odds * std::min(IfTrue, IfFalse) &&
        Dominators.dominates(
            {Node->getBlock(), Branch.getSuccessor(IfFalse < IfTrue)}, Block))
      return true;
  }
  return false;
}

static void overlap(Function &F) {
  SplitAllCriticalEdges(F);
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  // Unrolling leaves a loop's hints on branches that are no longer its latch,
  // and they keep LLVM from removing the blocks that were just added.
  for (BasicBlock &Block : F)
    if (none_of(successors(&Block), [&](BasicBlock *Next) {
          return Dominators.dominates(Next, &Block);
        }))
      Block.getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  ReversePostOrderTraversal<Function *> Traversal(&F);
  if (containsIrreducibleCFG<BasicBlock *>(Traversal, Loops))
    return report(Severity::Remark, F,
                  "cp.async is not put off: a cycle has several entries");

  /// Copies of one block and one group, which move together.
  struct Batch {
    SmallVector<CallInst *> Copies;
    SmallVector<Instruction *> Places;
  };
  SmallVector<Batch> Batches;
  SmallVector<BasicBlock *> Order(Traversal.begin(), Traversal.end());
  for (BasicBlock *Block : Order) {
    // Their registers would count against the whole kernel.
    if (isUnlikely(Block, Dominators))
      continue;
    bool ExtendsBatch = false;
    for (Instruction &I : *Block) {
      if (mayCommitOrWait(I))
        ExtendsBatch = false;
      if (!isAsyncCopy(I))
        continue;
      if (!ExtendsBatch || Batches.back().Copies.size() == MaxCopiesInFlight)
        Batches.emplace_back();
      Batches.back().Copies.push_back(cast<CallInst>(&I));
      ExtendsBatch = true;
    }
  }
  for (Batch &B : Batches) {
    Cut Stores = Sinker(*B.Copies.back(), Order, Loops).run();
    report(Severity::Remark, *B.Copies.front(),
           Stores.Distance < EnoughWork / 32
               ? "this cp.async has little work to overlap with before its "
                 "wait, or before the next copies"
               : "the store of this cp.async is put off, behind other work");
    B.Places = Stores.Places;
  }

  SmallVector<AllocaInst *> Slots;
  for (const Batch &B : Batches)
    defer(B.Copies, B.Places, Slots);
  for (const Batch &B : Batches)
    for (CallInst *Copy : B.Copies)
      Copy->eraseFromParent();
  for (AllocaInst *Slot : Slots)
    promoteSlot(*Slot);
}

bool forge::hasAsyncCopies(const Module &M) {
  return any_of(M, [](auto &F) { return isAsyncCopy(F) && !F.use_empty(); });
}

void forge::overlapAsyncCopies(Module &M) {
  for (Function &F : M)
    if (any_of(instructions(F), isAsyncCopy))
      overlap(F);
}
