// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/swizzle/Swizzle.h"
#include "passes/target/LdsBanks.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include <numeric>

using namespace llvm;
using namespace forge;

/// What a swizzle costs where it cannot leave the loop: a shift, a mask and a
/// XOR for each distance, between two additions. A compute unit does one wave64
/// instruction in an LDS cycle, or two of wave32. They count double, since
/// other work hides a conflict more easily than the wave's own instructions.
static unsigned cyclesInLoop(const Target &Gpu, unsigned Distances) {
  return Distances ? (3 * Distances + 2) * Gpu.WaveSize / 32 : 0;
}

static LdsCost costOf(const Target &Gpu, const AccessSample &Sample,
                      const SwizzleChoice &S) {
  auto Offsets = Sample.Offsets;
  auto Terms = S.Flips.shiftsAndMasks(Dim::Offset, Dim::Offset);
  for (auto [Shift, Mask] : Terms)
    for (unsigned L : seq(Gpu.WaveSize))
      Offsets[L] ^= (Sample.Offsets[L] & Mask) >> -Shift;
  // The other pieces conflict as the first does.
  unsigned Piece = std::min(Sample.Bytes, S.Granule);
  LdsCost Cost = ldsCost(Gpu, ArrayRef(Offsets).take_front(Gpu.WaveSize), Piece,
                         Sample.IsWrite);
  Cost.Cycles = (Cost.Cycles + 1) * (Sample.Bytes / Piece);
  if (S.Flips.size(Dim::Offset) > 1ULL << Sample.LowestChangingBit)
    Cost.Cycles += cyclesInLoop(Gpu, Terms.size());
  return Cost;
}

static uint64_t costOf(const Target &Gpu, const AccessSamples &Samples,
                       const SwizzleChoice &S) {
  uint64_t Total = 0;
  for (const auto &[Sample, Weight] : Samples)
    Total += Weight * costOf(Gpu, Sample, S).Cycles;
  return Total;
}

/// The same, but it gives up once the cost must reach \p Bound. \p Least is the
/// cost without any conflict.
static uint64_t costBelow(uint64_t Bound, const Target &Gpu,
                          const AccessSamples &Samples, const SwizzleChoice &S,
                          ArrayRef<uint64_t> Least) {
  uint64_t Total = std::reduce(Least.begin(), Least.end());
  for (auto [Entry, Floor] : zip_equal(Samples, Least))
    if (Total < Bound)
      Total += Entry.second * costOf(Gpu, Entry.first, S).Cycles - Floor;
  return Total;
}

/// Adds one flip at a time, while that helps.
static SwizzleChoice descend(const Target &Gpu, const AccessSamples &Samples,
                             unsigned Granule, unsigned Block) {
  constexpr unsigned LowestSource = 7, HighestSource = 12;
  SwizzleChoice Best{.Granule = Granule};
  Best.After = costOf(Gpu, Samples, Best);
  auto Least = map_to_vector(Samples, [&](const auto &Entry) -> uint64_t {
    AccessSample Broadcast = Entry.first;
    fill(Broadcast.Offsets, 0);
    return Entry.second * costOf(Gpu, Broadcast, Best).Cycles;
  });
  for (bool Improved = true; std::exchange(Improved, false);) {
    SwizzleChoice Start = Best;
    for (unsigned Source = LowestSource; Source <= HighestSource; ++Source)
      for (unsigned Bit = Log2_32(Granule); Bit < Source && 1U << Bit < Block;
           ++Bit) {
        SwizzleChoice Next = Start;
        Basis &Flips = Next.Flips.Offsets;
        Flips.resize(std::max<size_t>(Flips.size(), Source + 1));
        Flips[Source].Offset ^= 1U << Bit;
        while (!Flips.empty() && !Flips.back())
          Flips.pop_back();
        Next.After = costBelow(Best.After, Gpu, Samples, Next, Least);
        if (Next.After < Best.After)
          std::tie(Best, Improved) = std::pair(Next, true);
      }
  }
  return Best;
}

SwizzleChoice forge::chooseSwizzle(const Target &Gpu,
                                   const AccessSamples &Samples,
                                   unsigned Granule, unsigned Block) {
  SwizzleChoice Choice;
  uint64_t Before = Choice.After = costOf(Gpu, Samples, Choice);
  // Pieces narrower than every conflicting access would gain nothing more.
  unsigned Finest = UINT_MAX, Widest = 0;
  for (const AccessSample &Sample : make_first_range(Samples)) {
    Widest = std::max(Widest, Sample.Bytes);
    if (costOf(Gpu, Sample, Choice).Conflicts)
      Finest = std::min(Finest, Sample.Bytes);
  }
  for (unsigned Size = std::max(Widest, Granule);
       Size >= std::max(Finest, Granule); Size /= 2)
    if (SwizzleChoice Next = descend(Gpu, Samples, Size, Block);
        Next.After < Choice.After)
      Choice = Next;
  Choice.Before = Before;
  Choice.HadConflicts = Finest != UINT_MAX;
  return Choice;
}
