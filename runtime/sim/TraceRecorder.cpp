// Turns instructions into the timing model's events, and finds what each
// depends on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/TraceRecorder.h"

using namespace llvm;

namespace forge::sim {

using timing::Event;
using timing::Op;
static_assert(timing::Queues == Counters);

TraceRecorder::TraceRecorder(const Chip &Gpu, const Block &Recorded,
                             size_t MaxWaveEntries)
    : Gpu(Gpu), MaxWaveEntries(MaxWaveEntries),
      Trace{std::vector<timing::WaveTrace>(Recorded.Waves.size())},
      Waves(Recorded.Waves.size(),
            {std::vector<Writer>(ScalarSlots +
                                 Recorded.Waves.front().Vectors.size())}),
      Flags(Recorded.Waves.size()) {}

void TraceRecorder::addAccess(const Wave &W, Event Access,
                              ArrayRef<uint64_t> Lines) {
  timing::WaveTrace &Out = Trace.Waves[W.Index];
  Access.Lines = Lines.size();
  Out.Events.push_back(Access);
  for (uint64_t Line : Lines)
    Out.Lines.push_back(
        LineNumbers.try_emplace(Line, LineNumbers.size()).first->second);
  Trace.DistinctLines = LineNumbers.size();
}

void TraceRecorder::watchLds(const Wave &W, const timing::Access &Lanes,
                             bool Writes) {
  timing::WaveTrace &Out = Trace.Waves[W.Index];
  if (Writes)
    return Flags.noteWrite(W.Index, Out, Lanes);
  if (!Flags.noteRead(W.Index, Out, Lanes))
    return;
  WaveState &State = Waves[W.Index];
  State.Finished = Out.Events.size();
  for (Writer &By : State.Writers)
    if (By.Event > State.Finished)
      By = {};
}

void TraceRecorder::addWait(const Wave &W, Counter Queue,
                            unsigned Outstanding) {
  std::vector<Event> &Events = Trace.Waves[W.Index].Events;
  if (Events.size() == Waves[W.Index].Finished)
    Events.push_back({.Kind = Op::Wait});
  Events.back().Limits[Queue] =
      std::min<unsigned>(Outstanding, timing::NoLimit);
}

std::optional<Event> TraceRecorder::describe(const Instruction &I,
                                             bool Jumped) const {
  StringRef Name = I.Touches.Mnemonic;
  auto Holding = [](Op Kind, unsigned Cycles) {
    return Event{.Kind = Kind, .Cycles = uint16_t(Cycles)};
  };
  switch (I.Executor) {
  case Unit::Matrix:
    return Holding(Op::Matrix, I.Cycles);
  case Unit::Vector:
    if (Name.starts_with("v_pk_") && Name.ends_with("_f32"))
      return Holding(Op::PackedFloat, I.Cycles);
    return Holding(I.Touches.Kind & tag::Trans ? Op::Transcendental
                                               : Op::Vector,
                   I.Cycles);
  case Unit::Scalar:
    return Event{Jumped                       ? Op::TakenBranch
                 : Name == "s_barrier"        ? Op::Barrier
                 : Name == "s_barrier_signal" ? Op::BarrierSignal
                 : Name == "s_barrier_wait"   ? Op::BarrierWait
                                              : Op::Scalar};
  case Unit::None:
    break;
  }
  // It takes no cycle, and only announces a dependence.
  if (Name == "s_delay_alu")
    return std::nullopt;
  if (Name == "s_setprio")
    return Event{.Kind = Op::SetPriority,
                 .Priority = uint8_t((I.Text.back() - '0') % 4)};
  return Holding(Op::Idle, std::max<unsigned>(I.Touches.WaitStates, 1) *
                               Gpu.issueCycles());
}

void TraceRecorder::linkRegisters(WaveState &State, const Instruction &I,
                                  Event &Added) const {
  uint32_t Number = State.Finished + 1, Latest[2] = {};
  for (const RegisterUse &Use : I.Touches.Uses) {
    if (!(Use.How & tag::Read))
      continue;
    // The matrix core forwards an accumulator to the next MFMA.
    bool Accumulates = Use.How & tag::Addend && Use.How & tag::Mfma;
    for (const Writer &By : ArrayRef(State.Writers).slice(Use.First, Use.Count))
      if (!(Accumulates && By.IsMatrix))
        Latest[By.IsSlow] = std::max(Latest[By.IsSlow], By.Event);
  }
  for (auto [Distance, Producer] : zip_equal(Added.Producers, Latest))
    if (Producer && Number - Producer <= timing::MaxProducerDistance)
      Distance = Number - Producer;

  Writer Self{Added.Kind < Op::ScalarLoad ? Number : 0,
              Added.Cycles > Gpu.issueCycles(), Added.Kind == Op::Matrix};
  for (const RegisterUse &Use : I.Touches.Uses)
    if (Use.How & tag::Written)
      std::fill_n(&State.Writers[Use.First], Use.Count, Self);
}

void TraceRecorder::finishInstruction(const Wave &W, const Instruction &I,
                                      bool Jumped) {
  WaveState &State = Waves[W.Index];
  auto &[Events, Lines, Awaited] = Trace.Waves[W.Index];
  ++Trace.Instructions;
  if (Events.size() == State.Finished) {
    std::optional<Event> Described = describe(I, Jumped);
    if (!Described)
      return;
    Events.push_back(*Described);
  }
  linkRegisters(State, I, Events[State.Finished]);
  if (I.Touches.Mnemonic == "s_sleep")
    Flags.noteSleep(W.Index);
  else if (is_contained({Op::Matrix, Op::Store, Op::Barrier, Op::BarrierSignal,
                         Op::BarrierWait},
                        Events.back().Kind))
    Flags.noteWork(W.Index);
  State.Finished = Events.size();
  State.IsFull = Events.size() + Lines.size() >= MaxWaveEntries;
}

} // namespace forge::sim
