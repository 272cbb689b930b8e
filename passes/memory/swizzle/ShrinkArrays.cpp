// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/swizzle/ShrinkArrays.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;

/// A part that moves by a multiple of this keeps its banks, and no swizzle
/// moves bytes further.
constexpr unsigned BankRowBytes = 256;

static uint32_t spareBytes(Padding Unused) {
  return alignDown(Unused.Size - Unused.startOfPadding(), BankRowBytes);
}

/// Whether the LDS limits the resident waves, and would do so less.
static bool gainsBlock(Module &M, uint64_t Spare) {
  constexpr unsigned EnoughWaves = 24;
  KernelConfig Config = getConfig(M);
  const forge::Target &Gpu = *Config.Gpu;
  unsigned Waves =
      divideCeil(lanesForThreads(Config.Mapping.value_or(WaveMapping::Packed),
                                 Config.threads()),
                 Gpu.WaveSize);
  // On RDNA, the four SIMDs of a WGP have twice what a block may.
  auto Blocks = [&](uint64_t Bytes) {
    return Bytes > Gpu.LdsBytes ? 0 : (Gpu.LdsBytes << Gpu.isRdna()) / Bytes;
  };
  uint64_t Used = sharedBytes(M);
  return Config.clusterBlocks() == 1 && knowsSharedBytes(M) &&
         Blocks(Used) * Waves < EnoughWaves &&
         Blocks(Used - Spare) > Blocks(Used);
}

SpareBytes forge::closeGaps(MutableArrayRef<PartPlan> Plans,
                            KernelAnalyses Facts) {
  if (Plans.empty() || !all_of(Plans, [](auto &Plan) { return Plan.Granule; }))
    return {};
  // No row has more than a third of padding.
  Module &M = *Plans.front().Part.Array->getParent();
  if (!gainsBlock(M, sharedBytes(M) / 3))
    return {};
  uint64_t Total = 0;
  auto Unused = map_to_vector(Plans, [&](const PartPlan &Plan) {
    std::optional<Padding> Found = findUnusedPadding(Plan.Part, Facts);
    Total += Found ? spareBytes(*Found) : 0;
    return Found;
  });
  if (!Total || !gainsBlock(M, Total))
    return {};
  SpareBytes Spare;
  for (auto [Plan, Gap] : zip_equal(Plans, Unused)) {
    uint32_t &Before = Spare[Plan.Part.Array];
    if (Gap || (Before && !Plan.Layout))
      Plan.Layout = PartLayout::without(Gap, Plan.Part, Plan.Granule, Facts);
    if (Before)
      Plan.Layout->Start -= Before;
    Before += Gap ? spareBytes(*Gap) : 0;
  }
  return Spare;
}

void forge::shrinkArrays(const SpareBytes &Spare) {
  for (auto [Array, Bytes] : Spare) {
    Module &M = *Array->getParent();
    if (!Bytes)
      continue;
    report(Severity::Remark, getKernel(M),
           formatv("giving up {} bytes of padding makes room for another block",
                   Bytes));
    if (Array->isDeclaration()) {
      KernelConfig Config = getConfig(M);
      Config.PaddedSharedBytes = Config.DynamicSharedBytes;
      *Config.DynamicSharedBytes -= Bytes;
      setConfig(M, Config);
    } else {
      Array->replaceInitializer(PoisonValue::get(ArrayType::get(
          Type::getInt8Ty(M.getContext()),
          M.getDataLayout().getTypeAllocSize(Array->getValueType()) - Bytes)));
    }
  }
}
