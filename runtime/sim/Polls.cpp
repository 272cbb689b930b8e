// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/Polls.h"
#include "llvm/ADT/SmallVector.h"

using namespace llvm;

namespace forge::sim {

/// The flags or counters of an access, by their 8 bytes. None if it is to more
/// than a few, and so to data, which a flag or a barrier protects.
static SmallVector<uint64_t> flagsOf(const timing::Access &Access) {
  constexpr unsigned MostFlags = 4, FlagBytes = 8;
  SmallVector<uint64_t> Flags;
  if (Access.Bytes > FlagBytes)
    return Flags;
  for (uint64_t Lanes = Access.Active; Lanes; Lanes &= Lanes - 1) {
    uint64_t Flag = Access.Addresses[countr_zero(Lanes)] / FlagBytes;
    if (!is_contained(Flags, Flag))
      Flags.push_back(Flag);
    if (Flags.size() > MostFlags)
      return {};
  }
  return Flags;
}

void Polls::noteWork(unsigned Wave) {
  WaveState &State = Waves[Wave];
  if (State.FirstPoll)
    for (WaveState &Other : Waves)
      if (Other.Flag == State.Flag && Other.AccessedAt < State.AccessedAt &&
          !Other.Sufficient)
        Other.Sufficient = State.Saw;
  State.Flag.reset();
  State.FirstPoll.reset();
  State.Sufficient.reset();
}

void Polls::noteWrite(unsigned Wave, const timing::WaveTrace &Trace,
                      const timing::Access &Access) {
  noteWork(Wave);
  for (uint64_t Flag : flagsOf(Access)) {
    Written[Flag][Wave] = Trace.Events.size() + 1;
    Waves[Wave].Flag = Flag;
    Waves[Wave].AccessedAt = ++Accesses;
  }
}

static void cut(timing::WaveTrace &Trace, size_t Events, size_t Lines) {
  Trace.Events.resize(Events);
  Trace.Lines.resize(Lines);
  for (timing::Signal &Earlier : reverse(Trace.Awaited)) {
    if (Earlier.Reader <= Events)
      break;
    Earlier.Reader = Events;
  }
}

bool Polls::noteRead(unsigned Wave, timing::WaveTrace &Trace,
                     const timing::Access &Access) {
  WaveState &State = Waves[Wave];
  SmallVector<uint64_t> Flags = flagsOf(Access);
  if (Flags.empty() || State.Flag != Flags.front())
    noteWork(Wave);
  if (Flags.empty())
    return false;
  State.Flag = Flags.front();
  State.AccessedAt = ++Accesses;
  bool Cuts = std::exchange(State.HasSlept, false) && State.FirstPoll;
  if (Cuts)
    cut(Trace, State.FirstPoll->Events, State.FirstPoll->Lines);
  else if (!State.FirstPoll)
    State.FirstPoll = {Trace.Events.size(), Trace.Lines.size()};

  State.Saw = State.Sufficient.value_or(Writes());
  if (!std::exchange(State.Sufficient, std::nullopt))
    for (uint64_t Flag : Flags)
      for (auto [Writer, Events] : Written.lookup(Flag))
        State.Saw[Writer] = std::max(State.Saw[Writer], Events);
  for (auto [Writer, Events] : State.Saw)
    if (uint32_t &Most = State.Awaited[Writer]; Writer != Wave && Events > Most)
      Trace.Awaited.push_back(
          {uint32_t(Trace.Events.size()), Writer, Most = Events});
  return Cuts;
}

} // namespace forge::sim
