// MT19937's state, and the start of each of its subsequences.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_LIBRARIES_CURAND_TWISTER_H
#define FORGE_LIBRARIES_CURAND_TWISTER_H

#include <cstdint>

namespace forge::curand {

struct Twister {
  static constexpr unsigned Size = 624, Middle = 397;
  static constexpr uint32_t Matrix = 0x9908b0df;

  /// The word that comes Size after \p First.
  static constexpr uint32_t next(uint32_t First, uint32_t Second,
                                 uint32_t AtMiddle) {
    uint32_t Joined = (First & 0x80000000) | (Second & 0x7fffffff);
    return AtMiddle ^ Joined >> 1 ^ (Joined & 1 ? Matrix : 0);
  }

  /// As Matsumoto and Nishimura's init_genrand.
  static Twister seeded(uint32_t Seed);
  /// 2^2048 words later. NVIDIA's guide says 2^1000, but this is where the
  /// values that it publishes lie.
  Twister jumped() const;

  uint32_t Words[Size];
  /// How many of them have been output.
  uint32_t Used = Size;
};

} // namespace forge::curand

#endif
