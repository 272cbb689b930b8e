// Exact conversions of one matrix element, held as an integer of its bits.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LAYOUT_WIDENING_H
#define FORGE_PASSES_FRAGMENTS_LAYOUT_WIDENING_H

#include "passes/fragments/Emitter.h"

namespace forge {

/// The type that computes with \p F: a float type, or else an integer.
mlir::Type typeOf(Emitter &E, Format F);

/// The same value in \p To, which holds every value of \p From.
mlir::Value widen(Emitter &E, mlir::Value Element, Format From, Format To);

/// Whether \p Map makes halves of e2m1 elements, and does nothing else.
bool onlyWidensNibbles(MapOp Map);
/// What such a map does to a register, in a third of the instructions.
llvm::SmallVector<mlir::Value, 4> nibblesToHalves(Emitter &E, mlir::Value Word);

/// Whether a plain operation on floats would, as under -ftz=true.
bool flushesFloats(Emitter &E);

/// A * B + C, of numbers and not their bits. It keeps denormals.
mlir::Value multiplyAdd(Emitter &E, Variant Kind, mlir::Value A, mlir::Value B,
                        mlir::Value C);

/// `.satfinite` on floats: infinities become the largest number, and NaN zero.
mlir::Value makeFinite(Emitter &E, mlir::Value Element, Format F);

} // namespace forge

#endif
