// Each lane fetches the words that have its elements of a forge.gather, and
// shifts them into place.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/Elements.h"
#include "passes/fragments/lower/Lowering.h"
#include "passes/kernel/LaneLayout.h"

using namespace mlir;
using namespace forge;

constexpr int LaneStep = GatherOp::LaneStep, WordStep = GatherOp::WordStep;

namespace {

class Gatherer {
public:
  Gatherer(Emitter &E, LaneBuilder &Lanes, GatherOp Gather)
      : E(E), Lanes(Lanes), Gather(Gather), Bits(Gather.getType().getBits()) {
    packFields();
  }

  Registers run();

private:
  void packFields();
  LaneTable placesOf(unsigned Slot);
  Value fetch(const LaneTable &Places);

  Emitter &E;
  LaneBuilder &Lanes;
  GatherOp Gather;
  unsigned Bits;
  SmallVector<Value> Words;
  /// For each of the op's words, its origin among Words.
  SmallVector<int> Origins;
  /// By the places of their lowest bits.
  std::map<LaneTable, Value> Fetched;
};

} // namespace

/// A move between lanes costs more than a few shifts. So where only a field of
/// each word is needed, several fields travel in one word.
void Gatherer::packFields() {
  unsigned Used = Bits - 1;
  for (ArrayRef<int> Steps : {Gather.getRowSteps(), Gather.getColumnSteps()})
    for (int Step : Steps)
      Used |= Step % LaneStep;
  unsigned Width = llvm::NextPowerOf2(Used);
  if (llvm::all_equal(ElementList::trace(Gather.getWords(), 32).Elements))
    Width = 32;
  SmallVector<Element> Seen;
  SmallVector<Value> Fields;
  for (auto [Word, Origin] :
       llvm::zip(Gather.getWords(), Gather.getOrigins())) {
    unsigned Start = Origin % LaneStep & -Width;
    Element Field = traceElement(Word, Start, Width);
    unsigned Index = llvm::find(Seen, Field) - Seen.begin(), At = Index * Width;
    if (Index == Seen.size()) {
      Seen.push_back(Field);
      Fields.push_back(E.extractBits(Word, Start, Width));
    }
    Origins.push_back(At / 32 * WordStep + At % 32 + Origin - Start);
  }
  Fields.resize(llvm::PowerOf2Ceil(Fields.size()), E.integer(Width, 0));
  Words = Registers::fromParts(E, Width, Fields).Words;
}

/// Among Words, for each hardware lane.
LaneTable Gatherer::placesOf(unsigned Slot) {
  const LinearLayout &Layout = Gather.getType().getLayout();
  return Lanes.tabulate([&](unsigned L) {
    int Place = Gather.placeOf(Layout({.Register = Slot, .Lane = L}));
    return Origins[Place / WordStep] ^ Place % WordStep;
  });
}

/// For each lane, the word of its entry of \p Places, shifted down to that bit.
Value Gatherer::fetch(const LaneTable &Places) {
  Value &Result = Fetched[Places];
  if (Result)
    return Result;
  LaneTable Shifts =
      Lanes.tabulate([&](unsigned L) { return Places[L] % LaneStep; });
  if (llvm::any_of(Shifts, std::identity())) {
    Value Whole = fetch(
        Lanes.tabulate([&](unsigned L) { return Places[L] - Shifts[L]; }));
    return Result = E.shiftRight(Whole, Lanes.lookUp(Shifts));
  }

  // Twins hold the same words, so each asks its own kind.
  const LinearLayout &ToThreads = laneLayout(Lanes.config());
  LinearLayout ToWave = *ToThreads.invert();
  LaneTable Sources = Lanes.tabulate([&](unsigned L) {
    return ToWave({.Lane = unsigned(Places[L] % WordStep / LaneStep),
                   .Twin = ToThreads({.Lane = L}).Twin})
        .Lane;
  });
  LaneTable Choice =
      Lanes.tabulate([&](unsigned L) { return Places[L] / WordStep; });
  for (auto [Index, Word] : llvm::enumerate(Words)) {
    if (!llvm::is_contained(Choice, int(Index)))
      continue;
    Value Moved = Lanes.permute(E, Word, Sources);
    Result = Result
                 ? E.select(E.equal(Lanes.lookUp(Choice), Index), Moved, Result)
                 : Moved;
  }
  return Result;
}

Registers Gatherer::run() {
  unsigned Count = Gather.getType().getLayout().size(Dim::Register);
  std::vector<LaneTable> Places;
  for (unsigned Slot : llvm::seq(Count))
    Places.push_back(placesOf(Slot));
  auto ComesInRuns = [&](unsigned Length) {
    return llvm::all_of(llvm::seq(Count), [&](unsigned Slot) {
      unsigned Step = Slot % Length;
      return llvm::all_of_zip(Places[Slot - Step], Places[Slot],
                              [&](int First, int Own) {
                                return First % (Length * Bits) == 0 &&
                                       Own == int(First + Step * Bits);
                              });
    });
  };
  unsigned Length = std::min(Count, 32 / Bits);
  while (!ComesInRuns(Length))
    Length /= 2;
  SmallVector<Value> Parts;
  for (unsigned Slot = 0; Slot < Count; Slot += Length)
    Parts.push_back(E.resize(fetch(Places[Slot]), Length * Bits));
  return Registers::fromParts(E, Bits, Parts);
}

Registers forge::lowerGather(Emitter &E, LaneBuilder &Lanes, GatherOp Gather) {
  return Gatherer(E, Lanes, Gather).run();
}
