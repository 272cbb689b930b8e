// Lets a wave sleep between two polls of shared memory, which leaves the LDS
// and the issue slots to the waves that it waits for.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/WaitingLoops.h"
#include "passes/hopper/Leaders.h"
#include "passes/hopper/Passes.h"

namespace forge {
#define GEN_PASS_DEF_SLEEPINWAITS
#include "passes/hopper/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

/// Whether its iterations do nothing but wait, and complete deferred copies.
bool onlyPolls(CFGLoop &Loop, Operation *Poll) {
  return Loop.isInnermost() && isa<LoadOp>(Poll) &&
         isShared(Poll->getOperand(0)) &&
         llvm::all_of(Loop.blocks(), [&](Block *B) {
           return llvm::all_of(B->without_terminator(), [&](Operation &Op) {
             return &Op == Poll || isa<FenceOp, BallotOp>(Op) ||
                    isCopyWait(&Op) || isArrival(&Op) ||
                    isMemoryEffectFree(&Op);
           });
         });
}

struct SleepInWaits : forge::impl::SleepInWaitsBase<SleepInWaits> {
  void runOnOperation() override {
    LLVMFuncOp Kernel = getKernel(getOperation());
    auto &Graph = getChildAnalysis<FlowGraph, LLVMFuncOp>(Kernel);
    SmallVector<BlockOperand *> BackEdges;
    for (const FlowNode *N : Graph.nodes()) {
      Operation *Poll = N->Block ? nullptr : findPolling(Graph, *N->Loop);
      if (!Poll || !onlyPolls(*N->Loop, Poll))
        continue;
      emitRemark(Poll->getLoc(), "this wait sleeps between its polls");
      for (BlockOperand &Edge : N->Loop->getHeader()->getUses())
        if (N->Loop->contains(Edge.getOwner()->getBlock()))
          BackEdges.push_back(&Edge);
    }
    if (BackEdges.empty())
      return markAllAnalysesPreserved();
    // The shortest sleep, of at most 64 cycles.
    for (BlockOperand *Edge : BackEdges) {
      IntBuilder B(splitEdge(*Edge)->getTerminator());
      B.intrinsic("llvm.amdgcn.s.sleep", nullptr, B.int32(1));
    }
  }
};

} // namespace
