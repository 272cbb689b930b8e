// Jumps as Haramoto and others do. Each bit of the words follows the recurrence
// of a polynomial f over GF(2). So if t^J mod f is the sum of some t^i, word
// J + n is the sum of the words i + n.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "libraries/curand/Twister.h"
#include <algorithm>
#include <bitset>
#include <cstring>
#include <vector>

using namespace forge::curand;

constexpr unsigned Degree = 19937;

/// The exponents of f, by the closed form in the generator's paper.
static std::vector<unsigned> characteristicPolynomial() {
  std::bitset<Degree + 1> Sum = 1;
  for (unsigned Bit = 0; Bit < 32; ++Bit) {
    unsigned IsLow = Bit < 31;
    Sum = Sum << (Twister::Size - IsLow) ^ Sum << (Twister::Middle - IsLow);
    Sum[0] = Twister::Matrix >> Bit & 1;
  }
  std::vector<unsigned> Exponents;
  for (unsigned I = 0; I <= Degree; ++I)
    if (Sum[I])
      Exponents.push_back(I);
  return Exponents;
}

/// The exponents of t^(2^2048) mod f.
static std::vector<unsigned> jumpPolynomial() {
  constexpr unsigned Words = Degree / 64 + 1;
  std::vector<unsigned> Modulus = characteristicPolynomial(), Power = {1};
  for (unsigned Squaring = 0; Squaring < 2048; ++Squaring) {
    uint64_t Square[2 * Words + 1] = {};
    for (unsigned I : Power)
      Square[2 * I / 64] |= uint64_t(1) << 2 * I % 64;
    // f's two highest terms are over 64 apart, so 64 terms cancel at once.
    for (unsigned Word = Words; Word--;) {
      uint64_t *From = Square + Word;
      uint64_t Top = From[Degree / 64] >> Degree % 64 |
                     From[Degree / 64 + 1] << (64 - Degree % 64);
      for (unsigned I : Modulus) {
        From[I / 64] ^= Top << I % 64;
        From[I / 64 + 1] ^= Top >> 1 >> (63 - I % 64);
      }
    }
    Power.clear();
    for (unsigned I = 0; I < Degree; ++I)
      if (Square[I / 64] >> I % 64 & 1)
        Power.push_back(I);
  }
  return Power;
}

Twister Twister::seeded(uint32_t Seed) {
  Twister State;
  State.Words[0] = Seed;
  for (unsigned I = 1; I < Size; ++I)
    State.Words[I] = Seed = 1812433253 * (Seed ^ Seed >> 30) + I;
  return State;
}

Twister Twister::jumped() const {
  static const std::vector<unsigned> Terms = jumpPolynomial();
  std::vector<uint32_t> Row(Degree + Size);
  std::copy_n(Words, Size, Row.begin());
  for (unsigned I = 0; I < Degree; ++I)
    Row[I + Size] = next(Row[I], Row[I + 1], Row[I + Middle]);

  // As many words as the host's vector registers hold.
  constexpr unsigned Width = 48;
  using Part [[gnu::vector_size(64)]] = uint32_t;
  Twister Later;
  for (unsigned First = 0; First < Size; First += Width) {
    Part Sums[3] = {};
    for (unsigned Term : Terms)
#pragma unroll
      for (unsigned I = 0; I < 3; ++I) {
        Part Addend;
        std::memcpy(&Addend, Row.data() + First + Term + 16 * I, sizeof(Part));
        Sums[I] ^= Addend;
      }
    std::memcpy(Later.Words + First, Sums, sizeof(Sums));
  }
  return Later;
}
