// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/lines/SteadyState.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// The comparisons with a bound among what must hold for \p Guard to \p Be so.
static void addBounds(Value *Guard, bool Be, SteadyConditions &Found) {
  Value *Left = nullptr, *Right = nullptr;
  if (Be ? match(Guard, m_LogicalAnd(m_Value(Left), m_Value(Right)))
         : match(Guard, m_LogicalOr(m_Value(Left), m_Value(Right)))) {
    addBounds(Left, Be, Found);
    addBounds(Right, Be, Found);
  } else if (auto *Test = dyn_cast<ICmpInst>(Guard);
             Test && Test->isRelational()) {
    Found.try_emplace(Test, Be);
  }
}

SteadyConditions
forge::findSteadyConditions(const Loop &L, function_ref<bool(Value *)> Usable) {
  BasicBlock *Body = L.getHeader();
  SteadyConditions Found;
  for (auto &Choice : make_filter_range(*Body, IsaPred<SelectInst>))
    for (bool Be : {true, false}) {
      Value *Test = Choice.getOperand(0), *Other = Choice.getOperand(1 + Be);
      auto *Kept = dyn_cast<PHINode>(Choice.getOperand(2 - Be));
      if (isZeros(Other))
        addBounds(Test, Be, Found);
      // CUTLASS clears a word that holds all of a thread's guards.
      else if (Kept && Kept->getParent() == Body && match(Other, m_Zero()) &&
               Kept->getIncomingValueForBlock(Body) == &Choice)
        Found.try_emplace(Test, Be);
    }
  Found.remove_if([&](auto Entry) {
    return L.isLoopInvariant(Entry.first) || !Usable(Entry.first);
  });
  auto *Latch = cast<BranchInst>(Body->getTerminator());
  Found[Latch->getCondition()] = Latch->getSuccessor(0) == Body;
  return Found;
}
