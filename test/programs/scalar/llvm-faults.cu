// Code that LLVM 21 alone compiles wrongly for AMD's GPUs.
// RUN: forge-cc %s -o %t
// RUN: %{run-on} gfx942,gfx1201 %t

#include "Inputs/SameAsHost.cuh"
#include <cstdint>

#define BOTH __host__ __device__

using Wide = unsigned long long;
constexpr unsigned Golden = 2654435761U;
constexpr Wide Spread = 0x9e3779b97f4a7c15;

/// The vectoriser pairs the shift with the product, and narrows both.
BOTH unsigned shiftBesideProduct(unsigned Thread, unsigned X) {
  unsigned Masks[4] = {1, 2, 3, 4};
  for (int Round = 0; Round < 4; ++Round) {
    Wide Product = uint8_t(Wide(Masks[Thread & 3]) & int(X * Spread));
    auto Shifted = int8_t(int64_t(uint16_t(X * Spread)) >>
                          (unsigned(Thread * Spread) & 63));
    X += uint16_t(Product << (Shifted & 63)) * 0x100000001ULL >> 32;
  }
  return X;
}

/// The comparison after the loop is the one that ends it.
BOTH unsigned compareAfterLoop(unsigned Thread, unsigned) {
  unsigned X = Thread * 77777777, Y = X ^ X >> 9, Round = 0;
  do {
    X += X;
    Y += X;
  } while (++Round < 3 && (Y & 6) != 0);
  Round = 0;
  do {
    if ((X & 12) != 0) {
      if ((Y & 6) != 0)
        continue;
    } else {
      X = X * Golden + X;
      X += X < Y ? 0 : 7;
      Thread += X * Golden;
    }
    X = X * 533 + (Y >> 7);
  } while (++Round < 3 && (Y & 48) == 0);
  return Thread ^ X ^ Y;
}

/// `X < Limit` is needed after a loop that has two back edges.
BOTH unsigned conditionFromTwoBackEdges(unsigned Thread, unsigned) {
  unsigned Y = Thread * 77777777, Z = Y ^ Y >> 9, X = Z * 445 + Thread / 4 + 3;
  unsigned Limit = 1401181150, Jumps = 0;
Again:
  Y = Z * Golden + X;
  if (X >= Y) {
    X < Limit ? Y = Limit : X += Y;
    if (++Jumps < 5)
      goto Again;
  }
  X < Limit ? Y = Limit : X += Y;
  Limit = Limit < Z ? Z : 2 * Limit;
  if (++Jumps < 5)
    goto Again;
  if (++Jumps < 5)
    goto Again;
  return (4 * X + Z * Golden) ^ Y * 3;
}

/// The carry out of the last addition, whose term is a sum that has wrapped.
BOTH unsigned carryAfterSum(unsigned Thread, unsigned X) {
  unsigned A = Thread * Golden, B = X * Golden, Low = A + B;
  unsigned Term = (A ^ 0x9e3779b9) + (B | 1 << 31), High = Term + (Low < A);
  return (High < Term) + 2 * (High ^ Low);
}

BOTH unsigned borrowAfterDifference(unsigned Thread, unsigned X) {
  unsigned A = Thread * Golden, B = X * Golden, Low = 0, High = 0;
  unsigned Term = (A ^ 0x9e3779b9) - (B | 1 << 31);
  unsigned Borrow = __builtin_sub_overflow(A, B, &Low);
  return __builtin_sub_overflow(Term, Borrow, &High) + 2 * (High ^ Low);
}

/// Dividends of 24 bits that lie just below a multiple of the divisor.
BOTH unsigned nearlyDivisible(unsigned Thread, unsigned X) {
  unsigned Divisor = 3 + (Thread + X) % 251;
  unsigned Dividend = (0xffffff / Divisor - Thread) * Divisor - 1;
  return (Dividend & 0xffffff) / Divisor +
         ((Dividend - Divisor) & 0xffffff) % Divisor;
}

/// The quotient needs one bit more than its operands.
BOTH unsigned leastOverMinusOne(unsigned Thread, unsigned X) {
  return int16_t(Thread << 14) / int16_t(Thread & 4 ? X | 1 : -1);
}

int main() {
  EXPECT_SAME_AS_HOST(nearlyDivisible);
  EXPECT_SAME_AS_HOST(leastOverMinusOne);
  EXPECT_SAME_AS_HOST(carryAfterSum);
  EXPECT_SAME_AS_HOST(borrowAfterDifference);
  EXPECT_SAME_AS_HOST(shiftBesideProduct);
  EXPECT_SAME_AS_HOST(compareAfterLoop);
  EXPECT_SAME_AS_HOST(conditionFromTwoBackEdges);
  return verdict();
}
