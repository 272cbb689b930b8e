// The parts of lower-matrix. Each works on one lane's registers of a fragment.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LOWER_LOWERING_H
#define FORGE_PASSES_FRAGMENTS_LOWER_LOWERING_H

#include "passes/fragments/layout/Tiling.h"
#include "passes/fragments/lower/LaneBuilder.h"
#include "passes/fragments/lower/Registers.h"

namespace forge {

Registers convertLayout(Emitter &E, LaneBuilder &Lanes, Registers Held,
                        LinearLayout From, const LinearLayout &To);

/// Each lane's choice among \p Pointers, plus its entry of \p Bytes. Pointers
/// that differ by a constant are one choice.
mlir::Value
choosePointer(Emitter &E, LaneBuilder &Lanes, mlir::ValueRange Pointers,
              const LaneTable &Choice, LaneTable Bytes,
              llvm::function_ref<mlir::Value(mlir::Value)> AsSeenByLane);

/// \p Load is a forge.load or a forge.ldmatrix.
Registers lowerLoad(Emitter &E, LaneBuilder &Lanes, mlir::Operation *Load);
/// \p Store is a forge.store or a forge.stmatrix.
void lowerStore(Emitter &E, LaneBuilder &Lanes, mlir::Operation *Store,
                const Registers &Held);

using HeldRegisters = llvm::function_ref<const Registers &(mlir::Value)>;
Registers lowerMap(Emitter &E, MapOp Map, HeldRegisters Held,
                   const KernelConfig &Config);

Registers lowerGather(Emitter &E, LaneBuilder &Lanes, GatherOp Gather);
/// The load from shared memory of each word, if every lane will instead read
/// its own elements there. Else empty.
llvm::SmallVector<mlir::Operation *> loadsReadAgain(GatherOp Gather);

Registers lowerMma(Emitter &E, LaneBuilder &Lanes, MmaOp Mma, Tiling T,
                   PerMatrix<Registers> Operands);

/// For a dense instruction: fills the groups of A with zeros, and makes \p T
/// the tiling of that.
void expandSparse(Emitter &E, Tiling &T, unsigned Lanes,
                  PerMatrix<Registers> &Operands);
/// For one sparse instruction: orders each pair of \p Kept elements, and the
/// word of their \p Positions, so that the positions ascend.
void sortSparse(Emitter &E, Registers &Kept, mlir::Value &Positions);

} // namespace forge

#endif
