// Where all lanes are there, the lowest is lane 0.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/Uniformity.h"
#include "passes/hopper/Passes.h"
#include "passes/support/WaveBuilder.h"

namespace forge {
#define GEN_PASS_DEF_FOLDELECTIONS
#include "passes/hopper/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

bool isRollCall(BallotOp Ballot) {
  return constantOf(Ballot.getMask()) == FullMask &&
         constantOf(Ballot.getPredicate()) == 1;
}

struct FoldElections : forge::impl::FoldElectionsBase<FoldElections> {
  void runOnOperation() override {
    LLVMFuncOp Kernel = getKernel(getOperation());
    auto Calls =
        llvm::filter_to_vector(collectOps<BallotOp>(Kernel), isRollCall);
    if (Calls.empty())
      return markAllAnalysesPreserved();
    auto &Lanes = getChildAnalysis<Uniformity, LLVMFuncOp>(Kernel);
    for (BallotOp Ballot : Calls) {
      bool IsFull = Lanes.hasAllLanes(Ballot->getBlock());
      emitRemark(Ballot.getLoc())
          << (IsFull ? "lane 0 leads here" : "some lanes may be missing here");
      if (!IsFull)
        continue;
      WaveBuilder B(Ballot);
      for (Operation *User : llvm::to_vector(Ballot->getUsers()))
        if (isa<CountTrailingZerosOp>(User))
          replaceOp(User, B.int32(0));
      replaceOp(Ballot, B.int32(FullMask));
    }
  }
};

} // namespace
