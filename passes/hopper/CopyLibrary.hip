// Bulk and tensor copies, in which every lane that is there takes part. This is
// linked after the warp passes, so a lane is the hardware's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/HopperLibrary.h"
#include "passes/kernel/DeviceLibrary.h"
#include "passes/kernel/TransactionBarrier.h"

#define UNLIKELY(Condition) __builtin_expect(bool(Condition), false)

using namespace forge;

// expand-bulk-copies gives these their values.
extern __attribute__((device, const)) unsigned
waveSize() __asm__("forge.gpu.wave_size");
/// The last word of a raw buffer's descriptor.
extern __attribute__((device, const)) unsigned
bufferFlags() __asm__("forge.gpu.buffer_flags");
/// Whether one instruction can load 16 bytes a lane straight into the LDS.
extern __attribute__((device, const)) bool
loadsToLds() __asm__("forge.gpu.loads_to_lds");
extern __attribute__((device, const)) unsigned
twinBit() __asm__("forge.gpu.twin_bit");
/// See LdsAddressAttribute.
extern __attribute__((device)) unsigned
ldsAddress(unsigned Address, unsigned Bytes) __asm__("forge.gpu.lds_address");

extern __attribute__((device, noreturn)) void
trap(unsigned char Cause) __asm__("llvm.ubsantrap");

static DEVICE Size ballot(bool Holds) {
  return __builtin_amdgcn_ballot_w64(Holds);
}

/// How many of \p Lanes are below this one.
static DEVICE unsigned rankAmong(Size Lanes) {
  unsigned Low = __builtin_amdgcn_mbcnt_lo(Lanes, 0);
  return waveSize() == 32 ? Low : __builtin_amdgcn_mbcnt_hi(Lanes >> 32, Low);
}

static DEVICE unsigned lane() { return rankAmong(-1) & waveSize() - 1; }

static DEVICE bool isWholeWave() {
  return ballot(true) == Size(-1) >> (64 - waveSize());
}

/// A lane moves bytes that other lanes access before and after.
static DEVICE void orderLanes() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/// Hides from the compiler that all lanes have the same.
static DEVICE unsigned inEachLane(unsigned Value) {
  asm("" : "+v"(Value));
  return Value;
}

/// Shows the compiler that all lanes have the same.
template <typename T>
static DEVICE T inFirstLane(T Value) {
  unsigned Words[sizeof(T) / 4];
  __builtin_memcpy(Words, &Value, sizeof(T));
#pragma unroll
  for (unsigned &Word : Words)
    Word = __builtin_amdgcn_readfirstlane(Word);
  return __builtin_bit_cast(T, Words);
}

/// Loads end in order. The count in the instruction is a constant.
static DEVICE void waitForLoads(unsigned MostInFlight) {
  if (!loadsToLds())
    return;
  if (MostInFlight >= 16)
    asm volatile("s_waitcnt vmcnt(16)" ::: "memory");
  else if (MostInFlight >= 8)
    asm volatile("s_waitcnt vmcnt(8)" ::: "memory");
  else
    asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
}

/// It is its own inverse.
static DEVICE unsigned swizzled(unsigned Address, unsigned Mask) {
  return Address ^ (Address >> 7 & Mask) << 4;
}

static DEVICE bool hasUpdate(TensorElement Element, BulkUpdate Update) {
  using enum BulkUpdate;
  using enum TensorElement;
  if (Update <= Store)
    return Update == Load || Element < PaddedU4;
  return Element >= U32 && Element <= (Update >= And         ? S64
                                       : Update >= Increment ? U32
                                                             : BF16);
}

/// The places that the box has along an axis. The masks only show the ranges.
static DEVICE unsigned countAlong(const TensorMap &Map, unsigned Axis) {
  return (Map.Box[Axis] - 1 & 255) / ((Map.Steps[Axis] - 1 & 7) + 1) + 1;
}

static DEVICE unsigned bytesOf(const TensorMap &Map, unsigned Rank) {
  unsigned Bytes = Map.Box[0] * bitsOf(Map.Element) / 8;
#pragma unroll
  for (unsigned Axis = 1; Axis < TensorMap::MaxRank; ++Axis)
    Bytes *= Axis < Rank ? countAlong(Map, Axis) : 1;
  return Bytes;
}

/// Where NVIDIA's GPUs would fault. tensormap.replace can have changed what
/// the host has checked.
static DEVICE void trapIfMalformed(const TensorMap &Map, unsigned Rank, int X,
                                   BulkUpdate Update, SHARED char *Box) {
  unsigned Bits = bitsOf(Map.Element);
  bool IsPadded = Map.Element >= TensorElement::PaddedU4;
  bool IsWrong = Map.Mark != TensorMap::Encoded || Map.Rank != Rank ||
                 !hasUpdate(Map.Element, Update) || Map.Box[0] - 1 > 255 ||
                 Map.Address % PieceBytes || Map.Box[0] * Bits % 128 ||
                 Size(Box) % 128 || X * Bits % (IsPadded ? 32 : 128);
#pragma unroll
  for (unsigned Axis = 1; Axis < TensorMap::MaxRank; ++Axis)
    IsWrong |=
        Axis < Rank && (Map.Box[Axis] - 1 > 255 || Map.Steps[Axis] - 1 > 7 ||
                        Map.Strides[Axis - 1] % PieceBytes);
  if (IsWrong)
    trap(static_cast<unsigned char>(TrapCause::TensorCopy));
}

//===-- Any copy, by any lanes --------------------------------------------===//

namespace {

/// Goes through the lanes that ask for a copy.
class Requests {
public:
  DEVICE explicit Requests(bool Asks) : Pending(ballot(Asks)) {}
  DEVICE explicit operator bool() const { return Pending; }

  /// The present request's.
  template <typename T>
  DEVICE T operand(T Own) {
    unsigned Words[sizeof(T) / 4];
    __builtin_memcpy(Words, &Own, sizeof(T));
#pragma unroll
    for (unsigned &Word : Words) {
      unsigned Asked =
          __builtin_amdgcn_readlane(Word, __builtin_ctzll(Pending));
      IsSame &= Word == Asked;
      Word = Asked;
    }
    return __builtin_bit_cast(T, Words);
  }

  /// Whether this lane has the operands that have been read.
  DEVICE bool isOwn() const { return IsSame; }

  /// A whole warp often asks for one store, which then happens once.
  DEVICE void finish(BulkUpdate Update) {
    Pending &= Update <= BulkUpdate::Store ? ~ballot(IsSame) : Pending - 1;
    IsSame = true;
  }

private:
  Size Pending;
  bool IsSame = true;
};

/// The bytes of a tensor that one piece of shared memory stands for.
struct TensorPiece {
  DEVICE bool holds(unsigned First, unsigned Count) const {
    return At + First >= 0 && At + First + Count <= Length;
  }

  DEVICE Piece load(unsigned Fill) const {
    if (Bytes == PieceBytes && holds(0, PieceBytes))
      return *(GLOBAL const Piece *)(Row + At);
    if (At >= Length || At + Bytes <= 0)
      return Fill;
    unsigned __int128 Joined = 0;
    for (unsigned Index = Bytes; Index--;)
      Joined = Joined << 8 |
               static_cast<unsigned char>(
                   holds(Index, 1) ? Row[At + Index] : Fill >> Index % 2 * 8);
    return __builtin_bit_cast(Piece, Joined);
  }

  DEVICE void store(SHARED Piece *From, BulkUpdate Update,
                    TensorElement Element) const {
    bool Stores = Update == BulkUpdate::Store;
    if (Stores && holds(0, PieceBytes))
      return void(*(GLOBAL Piece *)(Row + At) = *From);
    unsigned Each = Stores ? 1 : bitsOf(Element) / 8;
    for (unsigned Index = 0; Index < PieceBytes; Index += Each) {
      if (!holds(Index, Each))
        continue;
      SHARED char *Part = (SHARED char *)From + Index;
      if (Stores)
        Row[At + Index] = *Part;
      else
        update((char *)(Row + At + Index), (char *)Part, Update, Element);
    }
  }

  GLOBAL char *Row;
  /// Length is 0 for a row beyond the tensor.
  long long At, Length;
  unsigned Bytes;
};

} // namespace

/// To nearest even, as a load of that type asks.
static DEVICE Piece roundedToTF32(Piece Words) {
  Piece Rounded = (Words + 0xfff + (Words >> 13 & 1)) & ~0x1fffU;
  return (Words & 0x7fffffff) > 0x7f800000 ? Words | 0x400000 : Rounded;
}

static DEVICE void copyBox(const TensorMap &Map,
                           const int (&Corner)[TensorMap::MaxRank],
                           BulkUpdate Update, unsigned Box) {
  unsigned Bits = bitsOf(Map.Element),
           Bytes =
               Map.Element >= TensorElement::PaddedU4 ? 2 * Bits : PieceBytes,
           InRow = Map.Box[0] * Bits / 8 / Bytes;
  Size Helpers = ballot(true);
  for (unsigned Number = rankAmong(Helpers);;
       Number += __builtin_popcountll(Helpers)) {
    TensorPiece Place = {(GLOBAL char *)Map.Address,
                         (static_cast<long long>(Corner[0]) * Bits >> 3) +
                             Number % InRow * Bytes,
                         static_cast<long long>(Map.Sizes[0]) * Bits / 8,
                         Bytes};
    unsigned Rest = Number / InRow;
#pragma unroll
    for (unsigned Axis = 1; Axis < TensorMap::MaxRank; ++Axis) {
      if (Axis >= Map.Rank)
        continue;
      unsigned Count = countAlong(Map, Axis);
      long long Index =
          static_cast<long long>(Corner[Axis]) + Rest % Count * Map.Steps[Axis];
      Rest /= Count;
      Place.Row += Index * Map.Strides[Axis - 1];
      Place.Length = Size(Index) < Map.Sizes[Axis] ? Place.Length : 0;
    }
    if (Rest)
      return;
    auto *Near =
        (SHARED Piece *)swizzled(Box + Number * PieceBytes, Map.SwizzleMask);
    if (Update != BulkUpdate::Load)
      Place.store(Near, Update, Map.Element);
    else if (Piece Loaded = Place.load(Map.Fill);
             Map.Element == TensorElement::TF32)
      *Near = roundedToTF32(Loaded);
    else
      *Near = Loaded;
  }
}

static __attribute__((device, noinline)) void
copyAnyRuns(bool Asks, GLOBAL char *OwnFar, unsigned OwnNear, unsigned OwnBytes,
            BulkUpdate Update, TensorElement Element) {
  Size Helpers = ballot(true);
  unsigned Each =
      Update <= BulkUpdate::Store ? PieceBytes : bitsOf(Element) / 8;
  for (Requests Next(Asks); Next; Next.finish(Update)) {
    GLOBAL char *Far = Next.operand(OwnFar);
    auto *Near = (SHARED char *)Next.operand(OwnNear);
    for (unsigned Bytes = Next.operand(OwnBytes),
                  At = rankAmong(Helpers) * Each;
         At < Bytes; At += __builtin_popcountll(Helpers) * Each)
      if (Update == BulkUpdate::Load)
        *(SHARED Piece *)(Near + At) = *(GLOBAL Piece *)(Far + At);
      else if (Update == BulkUpdate::Store)
        *(GLOBAL Piece *)(Far + At) = *(SHARED Piece *)(Near + At);
      else
        update((char *)(Far + At), (char *)(Near + At), Update, Element);
    orderLanes();
  }
}

//===-- Rows of a power of two of bytes, by a whole wave ------------------===//

namespace {

/// In each step, the lanes move consecutive pieces of shared memory. A buffer's
/// bounds stand for the tensor's.
struct Rows {
  static constexpr unsigned MostStride = 1 << 22, Outside = 1U << 31;
  /// No swizzle repeats later.
  static constexpr unsigned PatternPieces = 1024 / PieceBytes;

  /// For rows that lie within the tensor. Returns the loads that it has left in
  /// flight, or 0 if it has done nothing.
  DEVICE unsigned startLoads() const {
    if (!loadsToLds() || Pieces % waveSize())
      return 0;
    unsigned Address = ldsAddress(inFirstLane(unsigned(Size(Near))),
                                  inFirstLane(Pieces * PieceBytes));
    return UNLIKELY(Address == -1U) ? 0 : loadDirectly(Address);
  }

  DEVICE void load() const {
    auto Read = [&](unsigned Offset, SHARED Piece *) {
      return __builtin_amdgcn_raw_buffer_load_b128(buffer(), Offset, 0, 0);
    };
    auto Write = [](unsigned, SHARED Piece *To, Piece Moved) { *To = Moved; };
    moveRest(moveBatches<8>(moveBatches<16>(0, Read, Write), Read, Write), Read,
             Write);
  }

  DEVICE void store() const {
    auto Read = [](unsigned, SHARED Piece *From) { return *From; };
    auto Write = [&](unsigned Offset, SHARED Piece *, Piece Moved) {
      __builtin_amdgcn_raw_buffer_store_b128(Moved, buffer(), Offset, 0, 0);
    };
    moveRest(moveBatches<8>(0, Read, Write), Read, Write);
  }

  GLOBAL char *Far;
  /// The swizzle's pattern starts here.
  SHARED char *Near;
  unsigned Pieces, Stride, SwizzleMask;
  /// The log2 of the pieces in a row.
  unsigned RowShift;
  /// What the tensor has of each row, and up to the end of the last.
  unsigned RowBytesInside = 0, BytesInside = 0;

private:
  DEVICE unsigned stepStride() const {
    return (waveSize() >> RowShift) * Stride;
  }
  DEVICE unsigned columnOf(unsigned Number) const {
    return (Number & (1 << RowShift) - 1) * PieceBytes;
  }
  DEVICE unsigned offsetInside(unsigned Number) const {
    return (Number >> RowShift) * Stride + columnOf(Number);
  }
  DEVICE unsigned offsetOf(unsigned Number) const {
    return columnOf(Number) < RowBytesInside ? offsetInside(Number) : Outside;
  }
  DEVICE SHARED Piece *near(unsigned Number) const {
    return (SHARED Piece *)(Near + swizzled(Number * PieceBytes, SwizzleMask));
  }
  DEVICE __amdgpu_buffer_rsrc_t buffer() const {
    return __builtin_amdgcn_make_buffer_rsrc((void *)Far, 0, BytesInside,
                                             bufferFlags());
  }

  /// Reads so many \p Steps, and then writes them. \p Place gives each one's
  /// offset in the buffer, and its piece of shared memory.
  template <unsigned Steps>
  static DEVICE void move(auto Place, auto Read, auto Write) {
    Piece Moved[Steps];
#pragma unroll
    for (unsigned Step = 0; Step < Steps; ++Step)
      Moved[Step] = Read(Place(Step).Offset, Place(Step).Near);
    // Or the scheduler sinks the loads to save registers.
    __builtin_amdgcn_sched_barrier(0);
#pragma unroll
    for (unsigned Step = 0; Step < Steps; ++Step)
      Write(Place(Step).Offset, Place(Step).Near, Moved[Step]);
  }

  struct Ends {
    unsigned Offset;
    SHARED Piece *Near;
  };

  /// From piece \p First on, as far as the batches are whole. Returns the next.
  template <unsigned Steps>
  DEVICE unsigned moveBatches(unsigned First, auto Read, auto Write) const {
#pragma nounroll
    for (; First + Steps * waveSize() <= Pieces; First += Steps * waveSize()) {
      unsigned Offset = offsetOf(lane()) + (First >> RowShift) * Stride;
      auto Place = [&](unsigned Step) -> Ends {
        unsigned Number = Step * waveSize();
        return {Offset + Step * stepStride(),
                near(lane() + Number % PatternPieces) + First +
                    (Number & -PatternPieces)};
      };
      move<Steps>(Place, Read, Write);
    }
    return First;
  }

  /// Past the end, lanes move the last piece again rather than branch.
  DEVICE void moveRest(unsigned First, auto Read, auto Write) const {
    auto Place = [&](unsigned Step) -> Ends {
      unsigned Number = __builtin_elementwise_min(
          First + Step * waveSize() + lane(), Pieces - 1);
      return {offsetOf(Number), near(Number)};
    };
    if (First < Pieces)
      move<8>(Place, Read, Write);
  }

  /// A load fills consecutive pieces, so each lane fetches the one that the
  /// swizzle puts in its place. This is assembly, since after the builtin LLVM
  /// waits for the load before any access to the LDS. Nor does it know the
  /// wait states that M0 and the address need.
  DEVICE unsigned loadDirectly(unsigned Address) const {
    constexpr unsigned StepBytes = 64 * PieceBytes;
    unsigned Offset = offsetInside(swizzled(lane() * PieceBytes, SwizzleMask) /
                                   PieceBytes),
             Steps = Pieces / 64, Step = 0;
    // An instruction's offset counts for both memories.
    unsigned Skew = stepStride() - StepBytes;
    Size From = inFirstLane(Size(Far));
    unsigned Ahead = inFirstLane(stepStride());
    Address = inFirstLane(Address);
    auto LoadFour = [&] {
      asm volatile("s_nop 4\n"
                   "global_load_lds_dwordx4 %2, %0\n"
                   "global_load_lds_dwordx4 %3, %0 offset:1024\n"
                   "global_load_lds_dwordx4 %4, %0 offset:2048\n"
                   "global_load_lds_dwordx4 %5, %0 offset:3072"
                   :
                   : "s"(From), "{m0}"(Address), "v"(Offset),
                     "v"(Offset + Skew), "v"(Offset + 2 * Skew),
                     "v"(Offset + 3 * Skew)
                   : "memory");
      Step += 4, From += 4 * Ahead, Address += 4 * StepBytes;
    };
#pragma nounroll
    while (Step + 16 <= Steps)
      LoadFour(), LoadFour(), LoadFour(), LoadFour();
#pragma nounroll
    while (Step + 4 <= Steps)
      LoadFour();
#pragma nounroll
    for (; Step < Steps; ++Step, From += Ahead, Address += StepBytes)
      asm volatile("s_nop 4\n"
                   "global_load_lds_dwordx4 %2, %0"
                   :
                   : "s"(From), "{m0}"(Address), "v"(Offset)
                   : "memory");
    return Steps;
  }
};

} // namespace

/// Of \p Count places from \p First on, those below \p End. Neither has its top
/// bit.
static DEVICE unsigned countInside(unsigned First, unsigned Count,
                                   unsigned End) {
  int Left = End - First;
  return __builtin_elementwise_min(int(Count),
                                   __builtin_elementwise_max(Left, 0));
}

/// Moves a box that has rows in one or two dimensions, a plane at a time, and
/// adds to \p InFlight. Returns false if the box is not of that kind.
static DEVICE bool copyPlanes(const TensorMap &Map, unsigned Rank,
                              const int (&Corner)[TensorMap::MaxRank],
                              BulkUpdate Update, SHARED char *Box,
                              unsigned &InFlight) {
  struct Axis {
    unsigned First, Count, End;
    Size Stride;
  };
  auto AxisAt = [&](unsigned Index) -> Axis {
    bool Exists = Index < Rank;
    unsigned Count = (Map.Box[Index] - 1 & 255) + 1, End = Map.Sizes[Index];
    Size Stride = Map.Strides[Index - 1];
    return {unsigned(Corner[Index]), Exists ? Count : 1, Exists ? End : 1,
            Exists ? Stride : 0};
  };
  Axis Second = AxisAt(1), Third = AxisAt(2);
  bool Swaps = (Second.Count == 1) & (Third.Count > 1);
  Axis Row = Swaps ? Third : Second, Plane = Swaps ? Second : Third;

  unsigned Bytes = bitsOf(Map.Element) / 8, RowBytes = Map.Box[0] * Bytes,
           Stride = Row.Count == 1 ? RowBytes : Row.Stride,
           PlaneBytes = RowBytes * Row.Count, Pattern = Map.SwizzleMask << 7;
  if (Update > BulkUpdate::Store || Map.Element >= TensorElement::TF32 ||
      RowBytes & RowBytes - 1 || RowBytes > waveSize() * PieceBytes ||
      (Plane.Count > 1 && Pattern && PlaneBytes & (Pattern | 127)))
    return false;

  // Each of these is negative if its name holds. A sum is one scalar
  // instruction, and a comparison takes several.
  auto IsFar = [&](unsigned Index) {
    return Corner[Index] | Corner[Index] << 1;
  };
  int Unsuited =
          Map.Sizes[0] | Row.End | Plane.End | Stride - RowBytes |
          (Row.Count > 1 ? -int(Row.Stride / Rows::MostStride != 0) : 0) |
          -int(Corner[0] * Bytes % PieceBytes) |
          -int(Size(Box) & (Pattern | 127)) | IsFar(0),
      Overhangs = Map.Sizes[0] - Map.Box[0] - Corner[0] |
                  Row.End - Row.Count - Row.First |
                  Plane.End - Plane.Count - Plane.First,
      IsBeyond = 0;
  Size Far = Map.Address + unsigned(Corner[0]) * Size(Bytes) +
             Row.First * Row.Stride + Plane.First * Plane.Stride;
#pragma unroll
  for (unsigned Index = 1; Index < TensorMap::MaxRank; ++Index) {
    Unsuited |= IsFar(Index) | (Index < Rank ? 1 - Map.Steps[Index] : 0);
    if (Axis Outer = AxisAt(Index); Index > 2) {
      Unsuited |= 1 - Outer.Count | Outer.End;
      IsBeyond |= Outer.End - 1 - Outer.First;
      Far += Outer.First * Outer.Stride;
    }
  }
  Rows Moved = {(GLOBAL char *)Far,
                Box,
                PlaneBytes / PieceBytes & 0xffff,
                Stride,
                Map.SwizzleMask,
                unsigned(__builtin_ctz(RowBytes / PieceBytes | 64))};
  auto NextPlane = [&] { Moved.Far += Plane.Stride, Moved.Near += PlaneBytes; };
  unsigned Index = 0;
  if (Update == BulkUpdate::Load &&
      !UNLIKELY((Unsuited | Overhangs | IsBeyond) < 0)) {
#pragma nounroll
    for (unsigned Started; (Started = Moved.startLoads()); NextPlane())
      if (InFlight += Started; ++Index == Plane.Count)
        return true;
  }

  Moved.RowBytesInside =
      countInside(Corner[0], Map.Box[0], Map.Sizes[0]) * Bytes;
  if (UNLIKELY(Unsuited < 0 || Moved.RowBytesInside % PieceBytes ||
               (Map.Fill && (Overhangs | IsBeyond) < 0)))
    return false;
  unsigned RowsInside = countInside(Row.First, Row.Count, Row.End),
           Planes = countInside(Plane.First, Plane.Count, Plane.End);
#pragma nounroll
  for (; Index < Plane.Count; ++Index, NextPlane()) {
    Moved.BytesInside =
        inFirstLane(RowsInside && Index < Planes && IsBeyond >= 0
                        ? (RowsInside - 1) * Stride + Moved.RowBytesInside
                        : 0);
    if (Update == BulkUpdate::Load)
      Moved.load();
    else
      Moved.store();
  }
  return true;
}

/// It is large, and an unrolled epilogue has dozens of copies. Returns the
/// bytes of the lane's own box.
static __attribute__((device, noinline)) unsigned
copyAnyBoxes(bool Asks, const TensorMap *Given, unsigned Rank, int X, int Y,
             int Z, int W, int V, BulkUpdate Update, unsigned OwnBox) {
  unsigned OwnBytes = 0;
  Rank = __builtin_amdgcn_readfirstlane(Rank);
  Update = BulkUpdate(__builtin_amdgcn_readfirstlane(unsigned(Update)));
  for (Requests Next(Asks); Next; Next.finish(Update)) {
    const TensorMap Map = inFirstLane(*Next.operand(Given));
    const int Corner[] = {Next.operand(X), Next.operand(Y), Next.operand(Z),
                          Next.operand(W), Next.operand(V)};
    auto *Box = (SHARED char *)Next.operand(OwnBox);
    trapIfMalformed(Map, Rank, Corner[0], Update, Box);
    if (unsigned InFlight = 0;
        isWholeWave() && copyPlanes(Map, Rank, Corner, Update, Box, InFlight))
      waitForLoads(0);
    else
      copyBox(Map, Corner, Update, unsigned(Size(Box)));
    OwnBytes = Next.isOwn() ? bytesOf(Map, Rank) : OwnBytes;
    orderLanes();
  }
  return OwnBytes;
}

//===-- The calls of BulkCopies.h -----------------------------------------===//

#define WAVE_ENTRY(Result, Name, Parameters)                                   \
  DEVICE Result Name Parameters __asm__("forge.library.wave." #Name);          \
  DEVICE Result Name Parameters

static DEVICE bool isFirstTwin() { return !(lane() & twinBit()); }

WAVE_ENTRY(Size, tensorCopy,
           (bool Asks, unsigned Askers, Size Shape, const TensorMap *Given,
            unsigned Rank, int X, int Y, int Z, int W, int V, BulkUpdate Update,
            SHARED char *Box)) {
  unsigned InFlight = 0, Bytes, Address = unsigned(Size(Box));
  orderLanes();
  if (Shape && Askers && Update <= BulkUpdate::Store) {
    const TensorMap Map = BoxShape::apply(Shape, *Given);
    const int Corner[] = {X, Y, Z, W, V};
    Bytes = bytesOf(Map, Rank);
    if (UNLIKELY(Map.Rank != Rank ||
                 !copyPlanes(Map, Rank, Corner, Update, Box, InFlight))) {
      trapIfMalformed(Map, Rank, X, Update, Box);
      copyBox(Map, Corner, Update, Address);
    }
  } else {
    Bytes = copyAnyBoxes(Asks && isFirstTwin(), Given, Rank, X, Y, Z, W, V,
                         Update, Address);
  }
  orderLanes();
  return Size(InFlight) << 32 | Bytes;
}

WAVE_ENTRY(Size, bulkCopy,
           (bool Asks, unsigned Askers, GLOBAL char *Far, SHARED char *Near,
            unsigned Bytes, BulkUpdate Update, TensorElement Element)) {
  unsigned InFlight = 0;
  Rows Moved = {Far,        Near, Bytes / PieceBytes & 0xffff, PieceBytes, 0, 0,
                PieceBytes, Bytes};
  orderLanes();
  if (!Askers || Update > BulkUpdate::Store)
    copyAnyRuns(Asks && isFirstTwin(), Far, unsigned(Size(Near)), Bytes, Update,
                Element);
  else if (Update == BulkUpdate::Store)
    Moved.store();
  else if (InFlight = Moved.startLoads(); !InFlight)
    Moved.load();
  orderLanes();
  return Size(InFlight) << 32 | Bytes;
}

WAVE_ENTRY(void, waitForCopies, (unsigned MostInFlight)) {
  waitForLoads(MostInFlight);
}

/// The phases that are complete in \p State, but have not been reset. There are
/// several if threads arrive for later phases without waiting for earlier ones.
static DEVICE unsigned countComplete(Size State) {
  using namespace transaction;
  unsigned Each = State % (1 << LackingBit);
  int Early = NoneLacking - State % (1ULL << BytesBit) / (1 << LackingBit) -
              (State % (1ULL << PhaseBit) >> BytesBit != NoBytes);
  return Early < 0 ? 0 : Early / (Each + !Each) + 1;
}

/// The lane that completes a phase resets it, with a second sum.
WAVE_ENTRY(Size, arrive,
           (bool Asks, unsigned Askers, SHARED Size *Object, Size Change)) {
  using namespace transaction;
  Asks = Askers ? lane() == 0 : Asks && isFirstTwin();
  Change *= Askers + !Askers;
  Size Old = 0;
  if (Asks) {
    // Or the back end would combine the lanes' sums once more.
    Object += inEachLane(0);
    auto Add = [&](Size Term) {
      return __scoped_atomic_fetch_add(Object, Term, __ATOMIC_RELAXED,
                                       __MEMORY_SCOPE_WRKGRP);
    };
    Old = Add(Change);
    Size New = Old + Change;
    constexpr Size Lacks = (NoneLacking + 1) << LackingBit,
                   Awaited = (1ULL << PhaseBit) - (1ULL << BytesBit) | Lacks;
    if ((New & Awaited) == NoBytes << BytesBit) {
      Size Reset = New % (1 << LackingBit) << LackingBit | 1ULL << PhaseBit;
      if (UNLIKELY((~New & Lacks - (1 << LackingBit)) || !Change))
        Reset *= countComplete(New) - countComplete(Old);
      Add(Reset);
    }
  }
  orderLanes();
  if (!twinBit())
    return Old;
  auto OfFirstTwin = [](unsigned Word) -> unsigned {
    return __builtin_amdgcn_ds_bpermute(4 * (lane() & ~twinBit()), Word);
  };
  return Size(OfFirstTwin(Old >> 32)) << 32 | OfFirstTwin(Old);
}
