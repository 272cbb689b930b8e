// The registers that an instruction touches, and how. The checks of waits and
// hazards know nothing else about it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_CHECKS_FOOTPRINT_H
#define FORGE_RUNTIME_SIM_CHECKS_FOOTPRINT_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace forge::sim {

class Statement;

using Tags = uint64_t;

namespace tag {
enum : Tags {
  // What is done with the register.
  Read = 1ull << 0,
  Written = 1ull << 1,
  /// Read as one bit for each lane, such as a carry; or else as a value.
  LaneMask = 1ull << 2,
  Value = 1ull << 3,
  LaneSelect = 1ull << 4,
  /// More than 8 bytes that are still being read after a store has issued.
  WideData = 1ull << 5,
  /// A and B, and C, of a matrix or dot product.
  Factor = 1ull << 6,
  Addend = 1ull << 7,
  /// Written at a bit position other than 0, by SDWA or op_sel.
  Shifted = 1ull << 8,
  /// Only 16 bits of it.
  LowHalf = 1ull << 9,
  HighHalf = 1ull << 10,

  // Which register it is.
  Vgpr = 1ull << 11,
  Sgpr = 1ull << 12,
  Vcc = 1ull << 13,
  Exec = 1ull << 14,
  M0 = 1ull << 15,
  Mode = 1ull << 16,

  // What kind of instruction does it.
  Salu = 1ull << 17,
  /// Not MFMA, which has rules of its own.
  Valu = 1ull << 18,
  Smem = 1ull << 19,
  Lds = 1ull << 20,
  Vmem = 1ull << 21,
  Memory = 1ull << 22,
  Mfma = 1ull << 23,
  /// MFMA on f32, on f64, and on anything narrower.
  Sgemm = 1ull << 24,
  Dgemm = 1ull << 25,
  Xdl = 1ull << 26,
  NotDgemm = 1ull << 27,
  Wmma = 1ull << 28,
  Dot = 1ull << 29,
  NotDot = 1ull << 30,
  Trans = 1ull << 31,
  NotTrans = 1ull << 32,
  Dpp = 1ull << 33,
  Permlane = 1ull << 34,
  /// v_readlane, v_readfirstlane and v_writelane.
  OneLane = 1ull << 35,
  DivFmas = 1ull << 36,
  AccRead = 1ull << 37,
  AccWrite = 1ull << 38,
  /// Waits until the vector ALU has written all its results.
  DrainsValu = 1ull << 39,
  /// Writes EXEC, which is none of its operands.
  SetsExec = 1ull << 40,
};
} // namespace tag

struct RegisterUse {
  /// A place in Wave::Scalars, or ScalarSlots more than one in Wave::Vectors.
  uint16_t First, Count;
  Tags How;

  unsigned end() const { return First + Count; }
  /// The same, counted in halves of registers.
  unsigned firstHalf() const { return 2 * First + bool(How & tag::HighHalf); }
  unsigned endHalf() const { return 2 * end() - bool(How & tag::LowHalf); }

  bool overlaps(const RegisterUse &Other) const {
    return First < Other.end() && Other.First < end();
  }
  bool coincides(const RegisterUse &Other) const {
    return First == Other.First && Count == Other.Count;
  }
};

struct Footprint {
  llvm::SmallVector<RegisterUse, 4> Uses;
  Tags Kind = 0;
  llvm::StringRef Mnemonic;
  /// The distance that it puts between its neighbours. On RDNA only vector ALU
  /// instructions count.
  uint8_t WaitStates = 0;

  /// Adds a statement that has been decoded.
  void add(const Statement &S);
};

} // namespace forge::sim

#endif
