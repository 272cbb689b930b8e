// What each kind of event waits for, and what it holds.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/timing/ComputeUnit.h"
#include "runtime/sim/timing/Arbiter.h"
#include "runtime/sim/timing/MemorySystem.h"
#include "llvm/ADT/SmallVector.h"

using namespace llvm;

namespace forge::sim::timing {
namespace {

/// The latest times of a sequence. A block's successor carries on with those of
/// its waves, which all lie in its past.
class History {
public:
  static constexpr unsigned Reach = MaxProducerDistance;

  void push(Time Value) {
    Times[Next] = Value;
    Next = (Next + 1) % Times.size();
    Times[Next] = 0;
  }
  /// The last is at a distance of 1. At a distance of 0, and before the first,
  /// the time is 0.
  Time back(unsigned Distance = 1) const {
    return Times[(Next - Distance) % Times.size()];
  }

private:
  size_t Next = 0;
  std::array<Time, Reach + 1> Times = {};
};

struct Block;

struct Wave {
  const Event *First, *Next, *End;
  ArrayRef<Signal> Awaited;
  bool IsPolling = false;
  const uint32_t *NextLine;
  Block *Parent;
  unsigned Simd, Rank, Priority;
  uint64_t BarriersAwaited;
  /// When it began to wait at a barrier, if it is waiting.
  std::optional<Time> BlockedSince;
  /// When each event's result is ready, and when each access ends.
  History Results, InFlight[Queues];
};

struct Block {
  std::vector<Wave> Waves;
  std::vector<LineState> Lines;
  /// How many blocks started before it.
  uint64_t Age;
  unsigned LiveWaves, WavesAtBarrier;
  uint64_t BarriersCompleted;
  Time BarrierOpensAt, EndsAt;
};

struct Simd {
  Arbiter Issue;
  /// By rank: the highest priority first, and then the oldest.
  SmallVector<Wave *, 16> Waves;
  bool NeedsRanking = false;
};

class ComputeUnit {
public:
  ComputeUnit(const Machine &Whole, const Workload &Launch);
  Estimate run();

private:
  void start(Block &B, Time Now);
  void placeWaves();
  void rankWaves(Simd &S);
  void issue(Wave &W, Port To, Time Now);
  Time issueToAlu(Arbiter &Issue, const Event &E, Time Now);
  Time issueToLds(const Wave &W, const Event &E, Time Now);
  Time issueToMemory(Wave &W, const Event &E, Time Now);
  void issueBarrier(Wave &W, const Event &E, Time Now);
  void requestNext(Wave &W, Time Earliest);
  void wakePollers(Block &B, Time Now);
  void retire(Wave &W, Time Now);
  void updateBarrier(Block &B, Time Now);

  /// The cycles for which it holds the vector ALU, if it is for the SidePort.
  unsigned sideIssueCycles(Op Kind) const {
    return Kind == Op::Matrix           ? Gpu.MatrixIssueCycles
           : Kind == Op::Transcendental ? Gpu.TranscendentalIssueCycles
                                        : 0;
  }
  Port portOf(Op Kind) const;
  unsigned pipelineOf(unsigned SimdIndex) const {
    return SimdIndex * Gpu.Pipelines / Chip::Simds;
  }

  const Core Gpu;
  const Workload &Launch;
  MemorySystem Caches;
  std::vector<Block> Blocks;
  Simd Simds[Chip::Simds];
  Port PortOf[unsigned(Op::Store) + 1];
  struct {
    Time ToLdsFreeAt = 0, FromLdsFreeAt = 0;
    History Served;
  } Pairs[Chip::Simds / 2];
  struct {
    /// In hundredths of a cycle.
    Time BanksFreeAt = 0;
    /// Cycles that loads into the LDS take from the next instruction.
    unsigned StolenCycles = 0;
    History Accepted;
  } Pipelines[2];

  uint64_t SampleEvents = 0, SampleInstructions = 0;
  /// The replay stops with the first block to end after EnoughEvents, or else
  /// at MaxEvents.
  uint64_t Events = 0, EnoughEvents, MaxEvents;
  Time StopAt = Never;
  uint64_t BlocksStarted = 0, WaitCycles = 0, BarrierCycles = 0;
};

} // namespace

ComputeUnit::ComputeUnit(const Machine &Whole, const Workload &Launch)
    : Gpu(Whole.Core), Launch(Launch), Caches(Whole, Launch.Sharing),
      Blocks(Launch.BlocksPerComputeUnit) {
  for (auto [Kind, Needs] : enumerate(PortOf))
    Needs = portOf(Op(Kind));
  for (Simd &S : Simds)
    S.Issue = Arbiter(Gpu.IssueCycles);
  for (const BlockTrace &Sample : Launch.Samples) {
    SampleInstructions += Sample.Instructions;
    for (const WaveTrace &Trace : Sample.Waves)
      SampleEvents += Trace.Events.size();
  }

  // Blocks that start together are in step at first, so the compute unit is
  // refilled several times where that is cheap. A launch of a few long blocks
  // must not cost many times its own simulation.
  constexpr uint64_t CheapEvents = 1 << 15, MaxGrowth = 4;
  uint64_t Resident = SampleEvents * Blocks.size() / Launch.Samples.size();
  EnoughEvents = std::max(
      {SampleEvents, Resident, std::min(8 * Resident, Launch.Instructions / 4),
       std::min({32 * Resident, 8 * Launch.Instructions, CheapEvents})});
  MaxEvents = MaxGrowth * std::max(CheapEvents, Launch.Instructions);
}

Port ComputeUnit::portOf(Op Kind) const {
  switch (Kind) {
  case Op::PackedFloat:
    return Gpu.PackedFloatsWaitForMatrix ? SidePort : VectorPort;
  case Op::Vector:
  case Op::Transcendental:
  case Op::Matrix:
    return sideIssueCycles(Kind) ? SidePort : VectorPort;
  case Op::Scalar:
  case Op::TakenBranch:
  case Op::ScalarLoad:
    return ScalarPort;
  case Op::LdsRead:
  case Op::LdsWrite:
    return LdsPort;
  case Op::Load:
  case Op::UncachedLoad:
  case Op::Store:
    return MemoryPort;
  default:
    return NoPort;
  }
}

void ComputeUnit::start(Block &B, Time Now) {
  const BlockTrace &Trace =
      Launch.Samples[BlocksStarted % Launch.Samples.size()];
  B.Age = BlocksStarted++;
  B.LiveWaves = Trace.Waves.size();
  B.WavesAtBarrier = B.BarriersCompleted = B.BarrierOpensAt = B.EndsAt = 0;
  B.Lines.assign(Trace.DistinctLines, {});
  for (auto [W, Recorded] : zip_equal(B.Waves, Trace.Waves)) {
    W.First = W.Next = Recorded.Events.data();
    W.Awaited = Recorded.Awaited;
    W.End = W.Next + Recorded.Events.size();
    W.NextLine = Recorded.Lines.data();
    W.Priority = W.BarriersAwaited = 0;
  }
  for (Wave &W : B.Waves) {
    Simds[W.Simd].NeedsRanking = true;
    requestNext(W, Now + Gpu.LaunchLatency);
  }
}

/// Whether the writes that its next event reads have been issued. The LDS
/// serves them in order.
static bool hasSignals(Wave &W) {
  for (; !W.Awaited.empty() && W.Awaited.front().Reader == W.Next - W.First;
       W.Awaited = W.Awaited.drop_front()) {
    const Wave &Writer = W.Parent->Waves[W.Awaited.front().Writer];
    if (Writer.Next - Writer.First < W.Awaited.front().Events)
      return false;
  }
  return true;
}

/// On average, half a poll and half a sleep have yet to pass.
void ComputeUnit::wakePollers(Block &B, Time Now) {
  for (Wave &W : B.Waves)
    if (W.IsPolling)
      requestNext(W, Now + Gpu.LdsLatency);
}

void ComputeUnit::requestNext(Wave &W, Time Earliest) {
  constexpr unsigned MaxMemoryAccesses = 63;
  Arbiter &Issue = Simds[W.Simd].Issue;
  if (W.Next == W.End)
    return Issue.request(W.Rank, NoPort, Earliest);
  W.IsPolling = !hasSignals(W);
  if (W.IsPolling)
    return;
  const Event &E = *W.Next;
  Port Needs = PortOf[unsigned(E.Kind)];
  Time ReadyAt = std::max({Earliest, W.Results.back(E.Producers[0]),
                           W.Results.back(E.Producers[1])});

  if (E.Kind == Op::Wait) {
    for (unsigned Queue = 0; Queue < Queues; ++Queue)
      if (E.Limits[Queue] < History::Reach)
        ReadyAt =
            std::max(ReadyAt, W.InFlight[Queue].back(E.Limits[Queue] + 1));
    WaitCycles += ReadyAt - Earliest;
  } else if (Needs >= LdsPort) {
    // A wave stalls rather than overflow a counter.
    unsigned Limit = Needs == LdsPort ? Gpu.MaxLdsAccesses : MaxMemoryAccesses;
    ReadyAt = std::max(ReadyAt, W.InFlight[E.Queue].back(Limit));
  }
  Issue.request(W.Rank, Needs, ReadyAt);
}

void ComputeUnit::updateBarrier(Block &B, Time Now) {
  if (!B.WavesAtBarrier || B.WavesAtBarrier < B.LiveWaves)
    return;
  B.WavesAtBarrier = 0;
  ++B.BarriersCompleted;
  B.BarrierOpensAt = Now + Gpu.BarrierLatency;
  for (Wave &W : B.Waves)
    if (W.BlockedSince) {
      BarrierCycles += B.BarrierOpensAt - *W.BlockedSince;
      W.BlockedSince.reset();
      requestNext(W, B.BarrierOpensAt);
    }
}

void ComputeUnit::issueBarrier(Wave &W, const Event &E, Time Now) {
  Block &B = *W.Parent;
  if (E.Kind == Op::BarrierSignal) {
    requestNext(W, Now + Gpu.IssueCycles);
  } else if (++W.BarriersAwaited <= B.BarriersCompleted) {
    requestNext(W, std::max(Now + Gpu.IssueCycles, B.BarrierOpensAt));
  } else {
    W.BlockedSince = Now;
  }
  B.WavesAtBarrier += E.Kind != Op::BarrierWait;
  updateBarrier(B, Now);
}

void ComputeUnit::retire(Wave &W, Time Now) {
  Block &B = *W.Parent;

  B.EndsAt = std::max(B.EndsAt, Now);
  for (const History &Queue : W.InFlight)
    B.EndsAt = std::max(B.EndsAt, Queue.back());
  if (--B.LiveWaves)
    return updateBarrier(B, Now);
  if (Events >= EnoughEvents)
    StopAt = std::min(StopAt, B.EndsAt);
  start(B, B.EndsAt);
}

Time ComputeUnit::issueToAlu(Arbiter &Issue, const Event &E, Time Now) {
  unsigned SideIssue = sideIssueCycles(E.Kind);
  Issue.hold(VectorPort, Now + (SideIssue ? SideIssue : E.Cycles));
  Issue.hold(SidePort, Now + E.Cycles);
  return Now + E.Cycles + Gpu.VectorLatency;
}

Time ComputeUnit::issueToLds(const Wave &W, const Event &E, Time Now) {
  auto &Pair = Pairs[W.Simd / 2];
  auto &Lds = Pipelines[pipelineOf(W.Simd)];
  unsigned BusCycles = divideCeil(E.Bytes, Gpu.LdsBusBytes);
  bool Writes = E.Kind == Op::LdsWrite;

  // The stages overlap: each starts with the one before it, if it is free.
  Time Start = std::max(Now, Pair.ToLdsFreeAt);
  Pair.ToLdsFreeAt = Start + (Writes ? BusCycles : 0);
  Lds.BanksFreeAt = std::max(Start * 100, Lds.BanksFreeAt);
  Start = Lds.BanksFreeAt / 100;
  Lds.BanksFreeAt += (E.Cycles + std::exchange(Lds.StolenCycles, 0)) *
                     (Launch.InWgpMode ? Gpu.WgpLdsPercent : 100);
  if (!Writes)
    Pair.FromLdsFreeAt = std::max(Start, Pair.FromLdsFreeAt) + BusCycles;
  Time Served =
      std::max({Pair.ToLdsFreeAt, Lds.BanksFreeAt / 100, Pair.FromLdsFreeAt});

  Pair.Served.push(Served);
  for (unsigned Index : {W.Simd, W.Simd ^ 1})
    Simds[Index].Issue.hold(LdsPort, Pair.Served.back(Gpu.LdsQueueDepth));
  return Served + Gpu.LdsLatency;
}

Time ComputeUnit::issueToMemory(Wave &W, const Event &E, Time Now) {
  unsigned Pipeline = pipelineOf(W.Simd);
  auto [Accepted, Done] = Caches.access(Pipeline, Now, E, {W.NextLine, E.Lines},
                                        W.Parent->Lines.data());
  W.NextLine += E.Lines;
  Pipelines[Pipeline].StolenCycles += E.LdsFillCycles;

  History &Queue = Pipelines[Pipeline].Accepted;
  Queue.push(Accepted);
  for (auto [Index, S] : enumerate(Simds))
    if (pipelineOf(Index) == Pipeline)
      S.Issue.hold(MemoryPort, Queue.back(Gpu.MemoryQueueDepth));
  return Done;
}

void ComputeUnit::issue(Wave &W, Port To, Time Now) {
  Simd &S = Simds[W.Simd];
  if (W.Next == W.End)
    return retire(W, Now);
  const Event &E = *W.Next++;
  ++Events;
  Time Next = Now + Gpu.IssueCycles, Done = Next;
  if (To >= ScalarPort)
    S.Issue.hold(To, Next);
  if (To >= LdsPort && Gpu.AccessIssueCycles)
    S.Issue.hold(VectorPort, std::max(Now, S.Issue.freeAt(VectorPort)) +
                                 Gpu.AccessIssueCycles);

  switch (E.Kind) {
  case Op::Vector:
  case Op::PackedFloat:
  case Op::Transcendental:
  case Op::Matrix:
    Done = issueToAlu(S.Issue, E, Now);
    break;
  case Op::Scalar:
    Done += Gpu.ScalarLatency;
    break;
  case Op::TakenBranch:
    Next += Gpu.BranchLatency;
    break;
  case Op::Idle:
    Next = Now + E.Cycles;
    break;
  case Op::SetPriority:
    W.Priority = E.Priority;
    S.NeedsRanking = true;
    break;
  case Op::Wait:
    break;
  case Op::Barrier:
  case Op::BarrierSignal:
  case Op::BarrierWait:
    W.Results.push(Done);
    return issueBarrier(W, E, Now);
  case Op::ScalarLoad:
    Done = Now + Gpu.ScalarLoadLatency;
    break;
  case Op::LdsRead:
  case Op::LdsWrite:
    Done = issueToLds(W, E, Now);
    if (E.Kind == Op::LdsWrite)
      wakePollers(*W.Parent, Now);
    break;
  case Op::Load:
  case Op::UncachedLoad:
  case Op::Store:
    Done = issueToMemory(W, E, Now);
    break;
  }
  if (E.Kind >= Op::ScalarLoad)
    W.InFlight[E.Queue].push(std::max(Done, W.InFlight[E.Queue].back()));
  W.Results.push(Done);
  requestNext(W, Next);
}

void ComputeUnit::rankWaves(Simd &S) {
  auto Precedes = [](const Wave *A, const Wave *B) {
    return std::tuple(B->Priority, A->Parent->Age, A) <
           std::tuple(A->Priority, B->Parent->Age, B);
  };
  S.NeedsRanking = false;
  if (is_sorted(S.Waves, Precedes))
    return;
  sort(S.Waves, Precedes);
  S.Issue.reorder(map_range(S.Waves, [](const Wave *W) { return W->Rank; }));
  for (auto [Rank, W] : enumerate(S.Waves))
    W->Rank = Rank;
}

void ComputeUnit::placeWaves() {
  unsigned Groups = Launch.InWgpMode ? 1 : Gpu.Pipelines,
           GroupSimds = Chip::Simds / Groups, Placed[2] = {};
  for (auto [Index, B] : enumerate(Blocks)) {
    unsigned Group = Index % Groups;
    B.Waves.resize(Launch.Samples.front().Waves.size());
    for (Wave &W : B.Waves) {
      W.Parent = &B;
      W.Simd = Group * GroupSimds + Placed[Group]++ % GroupSimds;
      W.Rank = Simds[W.Simd].Waves.size();
      assert(W.Rank < Arbiter::MaxWaves && "more waves than a SIMD holds");
      Simds[W.Simd].Waves.push_back(&W);
    }
  }
}

Estimate ComputeUnit::run() {
  placeWaves();
  for (Block &B : Blocks)
    start(B, 0);

  Time Now = 0;
  while (Events < MaxEvents) {
    Time Soonest = Never;
    for (const Simd &S : Simds)
      Soonest = std::min(Soonest, S.Issue.nextTurn());
    // Only waves that wait at a barrier without having signalled it never run.
    if (Soonest == Never)
      break;
    Now = std::min(Soonest, StopAt);
    if (Now == StopAt)
      break;
    for (Simd &S : Simds) {
      if (S.Issue.nextTurn() > Now)
        continue;
      if (S.NeedsRanking)
        rankWaves(S);
      S.Issue.takeTurn(
          Now, [&](unsigned Rank, Port To) { issue(*S.Waves[Rank], To, Now); });
    }
  }
  double Scale =
      double(Launch.Instructions) / SampleInstructions * SampleEvents / Events;
  return {Now * Scale, WaitCycles * Scale, BarrierCycles * Scale};
}

Estimate estimate(const Machine &Gpu, const Workload &Launch) {
  return ComputeUnit(Gpu, Launch).run();
}

} // namespace forge::sim::timing
