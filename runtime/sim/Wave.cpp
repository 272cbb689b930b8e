// The faults that more than one kind of instruction can find in a wave.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/Wave.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::sim {

std::string Wave::registerName(unsigned Place) const {
  if (unsigned Vector = Place - ScalarSlots; Place >= ScalarSlots)
    return Vector < FirstAccumulator ? "v" + utostr(Vector)
                                     : "a" + utostr(Vector - FirstAccumulator);
  if (Place < Vcc)
    return "s" + utostr(Place);
  return Place < Ttmp    ? "vcc"
         : Place < M0    ? "ttmp" + utostr(Place - Ttmp)
         : Place == M0   ? "m0"
         : Place == Mode ? "MODE"
                         : "exec";
}

bool Wave::checkWriteBack() {
  if (Waits.hasPassed(LastWriteBack))
    return true;
  fault(Failure::LaunchFailure,
        "missing wait: this may overtake the write-back of L2 before it");
  return false;
}

bool Wave::accessLds(Scoreboard::Ticket Done, const LdsWords &Words) {
  if (Words.AreWritten) {
    LastLdsStore = Done;
  } else {
    LastLdsLoad.Done = Done;
    std::copy_n(Words.Offsets, Lanes, LastLdsLoad.Offsets);
    LastLdsLoad.Active = Words.Active;
    LastLdsLoad.Bytes = Words.Bytes;
  }
  return Parent->BusyLds.admit(*this, Words);
}

// The waves' requests to the LDS can overtake each other.
bool Wave::arriveAtBarrier() {
  if (!Waits.hasPassed(LastLdsStore)) {
    fault(Failure::LaunchFailure,
          "a barrier was reached with an LDS store not waited for");
    return false;
  }
  if (auto &[Done, Offsets, Active, Bytes] = LastLdsLoad;
      !Waits.hasPassed(Done))
    Parent->BusyLds.add(*this, Done,
                        {Offsets, Active, Bytes, /*AreWritten=*/false});
  return checkWriteBack();
}

} // namespace forge::sim
