// The state that instructions work on: a wave, and the block it belongs to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_WAVE_H
#define FORGE_RUNTIME_SIM_WAVE_H

#include "runtime/device/Device.h"
#include "runtime/sim/checks/LdsInFlight.h"
#include "runtime/sim/checks/RecentInstructions.h"
#include "runtime/sim/checks/ScalarHazards.h"
#include "runtime/sim/checks/Scoreboard.h"
#include "runtime/sim/chip/Chip.h"
#include "runtime/sim/memory/AddressSpace.h"
#include <cstring>
#include <deque>
#include <vector>

namespace forge::sim {

class Caches;
class Profiler;
class ProgressWatch;
struct Block;

constexpr unsigned MaxLanes = 64;

/// Consecutive registers are MaxLanes words apart, in either wave size.
struct alignas(64) VectorRegister {
  uint32_t Lane[MaxLanes];
};

/// Places in Wave::Scalars after the numbered registers. Most are pairs.
enum ScalarSlot : uint8_t {
  Vcc = 106,
  Ttmp = 108,
  M0 = 124,
  Scc = 125,
  Exec = 126,
  FlatScratch = 128,
  SharedBase = 130,
  SharedLimit = 132,
  PrivateBase = 134,
  PrivateLimit = 136,
  /// The register `null`, as a source and as a destination.
  Zero = 138,
  Discard = 140,
  Mode = 142,
  ScalarSlots = 144,
};

/// Fields of the MODE register. The wide ones govern f16 and f64.
enum ModeField : uint32_t {
  SingleRoundingShift = 0,
  WideRoundingShift = 2,
  SingleDenormalShift = 4,
  WideDenormalShift = 6,
  ClampNanToZero = 1 << 8,
  IeeeMode = 1 << 9,
  SaturateOverflow = 1 << 23,
  IndexRegisters = 1 << 27,
};
enum DenormalMode : uint32_t { KeepInputs = 1, KeepOutputs = 2 };

/// The upper halves of flat addresses of LDS and scratch. No host has them.
constexpr uint32_t SharedAperture = 0x10000, PrivateAperture = 0x20000;

struct Fault {
  Failure Kind;
  std::string Message;
};

/// A store that StoresInFlight knows by this name, until a wait covers it.
struct Departure {
  uint64_t Line, Name;
  Scoreboard::Ticket Done;
};

struct Wave {
  enum class State : uint8_t { Running, Yielded, Ended, Faulted };

  uint32_t Scalars[ScalarSlots];
  uint64_t Pc = 0;
  State Status = State::Ended;
  unsigned Lanes = 0;
  uint64_t AllLanes = 0;
  std::vector<VectorRegister> Vectors;
  unsigned FirstAccumulator = 0;
  /// ScratchBytes for each lane in turn.
  std::unique_ptr<uint8_t[]> Scratch;
  uint32_t ScratchBytes = 0;

  Block *Parent = nullptr;
  unsigned Index = 0;
  uint64_t BarriersAwaited = 0;
  Fault Problem;

  Scoreboard Waits;
  /// LastAccess is that of the latest vector memory instruction.
  Scoreboard::Ticket LastAccess, LastLdsStore, LastWriteBack;
  struct {
    Scoreboard::Ticket Done;
    uint64_t Offsets[MaxLanes], Active;
    unsigned Bytes;
  } LastLdsLoad;
  std::deque<Departure> Departures;
  RecentInstructions Recent;
  ScalarHazards ScalarWrites;

  RegionCache *Regions = nullptr;
  Caches *Cached = nullptr;
  /// Null unless the launch is profiled.
  Profiler *Profile = nullptr;
  /// Null unless the block is suspected of spinning.
  ProgressWatch *Watch = nullptr;

  uint32_t *vector(unsigned Register) {
    return reinterpret_cast<uint32_t *>(Vectors.data() + Register);
  }
  uint64_t pair(unsigned Slot) const {
    uint64_t Value;
    std::memcpy(&Value, Scalars + Slot, sizeof(Value));
    return Value;
  }
  void setPair(unsigned Slot, uint64_t Value) {
    std::memcpy(Scalars + Slot, &Value, sizeof(Value));
  }
  /// A lane mask takes one register in wave32, and two in wave64.
  uint64_t mask(unsigned Slot) const {
    return Lanes == 64 ? pair(Slot) : Scalars[Slot];
  }
  void setMask(unsigned Slot, uint64_t Value) {
    std::memcpy(Scalars + Slot, &Value, 4);
    if (Lanes == 64)
      Scalars[Slot + 1] = Value >> 32;
  }
  uint64_t exec() const { return mask(Exec); }

  void yield() {
    if (Status == State::Running)
      Status = State::Yielded;
  }
  /// Stops the launch. The scheduler adds kernel, wave and instruction.
  void fault(Failure Kind, const llvm::Twine &Message) {
    if (Status != State::Faulted)
      Problem = {Kind, Message.str()};
    Status = State::Faulted;
  }

  /// The place is that of a RegisterUse.
  std::string registerName(unsigned Place) const;
  // These return false after a fault.
  /// For each part of an instruction that has joined the LDS queue.
  bool accessLds(Scoreboard::Ticket Done, const LdsWords &Words);
  bool arriveAtBarrier();
  /// For an instruction that may tell other waves of this one's stores.
  bool checkWriteBack();
};

struct Block {
  std::array<uint32_t, 3> Id = {};
  std::vector<Wave> Waves;
  std::vector<uint8_t> Lds;
  LdsInFlight BusyLds;
  unsigned ComputeUnit = 0;
  unsigned LiveWaves = 0, WavesAtBarrier = 0;
  uint64_t BarriersCompleted = 0;

  /// A barrier completes once every wave that has not ended has arrived.
  void updateBarrier() {
    if (WavesAtBarrier && WavesAtBarrier >= LiveWaves) {
      WavesAtBarrier = 0;
      ++BarriersCompleted;
    }
  }
  bool canRun(const Wave &W) const {
    return W.Status != Wave::State::Ended &&
           W.BarriersAwaited <= BarriersCompleted;
  }
};

/// Calls Visit with the number of each set bit, from the lowest.
template <typename Fn>
[[gnu::always_inline]] inline void forEachLane(uint64_t Mask, Fn Visit) {
  for (; Mask; Mask &= Mask - 1)
    Visit(static_cast<unsigned>(__builtin_ctzll(Mask)));
}

} // namespace forge::sim

#endif
