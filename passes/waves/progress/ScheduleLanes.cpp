// Gives a wave's lanes CUDA's independent thread scheduling, in the
// smallest stretch of code around each hazard.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MatrixOps.h"
#include "passes/analysis/Hazards.h"
#include "passes/analysis/Uniformity.h"
#include "passes/analysis/WaitingLoops.h"
#include "passes/support/WaveBuilder.h"
#include "passes/waves/Passes.h"
#include "passes/waves/progress/Dispatcher.h"
#include "passes/waves/progress/RepairDominance.h"

namespace forge {
#define GEN_PASS_DEF_SCHEDULELANES
#include "passes/waves/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

/// Where a region can end: a place that no lane would get past while another
/// is still inside.
enum class Boundary { WarpMeeting, Barrier, Return };

struct Plan {
  Plan(LLVM::LLVMFuncOp Function, const KernelConfig &Config);

  Uniformity Analysis;
  SmallVector<Hazard> Hazards;
  Boundary EndsAt = Boundary::WarpMeeting;
  /// A warp's lanes may be at different calls, even where all make each call.
  bool OutOfStep = false;
};

Plan::Plan(LLVM::LLVMFuncOp Function, const KernelConfig &Config)
    : Analysis(Function, Config),
      Hazards(findHazards(Analysis.warp(), HazardScope::WithinWarp)) {
  OutOfStep = llvm::any_of(Hazards, [](Hazard H) {
    return H.Cause == Hazard::OutOfStep || H.Cause == Hazard::Barrier;
  });
  if (OutOfStep)
    EndsAt = Boundary::Barrier;
  if (&Analysis.wave() != &Analysis.warp())
    for (Hazard H : findHazards(Analysis.wave(), HazardScope::AcrossWarps)) {
      Hazards.push_back(H);
      EndsAt = Boundary::Barrier;
    }
  // Lanes that once met at different barriers may be out of step for good.
  if (llvm::any_of(Hazards,
                   [](Hazard H) { return H.Cause == Hazard::Barrier; }))
    EndsAt = Boundary::Return;
}

/// A matrix op, or one that moves a fragment between lanes.
bool needsWholeWarp(Operation *Op) {
  return Op->hasTrait<WarpAligned>() ||
         isa<PackOp, UnpackOp, GatherOp, ConvertLayoutOp>(Op);
}

class RegionFinder {
public:
  explicit RegionFinder(const Plan &P)
      : Lanes(P.EndsAt == Boundary::WarpMeeting ? P.Analysis.warp()
                                                : P.Analysis.wave()),
        Warp(P.Analysis.warp()), Graph(Lanes.graph()), EndsAt(P.EndsAt),
        OutOfStep(P.OutOfStep) {}

  void cover(const Hazard &H);
  SmallVector<ScheduledRegion> regions() const;

private:
  struct Extent {
    /// The terminator of Start is inside, and so is all of Nodes before End.
    const FlowNode *Start;
    Operation *End;
    SetVector<const FlowNode *> Nodes;
  };

  Operation *findEnd(const FlowNode &Start, unsigned After) const;
  std::optional<Extent> extentFrom(const FlowNode &Start, unsigned After) const;
  ScheduledRegion describe(const Extent &E) const;

  const GroupUniformity &Lanes, &Warp;
  const FlowGraph &Graph;
  Boundary EndsAt;
  bool OutOfStep;
  SmallVector<Extent> Extents;
  /// The nodes that lie wholly in an extent. Since none starts or ends another,
  /// extents nest or are disjoint.
  DenseSet<const FlowNode *> Interior;
};

Operation *RegionFinder::findEnd(const FlowNode &Start, unsigned After) const {
  for (const FlowNode *N = Start.Reconvergence; N && EndsAt != Boundary::Return;
       N = N->Reconvergence)
    if (N->Block && N->Index > After && !Interior.contains(N) &&
        N->Loop == Start.Loop && Lanes.runsLikeEntry(N->Block))
      for (Operation &Op : *N->Block)
        if (EndsAt == Boundary::Barrier ? isa<BarrierOp>(Op) : gathersWarp(&Op))
          return &Op;
  return Graph.Function->getRegion(0).back().getTerminator();
}

std::optional<RegionFinder::Extent>
RegionFinder::extentFrom(const FlowNode &Start, unsigned After) const {
  Extent E{&Start, findEnd(Start, After), {}};
  Block *Last = E.End->getBlock();
  // Warps in other roles may share the kernel's return.
  if (Interior.contains(&Start) || !Lanes.runsLikeEntry(Start.Block) ||
      (!Graph.dominates(Start.Block, Last) &&
       !(E.End == Last->getTerminator() && Graph.node(Last) &&
         Graph.node(Last)->OnlyExits)))
    return std::nullopt;
  E.Nodes.insert_range(Start.Successors);
  for (size_t I = 0; I < E.Nodes.size(); ++I) {
    const FlowNode *N = E.Nodes[I];
    if (!N->OnlyExits &&
        !Graph.dominates(Start.Block,
                         N->Block ? N->Block : N->Loop->getHeader()))
      return std::nullopt;
    if (!N->Block && N->Loop->contains(Start.Block))
      return std::nullopt;
    if (N->Block != Last)
      E.Nodes.insert_range(N->Successors);
  }
  return E;
}

void RegionFinder::cover(const Hazard &H) {
  if (Interior.contains(Graph.node(H.Start)))
    return;
  unsigned After = std::max(Graph.node(H.Start)->Index,
                            Graph.node(H.Where->getBlock())->Index);
  // An extent can always start at the function's entry.
  std::optional<Extent> E;
  for (Block *Start = H.Start; !E; Start = Graph.immediateDominator(Start))
    E = extentFrom(*Graph.node(Start), After);
  for (const FlowNode *N : E->Nodes)
    if (N->Block != E->End->getBlock() && !N->OnlyExits)
      Interior.insert(N);
  llvm::erase_if(Extents, [&](const Extent &Old) {
    return Old.Start == E->Start || Interior.contains(Old.Start);
  });
  Extents.push_back(std::move(*E));
}

ScheduledRegion RegionFinder::describe(const Extent &E) const {
  ScheduledRegion Region{E.Start->Block->getTerminator(), E.End, OutOfStep};
  Region.SharesEnd = !Graph.dominates(E.Start->Block, E.End->getBlock());
  SmallVector<const FlowNode *> Nodes(E.Nodes.getArrayRef());
  llvm::sort(Nodes, [](auto *A, auto *B) { return A->Index < B->Index; });
  DenseSet<CFGLoop *> Yielding;
  for (const FlowNode *N : Nodes) {
    if (!N->Block) {
      if (!Yielding.contains(N->Loop) && !findEndlessMark(*N->Loop) &&
          !findPolling(Graph, *N->Loop))
        continue;
      Yielding.insert(N->Loop->getParentLoop());
      for (BlockOperand &Edge : N->Loop->getHeader()->getUses())
        if (N->Loop->contains(Edge.getOwner()->getBlock()))
          Region.Edges.push_back(&Edge);
      continue;
    }
    // Or what leads to the return would follow the dispatcher's loop, and wait
    // for all its lanes.
    if (Region.SharesEnd && !N->OnlyExits)
      for (BlockOperand &Edge : N->Block->getTerminator()->getBlockOperands())
        if (Graph.node(Edge.get())->OnlyExits &&
            !isa<LLVM::UnreachableOp>(Edge.get()->getTerminator()))
          Region.Edges.push_back(&Edge);
    bool Gathered = false;
    for (Operation &Op : *N->Block) {
      if (&Op == E.End || N->OnlyExits)
        break;
      if (auto Wait = dyn_cast<WaitOp>(Op)) {
        Region.Waits.push_back(Wait);
        Yielding.insert(N->Loop);
      }
      if (!isa<BarrierOp>(Op) && !waitsForMembers(&Op) && !needsWholeWarp(&Op))
        continue;
      // Lanes that have just met are still together.
      bool IsWhole = Warp.runsWhole(N->Block) || needsWholeWarp(&Op);
      if (Gathered && IsWhole && !isa<BarrierOp>(Op))
        continue;
      Gathered =
          needsWholeWarp(&Op) || (IsWhole && !OutOfStep && gathersWarp(&Op));
      (IsWhole ? Region.Unconditional : Region.Conditional).push_back(&Op);
      Yielding.insert(N->Loop);
    }
  }
  return Region;
}

SmallVector<ScheduledRegion> RegionFinder::regions() const {
  return llvm::map_to_vector(Extents,
                             [&](const Extent &E) { return describe(E); });
}

/// Leaves one return, alone in the last block.
void unifyReturns(LLVM::LLVMFuncOp Function) {
  auto Returns = collectOps<LLVM::ReturnOp>(Function);
  WaveBuilder B(Function);
  Block *Exit = B.createBlock(&Function.getBody(), Function.getBody().end());
  for (Type T : Function.getResultTypes())
    Exit->addArgument(T, B.getLoc());
  B.create<LLVM::ReturnOp>(Exit->getArguments());
  for (Operation *Return : Returns) {
    WaveBuilder(Return).create<LLVM::BrOp>(Return->getOperands(), Exit);
    Return->erase();
  }
}

/// An MMA's sparsity and scales cannot be carried across a yield point.
void gatherAtEachUse(LLVM::LLVMFuncOp Function) {
  for (GatherOp Gather : collectOps<GatherOp>(Function)) {
    for (OpOperand &Use : llvm::make_early_inc_range(Gather->getUses()))
      Use.set(OpBuilder(Use.getOwner()).clone(*Gather)->getResult(0));
    Gather.erase();
  }
}

/// A lock could be taken here and released by a caller, where no lane can
/// yield. Any other function that polls is part of the kernel by now.
void refuseWaiting(LLVM::LLVMFuncOp Function) {
  auto Waiting = llvm::to_vector_of<Operation *>(Function.getOps<WaitOp>());
  FlowGraph Graph(Function);
  for (const FlowNode *N : Graph.nodes()) {
    Operation *Poll = N->Block ? nullptr : findPolling(Graph, *N->Loop);
    if (Poll && orderedAddress(Poll))
      Waiting.push_back(Poll);
  }
  for (Operation *Op : Waiting)
    Op->emitError(isa<WaitOp>(Op) ? "a barrier of some of the block's warps"
                                  : "a loop that waits for another thread")
        << " is not supported in a function with variable arguments or another "
           "-ftz";
}

void reportHazard(const Hazard &H) {
  // In the order of Hazard::Kind.
  constexpr llvm::StringLiteral Reasons[] = {
      "this may wait for other lanes of its wave",
      "the lanes of a wave may not reach this barrier together",
      "the lanes of this mask may meet at different calls",
      "this call may meet a later one of the lanes that skip it",
      "this loop may never end, while other lanes of its wave could trap"};
  if (callsUserFunction(H.Where) && H.Cause != Hazard::Waiting)
    emitError(H.Where->getLoc())
        << "threads that have diverged cannot meet inside a function that is "
           "recursive or has another -ftz";
  else
    emitRemark(H.Where->getLoc())
        << "independent thread scheduling: " << Reasons[H.Cause];
}

LogicalResult schedule(LLVM::LLVMFuncOp Function, const KernelConfig &Config) {
  if (!isKernel(Function))
    refuseWaiting(Function);
  // A region begins at a terminator, so a wait must be the first of its block.
  for (WaitOp Wait : collectOps<WaitOp>(Function)) {
    WaveBuilder B(Wait);
    Block *Rest = B.splitHere();
    B.create<LLVM::BrOp>(Rest);
  }
  if (Plan(Function, Config).Hazards.empty())
    return success();
  unifyReturns(Function);
  gatherAtEachUse(Function);
  Plan P(Function, Config);
  if (P.Analysis.warp().graph().Irreducible)
    return Function.emitError("cannot schedule a cycle with two entries");
  RegionFinder Finder(P);
  for (const Hazard &H : P.Hazards) {
    reportHazard(H);
    Finder.cover(H);
  }
  SmallVector<Operation *> Entries;
  for (const ScheduledRegion &Region : Finder.regions())
    Entries.push_back(buildDispatcher(Region));
  repairDominance(Function.getBody(), Entries);
  return success();
}

struct ScheduleLanes : forge::impl::ScheduleLanesBase<ScheduleLanes> {
  void runOnOperation() override {
    KernelConfig Config = getConfig(getOperation());
    for (auto Function : getOperation().getOps<LLVM::LLVMFuncOp>())
      if (isUserFunction(Function) && failed(schedule(Function, Config)))
        return signalPassFailure();
    // Outside the regions, a whole wave can spin.
    llvm::for_each(collectOps<WaitOp>(getOperation()), expandWait);
    for (auto Mark : collectOps<LLVM::Annotation>(getOperation()))
      replaceOp(Mark, Mark.getInteger());
  }
};

} // namespace
