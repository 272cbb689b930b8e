// Words of LDS that an instruction may still be using: those that a load from
// memory is filling, and those that a wave was reading when it passed a
// barrier.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_SIM_CHECKS_LDSINFLIGHT_H
#define FORGE_RUNTIME_SIM_CHECKS_LDSINFLIGHT_H

#include "runtime/sim/checks/Scoreboard.h"

namespace forge::sim {

/// What the active lanes of one instruction touch.
struct LdsWords {
  const uint64_t *Offsets;
  uint64_t Active;
  unsigned Bytes;
  bool AreWritten;
};

class LdsInFlight {
public:
  void clear() { Ranges.clear(); }
  void add(const Wave &Issuer, Scoreboard::Ticket Done, const LdsWords &Words);
  /// Before an access. Faults if it conflicts with one in flight.
  bool admit(Wave &W, const LdsWords &Words) {
    return Ranges.empty() || check(W, Words);
  }

private:
  struct Range {
    const Wave *Issuer;
    Scoreboard::Ticket Done;
    /// How many the issuer had waited at. A store before the next is a race.
    uint64_t Barriers;
    bool IsWritten;
    uint32_t Begin, End;
  };

  void dropFinished();
  bool check(Wave &W, const LdsWords &Words);

  std::vector<Range> Ranges;
};

} // namespace forge::sim

#endif
