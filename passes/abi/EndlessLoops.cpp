// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/EndlessLoops.h"
#include "passes/abi/Passes.h"
#include "passes/kernel/LLVMPasses.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

bool forge::canBeInterrupted(const Function &F) {
  return !F.isDeclaration() && !F.hasFnAttribute(RunsToEndAttribute);
}

bool forge::hasTrap(const Module &M) {
  return any_of(
      M, [](const Function &F) { return any_of(instructions(F), isTrap); });
}

bool forge::contains(const Loop &L,
                     function_ref<bool(const Instruction &)> IsWanted) {
  return any_of(L.blocks(),
                [&](BasicBlock *Block) { return any_of(*Block, IsWanted); });
}

static bool endsInTrap(const BasicBlock *Block) {
  const Instruction *Last = Block->getTerminator();
  return isa<UnreachableInst>(Last) && Last->getPrevNode() &&
         isTrap(*Last->getPrevNode());
}

static bool isObservable(const Instruction &I,
                         SmallPtrSetImpl<const Function *> &Seen) {
  if (endsInTrap(I.getParent()))
    return false;
  if (I.isVolatile() || (I.isAtomic() && !isa<FenceInst>(I)))
    return true;
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return false;
  if (Function *Callee = Call->getCalledFunction();
      Callee && canBeInterrupted(*Callee))
    return Seen.insert(Callee).second &&
           any_of(instructions(Callee), [&](const Instruction &Inner) {
             return isObservable(Inner, Seen);
           });
  auto *Intrinsic = dyn_cast<IntrinsicInst>(Call);
  return Call->mayHaveSideEffects() &&
         !(Intrinsic && (isa<MemIntrinsic>(Intrinsic) ||
                         Intrinsic->isAssumeLikeIntrinsic()));
}

bool forge::isObservable(const Instruction &I) {
  SmallPtrSet<const Function *, 4> Seen;
  return ::isObservable(I, Seen);
}

/// Whether \p Leaves comes to hold of a counter with a constant step, even if
/// that wraps. ScalarEvolution gives up on most such counters.
static bool counterReachesBound(const Loop &L, CmpInst::Predicate Leaves,
                                Value *Counter, Value *Bound,
                                ScalarEvolution &Evolution) {
  auto *Steps = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Counter));
  if (!Steps || Steps->getLoop() != &L || !L.isLoopInvariant(Bound))
    return false;
  auto *Step = dyn_cast<SCEVConstant>(Steps->getStepRecurrence(Evolution));
  if (!Step)
    return false;
  const APInt &By = Step->getAPInt();
  auto RangeOf = [&](const SCEV *S) {
    S = Evolution.applyLoopGuards(S, &L);
    return CmpInst::isSigned(Leaves) ? Evolution.getSignedRange(S)
                                     : Evolution.getUnsignedRange(S);
  };
  // This one would take years to wrap, as the longest counted loop would.
  constexpr unsigned YearsOfSteps = 48;
  if (By.getActiveBits() + YearsOfSteps < By.getBitWidth() &&
      (ICmpInst::isGE(Leaves) || ICmpInst::isGT(Leaves)) &&
      RangeOf(Steps->getStart()).isAllNonNegative())
    return true;
  // A step of 2^k times an odd number meets any 2^k numbers in a row.
  return ConstantRange::makeSatisfyingICmpRegion(
             Leaves, RangeOf(Evolution.getSCEV(Bound)))
      .isSizeLargerThan(APInt::getLowBitsSet(By.getBitWidth(), By.countr_zero())
                            .getLimitedValue());
}

/// Whether \p Condition depends on a counter whose overflow is undefined.
/// ScalarEvolution does not trust that in a loop with inline assembly.
static bool counterCannotWrap(const Loop &L, Value *Condition) {
  return any_of(L.getHeader()->phis(), [&](PHINode &Counter) {
    BinaryOperator *Next;
    Value *Start, *Step;
    const APInt *By;
    return matchSimpleRecurrence(&Counter, Next, Start, Step) &&
           L.contains(Next) && Next->getOpcode() == Instruction::Add &&
           Next->hasPoisonGeneratingFlags() && match(Step, m_APInt(By)) &&
           !By->isZero() &&
           (impliesPoison(Next, Condition) ||
            impliesPoison(&Counter, Condition));
  });
}

static Value *withoutCasts(Value *V) {
  while (isa<BitCastInst, PtrToIntInst, IntToPtrInst, AddrSpaceCastInst,
             FreezeInst>(V))
    V = cast<Instruction>(V)->getOperand(0);
  return V;
}

/// What \p V simplifies to in an iteration in which \p Swap succeeds.
static Value *afterSuccess(Value *V, AtomicCmpXchgInst &Swap,
                           unsigned Depth = 6) {
  if (match(V, m_ExtractValue<0>(m_Specific(&Swap))))
    return Swap.getCompareOperand();
  if (match(V, m_ExtractValue<1>(m_Specific(&Swap))))
    return ConstantInt::getTrue(V->getContext());
  auto *I = dyn_cast<Instruction>(V);
  if (!Depth ||
      !isa_and_present<ICmpInst, BinaryOperator, SelectInst, CastInst>(I))
    return V;
  Value *Simpler = simplifyInstructionWithOperands(
      I,
      map_to_vector(I->operand_values(),
                    [&](Value *Operand) {
                      return afterSuccess(Operand, Swap, Depth - 1);
                    }),
      I->getDataLayout());
  return Simpler ? Simpler : V;
}

/// Each attempt expects what memory held last, and so fails only if another
/// thread has made progress. A lock's attempts do not.
static bool expectsLatestValue(const Loop &L, AtomicCmpXchgInst &Swap) {
  Value *Address = withoutCasts(Swap.getPointerOperand());
  Value *Expected = withoutCasts(Swap.getCompareOperand());
  if (auto *Carried = dyn_cast<PHINode>(Expected);
      Carried && Carried->getParent() == L.getHeader() && L.getLoopLatch())
    Expected =
        withoutCasts(Carried->getIncomingValueForBlock(L.getLoopLatch()));
  auto *Load = dyn_cast<LoadInst>(Expected);
  return L.isLoopInvariant(Address) &&
         (match(Expected, m_ExtractValue<0>(m_Specific(&Swap))) ||
          (Load && L.contains(Load) &&
           withoutCasts(Load->getPointerOperand()) == Address));
}

/// Whether \p L must come to leave by \p Exit, which runs in each iteration.
static bool mustLeaveBy(const Loop &L, BranchInst &Exit,
                        ScalarEvolution &Evolution) {
  if (counterCannotWrap(L, Exit.getCondition()))
    return true;
  bool LeavesIf = !L.contains(Exit.getSuccessor(0));
  auto *Test = dyn_cast<ICmpInst>(Exit.getCondition());
  if (Test && Evolution.isSCEVable(Test->getOperand(0)->getType())) {
    CmpInst::Predicate Leaves =
        LeavesIf ? Test->getPredicate() : Test->getInversePredicate();
    Value *Left = Test->getOperand(0), *Right = Test->getOperand(1);
    if (counterReachesBound(L, Leaves, Left, Right, Evolution) ||
        counterReachesBound(L, CmpInst::getSwappedPredicate(Leaves), Right,
                            Left, Evolution))
      return true;
  }
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
          Swap && expectsLatestValue(L, *Swap) &&
          match(afterSuccess(Exit.getCondition(), *Swap),
                m_SpecificInt(LeavesIf)))
        return true;
  return false;
}

LoopEnd forge::howLoopEnds(const Loop &L, LLVMPasses &Analyses) {
  Function &F = *L.getHeader()->getParent();
  ScalarEvolution &Evolution = Analyses.get<ScalarEvolutionAnalysis>(F);
  DominatorTree &Dominators = Analyses.get<DominatorTreeAnalysis>(F);
  SmallVector<BasicBlock *> Exits, Exiting, Latches;
  L.getExitBlocks(Exits);
  if (all_of(Exits, endsInTrap))
    return LoopEnd::MayNever;
  if (!isa<SCEVCouldNotCompute>(Evolution.getSymbolicMaxBackedgeTakenCount(&L)))
    return LoopEnd::Known;
  L.getExitingBlocks(Exiting);
  L.getLoopLatches(Latches);
  for (BasicBlock *Block : Exiting)
    if (auto *Exit = dyn_cast<BranchInst>(Block->getTerminator());
        Exit &&
        all_of(Latches,
               [&](BasicBlock *Latch) {
                 return Dominators.dominates(Block, Latch);
               }) &&
        mustLeaveBy(L, *Exit, Evolution))
      return LoopEnd::Known;
  return contains(L, forge::isObservable) ? LoopEnd::MayNever
                                          : LoopEnd::Assumed;
}

void forge::markEndlessLoops(Module &M) {
  if (!hasTrap(M))
    return;
  LLVMPasses Analyses(M);
  for (Function &F : make_filter_range(M, canBeInterrupted))
    for (Loop *L : Analyses.get<LoopAnalysis>(F).getLoopsInPreorder()) {
      LoopEnd End = howLoopEnds(*L, Analyses);
      if (End == LoopEnd::Known)
        continue;
      IRBuilder<> B(&*L->getHeader()->getFirstInsertionPt());
      Value *None = Constant::getNullValue(B.getPtrTy());
      B.CreateIntrinsic(
          B.getInt8Ty(), LoopMark,
          {B.getInt8(static_cast<uint8_t>(End)), None, None, B.getInt32(0)});
    }
}
