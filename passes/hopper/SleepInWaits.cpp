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

bool pollsOnce(Block *B) {
  return llvm::any_of(B->getOps<LoadOp>(), [](LoadOp Load) {
    return Load.getOrdering() != AtomicOrdering::not_atomic;
  });
}

/// Only the poll that succeeds is on the wave's critical path, so that one
/// should fall through. It may be a first try before the loop.
void expectSuccess(CFGLoop &Loop) {
  auto Expect = [](Block *From, function_ref<bool(Block *)> Waits) {
    constexpr int32_t Odds = 64;
    if (auto Branch = dyn_cast<CondBrOp>(From->getTerminator()))
      Branch.setBranchWeights(
          llvm::map_to_vector<2>(From->getSuccessors(), [&](Block *To) {
            return Waits(To) ? 1 : Odds;
          }));
  };
  for (Block *B : Loop.blocks())
    if (Loop.isLoopExiting(B))
      Expect(B, [&](Block *To) { return Loop.contains(To); });
  Block *Entry = Loop.getHeader(), *Guard = Loop.getLoopPredecessor();
  while (Guard && Guard->getNumSuccessors() == 1)
    Entry = std::exchange(Guard, Guard->getSinglePredecessor());
  if (Guard && pollsOnce(Guard))
    Expect(Guard, [&](Block *To) { return To == Entry; });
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
      expectSuccess(*N->Loop);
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
