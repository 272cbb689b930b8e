// Recognises per-thread code that treats all elements of a fragment alike.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_FORM_ELEMENTWISECODE_H
#define FORGE_PASSES_FRAGMENTS_FORM_ELEMENTWISECODE_H

#include "passes/fragments/Elements.h"

namespace forge {

/// Arithmetic in which each element of the result depends only on the same
/// element of each operand.
bool isLanewise(mlir::Operation *Op);

/// One operation, applied once for each element.
struct ElementwiseStep {
  /// The one that computes slot 0.
  mlir::Operation *Sample;
  llvm::SmallVector<ElementList, 3> Operands;
  /// The elements are these bits of each result.
  unsigned Offset, Bits;

  static std::optional<ElementwiseStep> match(const ElementList &Results);

  /// The operation on single elements, given and returned as integers.
  mlir::Value apply(Emitter &E, llvm::ArrayRef<mlir::Value> Elements) const;
};

} // namespace forge

#endif
