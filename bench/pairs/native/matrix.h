// One 16x16 product, and tiles in LDS that feed it with 16-byte reads and no
// bank conflict. Tiles of other elements are counted in halves too.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_BENCH_PAIRS_NATIVE_MATRIX_H
#define FORGE_BENCH_PAIRS_NATIVE_MATRIX_H

#include "instructions.h"

namespace native {

using Half4 = Vector<Half, 4>;
/// Eight neighbours along K.
using Chunk = Vector<Half, 8>;

#ifdef __GFX11__
/// Each half of the wave holds a whole operand.
constexpr bool CopiedOperands = true;
#else
constexpr bool CopiedOperands = false;
#endif

/// The K of one multiply, and how many chunks of an operand a lane holds.
constexpr unsigned StepK = WaveSize / 2, LaneChunks = CopiedOperands ? 2 : 1;
constexpr unsigned LaneSums = 256 / WaveSize;
using Operand = Vector<Half, 8 * LaneChunks>;
using Sums = Vector<float, LaneSums>;

/// Part Number of an operand's bytes.
template <typename Part>
DEVICE Part partOf(Operand Whole, unsigned Number) {
  struct Parts {
    Part Each[sizeof(Operand) / sizeof(Part)];
  };
  // LLVM schedules better after a shuffle than after a cast.
  if constexpr (2 * sizeof(Part) == sizeof(Operand))
    return __builtin_bit_cast(Part, Number ? Whole.hi : Whole.lo);
  return __builtin_bit_cast(Parts, Whole).Each[Number];
}

/// Both operands are 16 rows of the bytes of StepK halves, which hold Elements.
/// A lane's sums are for row lane() % 16 of Right, and for consecutive rows of
/// Left from firstSum() on.
template <typename Element = Half, typename Sum>
DEVICE Sum multiply(Operand Left, Operand Right, Sum Total) {
  using Part = typename Instruction<Element>::Part;
#pragma unroll
  for (unsigned I = 0; I < sizeof(Operand) / sizeof(Part); ++I)
    Total = Instruction<Element>::run(partOf<Part>(Left, I),
                                      partOf<Part>(Right, I), Total);
  return Total;
}

DEVICE unsigned firstSum() { return lane() / 16 * LaneSums; }
DEVICE unsigned rightRow() { return lane() % 16; }
/// RDNA 3 deals out Left's rows to the half-waves in turn; this undoes that.
DEVICE unsigned leftRow() {
  return CopiedOperands ? lane() % 2 * 8 + lane() % 16 / 2 : lane() % 16;
}

/// Read is given the number of each chunk that this lane holds of a step.
template <typename Reader>
DEVICE Operand gather(unsigned Step, Reader Read) {
#ifdef __GFX11__
  Operand Both;
  Both.lo = Read(Step * 2);
  Both.hi = Read(Step * 2 + 1);
  return Both;
#else
  return Read(Step * (StepK / 8) + lane() / 16);
#endif
}

DEVICE auto toHalves(Sums Sum) {
  return __builtin_convertvector(Sum, Vector<Half, LaneSums>);
}

/// The sums of a column of products, as the right operand of another.
DEVICE Operand asOperand(const Sums *P, unsigned Step) {
#if defined(__GFX9__)
  Operand Both;
  Both.lo = toHalves(P[Step * 2]);
  Both.hi = toHalves(P[Step * 2 + 1]);
  return Both;
#elif defined(__GFX11__)
  auto Own = __builtin_bit_cast(Vector<int, 4>, toHalves(P[Step]));
  Vector<int, 8> Both;
  for (unsigned I = 0; I < 4; ++I) {
    int Other = swapRows(Own[I]);
    Both[I] = lane() < 16 ? Own[I] : Other;
    Both[I + 4] = lane() < 16 ? Other : Own[I];
  }
  return __builtin_bit_cast(Operand, Both);
#else
  return toHalves(P[Step]);
#endif
}

/// Chunks of the same K lie together. A swizzle of the rows spreads what
/// neighbouring lanes write over the banks, and keeps what they read spread.
template <unsigned Rows, unsigned Depth, bool WrittenByColumn = false>
struct Tile {
  Chunk Chunks[Depth / 8][Rows];

  /// First is a multiple of 16, and Row is less than 16.
  DEVICE Chunk &chunk(unsigned First, unsigned Row, unsigned Number) {
    unsigned Mix = Depth > 64 ? Number % 8 : Number * (64 / Depth);
    if (WrittenByColumn)
      Mix ^= Row / 8 + First / 16 % 2 * 2;
    if (CopiedOperands)
      Mix ^= Row / 8 * 4;
    return (&Chunks[Number][Row ^ Mix])[First];
  }
  DEVICE Operand left(unsigned First, unsigned Step) {
    return gather(Step, [&](unsigned N) { return chunk(First, leftRow(), N); });
  }
  DEVICE Operand right(unsigned First, unsigned Step) {
    return gather(Step,
                  [&](unsigned N) { return chunk(First, rightRow(), N); });
  }
};

/// Carries a tile whose K is contiguous from global memory to LDS.
template <unsigned Rows, unsigned Depth, unsigned Lanes>
class RowCopy {
  static constexpr unsigned PerRow = Depth / 8, RowsAtOnce = Lanes / PerRow;
  static constexpr unsigned Count = Rows / RowsAtOnce;
  const unsigned Row, Number = laneInBlock() % PerRow;
  unsigned Offsets[Count];
  Chunk Held[Count];

public:
  /// Rows after LastRow repeat it. Lane counts among the Lanes that copy.
  DEVICE RowCopy(unsigned Stride, unsigned LastRow = Rows - 1,
                 unsigned Lane = laneInBlock())
      : Row(Lane / PerRow) {
    for (unsigned I = 0; I < Count; ++I)
      Offsets[I] =
          __builtin_elementwise_min(I * RowsAtOnce + Row, LastRow) * Stride +
          Number * 8;
  }
  /// OffsetOf a row and a chunk of the tile says where that comes from.
  template <typename Source, typename = decltype(&Source::operator())>
  DEVICE RowCopy(Source OffsetOf) : Row(laneInBlock() / PerRow) {
    for (unsigned I = 0; I < Count; ++I)
      Offsets[I] = OffsetOf(I * RowsAtOnce + Row, Number);
  }
  DEVICE void load(const Half *From) {
    for (unsigned I = 0; I < Count; ++I)
      Held[I] = at<Chunk>(From, Offsets[I]);
  }
  DEVICE void take(const RowCopy &Other) {
    for (unsigned I = 0; I < Count; ++I)
      Held[I] = Other.Held[I];
  }
  DEVICE void store(Tile<Rows, Depth> &To) const {
    for (unsigned I = 0; I < Count; ++I) {
      unsigned First = I * RowsAtOnce / 16 * 16 + Row / 16 * 16;
      To.chunk(First, I * RowsAtOnce % 16 + Row % 16, Number) = Held[I];
    }
  }
};

/// Carries a tile of Depth rows from global memory to LDS, and transposes it in
/// blocks of 4x4. With AsSums, K is in the order in which lanes hold the sums
/// of earlier products, so that those can be the other operand as they are.
template <unsigned Columns, unsigned Depth, unsigned Lanes, bool AsSums = false>
class ColumnCopy {
  static constexpr unsigned PerChunk = Columns / 2;
  static constexpr unsigned Count = Depth / 8 * PerChunk / Lanes;
  const unsigned Part = laneInBlock() / 8 % 2;
  const unsigned Column =
      laneInBlock() % PerChunk / 16 * 32 + laneInBlock() % 8 * 4;
  const unsigned Stride, Lane;
  using Words = Vector<unsigned, 2>;
  Words Held[Count][4];

  DEVICE unsigned number(unsigned I) const {
    return I * (Lanes / PerChunk) + Lane / PerChunk;
  }

public:
  DEVICE ColumnCopy(unsigned Stride, unsigned Lane = laneInBlock())
      : Stride(Stride), Lane(Lane) {}
  DEVICE void load(const Half *From) {
    for (unsigned I = 0; I < Count; ++I) {
      unsigned K = AsSums && LaneSums == 4
                       ? number(I) / 4 * 32 + Part * 16 + number(I) % 4 * 4
                       : number(I) * 8 + Part * 4;
      for (unsigned J = 0; J < 4; ++J)
        Held[I][J] = at<Words>(From + J * Stride, K * Stride + Column);
    }
  }
  DEVICE void store(Tile<Columns, Depth, true> &To) const {
    for (unsigned I = 0; I < Count; ++I)
      for (unsigned J = 0; J < 4; ++J) {
        // Spelt out, since LLVM 21 miscompiles such a shuffle on RDNA 3.
        auto Pick = [&](unsigned K) {
          return __builtin_amdgcn_perm(Held[I][K + 1][J / 2], Held[I][K][J / 2],
                                       J % 2 ? 0x07060302 : 0x05040100);
        };
        Chunk &Whole = To.chunk(Column / 16 * 16, Column % 16 + J, number(I));
        ((Words *)&Whole)[Part] = Words{Pick(0), Pick(2)};
      }
  }
};

/// As ColumnCopy, for a tile of floats, which are transposed by renaming.
template <unsigned Columns, unsigned Depth, unsigned Lanes>
class FloatColumnCopy {
  static constexpr unsigned PerChunk = Lanes / (Depth / 8),
                            Width = Columns / PerChunk;
  using Floats = Vector<float, Width>;
  const unsigned Number = laneInBlock() / PerChunk;
  const unsigned Column = laneInBlock() % PerChunk * Width, Stride;
  Floats Held[4];

public:
  DEVICE FloatColumnCopy(unsigned Stride) : Stride(Stride) {}
  DEVICE void load(const float *From) {
    for (unsigned J = 0; J < 4; ++J)
      Held[J] = at<Floats>(From + J * Stride, Number * 4 * Stride + Column);
  }
  DEVICE void store(Tile<Columns, Depth, true> &To) const {
    for (unsigned J = 0; J < Width; ++J)
      (Float4 &)To.chunk(Column / 16 * 16, Column % 16 + J, Number) =
          Float4{Held[0][J], Held[1][J], Held[2][J], Held[3][J]};
  }
};

struct Idle {
  DEVICE void operator()(unsigned) const {}
};

/// A wave's part of a block's product, with B as the left operand, so that each
/// lane has neighbouring columns to store.
template <unsigned Rows, unsigned Columns, typename Element = Half>
struct WaveProduct {
  const unsigned FirstRow, FirstColumn;
  Vector<SumOf<Element>, LaneSums> Sum[Rows / 16][Columns / 16] = {};

  /// PinsReads is for where the scheduler would put each read of LDS just
  /// before its product. Meanwhile is given a number before each 16 rows.
  template <unsigned Depth, bool PinsReads, typename TileA, typename TileB,
            typename Work = Idle>
  DEVICE void add(TileA &A, TileB &B, Work Meanwhile = {}) {
#pragma unroll
    for (unsigned Step = 0; Step < Depth / StepK; ++Step) {
      Operand Left[Columns / 16];
      for (unsigned J = 0; J < Columns / 16; ++J)
        Left[J] = B.left(FirstColumn + J * 16, Step);
      Operand Next = A.right(FirstRow, Step);
#pragma unroll
      for (unsigned I = 0; I < Rows / 16; ++I) {
        Operand Right = Next;
        if (I + 1 < Rows / 16)
          Next = A.right(FirstRow + I * 16 + 16, Step);
        Meanwhile(Step * Rows / 16 + I);
        if (PinsReads)
          __builtin_amdgcn_sched_barrier(0);
        for (unsigned J = 0; J < Columns / 16; ++J)
          Sum[I][J] = multiply<Element>(Left[J], Right, Sum[I][J]);
      }
    }
  }

  template <typename T>
  DEVICE void store(T *Block, unsigned Stride, unsigned RowLimit = ~0u) const {
    using Values = Vector<T, LaneSums>;
#pragma unroll
    for (unsigned I = 0; I < Rows / 16; ++I) {
      unsigned Row = FirstRow + I * 16 + rightRow();
      T *Out = &at<T>(Block, Row * Stride + FirstColumn + firstSum());
      if (Row < RowLimit)
        for (unsigned J = 0; J < Columns / 16; ++J)
          *(Values *)(Out + J * 16) =
              __builtin_convertvector(Sum[I][J], Values);
    }
  }
};

} // namespace native

#endif
