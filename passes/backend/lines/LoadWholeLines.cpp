// NVIDIA's caches fetch sectors of 32 bytes, so CUDA's tiles often take only 32
// or 64 bytes of each row in an iteration. AMD's fetch whole lines, and have
// lost them by the next iteration. So a loop of MMAs gets a second version, in
// which the iterations that share lines are one, and load together.
//
//   loop: while p[i] and p[i + 1] share a line, and neither is first or last:
//           x = load p[i]; y = load p[i + 1]; use x; use y; i += 2
//         x = load p[i]; use x; i += 1
//
// Nothing is loaded that the kernel would not load.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/backend/lines/LineUse.h"
#include "passes/backend/scheduling/InstructionCosts.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/barriers/BlockAlignment.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/support/IterationValues.h"
#include "passes/support/Mmas.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace forge;

namespace {

struct Plan {
  Loop *L;
  /// The iterations that become one.
  unsigned Count;
  SmallVector<LineUse> Uses;
  /// Why it cannot be done. Empty if it can.
  StringRef Obstacle;
};

class Grouper {
public:
  explicit Grouper(const Plan &Chosen)
      : Chosen(Chosen), Body(*Chosen.L->getHeader()),
        Latch(*cast<BranchInst>(Body.getTerminator())), B(&Latch) {}
  void run();

private:
  Value *continues(IterationCopier &Copies, unsigned From);
  Value *sharesLine(IterationCopier &Copies);
  void copyIterations(IterationCopier &Copies);

  const Plan &Chosen;
  BasicBlock &Body;
  BranchInst &Latch;
  IRBuilder<> B;
};

} // namespace

/// Whether none of a group's iterations leaves the loop.
Value *Grouper::continues(IterationCopier &Copies, unsigned From) {
  Value *All = B.getTrue();
  for (unsigned Iteration : seq(From, From + Chosen.Count)) {
    Value *Test = Copies.at(Iteration, Latch.getCondition());
    All = B.CreateLogicalAnd(
        All, Latch.getSuccessor(0) == &Body ? Test : B.CreateNot(Test));
  }
  return All;
}

/// One lane of one load stands for all. Only the speed depends on it.
Value *Grouper::sharesLine(IterationCopier &Copies) {
  const LineUse &Widest = *max_element(
      Chosen.Uses, [](auto &X, auto &Y) { return X.Lines < Y.Lines; });
  auto AddressIn = [&](unsigned Iteration) {
    return B.CreatePtrToInt(Copies.at(Iteration, Widest.Address),
                            B.getInt32Ty());
  };
  unsigned Together = std::min(Widest.Iterations, Chosen.Count);
  Value *First = AddressIn(0);
  Value *Differing = B.CreateUnaryIntrinsic(
      Intrinsic::amdgcn_readfirstlane,
      B.CreateFreeze(B.CreateXor(First, AddressIn(Together - 1))));
  unsigned Bytes = lineBytes(*getConfig(*Body.getModule()).Gpu);
  return B.CreateICmpULT(Differing,
                         B.getInt32(Bytes / Widest.Iterations * Together));
}

void Grouper::copyIterations(IterationCopier &Copies) {
  if (!Chosen.L->isLoopInvariant(Latch.getCondition()))
    for (unsigned Iteration : seq(Chosen.Count))
      Copies.assume(Iteration, Latch.getCondition(),
                    B.getInt1(Latch.getSuccessor(0) == &Body));
  for (unsigned Iteration : seq(Chosen.Count)) {
    if (Iteration)
      B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier,
                        B.getInt32(scheduling::EndsIteration));
    for (Instruction &I :
         make_range(Body.getFirstNonPHIIt(), Latch.getIterator())) {
      const auto *Use =
          find_if(Chosen.Uses, [&](auto &Use) { return Use.Load == &I; });
      unsigned Together = Use == Chosen.Uses.end()
                              ? 1
                              : std::min(Use->Iterations, Chosen.Count);
      for (unsigned Ahead : seq(Iteration % Together ? 0 : Together))
        Copies.at(Iteration + Ahead, &I);
    }
  }
  // Such a scope holds within one iteration.
  if (any_of(Body, IsaPred<NoAliasScopeDeclInst>))
    for (Instruction &Copy : *B.GetInsertBlock())
      Copy.setMetadata(LLVMContext::MD_noalias, nullptr);
}

// The loop still ends at its latch. From any other place, the back end would
// keep the accumulators twice, for the way out and for the group.
void Grouper::run() {
  BasicBlock *Preheader = Chosen.L->getLoopPreheader();
  auto AddBlock = [&](StringRef Name) {
    return BasicBlock::Create(Body.getContext(), Name, Body.getParent(), &Body);
  };
  BasicBlock *Check = AddBlock("lines.check"), *Group = AddBlock("lines.group");
  auto AddPhis = [&](BasicBlock *Block) {
    B.SetInsertPoint(Block);
    DenseMap<PHINode *, PHINode *> Phis;
    for (PHINode &Phi : Body.phis())
      Phis[&Phi] = B.CreatePHI(Phi.getType(), 2);
    return Phis;
  };

  auto AtCheck = AddPhis(Check);
  PHINode *HasRun = B.CreatePHI(B.getInt1Ty(), 2);
  HasRun->addIncoming(B.getFalse(), Preheader);
  HasRun->addIncoming(B.getTrue(), &Body);
  IterationCopier Ahead(*Chosen.L, B,
                        [&](PHINode &Phi) { return AtCheck.at(&Phi); });
  Value *Enters = B.CreateLogicalAnd(HasRun, continues(Ahead, 0));
  B.CreateCondBr(B.CreateLogicalAnd(Enters, sharesLine(Ahead)), Group, &Body);

  auto InGroup = AddPhis(Group);
  IterationCopier Copies(*Chosen.L, B,
                         [&](PHINode &Phi) { return InGroup.at(&Phi); });
  copyIterations(Copies);
  B.CreateCondBr(continues(Copies, Chosen.Count), Group, &Body);

  auto Afterwards = map_to_vector(
      Body.phis(), [&](PHINode &Phi) { return Copies.at(Chosen.Count, &Phi); });
  for (auto [Phi, After] : zip_equal(Body.phis(), Afterwards)) {
    for (BasicBlock *From : {Preheader, &Body})
      AtCheck.at(&Phi)->addIncoming(
          Phi.removeIncomingValue(From, /*DeletePHIIfEmpty=*/false), From);
    for (PHINode *Each : {InGroup.at(&Phi), &Phi}) {
      Each->addIncoming(AtCheck.at(&Phi), Check);
      Each->addIncoming(After, Group);
    }
  }
  Preheader->getTerminator()->replaceSuccessorWith(&Body, Check);
  Latch.replaceSuccessorWith(&Body, Check);
  Latch.setMetadata(LLVMContext::MD_loop, nullptr);
}

/// Whether fetching the lines takes about as long as the MMAs, or longer.
static bool waitsForLines(const Loop &L, ArrayRef<LineUse> Uses,
                          const KernelConfig &Config) {
  // A SIMD's share of what L2 delivers in a cycle.
  double Bytes = Config.Gpu->isRdna() ? 16 : 11, Lines = 0;
  for (const LineUse &Use : Uses)
    Lines += Use.Lines;
  return Lines * lineBytes(*Config.Gpu) / Bytes >
         0.7 * count_if(*L.getHeader(), isMma) * scheduling::slowestMma(Config);
}

static unsigned wordsOf(const Value &V, const DataLayout &Layout) {
  return divideCeil(Layout.getTypeStoreSize(V.getType()), 4);
}

/// The most iterations whose code and loaded data there is room for.
static unsigned chooseCount(const Loop &L, ArrayRef<LineUse> Uses) {
  constexpr unsigned MostIterations = 4, MostInstructions = 4000,
                     MostAhead = 32;
  const DataLayout &Layout = L.getHeader()->getDataLayout();
  for (unsigned Count = MostIterations; Count > 1; Count /= 2) {
    unsigned Ahead = 0, Longest = 1;
    for (const LineUse &Use : Uses) {
      Ahead +=
          (std::min(Use.Iterations, Count) - 1) * wordsOf(*Use.Load, Layout);
      Longest = std::max(Longest, Use.Iterations);
    }
    if (Count <= Longest && Ahead <= MostAhead &&
        Count * L.getHeader()->size() <= MostInstructions)
      return Count;
  }
  return 1;
}

/// Whether a write can come between two of \p Body's iterations but the first
/// two. That one runs alone, and its barriers take up what came before.
static bool memoryMayChange(BasicBlock &Body, LLVMPasses &Passes) {
  Function &Kernel = *Body.getParent();
  if (any_of(Body, mayPublish))
    return true;
  if (none_of(Body, isBarrier) || !barriersPublish(Kernel))
    return false;
  if (count_if(*Kernel.getParent(),
               [](Function &F) { return !F.isDeclaration(); }) > 1)
    return true;
  std::optional<EarlyExits> Exits = alignBarriers(
      Kernel, Passes.get<PostDominatorTreeAnalysis>(Kernel), &Body);
  return !Exits || Exits->contains(&Body);
}

static StringRef findObstacle(const Plan &Wanted, LLVMPasses &Passes) {
  BasicBlock &Body = *Wanted.L->getHeader();
  Function &Kernel = *Body.getParent();
  IterationValues Values(*Wanted.L);
  if (Wanted.Count == 1)
    return "that would take too many registers";
  if (!Values.canCompute(Body.getTerminator()->getOperand(0),
                         2 * Wanted.Count) ||
      Passes.get<UniformityInfoAnalysis>(Kernel).hasDivergentTerminator(Body))
    return "the loop's end is not known ahead";
  bool MayChange = memoryMayChange(Body, Passes);
  ObjectSet Unwritten = findUnwrittenObjects(Kernel);
  for (const LineUse &Use : Wanted.Uses) {
    if (!Use.Load->isSimple() ||
        (MayChange && !pointsInto(Use.Address, Unwritten)))
      return "their source may change meanwhile";
    if (!Values.canCompute(Use.Load->getPointerOperand(), Wanted.Count))
      return "their next addresses are not known";
  }
  return "";
}

static std::optional<Plan> planFor(Loop &L, LLVMPasses &Passes) {
  BasicBlock &Body = *L.getHeader();
  Function &Kernel = *Body.getParent();
  auto *Latch = dyn_cast<BranchInst>(Body.getTerminator());
  if (L.getNumBlocks() > 1 || !L.getLoopPreheader() || !Latch ||
      !L.getExitBlock() || !hasMma(Body) || !L.isSafeToClone() ||
      !isGuaranteedToTransferExecutionToSuccessor(&Body))
    return std::nullopt;
  KernelConfig Config = getConfig(*Kernel.getParent());
  ScalarEvolution &Evolution = Passes.get<ScalarEvolutionAnalysis>(Kernel);
  SmallVector<LineUse> Uses = guessLineUses(L, *Config.Gpu, Evolution);
  if (!waitsForLines(L, Uses, Config))
    return std::nullopt;

  // What advances more slowly, such as a tile's scales, has few lines.
  constexpr unsigned MostSharers = 8;
  erase_if(Uses, [&](const LineUse &Use) {
    return Use.Iterations == 1 || Use.Iterations > MostSharers;
  });
  unsigned Count = chooseCount(L, Uses);
  if (Uses.empty() ||
      Evolution.getSmallConstantMaxTripCount(&L) - 1 < 3 * Count)
    return std::nullopt;
  Plan Result{&L, Count, std::move(Uses)};
  Result.Obstacle = findObstacle(Result, Passes);
  return Result;
}

static SmallVector<Plan, 1> makePlans(Module &M, LLVMPasses &Passes) {
  SmallVector<Plan, 1> Plans;
  if (!hasMatrixInstructions(M))
    return Plans;
  Function &Kernel = getKernel(M);
  for (Loop *L : Passes.get<LoopAnalysis>(Kernel).getLoopsInPreorder())
    if (std::optional<Plan> Found = planFor(*L, Passes))
      Plans.push_back(std::move(*Found));
  return Plans;
}

bool forge::hasPartlyUsedLines(Module &M) {
  LLVMPasses Passes(M);
  return any_of(makePlans(M, Passes),
                [](const Plan &Each) { return Each.Obstacle.empty(); });
}

void forge::loadWholeLines(Module &M) {
  LLVMPasses Passes(M);
  bool Changed = false;
  for (const Plan &Each : makePlans(M, Passes)) {
    LoadInst &First = *Each.Uses.front().Load;
    if (!Each.Obstacle.empty()) {
      report(Severity::Remark, First,
             "loads that share cache lines stay in separate iterations: " +
                 Each.Obstacle);
      continue;
    }
    report(Severity::Remark, First,
           Twine(Each.Count) +
               " iterations load together, to use whole cache lines");
    Grouper(Each).run();
    Changed = true;
  }
  if (!Changed)
    return;
  Passes.forget(getKernel(M));
  Passes.run(getKernel(M), "instsimplify,early-cse,adce");
}
