// Tells LLVM which values are the same in a whole wave, such as the warp's
// number, so that they and all that follows from them live in scalar registers.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/GroupUniformity.h"
#include "passes/analysis/Uniformity.h"
#include "passes/support/WaveBuilder.h"
#include "passes/waves/Passes.h"

namespace forge {
#define GEN_PASS_DEF_SCALARIZEUNIFORM
#include "passes/waves/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

/// LLVM sees for itself that an op on uniform values gives one.
bool becomesUniform(Operation &Op, const GroupUniformity &Wave) {
  auto IsWord = [](Type T) {
    return T.isInteger() && T.getIntOrFloatBitWidth() <= 64;
  };
  if (!isLaneLocal(&Op) || !llvm::all_of(Op.getOperandTypes(), IsWord))
    return false;
  BitFacts Facts = Wave.facts(Op.getResult(0));
  return Facts.isUniform() && !Facts.Known.isConstant() &&
         llvm::any_of(Op.getOperands(),
                      [&](Value V) { return !Wave.facts(V).isUniform(); });
}

/// Beside its definition, since LLVM cannot hoist the intrinsic out of loops.
Value readFirstLane(Value V, const GroupUniformity &Wave) {
  WaveBuilder B(V.getLoc(), V.getContext());
  B.setInsertionPointAfterValue(V);
  Value Scalar = B.mapWords(V, [&](Value Word) {
    return B.intrinsic("llvm.amdgcn.readfirstlane", Word.getType(), Word);
  });
  // The intrinsic hides which bits are zero.
  return B.bitAnd(Scalar, ~Wave.facts(V).Known.Zero.getZExtValue());
}

struct ScalarizeUniform : forge::impl::ScalarizeUniformBase<ScalarizeUniform> {
  void runOnOperation() override {
    LLVM::LLVMFuncOp Kernel = getKernel(getOperation());
    markAnalysesPreserved<FlowGraph>();
    auto &Lanes = getChildAnalysis<Uniformity, LLVM::LLVMFuncOp>(Kernel);
    SmallVector<Operation *> Uniform, Gathers, Polled;
    for (Operation &Op : Kernel.getOps())
      if (becomesUniform(Op, Lanes.wave()))
        Uniform.push_back(&Op);
      else if (auto Gather = dyn_cast<WaveGatherOp>(Op);
               Gather && Lanes.isWaveUniform(Gather.getSource()))
        Gathers.push_back(&Op);
      else if (isa<TwinValueOp>(Op) && Lanes.isWaveUniform(Op.getOperand(0)))
        Polled.push_back(&Op);
    if (&Lanes.wave() != &Lanes.warp())
      emitRemark(Kernel.getLoc(), "a wave has two warps, so a warp's own "
                                  "values stay in vector registers");
    // The bits in which lanes differ do not count, so any lane's operands do.
    DenseMap<Value, Value> OfFirstLane;
    for (Operation *Op : Uniform) {
      emitRemark(Op->getLoc(),
                 "this value is uniform, and goes to a scalar register");
      for (OpOperand &Operand : Op->getOpOperands()) {
        if (Lanes.isWaveUniform(Operand.get()))
          continue;
        Value &Scalar = OfFirstLane[Operand.get()];
        if (!Scalar)
          Scalar = readFirstLane(Operand.get(), Lanes.wave());
        Operand.set(Scalar);
      }
    }
    for (Operation *Op : Polled)
      replaceOp(Op, readFirstLane(Op->getOperand(0), Lanes.wave()));
    for (Operation *Gather : Gathers) {
      emitRemark(Gather->getLoc(), "this shuffle is a broadcast of one lane");
      WaveBuilder B(Gather);
      replaceOp(Gather, B.intrinsic("llvm.amdgcn.readlane", B.getI32Type(),
                                    Gather->getOperands()));
    }
  }
};

} // namespace
