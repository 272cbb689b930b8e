// Moves the signals that follow a leader's branch into both of its arms, and
// runs the other lanes' arm first. The arithmetic also stays where it was, so
// that the warp still agrees on its results.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MemoryOps.h"
#include "mlir/IR/IRMapping.h"
#include "passes/analysis/Hazards.h"
#include "passes/analysis/Uniformity.h"
#include "passes/hopper/Leaders.h"
#include "passes/hopper/Passes.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace forge {
#define GEN_PASS_DEF_RUNOTHERSFIRST
#include "passes/hopper/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

bool isSignal(Operation &Op) {
  return isa<MBarrierArriveOp, StoreOp, AtomicRMWOp, FenceOp>(Op) &&
         Op.use_empty();
}

bool canRunTwice(Operation &Op) {
  auto Load = dyn_cast<LoadOp>(Op);
  return isLaneLocal(&Op) || isa<ThreadIdOp, BrOp, CondBrOp>(Op) ||
         (Load &&
          addressSpace(Load.getAddr()) == llvm::AMDGPUAS::CONSTANT_ADDRESS);
}

/// The start of \p B that has only signals and arithmetic.
auto movablePart(Block *B) {
  return llvm::make_range(B->begin(), llvm::find_if(*B, [](Operation &Op) {
                            return !isSignal(Op) && !canRunTwice(Op);
                          }));
}

/// The blocks, from \p Join on and without a cycle, whose movable parts have a
/// signal or lead to one.
SetVector<Block *> findTail(const FlowGraph &Graph, Block *Join) {
  SetVector<Block *> Movable;
  DenseSet<Block *> Passed;
  for (const FlowNode *N : Graph.nodes().drop_front(Graph.node(Join)->Index)) {
    Block *B = N->Block;
    if (!B ||
        (B != Join && !llvm::all_of(B->getPredecessors(), [&](Block *From) {
           return Passed.contains(From);
         })))
      continue;
    Movable.insert(B);
    if (movablePart(B).end() == B->end())
      Passed.insert(B);
  }
  SetVector<Block *> Needed;
  for (Block *B : llvm::reverse(Movable))
    if (llvm::any_of(movablePart(B), isSignal) ||
        llvm::any_of(B->getSuccessors(),
                     [&](Block *To) { return Needed.contains(To); }))
      Needed.insert(B);
  return {Needed.rbegin(), Needed.rend()};
}

/// Returns the copy of the first block. All ways out of the copy go to \p Next.
/// With \p PassesOn, they pass it what the copy was entered with.
Block *copyTail(const SetVector<Block *> &Tail, Block *Next, bool PassesOn) {
  WaveBuilder B(Tail.front()->getTerminator());
  IRMapping Copies;
  for (Block *Each : Tail) {
    Block *Copy = B.startBlock(Next, Each->getArgumentTypes());
    Copies.map(Each, Copy);
    Copies.map(Each->getArguments(), Copy->getArguments());
  }
  Block *First = Copies.lookup(Tail.front()), *Last = B.startBlock(Next);
  B.create<BrOp>(PassesOn ? ValueRange(First->getArguments()) : ValueRange(),
                 Next);
  for (Block *Each : Tail) {
    B.setInsertionPointToEnd(Copies.lookup(Each));
    for (Operation &Op : movablePart(Each))
      B.clone(Op, Copies);
    if (movablePart(Each).end() != Each->end()) {
      B.create<BrOp>(Last);
      continue;
    }
    for (auto [Edge, Original] :
         llvm::zip(B.getBlock()->getTerminator()->getBlockOperands(),
                   Each->getSuccessors()))
      if (!Tail.contains(Original) || Original == Tail.front()) {
        passedAlong(Edge).getMutableForwardedOperands().clear();
        Edge.set(Last);
      }
  }
  return First;
}

bool reorder(const SingleLaneRegion &Region, const GroupUniformity &Warp) {
  CondBrOp Branch = Region.Branch;
  Block *Start = Branch->getBlock();
  BlockOperand &Skip = Branch->getBlockOperands()[1 - Region.Side];
  Block *Join = Skip.get();
  // The warp can meet here without waiting only if it has just done so.
  if (!Warp.runsWhole(Start) ||
      llvm::none_of(llvm::make_pointer_range(*Start), gathersWarp) ||
      !llvm::all_of(Join->getPredecessors(), [&](Block *From) {
        return From == Start || Region.Blocks.contains(From);
      }))
    return false;
  SetVector<Block *> Tail = findTail(Warp.graph(), Join);
  if (Tail.empty())
    return false;

  Block *OfLeader = copyTail(Tail, Join, /*PassesOn=*/true);
  for (BlockOperand &Edge : llvm::make_early_inc_range(Join->getUses()))
    if (Region.Blocks.contains(Edge.getOwner()->getBlock()))
      Edge.set(OfLeader);

  WaveBuilder B(Branch);
  Value IsLeader = buildIsLeader(B, Region);
  Block *Meeting = B.splitHere();
  B.create<CondBrOp>(IsLeader, Meeting, ValueRange(),
                     copyTail(Tail, Meeting, /*PassesOn=*/false),
                     passedAlong(Skip).getForwardedOperands());
  B.setInsertionPoint(Branch);
  B.create<SyncWarpOp>(B.int32(FullMask));

  for (Block *Each : Tail)
    for (Operation &Op : llvm::make_early_inc_range(movablePart(Each)))
      if (isSignal(Op))
        Op.erase();
  return true;
}

struct RunOthersFirst : forge::impl::RunOthersFirstBase<RunOthersFirst> {
  /// Returns whether it has changed a branch that is not yet in \p Tried.
  static bool reorderNext(LLVMFuncOp Kernel, DenseSet<Operation *> &Tried) {
    Uniformity Lanes(Kernel);
    SmallVector<Hazard> Hazards =
        findHazards(Lanes.warp(), HazardScope::WithinWarp);
    for (const SingleLaneRegion &Region : findSingleLaneRegions(Lanes.warp())) {
      auto IsHere = [&](Hazard H) {
        return H.Cause == Hazard::Waiting &&
               H.Start == Region.Branch->getBlock();
      };
      if (llvm::none_of(Hazards, IsHere) || !worksAlone(Region) ||
          !Tried.insert(Region.Branch).second)
        continue;
      bool IsDone = reorder(Region, Lanes.warp());
      emitRemark(Region.Branch->getLoc())
          << (IsDone ? "the other lanes signal before their leader waits"
                     : "the other lanes cannot signal before their leader "
                       "waits: no meeting precedes the branch, or more than "
                       "arithmetic follows it");
      if (IsDone)
        return true;
    }
    return false;
  }

  void runOnOperation() override {
    LLVMFuncOp Kernel = getKernel(getOperation());
    if (!hasBulkCopies(Kernel))
      return markAllAnalysesPreserved();
    for (DenseSet<Operation *> Tried; reorderNext(Kernel, Tried);)
      ;
  }
};

} // namespace
