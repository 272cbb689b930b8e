// Makes a lane's trap happen at once. A block that never returns is a way out
// of the function, and the back end would run it last: after the wave's other
// lanes have passed barriers and left their loops, if they ever do. So each way
// to a trap gets its own copy of those blocks, which then seem to rejoin the
// others.
//
//   br %failed, %trap, %go          br %failed, %trap, %go
// trap:                     ->    trap:
//   call @llvm.trap()               call @llvm.trap()
//   unreachable                     br %go
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/Passes.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/support/Rewrite.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

using BlockSet = df_iterator_default_set<BasicBlock *>;

static bool endsInTrap(const BasicBlock &Block) {
  const Instruction *Last = Block.getTerminator();
  return isa<UnreachableInst>(Last) && Last->getPrevNode() &&
         match(Last->getPrevNode(), m_Intrinsic<Intrinsic::trap>());
}

static void addBlocksThatReach(BasicBlock *Block, BlockSet &Found) {
  for ([[maybe_unused]] BasicBlock *Each :
       inverse_depth_first_ext(Block, Found))
    ;
}

/// The blocks from which a lane can return, or loop for ever.
static BlockSet findLiveBlocks(Function &F, LLVMPasses &Analyses) {
  BlockSet Live;
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      addBlocksThatReach(&Block, Live);
  ScalarEvolution &Evolution = Analyses.get<ScalarEvolutionAnalysis>(F);
  for (Loop *L : Analyses.get<LoopAnalysis>(F).getLoopsInPreorder())
    if (!Live.contains(L->getHeader()) &&
        isa<SCEVCouldNotCompute>(Evolution.getSymbolicMaxBackedgeTakenCount(L)))
      addBlocksThatReach(L->getHeader(), Live);
  Analyses.forget(F);
  return Live;
}

/// Copies all that follows \p Doomed, for the edge from \p From.
static void rejoin(BasicBlock &From, BasicBlock &Doomed, BasicBlock &Join) {
  ValueToValueMapTy Copied;
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *Block : depth_first(&Doomed)) {
    Copies.push_back(CloneBasicBlock(Block, Copied, "", From.getParent()));
    Copied[Block] = Copies.back();
  }
  remapInstructionsInBlocks(Copies, Copied);
  for (unsigned Edges = count(successors(&From), &Doomed); Edges; --Edges)
    Doomed.removePredecessor(&From, /*KeepOneInputPHIs=*/true);
  From.getTerminator()->replaceSuccessorWith(&Doomed, Copies.front());
  for (BasicBlock *Copy : Copies) {
    for (PHINode &Phi : Copy->phis())
      Phi.removeIncomingValueIf([&](unsigned Index) {
        return !is_contained(predecessors(Copy), Phi.getIncomingBlock(Index));
      });
    if (isa<UnreachableInst>(Copy->getTerminator()))
      ReplaceInstWithInst(Copy->getTerminator(), BranchInst::Create(&Join));
  }
}

/// What runs from \p Start until the lanes meet that \p Fork parted.
static SmallVector<BasicBlock *> findArm(BasicBlock *Start, BasicBlock &Fork,
                                         PostDominatorTree &After) {
  BlockSet Seen;
  Seen.insert(After[&Fork]->getIDom()->getBlock());
  // The range can be walked only once, and to_vector would measure it first.
  SmallVector<BasicBlock *> Arm;
  copy(depth_first_ext(Start, Seen), std::back_inserter(Arm));
  return Arm;
}

/// The back end runs a branch's second arm first, and the first may never end.
static void moveSecond(BranchInst &Branch) {
  IRBuilder<> B(&Branch);
  Branch.setCondition(B.CreateNot(Branch.getCondition()));
  Branch.swapSuccessors();
}

/// Makes each divergent branch run an arm that can trap before one that cannot,
/// and of two that can, one without a loop first.
/// Returns the blocks that some of a wave's lanes may run without the others.
static BlockSet orderDivergentArms(Function &F, const BlockSet &CanTrap,
                                   LLVMPasses &Analyses) {
  UniformityInfo &Uniformity = Analyses.get<UniformityInfoAnalysis>(F);
  PostDominatorTree &After = Analyses.get<PostDominatorTreeAnalysis>(F);
  LoopInfo &Loops = Analyses.get<LoopAnalysis>(F);
  BlockSet Divergent;
  for (BasicBlock &Fork : F) {
    if (!Uniformity.hasDivergentTerminator(Fork))
      continue;
    SmallVector<unsigned, 2> Urgency;
    for (BasicBlock *Start : successors(&Fork)) {
      SmallVector<BasicBlock *> Arm = findArm(Start, Fork, After);
      Divergent.insert(Arm.begin(), Arm.end());
      bool Traps = any_of(Arm, [&](BasicBlock *Block) {
        return Block != &Fork && CanTrap.contains(Block);
      });
      bool Repeats = any_of(
          Arm, [&](BasicBlock *Block) { return Loops.isLoopHeader(Block); });
      Urgency.push_back(!Traps ? 0 : Repeats ? 1 : 2);
    }
    if (auto *Branch = dyn_cast<BranchInst>(Fork.getTerminator());
        Branch && Branch->isConditional() && Urgency[0] > Urgency[1])
      moveSecond(*Branch);
  }
  Analyses.forget(F);
  return Divergent;
}

/// Where the whole wave branches, it can leave for the trap as one. Nothing is
/// then live across the call that reports an assertion, which saves registers.
/// Without a call that does not pay: a loop's further exit costs instructions.
static void leaveTogether(BranchInst &Branch, BasicBlock &Join) {
  BasicBlock *From = Branch.getParent(), *Onward = Join.getSingleSuccessor();
  IRBuilder<> B(&Branch);
  Value *Fails = Branch.getSuccessor(0) == &Join
                     ? B.CreateNot(Branch.getCondition())
                     : Branch.getCondition();
  Value *AnyFails = B.CreateIsNotNull(B.CreateIntrinsic(
      B.getIntNTy(getConfig(*From->getModule()).Gpu->WaveSize),
      Intrinsic::amdgcn_ballot, Fails));
  BasicBlock *Leaving = From->splitBasicBlock(&Branch, "leaving");
  ReplaceInstWithInst(From->getTerminator(),
                      BranchInst::Create(Leaving, Onward, AnyFails));
  Onward->replacePhiUsesWith(&Join, From);
  Join.getTerminator()->eraseFromParent();
  B.SetInsertPoint(&Join);
  B.CreateIntrinsic(Intrinsic::trap, {});
  B.CreateUnreachable();
}

static bool leadsToCall(BasicBlock *Start) {
  for (BasicBlock *Block : depth_first(Start))
    for (Instruction &I : *Block)
      if (auto *Call = dyn_cast<CallInst>(&I); Call && !Call->getIntrinsicID())
        return true;
  return false;
}

static void rejoinTrapsIn(Function &F, LLVMPasses &Analyses) {
  BlockSet Live = findLiveBlocks(F, Analyses), ReachTrap;
  for (BasicBlock &Block : F)
    if (endsInTrap(Block))
      addBlocksThatReach(&Block, ReachTrap);
  BlockSet CanTrap;
  SmallVector<std::pair<BranchInst *, BasicBlock *>> Rejoined;
  for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
    if (!Live.contains(Block))
      continue;
    BasicBlock *Onward = nullptr;
    SmallSetVector<BasicBlock *, 2> Doomed;
    for (BasicBlock *Successor : successors(Block))
      if (Live.contains(Successor))
        Onward = Successor;
      else if (ReachTrap.contains(Successor))
        Doomed.insert(Successor);
    if (Doomed.empty())
      continue;
    CanTrap.insert(Block);
    bool Calls = any_of(Doomed, leadsToCall);
    BasicBlock *Join = SplitBlockPredecessors(Onward, Block, ".rejoined");
    for (BasicBlock *Successor : Doomed)
      rejoin(*Block, *Successor, *Join);
    if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
        Branch && Calls)
      Rejoined.emplace_back(Branch, Join);
  }
  EliminateUnreachableBlocks(F);
  BlockSet Divergent = orderDivergentArms(F, CanTrap, Analyses);
  if (!isKernel(F))
    return;
  for (auto [Branch, Join] : Rejoined)
    if (!Divergent.contains(Branch->getParent()))
      leaveTogether(*Branch, *Join);
}

void forge::rejoinTraps(Module &M) {
  if (callsOf(M, "llvm.trap").empty())
    return;
  LLVMPasses Analyses(M);
  for (Function &F : M)
    if (any_of(F, endsInTrap))
      rejoinTrapsIn(F, Analyses);
}
