// Ends every wave once one has trapped. A wave checks for a trap as it starts,
// every so many iterations of a loop, and behind barriers. A kernel that cannot
// trap is left alone, unless it is launched behind one that can, or may itself
// never end.
//
// This runs after the optimiser, which would not unroll a loop with such a
// check in it, or move a load out of it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/BarrierRisks.h"
#include "passes/abi/EndlessLoops.h"
#include "passes/abi/Passes.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Traps.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// Iterations between two checks. Each is a power of two.
constexpr unsigned HotLoopPeriod = 256, OtherLoopPeriod = 16;
/// A loop that is known to end within so many iterations is not watched.
constexpr unsigned ShortLoopIterations = 1024;

static SyncScope::ID scope(IRBuilder<> &B, StringRef Name) {
  return B.getContext().getOrInsertSyncScopeID(Name);
}

/// Without a \p Scope, it sees only the traps of earlier launches. The wave
/// goes on to \p Until, if given, before it needs the answer.
static void endWaveIfTrapped(IRBuilder<> &B, Hidden Which,
                             std::optional<StringRef> Scope,
                             Instruction *Until = nullptr) {
  Value *State = readHidden(B, Which);
  LoadInst *Load = B.CreateLoad(B.getInt32Ty(), State);
  if (Scope)
    Load->setAtomic(AtomicOrdering::Monotonic, scope(B, *Scope));
  if (Until)
    B.SetInsertPoint(Until);
  // A scalar branch leaves the lanes converging as the warp passes arranged.
  Value *Cause = B.CreateUnaryIntrinsic(Intrinsic::amdgcn_readfirstlane, Load);
  startUnlikelyBlock(B, B.CreateIsNotNull(Cause));
  if (Scope == "agent") {
    // Behind a barrier the block's other waves ask only their nearest cache.
    B.CreateStore(Cause, State)
        ->setAtomic(AtomicOrdering::Monotonic, scope(B, "agent"));
    B.CreateFence(AtomicOrdering::Release, scope(B, "workgroup"));
  }
  endWave(B);
}

static bool isPollMark(const Instruction &I) {
  return match(&I, m_Intrinsic<LoopMark>());
}

static bool polls(const Loop &L) { return contains(L, isPollMark); }

static bool onlyPolls(const Loop &L) { return L.isInnermost() && polls(L); }

static bool waitsForOtherKernel(const Instruction &I) {
  return isPollMark(I) && !match(I.getOperand(0), m_Zero());
}

/// The loops that could outlast another kernel's trap for ever. One that polls
/// only shared memory waits for its own block.
static DenseSet<Loop *> findEndlessLoops(Module &M, LLVMPasses &Analyses) {
  DenseSet<Loop *> Endless;
  for (Function &F : make_filter_range(M, canBeInterrupted))
    for (Loop *L : Analyses.get<LoopAnalysis>(F).getLoopsInPreorder())
      if (contains(*L, waitsForOtherKernel) ||
          (!onlyPolls(*L) && howLoopEnds(*L, Analyses) == LoopEnd::MayNever))
        Endless.insert(L);
  return Endless;
}

/// True in every so many iterations. A poll that succeeds at once counts none.
static Instruction *createTimer(const Loop &L) {
  // A loop around a wait is a pipeline's, and as hot as an innermost one.
  bool IsHot = L.isInnermost() != polls(L);
  BasicBlock *Header = L.getHeader(), *Latch = L.getLoopLatch();
  IRBuilder<> B(Header, Header->begin());
  PHINode *Count = B.CreatePHI(B.getInt32Ty(), 2);
  B.SetInsertPoint(onlyPolls(L) && Latch && Latch->getSingleSuccessor()
                       ? Latch->getTerminator()->getIterator()
                       : Header->getFirstInsertionPt());
  // It wraps once in a period, which spares a mask.
  Value *Next =
      B.CreateAdd(Count, B.getInt32((1ULL << 32) /
                                    (IsHot ? HotLoopPeriod : OtherLoopPeriod)));
  for (BasicBlock *From : predecessors(Header))
    Count->addIncoming(L.contains(From) ? Next : B.getInt32(0), From);
  return cast<Instruction>(B.CreateIsNull(Next));
}

static void watchLoopsAndBarriers(Function &F, Hidden State,
                                  const DenseSet<Loop *> &Endless,
                                  LLVMPasses &Analyses) {
  LoopInfo &Loops = Analyses.get<LoopAnalysis>(F);
  ScalarEvolution &Evolution = Analyses.get<ScalarEvolutionAnalysis>(F);
  SmallVector<Loop *, 4> Watched = Loops.getLoopsInPreorder();
  erase_if(Watched, [&](Loop *L) {
    unsigned Most = Evolution.getSmallConstantMaxTripCount(L);
    return (Most && Most <= ShortLoopIterations) ||
           (State != Hidden::Trap && !polls(*L) && !Endless.contains(L));
  });
  SmallVector<Instruction *> Timers =
      map_to_vector(Watched, [](Loop *L) { return createTimer(*L); });
  SmallVector<Instruction *> Risks = findRisksAfterBarriers(F, Loops);
  Analyses.forget(F);
  for (Instruction *Risk : Risks) {
    IRBuilder<> B(Risk);
    endWaveIfTrapped(B, State, "workgroup");
  }
  for (Instruction *IsDue : Timers) {
    IRBuilder<> B(IsDue->getNextNode());
    startUnlikelyBlock(B, IsDue);
    endWaveIfTrapped(B, State, "agent");
  }
}

void forge::propagateTraps(Module &M) {
  Function &Kernel = getKernel(M);
  LLVMPasses Analyses(M);
  bool CanTrap = hasHiddenArgument(Kernel, Hidden::Trap);
  Hidden State = CanTrap ? Hidden::Trap : Hidden::EarlierTrap;
  DenseSet<Loop *> Endless;
  if (!CanTrap)
    Endless = findEndlessLoops(M, Analyses);
  if (CanTrap || !Endless.empty())
    for (Function &F : make_filter_range(M, canBeInterrupted))
      watchLoopsAndBarriers(F, State, Endless, Analyses);
  if (CanTrap || getConfig(M).BehindTrap) {
    IRBuilder<> B(&*afterStaticAllocas(Kernel));
    endWaveIfTrapped(B, State,
                     CanTrap ? std::optional<StringRef>("agent") : std::nullopt,
                     findFirstRisk(*B.GetInsertPoint()));
  }
  addHiddenArguments(M);
}
