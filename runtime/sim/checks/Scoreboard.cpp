// Follows "Data Dependency Resolution" in AMD's ISA manuals.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/checks/Scoreboard.h"
#include "runtime/sim/Wave.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forge::sim {

void Scoreboard::start(const Chip &Gpu, unsigned Registers) {
  Arrivals.resize(2 * (ScalarSlots + Registers));
  LoadsWriteInOrder = Gpu.Family != Rdna4;
  MaxLdsAccesses = Gpu.isCdna() ? 15 : MaxOutstanding;
  waitForAll();
}

Scoreboard::Ticket Scoreboard::issue(Counter Queue) {
  Ticket Taken = count(Queue);
  wait(Queue, Queue == LdsAccesses ? MaxLdsAccesses : MaxOutstanding);
  for (const RegisterUse &Use : Current->Uses) {
    if (!(Use.How & tag::Written))
      continue;
    for (unsigned At = Use.firstHalf(); At < Use.endHalf(); ++At)
      (Queue == LdsAccesses ? Arrivals[At].FromLds : Arrivals[At].FromMemory) =
          Taken.Number;
    LastResult[Queue] = Taken.Number;
    Awaited |= 1 << Queue;
  }
  return Taken;
}

// Where two queues share a counter, as LDS and scalar loads do before RDNA 4,
// either may be the one that has drained. So each is judged by itself.
void Scoreboard::wait(Counter Queue, unsigned Outstanding) {
  if (Queue == ScalarLoads && Outstanding)
    return;
  if (Issued[Queue] - Passed[Queue] > Outstanding)
    Passed[Queue] = Issued[Queue] - Outstanding;
  if (LastResult[Queue] <= Passed[Queue])
    Awaited &= ~(1 << Queue);
}

void Scoreboard::waitForAll() {
  llvm::copy(Issued, Passed);
  Awaited = 0;
}

static bool reportEarlyUse(Wave &W, const RegisterUse &Use, unsigned Half,
                           StringRef Source) {
  W.fault(Failure::LaunchFailure,
          formatv("missing wait: {0} is {1} while {2} may still write it",
                  W.registerName(Half / 2),
                  Use.How & tag::Written ? "written" : "read", Source));
  return false;
}

bool Scoreboard::checkRegisters(Wave &W) const {
  for (const RegisterUse &Use : Current->Uses) {
    bool IsVector = Use.How & tag::Vgpr;
    uint64_t FromMemory = Passed[IsVector ? Loads : ScalarLoads],
             FromLds = Passed[LdsAccesses];
    // A result cannot overtake an earlier one in its own queue.
    if (Use.How & tag::Written) {
      if (Use.How & tag::Vmem && LoadsWriteInOrder)
        FromMemory = UINT64_MAX;
      if (Use.How & tag::Lds)
        FromLds = UINT64_MAX;
    }
    for (unsigned At = Use.firstHalf(); At < Use.endHalf(); ++At) {
      if (Arrivals[At].FromMemory > FromMemory)
        return reportEarlyUse(
            W, Use, At, IsVector ? "a vector memory load" : "a scalar load");
      if (Arrivals[At].FromLds > FromLds)
        return reportEarlyUse(W, Use, At, "an LDS instruction");
    }
  }
  return true;
}

} // namespace forge::sim
