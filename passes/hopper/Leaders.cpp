// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/hopper/Leaders.h"
#include "dialects/MemoryOps.h"
#include "passes/kernel/BulkCopies.h"

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

static StringRef libraryCallee(Operation *Op) {
  BuiltinCall Callee = builtinOf(isa<CallOp>(Op) ? calleeName(Op) : "");
  return Callee == Builtin::Library ? Callee.Suffix : "";
}

bool forge::isBulkCopy(Operation *Op) {
  return llvm::is_contained({TensorCopyName, BulkCopyName}, libraryCallee(Op));
}

bool forge::isArrival(Operation *Op) { return libraryCallee(Op) == ArriveName; }

bool forge::isCopyWait(Operation *Op) {
  return libraryCallee(Op) == CopyWaitName;
}

static bool startsCopy(Block &B) {
  return llvm::any_of(B.getOps<CallOp>(), isBulkCopy);
}

bool forge::hasBulkCopies(LLVMFuncOp Function) {
  return llvm::any_of(Function, startsCopy);
}

static bool involvesNoOtherLane(Operation &Op) {
  if (!isa<LLVMDialect>(Op.getDialect()))
    return isa<ThreadIdOp, SharedAllocOp, MBarrierInitOp, MBarrierArriveOp,
               MBarrierTestOp, MBarrierPendingOp>(Op);
  return !isa<AllocaOp>(Op) && !callsUserFunction(&Op) &&
         builtinOf(calleeName(&Op)).Convergence == BuiltinCall::Free;
}

bool forge::worksAlone(const SingleLaneRegion &Region) {
  return llvm::all_of(Region.Blocks, [](Block *B) {
    return llvm::all_of(*B, involvesNoOtherLane);
  });
}

SmallVector<SingleLaneRegion> forge::findLeaders(const GroupUniformity &Warp) {
  SmallVector<SingleLaneRegion> Regions = findSingleLaneRegions(Warp);
  llvm::erase_if(Regions, [](const SingleLaneRegion &Region) {
    return llvm::none_of(llvm::make_pointee_range(Region.Blocks), startsCopy) ||
           !worksAlone(Region);
  });
  return Regions;
}

Block *forge::splitEdge(BlockOperand &Edge) {
  WaveBuilder B(Edge.getOwner());
  Block *Between = B.startBlock(Edge.get());
  SuccessorOperands Passed = passedAlong(Edge);
  B.create<BrOp>(Passed.getForwardedOperands(), Edge.get());
  Passed.getMutableForwardedOperands().clear();
  Edge.set(Between);
  return Between;
}

SmallVector<BrOp> forge::splitExits(const SingleLaneRegion &Region) {
  SmallVector<BrOp> Exits;
  for (Block *Inside : Region.Blocks) {
    if (isa<ReturnOp>(Inside->getTerminator())) {
      WaveBuilder B(Inside->getTerminator());
      Block *Return = B.splitHere();
      B.create<BrOp>(Return);
    }
    for (BlockOperand &Edge : Inside->getTerminator()->getBlockOperands())
      if (!Region.Blocks.contains(Edge.get()))
        Exits.push_back(cast<BrOp>(splitEdge(Edge)->getTerminator()));
  }
  return Exits;
}

Value forge::buildIsLeader(WaveBuilder &B, const SingleLaneRegion &Region) {
  Value Condition = Region.Branch->getOperand(0);
  return Region.Side ? B.bitNot(Condition) : Condition;
}
