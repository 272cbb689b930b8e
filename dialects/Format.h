// The number formats of matrix elements.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_DIALECTS_FORMAT_H
#define FORGE_DIALECTS_FORMAT_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "dialects/MatrixEnums.h.inc"

namespace forge {

/// The bits that one element takes in a register.
unsigned bitsOf(Format F);
inline bool isInteger(Format F) { return F >= Format::B1; }
inline bool isScale(Format F) {
  return F == Format::UE8M0 || F == Format::UE4M3;
}
/// The columns of an MMA's dense B that share a scale.
constexpr unsigned blockOf(Format Scale, bool IsSparse = false) {
  return (Scale == Format::UE8M0 ? 32 : 16) << IsSparse;
}

/// What an MMA computes: D = A * B + C, in these formats.
struct Arithmetic {
  Format A, B, C, D;
  Variant Kind = Variant::Plain;

  /// The format in which products are summed.
  Format sum() const {
    return isInteger(A) ? Format::S32 : A == Format::F64 ? A : Format::F32;
  }
  bool hasDirectedRounding() const { return Kind >= Variant::RoundToZero; }
  /// Whether the formats and the variant belong together.
  bool isValid() const;
  bool operator==(const Arithmetic &) const = default;
};

} // namespace forge

#endif
