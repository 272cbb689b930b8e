// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_DIALECTS_MATRIXOPS_H
#define FORGE_DIALECTS_MATRIXOPS_H

#include "dialects/Edges.h"
#include "dialects/ForgeDialect.h"
#include "dialects/Format.h"
#include "dialects/LinearLayout.h"

#define GET_ATTRDEF_CLASSES
#include "dialects/MatrixAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/MatrixTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/MatrixOps.h.inc"

namespace forge {

/// The tiles of ldmatrix and stmatrix.
constexpr unsigned TileRows = 8, TileRowBits = 128, TilesPerPointer = 4;

inline FragmentType fragmentType(mlir::Value V) {
  return llvm::cast<FragmentType>(V.getType());
}
inline bool isFragment(mlir::Value V) {
  return llvm::isa<FragmentType>(V.getType());
}

/// Elements narrower than 32 bits share a register.
inline unsigned registerBits(unsigned ElementBits) {
  return std::max(ElementBits, 32U);
}
inline unsigned registerCount(unsigned Elements, unsigned ElementBits) {
  return llvm::divideCeil(Elements * ElementBits, registerBits(ElementBits));
}

} // namespace forge

#endif
