// Gives LLVM's back end settings that suit a kernel of MMAs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/support/Mmas.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"

using namespace llvm;
using namespace forge;

/// The vector registers that a lane can have, with each number of blocks that
/// could share four SIMDs. The most blocks come first.
static SmallVector<std::string> registerBudgets(Module &M) {
  constexpr unsigned Simds = 4, Addressable = 256;
  KernelConfig Config = getConfig(M);
  const forge::Target &Gpu = *Config.Gpu;
  unsigned File = 512, Granule = 8, MostWaves = 8, Halves = 1;
  if (Gpu.Generation == CDNA1) {
    std::tie(File, Granule) = std::pair(256, 4);
  } else if (Gpu.isRdna()) {
    bool IsLarge = getTargetMachine(Gpu).getMCSubtargetInfo()->checkFeatures(
        "+allocate1_5xvgprs");
    Granule = (IsLarge ? 24 : 16) * WarpSize / Gpu.WaveSize;
    std::tie(File, MostWaves, Halves) = std::tuple(64 * Granule, 16, 2);
  }
  unsigned Waves = divideCeil(
      lanesForThreads(*Config.Mapping, Config.threads()), Gpu.WaveSize);
  unsigned Blocks = std::min<uint64_t>(
      MostWaves * Simds / Waves,
      Halves * Gpu.LdsBytes / std::max<uint64_t>(sharedBytes(M), 1));
  SmallVector<std::string> Budgets;
  for (unsigned Count : reverse(seq_inclusive(1U, std::max(Blocks, 1U))))
    Budgets.push_back(utostr(std::min<unsigned>(
        Addressable,
        alignDown(File / divideCeil(Count * Waves, Simds), Granule))));
  Budgets.erase(unique(Budgets), Budgets.end());
  return Budgets;
}

void forge::steerBackEnd(Module &M) {
  if (!hasMatrixInstructions(M))
    return;
  Function &Kernel = getKernel(M);
  // It pairs LDS reads that belong to different operands, whose registers must
  // then be copied apart.
  if (getConfig(M).Mapping == WaveMapping::Wide) {
    addTargetFeature(Kernel, "-load-store-opt");
    report(Severity::Remark, Kernel, "LDS reads are not paired");
  }
  Kernel.addFnAttr(RegisterBudgets);
  report(Severity::Remark, Kernel,
         "in loops, MMAs are interleaved with the other instructions");
}

void forge::budgetRegisters(Module &M) {
  Function &Kernel = getKernel(M);
  if (!Kernel.hasFnAttribute(RegisterBudgets))
    return;
  Kernel.addFnAttr(RegisterBudgets, join(registerBudgets(M), ","));
  report(Severity::Remark, Kernel,
         "loads run ahead of their MMAs, as far as costs no resident block");
}
