// Fences fragment loads and stores off from the warp's other accesses.
//
// Lanes read what other lanes wrote, but LLVM judges aliasing one lane at a
// time, and would reorder them. A wavefront's fence is no instruction.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/ThreadOrder.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/lower/Lowering.h"
#include "passes/support/KeepConverged.h"

namespace forge {
#define GEN_PASS_DEF_ORDERACCESSES
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

struct OrderAccesses : forge::impl::OrderAccessesBase<OrderAccesses> {
  void runOnOperation() override {
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
      ThreadOrder Order(Function, getAnalysisManager().nest(Function));
      for (GatherOp Gather : Function.getOps<GatherOp>())
        for (Operation *Load : loadsReadAgain(Gather))
          Order.move(Load, ThreadOrder::AnyLane);
      Order.insertFences();
      for (Block &B : Function) {
        // An MMA is convergent already.
        if (B.getOps<MmaOp>().empty() &&
            llvm::any_of(B, llvm::IsaPred<FragmentLoadOp, FragmentStoreOp,
                                          LdMatrixOp, StMatrixOp>))
          keepConverged(B);
      }
    }
  }
};

} // namespace
