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
#include "passes/backend/lines/SteadyState.h"
#include "passes/backend/scheduling/InstructionCosts.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/barriers/BlockAlignment.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/support/EmptyAsm.h"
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
  SteadyConditions Steady;
  /// Why it cannot be done. Empty if it can.
  StringRef Obstacle;
};

class Grouper {
public:
  explicit Grouper(const Plan &Chosen);
  void run();

private:
  Value *areSteady(IterationCopier &Copies, unsigned From, unsigned To);
  Value *sharesLine(IterationCopier &Copies);
  void copyIterations(IterationCopier &Copies);

  const Plan &Chosen;
  BasicBlock &Body;
  BranchInst &Latch;
  IRBuilder<> B;
  /// For each load, the iterations for which it runs at once.
  DenseMap<Value *, unsigned> Together;
  /// Some run so many iterations before the first of those, so that all
  /// iterations fetch about as many lines. That takes no more registers.
  MapVector<Value *, unsigned> Leads;
  /// From a group's start, the iterations that must be in the steady state.
  unsigned Checked;
};

} // namespace

static bool hasWholeWords(const Value &V) {
  uint64_t Bits = V.getType()->getPrimitiveSizeInBits();
  return Bits && Bits % 32 == 0;
}

Grouper::Grouper(const Plan &Chosen)
    : Chosen(Chosen), Body(*Chosen.L->getHeader()),
      Latch(*cast<BranchInst>(Body.getTerminator())), B(&Latch) {
  unsigned Lines = 0, Before = 0;
  for (const LineUse &Use : Chosen.Uses)
    if ((Together[Use.Load] = std::min(Use.Iterations, Chosen.Count)) ==
        Chosen.Count)
      Lines += Use.Lines;
  for (const LineUse &Use : Chosen.Uses)
    if (Together[Use.Load] == Chosen.Count && Before < Lines) {
      if (unsigned Lead = Before * Chosen.Count / Lines;
          Lead && hasWholeWords(*Use.Load))
        Leads[Use.Load] = Lead;
      Before += Use.Lines;
    }
  Checked = Leads.empty() ? Chosen.Count : 2 * Chosen.Count - 1;
}

Value *Grouper::areSteady(IterationCopier &Copies, unsigned From, unsigned To) {
  Value *All = B.getTrue();
  for (unsigned Iteration : seq(From, To))
    for (auto [Condition, Be] : Chosen.Steady) {
      Value *Test = B.CreateFreeze(Copies.at(Iteration, Condition));
      All = B.CreateAnd(Be ? Test : B.CreateNot(Test), All);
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
  unsigned Count = Together[Widest.Load];
  Value *First = AddressIn(0);
  Value *Differing = B.CreateUnaryIntrinsic(
      Intrinsic::amdgcn_readfirstlane,
      B.CreateFreeze(B.CreateXor(First, AddressIn(Count - 1))));
  unsigned Bytes = lineBytes(*getConfig(*Body.getModule()).Gpu);
  return B.CreateICmpULT(Differing,
                         B.getInt32(Bytes / Widest.Iterations * Count));
}

void Grouper::copyIterations(IterationCopier &Copies) {
  for (unsigned Iteration : seq(Checked))
    for (auto [Condition, Be] : Chosen.Steady)
      Copies.assume(Iteration, Condition, B.getInt1(Be));
  for (unsigned Iteration : seq(Chosen.Count)) {
    if (Iteration)
      B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier,
                        B.getInt32(scheduling::EndsIteration));
    for (Instruction &I :
         make_range(Body.getFirstNonPHIIt(), Latch.getIterator())) {
      unsigned First = Iteration + Leads.lookup(&I),
               Count = Together.lookup_or(&I, 1);
      for (unsigned Ahead : seq(First % Count ? 0 : Count))
        Copies.at(First + Ahead, &I);
    }
  }
}

/// Moves data that is still needed out of the registers that \p Refill loads.
/// The back end might move the new data instead, and wait for it at once.
static void vacate(PHINode &Data, Instruction &Refill) {
  auto IsLater = [&](Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    return isa<PHINode>(By) || Refill.comesBefore(By);
  };
  if (none_of(Data.uses(), IsLater))
    return;
  IRBuilder<> B(&Data.getFunction()->front(),
                Data.getFunction()->front().getFirstNonPHIOrDbgOrAlloca());
  Value *Zero = createHiddenZero(B);
  B.SetInsertPoint(&Refill);
  Value *Words = asRegisters(B, &Data);
  if (auto *Vector = dyn_cast<VectorType>(Words->getType()))
    Zero = B.CreateVectorSplat(Vector->getElementCount(), Zero);
  Data.replaceUsesWithIf(
      B.CreateBitCast(B.CreateOr(Words, Zero), Data.getType()), IsLater);
}

// The loop still ends at its latch. From any other place, the back end would
// keep the accumulators twice, for the way out and for the group.
void Grouper::run() {
  BasicBlock *Preheader = Chosen.L->getLoopPreheader();
  auto AddBlock = [&](StringRef Name) {
    return BasicBlock::Create(Body.getContext(), Name, Body.getParent(), &Body);
  };
  BasicBlock *Check = AddBlock("lines.check"), *Start = AddBlock("lines.start"),
             *Group = AddBlock("lines.group");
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
  Value *Enters = B.CreateLogicalAnd(HasRun, areSteady(Ahead, 0, Checked));
  B.CreateCondBr(B.CreateLogicalAnd(Enters, sharesLine(Ahead)), Start, &Body);

  auto InGroup = AddPhis(Group);
  IterationCopier Copies(*Chosen.L, B,
                         [&](PHINode &Phi) { return InGroup.at(&Phi); });
  SmallVector<std::tuple<PHINode *, Value *, unsigned>> Early;
  for (Value *Load : make_first_range(Leads))
    for (unsigned Iteration : seq(Chosen.Count)) {
      PHINode *Data = B.CreatePHI(Load->getType(), 2);
      Copies.assume(Iteration, Load, Data);
      Early.emplace_back(Data, Load, Iteration);
    }
  copyIterations(Copies);
  B.CreateCondBr(areSteady(Copies, Checked, Checked + Chosen.Count), Group,
                 &Body);

  B.SetInsertPoint(Start);
  for (auto [Data, Load, Iteration] : Early) {
    Data->addIncoming(Ahead.at(Iteration, Load), Start);
    Data->addIncoming(Copies.at(Chosen.Count + Iteration, Load), Group);
  }
  B.CreateBr(Group);

  auto Afterwards = map_to_vector(
      Body.phis(), [&](PHINode &Phi) { return Copies.at(Chosen.Count, &Phi); });
  for (auto [Phi, After] : zip_equal(Body.phis(), Afterwards)) {
    for (BasicBlock *From : {Preheader, &Body})
      AtCheck.at(&Phi)->addIncoming(
          Phi.removeIncomingValue(From, /*DeletePHIIfEmpty=*/false), From);
    InGroup.at(&Phi)->addIncoming(AtCheck.at(&Phi), Start);
    InGroup.at(&Phi)->addIncoming(After, Group);
    Phi.addIncoming(AtCheck.at(&Phi), Check);
    Phi.addIncoming(After, Group);
  }
  Preheader->getTerminator()->replaceSuccessorWith(&Body, Check);
  Latch.replaceSuccessorWith(&Body, Check);
  Latch.setMetadata(LLVMContext::MD_loop, nullptr);
  for (auto [Data, Load, Iteration] : Early)
    vacate(*Data, *cast<Instruction>(Data->getIncomingValueForBlock(Group)));
  // Such a scope holds within one iteration.
  if (any_of(Body, IsaPred<NoAliasScopeDeclInst>))
    for (Instruction &Copy : concat<Instruction>(*Start, *Group))
      Copy.setMetadata(LLVMContext::MD_noalias, nullptr);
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
  if (none_of(Body, isBarrier))
    return false;
  if (count_if(*Kernel.getParent(),
               [](Function &F) { return !F.isDeclaration(); }) > 1)
    return true;
  std::optional<EarlyExits> Exits = alignBarriers(
      Kernel, Passes.get<PostDominatorTreeAnalysis>(Kernel), &Body);
  // A barrier also waits for what a warp did on its way out.
  return !Exits || Exits->contains(&Body);
}

static StringRef findObstacle(const Plan &Wanted, LLVMPasses &Passes) {
  BasicBlock &Body = *Wanted.L->getHeader();
  Function &Kernel = *Body.getParent();
  IterationValues Values(*Wanted.L);
  if (Wanted.Count == 1)
    return "that would take too many registers";
  if (!Values.canCompute(Body.getTerminator()->getOperand(0),
                         3 * Wanted.Count) ||
      Passes.get<UniformityInfoAnalysis>(Kernel).hasDivergentTerminator(Body))
    return "the loop's end is not known ahead";
  bool MayChange = memoryMayChange(Body, Passes);
  ObjectSet Unwritten = findUnwrittenObjects(Kernel);
  for (const LineUse &Use : Wanted.Uses) {
    if (!Use.Load->isSimple() ||
        (MayChange && !pointsInto(Use.Address, Unwritten)))
      return "their source may change meanwhile";
    if (!Values.canCompute(Use.Load->getPointerOperand(), 2 * Wanted.Count))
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
      Evolution.getSmallConstantMaxTripCount(&L) - 1 < 4 * Count)
    return std::nullopt;
  Plan Result{&L, Count, std::move(Uses)};
  Result.Steady = findSteadyConditions(L, [&](Value *Condition) {
    return IterationValues(L).canCompute(Condition, 3 * Count) &&
           Passes.get<UniformityInfoAnalysis>(Kernel).isUniform(Condition);
  });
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
  Passes.run(getKernel(M), "instsimplify,early-cse,instsimplify,adce");
}
