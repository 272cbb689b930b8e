// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/Hazards.h"
#include "dialects/Builtins.h"
#include "dialects/MemoryOps.h"
#include "dialects/WarpOps.h"
#include "passes/analysis/MemoryAccess.h"
#include "passes/analysis/SingleLane.h"
#include "passes/analysis/WaitingLoops.h"
#include "passes/analysis/lanes/ThreadTable.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/OpKinds.h"
#include "passes/support/Traps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace forge;

Operation *forge::findEndlessMark(CFGLoop &Loop) {
  auto Marks = Loop.getHeader()->getOps<LLVM::Annotation>();
  return Marks.empty() ? nullptr : *Marks.begin();
}

bool forge::waitsForMembers(Operation *Op) {
  if (!Op->hasTrait<MemberSync>())
    return false;
  auto Present = Op->getOperand(0).getDefiningOp<ActiveMaskOp>();
  return !Present || Present->getBlock() != Op->getBlock();
}

bool forge::gathersWarp(Operation *Op) {
  return isa<BarrierOp>(Op) || Op->hasTrait<WarpAligned>() ||
         (Op->hasTrait<MemberSync>() &&
          constantOf(Op->getOperand(0)) == FullMask);
}

unsigned forge::meetingKind(Operation *Op) {
  constexpr unsigned FirstShuffle = 4,
                     FirstReduce =
                         FirstShuffle + getMaxEnumValForShuffleMode() + 1,
                     FirstScan = FirstReduce + getMaxEnumValForReduceKind() + 1;
  return llvm::TypeSwitch<Operation *, unsigned>(Op)
      .Case([](SyncWarpOp) { return 0; })
      .Case([](BallotOp) { return 1; })
      .Case([](MatchOp Op) {
        return Op.getValue().getType().isInteger(32) ? 2 : 3;
      })
      .Case([](ShuffleOp Op) { return FirstShuffle + unsigned(Op.getMode()); })
      .Case([](ReduceOp Op) { return FirstReduce + unsigned(Op.getKind()); })
      .Case([](ScanOp Op) { return FirstScan + unsigned(Op.getKind()); });
}

namespace {

using Effects = uint64_t;
constexpr Effects Writes = 1, HasBarrier = 2, Waits = 4, Traps = 8,
                  Endless = 16, Unbounded = 32;
/// Two bits for each meetingKind, from here on: for a call whose mask may be
/// full, and for one whose mask may not be.
constexpr Effects FirstMeeting = 64, Meetings = ~(FirstMeeting - 1),
                  PartialMeetings = Meetings & 0xaaaaaaaaaaaaaaaa;

Effects meetingEffects(Operation *Op) {
  Value Mask = Op->getOperand(0);
  bool MayBeFull =
      llvm::any_of(knownInEachLane(Mask), [](const llvm::KnownBits &Known) {
        return Known.Zero.isZero();
      });
  bool MayBePartial = constantOf(Mask) != FullMask;
  return (MayBeFull + 2 * MayBePartial) * FirstMeeting << 2 * meetingKind(Op);
}

Effects ownEffects(Operation *Op) {
  if (auto Barrier = dyn_cast<BarrierOp>(Op))
    return HasBarrier | (Barrier.getVote() ? Writes : 0);
  if (isa<WaitOp>(Op))
    return Waits;
  if (isa<LLVM::Trap, LLVM::DebugTrap, LLVM::UBSanTrap>(Op))
    return Traps;
  if (isa<MBarrierInitOp, MBarrierArriveOp>(Op) ||
      (isa<LLVM::CallOp>(Op) && builtinOf(calleeName(Op)) == Builtin::Library))
    return Writes;
  if (waitsForMembers(Op))
    return meetingEffects(Op);
  return llvm::any_of(accessesOf(Op),
                      [](const MemoryAccess &A) {
                        return A.Writes && !isPrivate(A.Pointer);
                      })
             ? Writes
             : 0;
}

/// The least size of aligned tiles that no partial mask reaches beyond.
unsigned findTileSize(ModuleOp M) {
  unsigned Size = 1;
  M.walk([&](Operation *Op) {
    if (!waitsForMembers(Op) || constantOf(Op->getOperand(0)) == FullMask)
      return;
    for (auto [Lane, Mask] :
         llvm::enumerate(knownInEachLane(Op->getOperand(0))))
      for (unsigned Other = 0; Other < WarpSize; ++Other)
        if (!Mask.Zero[Other])
          Size = std::max<unsigned>(Size, llvm::NextPowerOf2(Lane ^ Other));
  });
  return Size;
}

/// Any call may reach any function that is left in the module.
Effects calleeEffects(ModuleOp M) {
  Effects All = 0;
  for (auto Function : M.getOps<LLVM::LLVMFuncOp>())
    if (isUserFunction(Function) && !isKernel(Function))
      Function.walk([&](Operation *Op) { All |= ownEffects(Op); });
  return All;
}

class HazardFinder {
public:
  HazardFinder(const GroupUniformity &Lanes, HazardScope Scope, Effects Paired);

  SmallVector<Hazard> Found;

private:
  struct Event {
    Operation *Op;
    Effects Kinds;
  };
  /// One op for each effect.
  struct Summary {
    SmallVector<Event, 2> Examples;
    Effects All = 0;

    void add(Event E);
    void add(const Summary &Other);
    Operation *example(Effects Wanted) const;
  };

  void collectEvents(const FlowNode &N);
  Summary summarizeUntil(const FlowNode *From, const FlowNode *End) const;
  /// Effects that lanes can have before they must wait.
  struct Reach {
    Effects Any = 0;
    /// The meetings among them that all of the branch's lanes get to.
    Effects Together = 0;
  };
  Reach reach(const FlowNode &Branch, const FlowNode *From, Effects Wanted,
              bool StopAtWarpMeeting, bool Remembers = true) const;
  bool lanesMeetAgain(const FlowNode &Branch, const FlowNode &At) const;
  void checkBranch(const FlowNode &N);
  void checkWaitingLoop(CFGLoop &Loop, Operation *Poll);

  const GroupUniformity &Lanes;
  const FlowGraph &Graph;
  bool WithinWarp;
  /// The meetings that \p Lanes can judge.
  Effects Paired;
  Effects OfCalls;
  std::vector<SmallVector<Event, 2>> Events;
  /// What runs from each node until its lanes reconverge.
  std::vector<Summary> Spans;
};

void HazardFinder::Summary::add(Event E) {
  if (E.Kinds & ~All)
    Examples.push_back(E);
  All |= E.Kinds;
}

void HazardFinder::Summary::add(const Summary &Other) {
  for (Event E : Other.Examples)
    add(E);
}

Operation *HazardFinder::Summary::example(Effects Wanted) const {
  return find_if(Examples, [&](Event E) { return E.Kinds & Wanted; })->Op;
}

void HazardFinder::collectEvents(const FlowNode &N) {
  if (!N.Block) {
    if (Operation *Poll = findPolling(Graph, *N.Loop)) {
      Events[N.Index].push_back({Poll, Waits});
      checkWaitingLoop(*N.Loop, Poll);
    } else if (Operation *Mark = findEndlessMark(*N.Loop)) {
      bool MayNever =
          constantOf(Mark->getOperand(0)) == uint64_t(LoopEnd::MayNever);
      Events[N.Index].push_back({Mark, Unbounded | (MayNever ? Endless : 0)});
    }
    return;
  }
  for (Operation &Op : *N.Block) {
    Effects Kinds =
        OfCalls && callsUserFunction(&Op) ? OfCalls : ownEffects(&Op);
    if (Kinds || gathersWarp(&Op))
      Events[N.Index].push_back({&Op, Kinds});
    // Lanes that wait for different things hold each other up.
    if (isa<WaitOp>(Op) && !llvm::all_of(Op.getOperands(), [&](Value V) {
          return Lanes.facts(V).isUniform();
        }))
      Found.push_back(
          {Hazard::Waiting, Graph.immediateDominator(N.Block), &Op});
  }
}

/// A lock that is released inside the loop is safe as written, but LLVM moves
/// code that only the last iteration runs out of the loop.
void HazardFinder::checkWaitingLoop(CFGLoop &Loop, Operation *Poll) {
  bool Diverges = false, WritesMore = false;
  for (Block *B : Loop.blocks()) {
    Diverges |=
        Loop.isLoopExiting(B) && (!Lanes.hasUniformBranch(B) ||
                                  !Lanes.haveSameLanes(B, Loop.getHeader()));
    WritesMore |= llvm::any_of(Events[Graph.node(B)->Index], [&](Event E) {
      return E.Kinds & Writes && E.Op != Poll;
    });
  }
  if (Diverges && WritesMore)
    Found.push_back(
        {Hazard::Waiting, Graph.immediateDominator(Loop.getHeader()), Poll});
}

HazardFinder::Summary HazardFinder::summarizeUntil(const FlowNode *From,
                                                   const FlowNode *End) const {
  Summary Result;
  for (; From && From != End; From = From->Reconvergence)
    Result.add(Spans[From->Index]);
  return Result;
}

bool HazardFinder::lanesMeetAgain(const FlowNode &Branch,
                                  const FlowNode &At) const {
  bool StaysInLoop =
      Branch.Reconvergence && Branch.Reconvergence->Loop == Branch.Loop;
  return Lanes.runsWhole(At.Block) || Lanes.runsLikeEntry(At.Block) ||
         (StaysInLoop && Lanes.haveSameLanes(Branch.Block, At.Block)) ||
         (&At != &Branch && FlowGraph::reconvergesAt(&Branch, &At));
}

/// Finds some of the \p Wanted effects, if there are any.
HazardFinder::Reach HazardFinder::reach(const FlowNode &Branch,
                                        const FlowNode *From, Effects Wanted,
                                        bool StopAtWarpMeeting,
                                        bool Remembers) const {
  Reach Result;
  llvm::SmallSetVector<const FlowNode *, 16> Reached;
  Reached.insert(From);
  // The lanes go the same way at each branch on the same value.
  auto Parting = dyn_cast<LLVM::CondBrOp>(Branch.Block->getTerminator());
  Value Known =
      Parting && From->Block && Remembers ? Parting.getCondition() : Value();
  for (size_t I = 0; I < Reached.size(); ++I) {
    const FlowNode &N = *Reached[I];
    if (!N.Block) {
      Reached.insert(Graph.node(N.Loop->getHeader()));
      continue;
    }
    bool Meets = StopAtWarpMeeting && lanesMeetAgain(Branch, N), Stops = false;
    for (Event E : Events[N.Index]) {
      Effects Kinds = E.Kinds & Wanted;
      Result.Any |= Kinds;
      Result.Together = Meets ? Kinds & Meetings : 0;
      if (Result.Together || Kinds & ~Meetings)
        return Result;
      Stops = isa<BarrierOp>(E.Op) || (Meets && gathersWarp(E.Op));
      if (Stops)
        break;
    }
    if (Stops)
      continue;
    if (Known && Known.getParentBlock() == N.Block)
      return reach(Branch, From, Wanted, StopAtWarpMeeting,
                   /*Remembers=*/false);
    auto Again = dyn_cast<LLVM::CondBrOp>(N.Block->getTerminator());
    Block *Untaken =
        Again && Again.getCondition() == Known &&
                Again.getTrueDest() != Again.getFalseDest()
            ? Again->getSuccessor(Parting.getTrueDest() == From->Block)
            : nullptr;
    for (const FlowNode *Next : N.Successors)
      if (!Untaken || Next->Block != Untaken)
        Reached.insert(Next);
  }
  return Result;
}

void HazardFinder::checkBranch(const FlowNode &N) {
  llvm::SmallSetVector<FlowNode *, 2> Sides(llvm::from_range, N.Successors);
  Sides.remove_if([](FlowNode *Side) { return Side->OnlyExits; });
  for (FlowNode *Waiter : Sides) {
    Summary Inside;
    for (FlowNode *Running : Sides)
      if (Running != Waiter)
        Inside.add(summarizeUntil(Running, N.Reconvergence));
    auto Check = [&](Hazard::Kind Cause, Effects Running, Effects Ahead,
                     bool StopAtWarpMeeting) {
      if (!(Inside.All & Running))
        return;
      auto [Kinds, Together] = reach(N, Waiter, Ahead, StopAtWarpMeeting);
      if (Kinds)
        Found.push_back(
            {Together ? Hazard::OutOfStep : Cause, N.Block,
             Inside.example(Cause == Hazard::Pairing ? Kinds : Running)});
    };
    Check(Hazard::Waiting, Waits, Writes | Traps, WithinWarp);
    // Where only one arm can trap, rejoin-traps runs it first.
    bool BothTrap = Inside.All & Traps &&
                    summarizeUntil(Waiter, N.Reconvergence).All & Traps;
    Check(Hazard::Trapping, BothTrap ? Unbounded : Endless, Traps, WithinWarp);
    // Nothing is known of a callee's arguments, so CUDA's rule must serve: a
    // warp's threads reach a barrier together.
    if (!WithinWarp || isKernel(Graph.Function))
      Check(Hazard::Barrier, HasBarrier, Writes | HasBarrier, false);
    if (WithinWarp)
      Check(Hazard::Pairing, Paired, Inside.All & Paired, true);
  }
}

HazardFinder::HazardFinder(const GroupUniformity &Lanes, HazardScope Scope,
                           Effects Paired)
    : Lanes(Lanes), Graph(Lanes.graph()),
      WithinWarp(Scope == HazardScope::WithinWarp), Paired(Paired),
      OfCalls(calleeEffects(Graph.Function->getParentOfType<ModuleOp>())),
      Events(Graph.nodes().size()), Spans(Graph.nodes().size()) {
  for (const FlowNode *N : Graph.nodes())
    collectEvents(*N);
  for (const FlowNode *N : reverse(Graph.nodes())) {
    Summary &Span = Spans[N->Index];
    for (Event E : Events[N->Index])
      Span.add(E);
    if (!N->Block)
      for (Block *B : N->Loop->blocks()) {
        const FlowNode *Member = Graph.node(B);
        for (unsigned I :
             {Member->Index, Graph.repeatNode(Member->Loop)->Index})
          for (Event E : Events[I])
            Span.add(E);
      }
    for (const FlowNode *Successor : N->Successors)
      if (!Successor->OnlyExits)
        Span.add(summarizeUntil(Successor, N->Reconvergence));
      else if (Summary &Last = Spans[Successor->Index]; Last.All & Traps)
        Span.add({Last.example(Traps), Traps});
  }
  for (const FlowNode *N : Graph.nodes())
    if (N->Block && !Lanes.hasUniformBranch(N->Block))
      checkBranch(*N);
}

} // namespace

SmallVector<Hazard> forge::findHazards(const GroupUniformity &Lanes,
                                       HazardScope Scope) {
  SmallVector<Hazard> Found = HazardFinder(Lanes, Scope, Meetings).Found;
  // A lane that is alone in a branch holds up no other in there.
  if (!Found.empty() && Scope == HazardScope::WithinWarp)
    for (const SingleLaneRegion &Alone : findSingleLaneRegions(Lanes))
      llvm::erase_if(Found, [&](Hazard H) {
        return H.Cause == Hazard::Waiting && Alone.Blocks.contains(H.Start);
      });
  auto IsPairing = [](Hazard H) {
    return H.Cause == Hazard::Pairing || H.Cause == Hazard::OutOfStep;
  };
  if (llvm::none_of(Found, IsPairing))
    return Found;
  unsigned Tile =
      findTileSize(Lanes.graph().Function->getParentOfType<ModuleOp>());
  if (Tile == WarpSize)
    return Found;
  // A branch between tiles parts no lanes that have one partial mask.
  Found = HazardFinder(Lanes, Scope, Meetings & ~PartialMeetings).Found;
  llvm::copy_if(
      HazardFinder(Lanes.inGroupsOf(Tile), Scope, PartialMeetings).Found,
      std::back_inserter(Found), IsPairing);
  return Found;
}
