// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/support/IterationValues.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace forge;

static bool isArithmetic(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return !I.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&I) &&
         !(Call && Call->isConvergent());
}

bool IterationValues::canCompute(Value *V, Iteration Of) {
  if (L.isLoopInvariant(V))
    return true;
  if (auto *Phi = dyn_cast<PHINode>(V))
    return Phi->getParent() == L.getHeader() &&
           (Of != Next ||
            canCompute(Phi->getIncomingValueForBlock(L.getLoopLatch()),
                       Current));
  if (auto Known = Computable.find({V, Of}); Known != Computable.end())
    return Known->second;
  auto &I = *cast<Instruction>(V);
  bool Can = isArithmetic(I) && all_of(I.operands(), [&](Value *Operand) {
               return canCompute(Operand, Of);
             });
  return Computable[{V, Of}] = Can;
}

Value *IterationValues::copy(IRBuilderBase &B, Value *V, Iteration Of,
                             Copies &Made) {
  if (L.isLoopInvariant(V))
    return V;
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    if (Of == First)
      return Phi->getIncomingValueForBlock(L.getLoopPreheader());
    return Of == Current
               ? Phi
               : copy(B, Phi->getIncomingValueForBlock(L.getLoopLatch()),
                      Current, Made);
  }
  if (Value *Known = Made.lookup({V, Of}))
    return Known;
  Instruction *Copy = cast<Instruction>(V)->clone();
  Copy->dropUBImplyingAttrsAndMetadata();
  for (Use &Operand : Copy->operands())
    Operand.set(copy(B, Operand, Of, Made));
  return Made[{V, Of}] = B.Insert(Copy);
}

Value *IterationValues::compute(IRBuilderBase &B, Value *V, Iteration Of) {
  Copies Made;
  return copy(B, V, Of, Made);
}
