// Tells where RDNA 4's wave64 is the faster. As on CDNA, twins can then hold
// WMMA's layout as it is, where a wave32 exchanges half of each fragment that
// its threads see. But twins also repeat some of the threads' own work.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/Wave64.h"
#include "passes/fragments/Motion.h"
#include "passes/kernel/KernelConfig.h"

using namespace mlir;
using namespace forge;

bool forge::gainsFromWave64(ModuleOp M) {
  constexpr unsigned TileProducts = 16 * 16 * 16, MostOpsForTile = 48;
  KernelConfig Config = getConfig(M);
  if (Config.Gpu->Generation != RDNA4 || Config.Twins != TwinLayout::Matrix)
    return false;
  uint64_t Products = 0, Ops = 0;
  unsigned MmaDepth = 0, ConversionDepth = 0;
  for (LLVM::LLVMFuncOp Function : matrixFunctions(M)) {
    ControlFlow Flow(Function);
    for (Operation &Op : Function.getBody().getOps()) {
      unsigned Depth = Flow.loopDepth(Op.getBlock());
      uint64_t Frequency = frequencyAtDepth(Depth);
      if (isa<PackOp, UnpackOp>(Op))
        ConversionDepth = std::max(ConversionDepth, Depth);
      if (auto Mma = dyn_cast<MmaOp>(Op)) {
        Products += Frequency * Mma.getM() * Mma.getN() * Mma.getK();
        MmaDepth = std::max(MmaDepth, Depth);
      } else if (!isa<LLVM::BitcastOp, LLVM::ExtractElementOp,
                      LLVM::InsertElementOp>(Op)) {
        Ops += Frequency;
      }
    }
  }
  return MmaDepth && ConversionDepth >= MmaDepth &&
         Ops * TileProducts <= Products * MostOpsForTile;
}
