// How an MMA is cut into instructions, and the layouts that follow.
//
// The rows of A, the rows of B and the K index may each be permuted at will, if
// alike in every matrix that has them. A tiling says which bit of the MMA's
// index each bit of the instruction's index covers. The bits left over count
// the instructions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_FRAGMENTS_LAYOUT_TILING_H
#define FORGE_PASSES_FRAGMENTS_LAYOUT_TILING_H

#include "passes/fragments/layout/InstructionChoice.h"

namespace forge {

/// Every MMA has the first three. C has the layout of D.
enum Matrix : unsigned {
  MatrixA,
  MatrixB,
  MatrixD,
  MatrixSparsity,
  MatrixAScale,
  MatrixBScale
};
template <typename T>
using PerMatrix = std::array<T, MatrixBScale + 1>;
enum Axis : unsigned { AxisM, AxisN, AxisK };
constexpr std::array<Matrix, 3> AllMatrices = {MatrixA, MatrixB, MatrixD};

inline Axis rowsOf(Matrix X) {
  return X == MatrixB || X == MatrixBScale ? AxisN : AxisM;
}
inline Axis columnsOf(Matrix X) { return X == MatrixD ? AxisN : AxisK; }
/// Those that \p Mma has, in the order of its operands.
llvm::SmallVector<Matrix> matricesOf(MmaOp Mma);
mlir::OpOperand &operandOf(MmaOp Mma, Matrix X);

/// The bits of one axis are written as row bits, whichever the axis is.
struct Tiling {
  const MatrixInstruction *Instruction;
  std::array<unsigned, 3> Size;
  /// B is the instruction's first operand, and its result is D's transpose.
  bool Swapped = false;
  /// For each matrix, from the instruction's rows and columns to the MMA's. A
  /// bit maps to zero where the MMA is too small. M and N are then padded with
  /// copies, and K with zeros.
  std::array<LinearLayout, 3> Placement;
  /// Of a sparse A, the columns of which half are kept. Else 1.
  unsigned Group = 1;
  bool Scaled = false;

  /// Empty if \p Mma has no suitable instruction. The placement follows from
  /// the operands' layouts, if they have any.
  static std::optional<Tiling> of(MmaOp Mma, const KernelConfig &Config);
  void place(const Basis &M, const Basis &N, const Basis &K);
  void placeLike(const LinearLayout &A, const LinearLayout &B);

  /// The instruction's layout of \p X, in the instruction's own indices.
  LinearLayout instructionLayout(Matrix X) const;
  /// The same in the MMA's indices.
  LinearLayout tileLayout(Matrix X) const {
    return instructionLayout(X).compose(
        Placement[X <= MatrixD         ? X
                  : rowsOf(X) == AxisM ? MatrixA
                                       : MatrixB]);
  }
  /// The bits that count instructions along an axis.
  Basis repeats(Axis Along) const;
  /// The whole of \p X on \p Lanes lanes: 32, where two warps share a wave.
  LinearLayout fragmentLayout(Matrix X, unsigned Lanes) const;
  /// The same, but a sparse A, its sparsity and the scales name their columns
  /// by the first column of B that they are about.
  LinearLayout layoutAlongK(Matrix X, unsigned Lanes) const;

  /// Whether groups, blocks or unlike operands limit the choice of K's bits.
  bool isConstrained() const {
    return Group > 1 || Scaled || !Instruction->isSymmetric();
  }
  /// The choice nearest to \p K that keeps each group and block together. It
  /// pads the instruction's highest bits, be they lanes or registers.
  Basis constrained(Basis K) const;

  // Ways to choose the bits of an axis, which \p X has.
  /// The instruction's own order.
  Basis inOrder(Axis Along) const;
  /// The same, but successive instructions take neighbouring indices.
  Basis interleaved(Axis Along) const;
  /// Neighbours in \p X are in one lane's registers, or else in adjacent lanes.
  Basis contiguous(Axis Along, Matrix X, bool InRegisters) const;
  /// \p X has a layout as near to \p Model as it can. With \p Interleave, its
  /// lowest register bits are left to count the instructions.
  Basis like(Axis Along, Matrix X, const LinearLayout &Model,
             bool Interleave = false) const;
};

} // namespace forge

#endif
