// Shortens the scalar work of a kernel of MMAs. With few waves on a SIMD,
// little hides it, and each instruction takes one of its wave's turns.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/support/LdsPolls.h"
#include "passes/support/Mmas.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// A loop that counts down tests its counter's old value, which must then be
/// kept beside the new one.
static void testNewCounter(Loop &L, const DominatorTree &Dominators,
                           ScalarEvolution &Evolution) {
  BasicBlock *Latch = L.getLoopLatch();
  ICmpInst *Test = Latch ? L.getLatchCmpInst() : nullptr;
  auto *Counter = Test ? dyn_cast<PHINode>(Test->getOperand(0)) : nullptr;
  const APInt *Bound = nullptr, *Step = nullptr;
  if (!Counter || Counter->getParent() != L.getHeader() || !Test->isSigned() ||
      !match(Test->getOperand(1), m_APInt(Bound)))
    return;
  Value *Next = Counter->getIncomingValueForBlock(Latch);
  bool Overflows = true;
  if (!match(Next, m_Add(m_Specific(Counter), m_APInt(Step))) ||
      !Dominators.dominates(Next, Test))
    return;
  APInt NewBound = Bound->sadd_ov(*Step, Overflows);
  // The sum's own flag would not do: it may be poison where the loop ends.
  if (Overflows ||
      !Evolution.willNotOverflow(Instruction::Add, /*Signed=*/true,
                                 Evolution.getSCEV(Counter),
                                 Evolution.getConstant(*Step), Test))
    return;
  Test->setSameSign(false);
  Test->setOperand(0, Next);
  Test->setOperand(1, ConstantInt::get(Next->getType(), NewBound));
}

/// An iteration of a pipeline starts by asking the LDS for its stage. Its
/// counters and addresses can be computed while the answer is on its way.
static unsigned hoistBesidePoll(Loop &L, const LoopInfo &Loops,
                                const DominatorTree &Dominators,
                                const UniformityInfo &Uniformity) {
  BasicBlock *Latch = L.getLoopLatch();
  // What leaves a loop over tiles would hold registers through the main loop.
  if (!Latch || any_of(L, [](Loop *Inner) { return !Inner->isInnermost(); }))
    return 0;
  SmallVector<BasicBlock *> Always;
  for (DomTreeNode *Node = Dominators[Latch]; L.contains(Node->getBlock());
       Node = Node->getIDom())
    if (Loops.getLoopFor(Node->getBlock()) == &L)
      Always.insert(Always.begin(), Node->getBlock());
  auto *First = find_if(
      Always, [](BasicBlock *Block) { return any_of(*Block, pollsLds); });
  if (First == Always.end())
    return 0;
  Instruction *Place = (*First)->getTerminator();
  unsigned Count = 0;
  for (BasicBlock *Block : make_range(First + 1, Always.end()))
    for (Instruction &I : make_early_inc_range(*Block))
      if (isa<BinaryOperator, CastInst, ICmpInst, SelectInst, MinMaxIntrinsic>(
              I) &&
          Uniformity.isUniform(&I) && isSafeToSpeculativelyExecute(&I) &&
          all_of(I.operand_values(), [&](Value *Operand) {
            return Dominators.dominates(Operand, Place);
          })) {
        I.moveBefore(Place->getIterator());
        ++Count;
      }
  return Count;
}

/// A uniform condition crosses blocks as a mask of lanes, which takes more
/// instructions to make and to test than the comparison, and two registers.
static unsigned compareWhereUsed(Function &F,
                                 const UniformityInfo &Uniformity) {
  SmallVector<ICmpInst *> Tests;
  for (Instruction &I : instructions(F))
    if (auto *Test = dyn_cast<ICmpInst>(&I);
        Test && Uniformity.isUniform(Test) &&
        Test->getOperand(0)->getType()->isIntegerTy(32))
      Tests.push_back(Test);
  unsigned Count = 0;
  for (ICmpInst *Test : Tests) {
    for (Use &U : make_early_inc_range(Test->uses())) {
      auto *User = cast<Instruction>(U.getUser());
      if (User->getParent() == Test->getParent() ||
          !isa<BranchInst, SelectInst>(User) || Uniformity.isDivergentUse(U) ||
          (isa<SelectInst>(User) && Uniformity.isDivergent(User)))
        continue;
      U = IRBuilder<>(User).Insert(Test->clone());
      ++Count;
    }
    if (Test->use_empty())
      Test->eraseFromParent();
  }
  return Count;
}

void forge::tightenScalarCode(Module &M) {
  if (!hasMatrixInstructions(M))
    return;
  Function &Kernel = getKernel(M);
  LLVMPasses Passes(M);
  const LoopInfo &Loops = Passes.get<LoopAnalysis>(Kernel);
  const DominatorTree &Dominators = Passes.get<DominatorTreeAnalysis>(Kernel);
  const UniformityInfo &Uniformity = Passes.get<UniformityInfoAnalysis>(Kernel);
  unsigned Hoisted = 0;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    testNewCounter(*L, Dominators, Passes.get<ScalarEvolutionAnalysis>(Kernel));
    Hoisted += hoistBesidePoll(*L, Loops, Dominators, Uniformity);
  }
  unsigned Repeated = compareWhereUsed(Kernel, Uniformity);
  report(Severity::Remark, Kernel,
         Twine(Hoisted) + " scalar instructions move beside a poll, and " +
             Twine(Repeated) + " comparisons to their uses");
}
