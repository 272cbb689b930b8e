// A warp's MMAs and ldmatrix, from which the later forms are built.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_IMPORT_PTX_MATRIX_WARPMATRIX_H
#define FORGE_PASSES_IMPORT_PTX_MATRIX_WARPMATRIX_H

#include "passes/import/ptx/Operation.h"

namespace forge::ptx {

/// A thread's registers of one matrix, as i32s.
using Words = llvm::SmallVector<llvm::Value *, 4>;

/// The bytes of K in one dense m16n8 MMA, whatever the type.
constexpr unsigned StepBytes = 32;

/// Calls "forge.ptx." and \p Spelling, for the matrix passes.
Words callMatrix(llvm::IRBuilderBase &B, const llvm::Twine &Spelling,
                 llvm::ArrayRef<llvm::Type *> Results,
                 llvm::ArrayRef<llvm::Value *> Arguments,
                 llvm::ModRefInfo Access);

struct MmaTypes {
  llvm::StringRef D, A, B;
  /// .satfinite, or .and.popc.
  llvm::StringRef Variant = "";
};

struct MmaStep {
  Words A, B;
};

/// A word of metadata or of scales, of which only some threads' count.
struct Supplied {
  static constexpr unsigned Lane = 32;
  /// The origin is the first such thread of each quad times Lane, plus the
  /// first bit.
  llvm::Value *Word, *Origin;
};

class MatrixBuilder {
public:
  explicit MatrixBuilder(llvm::IRBuilderBase &B) : B(B) {}

  /// \p Width bits of \p Word, from \p Index times that.
  llvm::Value *field(llvm::Value *Word, llvm::Value *Index, unsigned Width);

  Words loadTiles(llvm::Value *RowAddress, unsigned Tiles, bool Transposed);
  /// One m16n8 MMA of any K. \p Modifiers follow the types, and say what is
  /// \p Gathered: a sparse A's metadata, and then the scales of A and B.
  Words multiply(MmaTypes Types, unsigned K, llvm::StringRef Modifiers,
                 llvm::ArrayRef<Supplied> Gathered, const MmaStep &Operands,
                 const Words &C);

  llvm::IRBuilderBase &B;
};

/// Also reads the instruction's modifiers and operands.
class WarpMatrix : public MatrixBuilder {
public:
  explicit WarpMatrix(Operation &Op);

  /// Takes m16n8k32 or the like.
  std::array<unsigned, 3> takeShape();
  /// Takes the next modifier that names a type of matrix elements.
  llvm::StringRef takeFormat();
  static unsigned bitsOf(llvm::StringRef Format);
  Words read(unsigned Index, unsigned Count);
  void write(llvm::ArrayRef<llvm::Value *> Results);

  llvm::Value *fromLane(llvm::Value *V, llvm::Value *Source);
  /// From that operand and the selector after it, for \p Steps of a sparse A
  /// whose elements take so many \p Bits.
  Supplied readMetadata(unsigned Index, unsigned Bits, unsigned Steps);

  Operation &Op;
  /// The lane, its quad, and its place in the quad.
  llvm::Value *Lane, *Quad, *Member;

private:
  /// The modifiers that takeFormat has passed.
  unsigned Scanned = 0;
};

} // namespace forge::ptx

#endif
