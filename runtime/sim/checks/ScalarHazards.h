// Scalar registers that RDNA lets an instruction read before their new value
// has arrived. Unlike other hazards, these end with no distance, only a wait.
//
// A register is exposed to that once the vector ALU has read it: on RDNA 4 in
// any way and for good, and in RDNA 3's wave64 as a lane mask, until the next
// write. Both rules, and what waits implicitly, are from LLVM's back end. The
// RDNA 4 manual's "Data Dependency Resolution" has none of them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_CHECKS_SCALARHAZARDS_H
#define FORGE_RUNTIME_SIM_CHECKS_SCALARHAZARDS_H

#include <bitset>
#include <cstdint>

namespace forge::sim {

struct Chip;
struct Footprint;
struct Wave;

/// The numbered registers, VCC and the trap temporaries, by their places in
/// Wave::Scalars.
using ScalarSet = std::bitset<128>;

/// What one instruction does to a wave's ScalarHazards.
struct ScalarEffects {
  ScalarEffects() = default;
  ScalarEffects(const Footprint &Touches, uint32_t FirstWord, const Chip &Gpu);

  ScalarSet Reads, Writes;
  /// Of the registers that are exposed: those that become so before the write,
  /// those that stay so, and those that become so after it.
  ScalarSet ExposesFirst, Keeps, Exposes;
  /// The vector ALU's writes that it waits for, and whether the scalar ALU's.
  ScalarSet AwaitsValu;
  bool AwaitsSalu = false;
  bool IsValu = false, IsSalu = false, Matters = false;
};

class ScalarHazards {
public:
  /// Before each instruction. Faults if it reads a register too early.
  bool admit(Wave &W, const ScalarEffects &Next) {
    return !Next.Matters || apply(W, Next);
  }

private:
  bool apply(Wave &W, const ScalarEffects &Next);

  ScalarSet Exposed, DueFromSalu, DueFromValu;
};

} // namespace forge::sim

#endif
