// Decides how the kernel's warps occupy the hardware's waves.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MemoryOps.h"
#include "passes/analysis/Hazards.h"
#include "passes/analysis/Uniformity.h"
#include "passes/support/OpKinds.h"
#include "passes/waves/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace forge {
#define GEN_PASS_DEF_CHOOSEMAPPING
#include "passes/waves/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

constexpr unsigned MaxWideThreads = MaxBlockThreads / 2;

struct Choice {
  WaveMapping Mapping;
  std::string Reason;
  Location Where;
};

Operation *findOp(ModuleOp M, function_ref<bool(Operation *)> IsWanted) {
  Operation *Found = nullptr;
  M.walk([&](Operation *Op) {
    if (!Found && IsWanted(Op))
      Found = Op;
  });
  return Found;
}

/// A hazard that a wave of its own would spare a warp.
std::optional<Hazard> findHazardBetweenWarps(ModuleOp M,
                                             AnalysisManager Analyses) {
  for (auto Function : M.getOps<LLVM::LLVMFuncOp>()) {
    if (!isUserFunction(Function))
      continue;
    auto &Analysis =
        Analyses.getChildAnalysis<Uniformity, LLVM::LLVMFuncOp>(Function);
    SmallVector<Hazard> Across =
        findHazards(Analysis.wave(), HazardScope::AcrossWarps);
    if (Across.empty())
      continue;
    DenseSet<Operation *> Unavoidable;
    for (Hazard H : findHazards(Analysis.warp(), HazardScope::WithinWarp))
      Unavoidable.insert(H.Where);
    for (Hazard H : Across)
      if (!Unavoidable.contains(H.Where))
        return H;
  }
  return std::nullopt;
}

Choice choose(ModuleOp M, const KernelConfig &Config,
              AnalysisManager Analyses) {
  Location Kernel = getKernel(M).getLoc();
  if (Config.Gpu->WaveSize == WarpSize)
    return {WaveMapping::Native, "a wave has 32 lanes", Kernel};
  if (Config.Gpu->isRdna())
    return {WaveMapping::Wide,
            "in wave64 a lane holds half of each accumulator", Kernel};
  if (Config.Mapping)
    return {*Config.Mapping, "it was asked for", Kernel};
  Operation *Matrix =
      findOp(M, [](Operation *Op) { return Op->hasTrait<WarpAligned>(); });
  if (Config.threads() > MaxWideThreads && (Config.Block || !Matrix))
    return {
        WaveMapping::Packed,
        llvm::formatv("a block can have more than {0} threads", MaxWideThreads),
        Kernel};
  if (Matrix)
    return {WaveMapping::Wide, "a matrix instruction uses the whole wave",
            Matrix->getLoc()};
  if (Operation *Named = findOp(M, llvm::IsaPred<NamedBarrierOp>);
      Named && Config.threads() > WarpSize)
    return {WaveMapping::Wide, "this barrier is for some of the block's warps",
            Named->getLoc()};
  if (std::optional<Hazard> H = findHazardBetweenWarps(M, Analyses))
    return {WaveMapping::Wide,
            H->Cause == Hazard::Barrier
                ? "two warps may not reach this barrier together"
                : "a warp may wait here for another",
            H->Where->getLoc()};
  return {WaveMapping::Packed, "two warps can run in lockstep", Kernel};
}

struct ChooseMapping : forge::impl::ChooseMappingBase<ChooseMapping> {
  void runOnOperation() override {
    ModuleOp M = getOperation();
    KernelConfig Config = getConfig(M);
    Choice Chosen = choose(M, Config, getAnalysisManager());
    if (Chosen.Mapping == WaveMapping::Wide && Config.Block &&
        Config.threads() > MaxWideThreads) {
      emitError(Chosen.Where)
          << "the wide mapping holds at most " << MaxWideThreads
          << " threads, but the block has " << Config.threads();
      Chosen.Mapping =
          Config.Gpu->isRdna() ? WaveMapping::Native : WaveMapping::Packed;
    } else {
      emitRemark(Chosen.Where)
          << toString(Chosen.Mapping) << " mapping: " << Chosen.Reason;
    }
    Config.Mapping = Chosen.Mapping;
    if (Chosen.Mapping == WaveMapping::Wide) {
      Config.MaxThreads = std::min(Config.MaxThreads, MaxWideThreads);
      // Within a quad, twins exchange values by DPP, and their accesses to one
      // address are one request.
      Config.Twins = Config.Twins.value_or(TwinLayout::Neighbours);
    } else if (Chosen.Mapping == WaveMapping::Packed) {
      Config.Twins.reset();
    }
    setConfig(M, Config);
  }
};

} // namespace
