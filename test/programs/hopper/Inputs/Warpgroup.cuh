// Where wgmma finds its operands and leaves its sums, from the PTX ISA.
#pragma once
#include "Elements.cuh"

/// Stores the rows of \p M, which run along K, in the canonical layout for that
/// swizzle. Returns the descriptor.
inline uint64_t place(const Matrix &M, uint8_t *Memory, int Start, int Span,
                      bool Transposed) {
  int Size = M.Type.Bits / 8, Stride = Span == 16 ? 256 : 8 * Span,
      Leading = std::max(2048, (M.Rows + 7) / 8 * 256);
  if (Transposed && Span > 16)
    Leading = 32 * Span;
  for (int Row = 0; Row < M.Rows; ++Row)
    for (int K = 0; K < M.Columns; ++K) {
      int Along = (Transposed ? Row : K) * Size, Across = Transposed ? K : Row;
      bool Swaps = Transposed && Span == 16;
      int At = Start + Along % Span + Across % 8 * Span +
               Along / Span * (Swaps ? Stride : Leading) +
               Across / 8 * (Swaps ? Leading : Stride);
      At ^= At / 128 % (Span / 16) * 16;
      memcpy(Memory + At, &M.Codes[Row * M.Columns + K], Size);
    }
  uint64_t Mode = Span == 16 ? 0 : Span == 128 ? 1 : Span == 64 ? 2 : 3;
  return Start / 16 | Leading / 16 << 16 | uint64_t(Stride / 16) << 32 |
         Mode << 62;
}

inline int rowOf(int Thread, int Sum) {
  return Thread / 32 * 16 + Thread % 32 / 4 + Sum / 2 % 2 * 8;
}
inline int columnOf(int Thread, int Sum) {
  return Sum / 4 * 8 + Thread % 4 * 2 + Sum % 2;
}
