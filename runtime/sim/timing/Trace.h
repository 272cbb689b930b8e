// What one block executed, with all that its timing depends on and no data.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_TIMING_TRACE_H
#define FORGE_RUNTIME_SIM_TIMING_TRACE_H

#include <array>
#include <cstdint>
#include <vector>

namespace forge::sim::timing {

/// In shader cycles.
using Time = uint64_t;

enum class Op : uint8_t {
  Vector,
  Transcendental,
  /// On two f32 values at once.
  PackedFloat,
  Matrix,
  Scalar,
  TakenBranch,
  /// Holds only its own wave, as s_nop does.
  Idle,
  SetPriority,
  Wait,
  Barrier,
  BarrierSignal,
  BarrierWait,
  // The rest join a queue.
  ScalarLoad,
  LdsRead,
  LdsWrite,
  Load,
  /// An atomic, or a load whose scope takes it past L1.
  UncachedLoad,
  Store,
};

/// Vector loads, stores, the LDS and scalar loads.
constexpr unsigned Queues = 4;
constexpr uint8_t NoLimit = UINT8_MAX;
/// A result from further back is always ready.
constexpr unsigned MaxProducerDistance = 63;

/// One instruction, or each part of a flat access to several memories.
struct Event {
  Op Kind = Op::Idle;
  /// The queue that an access joins.
  uint8_t Queue = 0;
  /// How many events back its operands were last written, by a full-rate
  /// instruction and by a slower one. 0 if they were not.
  std::array<uint8_t, 2> Producers = {};
  /// For a wait, how many accesses may remain in each queue.
  std::array<uint8_t, Queues> Limits = {NoLimit, NoLimit, NoLimit, NoLimit};
  /// For how long it holds its unit: the ALU, the LDS banks or L1's tags.
  uint16_t Cycles = 0;
  /// For an access, the bytes that it moves.
  uint16_t Bytes = 0;
  /// How many of WaveTrace::Lines it touches.
  uint16_t Lines = 0;
  uint8_t Priority = 0;
  /// For a load straight into the LDS, the cycles that it takes of the banks.
  uint8_t LdsFillCycles : 7 = 0;
  bool IsScratch : 1 = false;
};

/// An LDS read that needs a write of another wave, with or without a barrier.
struct Signal {
  /// The read's index among the events of its wave.
  uint32_t Reader;
  /// The wave that writes, and its events up to and with the write.
  uint32_t Writer, Events;
};

struct WaveTrace {
  std::vector<Event> Events;
  /// The cache lines of each event in turn. The block numbers them from 0, so
  /// that no estimate depends on where the host put an allocation.
  std::vector<uint32_t> Lines;
  /// In the order of their readers.
  std::vector<Signal> Awaited;
};

struct BlockTrace {
  std::vector<WaveTrace> Waves;
  uint32_t DistinctLines = 0;
  /// The instructions that the events stand for.
  uint64_t Instructions = 0;
};

} // namespace forge::sim::timing

#endif
