// NVIDIA's matrix operations: their names, shapes and register layouts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_RAISE_NVIDIAOPERATIONS_H
#define FORGE_PASSES_FRAGMENTS_RAISE_NVIDIAOPERATIONS_H

#include "dialects/Format.h"
#include "dialects/LinearLayout.h"
#include "llvm/Support/Error.h"

namespace forge {

enum class Role { A, B, C, D };

struct NvidiaOperation {
  enum Opcode {
    WmmaLoad,
    WmmaStore,
    WmmaMma,
    Mma,
    LdMatrix,
    StMatrix,
    Movmatrix
  };

  Opcode Kind;
  unsigned M = 0, N = 0, K = 0;
  /// Of a load or store, all four are the format of its one matrix.
  Arithmetic Math = {};
  /// The matrix that a wmma load or store moves.
  Role Matrix = Role::A;
  /// The orders as written: one for a load or store, and two for an MMA.
  llvm::SmallVector<bool, 2> ColumnMajor;
  /// Of ldmatrix and stmatrix.
  unsigned Tiles = 1;
  bool Transposed = false;
  /// Of a sparse A, the columns of which half are kept. Else 1.
  unsigned Group = 1;
  bool Unordered = false;
  std::optional<Format> Scales;

  /// The metadata and the two scales, if it has them, come before A. Each is a
  /// word and its origin, as forge.gather has it.
  unsigned gathers() const { return (Group > 1) + 2 * Scales.has_value(); }

  /// mma.m8n8k4 in f16 is four MMAs, one for each quad pair: eight lanes.
  bool isQuadPairMma() const {
    return Kind == Mma && K == 4 && Math.A == Format::F16;
  }
  Format formatOf(Role R) const;
  /// B is N×K. The quad pairs' MMAs are on the diagonal of one of 32×32.
  LinearLayout layoutOf(Role R) const;
  LayoutSource sourceOf(Role R) const;
  /// The registers of each thread. In wmma, f16 operands repeat to fill eight.
  unsigned registersOf(Role R) const;
};

/// The part of an intrinsic's or a PTX call's name that says what it does, if
/// it is a matrix operation.
std::optional<llvm::StringRef> matrixOpcodeOf(llvm::StringRef Callee);
llvm::Expected<NvidiaOperation> parseNvidiaOperation(llvm::StringRef Opcode);

/// A shape, and the formats of the operands that it takes.
struct NvidiaShape {
  bool IsWmma;
  unsigned M, N, K;
  llvm::SmallVector<Format> Formats;
};
llvm::ArrayRef<NvidiaShape> allNvidiaShapes();

/// The 8×8 tiles of ldmatrix, stmatrix and movmatrix, side by side.
LinearLayout tileLayout(unsigned Tiles);

} // namespace forge

#endif
