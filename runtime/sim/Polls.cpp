// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/Polls.h"
#include "llvm/ADT/SmallVector.h"

using namespace llvm;

namespace forge::sim {

/// The words of an access to flags or counters. None if it is to more than a
/// few, and so to data, which a flag or a barrier protects.
static SmallVector<uint64_t, 8> flagWords(const timing::Access &Access) {
  constexpr unsigned MostWords = 8, MostBytes = 8;
  SmallVector<uint64_t, 8> Words;
  if (Access.Bytes > MostBytes)
    return Words;
  for (uint64_t Lanes = Access.Active; Lanes; Lanes &= Lanes - 1) {
    uint64_t Address = Access.Addresses[countr_zero(Lanes)];
    for (uint64_t Word : {Address / 4, (Address + Access.Bytes - 1) / 4})
      if (!is_contained(Words, Word))
        Words.push_back(Word);
    if (Words.size() > MostWords)
      return {};
  }
  return Words;
}

void Polls::noteWrite(unsigned Wave, const timing::WaveTrace &Trace,
                      const timing::Access &Access) {
  noteWork(Wave);
  for (uint64_t Word : flagWords(Access))
    Written[Word][Wave] = Trace.Events.size() + 1;
}

bool Polls::noteRead(unsigned Wave, timing::WaveTrace &Trace,
                     const timing::Access &Access) {
  WaveState &State = Waves[Wave];
  SmallVector<uint64_t, 8> Words = flagWords(Access);
  if (Words.empty()) {
    noteWork(Wave);
    return false;
  }
  bool IsAgain = State.First && State.First->Word == Words.front();
  bool Cuts = std::exchange(State.HasSlept, false) && IsAgain;
  if (!IsAgain)
    State.First = {Words.front(), Trace.Events.size(), Trace.Lines.size()};
  if (Cuts) {
    Trace.Events.resize(State.First->Events);
    Trace.Lines.resize(State.First->Lines);
    for (timing::Signal &Earlier : reverse(Trace.Awaited)) {
      if (Earlier.Reader <= Trace.Events.size())
        break;
      Earlier.Reader = Trace.Events.size();
    }
  }
  for (uint64_t Word : Words)
    for (auto [Writer, Events] : Written.lookup(Word))
      if (uint32_t &Seen = State.Awaited[Writer];
          Writer != Wave && Events > Seen)
        Trace.Awaited.push_back(
            {uint32_t(Trace.Events.size()), Writer, Seen = Events});
  return Cuts;
}

} // namespace forge::sim
