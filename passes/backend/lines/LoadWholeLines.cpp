// NVIDIA's caches fetch sectors of 32 bytes, so CUDA's tiles often take only 32
// or 64 bytes of each row in an iteration. AMD's fetch whole lines, and have
// lost them by the next iteration. This pass finds the loops of MMAs which that
// holds up, and whose iterations may load together. See GroupIterations.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/backend/lines/GroupIterations.h"
#include "passes/backend/scheduling/InstructionCosts.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/memory/barriers/BlockAlignment.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "passes/support/Mmas.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace forge;

/// Whether fetching the lines takes about as long as the MMAs, or longer.
static bool waitsForLines(const Grouping &Wanted, const KernelConfig &Config) {
  // A SIMD's share of what L2 delivers in a cycle.
  double Bytes = Config.Gpu->isRdna() ? 16 : 11, Lines = 0;
  for (const LineUse &Use : Wanted.Uses)
    Lines += Use.Lines;
  return Lines * lineBytes(*Config.Gpu) / Bytes >
         0.7 * count_if(make_pointee_range(Wanted.Steady.Instructions), isMma) *
             scheduling::slowestMma(Config);
}

/// The most iterations whose code and loaded data there is room for.
static unsigned chooseCount(const Grouping &Wanted) {
  constexpr unsigned MostInstructions = 4000, MostWordsAhead = 32;
  const DataLayout &Layout = Wanted.L->getHeader()->getDataLayout();
  for (unsigned Count = Grouping::MostIterations; Count > 1; Count /= 2) {
    unsigned Ahead = 0, Longest = 1;
    for (const LineUse &Use : Wanted.Uses) {
      Ahead += (std::min(Use.Iterations, Count) - 1) *
               divideCeil(Layout.getTypeStoreSize(Use.Load->getType()), 4);
      Longest = std::max(Longest, Use.Iterations);
    }
    if (Count <= Longest && Ahead <= MostWordsAhead &&
        Count * Wanted.Steady.Instructions.size() <= MostInstructions)
      return Count;
  }
  return 1;
}

/// Whether a thread may see a write after its first iteration. The barriers in
/// that one take up what came before the loop.
static bool memoryMayChange(const Loop &L, LLVMPasses &Passes) {
  Function &Kernel = *L.getHeader()->getParent();
  auto Has = [&](auto Is) {
    return any_of(L.blocks(), [&](auto *Block) { return any_of(*Block, Is); });
  };
  if (Has(mayPublish))
    return true;
  if (!Has(isBarrier))
    return false;
  auto AlwaysMeets = [&](BasicBlock *Block) {
    return any_of(*Block, isBarrier) &&
           Passes.get<DominatorTreeAnalysis>(Kernel).dominates(
               Block, L.getLoopLatch());
  };
  if (none_of(L.blocks(), AlwaysMeets) ||
      count_if(*Kernel.getParent(),
               [](Function &F) { return !F.isDeclaration(); }) > 1)
    return true;
  std::optional<EarlyExits> Exits = alignBarriers(
      Kernel, Passes.get<PostDominatorTreeAnalysis>(Kernel), L.getLoopLatch());
  // A barrier also waits for what a warp did on its way out.
  return !Exits || any_of(L.blocks(), [&](BasicBlock *Block) {
    return Exits->contains(Block);
  });
}

static StringRef findObstacle(const Grouping &Wanted, LLVMPasses &Passes) {
  if (Wanted.Count == 1)
    return "that would take too many registers";
  IterationValues Values(*Wanted.L, Wanted.Steady.Joins);
  bool MayChange = memoryMayChange(*Wanted.L, Passes);
  ObjectSet Unwritten =
      findUnwrittenObjects(*Wanted.L->getHeader()->getParent());
  for (const LineUse &Use : Wanted.Uses) {
    if (!Use.Load->isSimple() ||
        (MayChange && !pointsInto(Use.Address, Unwritten)))
      return "their source may change meanwhile";
    if (!Values.canCompute(Use.Load->getPointerOperand(), 2 * Wanted.Count))
      return "their next addresses are not known";
  }
  return "";
}

/// Empty if there is nothing to gain.
static std::optional<Grouping> chooseGrouping(Loop &L, LLVMPasses &Passes) {
  Function &Kernel = *L.getHeader()->getParent();
  if (!hasMma(L) || !L.isSafeToClone())
    return std::nullopt;
  std::optional<SteadyState> Steady =
      SteadyState::of(L, Passes.get<UniformityInfoAnalysis>(Kernel));
  if (!Steady || !all_of(Steady->Instructions, [](Instruction *I) {
        return isGuaranteedToTransferExecutionToSuccessor(I);
      }))
    return std::nullopt;
  KernelConfig Config = getConfig(*Kernel.getParent());
  ScalarEvolution &Evolution = Passes.get<ScalarEvolutionAnalysis>(Kernel);
  Grouping Wanted{&L, *Steady, 1,
                  guessLineUses(L, *Steady, *Config.Gpu, Evolution)};
  if (!waitsForLines(Wanted, Config))
    return std::nullopt;

  // What advances more slowly, such as a tile's scales, has few lines.
  constexpr unsigned MostSharers = 8, FewestGroups = 4;
  erase_if(Wanted.Uses, [&](const LineUse &Use) {
    return Use.Iterations == 1 || Use.Iterations > MostSharers;
  });
  Wanted.Count = chooseCount(Wanted);
  if (Wanted.Uses.empty() || Evolution.getSmallConstantMaxTripCount(&L) - 1 <
                                 FewestGroups * Wanted.Count)
    return std::nullopt;
  return Wanted;
}

/// Each with its obstacle, if it has one.
static SmallVector<std::pair<Grouping, StringRef>, 1>
chooseGroupings(Module &M, LLVMPasses &Passes) {
  SmallVector<std::pair<Grouping, StringRef>, 1> All;
  if (!hasMatrixInstructions(M))
    return All;
  for (Loop *L : Passes.get<LoopAnalysis>(getKernel(M)).getLoopsInPreorder())
    if (std::optional<Grouping> Wanted = chooseGrouping(*L, Passes))
      All.emplace_back(*Wanted, findObstacle(*Wanted, Passes));
  return All;
}

bool forge::hasPartlyUsedLines(Module &M) {
  LLVMPasses Passes(M);
  return any_of(chooseGroupings(M, Passes),
                [](const auto &Each) { return Each.second.empty(); });
}

void forge::loadWholeLines(Module &M) {
  LLVMPasses Passes(M);
  bool Changed = false;
  for (const auto &[Wanted, Obstacle] : chooseGroupings(M, Passes)) {
    LoadInst &First = *Wanted.Uses.front().Load;
    if (!Obstacle.empty()) {
      report(Severity::Remark, First,
             "loads that share cache lines stay in separate iterations: " +
                 Obstacle);
      continue;
    }
    report(Severity::Remark, First,
           Twine(Wanted.Count) +
               " iterations load together, to use whole cache lines");
    groupIterations(Wanted);
    Changed = true;
  }
  if (!Changed)
    return;
  Passes.forget(getKernel(M));
  Passes.run(getKernel(M), "instsimplify,early-cse,instsimplify,adce");
}
