// Bulk and tensor copies, in which every lane that is there takes part. This is
// linked after the warp passes, so a lane is the hardware's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/HopperLibrary.h"
#include "passes/kernel/DeviceLibrary.h"
#include "passes/kernel/TransactionBarrier.h"

#define LIKELY(Condition) __builtin_expect(bool(Condition), true)
#define UNLIKELY(Condition) __builtin_expect(bool(Condition), false)

using namespace forge;

// expand-bulk-copies gives these their values.
extern __attribute__((device, const)) unsigned
waveSize() __asm__("forge.gpu.wave_size");
/// The last word of a raw buffer's descriptor.
extern __attribute__((device, const)) unsigned
bufferFlags() __asm__("forge.gpu.buffer_flags");
/// What a lane can load straight into the LDS: 16 bytes, 4 or none.
extern __attribute__((device, const)) unsigned
directBytes() __asm__("forge.gpu.direct_bytes");
/// Whether some shared memory is likely to be in global memory.
extern __attribute__((device, const)) bool
exceedsLds() __asm__("forge.gpu.exceeds_lds");
extern __attribute__((device, const)) unsigned
twinBit() __asm__("forge.gpu.twin_bit");
/// It is computed at the function's entry, so what depends on it can leave
/// loops.
extern __attribute__((device, const)) unsigned
laneAtEntry() __asm__("forge.gpu.lane_at_entry");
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

/// A scalar from which the compiler derives nothing ahead of this place, and so
/// holds nothing in registers for it.
template <typename T>
static DEVICE T fromHere(T Value) {
  asm volatile("" : "+s"(Value));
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
  if (!directBytes())
    return;
  if (MostInFlight >= 32)
    asm volatile("s_waitcnt vmcnt(32)" ::: "memory");
  else if (MostInFlight >= 16)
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
  static constexpr unsigned PatternBytes = 1024,
                            PatternPieces = PatternBytes / PieceBytes;

  /// The loads that startLoads leaves in flight, or 0 if it cannot be used.
  DEVICE unsigned directLoads() const {
    return directBytes() && Pieces % PatternPieces == 0
               ? Pieces * PieceBytes / (64 * directBytes())
               : 0;
  }

  /// Where so many planes of these rows lie in the LDS. Negative if they do
  /// not.
  DEVICE int addressInLds(unsigned Planes = 1) const {
    return ldsAddress(inFirstLane(unsigned(Size(Near))),
                      inFirstLane(Planes * Pieces * PieceBytes));
  }

  DEVICE void startLoads(unsigned Address) const;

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
      unsigned Offset = offsetOf(lane()) + (First >> RowShift) * Stride,
               Ahead = fromHere(inFirstLane(stepStride()));
      auto Place = [&](unsigned Step) -> Ends {
        unsigned Number = Step * waveSize();
        return {Offset + Step * Ahead, near(lane() + Number % PatternPieces) +
                                           First + (Number & -PatternPieces)};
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
};

/// For rows that lie within the tensor. A load fills consecutive pieces, so
/// each lane fetches the one that the swizzle puts in its place. This is
/// assembly, since after the builtin LLVM waits for the load before any access
/// to the LDS. Nor does it know the wait states that M0 and the address need.
DEVICE void Rows::startLoads(unsigned Address) const {
#define LOADS(Width, Step, First, A, B, C, D)                                  \
  "global_load_lds_" #Width " %" #A ", %1 offset:" #First "\n"                 \
  "global_load_lds_" #Width " %" #B ", %1 offset:" #First "+" #Step "\n"       \
  "global_load_lds_" #Width " %" #C ", %1 offset:" #First "+2*" #Step "\n"     \
  "global_load_lds_" #Width " %" #D ", %1 offset:" #First "+3*" #Step "\n"
#define WIDE(...) LOADS(dwordx4, 1024, 0, __VA_ARGS__)
#define NARROW(...) LOADS(dword, 256, __VA_ARGS__)
#define NEXT_PAGE "s_add_u32 m0, m0, 4096\ns_nop 0\n"
#define OFFSETS(First)                                                         \
  "v"(At(First)), "v"(At(First + 1)), "v"(At(First + 2)), "v"(At(First + 3))
#define ISSUE(Loads, ...)                                                      \
  [&](unsigned To) {                                                           \
    asm volatile("s_nop 4\n" Loads                                             \
                 : "+{m0}"(To)                                                 \
                 : "s"(From), __VA_ARGS__                                      \
                 : "memory", "scc");                                           \
  }
  // An instruction's offset stays within a page, and counts for both memories.
  constexpr unsigned PageBytes = 4096;
  unsigned StepBytes = 64 * directBytes(), Left = directLoads(),
           Own = laneAtEntry() % 64 * directBytes();
  auto At = [&](unsigned Step) {
    unsigned Start = Step * StepBytes, Patterns = Start / PatternBytes,
             Byte = swizzled(Start % PatternBytes + Own, SwizzleMask);
    return offsetInside(Byte / PieceBytes) + Byte % PieceBytes +
           Patterns * stepStride() - Start % PageBytes;
  };
  Size From = inFirstLane(Size(Far));
  auto Repeat = [&](unsigned Steps, auto Load) {
#pragma nounroll
    for (; Left >= Steps; Left -= Steps) {
      Load(inFirstLane(Address));
      From += Steps * StepBytes / PatternBytes * inFirstLane(stepStride());
      Address += Steps * StepBytes;
    }
  };
  if (directBytes() == PieceBytes) {
    Repeat(16, ISSUE(WIDE(2, 3, 4, 5) NEXT_PAGE WIDE(6, 7, 8, 9) NEXT_PAGE WIDE(
                         10, 11, 12, 13) NEXT_PAGE WIDE(14, 15, 16, 17),
                     OFFSETS(0), OFFSETS(4), OFFSETS(8), OFFSETS(12)));
    Repeat(4, ISSUE(WIDE(2, 3, 4, 5), OFFSETS(0)));
    Repeat(1, ISSUE("global_load_lds_dwordx4 %2, %1", "v"(At(0))));
  } else {
    Repeat(16, ISSUE(NARROW(0, 2, 3, 4, 5) NARROW(1024, 6, 7, 8, 9) NARROW(
                         2048, 10, 11, 12, 13) NARROW(3072, 14, 15, 16, 17),
                     OFFSETS(0), OFFSETS(4), OFFSETS(8), OFFSETS(12)));
    Repeat(4, ISSUE(NARROW(0, 2, 3, 4, 5), OFFSETS(0)));
  }
}

} // namespace

/// Of \p Count places from \p First on, those below \p End. Neither has its top
/// bit.
static DEVICE unsigned countInside(unsigned First, unsigned Count,
                                   unsigned End) {
  int Left = End - First;
  return __builtin_elementwise_min(int(Count),
                                   __builtin_elementwise_max(Left, 0));
}

namespace {

/// A box that has rows in one or two dimensions, as planes of Rows. Each int
/// here is negative if its name holds: a sum is one scalar instruction, and a
/// comparison takes several.
class Planes {
public:
  DEVICE Planes(const TensorMap &Map, unsigned Rank,
                const int (&Corner)[TensorMap::MaxRank], SHARED char *Box);

  /// The loads that startLoads leaves in flight, or 0 if it does not apply.
  DEVICE unsigned directLoads() const {
    return HasRows ? Plane.Count * Moved.directLoads() : 0;
  }
  // These return false if they have done nothing.
  DEVICE bool startLoads();
  DEVICE bool move(BulkUpdate Update);

private:
  struct Axis {
    unsigned First, Count, End;
    Size Stride;

    DEVICE int overhangs() const {
      return End - Count | First | End - Count - First;
    }
    DEVICE unsigned inside() const { return countInside(First, Count, End); }
  };

  DEVICE void nextPlane() {
    Moved.Far += Plane.Stride, Moved.Near += PlaneBytes;
  }

  Axis Column, Row, Plane;
  Rows Moved;
  unsigned ElementBytes, PlaneBytes, Fill;
  bool HasRows;
  int Unsuited, Overhangs, IsBeyond = 0, IsFar = 0;
};

DEVICE Planes::Planes(const TensorMap &Map, unsigned Rank,
                      const int (&Corner)[TensorMap::MaxRank], SHARED char *Box)
    : Column{unsigned(Corner[0]), Map.Box[0], Map.Sizes[0]},
      ElementBytes(bitsOf(Map.Element) / 8), Fill(Map.Fill) {
  auto AxisAt = [&](unsigned Index) -> Axis {
    bool Exists = Index < Rank;
    unsigned Count = (Map.Box[Index] - 1 & 255) + 1, End = Map.Sizes[Index];
    Size Stride = Map.Strides[Index - 1];
    return {unsigned(Corner[Index]), Exists ? Count : 1, Exists ? End : 1,
            Exists ? Stride : 0};
  };
  Axis Second = AxisAt(1), Third = AxisAt(2);
  bool Swaps = (Second.Count == 1) & (Third.Count > 1);
  Row = Swaps ? Third : Second, Plane = Swaps ? Second : Third;

  unsigned RowBytes = Column.Count * ElementBytes,
           Stride = Row.Count == 1 ? RowBytes : Row.Stride,
           Pattern = Map.SwizzleMask << 7;
  PlaneBytes = RowBytes * Row.Count;
  HasRows = Map.Rank == Rank && Map.Element < TensorElement::TF32 &&
            !(RowBytes & RowBytes - 1) && RowBytes <= waveSize() * PieceBytes &&
            !(Plane.Count > 1 && Pattern && PlaneBytes & (Pattern | 127));
  Unsuited = Column.End | Row.End | Plane.End | Stride - RowBytes |
             (Row.Count > 1 ? -int(Row.Stride / Rows::MostStride != 0) : 0) |
             -int(Column.First * ElementBytes % PieceBytes) |
             -int(Size(Box) & (Pattern | 127));
  Overhangs = Column.overhangs() | Row.overhangs() | Plane.overhangs();
  Size Far = Map.Address + Column.First * Size(ElementBytes) +
             Row.First * Row.Stride + Plane.First * Plane.Stride;
#pragma unroll
  for (unsigned Index = 0; Index < TensorMap::MaxRank; ++Index) {
    IsFar |= Corner[Index] | Corner[Index] << 1;
    Unsuited |= Index && Index < Rank ? 1 - Map.Steps[Index] : 0;
    if (Index <= 2)
      continue;
    Axis Outer = AxisAt(Index);
    Unsuited |= 1 - Outer.Count | Outer.End;
    IsBeyond |= Outer.overhangs();
    Far += Outer.First * Outer.Stride;
  }
  Moved = {(GLOBAL char *)Far,
           Box,
           PlaneBytes / PieceBytes & 0xffff,
           Stride,
           Map.SwizzleMask,
           unsigned(__builtin_ctz(RowBytes / PieceBytes | 64))};
}

DEVICE bool Planes::startLoads() {
  int Address = Moved.addressInLds(Plane.Count);
  if (UNLIKELY((Unsuited | Overhangs | IsBeyond | Address) < 0))
    return false;
#pragma nounroll
  for (unsigned Index = 0; Index < Plane.Count; ++Index, nextPlane())
    Moved.startLoads(Address + Index * PlaneBytes);
  return true;
}

DEVICE bool Planes::move(BulkUpdate Update) {
  Moved.RowBytesInside = Column.inside() * ElementBytes;
  if (UNLIKELY(!HasRows || Update > BulkUpdate::Store ||
               (Unsuited | IsFar) < 0 || Moved.RowBytesInside % PieceBytes ||
               (Fill && (Overhangs | IsBeyond) < 0)))
    return false;
  unsigned RowsInside = Row.inside(), PlanesInside = Plane.inside();
#pragma nounroll
  for (unsigned Index = 0; Index < Plane.Count; ++Index, nextPlane()) {
    Moved.BytesInside =
        inFirstLane(RowsInside && Index < PlanesInside && IsBeyond >= 0
                        ? (RowsInside - 1) * Moved.Stride + Moved.RowBytesInside
                        : 0);
    if (Update == BulkUpdate::Load)
      Moved.load();
    else
      Moved.store();
  }
  return true;
}

} // namespace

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
    if (!isWholeWave() || !Planes(Map, Rank, Corner, Box).move(Update))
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

/// The map, which is an argument of the launch, read here and now. Else what a
/// rare way derives from it would be computed early, and held in registers.
static DEVICE TensorMap readAgain(Size Shape, const TensorMap *Given) {
  Size Address = fromHere(inFirstLane(Size(Given)));
  TensorMap Map;
  __builtin_memcpy(&Map,
                   (__attribute__((address_space(4))) const TensorMap *)Address,
                   sizeof(Map));
  return BoxShape::apply(Shape, Map);
}

/// Returns the loads that count as in flight. A way that leaves none has waited
/// for all earlier ones too, so this is a constant.
static DEVICE unsigned copyKnownBox(Size Shape, const TensorMap *Given,
                                    unsigned Rank,
                                    const int (&Corner)[TensorMap::MaxRank],
                                    BulkUpdate Update, SHARED char *Box) {
  Planes Usual(BoxShape::apply(Shape, *Given), Rank, Corner, Box);
  unsigned InFlight = Update == BulkUpdate::Load ? Usual.directLoads() : 0;
  if (LIKELY(InFlight ? Usual.startLoads() : Usual.move(Update)))
    return InFlight;
  if (InFlight && exceedsLds() && Usual.move(Update))
    return InFlight;
  const TensorMap Map = readAgain(Shape, Given);
  if (InFlight && !exceedsLds() && Planes(Map, Rank, Corner, Box).move(Update))
    return InFlight;
  trapIfMalformed(Map, Rank, Corner[0], Update, Box);
  copyBox(Map, Corner, Update, unsigned(Size(Box)));
  waitForLoads(0);
  return InFlight;
}

WAVE_ENTRY(Size, tensorCopy,
           (bool Asks, unsigned Askers, Size Shape, const TensorMap *Given,
            unsigned Rank, int X, int Y, int Z, int W, int V, BulkUpdate Update,
            SHARED char *Box)) {
  unsigned InFlight = 0, Bytes;
  orderLanes();
  if (Shape && Askers && Update <= BulkUpdate::Store) {
    Bytes = bytesOf(BoxShape::apply(Shape, *Given), Rank);
    InFlight = copyKnownBox(Shape, Given, Rank, {X, Y, Z, W, V}, Update, Box);
  } else {
    Bytes = copyAnyBoxes(Asks && isFirstTwin(), Given, Rank, X, Y, Z, W, V,
                         Update, unsigned(Size(Box)));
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
  else if (int Address = Moved.directLoads() ? Moved.addressInLds() : -1;
           Address < 0)
    Moved.load();
  else
    Moved.startLoads(Address), InFlight = Moved.directLoads();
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
  constexpr Size Lacks = (NoneLacking + 1) << LackingBit,
                 Awaited = (1ULL << PhaseBit) - (1ULL << BytesBit) | Lacks,
                 Counts = (1ULL << PhaseBit) - (1 << LackingBit),
                 Complete = NoBytes << BytesBit | NoneLacking << LackingBit;
  Asks = Askers ? laneAtEntry() == 0 : Asks && isFirstTwin();
  Change *= Askers + !Askers;
  auto Add = [&](Size Term) {
    return __scoped_atomic_fetch_add(Object, Term, __ATOMIC_RELAXED,
                                     __MEMORY_SCOPE_WRKGRP);
  };
  Size Old = __builtin_nondeterministic_value(Change);
  auto Completes = [&] {
    return (Old + Change & Awaited) == NoBytes << BytesBit;
  };
  auto NextPhase = [](Size State) {
    return State % (1 << LackingBit) << LackingBit | 1ULL << PhaseBit;
  };
  auto Reset = [&] {
    Size New = Old + Change, Term = NextPhase(New);
    if (UNLIKELY((~New & Lacks - (1 << LackingBit)) || !Change))
      Term *= countComplete(New) - countComplete(Old);
    Add(Term);
  };
  if (Askers > 1) {
    // Most warps are not the last, and need the result only to see that.
    if (Asks)
      Old = Add(Change);
    if (UNLIKELY(unsigned(ballot(Completes())) & 1) && Asks)
      Reset();
  } else if (Asks) {
    Old = Add(Change);
    // Where one thread is all that a phase lacks, nothing has come early.
    Size New = Old + Change;
    if (Askers && LIKELY(ballot((New & Counts) == Complete && Change)))
      Add(NextPhase(New));
    else if (Completes())
      Reset();
  }
  orderLanes();
  if (!twinBit())
    return Old;
  auto OfFirstTwin = [](unsigned Word) -> unsigned {
    return __builtin_amdgcn_ds_bpermute(4 * (lane() & ~twinBit()), Word);
  };
  return Size(OfFirstTwin(Old >> 32)) << 32 | OfFirstTwin(Old);
}
