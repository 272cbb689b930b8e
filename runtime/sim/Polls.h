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
  void noteWork(unsigned Wave) { Waves[Wave].First.reset(); }

private:
  struct Poll {
    uint64_t Word;
    size_t Events, Lines;
  };
  struct WaveState {
    /// Of the latest reads of one word, with no work between them.
    std::optional<Poll> First;
    bool HasSlept = false;
    /// For each other wave, how many of its events this one has awaited.
    llvm::SmallDenseMap<unsigned, uint32_t> Awaited;
  };

  std::vector<WaveState> Waves;
  /// For each word and wave, its events up to and with its last write there.
  llvm::DenseMap<uint64_t, llvm::SmallDenseMap<unsigned, uint32_t>> Written;
};

} // namespace forge::sim

#endif
