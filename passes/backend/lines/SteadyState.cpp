// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/lines/SteadyState.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// The value that the condition of \p Branch is likely to have.
static std::optional<bool> guessCondition(BranchInst &Branch, const Loop &L) {
  BasicBlock *Then = Branch.getSuccessor(0), *Else = Branch.getSuccessor(1);
  if (L.contains(Then) != L.contains(Else))
    return L.contains(Then);
  auto *Test = dyn_cast<ICmpInst>(Branch.getCondition());
  if (!Test || L.isLoopInvariant(Test) ||
      match(Test->getOperand(0), m_CombineOr(m_And(m_Value(), m_Value()),
                                             m_IRem(m_Value(), m_Value()))))
    return std::nullopt;
  // The first iteration, or the last.
  if (Test->isEquality())
    return Test->getPredicate() == ICmpInst::ICMP_NE;
  // Work that is done for as long as there are tiles left.
  if (Then->getSingleSuccessor() == Else || Else->getSingleSuccessor() == Then)
    return Then->getSingleSuccessor() == Else;
  return std::nullopt;
}

/// The comparisons with a bound among what must hold for \p Guard to \p Be so.
static void forEachBound(Value *Guard, bool Be,
                         function_ref<void(Value *, bool)> Visit) {
  Value *Left = nullptr, *Right = nullptr;
  if (Be ? match(Guard, m_LogicalAnd(m_Value(Left), m_Value(Right)))
         : match(Guard, m_LogicalOr(m_Value(Left), m_Value(Right)))) {
    forEachBound(Left, Be, Visit);
    forEachBound(Right, Be, Visit);
  } else if (auto *Test = dyn_cast<ICmpInst>(Guard);
             Test && Test->isRelational()) {
    Visit(Test, Be);
  }
}

static void forEachGuard(SelectInst &Choice, const Loop &L,
                         function_ref<void(Value *, bool)> Visit) {
  for (bool Be : {true, false}) {
    Value *Other = Choice.getOperand(1 + Be);
    auto *Kept = dyn_cast<PHINode>(Choice.getOperand(2 - Be));
    if (isZeros(Other))
      forEachBound(Choice.getCondition(), Be, Visit);
    // CUTLASS clears a word that holds all of a thread's guards.
    else if (Kept && Kept->getParent() == L.getHeader() &&
             match(Other, m_Zero()) &&
             Kept->getIncomingValueForBlock(L.getLoopLatch()) == &Choice)
      Visit(Choice.getCondition(), Be);
  }
}

static std::optional<SteadyState> followBranches(const Loop &L) {
  SteadyState State;
  for (BasicBlock *Block = L.getHeader();;) {
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    if (!Branch)
      return std::nullopt;
    append_range(State.Instructions,
                 make_pointer_range(make_range(Block->getFirstNonPHIIt(),
                                               Branch->getIterator())));
    bool Holds = true;
    if (Branch->isConditional()) {
      // One condition often serves the loop's end too.
      auto *End = cast<BranchInst>(L.getLoopLatch()->getTerminator());
      bool IsEnd =
          End->isConditional() && End->getCondition() == Branch->getCondition();
      std::optional<bool> Guess = guessCondition(IsEnd ? *End : *Branch, L);
      if (!Guess)
        return std::nullopt;
      Holds = State.Conditions.try_emplace(Branch->getCondition(), *Guess)
                  .first->second;
    }
    BasicBlock *Next = Branch->getSuccessor(!Holds);
    if (!L.contains(Next))
      return std::nullopt;
    if (Next == L.getHeader())
      return State;
    for (PHINode &Join : Next->phis())
      State.Joins[&Join] = Join.getIncomingValueForBlock(Block);
    Block = Next;
  }
}

std::optional<SteadyState> SteadyState::of(const Loop &L,
                                           const UniformityInfo &Uniformity) {
  if (!L.isInnermost() || !L.getLoopPreheader() || !L.getLoopLatch() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()))
    return std::nullopt;
  std::optional<SteadyState> State = followBranches(L);
  if (!State)
    return std::nullopt;
  IterationValues Values(L, State->Joins);
  auto IsKnownAhead = [&](Value *Condition) {
    return !L.isLoopInvariant(Condition) && Uniformity.isUniform(Condition) &&
           Values.canCompute(Condition, Horizon);
  };
  if (!all_of(make_first_range(State->Conditions), IsKnownAhead))
    return std::nullopt;
  for (Instruction *I : State->Instructions)
    if (auto *Choice = dyn_cast<SelectInst>(I))
      forEachGuard(*Choice, L, [&](Value *Condition, bool Be) {
        if (IsKnownAhead(Condition))
          State->Conditions.try_emplace(Condition, Be);
      });
  return State;
}
