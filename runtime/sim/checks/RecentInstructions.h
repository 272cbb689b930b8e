// The last instructions that a wave has run.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_CHECKS_RECENTINSTRUCTIONS_H
#define FORGE_RUNTIME_SIM_CHECKS_RECENTINSTRUCTIONS_H

#include <algorithm>
#include <cstdint>

namespace forge::sim {

struct Instruction;

class RecentInstructions {
public:
  /// The longest hazard is 20 wait states.
  static constexpr unsigned Capacity = 21;

  void clear() { Count = Rolling = 0; }
  void push(const Instruction *Next) {
    Ring[Count++ % RingSize] = Next;
    uint64_t Mixed = reinterpret_cast<uint64_t>(Next) * Multiplier;
    Rolling = (Rolling << 64 / Capacity) + (Mixed ^ Mixed >> 32);
  }
  unsigned size() const { return std::min<uint64_t>(Count, Capacity); }
  /// The newest has age 0.
  const Instruction &operator[](unsigned Age) const {
    return *Ring[(Count - 1 - Age) % RingSize];
  }
  /// Older instructions have been shifted out of it.
  uint64_t hash() const { return Rolling * Multiplier; }

private:
  static constexpr unsigned RingSize = 32;
  static constexpr uint64_t Multiplier = 0x9e3779b97f4a7c15;

  const Instruction *Ring[RingSize];
  uint64_t Count = 0, Rolling = 0;
};

} // namespace forge::sim

#endif
