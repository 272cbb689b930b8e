// Sends each access to the cache that its scope allows.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/sim/checks/Caches.h"
#include "runtime/sim/Progress.h"

using namespace llvm;

namespace forge::sim {

/// An instruction's bytes, cut at the ends of lines, and a place for them on
/// their way between caches and registers.
class Caches::Pieces {
public:
  struct Piece {
    uint64_t Line;
    uint8_t Offset, Size;
    uint16_t At;

    ByteMask mask() const { return maskTrailingOnes<ByteMask>(Size) << Offset; }
  };

  Pieces(const Wave &W, const uint64_t *Addresses, uint64_t Lanes,
         unsigned Bytes) {
    if (Lanes != W.AllLanes)
      std::copy_n(Addresses, W.Lanes, Redirected);
    // The lanes so far end in a run of consecutive bytes.
    uint64_t Begin = 0, End = 0;
    unsigned Used = 0;
    forEachLane(Lanes, [&](unsigned Lane) {
      uint64_t Address = Addresses[Lane];
      if (Address != End && (Address < Begin || Address + Bytes > End)) {
        cut(Begin, End, Used);
        Used += End - Begin;
        Begin = End = Address;
      }
      End = std::max(End, Address + Bytes);
      Redirected[Lane] =
          reinterpret_cast<uint64_t>(Staged + Used) + (Address - Begin);
    });
    cut(Begin, End, Used);
  }

  ArrayRef<Piece> all() const { return {List, Count}; }

  /// Calls Visit(Line, Mask), once for neighbouring pieces of one line.
  template <typename Fn>
  void forEachLine(Fn Visit) const {
    ByteMask Mask = 0;
    for (unsigned Index = 0; Index < Count; ++Index) {
      Mask |= List[Index].mask();
      if (Index + 1 == Count || List[Index + 1].Line != List[Index].Line)
        Visit(List[Index].Line, std::exchange(Mask, 0));
    }
  }

  uint64_t Redirected[MaxLanes];
  uint8_t Staged[16 * MaxLanes + Cache::Overshoot];

private:
  void cut(uint64_t Begin, uint64_t End, unsigned At) {
    while (Begin < End) {
      unsigned Offset = Begin % LineBytes;
      unsigned Size = std::min<uint64_t>(End - Begin, LineBytes - Offset);
      List[Count++] = {Begin / LineBytes, uint8_t(Offset), uint8_t(Size),
                       uint16_t(At)};
      Begin += Size;
      At += Size;
    }
  }

  Piece List[2 * MaxLanes];
  unsigned Count = 0;
};

Caches::Caches(const Chip &Gpu, const KernelInfo &Kernel,
               StoresInFlight &InFlight)
    : Gpu(Gpu), InFlight(InFlight),
      FrontsInUse(Gpu.isCdna() ? 0
                  : Kernel.Descriptor.compute_pgm_rsrc1 &
                          amdhsa::COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE
                      ? 2
                      : 1) {}

Cache &Caches::front(const Wave &W) {
  return FrontsInUse
             ? Units[W.Parent->ComputeUnit].Fronts[W.Index & (FrontsInUse - 1)]
             : back(W);
}

inline const uint8_t *Caches::read(const Wave &W, uint64_t Line) {
  Cache &Nearest = front(W);
  return Nearest.read(Line, [&](uint8_t *To) {
    auto FromMemory = [&](uint8_t *To) { copyLine(To, memoryOf(Line)); };
    copyLine(To, FrontsInUse ? back(W).read(Line, FromMemory) : memoryOf(Line));
    InFlight.overtake(Line, To, Nearest);
  });
}

void Caches::load(Wave &W, const Transfer &T, Pieces &Parts, Mover Move) {
  if (T.Reach == Scope::Block && FrontsInUse)
    Parts.forEachLine([&](uint64_t Line, ByteMask Accessed) {
      front(W).bypass(Line, Accessed);
      InFlight.settle(Line);
    });
  for (const Pieces::Piece &Part : Parts.all()) {
    const uint8_t *From = read(W, Part.Line) + Part.Offset;
    if (Part.Size <= Cache::Overshoot)
      std::memcpy(Parts.Staged + Part.At, From, Cache::Overshoot);
    else
      std::memcpy(Parts.Staged + Part.At, From, Part.Size);
  }
  Move(Parts.Redirected);
}

void Caches::store(Wave &W, const Transfer &T, Pieces &Parts, Mover Move) {
  Move(Parts.Redirected);
  Cache &Holder = back(W);
  for (const Pieces::Piece &Part : Parts.all()) {
    InFlight.settle(Part.Line);
    if (Holder.hold(Part.Line, Part.Offset, Parts.Staged + Part.At,
                    Part.Size) &&
        W.Watch)
      W.Watch->sawChange();
  }
}

void Caches::bypass(Wave &W, const Transfer &T, uint64_t Line,
                    ByteMask Accessed) {
  // An atomic of narrow scope works on the cache's copy, however old that is.
  if (T.Kind == Transfer::Atomic && T.Reach < Scope::Device)
    copyBytes(
        memoryOf(Line),
        back(W).read(Line, [&](uint8_t *To) { copyLine(To, memoryOf(Line)); }),
        Accessed);
  front(W).bypass(Line, Accessed);
  back(W).bypass(Line, Accessed);
  if (T.Kind == Transfer::Store)
    W.Departures.push_back(
        {Line, InFlight.depart(Line, Accessed, front(W)), W.LastAccess});
}

void Caches::passThrough(Wave &W, const Transfer &T, const Pieces &Parts,
                         const uint64_t *Addresses, Mover Move) {
  Parts.forEachLine(
      [&](uint64_t Line, ByteMask Accessed) { bypass(W, T, Line, Accessed); });
  Move(Addresses);
  if (T.Kind == Transfer::Store)
    afterWait(W);
  else
    Parts.forEachLine([&](uint64_t Line, ByteMask) { InFlight.settle(Line); });
}

void Caches::access(Wave &W, const Transfer &T, const uint64_t *Addresses,
                    uint64_t Global, Mover Move) {
  Pieces Parts(W, Addresses, Global, T.Bytes);
  auto IsOnHost = [&](const Pieces::Piece &Part) {
    return W.Regions->find(Part.Line * LineBytes + Part.Offset).OnHost;
  };
  bool IsNarrow = T.Reach < Scope::Device;
  if (IsNarrow && T.Kind == Transfer::Load)
    load(W, T, Parts, Move);
  else if (IsNarrow && T.Kind == Transfer::Store && Gpu.hasSeveralL2s() &&
           none_of(Parts.all(), IsOnHost))
    store(W, T, Parts, Move);
  else if (T.Kind == Transfer::Load || W.checkWriteBack())
    passThrough(W, T, Parts, Addresses, Move);
}

void Caches::loadScalars(uint64_t Address, unsigned Bytes, void *To) {
  for (unsigned Done = 0, Size; Done < Bytes; Done += Size) {
    uint64_t Line = (Address + Done) / LineBytes;
    unsigned Offset = (Address + Done) % LineBytes;
    Size = std::min(Bytes - Done, LineBytes - Offset);
    auto Fill = [&](uint8_t *Into) { copyLine(Into, memoryOf(Line)); };
    std::memcpy(static_cast<uint8_t *>(To) + Done,
                Scalars.read(Line, Fill) + Offset, Size);
  }
}

void Caches::invalidate(const Wave &W, unsigned Levels) {
  if (Levels & Front)
    front(W).invalidate();
  if (Levels & Back)
    back(W).invalidate();
  if (Levels & Scalar)
    Scalars.invalidate();
}

bool Caches::writeBack(const Wave &W) {
  bool WasDirty = back(W).isDirty();
  back(W).writeBack();
  return WasDirty;
}

void Caches::writeBackAll() {
  for (ComputeUnit &Unit : Units)
    Unit.Back.writeBack();
}

void Caches::afterWait(Wave &W) {
  for (; !W.Departures.empty() && W.Waits.hasPassed(W.Departures.front().Done);
       W.Departures.pop_front())
    InFlight.arrive(W.Departures.front().Line, W.Departures.front().Name);
}

// Another wave of the block may now release these stores on their wave's
// behalf. It can if they went down its own queue, as on CDNA, or if their wave
// has ended, which waits for them.
void Caches::afterTurn(Wave &W) {
  bool HasEnded = W.Status == Wave::State::Ended;
  if (W.Parent->LiveWaves > !HasEnded && (HasEnded || FrontsInUse < 2))
    for (; !W.Departures.empty(); W.Departures.pop_front())
      InFlight.arrive(W.Departures.front().Line, W.Departures.front().Name);
}

} // namespace forge::sim
