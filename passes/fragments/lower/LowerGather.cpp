// Each lane fetches the words that have its elements of a forge.gather, and
// shifts them into place. Where the words come from shared memory, it reads its
// elements there, which spares the wait for a move between lanes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/WarpOps.h"
#include "passes/fragments/Elements.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/lower/Lowering.h"
#include "passes/fragments/raise/NvidiaOperations.h"
#include "passes/kernel/LaneLayout.h"
#include <set>

using namespace mlir;
using namespace forge;

constexpr int LaneStep = GatherOp::LaneStep, WordStep = GatherOp::WordStep;

/// The bits of the field of each word that has all its elements.
static unsigned fieldWidth(GatherOp Gather) {
  unsigned Used = Gather.getType().getBits() - 1;
  for (ArrayRef<int> Steps : {Gather.getRowSteps(), Gather.getColumnSteps()})
    for (int Step : Steps)
      Used |= Step % LaneStep;
  return llvm::NextPowerOf2(Used);
}

static unsigned fieldStart(GatherOp Gather, unsigned Word, unsigned Width) {
  return Gather.getOrigins()[Word] % LaneStep & -Width;
}

/// Where the field of that \p Word was computed.
static Element traceField(GatherOp Gather, unsigned Word, unsigned Width) {
  return traceElement(Gather.getWords()[Word], fieldStart(Gather, Word, Width),
                      Width);
}

static Operation *loadOf(Element Field, GatherOp Gather) {
  Operation *Op = Field.Source ? Field.Source.getDefiningOp() : nullptr;
  if (!Op || Field.Offset % 8)
    return nullptr;
  // The whole warp runs the gather's block, and any that has an ldmatrix.
  if (auto Load = dyn_cast<LLVM::LoadOp>(Op))
    return plainAddress(Load) && isShared(Load.getAddr()) &&
                   Load->getBlock() == Gather->getBlock()
               ? Op
               : nullptr;
  auto Unpack = dyn_cast<UnpackOp>(Op);
  auto Load =
      Unpack ? Unpack.getFragment().getDefiningOp<LdMatrixOp>() : nullptr;
  return Load && !Load.getTransposed() &&
                 Unpack.getLayout().getValue() ==
                     tileLayout(Load.getTiles().size())
             ? Load
             : nullptr;
}

SmallVector<Operation *> forge::loadsReadAgain(GatherOp Gather) {
  // Other users repeat each element many times, and share a word's move.
  if (fieldWidth(Gather) < 8 ||
      !llvm::all_of(Gather->getUsers(), llvm::IsaPred<MmaOp>))
    return {};
  SmallVector<Operation *> Loads;
  for (unsigned Word : llvm::seq(Gather.getWords().size()))
    if (!Loads.emplace_back(
            loadOf(traceField(Gather, Word, fieldWidth(Gather)), Gather)))
      return {};
  return commonLoadPoint(Loads) ? Loads : SmallVector<Operation *>();
}

namespace {

class Gatherer {
public:
  Gatherer(Emitter &E, LaneBuilder &Lanes, GatherOp Gather)
      : E(E), Lanes(Lanes), Gather(Gather), Bits(Gather.getType().getBits()),
        Loads(loadsReadAgain(Gather)), Origins(Gather.getOrigins()) {
    if (Loads.empty())
      packFields();
    else
      LastLoad = commonLoadPoint(Loads);
  }

  Registers run();

private:
  void packFields();
  LaneTable placesOf(unsigned Slot);
  Value load(const LaneTable &Places, unsigned Width);
  Value fetch(const LaneTable &Places);

  Emitter &E;
  LaneBuilder &Lanes;
  GatherOp Gather;
  unsigned Bits;
  SmallVector<Operation *> Loads;
  /// Found once, since the moves of addresses come between the loads.
  Operation *LastLoad = nullptr;
  /// Without loads, the words that move, and each origin's place among them.
  SmallVector<Value> Words;
  SmallVector<int> Origins;
  /// By the places of their lowest bits.
  std::map<LaneTable, Value> Fetched;
};

} // namespace

/// A move between lanes costs more than a few shifts. So where only a field of
/// each word is needed, several fields travel in one word.
void Gatherer::packFields() {
  unsigned Width =
      llvm::all_equal(ElementList::trace(Gather.getWords(), 32).Elements)
          ? 32
          : fieldWidth(Gather);
  SmallVector<Element> Seen;
  SmallVector<Value> Fields;
  for (auto [Word, Origin] : llvm::enumerate(Origins)) {
    unsigned Start = fieldStart(Gather, Word, Width);
    Element Field = traceField(Gather, Word, Width);
    unsigned Index = llvm::find(Seen, Field) - Seen.begin(), At = Index * Width;
    if (Index == Seen.size()) {
      Seen.push_back(Field);
      Fields.push_back(E.extractBits(Gather.getWords()[Word], Start, Width));
    }
    Origin += At / 32 * WordStep + At % 32 - Start;
  }
  Fields.resize(llvm::PowerOf2Ceil(Fields.size()), E.integer(Width, 0));
  Words = Registers::fromParts(E, Width, Fields).Words;
}

/// For each hardware lane.
LaneTable Gatherer::placesOf(unsigned Slot) {
  const LinearLayout &Layout = Gather.getType().getLayout();
  return Lanes.tabulate([&](unsigned L) {
    int Place = Gather.placeOf(Layout({.Register = Slot, .Lane = L}));
    return Origins[Place / WordStep] ^
           (Loads.empty() ? Place % WordStep : Place);
  });
}

/// For each lane, \p Width bits from its entry of \p Places, as the thread that
/// has them loaded them.
Value Gatherer::load(const LaneTable &Places, unsigned Width) {
  constexpr unsigned WordBytes = 4, LanesPerRow = TileRowBits / 32;
  Width = std::max(Width, 8U);
  SmallVector<Value> Pointers;
  LaneTable Choice, Suppliers, Bytes, Shifts;
  unsigned Alignment = Width / 8, FieldBits = fieldWidth(Gather);
  for (int Place : Places) {
    unsigned Word = Place / WordStep, Thread = Place % WordStep / LaneStep;
    Element Field = traceField(Gather, Word, FieldBits);
    unsigned Byte = (Field.Offset + Place % FieldBits) / 8;
    if (auto Tiled = dyn_cast<LdMatrixOp>(Loads[Word])) {
      int Tile =
          Tiled.getTiles()[cast<OpResult>(Field.Source).getResultNumber()];
      Pointers.push_back(Tiled.getPointers()[Tile / TilesPerPointer]);
      Byte += Thread % LanesPerRow * WordBytes;
      Thread = Tile % TilesPerPointer * TileRows + Thread / LanesPerRow;
    } else {
      auto Plain = cast<LLVM::LoadOp>(Loads[Word]);
      Pointers.push_back(Plain.getAddr());
      Alignment = llvm::MinAlign(Alignment, Plain.getAlignment().value_or(1));
    }
    Alignment = llvm::MinAlign(Alignment, Byte);
    Choice.push_back(Choice.size());
    Suppliers.push_back(Thread);
    Bytes.push_back(Byte);
    Shifts.push_back(Place % 8);
  }
  Emitter There(LastLoad);
  Value Address =
      choosePointer(There, Lanes, Pointers, Choice, Bytes, [&](Value Base) {
        return Lanes.pointerOfLane(There, Base, Suppliers);
      });
  Value Loaded = There.create<LLVM::LoadOp>(There.getIntegerType(Width),
                                            Address, Alignment);
  return E.shiftRight(E.resize(Loaded, 32), Lanes.lookUp(Shifts));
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

  // Where lanes differ in the word that they need, twins offer one each of a
  // pair. Else they hold the same, and each asks its own kind.
  auto WordOf = [&](unsigned L) { return unsigned(Places[L] / WordStep); };
  bool InPairs = twinBit(Lanes.config()) &&
                 !llvm::all_equal(
                     Lanes.tabulate([&](unsigned L) { return WordOf(L) % 2; }));
  const LinearLayout &ToThreads = laneLayout(Lanes.config());
  LinearLayout ToWave = *ToThreads.invert();
  LaneTable Sources = Lanes.tabulate([&](unsigned L) {
    return ToWave(
               {.Lane = unsigned(Places[L] % WordStep / LaneStep),
                .Twin = InPairs ? WordOf(L) % 2 : ToThreads({.Lane = L}).Twin})
        .Lane;
  });
  LaneTable Choice =
      Lanes.tabulate([&](unsigned L) { return WordOf(L) >> InPairs; });
  for (int Index : std::set(Choice.begin(), Choice.end())) {
    Value Word =
        InPairs ? E.create<TwinSelectOp>(Words[2 * Index], Words[2 * Index + 1])
                : Words[Index];
    Word = Lanes.permute(E, Word, Sources);
    Result = Result
                 ? E.select(E.equal(Lanes.lookUp(Choice), Index), Word, Result)
                 : Word;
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
    Parts.push_back(E.resize(Loads.empty() ? fetch(Places[Slot])
                                           : load(Places[Slot], Length * Bits),
                             Length * Bits));
  return Registers::fromParts(E, Bits, Parts);
}

Registers forge::lowerGather(Emitter &E, LaneBuilder &Lanes, GatherOp Gather) {
  return Gatherer(E, Lanes, Gather).run();
}
