// Applies the table of matrix instructions to a kernel's MMAs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LAYOUT_INSTRUCTIONCHOICE_H
#define FORGE_PASSES_FRAGMENTS_LAYOUT_INSTRUCTIONCHOICE_H

#include "dialects/MatrixOps.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/target/MatrixInstructions.h"

namespace forge {

inline MmaSpec specOf(MmaOp Mma) {
  return {Mma.getM(),          Mma.getN(),     Mma.getK(),
          Mma.getArithmetic(), Mma.getGroup(), Mma.getScaleFormat()};
}

/// The lanes that hold one warp's fragments. Before a mapping is chosen, the
/// whole wave.
inline unsigned fragmentLanes(const KernelConfig &Config) {
  return Config.Mapping == WaveMapping::Packed ? WarpSize
                                               : Config.Gpu->WaveSize;
}

/// The rules refer to \p Config.
SelectionRules rulesFor(const KernelConfig &Config);

bool runsOnMatrixCores(const MmaSpec &P, const KernelConfig &Config);
/// Whether \p P's K is too narrow for the best instruction of its type.
bool underfillsInstruction(const MmaSpec &P, const KernelConfig &Config);
/// That, or too narrow for a lane to load 16 bytes of an operand at once.
bool gainsFromWiderK(const MmaSpec &P, const KernelConfig &Config);

/// As in "16x8x16 MMA of f16".
std::string describe(const MmaSpec &P);

/// Notes in the configuration which instructions the MMAs use.
void recordInstructions(mlir::ModuleOp M);

} // namespace forge

#endif
