// On RDNA, keeps a block on one of a workgroup processor's two compute units.
//
// AMD's manuals give CU mode the higher LDS bandwidth, since no access crosses
// to the far half, and WGP mode more ALUs for each block.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/analysis/ControlFlow.h"
#include "passes/backend/Passes.h"
#include "passes/backend/scheduling/InstructionCosts.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Mmas.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace forge;
using namespace forge::scheduling;

/// Whether it releases global memory to the block.
static bool releasesToBlock(Instruction &I) {
  if (getAtomicSyncScopeID(&I) !=
          I.getContext().getOrInsertSyncScopeID("workgroup") ||
      I.hasMetadata(LLVMContext::MD_mmra))
    return false;
  if (auto *Fence = dyn_cast<FenceInst>(&I))
    return isReleaseOrStronger(Fence->getOrdering());
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return isReleaseOrStronger(Store->getOrdering());
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isReleaseOrStronger(Update->getOrdering());
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return isReleaseOrStronger(Swap->getMergedOrdering());
  return cast<LoadInst>(I).getOrdering() ==
         AtomicOrdering::SequentiallyConsistent;
}

/// In CU mode LLVM 21 leaves these waits out, so another wave could not release
/// the stores any further (llvm-project pull request 161638).
static void waitForMemory(Instruction &Release, Family Generation) {
  IRBuilder<> B(&Release);
  B.CreateCall(InlineAsm::get(
      FunctionType::get(B.getVoidTy(), false),
      Generation == RDNA4 ? "s_wait_loadcnt 0\ns_wait_storecnt 0"
                          : "s_waitcnt vmcnt(0)\ns_waitcnt_vscnt null, 0",
      "~{memory}", /*hasSideEffects=*/true));
}

/// Whether, in WGP mode, the LDS would be busy for most of the MMAs' time.
static bool isLdsBusy(Module &M, const KernelConfig &Config) {
  // It moves a word for each of 32 lanes in a cycle, serves two SIMDs, and
  // takes 7 / 4 as long across the WGP.
  constexpr double CyclesOfWord = 2 * 1.75;
  // A large block that is alone on its compute unit has no other to work
  // through its barriers.
  bool IsAlone = 2 * sharedBytes(M) > Config.Gpu->LdsBytes &&
                 Config.threads() > 4 * WarpSize;
  double Most = IsAlone ? 1 : 0.6;
  Function &Kernel = getKernel(M);
  LLVMPasses Passes(M);
  LoopInfo &Loops = Passes.get<LoopAnalysis>(Kernel);
  double Words = 0, Mmas = 0;
  for (Instruction &I : instructions(Kernel)) {
    double Runs = frequencyAtDepth(Loops.getLoopDepth(I.getParent()));
    Mmas += Runs * builtinOf(I).isAmdMatrix();
    for (Use &Operand : I.operands())
      if (auto Access = isSharedPointer(Operand)
                            ? SharedAccess::through(Operand)
                            : std::nullopt)
        Words += Runs * divideCeil(Access->Bytes, BankBytes) *
                 Config.Gpu->WaveSize / WarpSize;
  }
  return Words * CyclesOfWord > Most * Mmas * slowestMma(Config);
}

static StringRef findObstacle(Module &M, const KernelConfig &Config) {
  // Two SIMDs hold so many waves with all the registers that a wave can have.
  constexpr unsigned MostLanes = 256;
  uint64_t Bytes = std::max<uint64_t>(sharedBytes(M), 1);
  if (lanesForThreads(Config.Mapping.value_or(WaveMapping::Native),
                      Config.threads()) > MostLanes)
    return "it may have more than 256 lanes";
  if (count_if(M, [](Function &F) { return !F.isDeclaration(); }) > 1)
    return "it calls functions";
  if (hasHiddenArgument(getKernel(M), Hidden::GridWorkspace))
    return "it may wait for the whole grid";
  if (!knowsSharedBytes(M))
    return "the size of its shared memory is not known";
  if (2 * Config.Gpu->LdsBytes / Bytes == 3)
    return "fewer blocks would be resident";
  return isLdsBusy(M, Config) ? "" : "the LDS is not what limits it";
}

void forge::chooseCuMode(Module &M) {
  KernelConfig Config = getConfig(M);
  if (!Config.Gpu->isRdna() || !hasMatrixInstructions(M) || !hasSharedArrays(M))
    return;
  Function &Kernel = getKernel(M);
  if (StringRef Obstacle = findObstacle(M, Config); !Obstacle.empty())
    return report(Severity::Remark, Kernel,
                  "a block spans both compute units of its WGP: " + Obstacle);
  addTargetFeature(Kernel, "+cumode");
  for (Instruction &I : instructions(Kernel))
    if (releasesToBlock(I))
      waitForMemory(I, Config.Gpu->Generation);
  report(Severity::Remark, Kernel,
         "a block stays on one compute unit, near its LDS");
}
