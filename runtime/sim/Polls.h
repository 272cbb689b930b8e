// Finds where the waves of a block wait for each other through the LDS.
//
// How often a poll fails here depends on the simulator's turns, not on time. So
// a trace keeps only the poll that succeeded, and says which writes it saw.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_POLLS_H
#define FORGE_RUNTIME_SIM_POLLS_H

#include "runtime/sim/timing/Accesses.h"
#include "runtime/sim/timing/Trace.h"
#include "llvm/ADT/DenseMap.h"

namespace forge::sim {

class Polls {
public:
  explicit Polls(size_t Waves) : Waves(Waves) {}

  // Each comes before the access is added to the wave's trace.
  void noteWrite(unsigned Wave, const timing::WaveTrace &Trace,
                 const timing::Access &Access);
  /// Returns whether it has cut failed polls off the trace.
  bool noteRead(unsigned Wave, timing::WaveTrace &Trace,
                const timing::Access &Access);

  void noteSleep(unsigned Wave) { Waves[Wave].HasSlept = true; }
  /// The wave has done something that a loop of polls does not.
  void noteWork(unsigned Wave);

private:
  /// For each wave, its events up to and with its last write to a flag.
  using Writes = llvm::SmallDenseMap<unsigned, uint32_t>;
  struct Place {
    size_t Events, Lines;
  };
  struct WaveState {
    /// The flag that it accessed last, if it has not worked since, and when.
    std::optional<uint64_t> Flag;
    uint64_t AccessedAt = 0;
    /// Where its reads of that flag began, and what the latest saw.
    std::optional<Place> FirstPoll;
    Writes Saw;
    /// What ended another wave's wait for that flag. This one may poll again
    /// only when those that went on have written for their next wait.
    std::optional<Writes> Sufficient;
    bool HasSlept = false;
    /// All that it has awaited.
    Writes Awaited;
  };

  std::vector<WaveState> Waves;
  llvm::DenseMap<uint64_t, Writes> Written;
  uint64_t Accesses = 0;
};

} // namespace forge::sim

#endif
