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

Value *IterationCopier::at(unsigned Iteration, Value *V) {
  if (L.isLoopInvariant(V))
    return V;
  if (Value *Known = Copies.lookup({V, Iteration}))
    return Known;
  if (Value *Passed = Joins.lookup(V))
    return at(Iteration, Passed);
  if (auto *Phi = dyn_cast<PHINode>(V))
    return Iteration ? at(Iteration - 1,
                          Phi->getIncomingValueForBlock(L.getLoopLatch()))
                     : Start(*Phi);
  auto &Original = *cast<Instruction>(V);
  Instruction *Copy = Original.clone();
  if (isArithmetic(Original))
    Copy->dropUBImplyingAttrsAndMetadata();
  for (Use &Operand : Copy->operands())
    Operand.set(at(Iteration, Operand));
  Copy->insertInto(B.GetInsertBlock(), B.GetInsertPoint());
  return Copies[{V, Iteration}] = Copy;
}

bool IterationValues::canCompute(Value *V, int Of) {
  if (L.isLoopInvariant(V))
    return true;
  if (Value *Passed = Joins.lookup(V))
    return canCompute(Passed, Of);
  if (auto *Phi = dyn_cast<PHINode>(V))
    return Phi->getParent() == L.getHeader() &&
           (Of < Next ||
            canCompute(Phi->getIncomingValueForBlock(L.getLoopLatch()),
                       Of - 1));
  if (auto Known = Computable.find({V, Of}); Known != Computable.end())
    return Known->second;
  auto &I = *cast<Instruction>(V);
  bool Can = isArithmetic(I) && all_of(I.operands(), [&](Value *Operand) {
               return canCompute(Operand, Of);
             });
  return Computable[{V, Of}] = Can;
}

Value *IterationValues::compute(IRBuilderBase &B, Value *V, int Of) const {
  auto Start = [&](PHINode &Phi) {
    return Of == First ? Phi.getIncomingValueForBlock(L.getLoopPreheader())
                       : &Phi;
  };
  return IterationCopier(L, Joins, B, Start).at(std::max(Of, 0), V);
}
