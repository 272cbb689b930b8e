// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/Conversion.h"
#include "dialects/MatrixOps.h"
#include "passes/kernel/LaneLayout.h"

using namespace llvm;
using namespace forge;

/// A ds_bpermute goes through the LDS unit, and must be waited for.
constexpr unsigned PermuteCost = 4;

LinearLayout forge::restrictedTo(LinearLayout To, const LinearLayout &From) {
  for (Coord &Bit : concat<Coord>(To.Registers, To.Lanes))
    if (!is_contained(From.Registers, Bit) && !is_contained(From.Lanes, Bit))
      Bit = Coord();
  erase(To.Registers, Coord());
  return To;
}

ConversionPlan::ConversionPlan(const LinearLayout &From, const LinearLayout &To,
                               unsigned ElementBits) {
  auto Lanes = From.Lanes;
  unsigned Slots = From.size(Dim::Register);
  auto Enters = [&](Coord Bit) { return Bit && !is_contained(Lanes, Bit); };
  auto Leaves = [&](Coord Bit) { return Bit && !is_contained(To.Lanes, Bit); };
  auto Swap = [&](unsigned LaneBit, Coord Register) {
    if (!Lanes[LaneBit])
      Slots /= 2;
    Cost += registerCount(Slots, ElementBits) *
            (LaneBit < DppLaneBits || !Lanes[LaneBit] ? 1 : PermuteCost);
    Swaps.push_back({LaneBit, Register});
    Lanes[LaneBit] = Register;
  };
  // From best to worst, the lane bits that an entering bit can take.
  const std::function<bool(unsigned, Coord)> Suits[] = {
      [&](unsigned L, Coord Bit) { return To.Lanes[L] == Bit && !Lanes[L]; },
      [&](unsigned L, Coord Bit) {
        return To.Lanes[L] == Bit && Leaves(Lanes[L]);
      },
      [&](unsigned L, Coord) { return !Lanes[L] && To.Lanes[L]; },
      [&](unsigned L, Coord) { return Leaves(Lanes[L]); },
      [&](unsigned L, Coord) { return !Lanes[L]; }};
  for (const auto &IsSuitable : Suits)
    for (Coord Bit : To.Lanes)
      for (unsigned L : seq(Lanes.size()))
        if (Enters(Bit) && IsSuitable(L, Bit))
          Swap(L, Bit);

  Permutes = Lanes != To.Lanes;
  if (Permutes)
    Cost += registerCount(To.size(Dim::Register), ElementBits) * PermuteCost;
}

std::optional<unsigned> forge::twinLaneBit(const KernelConfig &Config) {
  unsigned Mask = twinBit(Config);
  return Mask ? std::optional(Log2_32(Mask)) : std::nullopt;
}

LinearLayout forge::onHardwareLanes(const LinearLayout &Layout,
                                    const KernelConfig &Config) {
  if (Config.Mapping == WaveMapping::Packed)
    return Layout;
  return {Layout.Registers, laneLayout(Config).compose(Layout).Lanes};
}

LinearLayout forge::splitBetweenTwins(const LinearLayout &Layout,
                                      const LinearLayout &Other,
                                      const KernelConfig &Config) {
  LinearLayout Result = onHardwareLanes(Layout, Config);
  std::optional<unsigned> Twin = twinLaneBit(Config);
  if (!Twin || !Other.Lanes[*Twin])
    return Result;
  SmallVector<Coord> Candidates = {Other.Lanes[*Twin]};
  append_range(Candidates, Other.Lanes);
  for (Coord Bit : Candidates)
    if (is_contained(Result.Registers, Bit)) {
      erase(Result.Registers, Bit);
      Result.Lanes[*Twin] = Bit;
      break;
    }
  return Result;
}
