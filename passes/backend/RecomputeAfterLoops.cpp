// Frees the vector registers of values that only pass through a loop of MMAs.
//
// An epilogue's addresses are often computed before the main loop, or hoisted
// there out of a loop over tiles. They follow from the thread's number and from
// scalars, so they are computed again where they are needed.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/support/EmptyAsm.h"
#include "passes/support/Mmas.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// A loop that is known to be shorter would not repay the instructions.
constexpr unsigned FewestIterations = 16;

static bool isThreadNumber(const Value *V) {
  return match(V, m_Intrinsic<Intrinsic::amdgcn_workitem_id_x>()) ||
         match(V, m_Intrinsic<Intrinsic::amdgcn_mbcnt_lo>(m_Constant(),
                                                          m_Constant()));
}

namespace {

class Recomputation {
public:
  Recomputation(Function &F, LLVMPasses &Passes);
  /// Returns how many values it has replaced.
  unsigned run();

private:
  struct MainLoop {
    Loop *L;
    df_iterator_default_set<BasicBlock *> Reaches;
  };

  bool isScalar(Value *V) const {
    return !Copies.contains(V) && Uniformity.isUniform(V);
  }
  bool followsFromThread(Value *V);
  Instruction *placeFor(Use &U) const;
  bool passesThrough(Instruction &Defined, Instruction &Place) const;
  Value *availableAt(Value *V, Instruction &Place);

  Function &F;
  DominatorTree &Dominators;
  LoopInfo &Loops;
  UniformityInfo &Uniformity;
  SmallVector<MainLoop, 1> MainLoops;
  DenseMap<Value *, bool> Follows;
  DenseMap<Value *, SmallVector<Instruction *, 1>> CopiesOf;
  DenseSet<Value *> Copies;
};

} // namespace

Recomputation::Recomputation(Function &F, LLVMPasses &Passes)
    : F(F), Dominators(Passes.get<DominatorTreeAnalysis>(F)),
      Loops(Passes.get<LoopAnalysis>(F)),
      Uniformity(Passes.get<UniformityInfoAnalysis>(F)) {
  ScalarEvolution &Evolution = Passes.get<ScalarEvolutionAnalysis>(F);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (hasMma(*L) && none_of(*L, [](Loop *Inner) { return hasMma(*Inner); }) &&
        Evolution.getSmallConstantMaxTripCount(L) - 1 >= FewestIterations - 1) {
      MainLoop &Main = MainLoops.emplace_back(L);
      for ([[maybe_unused]] BasicBlock *Block :
           depth_first_ext(L->getHeader(), Main.Reaches))
        ;
    }
}

bool Recomputation::followsFromThread(Value *V) {
  if (isScalar(V) || isThreadNumber(V))
    return true;
  if (auto Known = Follows.find(V); Known != Follows.end())
    return Known->second;
  auto *I = dyn_cast<Instruction>(V);
  bool Does = I && !isa<PHINode, FreezeInst>(I) && !I->mayReadFromMemory() &&
              !I->isIntDivRem() &&
              (isSafeToSpeculativelyExecute(I) ||
               match(I, m_Intrinsic<Intrinsic::amdgcn_mbcnt_hi>())) &&
              all_of(I->operand_values(), [&](Value *Operand) {
                return followsFromThread(Operand);
              });
  return Follows[V] = Does;
}

/// Before the loops around it, but for those around a main loop.
Instruction *Recomputation::placeFor(Use &U) const {
  auto *Place = cast<Instruction>(U.getUser());
  if (auto *Phi = dyn_cast<PHINode>(Place))
    Place = Phi->getIncomingBlock(U)->getTerminator();
  for (Loop *L; (L = Loops.getLoopFor(Place->getParent())) &&
                L->isLoopInvariant(U) && none_of(MainLoops, [&](auto &Main) {
                  return Main.L != L && L->contains(Main.L);
                });)
    Place = Dominators[L->getHeader()]->getIDom()->getBlock()->getTerminator();
  return Place;
}

/// Whether its register would be held through a main loop that has no use for
/// it.
bool Recomputation::passesThrough(Instruction &Defined,
                                  Instruction &Place) const {
  BasicBlock *To = Place.getParent();
  return any_of(MainLoops, [&](const MainLoop &Main) {
    BasicBlock *Header = Main.L->getHeader();
    Loop *Around = Loops.getLoopFor(To);
    return Dominators.properlyDominates(Defined.getParent(), Header) &&
           Main.Reaches.contains(To) &&
           (Dominators.dominates(Header, To) || !Around ||
            !Around->contains(&Defined) || !Dominators.dominates(To, Header)) &&
           none_of(Defined.users(), [&](User *By) {
             return Main.L->contains(cast<Instruction>(By));
           });
  });
}

Value *Recomputation::availableAt(Value *V, Instruction &Place) {
  auto *Original = dyn_cast<Instruction>(V);
  if (!Original || isScalar(V))
    return V;
  for (Instruction *Copy : CopiesOf[V])
    if (Dominators.dominates(Copy, &Place) && !passesThrough(*Copy, Place))
      return Copy;
  IRBuilder<> B(&Place);
  Instruction *Copy;
  if (isThreadNumber(V)) {
    // Or the back end would merge the copies with their originals, and hoist
    // them.
    Copy = cast<Instruction>(
        B.CreateAnd(createOrderedAsm(B, V), 2 * MaxBlockThreads - 1));
  } else {
    Copy = Original->clone();
    for (Use &Operand : Copy->operands())
      Operand.set(availableAt(Operand, Place));
    B.Insert(Copy);
  }
  Copies.insert(Copy);
  return CopiesOf[V].emplace_back(Copy);
}

unsigned Recomputation::run() {
  SmallVector<std::pair<Use *, Instruction *>> Wanted;
  SmallSetVector<Instruction *, 16> Replaced;
  for (BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (Instruction &I : *Block)
      for (Use &U : I.operands())
        if (auto *Defined = dyn_cast<Instruction>(U);
            Defined && Defined->getParent() != Block && !isScalar(Defined) &&
            !isThreadNumber(Defined) && !Defined->getType()->isIntegerTy(1) &&
            followsFromThread(Defined))
          if (Instruction *Place = placeFor(U);
              passesThrough(*Defined, *Place)) {
            Wanted.emplace_back(&U, Place);
            Replaced.insert(Defined);
          }
  for (auto [U, Place] : Wanted)
    U->set(availableAt(*U, *Place));
  SmallVector<WeakTrackingVH> Dead(Replaced.begin(), Replaced.end());
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dead);
  return Replaced.size();
}

void forge::recomputeAfterLoops(Module &M) {
  if (!hasMatrixInstructions(M))
    return;
  LLVMPasses Passes(M);
  Function &Kernel = getKernel(M);
  unsigned Count = Recomputation(Kernel, Passes).run();
  report(Severity::Remark, Kernel,
         Twine(Count) + " values are computed again after a loop of MMAs, "
                        "rather than held in registers through it");
}
