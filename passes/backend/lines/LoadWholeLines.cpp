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
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace forge;

/// Whether fetching the lines holds up the MMAs. On RDNA other work cannot run
/// beside those, which leaves the lines more time.
static bool waitsForLines(const Grouping &Wanted, const KernelConfig &Config) {
  // A SIMD's share of what L2 delivers in a cycle, and the share of the MMAs'
  // time from which that shows.
  auto [Bytes, Share] =
      Config.Gpu->isRdna() ? std::pair(16.0, 1.1) : std::pair(11.0, 0.7);
  unsigned Lines = 0;
  for (const LineUse &Use : Wanted.Uses)
    Lines += Use.Lines;
  return Lines * lineBytes(*Config.Gpu) / Bytes >
         Share *
             count_if(make_pointee_range(Wanted.Steady.Instructions), isMma) *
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

namespace {
/// From when on a thread in \p L can see no new write.
enum class Settled : uint8_t { AtStart, AfterFirstIteration, Never };
} // namespace

static Settled whenMemorySettles(const Loop &L, LLVMPasses &Passes) {
  Function &Kernel = *L.getHeader()->getParent();
  auto Publishes = [](BasicBlock *Block) { return any_of(*Block, mayPublish); };
  auto Meets = [](BasicBlock *Block) { return any_of(*Block, isBarrier); };
  if (any_of(L.blocks(), Publishes))
    return Settled::Never;
  if (none_of(L.blocks(), Meets))
    return Settled::AfterFirstIteration;
  std::optional<EarlyExits> Exits = alignBarriers(
      Kernel, Passes.get<PostDominatorTreeAnalysis>(Kernel), L.getLoopLatch());
  // A barrier also waits for what a warp did on its way out.
  if (!Exits ||
      any_of(L.blocks(),
             [&](BasicBlock *Block) { return Exits->contains(Block); }) ||
      count_if(*Kernel.getParent(),
               [](Function &F) { return !F.isDeclaration(); }) > 1)
    return Settled::Never;
  if (!exitsPublish(*Exits) &&
      none_of(inverse_depth_first(L.getHeader()), Publishes))
    return Settled::AtStart;
  // One that every iteration reaches takes up what came before the loop.
  const DominatorTree &Dominators = Passes.get<DominatorTreeAnalysis>(Kernel);
  return any_of(L.blocks(),
                [&](BasicBlock *Block) {
                  return Meets(Block) &&
                         Dominators.dominates(Block, L.getLoopLatch());
                })
             ? Settled::AfterFirstIteration
             : Settled::Never;
}

static StringRef findObstacle(const Grouping &Wanted, bool MayChange) {
  if (Wanted.Count == 1)
    return "that would take too many registers";
  IterationValues Values(*Wanted.L, Wanted.Steady.Joins);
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
static std::optional<Grouping>
chooseGrouping(Loop &L, const GuessedParameters &Parameters,
               LLVMPasses &Passes) {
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
  Grouping Wanted{
      &L, *Steady, 1,
      guessLineUses(L, *Steady, Parameters, *Config.Gpu, Evolution)};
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
  GuessedParameters Parameters = guessParameters(getKernel(M));
  for (Loop *L : Passes.get<LoopAnalysis>(getKernel(M)).getLoopsInPreorder())
    if (std::optional<Grouping> Wanted =
            chooseGrouping(*L, Parameters, Passes)) {
      Settled When = whenMemorySettles(*L, Passes);
      Wanted->RunsFirstAlone = When == Settled::AfterFirstIteration;
      All.emplace_back(*Wanted, findObstacle(*Wanted, When == Settled::Never));
    }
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
