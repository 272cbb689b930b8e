// Moves each unpack to just before its first user, and so out of the loop that
// computes it. LLVM will not, since a conversion crosses lanes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/MeetingPlaces.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"

namespace forge {
#define GEN_PASS_DEF_SINKUNPACKS
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

static void sink(UnpackOp Unpack, const Uniformity &Uniform,
                 const MeetingPlaces &Places, ControlFlow &Flow) {
  Block *Home = Unpack->getBlock();
  Block *To = Flow.Dominators.findNearestCommonDominator(llvm::map_range(
      Unpack->getUsers(), [](Operation *User) { return User->getBlock(); }));
  while (To && To != Home &&
         !(Uniform.hasAllLanes(To) && Places.allows(To) &&
           Flow.isNoDeeper(To, Home)))
    To = Flow.immediateDominator(To);
  if (!To)
    return;
  Operation *Point = To->getTerminator();
  for (Operation *User : Unpack->getUsers())
    if (User->getBlock() == To && User->isBeforeInBlock(Point))
      Point = User;
  if (Point == Unpack->getNextNode())
    return;
  emitRemark(Unpack.getLoc())
      << (Flow.isNoDeeper(Home, To) ? "an unpack moves down to its first user"
                                    : "an unpack moves out of its loop");
  Unpack->moveBefore(Point);
}

namespace {

struct SinkUnpacks : forge::impl::SinkUnpacksBase<SinkUnpacks> {
  void runOnOperation() override {
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
      auto Unpacks = llvm::to_vector(Function.getBody().getOps<UnpackOp>());
      if (Unpacks.empty())
        continue;
      auto &Uniform = getChildAnalysis<Uniformity, LLVM::LLVMFuncOp>(Function);
      auto &Flow = getChildAnalysis<ControlFlow>(Function);
      MeetingPlaces Places(Uniform);
      for (UnpackOp Unpack : Unpacks)
        sink(Unpack, Uniform, Places, Flow);
    }
    markAnalysesPreserved<ControlFlow>();
  }
};

} // namespace
