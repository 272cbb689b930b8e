// Writes down what one block executes, for the timing model to replay.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_TRACERECORDER_H
#define FORGE_RUNTIME_SIM_TRACERECORDER_H

#include "runtime/sim/Polls.h"
#include "runtime/sim/isa/Instruction.h"
#include "runtime/sim/timing/Trace.h"
#include "llvm/ADT/DenseMap.h"

namespace forge::sim {

class TraceRecorder {
public:
  /// A wave's trace ends early once it has MaxWaveEntries events and lines.
  TraceRecorder(const Chip &Gpu, const Block &Recorded, size_t MaxWaveEntries);

  bool isFull(const Wave &W) const { return Waves[W.Index].IsFull; }

  // While an instruction runs.
  /// Lines are any names, the same throughout the block.
  void addAccess(const Wave &W, timing::Event Access,
                 llvm::ArrayRef<uint64_t> Lines = {});
  /// Before the LDS's access is added.
  void watchLds(const Wave &W, const timing::Access &Lanes, bool Writes);
  void addWait(const Wave &W, Counter Queue, unsigned Outstanding);
  /// After it has run.
  void finishInstruction(const Wave &W, const Instruction &I, bool Jumped);

  timing::BlockTrace take() { return std::move(Trace); }

private:
  /// The event that last wrote a register, counted from 1. 0 if a wait stands
  /// between it and any reader.
  struct Writer {
    uint32_t Event = 0;
    bool IsSlow = false, IsMatrix = false;
  };
  struct WaveState {
    std::vector<Writer> Writers;
    /// The events of earlier instructions.
    size_t Finished = 0;
    bool IsFull = false;
  };

  std::optional<timing::Event> describe(const Instruction &I,
                                        bool Jumped) const;
  void linkRegisters(WaveState &State, const Instruction &I,
                     timing::Event &Added) const;

  const Chip &Gpu;
  const size_t MaxWaveEntries;
  timing::BlockTrace Trace;
  std::vector<WaveState> Waves;
  Polls Flags;
  llvm::DenseMap<uint64_t, uint32_t> LineNumbers;
};

} // namespace forge::sim

#endif
