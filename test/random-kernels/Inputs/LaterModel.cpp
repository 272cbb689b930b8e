#include "LaterModel.h"

namespace model {

double Format::value(unsigned Word, unsigned Index) const {
  unsigned long Code = Word >> Index * Bits & ((1UL << Bits) - 1);
  if (!Exponent)
    return long(Code) - (IsSigned ? long(Code >> (Bits - 1) << Bits) : 0);
  Code >>= Padding;
  int Power = Code >> Mantissa & ((1 << Exponent) - 1),
      Bias = (1 << (Exponent - 1)) - 1;
  double Size = __builtin_ldexp((Code & ((1 << Mantissa) - 1)) +
                                    (Power ? 1 << Mantissa : 0),
                                (Power ? Power : 1) - Bias - int(Mantissa));
  return Code >> (Exponent + Mantissa) & 1 ? -Size : Size;
}

/// Where a lane's registers are in its offer.
enum { OfA = 0, OfB = 4, OfMetadata = 8, OfScales = 9 };

/// Element \p Column of that \p Row of A, or of B's transpose.
static double element(const Meeting &All, const Format &F, bool IsA,
                      unsigned Row, unsigned Column) {
  unsigned Each = 32 / F.Bits, Word = Column / Each;
  unsigned Register = IsA ? OfA + Word / 4 * 2 + Row / 8 : OfB + Word / 4;
  return F.value(All.Offers[Row % 8 * 4 + Word % 4].Words[Register],
                 Column % Each);
}

/// The column of the whole A that has that \p Kept element of \p Row.
static unsigned columnOf(const Meeting &All, const Form &F, const Sparsity &S,
                         unsigned Row, unsigned Kept) {
  if (!S.IsSparse)
    return Kept;
  unsigned Width = F.A.Bits == 32  ? 2
                   : F.A.Bits == 4 ? 8
                                   : 4,
           Chunk = Kept / (Width / 2);
  unsigned Thread = F.A.Bits > 8 ? Chunk / 4 : Chunk / 8 * 2 + Row / 8,
           Nibble = F.A.Bits > 8 ? Row / 8 * 4 + Chunk % 4 : Chunk % 8;
  Thread += S.Selector * (F.K / Width / 4);
  unsigned Indices =
      All.Offers[Row % 8 * 4 + Thread].Words[OfMetadata] >> 4 * Nibble & 15;
  if (Width == 2)
    return 2 * Chunk + (Indices == 0b1110);
  unsigned Run = Width / 4;
  return Chunk * Width + (Indices >> Kept / Run % 2 * 2 & 3) * Run + Kept % Run;
}

static double scale(const Meeting &All, const Form &F, const Scales &S,
                    bool IsA, unsigned Row, unsigned K) {
  if (!S.Blocks)
    return 1;
  unsigned Lane = Row % 8 * 4 + (IsA ? 2 * S.Thread + Row / 8 : S.Thread);
  unsigned Code = All.Offers[Lane].Words[OfScales + !IsA] >>
                      8 * (S.Byte + K * S.Blocks / F.K) &
                  0xff;
  return S.Blocks == 4 ? Format{8, 4, 3}.value(Code)
                       : __builtin_ldexp(1, int(Code) - 127);
}

/// Adds \p Term of a row, a column and each of A's elements to the lane's sums.
template <typename Fn>
static void accumulate(const Form &F, const Sparsity &S, unsigned Columns,
                       void *Sums, Fn Term) {
  unsigned Lane = Block::Current->Running % 32;
  for (unsigned I = 0; I < Columns / 2; ++I) {
    unsigned Row = Lane / 4 + I / 2 % 2 * 8,
             Column = I / 4 * 8 + Lane % 4 * 2 + I % 2;
    double Total = F.D.value(static_cast<unsigned *>(Sums)[I * F.D.Bits / 32],
                             I % (32 / F.D.Bits));
    for (unsigned Kept = 0; Kept < F.K >> S.IsSparse; ++Kept)
      Total += Term(Row, Column, Kept);
    if (F.Saturates)
      Total = __builtin_fmin(__builtin_fmax(Total, -0x1p31), 0x1p31 - 1);
    if (!F.D.Exponent)
      static_cast<unsigned *>(Sums)[I] = long(Total);
    else if (F.D.Bits == 16)
      static_cast<_Float16 *>(Sums)[I] = Total;
    else
      static_cast<float *>(Sums)[I] = Total;
  }
}

void mma(const Form &F, void *Sums, const unsigned *A, const unsigned *B,
         Sparsity S, Scales ForA, Scales ForB) {
  const Meeting &All =
      Block::Current->meet(Mma, ~0U,
                           {{A[0], A[1], A[2], A[3], B[0], B[1], B[2], B[3],
                             S.Word, ForA.Word, ForB.Word}});
  accumulate(F, S, 8, Sums, [&](unsigned Row, unsigned Column, unsigned Kept) {
    unsigned K = columnOf(All, F, S, Row, Kept);
    return element(All, F.A, true, Row, Kept) *
           scale(All, F, ForA, true, Row, K) *
           element(All, F.B, false, Column, K) *
           scale(All, F, ForB, false, Column, K);
  });
}

double Described::at(const Format &F, unsigned Row, unsigned K) const {
  auto Field = [&](unsigned First) {
    return unsigned(Descriptor >> First & 0x3fff) * 16;
  };
  constexpr unsigned Spans[] = {16, 128, 64, 32};
  unsigned Span = Spans[Descriptor >> 62], Leading = Field(16),
           Stride = Field(32);
  if (IsTransposed && Span == 16)
    std::swap(Leading, Stride);
  unsigned Along = (IsTransposed ? Row : K) * F.Bits / 8,
           Across = IsTransposed ? K : Row;
  unsigned Byte = Field(0) + Along % Span + Along / Span * Leading +
                  Across % 8 * Span + Across / 8 * Stride;
  Byte ^= Byte / 128 % (Span / 16) * 16;
  return F.value(Array[Byte / 4], Byte % 4 * 8 / F.Bits);
}

template <typename Left>
void wgmma(const Form &F, unsigned Columns, void *Sums, Left A, Described B,
           Sparsity S, bool Adds, int Sign) {
  constexpr bool InRegisters = std::is_pointer_v<Left>;
  Offer Own = {};
  Own.Words[OfMetadata] = S.Word;
  if constexpr (InRegisters)
    memcpy(Own.Words + OfA, A, 16);
  const Meeting &All = Block::Current->meet(Mma, ~0U, Own);
  if (!Adds)
    memset(Sums, 0, Columns * F.D.Bits / 16);
  accumulate(
      F, S, Columns, Sums, [&](unsigned Row, unsigned Column, unsigned Kept) {
        double Right = Sign * B.at(F.B, Column, columnOf(All, F, S, Row, Kept));
        if constexpr (InRegisters)
          return element(All, F.A, true, Row, Kept) * Right;
        else
          return A.at(F.A, Block::Current->Running / 32 % 4 * 16 + Row, Kept) *
                 Right;
      });
}

template void wgmma(const Form &, unsigned, void *, unsigned *, Described,
                    Sparsity, bool, int);
template void wgmma(const Form &, unsigned, void *, Described, Described,
                    Sparsity, bool, int);

} // namespace model
