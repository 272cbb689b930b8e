// The table of AMD's matrix instructions, and the choice among them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_TARGET_MATRIXINSTRUCTIONS_H
#define FORGE_PASSES_TARGET_MATRIXINSTRUCTIONS_H

#include "dialects/Format.h"
#include "dialects/LinearLayout.h"
#include "passes/target/Targets.h"

namespace forge {

/// The operands of an instruction's LLVM intrinsic.
enum class Signature {
  /// a, b, c and three zero modifiers.
  Mfma,
  /// a, b, c, the two formats, and each scale after the number of its byte.
  MfmaAnyFormat,
  /// a, b, c.
  Wmma,
  /// Each of a and b after its signedness, c, and no clamp.
  WmmaInteger,
  /// Each as its dense kin, but with the kept elements of a, and with their
  /// positions after c. Smfmac has two modifiers.
  Smfmac,
  Swmmac,
  SwmmacInteger,
  /// Not a matrix instruction: each lane computes its own element.
  Scalar,
};

/// How an instruction's three matrices are laid out. The operands are M×K
/// and N×K, and C has the layout of D. A sparse first operand lacks c1: c0
/// tells apart the two elements that are kept of four.
struct InstructionLayouts {
  LinearLayout First, Second, Result;
  /// Of a sparse instruction's positions, and of either operand's scales, each
  /// by the first column that it is about.
  LinearLayout Sparsity, Scales;
};

struct MatrixInstruction {
  /// As CDNA 3 and RDNA spell it, with LLVM's suffix for narrow formats.
  llvm::StringLiteral Name;
  llvm::StringLiteral Intrinsic;
  /// The LLVM type of the intrinsic's a, and then of b if that differs.
  llvm::StringLiteral OperandType;
  Signature Operands;
  unsigned Families;
  /// Sets of formats, one bit each.
  unsigned FirstFormats, SecondFormats;
  /// Issue cycles for one wave.
  unsigned Cycles;
  llvm::StringLiteral FirstLayout, SecondLayout, ResultLayout;
  bool FlushesDenormals = false;

  bool usesMatrixCores() const { return Operands != Signature::Scalar; }
  bool isSparse() const {
    return Operands >= Signature::Smfmac && usesMatrixCores();
  }
  /// Whether the operands can change places.
  bool isSymmetric() const {
    return !usesMatrixCores() || FirstLayout == SecondLayout;
  }
  bool takes(Format First, Format Second) const;
  const InstructionLayouts &layouts() const;
  unsigned depth() const { return layouts().First.shape().Column; }
  unsigned lanes() const { return 1U << layouts().Result.Lanes.size(); }
};

llvm::ArrayRef<MatrixInstruction> allMatrixInstructions();

/// Whether LLVM's machine instruction of this name is one of the matrix cores'.
bool isMatrixOpcode(llvm::StringRef Name);

/// The row with this name, on \p Gpu, for fragments of \p Lanes lanes.
const MatrixInstruction *findInstruction(llvm::StringRef Name,
                                         const Target &Gpu, unsigned Lanes);

/// The instruction that is \p Instruction with the formats of its operands
/// exchanged: itself, unless they differ.
const MatrixInstruction &mirrored(const MatrixInstruction &Instruction);

/// What the choice of an MMA's instruction depends on.
struct MmaSpec {
  unsigned M, N, K;
  Arithmetic Math;
  /// Of a sparse A, the columns of which half are kept. Else 1.
  unsigned Group = 1;
  std::optional<Format> Scales = std::nullopt;
};

struct SelectionRules {
  const Target &Gpu;
  /// The lanes that hold a warp's fragment.
  unsigned Lanes = Gpu.WaveSize;
  bool MatrixCores = true;
  bool AllowFlushing = false;
  /// If not empty, only this instruction.
  llvm::StringRef Forced;
};

/// Where an MMA's scales are applied.
enum class Scaling { None, ByInstruction, ToOperands, ToSums };

struct Selection {
  const MatrixInstruction *Instruction;
  /// The formats that the operands are widened to. An unsigned operand that
  /// becomes signed of the same width is offset, at the cost of a second term.
  Format A, B;
  unsigned Cycles;
  Scaling Scales = Scaling::None;
};

/// The fastest way that keeps the result. Empty only if forced in vain.
std::optional<Selection> selectInstruction(const MmaSpec &P,
                                           const SelectionRules &Rules);

} // namespace forge

#endif
