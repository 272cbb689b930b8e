// Lets a leader start its next bulk copy while the last is still in flight.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MemoryOps.h"
#include "mlir/Transforms/Mem2Reg.h"
#include "passes/analysis/Uniformity.h"
#include "passes/analysis/WaitingLoops.h"
#include "passes/hopper/Leaders.h"
#include "passes/hopper/Passes.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace forge {
#define GEN_PASS_DEF_DEFERCOMPLETIONS
#include "passes/hopper/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

/// The three ops that the import makes of a copy to shared memory.
struct Load {
  Operation *Copy, *Wait;
  MBarrierArriveOp Completion;
};

std::optional<Load> matchLoad(Operation &Wait) {
  Operation *Copy = Wait.getPrevNode(), *Next = Wait.getNextNode();
  if (!isCopyWait(&Wait))
    return std::nullopt;
  while (Copy && isLaneLocal(Copy))
    Copy = Copy->getPrevNode();
  while (isLaneLocal(Next))
    Next = Next->getNextNode();
  auto Completion = dyn_cast<MBarrierArriveOp>(Next);
  if (!Copy || !isBulkCopy(Copy) || !Completion)
    return std::nullopt;
  return Load{Copy, &Wait, Completion};
}

/// The bytes that one leader has yet to complete, all on one mbarrier.
class Deferral {
public:
  Deferral(const SingleLaneRegion &Region, const FlowGraph &Graph);
  /// Returns the variables that it has made.
  SmallVector<PromotableAllocationOpInterface> apply(LLVMFuncOp Kernel);

private:
  void complete(WaveBuilder &B, Value Condition, Value MostInFlight);
  void completeBefore(Operation *Op);
  Value read(WaveBuilder &B, AllocaOp Variable) {
    return B.create<LoadOp>(Variable.getElemType(), Variable);
  }

  const SingleLaneRegion &Region;
  SmallVector<Load> Loads;
  /// Of the loops that could keep the bytes from a thread that waits for them.
  SmallVector<BlockOperand *> BackEdges;
  AllocaOp Object, Bytes;
};

Deferral::Deferral(const SingleLaneRegion &Region, const FlowGraph &Graph)
    : Region(Region) {
  for (Block *Inside : Region.Blocks)
    for (Operation &Op : *Inside)
      if (std::optional<Load> Found = matchLoad(Op))
        Loads.push_back(*Found);
  for (Block *Inside : Region.Blocks)
    for (BlockOperand &Edge : Inside->getTerminator()->getBlockOperands()) {
      CFGLoop *Loop = Graph.repeatedLoop(Inside, Edge.get());
      auto RunsInEachIteration = [&](const Load &L) {
        Block *At = L.Copy->getBlock();
        return Loop->contains(At) && Graph.dominates(At, Inside);
      };
      if (Loop && Region.Blocks.contains(Edge.get()) &&
          (findPolling(Graph, *Loop) || Loop->hasNoExitBlocks() ||
           llvm::none_of(Loads, RunsInEachIteration)))
        BackEdges.push_back(&Edge);
    }
}

void Deferral::complete(WaveBuilder &B, Value Condition, Value MostInFlight) {
  Value Owed = read(B, Bytes);
  B.ifThen(B.bitAnd(B.notEqual(Owed, 0), Condition), [&] {
    B.clone(*Loads.front().Wait)->setOperand(0, MostInFlight);
    B.create<MBarrierArriveOp>(read(B, Object), B.int32(0), Owed);
    B.create<StoreOp>(B.int32(0), Bytes);
  });
}

void Deferral::completeBefore(Operation *Op) {
  WaveBuilder B(Op);
  complete(B, B.int1(true), B.int32(0));
}

SmallVector<PromotableAllocationOpInterface>
Deferral::apply(LLVMFuncOp Kernel) {
  if (Loads.empty())
    return {};
  WaveBuilder B(&Kernel.front().front());
  auto Private = B.getType<LLVMPointerType>(llvm::AMDGPUAS::PRIVATE_ADDRESS);
  Type Shared = Loads.front().Completion.getObject().getType();
  Object = B.create<AllocaOp>(Private, Shared, B.int32(1));
  Bytes = B.create<AllocaOp>(Private, B.getI32Type(), B.int32(1));

  SmallVector<BrOp> Exits = splitExits(Region);
  B.setInsertionPointToStart(
      splitEdge(Region.Branch->getBlockOperands()[Region.Side]));
  B.create<StoreOp>(B.create<ZeroOp>(Shared), Object);
  B.create<StoreOp>(B.int32(0), Bytes);
  for (BrOp Exit : Exits)
    completeBefore(Exit);
  for (BlockOperand *Edge : BackEdges)
    completeBefore(splitEdge(*Edge)->getTerminator());
  for (auto [Copy, Wait, Completion] : Loads) {
    WaveBuilder At(Completion);
    Value Own = Completion.getObject();
    complete(At, At.notEqual(read(At, Object), Own),
             At.resize(At.shiftRight(Copy->getResult(0), 32), 32));
    At.create<StoreOp>(Own, Object);
    At.create<StoreOp>(At.add(read(At, Bytes), Value(Completion.getBytes())),
                       Bytes);
    emitRemark(Copy->getLoc(), "this copy stays in flight");
  }
  for (auto [Copy, Wait, Completion] : Loads) {
    Wait->erase();
    Completion.erase();
  }
  return {Object, Bytes};
}

struct DeferCompletions : forge::impl::DeferCompletionsBase<DeferCompletions> {
  void runOnOperation() override {
    LLVMFuncOp Kernel = getKernel(getOperation());
    if (!copiesStraightToLds(getConfig(getOperation())) ||
        !hasBulkCopies(Kernel))
      return markAllAnalysesPreserved();
    Uniformity Lanes(Kernel);
    SmallVector<SingleLaneRegion> Regions = findLeaders(Lanes.warp());
    SmallVector<Deferral, 0> All;
    for (const SingleLaneRegion &Region : Regions)
      All.emplace_back(Region, Lanes.warp().graph());
    SmallVector<PromotableAllocationOpInterface> Variables;
    for (Deferral &Each : All)
      Variables.append(Each.apply(Kernel));
    OpBuilder B(Kernel);
    DominanceInfo Dominators(Kernel);
    (void)tryToPromoteMemorySlots(Variables, B, DataLayout::closest(Kernel),
                                  Dominators);
  }
};

} // namespace
