// Asks for the order of lanes that brings NVIDIA's fragment layout nearest to
// AMD's, where threads see a fragment's registers often. It has a price:
// neighbouring lanes no longer touch neighbouring addresses.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/layout/InstructionChoice.h"

namespace forge {
#define GEN_PASS_DEF_ORDERLANES
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

/// Converting once, after a loop of MMAs, costs less than that price.
static bool convertsOften(LLVM::LLVMFuncOp Function, const KernelConfig &Config,
                          const ControlFlow &Flow) {
  int Conversion = -1, Multiply = -1;
  for (Operation &Op : Function.getBody().getOps()) {
    int InLoop = Flow.loopDepth(Op.getBlock()) > 0;
    // An ldmatrix that is only unpacked loads NVIDIA's layout, in any order.
    bool IsLoaded = isa<UnpackOp>(Op) && Op.getOperand(0).hasOneUse() &&
                    Op.getOperand(0).getDefiningOp<LdMatrixOp>();
    if (isa<PackOp, UnpackOp>(Op) && !IsLoaded)
      Conversion = std::max(Conversion, InLoop);
    if (auto Mma = dyn_cast<MmaOp>(Op);
        Mma && runsOnMatrixCores(specOf(Mma), Config))
      Multiply = std::max(Multiply, InLoop);
  }
  if (Multiply < 0 || Conversion < 0)
    return false;
  emitRemark(Function.getLoc())
      << (Conversion >= Multiply
              ? "lanes are ordered for NVIDIA's fragment layout, which threads "
                "see as often as they multiply"
              : "lanes keep their order: threads see NVIDIA's fragment layout "
                "only outside the loop of MMAs");
  return Conversion >= Multiply;
}

namespace {

struct OrderLanes : forge::impl::OrderLanesBase<OrderLanes> {
  void runOnOperation() override {
    KernelConfig Config = getConfig(getOperation());
    markAllAnalysesPreserved();
    if (Config.Twins ||
        llvm::none_of(matrixFunctions(getOperation()), [&](auto Function) {
          return convertsOften(Function, Config,
                               getChildAnalysis<ControlFlow>(Function));
        }))
      return;
    Config.Twins = TwinLayout::Matrix;
    setConfig(getOperation(), Config);
  }
};

} // namespace
