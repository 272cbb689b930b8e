// The figures that docs/simulator.md defines under "Profiles".
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/Profiler.h"
#include "runtime/sim/memory/Transfer.h"
#include "runtime/sim/timing/Accesses.h"
#include "runtime/sim/timing/ComputeUnit.h"

using namespace llvm;

namespace forge::sim {

using timing::Op;

static constexpr unsigned TransactionBytes = 64;
/// The blocks that are recorded, and the events and lines of all together.
static constexpr uint64_t MaxSamples = 8, MaxEntries = 1 << 23;

Profiler::Profiler(const Launch &Job)
    : Job(Job), Gpu(Job.Code.Gpu), Model(timing::Machine::of(Gpu)),
      Sharing(Model.Memory, Job.Blocks, Job.BlocksPerComputeUnit) {}

void Profiler::beginBlock(const Block &B, uint64_t Number) {
  BlockState &State = Running[&B];
  State.Number = Number;
  // One from each part of the grid. The golden ratio places it in its part, so
  // that the samples do not all fall on one column of the grid.
  uint64_t Parts = std::min(MaxSamples, Job.Blocks), Size = Job.Blocks / Parts,
           Part = Number / Size;
  if (Part < Parts &&
      Number % Size == uint64_t(std::fmod((Part + 1) * numbers::phi, 1) * Size))
    State.Recorder.emplace(Gpu, B, MaxEntries / Parts / Job.WavesPerBlock);
}

void Profiler::endBlock(const Block &B) {
  auto Ended = Running.extract(&B);
  auto &[Number, Loaded, Stored, Recorded] = Ended.mapped();
  Sharing.addBlock(Number, Loaded, Stored);
  if (Recorded)
    Samples[Number] = Recorded->take();
}

void Profiler::beginTurn(const Wave &W) {
  Current = &W;
  CurrentBlock = &Running.at(W.Parent);
  std::optional<TraceRecorder> &OfBlock = CurrentBlock->Recorder;
  Recorder = OfBlock && !OfBlock->isFull(W) ? &*OfBlock : nullptr;
}

void Profiler::count(const Wave &W, const Instruction &I, uint64_t Pc) {
  ++Instructions;
  switch (I.Executor) {
  case Unit::None:
    break;
  case Unit::Scalar:
    ++Counts.ScalarInstructions;
    break;
  case Unit::Vector:
    ++Counts.VectorInstructions;
    Counts.VectorCycles += I.Cycles;
    break;
  case Unit::Matrix:
    ++Counts.MatrixInstructions;
    Counts.MatrixCycles += I.Cycles;
    Counts.MatrixFlops += I.Flops;
    MatrixSites.insert(Pc);
    break;
  }
  if (I.CrossesLanes) {
    ++Counts.CrossLaneInstructions;
    ++CrossLaneCounts[Pc];
  }
  if (W.Pc <= Pc && StringRef(I.Text).contains("branch"))
    Loops.insert({W.Pc, Pc});
  if (Recorder) {
    Recorder->finishInstruction(W, I, /*Jumped=*/W.Pc != Pc + I.Size);
    if (Recorder->isFull(W))
      Recorder = nullptr;
  }
}

void Profiler::countWait(Counter Queue, unsigned Outstanding) {
  if (Recorder)
    Recorder->addWait(*Current, Queue, Outstanding);
}

void Profiler::countScalarLoad() {
  if (Recorder)
    Recorder->addAccess(*Current, {Op::ScalarLoad, ScalarLoads});
}

timing::Event Profiler::countSegments(SmallVectorImpl<uint64_t> &Segments,
                                      const Transfer &T, Counter Queue) {
  if (!is_sorted(Segments))
    llvm::sort(Segments);
  Segments.erase(llvm::unique(Segments), Segments.end());
  Counts.GlobalTransactions += Segments.size();
  timing::Event Access{.Kind = !T.Returns ? Op::Store
                               : T.writes() || T.Reach != Scope::Wave
                                   ? Op::UncachedLoad
                                   : Op::Load,
                       .Queue = Queue,
                       .Bytes = uint16_t(Segments.size() * TransactionBytes)};

  unsigned Shift = Log2_32(Model.Memory.LineBytes / TransactionBytes);
  for (uint64_t &Segment : Segments)
    Segment >>= Shift;
  Segments.erase(llvm::unique(Segments), Segments.end());
  return Access;
}

void Profiler::countGlobal(const uint64_t *Addresses, uint64_t Active,
                           const Transfer &T, Counter Queue, bool FillsLds) {
  SmallVector<uint64_t, 2 * MaxLanes> Parts;
  uint64_t Last = UINT64_MAX;
  forEachLane(Active, [&](unsigned Lane) {
    for (uint64_t Byte : {Addresses[Lane], Addresses[Lane] + T.Bytes - 1})
      if (Last != Byte / TransactionBytes) {
        Last = Byte / TransactionBytes;
        Parts.push_back(Last);
      }
  });
  ++Counts.GlobalInstructions;
  timing::Event Access = countSegments(Parts, T, Queue);
  (T.Returns ? CurrentBlock->Loaded : CurrentBlock->Stored).insert(Parts);
  if (FillsLds) {
    Access.LdsFillCycles =
        divideCeil(std::max(T.Bytes, 4u) * Gpu.waveLanes(), 128u);
    Counts.LdsCycles += Access.LdsFillCycles;
  }
  if (!Recorder)
    return;
  Access.Cycles = timing::tagCycles(Gpu, {Addresses, Active, T.Bytes},
                                    Model.Memory.LineBytes);
  Recorder->addAccess(*Current, Access, Parts);
}

void Profiler::countScratch(const uint64_t *Addresses, uint64_t Active,
                            const Transfer &T, Counter Queue) {
  // The hardware interleaves the lanes' scratch memory word by word. Each wave
  // is given a range that no host address has.
  uint64_t Base = (1ull << 63) + (uint64_t(Current->Index) << 48);
  SmallVector<uint64_t, 4 * MaxLanes> Parts;
  forEachLane(Active, [&](unsigned Lane) {
    uint64_t Offset = Lo_32(Addresses[Lane]);
    for (uint64_t Word = Offset / 4; Word * 4 < Offset + T.Bytes; ++Word)
      Parts.push_back((Base + (Word * MaxLanes + Lane) * 4) / TransactionBytes);
  });
  ++Counts.ScratchInstructions;
  timing::Event Access = countSegments(Parts, T, Queue);
  if (!Recorder)
    return;
  Access.IsScratch = true;
  Access.Cycles = std::max<unsigned>(
      Parts.size(), Gpu.isCdna() ? Access.Bytes / TransactionBytes : 1);
  Recorder->addAccess(*Current, Access, Parts);
}

void Profiler::countLdsEvent(Op Kind, unsigned Cycles, unsigned LaneBytes) {
  ++Counts.LdsInstructions;
  Counts.LdsCycles += Cycles;
  if (Recorder)
    Recorder->addAccess(*Current,
                        {.Kind = Kind,
                         .Queue = LdsAccesses,
                         .Cycles = uint16_t(Cycles),
                         .Bytes = uint16_t(LaneBytes * Gpu.waveLanes())});
}

void Profiler::countLds(ArrayRef<const uint64_t *> Accesses, uint64_t Active,
                        unsigned Bytes, bool Reads, bool Writes) {
  constexpr unsigned AddressBytes = 4;
  unsigned Cycles = 0;
  for (const uint64_t *Addresses : Accesses) {
    auto [Total, Conflicts] =
        timing::bankCycles(Gpu, {Addresses, Active, Bytes}, Reads, Writes);
    Cycles += Total;
    Counts.LdsConflictCycles += Conflicts;
    if (Recorder)
      Recorder->watchLds(*Current, {Addresses, Active, Bytes}, Writes);
  }
  // A write's data follows its addresses on one bus.
  countLdsEvent(Writes ? Op::LdsWrite : Op::LdsRead, Cycles,
                Accesses.size() * alignTo(Bytes, 4) + Writes * AddressBytes);
}

void Profiler::countLdsPermute() {
  countLdsEvent(Op::LdsRead, Gpu.waveLanes() / 32, sizeof(uint32_t));
}

void Profiler::add(Profiler &&Other) {
  using P = LaunchProfile;
  for (uint64_t P::*Count :
       {&P::MatrixInstructions, &P::MatrixCycles, &P::MatrixFlops,
        &P::VectorInstructions, &P::VectorCycles, &P::ScalarInstructions,
        &P::CrossLaneInstructions, &P::LdsInstructions, &P::LdsCycles,
        &P::LdsConflictCycles, &P::GlobalInstructions, &P::GlobalTransactions,
        &P::ScratchInstructions})
    Counts.*Count += Other.Counts.*Count;
  Instructions += Other.Instructions;
  Sharing.add(Other.Sharing);
  Samples.merge(Other.Samples);
  for (auto [Pc, Count] : Other.CrossLaneCounts)
    CrossLaneCounts[Pc] += Count;
  MatrixSites.insert_range(Other.MatrixSites);
  Loops.insert_range(Other.Loops);
}

uint64_t Profiler::crossLaneInMatrixLoops() const {
  using Loop = std::pair<uint64_t, uint64_t>;
  auto Holds = [](Loop L, uint64_t Pc) {
    return L.first <= Pc && Pc <= L.second;
  };
  DenseSet<Loop> Innermost;
  for (uint64_t Site : MatrixSites) {
    std::optional<Loop> Best;
    for (Loop L : Loops)
      if (Holds(L, Site) &&
          (!Best || L.second - L.first < Best->second - Best->first))
        Best = L;
    if (Best)
      Innermost.insert(*Best);
  }
  uint64_t Total = 0;
  for (auto [Pc, Count] : CrossLaneCounts)
    if (any_of(Innermost, [&](Loop L) { return Holds(L, Pc); }))
      Total += Count;
  return Total;
}

void Profiler::estimateCycles(LaunchProfile &P, unsigned MemoryLatencyScale) {
  std::vector<timing::BlockTrace> Traces;
  for (timing::BlockTrace &Trace : make_second_range(Samples))
    Traces.push_back(std::move(Trace));
  Model.scaleMemoryLatency(MemoryLatencyScale);
  bool InWgpMode = Job.Code.Kernel.Descriptor.compute_pgm_rsrc1 &
                   amdhsa::COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE;
  timing::Estimate Replayed =
      timing::estimate(Model, {Traces, Instructions, Job.BlocksPerComputeUnit,
                               Sharing.finish(), InWgpMode});

  // The samples may have missed the blocks that do the work.
  uint64_t BusiestUnit =
      std::max(std::max(P.MatrixCycles, P.VectorCycles) / Chip::Simds,
               P.LdsCycles / Gpu.pipelines());
  P.EstimatedCycles =
      std::max<uint64_t>(std::ceil(Replayed.Cycles), BusiestUnit);
  P.StallCycles = std::llround(Replayed.WaitCycles);
  P.BarrierCycles = std::llround(Replayed.BarrierCycles);
  P.MemoryLatencyScale = MemoryLatencyScale;
}

LaunchProfile Profiler::finish(unsigned MemoryLatencyScale) {
  const KernelInfo &Kernel = Job.Code.Kernel;
  LaunchProfile P = Counts;
  P.Kernel = Kernel.Name;
  P.Arch = Gpu.Name;
  P.Grid = Job.Grid;
  P.Block = Job.BlockShape;
  P.Waves = Job.Blocks * Job.WavesPerBlock;
  P.CrossLaneInMatrixLoops = crossLaneInMatrixLoops();
  P.VectorRegisters = Kernel.UsedVectorRegisters;
  P.ScalarRegisters = Kernel.UsedScalarRegisters;
  P.Spills = Kernel.VectorSpills + Kernel.ScalarSpills;
  P.ScratchBytes = Kernel.Descriptor.private_segment_fixed_size;
  P.LdsBytes = Job.LdsBytes;
  P.BlocksPerComputeUnit = Job.BlocksPerComputeUnit;
  P.WavesPerSimd =
      double(Job.BlocksPerComputeUnit * Job.WavesPerBlock) / Chip::Simds;
  estimateCycles(P, MemoryLatencyScale);
  return P;
}

} // namespace forge::sim
