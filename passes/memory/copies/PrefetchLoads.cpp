// In a loop of MMAs, issues the load of each copy to shared memory for the next
// iteration as soon as this one has stored its data. A whole iteration then
// hides its latency.
//
//   loop: x = load p[i]          x = load p[0]
//         ...                    loop: ...
//         store x                      store x
//         barrier                      x = load p[more ? i + 1 : 0]
//                                      barrier
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/Passes.h"
#include "passes/memory/barriers/BlockAlignment.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "passes/memory/copies/PlainCopy.h"
#include "passes/support/IterationValues.h"
#include "passes/support/Mmas.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

/// Whether a barrier may show one thread what another has written. Warps can
/// meet at different barriers, so any of the kernel's counts.
static bool barriersPublish(Function &Kernel) {
  df_iterator_default_set<BasicBlock *> Seen;
  for (BasicBlock &Block : Kernel) {
    auto First = find_if(Block, mayPublish);
    if (First == Block.end())
      continue;
    if (std::any_of(First, Block.end(), isBarrier))
      return true;
    for (BasicBlock *Next : successors(&Block))
      for (BasicBlock *Reached : depth_first_ext(Next, Seen))
        if (any_of(*Reached, isBarrier))
          return true;
  }
  return any_of(*Kernel.getParent(), [&](Function &F) {
    return &F != &Kernel && any_of(instructions(F), isBarrier);
  });
}

/// Whether a warp may write and exit while others are in \p L.
static bool othersPublish(const Loop &L, const PostDominatorTree &Tree) {
  std::optional<EarlyExits> Exits =
      alignBarriers(*L.getHeader()->getParent(), Tree, L.getLoopLatch());
  return !Exits || exitsPublish(*Exits);
}

static bool anyIn(const Loop &L, function_ref<bool(const Instruction &)> Is) {
  return any_of(L.blocks(), [&](BasicBlock *B) { return any_of(*B, Is); });
}

namespace {

class Prefetcher {
public:
  Prefetcher(Loop &L, const LoopInfo &Loops, const DominatorTree &Dominators);

  /// The loads of the copies that every iteration both starts and ends, with
  /// too little work in between.
  SmallVector<LoadInst *> candidates() const;
  bool knowsNextAddress(LoadInst &Load);
  void prefetch(LoadInst &Load);

private:
  Instruction *afterLastUse(LoadInst &Load) const;
  Value *nextOrFirst(IRBuilderBase &B, Value *Address);

  Loop &L;
  const DominatorTree &Dominators;
  IterationValues Values;
  BranchInst &Latch;
  /// The blocks that run once in every iteration, from the latch backwards.
  SmallVector<BasicBlock *> Spine;
};

} // namespace

Prefetcher::Prefetcher(Loop &L, const LoopInfo &Loops,
                       const DominatorTree &Dominators)
    : L(L), Dominators(Dominators), Values(L),
      Latch(*cast<BranchInst>(L.getLoopLatch()->getTerminator())) {
  for (auto *Node = Dominators.getNode(L.getLoopLatch());
       L.contains(Node->getBlock()); Node = Node->getIDom())
    if (Loops.getLoopFor(Node->getBlock()) == &L)
      Spine.push_back(Node->getBlock());
}

/// In the cycles of a wave, roughly. Integer arithmetic is mostly addresses.
static unsigned workOf(const Instruction &I) {
  if (isMma(I))
    return 16;
  const auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  return I.getType()->isFPOrFPVectorTy() &&
                 (I.isBinaryOp() ||
                  isa<CallInst, FPExtInst, FPTruncInst, SIToFPInst>(I))
             ? 2 * (Vector ? Vector->getNumElements() : 1)
             : 0;
}

SmallVector<LoadInst *> Prefetcher::candidates() const {
  constexpr unsigned EnoughWork = 576;
  DenseMap<const Value *, unsigned> WorkBefore;
  unsigned Work = 0;
  for (BasicBlock *Block : reverse(Spine))
    for (Instruction &I : *Block)
      WorkBefore[&I] = Work += workOf(I);
  SmallVector<LoadInst *> Loads;
  for (BasicBlock *Block : reverse(Spine))
    for (Instruction &I : *Block)
      if (auto *Load = dyn_cast<LoadInst>(&I);
          Load && Load->isSimple() &&
          Load->getPointerAddressSpace() == AMDGPUAS::GLOBAL_ADDRESS &&
          isOnlyStored(
              *Load,
              [&](const Instruction &User) { return L.contains(&User); }) &&
          WorkBefore.lookup(afterLastUse(*Load)) <
              WorkBefore.lookup(Load) + EnoughWork)
        Loads.push_back(Load);
  return Loads;
}

bool Prefetcher::knowsNextAddress(LoadInst &Load) {
  return Values.canCompute(Latch.getCondition(), IterationValues::Current) &&
         Values.canCompute(Load.getPointerOperand(), IterationValues::Next);
}

Instruction *Prefetcher::afterLastUse(LoadInst &Load) const {
  Instruction *Point = Load.getNextNode();
  for (SmallVector<User *> Users(Load.users()); !Users.empty();) {
    auto *After = cast<Instruction>(Users.pop_back_val());
    // These are the same registers under another name.
    if (isa<BitCastInst, ShuffleVectorInst, ExtractElementInst>(After))
      append_range(Users, After->users());
    auto Above = find_if(Spine, [&](BasicBlock *Block) {
      return Dominators.dominates(Block, After->getParent());
    });
    if (*Above != After->getParent())
      After = &*Above[-1]->getFirstInsertionPt();
    else if (!After->isTerminator())
      After = After->getNextNode();
    if (Dominators.dominates(Point, After))
      Point = After;
  }
  return Point;
}

/// After the last iteration, an address that is known to be valid. The choice
/// is made as near the counter as leaves its products to strength reduction.
Value *Prefetcher::nextOrFirst(IRBuilderBase &B, Value *Address) {
  auto *I = dyn_cast<Instruction>(Address);
  if (!I || !L.contains(I))
    return Address;
  auto Varies = [&](Value *V) { return !L.isLoopInvariant(V); };
  if ((isa<GetElementPtrInst, CastInst>(I) ||
       I->getOpcode() == Instruction::Add ||
       I->getOpcode() == Instruction::Or) &&
      count_if(I->operands(), Varies) == 1) {
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand.set(nextOrFirst(B, Operand));
    return B.Insert(Copy);
  }
  Value *Continues =
      Values.compute(B, Latch.getCondition(), IterationValues::Current);
  if (Latch.getSuccessor(0) != L.getHeader())
    Continues = B.CreateNot(Continues);
  Value *Next = Values.compute(B, I, IterationValues::Next);
  if (auto *Guarded = dyn_cast<SelectInst>(Next);
      Guarded && isZeros(Guarded->getFalseValue()))
    return B.CreateSelect(
        B.CreateLogicalAnd(Continues, Guarded->getCondition()),
        Guarded->getTrueValue(), Guarded->getFalseValue());
  IRBuilder<> Before(L.getLoopPreheader()->getTerminator());
  return B.CreateSelect(Continues, Next,
                        Values.compute(Before, I, IterationValues::First));
}

void Prefetcher::prefetch(LoadInst &Load) {
  auto LoadFrom = [&](IRBuilderBase &B, Value *Address) {
    Instruction *Copy = B.Insert(Load.clone());
    Copy->setOperand(LoadInst::getPointerOperandIndex(), Address);
    return Copy;
  };
  Value *Address = Load.getPointerOperand();
  PHINode *Data = IRBuilder<>(L.getHeader(), L.getHeader()->begin())
                      .CreatePHI(Load.getType(), 2);
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Data->addIncoming(
      LoadFrom(B, Values.compute(B, Address, IterationValues::First)),
      L.getLoopPreheader());
  B.SetInsertPoint(afterLastUse(Load));
  Address = nextOrFirst(B, Address);
  // Or the scheduler moves the load up, and its data needs a second place.
  B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier, {B.getInt32(0)});
  Data->addIncoming(LoadFrom(B, Address), L.getLoopLatch());
  B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier, {B.getInt32(0)});
  Load.replaceAllUsesWith(Data);
  Load.eraseFromParent();
}

/// Where no barrier keeps them in step, waves hide each other's latency.
static bool isRotatedLoopOfMmas(const Loop &L) {
  return L.isLoopSimplifyForm() && L.getExitingBlock() == L.getLoopLatch() &&
         isa<BranchInst>(L.getLoopLatch()->getTerminator()) &&
         anyIn(L, isBarrier) && hasMma(L);
}

/// Why some of \p Loads cannot run ahead. The loop would still wait for those,
/// so the others stay too.
static StringRef obstacleTo(ArrayRef<LoadInst *> Loads, Prefetcher &Ahead,
                            bool MemoryChanges) {
  constexpr unsigned MostBytes = 64 * 4;
  Function &Kernel = *Loads.front()->getFunction();
  ObjectSet Unwritten = findUnwrittenObjects(Kernel);
  unsigned Bytes = 0;
  for (LoadInst *Load : Loads) {
    if (MemoryChanges && !pointsInto(Load->getPointerOperand(), Unwritten))
      return "their source may change meanwhile";
    if (!Ahead.knowsNextAddress(*Load))
      return "their next addresses are not known";
    Bytes +=
        alignTo(Kernel.getDataLayout().getTypeStoreSize(Load->getType()), 4);
  }
  return Bytes > MostBytes ? "they would take too many registers" : "";
}

/// Visits each loop that has copies which wait for memory.
static void forEachLoop(
    Module &M, LLVMPasses &Passes,
    function_ref<void(Prefetcher &, ArrayRef<LoadInst *>, StringRef Obstacle)>
        Visit) {
  if (!hasMatrixInstructions(M))
    return;
  Function &Kernel = getKernel(M);
  Passes.run(Kernel, "loop-simplify");
  const LoopInfo &Loops = Passes.get<LoopAnalysis>(Kernel);
  bool BarriersPublish = barriersPublish(Kernel);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (!isRotatedLoopOfMmas(*L))
      continue;
    Prefetcher Ahead(*L, Loops, Passes.get<DominatorTreeAnalysis>(Kernel));
    if (SmallVector<LoadInst *> Loads = Ahead.candidates(); !Loads.empty())
      Visit(Ahead, Loads,
            obstacleTo(
                Loads, Ahead,
                BarriersPublish || anyIn(*L, mayPublish) ||
                    othersPublish(
                        *L, Passes.get<PostDominatorTreeAnalysis>(Kernel))));
  }
}

bool forge::hasLoadsToPrefetch(Module &M) {
  LLVMPasses Passes(M);
  bool Found = false;
  forEachLoop(M, Passes, [&](auto &, auto, StringRef Obstacle) {
    Found |= Obstacle.empty();
  });
  return Found;
}

void forge::prefetchLoads(Module &M) {
  LLVMPasses Passes(M);
  bool Changed = false;
  forEachLoop(
      M, Passes,
      [&](Prefetcher &Ahead, ArrayRef<LoadInst *> Loads, StringRef Obstacle) {
        if (!Obstacle.empty())
          return report(Severity::Remark, getKernel(M),
                        "a loop's copies are not prefetched: " + Obstacle);
        report(Severity::Remark, getKernel(M),
               "the loads of " + Twine(Loads.size()) +
                   " copies run one iteration ahead");
        for (LoadInst *Load : Loads)
          Ahead.prefetch(*Load);
        Changed = true;
      });
  if (!Changed)
    return;
  Passes.forget(getKernel(M));
  Passes.run(getKernel(M), "early-cse,adce");
}
