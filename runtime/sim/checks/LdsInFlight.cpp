// Keeps the words of LDS in flight as ranges, until their wave waits.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/checks/LdsInFlight.h"
#include "runtime/sim/Wave.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::sim {

void LdsInFlight::dropFinished() {
  erase_if(Ranges,
           [](const Range &R) { return R.Issuer->Waits.hasPassed(R.Done); });
}

void LdsInFlight::add(const Wave &Issuer, Scoreboard::Ticket Done,
                      const LdsWords &Words) {
  dropFinished();
  size_t Earlier = Ranges.size();
  forEachLane(Words.Active, [&](unsigned Lane) {
    uint32_t Offset = Words.Offsets[Lane];
    if (Ranges.size() == Earlier || Ranges.back().End != Offset)
      Ranges.push_back(
          {&Issuer, Done, Issuer.BarriersAwaited, Words.AreWritten, Offset});
    Ranges.back().End = Offset + Words.Bytes;
  });
}

bool LdsInFlight::check(Wave &W, const LdsWords &Words) {
  dropFinished();
  for (const Range &R : Ranges)
    if (R.IsWritten ||
        (Words.AreWritten && R.Issuer != &W && W.BarriersAwaited > R.Barriers))
      forEachLane(Words.Active, [&](unsigned Lane) {
        uint32_t Offset = Words.Offsets[Lane];
        if (Offset < R.End && R.Begin < Offset + Words.Bytes)
          W.fault(Failure::LaunchFailure,
                  formatv("missing wait: lane {0} touches offset {1} of LDS "
                          "while a load of wave {2} may still {3} it",
                          Lane, Offset, R.Issuer->Index,
                          R.IsWritten ? "write" : "read"));
      });
  return W.Status != Wave::State::Faulted;
}

} // namespace forge::sim
