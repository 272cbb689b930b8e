// A decoded MFMA or WMMA instruction, dense or sparse: D = A x B + C.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_ISA_MATRIX_H
#define FORGE_RUNTIME_SIM_ISA_MATRIX_H

#include "runtime/sim/isa/Instruction.h"

namespace forge::sim {

enum class Element : uint8_t {
  F64,
  F32,
  Xf32,
  F16,
  BF16,
  Fp8,
  Bf8,
  Fp8Fnuz,
  Bf8Fnuz,
  Fp6,
  Bf6,
  Fp4,
  I32,
  I8,
  U8,
  I4,
  U4,
};

inline unsigned bitsOf(Element Kind) {
  constexpr unsigned Bits[] = {64, 32, 32, 16, 16, 8, 8, 8, 8,
                               6,  6,  4,  32, 8,  8, 4, 4};
  return Bits[static_cast<int>(Kind)];
}

struct Fragment {
  Element Kind = Element::F32;
  /// A register, or for C also a constant.
  Operand Where;
  /// How many elements a lane holds, and how many bits apart they lie.
  unsigned Slots = 0, Stride = 0, FirstBit = 0;
  /// Modifiers, applied in this order. A and B negate the low and the high
  /// halves of their registers apart.
  bool Absolute = false;
  std::array<bool, 2> NegatesSlot = {};
};

/// The bits of each lane's word, from FirstBit on.
struct Field {
  Operand Where;
  unsigned FirstBit = 0;
};

/// An MMA of Size x Depth by Depth x Size. A place is Slot * MaxLanes +
/// Lane.
struct Mma {
  static constexpr unsigned MaxSize = 32, MaxDepth = 128, MaxSlots = 32;

  unsigned Size = 0, Depth = 0;
  Fragment A, B, C, D;
  /// A[i][k] is at the place PlaceInA[k] + i, and B[k][i] likewise.
  std::array<uint16_t, MaxDepth> PlaceInA = {}, PlaceInB = {};
  /// With these, A has two slots for each four that PlaceInA counts, and each
  /// slot has two bits here that say which of the four it is.
  std::optional<Field> Positions;
  /// Of A and B: an exponent for each 32 of k, in the next Size lanes.
  std::optional<std::array<Field, 2>> Scales;
  /// C[i][j] and D[i][j] are at the place RowPlace[i] + j.
  std::array<uint16_t, MaxSize> RowPlace = {};

  bool OperandsAreCopied = false, FlushesDenormals = false;
};

std::function<void(Wave &)> executor(const Mma &Op);

} // namespace forge::sim

#endif
